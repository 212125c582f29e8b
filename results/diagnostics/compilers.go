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

// A colonReader reads the formats that start with a file's or a program's name.
type colonReader struct {
	// goBuildFailed says that the go command has named a package that does not build or vet.
	goBuildFailed bool
}

func (r *colonReader) read(out *output, l line) bool {
	colon := colonAfterPath(l.text)
	if colon <= 0 || colon+1 == len(l.text) {
		return false
	}
	head := l.text[:colon]
	next := l.text[colon+1]
	switch {
	case isDigit(next):
		return r.readPlaced(out, l)
	case next == '(' || (next != ' ' && strings.HasSuffix(head, ".o")):
		return readLinkError(out, l, l.text)
	case next != ' ':
		return false
	case head == "vet" && l.indent == 0:
		return r.readPlaced(out, l.with(l.text[colon+2:]))
	case head[colon-1] == ')' || strings.HasSuffix(head, ") "):
		found, ok := compilerError(l)
		return ok && beginDetail(out, found, l)
	}
	return l.indent == 0 && readProgramMessage(out, l, head, l.text[colon+2:])
}

// readPlaced reads a line that starts with "file:line". What follows the place decides the format and the grade.
func (r *colonReader) readPlaced(out *output, l line) bool {
	p, rest, ok := cutPlace(l.text)
	if !ok {
		return false
	}
	if found, ok := withSeverity(l, p, rest); ok {
		if found.grade == noteOnly {
			return out.addNote(found)
		}
		return beginDetail(out, found, l)
	}
	if out.level == infoLevel {
		return false
	}
	isFile := hasExtension(p.file) && !strings.Contains(p.file, " ") && !isHostName(p.file)
	if hasExtension(p.file) && readAfterPlace(out, l, p, rest) {
		return true
	}
	message, ok := strings.CutPrefix(rest, ": ")
	if !ok {
		return isFile && readTerse(out, l, p, rest)
	}
	if message[0] == ' ' { // gcc indents "required from here"
		return true
	}
	found := finding{place: p, message: message, outputLine: l.number}
	category, _, _ := strings.Cut(message, ": ")
	switch {
	case strings.HasSuffix(category, "Warning") && !strings.Contains(category, " "): // Python
		found.grade = warning
		return out.found.roots.relevance(p.file) == inLibrary || out.add(found)
	case p.column == 0 && readLinkError(out, l, l.text):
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
		found.grade, found.code, found.message = r.gradeWithoutSeverity(out, p, message)
	case isFile && strings.HasSuffix(p.file, ".go") && r.isUnderGoPackage(out):
		found.grade = likely
	case isFile:
		found.grade = placeAndText
	default:
		return false
	}
	return beginDetail(out, found, l)
}

// readAfterPlace reads the formats that are known by what follows their place.
func readAfterPlace(out *output, l line, p place, rest string) bool {
	isElixirFrame := l.indent > 0 && strings.HasPrefix(path.Ext(p.file), ".ex")
	if isElixirFrame && placeHeadline(out, p, maxHeadlineLines, "") {
		return true
	}
	for _, format := range placedFormats() {
		if hasAnyPrefix(rest, format.starts...) && format.read(out, l.with(rest), p) {
			return true
		}
	}
	return false
}

// readTerse reads "file:line:message" and "file:line message".
func readTerse(out *output, l line, p place, rest string) bool {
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
		return out.begin(&paragraph{finding: found, indent: l.indent})
	}
	return out.add(found)
}

func (r *colonReader) isUnderGoPackage(out *output) bool {
	// gotestsum has a heading instead.
	r.goBuildFailed = r.goBuildFailed || hasAnyPrefix(out.above(1).text, "# ", "=== Errors")
	return r.goBuildFailed
}

// gradeWithoutSeverity judges a "file:line:column: message" that has no severity word.
func (r *colonReader) gradeWithoutSeverity(out *output, p place, text string) (g grade, code, message string) {
	if code, message, ok := cutLintCode(text); ok && hasAnyPrefix(path.Ext(p.file), ".py", ".ipynb") {
		return sure, code, message
	}
	if strings.HasSuffix(p.file, ".go") && r.isUnderGoPackage(out) {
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
	found.place = p
	found.outputLine = l.number
	return found, ok
}

// cutSeverity reads "error: message", "error[CODE]: message" or "error CODE: message".
func cutSeverity(text string) (found finding, ok bool) {
	word, message, ok := strings.Cut(text, ": ")
	if !ok {
		return found, false
	}
	found.grade, ok = severityWords[word]
	if !ok {
		word = strings.TrimPrefix(word, "fatal ")
		i := strings.IndexAny(word, " [")
		if i < 0 {
			return found, false
		}
		found.code = strings.Trim(word[i:], " []")
		found.grade, ok = severityWords[word[:i]]
		isCode := word[i] == '[' || isRuleCode(found.code) || isPluginRule(found.code)
		if !ok || !isCode {
			return found, false
		}
	}
	found.message = strings.TrimSpace(message)
	return found, true
}
