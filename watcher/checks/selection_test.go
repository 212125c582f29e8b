package checks

import "testing"

func TestRelatedTestsGoFirstUnlessTheyHaveJustPassed(t *testing.T) {
	for name, one := range map[string]struct {
		change    func(earlier *run)
		goesFirst bool
	}{
		"a quick pass":                {func(*run) {}, false},
		"a quick pass before an edit": {func(r *run) { r.key.files.sources++ }, true},
		"a quick failure":             {func(r *run) { r.result.Verdict = Failed }, true},
		"a pass of named tests":       {func(r *run) { r.selection.part = namedTests }, true},
	} {
		s := newScene()
		s.facts.check.tests.hadWholeRun = true
		s.facts.check.tests.noteChange("cart.py")
		earlier := s.ran(Passed)
		earlier.key.selection = 1
		earlier.selection.part = relatedTests
		one.change(earlier)
		next := s.facts.nextSelection()
		if next.part != allTests || (len(next.changed) > 0) != one.goesFirst {
			t.Errorf("after %s: got %+v", name, next)
		}
	}
}
