package diagnostics

import (
	"path"
	"strings"
)

var testFileTiming = pattern(` \(\d[^()]*\)$`)

type jestReader struct {
	failedFile string // the test file whose failures are being listed
}

// readFileResult reads the PASS or FAIL badge before a file.
func (r *jestReader) readFileResult(_ *output, l line) bool {
	if l.indent > 1 {
		return false
	}
	r.failedFile = ""
	title, failed := strings.CutPrefix(l.text, "FAIL ")
	if !failed {
		return true
	}
	_, title = cutProject(title)
	r.failedFile = testFileTiming().ReplaceAllString(title, "")
	return true
}

// cutProject takes off the badge, "|name|" or " name ", of a run with several projects.
func cutProject(title string) (project, rest string) {
	title = strings.TrimSpace(title)
	if strings.HasPrefix(title, "|") {
		project, title, _ = strings.Cut(title[1:], "|")
	} else if badge, rest, ok := strings.Cut(title, "  "); ok && !hasExtension(badge) && !strings.Contains(badge, ">") {
		project = badge
		title = rest
	}
	return project, strings.TrimSpace(title)
}

// readFailure reads the "● name" above each failure.
func (r *jestReader) readFailure(out *output, l line) bool {
	name := strings.TrimSpace(strings.TrimPrefix(l.text, "● "))
	if name == "Console" {
		return out.skipUnder(l)
	}
	failure := &jestFailure{jsError: out.newJSError(sure, l), indent: l.indent, failedFile: r.failedFile}
	switch {
	case strings.HasPrefix(name, "Validation Error"):
	case r.failedFile == "":
		return false
	case name == "Test suite failed to run":
		failure.file = r.failedFile
	default:
		failure.file = r.failedFile
		failure.test = name
	}
	return out.begin(failure)
}

type jestFailure struct {
	jsError
	indent     int
	failedFile string
	// folder is where the test's jest project lies. Frames are relative to that folder.
	folder string
}

func (j *jestFailure) accept(l line) bool {
	if !l.isUnder(j.indent) {
		return false
	}
	if frame, _ := stackFrame(l.text); frame.file != "" {
		if folder, ok := strings.CutSuffix(j.failedFile, "/"+frame.file); ok {
			j.folder = folder[strings.LastIndexByte(folder, ' ')+1:]
		}
	}
	j.read(l)
	return true
}

func (j *jestFailure) findings() []finding {
	all := j.jsError.findings()
	if j.folder != "" && len(all) > 0 {
		all[0].scope = j.out.found.within(j.out.scope, scope{folder: path.Join(j.roots.dir(), j.folder)})
	}
	return all
}

// readConsoleOutput skips what tests printed, which jest and vitest set apart.
func readConsoleOutput(out *output, l line) bool {
	if !strings.HasPrefix(l.text, "console.") {
		isPrinted := func(next line) bool { return next.text != "" && !hasAnyPrefix(next.text, "⎯", "FAIL ") }
		return out.begin(skippedBlock(isPrinted))
	}
	return l.indent > 0 && !strings.ContainsAny(l.text, "( ") && out.skipUnder(l)
}
