package diagnostics

import "strings"

// A problem is the part of a diagnostic that stays the same when an edit moves it to another line.
type problem struct {
	severity                  Severity
	file, test, code, message string
}

// A reportedTest has a name beside its id, since the specs of a suite inside one test share that id.
type reportedTest struct{ id, name string }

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
// Two ids of tests decide by themselves. A watcher's text gives none, and is matched by file and name.
func Unmatched(some, others []Diagnostic) []bool {
	ids := map[reportedTest]int{}
	withID := map[problem]int{}
	withoutID := map[problem]int{}
	for _, other := range others {
		if other.TestID == "" {
			withoutID[problemOf(other)]++
		} else {
			ids[reportedTest{other.TestID, other.Test}]++
			withID[problemOf(other)]++
		}
	}
	unmatched := make([]bool, len(some))
	for i, d := range some {
		p := problemOf(d)
		if d.TestID == "" {
			unmatched[i] = !takeOne(withoutID, p) && !takeOne(withID, p)
		} else {
			unmatched[i] = !takeOne(ids, reportedTest{d.TestID, d.Test}) && !takeOne(withoutID, p)
		}
	}
	return unmatched
}

func takeOne[Key comparable](counts map[Key]int, key Key) bool {
	counts[key]--
	return counts[key] >= 0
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
