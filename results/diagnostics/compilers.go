package diagnostics

import (
	"path"
	"strings"
)

// noteOnly is the grade of a compiler's note or hint, which is no diagnostic by itself.
const noteOnly grade = -1

// severityWords follow the place in the output of gcc, clang, javac, rustc,
// tsc, esbuild, mypy and pyright.
var severityWords = map[string]grade{
	"error": sure, "fatal error": sure, "ERROR": sure, "Error": sure, "internal compiler error": sure,
	"warning": warning, "WARNING": warning, "Warning": warning,
	"note": noteOnly, "remark": noteOnly, "help": noteOnly, "hint": noteOnly, "info": noteOnly, "information": noteOnly,
}

// readColonLine reads the formats that start with a file's or a program's name.
func (f *Finder) readColonLine(l line) bool {
	colon := colonAfterPath(l.text)
	if colon <= 0 || colon+1 == len(l.text) {
		return false
	}
	head, next := l.text[:colon], l.text[colon+1]
	switch {
	case isDigit(next):
		return f.readPlaced(l)
	case next == '(' || next != ' ' && strings.HasSuffix(head, ".o"):
		return f.readLinkError(l, l.text)
	case next != ' ':
		return false
	case head[colon-1] == ')' || strings.HasSuffix(head, ") "):
		found, ok := compilerError(l)
		return ok && f.beginDetail(found, l)
	}
	return l.indent == 0 && f.readProgramMessage(l, head, l.text[colon+2:])
}

// readPlaced reads a line that starts with "file:line". What follows the place decides the format and the grade.
func (f *Finder) readPlaced(l line) bool {
	p, rest, ok := cutPlace(l.text)
	if !ok {
		return false
	}
	if l.indent > 0 && f.readGoTestLog(l, p, rest) {
		return true
	}
	if found, ok := withSeverity(l, p, rest); ok {
		if found.grade == noteOnly {
			return f.addNote(found)
		}
		return f.beginDetail(found, l)
	}
	if f.level == infoLevel {
		return false
	}
	isFile := hasExtension(p.file) && !strings.Contains(p.file, " ") && !isHostName(p.file)
	if hasExtension(p.file) && f.readAfterPlace(l, p, rest) {
		return true
	}
	message, ok := strings.CutPrefix(rest, ": ")
	if !ok {
		return isFile && f.readTerse(l, p, rest)
	}
	if message[0] == ' ' { // gcc indents "required from here"
		return true
	}
	found := finding{place: p, message: message, outputLine: l.number}
	category, _, _ := strings.Cut(message, ": ")
	switch {
	case strings.HasSuffix(category, "Warning") && !strings.Contains(category, " "): // Python
		found.grade = warning
		return f.found.roots.relevance(p.file) == inLibrary || f.add(found)
	case p.column == 0 && f.readLinkError(l, l.text):
		return true
	case message == "too many errors":
		return true
	case l.indent > 0:
		if !isFile {
			return false
		}
		found.grade = placeAndText
	case strings.HasPrefix(message, "*** "): // make
		found.message = message[len("*** "):]
	case p.column > 0:
		found.grade, found.code, found.message = f.gradeWithoutSeverity(p, message)
	case isFile && strings.HasSuffix(p.file, ".go") && f.isUnderGoPackage():
		found.grade = likely
	case isFile:
		found.grade = placeAndText
	default:
		return false
	}
	return f.beginDetail(found, l)
}

// readAfterPlace reads the formats that are known by what follows their place.
func (f *Finder) readAfterPlace(l line, p place, rest string) bool {
	switch {
	case rest == ": Failure" || rest == ": FAILED:":
		return f.beginAssertion(p, l)
	case l.indent > 0 && strings.HasPrefix(path.Ext(p.file), ".ex") && f.placeHeadline(p, maxHeadlineLines):
		return true
	}
	for _, format := range f.byStart.afterPlace {
		if strings.HasPrefix(rest, format.text) && format.read(f, l.with(rest), p) {
			return true
		}
	}
	return false
}

// readTerse reads "file:line:message" and "file:line message".
func (f *Finder) readTerse(l line, p place, rest string) bool {
	message, ok := cutAnyPrefix(rest, ":", " - ", " ")
	if !ok || message == "" || hasAnyPrefix(message, "in `", "in '", "+0x") { // frames of Ruby and Go
		return false
	}
	if containsAny(message, ":PASS", ":IGNORE", ":INFO") || looksPassed(message) { // Unity's other results
		return true
	}
	found := finding{place: p, grade: placeAndText, message: strings.TrimSpace(message), outputLine: l.number}
	if hasAnyPrefix(strings.ToLower(found.message), "warn") {
		found.grade = warning
	}
	if strings.HasSuffix(message, ":") {
		return f.begin(&paragraph{finding: found, indent: l.indent})
	}
	return f.add(found)
}

// isUnderGoPackage reports whether the go command has named a package that does not build or vet.
func (f *Finder) isUnderGoPackage() bool {
	// gotestsum has a heading instead.
	f.goBuildFailed = f.goBuildFailed || hasAnyPrefix(f.above(1).text, "# ", "=== Errors")
	return f.goBuildFailed
}

// gradeWithoutSeverity judges a "file:line:column: message" that has no severity word.
func (f *Finder) gradeWithoutSeverity(p place, text string) (g grade, code, message string) {
	if code, message, ok := cutLintCode(text); ok && hasAnyPrefix(path.Ext(p.file), ".py", ".ipynb") {
		return sure, code, message
	}
	if strings.HasSuffix(p.file, ".go") && f.isUnderGoPackage() {
		return sure, "", text
	}
	return likely, "", text
}

func isHostName(text string) bool {
	switch path.Ext(text) {
	case ".com", ".org", ".net", ".io", ".dev", ".local", ".internal":
		return true
	}
	return false
}

// compilerError reads a line that has both a place and a severity word.
func compilerError(l line) (finding, bool) {
	p, rest, ok := cutPlace(l.text)
	if !ok {
		p, rest, ok = cutParenthesisedPlace(l.text)
	}
	if !ok {
		return finding{}, false
	}
	found, ok := withSeverity(l, p, rest)
	return found, ok && found.grade != noteOnly
}

// cutParenthesisedPlace reads the "file(line,column)" of tsc and MSBuild, which a colon must follow.
func cutParenthesisedPlace(text string) (p place, rest string, ok bool) {
	end := strings.Index(text, "): ")
	if end < 0 {
		end = strings.Index(text, ") : ")
	}
	start := strings.LastIndexByte(text[:max(end, 0)], '(')
	if start <= 0 || !isPath(text[:start]) {
		return place{}, text, false
	}
	row, column, _ := strings.Cut(text[start+1:end], ",")
	p = place{text[:start], number(row), number(column)}
	return p, strings.TrimPrefix(text[end+1:], " "), p.line > 0
}

// withSeverity reads the ": error: message" or " - error TS1: message" after a place.
func withSeverity(l line, p place, rest string) (finding, bool) {
	rest, ok := cutAnyPrefix(rest, ": ", " - ")
	if !ok {
		return finding{}, false
	}
	found, ok := cutSeverity(rest)
	found.place, found.outputLine = p, l.number
	return found, ok
}

// cutSeverity reads "error: message", "error[CODE]: message" or "error CODE: message".
func cutSeverity(text string) (found finding, ok bool) {
	word, message, ok := strings.Cut(text, ": ")
	if !ok {
		return found, false
	}
	if found.grade, ok = severityWords[word]; !ok {
		word = strings.TrimPrefix(word, "fatal ")
		i := strings.IndexAny(word, " [")
		if i < 0 {
			return found, false
		}
		found.code = strings.Trim(word[i:], " []")
		if found.grade, ok = severityWords[word[:i]]; !ok || word[i] == ' ' && !isRuleCode(found.code) {
			return found, false
		}
	}
	found.message = strings.TrimSpace(message)
	return found, true
}
