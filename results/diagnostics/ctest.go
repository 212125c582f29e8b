package diagnostics

import (
	"cmp"
	"strings"
)

// A googleTestReader reads GoogleTest, and Catch2, whose failures look much the same.
type googleTestReader struct{ running string }

// readStart reads "[ RUN      ] Suite.Name".
func (r *googleTestReader) readStart(_ *output, l line) bool {
	_, r.running, _ = strings.Cut(l.text, "] ")
	return true
}

// readAssertion reads GoogleTest's "file:3: Failure" and Catch2's "file:3: FAILED:".
func (r *googleTestReader) readAssertion(out *output, l line) bool {
	p, rest, _ := cutPlace(l.text)
	if !hasExtension(p.file) || (rest != ": Failure" && rest != ": FAILED:") {
		return false
	}
	return out.begin(&assertion{finding{place: p, grade: likely, test: r.running, outputLine: l.number}})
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
	// at is the output's linesRead at the test's result line. outputLine counts the lines of all tasks.
	at, outputLine int
}

type ctestReader struct {
	shown ctestCase
	// verboseFrom is, under ctest -V, linesRead at the newest test's first line of output.
	verboseFrom int
}

// readCommand reads what follows the number in the first line of a test under ctest -V.
func (r *ctestReader) readCommand(out *output, rest string) bool {
	if !strings.HasPrefix(rest, ": Test command: ") {
		return false
	}
	r.verboseFrom = out.linesRead + 1
	return true
}

func (r *ctestReader) isVerbose() bool { return r.verboseFrom > 0 }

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

// readLine reads the lines between the outputs of tests. A failed test is listed by
// name, with the end of its output, unless that output held an error with a place.
func (r *ctestReader) readLine(out *output, l line) bool {
	m := ctestResult().FindStringSubmatch(l.text)
	if m == nil && (r.shown.name == "" || !ctestProgress().MatchString(l.text)) {
		return false
	}
	if c := r.shown; c.name != "" {
		const shownLines = 4
		found := finding{grade: testNameOnly, test: c.name, subject: c.name, outputLine: c.outputLine}
		for n := min(out.linesRead-c.at-1, shownLines); n > 0; n-- {
			found.addMessageLine(out.above(n).text)
		}
		found.message = cmp.Or(found.message, c.status)
		out.add(found)
	}
	r.shown = ctestCase{}
	if m != nil && m[2] != "Passed" && !containsAny(m[2], "Skipped", "Disabled") {
		r.shown = ctestCase{m[1], m[2], out.linesRead, l.number}
		if r.isVerbose() && out.last.at >= r.verboseFrom && out.last.grade <= likely {
			out.found.markExplained(out.scope, m[1]) // its output came before this line
		}
	}
	out.shownTest = r.shown.name
	return true
}
