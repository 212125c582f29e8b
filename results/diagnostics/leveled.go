package diagnostics

import (
	"path"
	"strings"
)

// leveledPlace matches "file:3:7 text", "file:3: text", Maven's "file:[3,7] text" and Kotlin's "file: (3, 7): text".
var leveledPlace = pattern(`^(?P<file>(?:file://|[A-Za-z]:)?[^:]+\.\w+):` +
	`(?:(?P<line>\d+)(?::(?P<column>\d+))?|\[(?P<line>\d+)(?:,(?P<column>\d+))?\]|` +
	` \((?P<line>\d+), ?(?P<column>\d+)\))?` +
	`:? (?:(?:error|(?P<severity>warning)): )?` + anyMessage)

var prettierError = pattern(`^(?P<file>[^:]+\.\w+): (?P<message>\w*Error: .+) \((?P<line>\d+):(?P<column>\d+)\)$`)

// readLeveled reads a line whose log level is its severity, as Maven, sbt, Checkstyle and prettier print them.
func readLeveled(out *output, l line) bool {
	if !strings.Contains(l.text, ":") {
		return false
	}
	found := finding{grade: likely, outputLine: l.number}
	if out.level == errorLevel && found.fillFrom(prettierError(), l.text) {
		return out.add(found)
	}
	_, hasOwnSeverity := compilerError(l)
	if hasOwnSeverity || !found.fillFrom(leveledPlace(), l.text) || !isPath(found.file) {
		return false
	}
	isSurelyPath := strings.Contains(found.file, "/") && !strings.Contains(found.file, " ")
	switch {
	case found.line == 0 && (out.level == warningLevel || !isSurelyPath):
		return false
	case found.line == 0:
		found.grade = placeAndText
	case out.level == warningLevel && found.column == 0 && !isJVMSource(found.file): // a logger's
		guess(out, l)
		return true
	case out.level == warningLevel || found.grade == warning:
		found.grade = warning
	case isJVMSource(found.file):
		found.grade = sure
	case found.column == 0:
		found.grade = placeAndText // a logger's, or Surefire's "CartTest.adds:4"
	}
	return beginDetail(out, found, l)
}

// readKotlin reads kotlinc under Gradle, whose levels are "e: " and "w: ".
func readKotlin(out *output, l line) bool {
	out.level = errorLevel
	if l.text[0] == 'w' {
		out.level = warningLevel
	}
	return readLeveled(out, l.with(l.text[len("e: "):]))
}

func isJVMSource(file string) bool {
	switch path.Ext(file) {
	case ".java", ".kt", ".kts", ".scala", ".groovy":
		return true
	}
	return false
}
