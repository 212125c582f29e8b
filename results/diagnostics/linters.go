package diagnostics

import "strings"

// listedSeverities are the second column of eslint's and stylelint's lists.
var listedSeverities = map[string]grade{"error": sure, "warning": warning, "✖": sure, "⚠": warning}

// A lintListReader reads the problems that a linter lists under each file's name.
type lintListReader struct{ file string }

// readProblem reads "line:column  severity  message  rule" under a file's name.
func (r *lintListReader) readProblem(out *output, l line) bool {
	row, rest, _ := cutNumber(l.text)
	rest, ok := strings.CutPrefix(rest, ":")
	if !ok {
		return false
	}
	column, rest, ok := cutNumber(rest)
	if !ok || !strings.HasPrefix(rest, " ") {
		return false
	}
	if above := out.above(1); above.indent == 0 {
		if name := strings.TrimSuffix(above.text, ":"); isPath(name) && !nextLintLine().MatchString(name) {
			r.file = name
		}
	}
	if l.indent == 0 {
		found, ok := nextLintProblem(l)
		found.file = r.file
		return ok && out.add(found)
	}
	found := finding{place: place{r.file, row, column}, outputLine: l.number}
	rest = strings.TrimSpace(rest)
	word, message, _ := strings.Cut(rest, " ")
	found.grade, ok = listedSeverities[word]
	if ok {
		found.message, found.code = cutCode(strings.TrimSpace(message), "  ", "")
	} else {
		found.code, found.message, ok = cutLintCode(rest)
	}
	return ok && found.file != "" && out.add(found)
}

var signedProblem = pattern(`^(✖|⚠) +(\d+):(\d+) +(.+)`)

// readSignedProblem reads the "✖  line:column  message  rule" of tsd and xo.
func (r *lintListReader) readSignedProblem(out *output, l line) bool {
	m := signedProblem().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	if out.unclaimedAbove() > 0 {
		// The file's name may have the place of its first problem after it.
		r.file = out.above(1).text
		if first, isPlace := wholePlace(r.file); isPlace {
			r.file = first.file
		}
	}
	if !isBareFile(r.file) {
		return false
	}
	problem := &listedProblem{indent: l.indent}
	problem.place = place{r.file, number(m[2]), number(m[3])}
	problem.grade = listedSeverities[m[1]]
	problem.outputLine = l.number
	problem.message, problem.code = cutCode(m[4], "  ", "")
	return out.begin(problem)
}

// A listedProblem takes the further lines of its message.
type listedProblem struct {
	finding
	indent int
}

func (p *listedProblem) accept(l line) bool {
	if l.text == "" || l.indent < max(p.indent, 1) || hasAnyPrefix(l.text, "✖", "⚠") {
		return false
	}
	p.addMessageLine(l.text)
	return true
}

func (p *listedProblem) findings() []finding { return []finding{p.finding} }

// cutLintCode reads ruff's and flake8's "F401 [*] message" and "rule-name: message".
func cutLintCode(text string) (code, message string, ok bool) {
	code, message, _ = strings.Cut(text, " ")
	name, named := strings.CutSuffix(code, ":")
	if !isRuleCode(name) && (!named || (name != "SyntaxError" && !strings.Contains(name, "-"))) {
		return "", text, false
	}
	return name, strings.TrimPrefix(message, "[*] "), true
}

// isRuleCode reports whether text is capitals and then digits, as in TS2322.
func isRuleCode(text string) bool {
	letters := 0
	for letters < len(text) && isUpper(text[letters]) {
		letters++
	}
	_, rest, ok := cutNumber(text[letters:])
	return letters > 0 && ok && rest == ""
}
