package diagnostics

import "strings"

// A formatterReader reads the files that a formatter would change, which only a heading tells from other lists.
type formatterReader struct {
	// isChecking is set under the heading of prettier and oxfmt. inTimedList lasts while oxfmt's files follow it.
	isChecking, inTimedList bool
	// inList is set under the heading of mix format or Spotless.
	inList bool
}

func (r *formatterReader) readHeading(_ *output, l line) bool {
	if strings.HasPrefix(l.text, "Checking") {
		r.isChecking = true
		r.inTimedList = true
	} else {
		r.inList = true
	}
	return true
}

func (r *formatterReader) isUnderHeading() bool { return r.isChecking || r.inList }

func (r *formatterReader) readFile(out *output, l line) bool {
	file := ""
	switch {
	case r.isChecking && out.level == warningLevel:
		file = l.text
	case r.inTimedList:
		file = r.timedFile(l)
	case r.inList:
		file = r.listedFile(l)
	}
	if file == "" || !isBareFile(file) {
		return false
	}
	return out.add(finding{place: place{file: file}, grade: likely, message: notFormatted, outputLine: l.number})
}

var timedFile = pattern(`^(.+) \(\d+ms\)$`)

// timedFile returns the file in oxfmt's "src/a.ts (2ms)". Any other line ends the list.
func (r *formatterReader) timedFile(l line) string {
	m := timedFile().FindStringSubmatch(l.text)
	if m == nil {
		r.inTimedList = false
		return ""
	}
	return m[1]
}

// listedFile returns what may be a file's name in a line of the list, or "".
func (r *formatterReader) listedFile(l line) string {
	if isRunnerLine(l) || strings.HasPrefix(l.text, "Run '") {
		r.inList = false
		return ""
	}
	file := strings.TrimPrefix(l.text, "* ")
	startsAsPath := isLetter(file[0]) || file[0] == '/'
	if !startsAsPath || strings.ContainsAny(file, " ;") {
		return ""
	}
	return file
}
