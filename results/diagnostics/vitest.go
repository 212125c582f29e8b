package diagnostics

import "strings"

// readVitestFailure reads "FAIL file > suite > test" and "FAIL file [ file ]".
func readVitestFailure(out *output, l line) bool {
	project, title := cutProject(l.text[len("FAIL "):])
	isVitest := strings.Contains(title, " > ") || strings.HasSuffix(title, " ]")
	if l.indent > 1 || !isVitest {
		return false
	}
	v := &vitestFailure{jsError: out.newJSError(sure, l)}
	v.file, v.test = cutVitestTitle(title)
	v.subject = v.file
	v.testFile = v.file
	v.scope = projectScope(out, project)
	return out.begin(v)
}

func projectScope(out *output, name string) *scope {
	return out.found.within(out.scope, scope{name: name})
}

func cutVitestTitle(title string) (file, test string) {
	file, test, named := strings.Cut(title, " > ")
	if !named {
		file, _, _ = strings.Cut(title, " [ ")
	}
	return file, test
}

// A vitestFailure is one error. vitest lists every test that the error failed above it, and each test gets a
// finding.
type vitestFailure struct {
	jsError
	others []finding
}

func (v *vitestFailure) accept(l line) bool {
	if title, ok := strings.CutPrefix(l.text, "FAIL "); ok && l.indent <= 1 {
		if v.message != "" || v.heldCompilerErrors {
			return false
		}
		project, title := cutProject(title)
		file, test := cutVitestTitle(title)
		v.others = append(v.others, finding{
			place: place{file: file}, scope: projectScope(v.out, project), test: test, subject: file,
			outputLine: l.number,
		})
		return true
	}
	if hasAnyPrefix(l.text, "⎯", "Test Files ") {
		return false
	}
	v.read(l)
	return true
}

func (v *vitestFailure) findings() []finding {
	all := v.jsError.findings()
	for _, other := range v.others {
		other.message = v.message
		if v.line > 0 {
			other.place = v.place
		}
		all = append(all, other)
	}
	return all
}

// readVitestRule reads the headings of errors that belong to no test.
func readVitestRule(out *output, l line) bool {
	switch title, _ := ruleTitle(l.text, "⎯"); title {
	case "Unhandled Rejection", "Unhandled Error", "Uncaught Exception", "Startup Error", "Collect Error", "Source Error":
		return out.begin(&vitestFailure{jsError: out.newJSError(sure, l)})
	}
	return true
}

var (
	vitestListedFile = pattern(`^❯ (.+?) \(\d+(?: tests?)?(?: \|[^()]*)?\)`)
	vitestListedTest = pattern(`^× (.+?)(?: \d+m?s)?$`)
)

// A vitestReader knows the test file whose tests are being listed, and vitest's name for its project.
type vitestReader struct{ listedFile, listedProject string }

// readList reads the list of files and tests. After a partial rerun it
// is the only trace of a file that still fails.
func (r *vitestReader) readList(out *output, l line) bool {
	if m := vitestListedFile().FindStringSubmatch(l.text); m != nil {
		if l.indent <= 1 {
			r.listedProject, r.listedFile = cutProject(m[1])
		}
		return true
	}
	m := vitestListedTest().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	project := r.listedProject
	file := r.listedFile
	test := m[1]
	if l.indent <= 1 { // the verbose reporter
		project, test = cutProject(test)
		file, test = cutVitestTitle(test)
	}
	if test == "" || !hasExtension(file) {
		return false
	}
	return out.add(finding{
		place: place{file: file}, scope: projectScope(out, project), grade: testNameOnly, test: test, subject: file,
		message: testFailed, outputLine: l.number,
	})
}
