package checks

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/runners"
)

// Choosing tests only orders the work: no run of some tests is remembered, and none gives a whole pass.
// A question for all the tests may take two runs. The first runs those that are likely to fail, and is the answer
// only if they do. The second then runs everything in the project's own order.

// A part says which of a check's tests a run runs.
type part int

const (
	allTests part = iota
	// namedTests are those of Question.Tests, and relatedTests those of Question.Quick.
	namedTests
	relatedTests
	// failedTests failed in the run before, which had the same key.
	failedTests
	// firstTests are all that a runner ran of allTests, since the rest share their process and must keep their order.
	firstTests
)

// A selection is what a run is told about its tests.
type selection struct {
	part part
	only []string
	// failed and changed say which tests are related, and so go first.
	failed  []string
	changed []string
	// follows is the run with the same key that this one goes on from.
	follows *run
}

// valuesFor returns those of Question.Tests that a check could run.
func (d definition) valuesFor(root string, values []string) []string {
	request := runners.Request{Root: root, Dir: d.dir, Argv: d.spec.Run.Argv, Programs: d.spec.Programs}
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return !d.spec.RunTests.IsSet() && !request.CouldRun(value)
	})
}

// partFor returns the tests that a question wants of a check, with the values that name them.
func (l *listing) partFor(d definition, question Question) (part, []string) {
	switch {
	case len(question.Tests) == 0 && !question.Quick, !l.runsTests(d):
		return allTests, nil
	case len(question.Tests) == 0:
		return relatedTests, nil
	}
	if values := d.valuesFor(l.root, question.Tests); len(values) > 0 && isNamed(d, question) {
		return namedTests, values
	}
	return allTests, nil // another check needs it
}

// runsTests takes a check that cannot be followed for the tests, unless another surely is.
func (l *listing) runsTests(d definition) bool {
	surelyTests := func(other definition) bool { return other.testing() == discover.Tests }
	return surelyTests(d) || (d.testing() == discover.MayTest && !slices.ContainsFunc(l.checks, surelyTests))
}

// selectionSum stands for a selection in a key. It is 0 for all the tests.
func (d definition) selectionSum() uint64 {
	if d.part == allTests {
		return 0
	}
	return maphash.String(seed, fmt.Sprintf("%d %q %q", d.part, d.only, d.spec.RunTests.Argv))
}

// nextSelection returns what a new run would run.
func (f facts) nextSelection() selection {
	if f.definition.part == namedTests {
		return selection{part: namedTests, only: f.definition.only}
	}
	if last := f.lastRunOfKey(); last != nil {
		ids := last.result.failedTests()
		switch {
		case last.needsSequel():
			return selection{follows: last}
		case len(ids) > 0 && f.definition.part == allTests && !f.question.Rerun && !f.check.owesRerun:
			return selection{part: failedTests, only: ids, follows: last}
		}
	}
	chosen := selection{part: f.definition.part}
	chosen.failed = slices.Sorted(maps.Keys(f.check.tests.failed))
	if chosen.part == allTests && f.haveRelatedTestsPassed() {
		return chosen // a preview would only run them once more
	}
	changed, isKnown := f.changedSources()
	if isKnown {
		chosen.changed = changed
	} else {
		chosen.part = allTests
	}
	return chosen
}

// haveRelatedTestsPassed reports whether a quick run has passed on the files as they are.
func (f facts) haveRelatedTestsPassed() bool {
	return slices.ContainsFunc(f.check.valid, func(r *run) bool {
		return r.selection.part == relatedTests && r.result.Verdict == Passed && r.key.ofAllTests() == f.key
	})
}

// changedSources returns those since the last whole run, or else since HEAD.
func (f facts) changedSources() (paths []string, isKnown bool) {
	history := f.check.tests
	paths = slices.Collect(maps.Keys(history.changed))
	if !history.hadWholeRun {
		paths = append(paths, f.sinceHead.paths...)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	return paths, (history.hadWholeRun || f.sinceHead.isKnown) && len(paths) <= maxChanged
}

// lastRunOfKey returns the newest valid run with the question's key, or the one that the question waited for.
func (f facts) lastRunOfKey() *run {
	for _, r := range slices.Backward(f.check.valid) {
		if r.key == f.key || f.hasAwaited(r) {
			return r
		}
	}
	return nil
}

// needsSequel reports whether a run that was to answer for all the tests has not.
func (r *run) needsSequel() bool {
	return r.selection.part == firstTests || (r.selection.part == failedTests && r.result.Verdict != Failed)
}

// request returns the steering for a selection, and the command that takes it. There may be none.
func (s selection) request(d definition, argv []string) (*runners.Request, []string) {
	if s.part == namedTests && d.spec.RunTests.IsSet() {
		values := slices.Clone(s.only)
		for i, value := range values {
			if strings.HasPrefix(value, "-") {
				values[i] = "./" + value // or it would be a flag
			}
		}
		return nil, d.spec.RunTests.WithArguments(values)
	}
	if d.testing() == discover.DoesNotTest {
		return nil, argv
	}
	return &runners.Request{
		Programs: d.spec.Programs, Only: s.only, Quick: s.part == relatedTests, Failed: s.failed, Changed: s.changed,
	}, argv
}
