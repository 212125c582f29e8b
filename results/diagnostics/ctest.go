package diagnostics

import (
	"cmp"
	"strings"
)

// readGoogleTestStart reads "[ RUN      ] Suite.Name".
func (f *Finder) readGoogleTestStart(l line) bool {
	_, f.runningTest, _ = strings.Cut(l.text, "] ")
	return true
}

// beginAssertion reads the lines under GoogleTest's "file:3: Failure" and Catch2's "file:3: FAILED:".
func (f *Finder) beginAssertion(p place, l line) bool {
	return f.begin(&assertion{finding{place: p, grade: likely, test: f.runningTest, outputLine: l.number}})
}

type assertion struct{ finding }

func (a *assertion) take(l line) bool {
	if _, _, placed := cutPlace(l.text); placed || l.text == "" || strings.HasPrefix(l.text, "[  ") || isRunnerLine(l) {
		return false
	}
	a.say(l.text)
	return true
}

func (a *assertion) findings() []finding { return []finding{a.finding} }

// A ctestCase is the failed test whose output ctest is showing.
type ctestCase struct {
	name, status string
	// at counts the task's lines before the test's own, and outputLine all lines.
	at, outputLine int
}

// claim ties a finding to the test that printed it. A guess explains the test only once a report has confirmed it.
func (t ctestCase) claim(c *collection, found *finding) {
	switch found.grade {
	case sure, likely:
		c.explain(found.scope, t.name)
	case plain, loose:
		found.test = t.name
	}
}

var (
	ctestResult   = pattern(`^\d+/\d+ Test +#\d+: (.+?) \.*(?:\*\*\*)? *(\S.*?) +[\d.]+ sec$`)
	ctestProgress = pattern(`^Start +\d+: |^\d+% tests passed`)
)

// readCtestLine reads the lines between the outputs of tests. A failed test is listed by
// name, with the end of its output, unless that output held an error with a place.
func (f *Finder) readCtestLine(l line) bool {
	m := ctestResult().FindStringSubmatch(l.text)
	if m == nil && (f.ctest.name == "" || !ctestProgress().MatchString(l.text)) {
		return false
	}
	if c := f.ctest; c.name != "" {
		const shownLines = 4
		found := finding{grade: mention, test: c.name, subject: c.name, outputLine: c.outputLine}
		for n := min(f.count-c.at-1, shownLines); n > 0; n-- {
			found.say(f.back(n).text)
		}
		found.message = cmp.Or(found.message, c.status)
		f.add(found)
	}
	f.ctest = ctestCase{}
	if m != nil && m[2] != "Passed" && !containsAny(m[2], "Skipped", "Disabled") {
		f.ctest = ctestCase{m[1], m[2], f.count, l.number}
	}
	return true
}
