package diagnostics

import "strings"

// boxSigns start the message above a box of source. A terminal gets the first of each pair, and a pipe the second.
var boxSigns = map[string]grade{"×": sure, "x": sure, "⚠": warning, "!": warning}

// readSignedBox reads the "╭─[place]" or ",-[place]" of oxlint, oxfmt and swc, and the message above it.
func readSignedBox(out *output, l line) bool {
	_, where, _ := strings.Cut(l.text, "[")
	p, isPlace := wholePlace(strings.Trim(where, " ]"))
	// A long message is wrapped, with a bar before each further line.
	n := 1
	for n < out.unclaimedAbove() && hasAnyPrefix(out.above(n).text, "| ", "│ ") {
		n++
	}
	sign, message, _ := strings.Cut(out.above(n).text, " ")
	g, isSigned := boxSigns[sign]
	if !isPlace || !isSigned || n > out.unclaimedAbove() {
		return false
	}
	box := &signedBox{finding: finding{place: p, grade: g, outputLine: out.above(n).number}}
	for n--; n > 0; n-- {
		message += " " + strings.TrimLeft(out.above(n).text, "|│ ")
	}
	box.message = message
	if rule, text, _ := strings.Cut(message, ": "); isPluginRule(rule) {
		box.code = rule
		box.message = text
	}
	return out.begin(box)
}

// isPluginRule reports whether text is a rule as oxlint names it, such as "eslint(no-debugger)".
func isPluginRule(text string) bool {
	return strings.Index(text, "(") > 0 && strings.HasSuffix(text, ")") && !strings.Contains(text, " ")
}

// A signedBox passes over the quoted source, and takes the advice under it.
type signedBox struct {
	finding
	// helpIndent is that of the line "help: ", or 0 above it.
	helpIndent int
}

func (b *signedBox) accept(l line) bool {
	if strings.HasPrefix(l.text, "help: ") {
		b.helpIndent = l.indent
		b.addMessageLine(l.text)
		return true
	}
	if b.helpIndent > 0 && l.text != "" && l.indent > b.helpIndent {
		b.addMessageLine(l.text)
		return true
	}
	return l.indent > 0 && l.text != "" && (isDigit(l.text[0]) || hasAnyPrefix(l.text, ":", "·", "`-", "╰"))
}

func (b *signedBox) findings() []finding { return []finding{b.finding} }
