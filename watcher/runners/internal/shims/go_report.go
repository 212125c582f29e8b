package shims

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// A goStyle is what the project's own command prints.
type goStyle int

const (
	// goQuiet prints one line for a package that passes, and the failures and raw output of one that fails.
	goQuiet goStyle = iota
	// goLocal, when no package is named, also prints the raw output of a package that passes.
	goLocal
	goVerbose
	goJSON
)

// The most text that is held back for one test and for one package, until it is known whether go would print it.
const (
	maxGoTestText    = 1 << 20
	maxGoPackageText = 4 << 20
)

// A goEvent is a line of "go test -json".
type goEvent struct {
	Action, Package, Test, Output string
	// FailedBuild is set if a package failed because it, or one that it imports, does not build.
	FailedBuild string
}

// A goReader turns go's events into ours, and back into text.
type goReader struct {
	plan           wire.Plan
	style          goStyle
	send           func(wire.Event)
	stdout, stderr io.Writer
	packages       map[string]*goPackage
	open           map[string]*goPackageRun
	// streams says that one package runs at a time, so that text which is sure to be printed need not wait.
	streams   bool
	hasFailed bool
}

// A goPackageRun is a package whose tests are under way.
type goPackageRun struct {
	listed *goPackage
	// text is what go would print if the package fails, and outside is the part that belongs to no test.
	text, outside wire.Text
	// summary is the last line, such as "ok  	example.com/a	0.1s".
	summary string
	tests   map[string]*goTestRun
	// failedFiles holds the files in which a test has failed.
	failedFiles map[string]bool
	// speaker is the test that the verbose text last named.
	speaker string
	// crash is the output from a panic on, which go prints under whichever test spoke last.
	crash wire.Text
	// unexplained is a subtest that failed with no error. If it panicked, that is printed after its parents' ends.
	unexplained *wire.Event
}

type goTestRun struct {
	// output is all that the test printed. logs is the part from t.Log and its kin, with the failed subtests.
	// Under -v, logs only has the headers of the subtests, since the rest is printed at once.
	output, logs wire.Text
	// header is the line "--- FAIL: TestName (0.00s)", and after is the panic that follows it.
	header string
	after  wire.Text
	// isInLog says that the last line was a log's, and isMidLine that it has not ended.
	isInLog, isMidLine                    bool
	hasSubtests, hasFailedSubtest, paused bool
}

func newGoReader(
	plan wire.Plan, packages []*goPackage, style goStyle, send func(wire.Event), stdout, stderr io.Writer,
) *goReader {
	r := &goReader{plan: plan, style: style, send: send, stdout: stdout, stderr: stderr}
	r.packages = map[string]*goPackage{}
	r.open = map[string]*goPackageRun{}
	for _, p := range packages {
		r.packages[p.ImportPath] = p
	}
	return r
}

func (r *goReader) takeLine(line []byte) {
	var event goEvent
	err := json.Unmarshal(line, &event)
	isEvent := err == nil && event.Action != ""
	if !isEvent || r.style == goJSON {
		_, _ = r.stdout.Write(line)
	}
	if event.Action == "build-output" && r.style != goJSON {
		_, _ = io.WriteString(r.stderr, event.Output)
	}
	if !isEvent || event.Package == "" {
		return
	}
	run := r.runOf(event.Package)
	beginsCrash := strings.HasPrefix(event.Output, "panic: ") || strings.HasPrefix(event.Output, "fatal error: ")
	if beginsCrash || run.crash.Len() > 0 {
		run.crash.Add(event.Output)
	}
	switch {
	case event.Test != "":
		r.takeTestEvent(run, event)
	case event.Action == "output":
		run.takeOutput(event)
	case event.Action == "pass" || event.Action == "fail" || event.Action == "skip":
		r.endPackage(run, event)
		return
	}
	// Packages that print much may interleave, which is better than losing text.
	isAlwaysPrinted := r.style == goVerbose || r.style == goLocal
	if isAlwaysPrinted && (r.streams || run.text.Len() > maxGoPackageText/2) {
		_, _ = io.WriteString(r.stdout, run.text.Take())
	}
}

func (r *goReader) runOf(importPath string) *goPackageRun {
	run := r.open[importPath]
	if run != nil {
		return run
	}
	run = &goPackageRun{tests: map[string]*goTestRun{}, failedFiles: map[string]bool{}}
	run.listed = cmp.Or(r.packages[importPath], &goPackage{folder: importPath})
	run.text.Limit = maxGoPackageText
	run.outside.Limit = wire.MaxDetail
	run.crash.Limit = wire.MaxDetail
	r.open[importPath] = run
	r.send(wire.Event{Kind: wire.Start, File: run.listed.folder})
	return run
}

func (run *goPackageRun) takeOutput(event goEvent) {
	if strings.Contains(event.Output, "\t"+event.Package) {
		run.summary = event.Output
	}
	run.text.Add(event.Output)
	run.outside.Add(event.Output)
}

// eventFor returns one of our events about a test that go calls "TestName/subtest".
func (run *goPackageRun) eventFor(kind wire.Kind, test string) wire.Event {
	function, _, _ := strings.Cut(test, "/")
	file := cmp.Or(run.listed.tests()[function], run.listed.folder)
	return wire.Event{Kind: kind, File: file, Name: strings.ReplaceAll(test, "/", wire.AfterSuite)}
}

// parentOf returns the test that started another, or nil. A subtest's own name may have slashes in it.
func (run *goPackageRun) parentOf(test string) (*goTestRun, string) {
	for {
		end := strings.LastIndexByte(test, '/')
		if end < 0 {
			return nil, ""
		}
		test = test[:end]
		if run.tests[test] != nil {
			return run.tests[test], test
		}
	}
}

func (r *goReader) takeTestEvent(run *goPackageRun, event goEvent) {
	if event.Action == "run" {
		r.startTest(run, event.Test)
		return
	}
	test := run.tests[event.Test]
	if test == nil {
		run.text.Add(event.Output) // it comes from a goroutine that has outlived its test
		return
	}
	switch event.Action {
	case "output":
		r.takeTestOutput(run, test, event)
	case "pause":
		test.paused = true
		r.send(run.eventFor(wire.Pause, event.Test))
	case "cont":
		test.paused = false
		r.send(run.eventFor(wire.Start, event.Test))
	case "pass":
		r.endTest(run, event.Test, wire.Passed)
	case "skip":
		r.endTest(run, event.Test, wire.Skipped)
	case "fail":
		r.endTest(run, event.Test, wire.Failed)
	}
}

func (r *goReader) startTest(run *goPackageRun, name string) {
	test := &goTestRun{}
	test.output.Limit = wire.MaxDetail
	test.logs.Limit = maxGoTestText
	test.after.Limit = maxGoTestText
	run.tests[name] = test
	r.send(wire.Event{Kind: wire.Pause, File: run.listed.folder})
	parent, parentName := run.parentOf(name)
	if parent == nil {
		// The binary goes on, so what looked like a crash was a test's own text.
		run.crash.Take()
		r.sendUnexplained(run)
	}
	if parent != nil && !parent.hasSubtests {
		parent.hasSubtests = true
		r.send(run.eventFor(wire.Pause, parentName))
	}
	r.send(run.eventFor(wire.Start, name))
}

var (
	goFrameLine  = lazy.Regexp(`^=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) `)
	goHeaderLine = lazy.Regexp(`^\s*--- (PASS|FAIL|SKIP): .* \(\d+\.\d+s\)\n`)
	goLogLine    = lazy.Regexp(`^ {4,}(\S.*?\.go):(\d+): ?(.*)`)
)

func (r *goReader) takeTestOutput(run *goPackageRun, test *goTestRun, event goEvent) {
	output := event.Output
	if strings.HasPrefix(output, "=== ") && goFrameLine().MatchString(output) {
		if r.style == goVerbose {
			run.text.Add(output)
			run.speaker = event.Test
		}
		return
	}
	if strings.Contains(output, "--- ") && goHeaderLine().MatchString(output) {
		test.header = strings.TrimLeft(output, " ")
		return
	}
	test.output.Add(output)
	if !test.isMidLine {
		continuesLog := test.isInLog && strings.HasPrefix(output, "        ")
		test.isInLog = continuesLog || (strings.HasPrefix(output, "    ") && goLogLine().MatchString(output))
	}
	test.isMidLine = !strings.HasSuffix(output, "\n")
	switch {
	case test.header != "":
		test.after.Add(output)
	case test.isInLog && r.style == goVerbose:
		if run.speaker != event.Test {
			run.text.Add("=== NAME  " + event.Test + "\n")
			run.speaker = event.Test
		}
		run.text.Add(output)
	case test.isInLog:
		test.logs.Add(output)
	default:
		run.text.Add(output)
	}
}

func (r *goReader) endTest(run *goPackageRun, name string, outcome wire.Outcome) {
	test := run.tests[name]
	delete(run.tests, name)
	event := run.eventFor(wire.Test, name)
	event.Outcome = outcome
	if test.hasSubtests {
		event.Kind = wire.Suite
	}
	if outcome == wire.Failed {
		r.sendFailure(run, name, test, event)
	} else {
		r.send(event)
	}
	r.holdText(run, name, test, outcome)
}

// holdText keeps an ended test's text as go prints it without -json: its header, and then its logs and its subtests.
func (r *goReader) holdText(run *goPackageRun, name string, test *goTestRun, outcome wire.Outcome) {
	parent, _ := run.parentOf(name)
	if parent != nil && outcome == wire.Failed {
		parent.hasFailedSubtest = true
	}
	if outcome != wire.Failed && r.style != goVerbose {
		run.text.Add(test.after.String())
		return
	}
	block := test.header + test.logs.String()
	if parent == nil {
		run.text.Add(block + test.after.String())
		run.speaker = name
		return
	}
	for line := range strings.Lines(block) {
		parent.logs.Add("    " + line)
	}
	parent.after.Add(test.after.String())
}

func (r *goReader) endPackage(run *goPackageRun, event goEvent) {
	delete(r.open, event.Package)
	r.sendUnexplained(run)
	hasFailed := event.Action == "fail"
	if hasFailed {
		r.hasFailed = true
		r.explainPackage(run, event)
	} else if len(run.tests) > 0 {
		r.send(wire.Event{Kind: wire.Unfinished, File: run.listed.folder})
	}
	for _, name := range slices.Concat(run.listed.TestGoFiles, run.listed.XTestGoFiles) {
		r.send(wire.Event{Kind: wire.FileEnd, File: filepath.Join(run.listed.folder, name)})
	}
	r.send(wire.Event{Kind: wire.FileEnd, File: run.listed.folder})
	switch {
	case r.style == goJSON:
	case r.style == goQuiet && !hasFailed:
		_, _ = io.WriteString(r.stdout, run.summary)
	default:
		_, _ = io.WriteString(r.stdout, run.text.String())
	}
}

// isCutOff reports whether a package began and did not end.
func (r *goReader) isCutOff() bool { return len(r.open) > 0 }

// printUnfinished prints what was held back for the packages that never ended.
func (r *goReader) printUnfinished() {
	if r.style == goJSON {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.open)) {
		_, _ = io.WriteString(r.stdout, r.open[name].text.String())
	}
}
