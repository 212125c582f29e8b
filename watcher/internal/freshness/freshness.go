// Package freshness decides whether a build is true of the files on disk. The
// decision is a pure function of build times and change times.
package freshness

import (
	"slices"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

// DeafAfterRun is how long after its end line a tool that drops edits may still drop one.
const DeafAfterRun = 150 * time.Millisecond

// A Build is the newest finished build.
type Build struct {
	// It read no file before ReadsFrom, and had surely begun by Start.
	ReadsFrom, Start, End time.Time
	StartKnown            bool
	// First says that the command's start caused it, and Rerun that typed keys did.
	First, Rerun bool
}

// A Tool is how the watcher reacts to edits.
type Tool struct {
	Window, FollowUp, IndexAhead, ListsLate time.Duration
	// Takes is about how long a build lasts, for a tool that does not show its start.
	Takes                                 time.Duration
	HasKeys, DropsEdits, IgnoresSameBytes bool
}

// Facts are all that the decision depends on.
type Facts struct {
	Tool
	Now, CalledAt time.Time
	Build         *Build          // nil before the first
	Changes       []inputs.Change // newest first
	Running       bool
	Exited        bool
	// FirstDue is when to give up waiting for a first build to begin; zero is never.
	FirstDue time.Time
	// RerunAt is when keys were last typed, by any caller, and RerunOpen says
	// that no build has answered them yet.
	RerunAt   time.Time
	RerunOpen bool
	// WantsRerun asks for a run of everything, even if nothing has changed.
	WantsRerun bool
}

// An Action is what to do next.
type Action int

const (
	// Wait until Decision.Until, if that is set, or until a build begins or ends.
	Wait Action = iota
	// Rerun by typing the keys, then decide again.
	Rerun
	// Confirmed and Assumed answer with the build's outcome.
	Confirmed
	Assumed
	// Stale says that the build missed Decision.Missed.
	Stale
)

// A Decision is the result of Decide.
type Decision struct {
	Action Action
	Until  time.Time
	Missed []inputs.Change
}

// Decide says what a caller should do now.
func Decide(f Facts) Decision {
	standing := f.assess()
	typed := !f.RerunAt.Before(f.CalledAt)
	endedSinceCall := f.Build != nil && f.Build.End.After(f.CalledAt)
	owesRerun := f.WantsRerun && f.HasKeys && !typed && (!endedSinceCall || !f.Build.Rerun)
	switch {
	case f.Exited && standing.Action != Stale:
		return Decision{Action: standing.Action}
	case f.Exited:
		return Decision{Action: Stale, Missed: standing.Missed}
	case f.Running:
		// A build that we cannot account for may be answering a change that we cannot
		// see, so wait for it. But a watcher that never rests must get an answer too.
		if standing.Action == Confirmed && endedSinceCall && !owesRerun && !f.RerunOpen {
			return standing
		}
		return Decision{Action: Wait}
	case f.RerunOpen && f.Now.Before(f.RerunAt.Add(f.Window)):
		return Decision{Action: Wait, Until: f.RerunAt.Add(f.Window)}
	case f.Build == nil && f.FirstDue.IsZero():
		return Decision{Action: Wait}
	case owesRerun && f.Build != nil:
		return Decision{Action: Rerun}
	case f.Now.Before(standing.Until):
		return Decision{Action: Wait, Until: standing.Until}
	case standing.Action == Stale && f.HasKeys && !typed:
		return Decision{Action: Rerun}
	}
	return standing
}

// Missed returns the changes that the newest finished build does not cover.
func Missed(f Facts) []inputs.Change { return f.assess().Missed }

// assess gives the answer that stands if no build begins before its Until.
func (f Facts) assess() Decision {
	if f.Build == nil {
		return Decision{Action: Stale, Until: f.FirstDue, Missed: f.Changes}
	}
	standing := Decision{Action: Confirmed}
	if !f.Build.StartKnown {
		standing.Action = Assumed
	}
	for _, change := range f.Changes {
		action, until := f.weigh(change)
		standing.Action = max(standing.Action, action)
		standing.Until = later(standing.Until, until)
		if action == Stale {
			standing.Missed = append(standing.Missed, change)
		}
	}
	if listed := f.listedBy(); !f.Build.First && f.Build.ReadsFrom.Before(listed) {
		standing.Action = max(standing.Action, Assumed)
		standing.Until = later(standing.Until, later(listed, f.Build.End).Add(f.FollowUp))
	}
	return standing
}

// listedBy is when a tool that lists files late knows of all that came and went. Each
// save before then can put it off.
func (f Facts) listedBy() (listed time.Time) {
	for _, change := range slices.Backward(f.Changes) {
		if f.ListsLate > 0 && (f.altersListing(change) || change.Latest.Before(listed)) {
			listed = change.Latest.Add(f.ListsLate)
		}
	}
	return listed
}

// altersListing reports whether a file came or went. A move that was undone counts too, if the
// build may have listed the files in between.
func (f Facts) altersListing(change inputs.Change) bool {
	if change.IsEdit() {
		return change.Kind == inputs.Added || change.Kind == inputs.Removed
	}
	return change.Replaced && change.SameAt.Before(f.Build.End)
}

// weigh says what one change makes of the build, and how long a further build may take to show.
func (f Facts) weigh(change inputs.Change) (Action, time.Time) {
	b := f.Build
	readsFrom := b.ReadsFrom
	if change.Kind == inputs.Added && !b.Rerun {
		readsFrom = readsFrom.Add(-f.IndexAhead)
	}
	window := later(change.Latest, b.End).Add(f.Window)
	followUp := later(change.Latest, b.End).Add(min(f.FollowUp, f.Window))
	afterEnd := change.Earliest.After(b.End)
	// These left things as we last saw them. What lay between matters only if the build saw it.
	undone := !change.IsEdit()
	switch {
	case change.Latest.Before(readsFrom), undone && !change.SameAt.Before(b.End):
		return Confirmed, time.Time{}
	case undone && afterEnd && f.mayHaveBuiltTheInterim(change):
		return Stale, window
	case undone && afterEnd:
		return Assumed, window
	case change.Kind == inputs.Rewritten && f.IgnoresSameBytes,
		change.Kind == inputs.Shuffled && (!f.DropsEdits || b.Rerun):
		return Assumed, followUp
	case f.DropsEdits && f.HasKeys && change.Earliest.Before(b.End.Add(DeafAfterRun)):
		return Stale, followUp // it is unlikely to come by itself, so do not wait long
	case change.Earliest.After(b.Start), f.DropsEdits, b.First: // no edit caused the first build
		return Stale, window
	case !b.StartKnown:
		// A second, silent run would take about as long as this one did.
		return Assumed, followUp.Add(min(f.Window, max(b.End.Sub(change.Earliest), min(f.Takes, b.End.Sub(b.ReadsFrom)))))
	}
	return Assumed, followUp
}

// mayHaveBuiltTheInterim reports whether a change that left things as we last saw them
// could be the taking back of an edit, which the build did see.
func (f Facts) mayHaveBuiltTheInterim(change inputs.Change) bool {
	switch b := f.Build; {
	case b.First || !change.SameAt.Before(b.ReadsFrom):
		return false
	case change.Kind == inputs.Shuffled: // builds tidy up like this too, so ask only if a rerun can settle it
		return f.HasKeys && !b.Rerun
	}
	return !f.IgnoresSameBytes || f.Exited
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
