package diagnostics

import (
	"iter"
	"strings"
)

// maxHeldLogs bounds the lines held for tests whose result is not yet known. Past the limit, each new line of a
// test replaces that test's last one, and is counted.
const maxHeldLogs = 2000

// A goTestReader follows go test and gotestsum.
type goTestReader struct {
	tests goTests
	// failures holds the names of up to maxCandidates failed tests, of any package.
	failures map[string]bool
}

// goTests are the tests of one package. Lines from t.Error and t.Log look alike, and under -v both come before the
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

// readEvent reads "=== RUN   Name", "--- FAIL: Name (0.00s)" and
// gotestsum's "=== FAIL: package Name (0.00s)".
func (r *goTestReader) readEvent(out *output, l line) bool {
	event, name, _ := strings.Cut(l.text[len("=== "):], " ")
	tests := &r.tests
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
		tests.scope = out.found.within(out.scope, scope{name: goPackage})
	}
	name, _, _ = strings.Cut(name, " ")
	if l.text[0] == '=' && r.failures[name] { // gotestsum repeats what it has shown
		return out.begin(skippedBlock(func(l line) bool { return !hasAnyPrefix(l.text, "=== ", "DONE ") }))
	}
	held := tests.release(name)
	tests.current = name
	tests.state = goTestPassed
	if event == "FAIL:" {
		if l.text[0] == '-' && (tests.scope == nil || tests.scope.name == "") && len(r.failures) < maxCandidates {
			if r.failures == nil {
				r.failures = map[string]bool{}
			}
			r.failures[name] = true
		}
		r.fail(out, l, name, held)
	}
	return true
}

// readPackageEnd reads "FAIL package 0.1s".
func (r *goTestReader) readPackageEnd(_ *output, l line) bool {
	name, _, _ := strings.Cut(l.text[len("FAIL\t"):], "\t")
	name, _, _ = strings.Cut(name, " ")
	return r.endPackage(name)
}

// readGotestsumResult reads "FAIL package.TestName".
func (r *goTestReader) readGotestsumResult(out *output, l line) bool {
	goPackage, test, isGoTest := strings.Cut(l.text[len("FAIL "):], ".Test")
	if l.indent > 1 || !isGoTest || r.tests.state != goTestFailed {
		return false
	}
	r.packageScope(out, l).name = goPackage
	hasParentToCome := strings.Contains(test, "/")
	return hasParentToCome || r.endPackage(goPackage)
}

// endPackage names the package whose tests have ended. It also forgets those tests, so that a panic in the next
// package is not blamed on one of them.
func (r *goTestReader) endPackage(name string) bool {
	if r.tests.scope != nil {
		r.tests.scope.name = name
	}
	r.tests = goTests{}
	return true
}

// packageScope returns the scope of the package whose tests are being shown.
func (r *goTestReader) packageScope(out *output, l line) *scope {
	if r.tests.scope == nil {
		r.tests.scope = out.found.within(out.scope, scope{part: l.number + 1})
	}
	return r.tests.scope
}

func (r *goTestReader) fail(out *output, l line, name string, held heldLogs) {
	out.found.failed = true
	if name == "" { // gotestsum's heading for a whole package
		r.tests.lastFailed = ""
		return
	}
	r.tests.state = goTestFailed
	if !strings.HasPrefix(r.tests.lastFailed, name+"/") {
		r.tests.lastFailed = name
	}
	for _, log := range held.logs {
		log.failed = true
		out.add(log.findings()...)
	}
	out.found.counts[goTestLog] += held.dropped
	// A parent fails with its subtest, and is no second problem.
	for test := range withParents(name) {
		if test != name {
			out.found.markExplained(r.packageScope(out, l), test)
		}
	}
	out.add(finding{
		grade: testNameOnly, scope: r.packageScope(out, l), test: name, subject: name, message: testFailed,
		outputLine: l.number,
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
			t.held = map[string]*heldLogs{}
			t.heldCount = 0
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

func (r *goTestReader) isInTest() bool { return r.tests.current != "" }

// readLog reads the indented "file.go:line: text" of t.Log and t.Error.
func (r *goTestReader) readLog(out *output, l line) bool {
	tests := &r.tests
	if l.indent == 0 {
		return false
	}
	p, rest, _ := cutPlace(l.text)
	text, ok := strings.CutPrefix(rest, ":")
	if !ok || p.column > 0 || !strings.HasSuffix(p.file, ".go") {
		return false
	}
	log := &goLog{
		place: p, message: strings.TrimSpace(text), test: tests.current, scope: r.packageScope(out, l),
		outputLine: l.number, indent: l.indent, failed: tests.state == goTestFailed,
	}
	if tests.state == goTestRunning {
		tests.hold(log)
	}
	return out.begin(log)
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

// readExample reads the "got:" and "want:" of a failed example.
func (r *goTestReader) readExample(out *output, l line) bool {
	name := r.tests.current
	if l.text != "got:" || r.tests.state != goTestFailed || !strings.HasPrefix(name, "Example") {
		return false
	}
	found := finding{scope: r.packageScope(out, l), test: name, subject: name, message: l.text, outputLine: l.number}
	return out.begin(&goExample{found})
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
