package diagnostics

import "strings"

// pythonFrame reads `File "name", line 3, in function`.
func pythonFrame(text string) (place, bool) {
	rest, ok := strings.CutPrefix(text, `File "`)
	file, row, found := strings.Cut(rest, `", line `)
	return place{file: file, line: number(row)}, ok && found
}

func isChainNote(text string) bool {
	return hasAnyPrefix(text, "During handling of the above exception", "The above exception was the direct cause")
}

// readTraceback reads a traceback, or a syntax error, which comes without a heading.
func readTraceback(out *output, l line) bool {
	t := &traceback{trace: out.newTrace(likely, l), indent: l.indent}
	if frame, ok := pythonFrame(l.text); ok {
		t.indent = max(0, l.indent-2)
		t.innerFrame(frame)
	} else if l.text[0] == 'F' {
		return false
	}
	t.group.accept(&t.trace, l)
	// unittest names the test above a rule.
	name, isTest := cutAnyPrefix(out.above(2).text, "FAIL: ", "ERROR: ")
	if isTest && strings.HasPrefix(out.above(1).text, "-----") {
		t.grade = sure
		t.test = name
	}
	return out.begin(t)
}

// A traceback stands for the last exception of a chain.
type traceback struct {
	trace
	indent  int
	chained bool
	// paused says that a blank line has followed the exception.
	paused bool
	group  exceptionGroup
}

func (t *traceback) accept(l line) bool {
	switch {
	case l.text == "":
		t.paused = t.message != ""
	case isChainNote(l.text):
		t.chained = true
	case hasAnyPrefix(l.text, "Traceback (", groupHeading):
		if !t.chained {
			return false
		}
		// The next exception replaces this one. This one's place stays only if the next has no frame as good.
		t.message = ""
		t.relevance = min(t.relevance, outsideProject)
		t.chained = false
		t.paused = false
		t.indent = l.indent
		t.group = exceptionGroup{}
		t.group.accept(&t.trace, l)
	case t.group.accept(&t.trace, l):
	case t.group.isOpen:
		return false
	case t.message != "":
		if t.paused || (l.indent <= t.indent && !hasAnyPrefix(l.text, "- ", "+ ", "? ")) {
			return false
		}
		if !strings.HasPrefix(l.text, "? ") {
			t.addMessageLine(l.text)
		}
	case l.indent <= t.indent:
		if isRunnerLine(l) {
			return false
		}
		t.addMessageLine(l.text)
	default:
		if frame, ok := pythonFrame(l.text); ok {
			t.innerFrame(frame)
		}
	}
	return true
}

func (t *traceback) findings() []finding {
	if t.message == "" {
		return nil
	}
	return t.trace.findings()
}

const groupHeading = "+ Exception Group Traceback (most recent call last):"

// An exceptionGroup reads the tracebacks that Python draws behind bars. A group's own message only counts its
// exceptions, so the first of those stands for it.
type exceptionGroup struct{ isOpen, hasLeaf bool }

// accept reads a line of a group into t, and reports whether it is one.
func (g *exceptionGroup) accept(t *trace, l line) bool {
	if l.text == groupHeading {
		*g = exceptionGroup{isOpen: true}
		return true
	}
	if !g.isOpen || !hasAnyPrefix(l.text, "|", "+-") {
		return false
	}
	text := strings.TrimPrefix(l.text[1:], " ")
	frame, isFrame := pythonFrame(strings.TrimSpace(text))
	switch {
	case g.hasLeaf || text == "" || strings.HasSuffix(text, "(most recent call last):"):
	case strings.HasPrefix(l.text, "+-+") || isChainNote(text):
		t.message = ""
	case l.text[0] == '+':
		g.hasLeaf = true
	case isFrame:
		t.innerFrame(frame)
	case text[0] != ' ' || t.message != "":
		t.addMessageLine(strings.TrimSpace(text))
	}
	return true
}

// readFatalPythonError reads the stacks that Python prints as it dies of a signal. A runner that outlives it names
// the test, which is the same failure.
func readFatalPythonError(out *output, l line) bool {
	fatal := &fatalPythonError{trace: out.newTrace(lastResort, l)}
	fatal.message = l.text
	return out.begin(fatal)
}

type fatalPythonError struct {
	trace
	inCurrentThread bool
}

func (f *fatalPythonError) accept(l line) bool {
	if hasAnyPrefix(l.text, "Thread 0x", "Current thread ", "Stack (most") {
		f.inCurrentThread = !strings.HasPrefix(l.text, "Thread")
		return true
	}
	if frame, isFrame := pythonFrame(l.text); isFrame && f.inCurrentThread {
		f.outerFrame(frame)
	}
	return l.isUnder(0)
}
