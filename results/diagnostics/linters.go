package diagnostics

import "strings"

// listedSeverities are the second column of eslint's and stylelint's lists.
var listedSeverities = map[string]grade{"error": sure, "warning": warning, "✖": sure, "⚠": warning}

// readListedProblem reads "line:column  severity  message  rule" under a file's name.
func (f *Finder) readListedProblem(l line) bool {
	row, rest, _ := cutNumber(l.text)
	rest, ok := strings.CutPrefix(rest, ":")
	if !ok {
		return false
	}
	column, rest, ok := cutNumber(rest)
	if !ok || !strings.HasPrefix(rest, " ") {
		return false
	}
	if above := f.above(1); above.indent == 0 {
		if name := strings.TrimSuffix(above.text, ":"); isPath(name) && !nextLintLine().MatchString(name) {
			f.listedFile = name
		}
	}
	if l.indent == 0 {
		found, ok := nextLintProblem(l)
		found.file = f.listedFile
		return ok && f.add(found)
	}
	found := finding{place: place{f.listedFile, row, column}, outputLine: l.number}
	rest = strings.TrimSpace(rest)
	word, message, _ := strings.Cut(rest, " ")
	if found.grade, ok = listedSeverities[word]; ok {
		found.message, found.code = cutCode(strings.TrimSpace(message), "  ", "")
	} else {
		found.code, found.message, ok = cutLintCode(rest)
	}
	return ok && found.file != "" && f.add(found)
}

// cutLintCode reads ruff's and flake8's "F401 [*] message" and "rule-name: message".
func cutLintCode(text string) (code, message string, ok bool) {
	code, message, _ = strings.Cut(text, " ")
	name, named := strings.CutSuffix(code, ":")
	if !isRuleCode(name) && (!named || name != "SyntaxError" && !strings.Contains(name, "-")) {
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
