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

func (a *assertion) accept(l line) bool {
	if _, _, placed := cutPlace(l.text); placed || l.text == "" || strings.HasPrefix(l.text, "[  ") || isRunnerLine(l) {
		return false
	}
	a.addMessageLine(l.text)
	return true
}

func (a *assertion) findings() []finding { return []finding{a.finding} }

// A ctestCase is the failed test whose output ctest is showing.
type ctestCase struct {
	name, status string
	// at is the Finder's linesRead at the test's result line. outputLine counts the lines of all tasks.
	at, outputLine int
}

// attach ties a finding to the test that printed it. A sure or likely finding explains the test's failure at once.
// A weaker one does so only if a report finds its file.
func (t ctestCase) attach(c *collection, found *finding) {
	switch found.grade {
	case sure, likely:
		c.markExplained(found.scope, t.name)
	case placeAndText, placeInText:
		found.test = t.name
	}
}

// readCtestCommand reads what follows the number in the first line of a test under ctest -V.
func (f *Finder) readCtestCommand(rest string) bool {
	if !strings.HasPrefix(rest, ": Test command: ") {
		return false
	}
	f.verboseTestFrom = f.linesRead + 1
	return true
}

// withoutTestNumber takes off the "1: " that ctest -V puts before a test's output.
func withoutTestNumber(text string) string {
	if _, rest, numbered := cutNumber(text); numbered && strings.HasPrefix(rest, ": ") {
		return rest[len(": "):]
	}
	return text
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
		found := finding{grade: testNameOnly, test: c.name, subject: c.name, outputLine: c.outputLine}
		for n := min(f.linesRead-c.at-1, shownLines); n > 0; n-- {
			found.addMessageLine(f.above(n).text)
		}
		found.message = cmp.Or(found.message, c.status)
		f.add(found)
	}
	f.ctest = ctestCase{}
	if m != nil && m[2] != "Passed" && !containsAny(m[2], "Skipped", "Disabled") {
		f.ctest = ctestCase{m[1], m[2], f.linesRead, l.number}
		if f.verboseTestFrom > 0 && f.last.at >= f.verboseTestFrom && f.last.grade <= likely {
			f.found.markExplained(f.scope, m[1]) // its output came before this line
		}
	}
	return true
}
