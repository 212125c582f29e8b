package checks

import "slices"

// reportAtTheEnd are programs that tell no error before they have checked everything, so that a failure takes as long
// as a pass. A compiler that stops at its first error may fail in time, however slowly it passes.
var reportAtTheEnd = []string{"tsc", "vue-tsc", "eslint"}

// outlastsHook reports whether the hook after an edit would wait for the check in vain, since no run of it has been
// short enough. The run goes on without the hook, as it does when the hook's time is up.
func (c *check) outlastsHook(d definition, question Question) bool {
	if question.occasion != afterEdit || d.spec.Watch.IsSet() || !d.starts(reportAtTheEnd...) {
		return false
	}
	wasShortEnough := func(r *run) bool { return r.end.Sub(r.start) <= question.Timeout }
	return len(c.valid) > 0 && !slices.ContainsFunc(c.valid, wasShortEnough)
}
