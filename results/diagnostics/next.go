package diagnostics

import "strings"

// A nextReader reads Next, with webpack or Turbopack.
type nextReader struct{ listsErrors, listsWarnings bool }

// readHeading reads the line above the errors or the warnings.
func (r *nextReader) readHeading(_ *output, l line) bool {
	r.listsErrors = !strings.Contains(l.text, "warning")
	r.listsWarnings = !r.listsErrors
	return true
}

// readPlace reads "./file:line:column", or "./file", above a message. The dev server puts a sign before it.
func (r *nextReader) readPlace(out *output, l line) bool {
	where, signed := cutAnyPrefix(l.text, "⨯ ", "⚠ ")
	underHeading := r.listsErrors || r.listsWarnings
	startsParagraph := l.indent == 0 && (out.above(1).text == "" || out.unclaimedAbove() == 0)
	if !signed && (!underHeading || !startsParagraph) {
		return false
	}
	p, ok := wholePlace(where)
	if !ok {
		p = place{file: where}
	}
	if !isBareFile(p.file) {
		return false
	}
	n := &nextMessage{jsError: out.newJSError(likely, l)}
	if strings.HasPrefix(l.text, "⚠") || (!signed && r.listsWarnings) {
		n.grade = warning
	}
	n.setFaultPlace(p)
	return out.begin(n)
}

// swcPlace matches the top of the frame that swc draws around source.
var swcPlace = pattern(`^(?:,-|╭─)\[.*?(\d+):(\d+)\]$`)

type nextMessage struct {
	jsError
	// importers is set under "Import trace", whose files only lead to the broken one.
	importers bool
}

func (n *nextMessage) accept(l line) bool {
	_, isListed := nextLintProblem(l)
	_, _, isPlaced := cutPlace(l.text)
	startsNext := (l.indent == 0 && isPlaced) || hasAnyPrefix(l.text, "./", "⨯ ", "⚠ ", "✓ ", "○ ", "> Build")
	followsGap := n.messageEnded && n.out.above(1).text == "" && l.indent == 0
	switch m := swcPlace().FindStringSubmatch(l.text); {
	case l.text == "":
		n.importers = false
		n.messageEnded = n.message != ""
	case strings.HasPrefix(l.text, "Import trace"):
		n.importers = true
	case n.importers:
	case isListed || isRunnerLine(l) || startsNext:
		return false
	case m != nil:
		n.messageEnded = true
		if n.line == 0 {
			n.line = number(m[1])
			n.column = number(m[2])
		}
	case followsGap && !hasAnyPrefix(l.text, "Caused by", "https://", "Parsing ", ">"):
		return false
	default:
		n.read(l)
	}
	return true
}

func (n *nextMessage) findings() []finding {
	if n.message == "" {
		return nil
	}
	return n.jsError.findings()
}

var nextLintLine = pattern(`^(?P<line>\d+):(?P<column>\d+)  (?P<severity>Error|Warning): ` +
	`(?P<message>.+?)(?:  (?P<code>\S+))?$`)

// nextLintProblem reads eslint's problems as Next lists them under a file's name.
func nextLintProblem(l line) (finding, bool) {
	found := finding{grade: likely, outputLine: l.number}
	return found, l.text != "" && isDigit(l.text[0]) && found.fillFrom(nextLintLine(), l.text)
}
