package diagnostics

import "strings"

// beginVitestFailure takes the title "file > suite > test" or "file [ file ]".
func (f *Finder) beginVitestFailure(l line, project, title string) bool {
	v := &vitestFailure{jsError: f.newJSError(sure, l)}
	v.file, v.test = cutVitestTitle(title)
	v.subject, v.testFile, v.scope = v.file, v.file, f.inProject(project)
	return f.begin(v)
}

func (f *Finder) inProject(name string) *scope { return f.found.within(f.scope, scope{name: name}) }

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
			place: place{file: file}, scope: v.finder.inProject(project), test: test, subject: file,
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
func (f *Finder) readVitestRule(l line) bool {
	switch title, _ := ruleTitle(l.text, "⎯"); title {
	case "Unhandled Rejection", "Unhandled Error", "Uncaught Exception", "Startup Error", "Collect Error", "Source Error":
		return f.begin(&vitestFailure{jsError: f.newJSError(sure, l)})
	}
	return true
}

var (
	vitestListedFile = pattern(`^❯ (.+?) \(\d+(?: tests?)?(?: \|[^()]*)?\)`)
	vitestListedTest = pattern(`^× (.+?)(?: \d+m?s)?$`)
)

// readVitestList reads the list of files and tests. After a partial rerun it
// is the only trace of a file that still fails.
func (f *Finder) readVitestList(l line) bool {
	if m := vitestListedFile().FindStringSubmatch(l.text); m != nil {
		if l.indent <= 1 {
			f.js.listedProject, f.js.listedFile = cutProject(m[1])
		}
		return true
	}
	m := vitestListedTest().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	project, file, test := f.js.listedProject, f.js.listedFile, m[1]
	if l.indent <= 1 { // the verbose reporter
		project, test = cutProject(test)
		file, test = cutVitestTitle(test)
	}
	if test == "" || !hasExtension(file) {
		return false
	}
	return f.add(finding{
		place: place{file: file}, scope: f.inProject(project), grade: testNameOnly, test: test, subject: file,
		message: "test failed", outputLine: l.number,
	})
}
