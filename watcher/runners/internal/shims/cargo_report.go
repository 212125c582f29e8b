package shims

import (
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acarl005/stripansi"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

var (
	cargoRunningLine = lazy.Regexp(`^ +Running .+?\.rs \((.*/([^/]+)-[0-9a-f]+)\)\s*$`)
	cargoCommandLine = lazy.Regexp("^ +Running `'?([^`]*?/(?:deps|examples)/([^/ ]+)-[0-9a-f]{16})['` ]")
	cargoDocLine     = lazy.Regexp(`^ +Doc-tests (\S+)\s*$`)
	cargoStatusLine  = lazy.Regexp(`^ +(Compiling|Finished|Running|Doc-tests|Blocking|Downloading|Downloaded) `)
	libtestBeginLine = lazy.Regexp(`^running \d+ tests?$`)
	libtestTestLine  = lazy.Regexp(`^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)$`)
	libtestSlowLine  = lazy.Regexp(`^test (.+) has been running for over`)
	libtestBlockLine = lazy.Regexp(`^---- (.+) stdout ----$`)
	libtestTotalLine = lazy.Regexp(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored`)
	docTestName      = lazy.Regexp(`^(.+?) - (.*?) ?\(line \d+\)`)
	rustPanic        = lazy.Regexp(`(?m)panicked at (.+?):(\d+):\d+:\n(.*)(?:\n +(left: .*)\n +(right: .*))?`)
	rustPlace        = lazy.Regexp(`(?:--> |as expected at )(.+?\.rs):(\d+)`)
	rustError        = lazy.Regexp(`(?m)^(?:Error|error(?:\[\w+\])?|note): .*`)
)

// A cargoBinary is the tests that one line of cargo announces.
type cargoBinary struct {
	plan      wire.Plan
	workspace *cargoWorkspace
	target    *cargoTarget
	isDoc     bool
}

// findCargoBinary reports whether a line announces tests of the workspace. With --verbose the line is a command.
func findCargoBinary(plan wire.Plan, workspace *cargoWorkspace, line string) (cargoBinary, bool) {
	binary := cargoBinary{plan: plan, workspace: workspace}
	var crate, executable string
	for _, pattern := range []*regexp.Regexp{cargoRunningLine(), cargoCommandLine()} {
		match := pattern.FindStringSubmatch(line)
		if match != nil && !strings.Contains(match[1], "--crate-name") {
			executable = match[1]
			crate = match[2]
		}
	}
	doc := cargoDocLine().FindStringSubmatch(line)
	if doc != nil {
		binary.isDoc = true
		crate = strings.ReplaceAll(doc[1], "-", "_")
	}
	if crate == "" {
		return binary, false
	}
	candidates := slices.DeleteFunc(workspace.targets(), func(target *cargoTarget) bool {
		return target.crateName() != crate || (binary.isDoc && target.kind() != "lib")
	})
	if len(candidates) == 0 {
		return binary, false
	}
	binary.target = workspace.builtFrom(executable, candidates)
	return binary, true
}

func (b cargoBinary) identify(test string) (file, name string) {
	if !b.isDoc {
		return b.target.identify(test)
	}
	// The line is left out, so that an edit above the example does not make it another test.
	file, item := splitDocTest(test)
	name = strings.TrimSuffix("doc"+wire.AfterSuite+strings.ReplaceAll(item, "::", wire.AfterSuite), wire.AfterSuite)
	return b.plan.FromRoot(filepath.Join(b.workspace.Root, file)), name
}

// splitDocTest takes apart a name such as "src/lib.rs - cart::total (line 5)".
func splitDocTest(test string) (file, item string) {
	match := docTestName().FindStringSubmatch(test)
	if match == nil {
		return test, ""
	}
	return match[1], match[2]
}

// A cargoReader reads the text of cargo test, and passes it on.
type cargoReader struct {
	plan           wire.Plan
	workspace      *cargoWorkspace
	send           func(wire.Event)
	stdout, stderr io.Writer
	isQuiet        bool
	hasFailed      bool
	hasCrashed     bool

	binary cargoBinary
	// isInTests says that the binary has begun its tests, and has not yet given its totals.
	isInTests bool
	counted   map[wire.Outcome]int
	// failed holds what each failed test printed, which comes when the binary ends. block is the one being read.
	failed map[string]*wire.Text
	block  *wire.Text
	// listHeading is a line of the block that is held back, since a list of names may follow it.
	listHeading string
	// split is the test whose line was broken off by output, and splitOutput is that output.
	split       string
	splitOutput *wire.Text
	// loose is the text that belongs to no test, such as that of a crash.
	loose wire.Text
}

func newCargoReader(
	plan wire.Plan, workspace *cargoWorkspace, send func(wire.Event), stdout, stderr io.Writer,
) *cargoReader {
	return &cargoReader{plan: plan, workspace: workspace, send: send, stdout: stdout, stderr: stderr}
}

func (r *cargoReader) takeLine(raw []byte) {
	line := strings.TrimRight(string(raw), "\r\n")
	if strings.Contains(line, "\x1b") {
		line = stripansi.Strip(strings.ReplaceAll(line, "\x1b(B", ""))
	}
	// A test's output may look like anything, so only the totals end it.
	if r.block == nil {
		binary, isHeading := findCargoBinary(r.plan, r.workspace, line)
		if isHeading {
			r.beginBinary(binary)
		}
	}
	if !r.isInTests && libtestBeginLine().MatchString(line) {
		r.isInTests = r.binary.target != nil
		if !r.isInTests {
			r.send(wire.Event{Kind: wire.Unfinished}) // cargo's configuration has silenced its own lines
		}
	}
	r.print(raw, line)
	if r.isInTests {
		r.takeTestLine(line)
	}
}

func (r *cargoReader) print(raw []byte, line string) {
	switch {
	case !r.isInTests && r.isQuiet && cargoStatusLine().MatchString(line):
	case !r.isInTests && line != "":
		_, _ = r.stderr.Write(raw)
	case r.isQuiet && r.block == nil && libtestTestLine().MatchString(line) && !strings.HasSuffix(line, "FAILED"):
	default:
		_, _ = r.stdout.Write(raw)
	}
}

func (r *cargoReader) beginBinary(binary cargoBinary) {
	r.endCrashed()
	r.binary = binary
	r.split = ""
	r.counted = map[wire.Outcome]int{}
	r.failed = map[string]*wire.Text{}
	r.loose = wire.Text{Limit: wire.MaxDetail}
	r.send(wire.Event{Kind: wire.Start, File: binary.target.file})
}

func (r *cargoReader) takeTestLine(line string) {
	totals := libtestTotalLine().FindStringSubmatch(line)
	heading := libtestBlockLine().FindStringSubmatch(line)
	switch {
	// The totals come after the list of names, which ends the last block. Any before it are a test's own output.
	case totals != nil && r.block == nil:
		r.endBinary(totals[1:])
	case heading != nil:
		r.block = r.fail(heading[1])
	case r.block != nil:
		r.takeBlockLine(line)
	default:
		r.takeOutcomeLine(line)
	}
}

// takeBlockLine ends the last block at a list of names. The list's heading alone may be the test's own output.
func (r *cargoReader) takeBlockLine(line string) {
	heading := r.listHeading
	r.listHeading = ""
	if heading != "" && strings.HasPrefix(line, "    ") {
		r.block = nil
		return
	}
	r.block.Add(heading)
	if line == "failures:" || line == "successes:" {
		r.listHeading = line + "\n"
	} else {
		r.block.Add(line + "\n")
	}
}

func (r *cargoReader) takeOutcomeLine(line string) {
	slow := libtestSlowLine().FindStringSubmatch(line)
	ended := libtestTestLine().FindStringSubmatch(line)
	switch {
	case slow != nil:
		file, name := r.binary.identify(slow[1])
		r.send(wire.Event{Kind: wire.Start, File: file, Name: name})
	case ended != nil:
		r.split = ended[1]
		r.splitOutput = &wire.Text{Limit: wire.MaxDetail}
		r.takeOutcome(ended[2])
	case r.split != "":
		r.takeOutcome(line)
	default:
		r.loose.Add(line + "\n")
	}
}

// takeOutcome takes what follows a test's name. With one thread the name comes before the test runs, so whatever
// is not captured stands between it and the outcome.
func (r *cargoReader) takeOutcome(text string) {
	switch {
	case text == "ok":
		r.sendTest(r.split, wire.Event{Outcome: wire.Passed})
	case text == "ignored" || strings.HasPrefix(text, "ignored, "):
		r.sendTest(r.split, wire.Event{Outcome: wire.Skipped})
	case text == "FAILED":
		r.failed[r.split] = r.splitOutput
	default:
		r.splitOutput.Add(text + "\n")
		r.loose.Add(text + "\n")
		return
	}
	r.split = ""
}

// fail returns the text of a failed test. With --show-output a test that passed has a block too, which is dropped.
func (r *cargoReader) fail(test string) *wire.Text {
	return cmp.Or(r.failed[test], &wire.Text{Limit: wire.MaxMessage})
}

func (r *cargoReader) sendTest(test string, event wire.Event) {
	event.Kind = wire.Test
	event.File, event.Name = r.binary.identify(test)
	r.counted[event.Outcome]++
	r.send(event)
}

func (r *cargoReader) sendFailures() {
	for _, test := range slices.Sorted(maps.Keys(r.failed)) {
		// With --nocapture a test's output lies among the others'.
		output := r.failed[test].String()
		if output == "" {
			loose := r.loose.String()
			start := strings.Index(loose, "thread '"+test+"'")
			if start >= 0 {
				output = loose[start:]
			}
		}
		r.hasFailed = true
		r.sendTest(test, explainRustFailure(output, r.workspace.Root))
	}
	clear(r.failed)
}

// endBinary goes by the binary's own totals. Tests whose lines were split by output are counted without a name.
func (r *cargoReader) endBinary(totals []string) {
	r.sendFailures()
	file := r.binary.target.file
	for i, outcome := range []wire.Outcome{wire.Passed, wire.Failed, wire.Skipped} {
		total, _ := strconv.Atoi(totals[i])
		missing := min(total-r.counted[outcome], maxNameless)
		if missing > 0 {
			r.send(wire.Event{Kind: wire.Unfinished, File: filepath.Dir(file)})
		}
		for range missing {
			nameless := wire.Event{Outcome: outcome}
			if outcome == wire.Failed {
				r.hasFailed = true
				nameless = explainRustFailure(r.loose.String(), r.workspace.Root)
			}
			nameless.Kind = wire.Test
			nameless.File = file
			r.send(nameless)
		}
	}
	r.send(wire.Event{Kind: wire.FileEnd, File: file})
	r.isInTests = false
	clear(r.counted) // rustdoc gives totals twice under one heading
}

// maxNameless bounds the work that one line of totals can cause.
const maxNameless = 10_000

// endCrashed reports a binary that ended without its totals.
func (r *cargoReader) endCrashed() {
	if r.binary.target == nil {
		return
	}
	file := r.binary.target.file
	if r.isInTests {
		r.sendFailures()
		r.hasFailed = true
		r.hasCrashed = true
		crash := wire.Event{Kind: wire.Error, File: file, Message: "the test binary crashed", Detail: r.loose.String()}
		if r.split != "" {
			crash.Message += " in " + r.split
		}
		r.send(crash)
		r.send(wire.Event{Kind: wire.Unfinished, File: filepath.Dir(file)})
	}
	r.send(wire.Event{Kind: wire.FileEnd, File: file})
	r.isInTests = false
	r.block = nil
}

// end takes cargo's exit code. One that no test explains means that something did not build.
func (r *cargoReader) end(exitCode int) {
	r.endCrashed()
	if exitCode != 0 && !r.hasFailed {
		r.send(wire.Event{Kind: wire.Unfinished})
	}
	if exitCode == 0 && r.hasCrashed {
		r.send(wire.Event{Kind: wire.Garbled})
	}
}

// explainRustFailure returns a failure with the message and the place of its panic or error. Paths are from root.
func explainRustFailure(output, root string) wire.Event {
	failure := wire.Event{Outcome: wire.Failed, Detail: output, Message: rustError().FindString(output)}
	place := rustPlace().FindStringSubmatch(output)
	match := rustPanic().FindStringSubmatch(output)
	if match != nil {
		place = match
		failure.Message = match[3]
		if match[4] != "" {
			failure.Message += "; " + match[4] + "; " + match[5]
		}
	}
	if place == nil {
		return failure
	}
	file := place[1]
	if !filepath.IsAbs(file) {
		file = filepath.Join(root, file)
	}
	failure.Stack = file + ":" + place[2]
	return failure
}
