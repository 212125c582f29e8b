package watcher

import (
	"slices"
	"time"
)

const (
	// maxSteps bounds the commands of a script that are told apart. Past it the oldest is forgotten.
	maxSteps = 32
	// Steps that follow within firstStepGap are of one script; once both have run before, within maxStepGap.
	firstStepGap, maxStepGap = time.Second, 5 * time.Second
	// firstStepWait is how long a step that has never run before is given for another to follow it.
	firstStepWait = 100 * time.Millisecond
)

// A step is the newest build of one command that `mark` runs.
type step struct {
	build *Build
	// place orders the steps as the script does: it is the version of the step's first build.
	place int
	// gap is how long after its last build a later step began, or 0 if none did.
	gap time.Duration
}

func (s step) repeated() bool { return s.build.Version != s.place }

// steps are those of one watcher, the most recent last. A value is never changed.
type steps []step

// with returns the steps after a further build, and the build of one that had to be forgotten.
func (old steps) with(build *Build) (all steps, forgotten *Build) {
	all = slices.Clone(old)
	latest := step{build: build, place: build.Version}
	at := slices.IndexFunc(all, func(s step) bool { return s.build.Step == build.Step })
	if at >= 0 {
		latest.place = all[at].place
		latest.gap = all[at].gap
	}
	if last := len(all) - 1; last >= 0 && last != at {
		before := &all[last]
		gap := max(build.Start.Sub(before.build.End), time.Millisecond)
		limit := firstStepGap
		if before.repeated() && latest.repeated() {
			limit = maxStepGap
		}
		before.gap = 0
		if before.place < latest.place && gap < limit {
			before.gap = gap
		}
	}
	if at < 0 && len(all) == maxSteps {
		at = 0
		forgotten = all[0].build
	}
	if at >= 0 {
		all = slices.Delete(all, at, at+1)
	}
	return append(all, latest), forgotten
}

// round returns the steps of the script's latest run so far.
func (all steps) round() steps {
	first := len(all) - 1
	for first > 0 && all[first-1].gap > 0 && all[first-1].place < all[first].place {
		first--
	}
	return all[max(first, 0):]
}

// wait is how long after the latest step a further one may still begin.
func (all steps) wait(followUp time.Duration) time.Duration {
	switch last := all[len(all)-1]; {
	case !last.repeated():
		return firstStepWait
	case last.gap > 0:
		return 2*last.gap + followUp
	}
	return 0
}
