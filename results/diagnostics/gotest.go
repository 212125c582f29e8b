package diagnostics

import "strings"

// maxHeldLogs bounds the lines held for tests whose result is not yet known.
// Past it a test keeps its newest line and counts the rest.
const maxHeldLogs = 2000

// goTests follows go test and gotestsum. An error and a log line look alike,
// and under -v both come before the result, so they are held until it is known.
type goTests struct {
	current string
	state   goTestState
	// lastFailed is the innermost test that has just failed, which a panic belongs to.
	lastFailed string
	held       map[string]*heldLogs
	heldCount  int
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
		tests.current, tests.state, tests.lastFailed = strings.TrimLeft(name, " "), goTestRunning, ""
		return true
	case "PASS:", "SKIP:", "BENCH:", "FAIL:":
	default:
		return false
	}
	if l.text[0] == '=' {
		_, name, _ = strings.Cut(name, " ")
	}
	name, _, _ = strings.Cut(name, " ")
	held := tests.release(name)
	tests.current, tests.state = name, goTestPassed
	if event == "FAIL:" {
		f.failGoTest(l, name, held)
	}
	return true
}

// readGoPackageEnd keeps the next package's panic from being laid on this one's test.
func (f *Finder) readGoPackageEnd(line) bool {
	f.goTests = goTests{}
	return true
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
		f.found.add(log.findings()...)
	}
	f.found.counts[sure] += held.dropped
	// A parent fails with its subtest, and is no second problem.
	const maxDepth = 16 // keeps the work on one line linear
	for parent, depth := name, 0; depth < maxDepth && strings.Contains(parent, "/"); depth++ {
		parent = parent[:strings.LastIndexByte(parent, '/')]
		f.found.explain(parent)
	}
	f.add(finding{grade: mention, test: name, subject: name, message: "test failed", outputLine: l.number})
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
	log := &goLog{indent: l.indent, failed: tests.state == goTestFailed}
	log.finding = finding{place: p, message: strings.TrimSpace(text), test: tests.current, subject: tests.current, outputLine: l.number}
	if strings.HasPrefix(log.message, "race detected during execution") {
		log.grade = lastResort // the race report has the place
	}
	if tests.state == goTestRunning {
		tests.hold(log)
	}
	return f.begin(log)
}

// A goLog is one call of t.Log or t.Error.
type goLog struct {
	finding
	indent          int
	failed, inTrace bool
}

func (g *goLog) take(l line) bool {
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
		g.say(text)
	default:
		if !g.inTrace {
			g.say(l.text)
		}
	}
	return true
}

func (g *goLog) findings() []finding {
	if !g.failed {
		return nil
	}
	return []finding{g.finding}
}

// readGoExample reads the "got:" and "want:" of a failed example.
func (f *Finder) readGoExample(l line) bool {
	name := f.goTests.current
	if l.text != "got:" || f.goTests.state != goTestFailed || !strings.HasPrefix(name, "Example") {
		return false
	}
	return f.begin(&goExample{finding{test: name, subject: name, message: l.text, outputLine: l.number}})
}

type goExample struct{ finding }

func (e *goExample) take(l line) bool {
	if hasAnyPrefix(l.text, "FAIL", "=== ", "--- ", "DONE ") {
		return false
	}
	e.say(l.text)
	return true
}

func (e *goExample) findings() []finding { return []finding{e.finding} }
