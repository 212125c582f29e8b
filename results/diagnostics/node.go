package diagnostics

import "strings"

// A nodeReader reads node's crashes and its test runner.
type nodeReader struct {
	inTAP   bool
	crashed bool // node has died of an error that it printed
}

// readStack reads a stack that no tool introduced, looking back for its error.
func (r *nodeReader) readStack(out *output, l line) bool {
	if _, isFrame := stackFrame(l.text); !isFrame || l.indent == 0 {
		return false
	}
	n, code := findHeadline(out)
	if n == 0 {
		readUnknownStack(out, l)
		return true // claiming the frame keeps the next one from searching the same lines
	}
	s := &stack{jsError: out.newJSError(lastResort, out.above(n)), indent: out.above(n).indent, reader: r}
	s.code = code
	s.thrownAt, _ = throwSite(out, n)
	for ; n > 0; n-- {
		s.read(out.above(n))
	}
	s.read(l)
	return out.begin(s)
}

// findHeadline returns how far back the error above a stack begins, or 0.
func findHeadline(out *output) (n int, code string) {
	for n = 1; n <= out.unclaimedAbove(); n++ {
		if text := out.above(n).text; containsAny(text, "Error", "Exception") {
			if m := errorHeadline().FindStringSubmatch(text); m != nil {
				return n, m[1]
			}
		}
	}
	if out.unclaimedAbove() > 1 && out.above(2).text == "" {
		if _, caret := throwSite(out, 1); caret > 0 { // an uncaught error may have any name
			return 1, ""
		}
	}
	return 0, ""
}

// throwSite looks above the line n back for the "file:line", source and caret
// that node prints before an uncaught error. It also returns the caret's distance.
func throwSite(out *output, n int) (place, int) {
	const maxGap = 5
	for caret := n + 1; caret <= min(n+maxGap, out.linesRead-2); caret++ {
		if text := out.above(caret).text; text != "" && strings.Trim(text, "^") == "" {
			if p, ok := wholePlace(out.above(caret + 2).text); ok {
				return p, caret
			}
		}
	}
	// At the end of a file there is nothing to put a caret under.
	for above := n + 2; above <= n+maxGap; above++ {
		if p, ok := wholePlace(out.above(above).text); ok && p.column == 0 && hasAnyPrefix(p.file, "/", fileScheme) {
			return p, above - 2
		}
	}
	return place{}, 0
}

// A stack may have been logged by a program that went on. Node's closing line proves a crash.
type stack struct {
	jsError
	reader       *nodeReader
	thrownAt     place
	indent       int
	inProperties bool
}

func (s *stack) accept(l line) bool {
	if s.grade == sure {
		return false
	}
	if strings.HasPrefix(l.text, "Node.js v") {
		s.grade = sure
		s.reader.crashed = true
		return true
	}
	if _, isFrame := stackFrame(l.text); isFrame {
		s.read(l)
		return true
	}
	if hasAnyPrefix(l.text, "... ", "Emitted 'error' event") {
		return true
	}
	// The error's own properties follow in braces.
	if opened := strings.HasSuffix(s.out.above(1).text, " {"); opened || s.inProperties {
		s.inProperties = l.text != "}" || l.indent > s.indent
		return l.isUnder(s.indent) || l.text == "}"
	}
	return l.text == ""
}

func (s *stack) findings() []finding {
	chosen := s.jsError
	if s.thrownAt.file != "" {
		if strings.HasPrefix(s.message, "SyntaxError") { // its stack shows only who loaded the file
			chosen.relevance = inLibrary
		}
		chosen.outerFrame(s.thrownAt)
	}
	return chosen.findings()
}

// readExit reads a crash on a thrown value that has no stack.
func (r *nodeReader) readExit(out *output, l line) bool {
	if l.indent > 0 || out.above(1).text != "" {
		return false
	}
	p, caret := throwSite(out, 0)
	if caret == 0 {
		return false
	}
	e := out.newJSError(sure, out.above(caret+2))
	e.setFaultPlace(p)
	for n := caret - 1; n > 0; n-- {
		e.read(out.above(n))
	}
	r.crashed = true
	return out.add(e.findings()...)
}
