package diagnostics

import (
	"path"
	"strings"
)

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
	project, title := cutProject(title)
	if strings.Contains(title, " > ") || strings.HasSuffix(title, " ]") {
		return f.beginVitestFailure(l, project, title)
	}
	// gotestsum prints "FAIL package.TestName". A subtest's parent is still to come.
	if goPackage, test, isGoTest := strings.Cut(title, ".Test"); f.goTests.state == goTestFailed && isGoTest {
		f.goScope(l).name = goPackage
		return strings.Contains(test, "/") || f.endGoPackage(goPackage)
	}
	f.js.failedFile = testFileTiming().ReplaceAllString(title, "")
	return true
}

// cutProject takes off the badge, "|name|" or " name ", of a run with several projects.
func cutProject(title string) (project, rest string) {
	title = strings.TrimSpace(title)
	if strings.HasPrefix(title, "|") {
		project, title, _ = strings.Cut(title[1:], "|")
	} else if badge, rest, ok := strings.Cut(title, "  "); ok && !hasExtension(badge) && !strings.Contains(badge, ">") {
		project, title = badge, rest
	}
	return project, strings.TrimSpace(title)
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
	// folder is where the test's jest project lies. Frames are relative to that folder.
	folder string
}

func (j *jestFailure) accept(l line) bool {
	if !l.isUnder(j.indent) {
		return false
	}
	if frame, _ := stackFrame(l.text); frame.file != "" {
		if folder, ok := strings.CutSuffix(j.finder.js.failedFile, "/"+frame.file); ok {
			j.folder = folder[strings.LastIndexByte(folder, ' ')+1:]
		}
	}
	j.read(l)
	return true
}

func (j *jestFailure) findings() []finding {
	all := j.jsError.findings()
	if j.folder != "" && len(all) > 0 {
		all[0].scope = j.finder.found.within(j.finder.scope, scope{folder: path.Join(j.roots.dir(), j.folder)})
	}
	return all
}

// readConsoleOutput skips what tests printed, which jest and vitest set apart.
func (f *Finder) readConsoleOutput(l line) bool {
	if !strings.HasPrefix(l.text, "console.") {
		isPrinted := func(next line) bool { return next.text != "" && !hasAnyPrefix(next.text, "⎯", "FAIL ") }
		return f.begin(skippedBlock(isPrinted))
	}
	return l.indent > 0 && !strings.ContainsAny(l.text, "( ") && f.skipUnder(l)
}

func (f *Finder) skipUnder(heading line) bool {
	return f.begin(skippedBlock(func(l line) bool { return l.isUnder(heading.indent) }))
}
