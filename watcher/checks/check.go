package checks

import (
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/runners"
)

const (
	// maxValidRuns bounds the runs that a check remembers. The oldest goes.
	maxValidRuns = 64
	// maxRemoved bounds the removed checks of which conversations keep their records, in the same way.
	maxRemoved = 100
)

// A check is what is known of one named check, whoever asks. It belongs to the loop.
type check struct {
	name      string
	scopeText string
	scope     inputs.Scope
	// wasLookedAt says that looks cover its scope, and hasInputs that one has found a file there.
	wasLookedAt bool
	hasInputs   bool

	// files are the parts of its key that the changes so far have moved.
	files fileSums
	// lastChanged is the path that last moved any of them, and the others each their own part.
	lastChanged  string
	lastIgnored  string
	lastPackages string
	// editedAt is no earlier than the last change to a source, the index's list or a package. suspects are
	// later changes, by their places, that the next run may show to be a check's own.
	editedAt time.Time
	suspects map[string]time.Time
	// otherChangeAt is when something last changed that was no plain edit.
	otherChangeAt time.Time

	// current is the run under way, and previous the one before it, valid or not.
	current  *run
	previous *run
	// valid are the runs under which the sources held still, oldest first.
	valid []*run
	// spoiled counts the runs in a row that changes spoiled, and stopped those that made way for a newer one.
	spoiled int
	stopped int
	// owesRerun says that its next run is a rerun, whoever starts it.
	owesRerun bool

	tests *testHistory
	// lastTools are as the last asker had them.
	lastTools inputs.Tools
	watch     *watch // nil until a watcher is started
}

// A run is one run of a check's command.
type run struct {
	check *check
	// company names the checks that were asked together with it.
	company []string
	// needs names the checks whose products it may read.
	needs []string
	env   environ.Env
	tools inputs.Tools
	key   key
	// selection is which tests it runs. isSteered says that test runners, if it has any, are told so and report.
	selection selection
	isSteered bool
	// mayFindStamp says that the run before may have left its make target looking done.
	mayFindStamp bool
	usesMake     bool
	surelyTests  bool
	// why says what it ran for, where that was no source.
	why string
	// isRerun says that a caller's rerun began it, and inBackground that no caller did.
	isRerun      bool
	inBackground bool
	// wasAsked says that more than a hook has wanted it.
	wasAsked bool

	process *watcher.Run
	start   time.Time
	// end is zero until its processes have ended.
	end time.Time
	// isStopped says that its result is not wanted.
	isStopped bool
	// snapshot is the files at its start. It is dropped with the run from Project.runs.
	snapshot *inputs.Snapshot
	// changed are the places that changed under it, and changedBefore those of the run before.
	changed       places
	changedBefore places
	// spoiledBy are the changes under it that were no check's own.
	spoiledBy []inputs.Change
	// seemsEdited says that one of those cannot prove to be its own at the next run either.
	seemsEdited bool

	result Result
	// outcomes are those of its own tests, from its end until it is concluded.
	outcomes map[string]runners.Outcome
	// mayReplay says that it can pass from a cache, with no runner begun.
	mayReplay bool
	// early holds the failures that it has told while under way.
	early *Result
	// delivered says that an asker has had its result, or its early one. That had toldErrors errors.
	delivered  bool
	toldErrors int
	toldEarly  bool
}

// isOwed reports whether the run has more to tell than any asker has had.
// After an early answer, its end is owed too, unless the failed tests can be run again in its place.
func (r *run) isOwed() bool {
	return !r.delivered || r.result.Errors > r.toldErrors || (r.toldEarly && len(r.result.failedTests()) == 0)
}

func (r *run) isWholePass() bool {
	return r.result.Verdict == Passed && r.key.selection == 0 && r.selection.part == allTests
}

// covers reports whether a change may have come under the run.
func (r *run) covers(change inputs.Change) bool {
	return !change.Latest.Before(r.start) && (r.end.IsZero() || !change.Earliest.After(r.end))
}

func (r *run) stop() {
	r.isStopped = true
	r.process.Cancel()
}

// lastEdit is no earlier than the last change to the check's sources that was not a check's own.
func (c *check) lastEdit() time.Time {
	last := c.editedAt
	for _, at := range c.suspects {
		last = later(last, at)
	}
	return last
}

// owesFailure reports whether the check's last valid run failed on the files as they are, and is still to be told.
func (c *check) owesFailure(env, selection uint64) bool {
	if len(c.valid) == 0 {
		return false
	}
	last := c.valid[len(c.valid)-1]
	isCurrent := last.key.files == c.files && last.key.env == env && last.key.selection == selection
	return isCurrent && last.result.Verdict == Failed && !last.delivered
}

func (c *check) remember(r *run) {
	c.valid = append(c.valid[max(0, len(c.valid)+1-maxValidRuns):], r)
	kept := 0
	for i, earlier := range slices.Backward(c.valid) {
		kept += earlier.result.weight()
		if kept > maxKeptTests && earlier != r {
			c.valid = slices.Delete(c.valid, 0, i+1)
			break
		}
	}
}

// forgetRuns makes the check run anew. A run that is under way may have begun before what the caller
// has in mind, so it is stopped, unless it is a rerun itself: else a caller who repeats the call gets no answer.
func (c *check) forgetRuns() {
	c.valid = nil
	c.owesRerun = c.current == nil || !c.current.isRerun
	if c.current != nil && c.owesRerun {
		c.current.stop()
	}
}

// updateChecks makes the checks those of a listing. One that an open question still asks is kept.
func (p *Project) updateChecks(all *listing) {
	for _, d := range all.checks {
		name := d.spec.Name
		old := p.checks[name]
		if old != nil && old.scopeText == d.scopeText {
			old.scope = d.scope
			continue
		}
		c := &check{name: name, scopeText: d.scopeText, scope: d.scope, suspects: map[string]time.Time{}}
		c.tests = newTestHistory()
		if p.snapshot != nil {
			c.editedAt = inputs.Diff(nil, p.snapshot)[0].Latest
			p.edits.noteUnknown(c.editedAt)
		}
		if old != nil {
			p.retire(old, "its check was changed")
		}
		p.checks[name] = c
	}
	for name, c := range p.checks {
		isListed := slices.ContainsFunc(p.questions, func(q *inquiry) bool {
			_, found := q.listing.find(name)
			return found
		})
		if !isListed {
			p.retire(c, "its check was removed")
			delete(p.checks, name)
			p.History().Forget(p.root, name)
			p.noteRemoved(name)
		}
	}
}

// noteRemoved leaves the conversations what they know of a check, since it may come back, as when a manifest is mended.
func (p *Project) noteRemoved(name string) {
	p.removed = slices.DeleteFunc(p.removed, func(other string) bool { return other == name || p.checks[other] != nil })
	p.removed = append(p.removed, name)
	if len(p.removed) > maxRemoved {
		oldest := checkKey{p.root, p.removed[0]}
		p.removed = p.removed[1:]
		p.conversations.forget(func(key checkKey) bool { return key == oldest })
	}
}

// retire begins to stop a check's run and its watcher.
func (p *Project) retire(c *check, reason string) {
	if c.current != nil {
		c.current.stop()
	}
	p.closeWatcher(c, reason)
}
