package diagnostics

import "strings"

// A problem is the part of a diagnostic that stays the same when an edit moves it to another line.
type problem struct {
	severity                  Severity
	file, test, code, message string
}

var position = pattern(`\d+:\d+|:\d+|line \d+`)

func problemOf(d Diagnostic) problem {
	if d.Test != "" {
		// A test that fails with other values is not fixed.
		return problem{severity: d.Severity, file: d.File, test: d.ShortTest()}
	}
	message := position().ReplaceAllString(withoutNotes(d.Message), "#")
	return problem{severity: d.Severity, file: d.File, code: d.Code, message: message}
}

// Unmatched reports, for each diagnostic in some, whether others lacks it. A diagnostic that only moved to another
// line still matches. Each of others matches once, so a second copy is unmatched.
func Unmatched(some, others []Diagnostic) []bool {
	counts := map[problem]int{}
	for _, other := range others {
		counts[problemOf(other)]++
	}
	unmatched := make([]bool, len(some))
	for i, d := range some {
		p := problemOf(d)
		counts[p]--
		unmatched[i] = counts[p] < 0
	}
	return unmatched
}

// ShortTest is the test's name without its suites, which tools print in some places only.
func (d Diagnostic) ShortTest() string {
	test := d.Test
	for _, separator := range []string{" > ", " › "} {
		if at := strings.LastIndex(test, separator); at >= 0 {
			test = test[at+len(separator):]
		}
	}
	return test
}
