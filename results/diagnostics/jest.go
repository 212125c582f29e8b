package diagnostics

import "strings"

var testFileTiming = pattern(` \(\d[^()]*\)$`)

// readTestFileResult reads the PASS or FAIL badge that jest and vitest put before a file.
func (f *Finder) readTestFileResult(l line) bool {
	if l.indent > 1 {
		return false
	}
	f.js.failedFile = ""
	title, failed := strings.CutPrefix(l.text, "FAIL ")
	if !failed {
		return true
	}
	title = withoutProject(title)
	if strings.Contains(title, " > ") || strings.HasSuffix(title, " ]") {
		return f.beginVitestFailure(l, title)
	}
	f.js.failedFile = testFileTiming().ReplaceAllString(title, "")
	return true
}

// withoutProject removes the badge, "|name|" or " name ", of a run with several projects.
func withoutProject(title string) string {
	title = strings.TrimSpace(title)
	if strings.HasPrefix(title, "|") {
		_, title, _ = strings.Cut(title[1:], "|")
	} else if badge, rest, ok := strings.Cut(title, "  "); ok && !hasExtension(badge) && !strings.ContainsAny(badge, "/>") {
		title = rest
	}
	return strings.TrimSpace(title)
}

// readJestFailure reads the "● name" above each failure.
func (f *Finder) readJestFailure(l line) bool {
	name := strings.TrimSpace(strings.TrimPrefix(l.text, "● "))
	if name == "Console" {
		return f.skipUnder(l)
	}
	failure := &jestFailure{jsError: f.newJSError(sure, l), indent: l.indent}
	switch {
	case strings.HasPrefix(name, "Validation Error"):
	case f.js.failedFile == "":
		return false
	case name == "Test suite failed to run":
		failure.file = f.js.failedFile
	default:
		failure.file, failure.test = f.js.failedFile, name
	}
	return f.begin(failure)
}

type jestFailure struct {
	jsError
	indent int
}

func (j *jestFailure) take(l line) bool {
	if !l.under(j.indent) {
		return false
	}
	j.read(l)
	return true
}

// readConsoleOutput skips what tests printed, which jest and vitest set apart.
func (f *Finder) readConsoleOutput(l line) bool {
	if !strings.HasPrefix(l.text, "console.") {
		return f.begin(skipped(func(next line) bool { return next.text != "" && !hasAnyPrefix(next.text, "⎯", "FAIL ") }))
	}
	return l.indent > 0 && !strings.ContainsAny(l.text, "( ") && f.skipUnder(l)
}

func (f *Finder) skipUnder(heading line) bool {
	return f.begin(skipped(func(l line) bool { return l.under(heading.indent) }))
}
