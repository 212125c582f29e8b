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
	// unittest names the test above a rule.
	if name, ok := cutAnyPrefix(out.above(2).text, "FAIL: ", "ERROR: "); ok && strings.HasPrefix(out.above(1).text, "-----") {
		t.grade, t.test = sure, name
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
}

func (t *traceback) accept(l line) bool {
	switch {
	case l.text == "":
		t.paused = t.message != ""
	case isChainNote(l.text):
		t.chained = true
	case strings.HasPrefix(l.text, "Traceback ("):
		if !t.chained {
			return false
		}
		// The next exception replaces this one. This one's place stays only if the next has no frame as good.
		t.message = ""
		t.relevance = min(t.relevance, outsideProject)
		t.chained, t.paused = false, false
	case t.message != "":
		if t.paused || l.indent <= t.indent && !hasAnyPrefix(l.text, "- ", "+ ", "? ") {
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
