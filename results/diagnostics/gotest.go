package diagnostics

import (
	"iter"
	"strings"
)

// maxHeldLogs bounds the lines held for tests whose result is not yet known. Past the limit, each new line of a
// test replaces that test's last one, and is counted.
const maxHeldLogs = 2000

// goTests follows go test and gotestsum. Lines from t.Error and t.Log look alike, and under -v both come before the
// test's result, so they are held until the result is known.
type goTests struct {
	current string
	state   goTestState
	// lastFailed is the innermost test that has just failed, which a panic belongs to.
	lastFailed string
	held       map[string]*heldLogs
	heldCount  int
	// scope gets the name of the package, which go test prints after its tests.
	scope *scope
}

type goTestState int

const (
	goTestRunning goTestState = iota
	goTestFailed
	goTestPassed
)

type heldLogs struct {
	logs    []*goLog
	dropped int
}

// readGoTestEvent reads "=== RUN   Name", "--- FAIL: Name (0.00s)" and
// gotestsum's "=== FAIL: package Name (0.00s)".
func (f *Finder) readGoTestEvent(l line) bool {
	event, name, _ := strings.Cut(l.text[len("=== "):], " ")
	tests := &f.goTests
	switch event {
	case "RUN", "CONT", "NAME", "PAUSE":
		tests.current = strings.TrimLeft(name, " ")
		tests.state = goTestRunning
		tests.lastFailed = ""
		return true
	case "PASS:", "SKIP:", "BENCH:", "FAIL:":
	default:
		return false
	}
	if l.text[0] == '=' {
		var goPackage string
		goPackage, name, _ = strings.Cut(name, " ")
		tests.scope = f.found.within(f.scope, scope{name: goPackage})
	}
	name, _, _ = strings.Cut(name, " ")
	if l.text[0] == '=' && f.goFailures[name] { // gotestsum repeats what it has shown
		return f.begin(skippedBlock(func(l line) bool { return !hasAnyPrefix(l.text, "=== ", "DONE ") }))
	}
	held := tests.release(name)
	tests.current, tests.state = name, goTestPassed
	if event == "FAIL:" {
		if l.text[0] == '-' && (tests.scope == nil || tests.scope.name == "") && len(f.goFailures) < maxCandidates {
			if f.goFailures == nil {
				f.goFailures = map[string]bool{}
			}
			f.goFailures[name] = true
		}
		f.failGoTest(l, name, held)
	}
	return true
}

// readGoPackageEnd reads "FAIL package 0.1s".
func (f *Finder) readGoPackageEnd(l line) bool {
	name, _, _ := strings.Cut(l.text[len("FAIL\t"):], "\t")
	name, _, _ = strings.Cut(name, " ")
	return f.endGoPackage(name)
}

// endGoPackage names the package whose tests have ended. It also forgets those tests, so that a panic in the next
// package is not blamed on one of them.
func (f *Finder) endGoPackage(name string) bool {
	if f.goTests.scope != nil {
		f.goTests.scope.name = name
	}
	f.goTests = goTests{}
	return true
}

// goScope returns the scope of the package whose tests are being shown.
func (f *Finder) goScope(l line) *scope {
	if f.goTests.scope == nil {
		f.goTests.scope = f.found.within(f.scope, scope{part: l.number + 1})
	}
	return f.goTests.scope
}

func (f *Finder) failGoTest(l line, name string, held heldLogs) {
	f.found.failed = true
	if name == "" { // gotestsum's heading for a whole package
		f.goTests.lastFailed = ""
		return
	}
	f.goTests.state = goTestFailed
	if !strings.HasPrefix(f.goTests.lastFailed, name+"/") {
		f.goTests.lastFailed = name
	}
	for _, log := range held.logs {
		log.failed = true
		f.add(log.findings()...)
	}
	f.found.counts[goTestLog] += held.dropped
	// A parent fails with its subtest, and is no second problem.
	for test := range withParents(name) {
		if test != name {
			f.found.markExplained(f.goScope(l), test)
		}
	}
	f.add(finding{
		grade: testNameOnly, scope: f.goScope(l), test: name, subject: name, message: "test failed", outputLine: l.number,
	})
}

// withParents yields a test's name, and then those of the tests that it is a subtest of.
func withParents(test string) iter.Seq[string] {
	const maxDepth = 16 // keeps the work on one line linear
	return func(yield func(string) bool) {
		name := test
		for depth := 0; yield(name) && depth < maxDepth && strings.Contains(name, "/"); depth++ {
			name = name[:strings.LastIndexByte(name, '/')]
		}
	}
}

func (t *goTests) release(name string) heldLogs {
	held := t.held[name]
	if held == nil {
		return heldLogs{}
	}
	delete(t.held, name)
	t.heldCount -= len(held.logs)
	return *held
}

func (t *goTests) hold(log *goLog) {
	held := t.held[log.test]
	if held == nil {
		if len(t.held) >= 2*maxHeldLogs || t.held == nil {
			// Subtests are only reported with their parent. Past this many, one that
			// fails is still named, without its lines.
			t.held, t.heldCount = map[string]*heldLogs{}, 0
		}
		held = new(heldLogs)
		t.held[log.test] = held
	}
	if t.heldCount >= maxHeldLogs && len(held.logs) > 0 {
		held.logs[len(held.logs)-1] = log
		held.dropped++
		return
	}
	held.logs = append(held.logs, log)
	t.heldCount++
}

// readGoTestLog reads the indented "file.go:line: text" of t.Log and t.Error.
func (f *Finder) readGoTestLog(l line, p place, rest string) bool {
	tests := &f.goTests
	text, ok := strings.CutPrefix(rest, ":")
	if !ok || tests.current == "" || p.column > 0 || !strings.HasSuffix(p.file, ".go") {
		return false
	}
	log := &goLog{
		place: p, message: strings.TrimSpace(text), test: tests.current, scope: f.goScope(l),
		outputLine: l.number, indent: l.indent, failed: tests.state == goTestFailed,
	}
	if tests.state == goTestRunning {
		tests.hold(log)
	}
	return f.begin(log)
}

// A goLog is one call of t.Log or t.Error. It is smaller than a finding, since most belong to tests that pass.
type goLog struct {
	place
	message, test      string
	scope              *scope
	outputLine, indent int
	failed, inTrace    bool
}

func (g *goLog) accept(l line) bool {
	if l.indent <= g.indent {
		return l.text == ""
	}
	// testify labels its parts; the trace and the name repeat what is known.
	label, text, _ := strings.Cut(l.text, "\t")
	switch strings.TrimSpace(label) {
	case "Error Trace:", "Test:":
		g.inTrace = true
	case "Error:", "Messages:":
		g.inTrace = false
		g.message = appendLine(g.message, text)
	default:
		if !g.inTrace {
			g.message = appendLine(g.message, l.text)
		}
	}
	return true
}

func (g *goLog) findings() []finding {
	if !g.failed {
		return nil
	}
	found := finding{
		place: g.place, grade: goTestLog, scope: g.scope, message: g.message, test: g.test, subject: g.test,
		outputLine: g.outputLine,
	}
	if strings.HasPrefix(g.message, "race detected during execution") {
		found.grade = lastResort // the race report has the place
	}
	return []finding{found}
}

// readGoExample reads the "got:" and "want:" of a failed example.
func (f *Finder) readGoExample(l line) bool {
	name := f.goTests.current
	if l.text != "got:" || f.goTests.state != goTestFailed || !strings.HasPrefix(name, "Example") {
		return false
	}
	found := finding{scope: f.goScope(l), test: name, subject: name, message: l.text, outputLine: l.number}
	return f.begin(&goExample{found})
}

type goExample struct{ finding }

func (e *goExample) accept(l line) bool {
	if hasAnyPrefix(l.text, "FAIL", "=== ", "--- ", "DONE ") {
		return false
	}
	e.addMessageLine(l.text)
	return true
}

func (e *goExample) findings() []finding { return []finding{e.finding} }
