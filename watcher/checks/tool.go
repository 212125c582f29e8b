package checks

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
	"marker-watch-mcp/watcher/internal/renew"
)

// One tool of a watcher is believed if its newest build began after the last change that it reads.
// If the tool keeps state between builds, every change since its start must also be a plain edit: see state.go.

// toolFacts are all that the decision on one tool depends on.
type toolFacts struct {
	all      watcherFacts
	tool     watcher.Tool
	behavior markers.Behavior
	// newest is nil before the first build. round is the build that began the script which newest is a step of.
	newest *watcher.Build
	round  *watcher.Build
	// changes are those that the tool reads. missed surely came too late for the newest build, and unsure may have.
	changes []inputs.Change
	missed  []inputs.Change
	unsure  []inputs.Change
	// forRun are those that only a run would show the effect of, and that none has yet.
	forRun []inputs.Change
}

// toolRules are tried in order. If none applies, the newest build answers.
var toolRules = []rule[toolFacts]{
	{toolFacts.hasOtherChange, toolFacts.doubtState},
	{toolFacts.mayHaveLostFile, toolFacts.doubtLostFile},
	{toolFacts.needsRun, toolFacts.doubtUnread},
	{toolFacts.needsRenewal, toolFacts.renew},
	{toolFacts.awaitsRenewal, act[toolFacts](wait)},
	{toolFacts.isBuilding, act[toolFacts](wait)},
	{toolFacts.awaitsKeys, toolFacts.waitForKeys},
	{toolFacts.mayStillBegin, toolFacts.waitForBuild},
	{toolFacts.keysMayHelp, toolFacts.typeKeys},
	{toolFacts.lacksBuild, toolFacts.doubtNoBuild},
	{toolFacts.mayBuildAgain, toolFacts.waitForFollowUp},
	{toolFacts.mayFailOnGoneFile, toolFacts.doubtGoneFile},
	{toolFacts.isUnclear, toolFacts.doubtUnclear},
	{toolFacts.isWeakPass, toolFacts.doubtWeakPass},
	{toolFacts.mayStillFail, toolFacts.waitUntilQuiet},
	{toolFacts.hasFailedStep, toolFacts.doubtFailedStep},
}

func believeTool(f toolFacts) decision { return firstDecision(toolRules, f, toolFacts.answer) }

func (f watcherFacts) factsOf(tool watcher.Tool) toolFacts {
	t := toolFacts{all: f, tool: tool, behavior: tool.Behavior, newest: tool.Newest(), round: tool.RoundStart}
	for _, change := range f.changes {
		isRead := t.reads(change)
		switch {
		case change.Latest.Before(f.seen.record.StartedAt), t.isHarmless(change):
		case isRead && change.Kind != inputs.Shuffled:
			t.changes = append(t.changes, change)
			t.sortByBuild(change)
		case isRead && !f.hasRun:
			t.sortByBuild(change)
		case (isRead || f.runReadsMore) && change.Latest.After(f.checkedAt):
			t.forRun = append(t.forRun, change)
		}
	}
	return t
}

func (f toolFacts) reads(change inputs.Change) bool {
	name := strings.ToLower(filepath.Base(change.Path))
	switch {
	case change.Kind == inputs.Unknown, change.IsFolder, change.Linked, change.Class == inputs.Packages:
		return true
	case f.all.namesInputs && f.behavior.Memory == nil, filekind.IsLockFile(name):
		return true
	case f.behavior.SkipsProse && filekind.IsProse(change.Path):
		return f.all.namesInputs
	}
	return len(f.behavior.Reads) == 0 || slices.ContainsFunc(f.behavior.Reads, func(glob string) bool {
		isInFolder := strings.HasSuffix(glob, "/") && strings.Contains("/"+change.Path, "/"+glob)
		return isInFolder || filekind.Matches([]string{glob}, name)
	})
}

// isHarmless reports whether a change left things as they were, and no build can have seen what lay between.
func (f toolFacts) isHarmless(change inputs.Change) bool {
	if renew.IsRenewal(change) && !change.IsEdit() {
		return f.behavior.Memory != nil // a tool without state is to act on it, as on an edit
	}
	return !change.IsEdit() && !f.builtMeanwhile(change)
}

// builtMeanwhile reports whether a build ran between the last look before a change and the change.
func (f toolFacts) builtMeanwhile(change inputs.Change) bool {
	if !f.tool.OpenSince.IsZero() && f.tool.OpenSince.Before(change.Latest) {
		return true
	}
	byEnd := func(period watcher.Period, at time.Time) int { return period.End.Compare(at) }
	next, _ := slices.BinarySearchFunc(f.tool.Periods, change.SameAt, byEnd)
	return next < len(f.tool.Periods) && f.tool.Periods[next].ReadsFrom.Before(change.Latest)
}

func (f *toolFacts) sortByBuild(change inputs.Change) {
	if f.newest != nil && change.Latest.Before(f.round.ReadsFrom) {
		return
	}
	// No build follows these, so to call them missed would leave a watcher with no run stale for good.
	startsNoBuild := change.Kind == inputs.Shuffled || (change.Kind == inputs.Rewritten && f.behavior.IgnoresSameBytes)
	// If a build's start is too close to tell, a tool that queues edits shows by a further build that it missed this one.
	isTooClose := f.newest != nil && !change.Earliest.After(f.round.Start) && !f.behavior.DropsEdits && !f.round.First
	if isTooClose || (startsNoBuild && f.newest != nil && !f.all.hasRun) {
		f.unsure = append(f.unsure, change)
	} else {
		f.missed = append(f.missed, change)
	}
}

func (f toolFacts) needsRun() bool { return len(f.forRun) > 0 }

func (f toolFacts) doubtUnread() decision { return f.all.stale("", pathsOf(f.forRun)...) }

// isBuilding is true even if the last build is sure, since the next may answer a change that we cannot
// see. But a watcher that never rests must get an answer too.
func (f toolFacts) isBuilding() bool {
	if f.tool.OpenSince.IsZero() {
		return false
	}
	isSure := f.newest != nil && f.newest.End.After(f.all.calledAt) && f.freshness() == Confirmed && len(f.missed) == 0
	return !isSure || f.tool.KeysOpen || f.owesRerun()
}

func (f toolFacts) keysDue() time.Time { return f.tool.KeysAt.Add(f.window()) }

func (f toolFacts) awaitsKeys() bool { return f.tool.KeysOpen && f.all.now.Before(f.keysDue()) }

func (f toolFacts) waitForKeys() decision { return decision{action: wait, until: f.keysDue()} }

// window is how long a build may take to show. For a tool that prints no start line, it has to hold a whole build.
func (f toolFacts) window() time.Duration {
	if f.newest != nil && f.newest.StartLine == "" && !f.all.hasOwnWindow {
		return f.behavior.TriggerWindow + f.newest.End.Sub(f.newest.Start)
	}
	return f.behavior.TriggerWindow
}

// buildDue is when the build that is lacking should have shown.
// Zero means that it may be running unseen, or is sure to come.
func (f toolFacts) buildDue() time.Time {
	startedAt := f.all.seen.record.StartedAt
	preset := f.tool.Preset
	hasKeys := f.behavior.RerunKeys != ""
	switch {
	case f.newest != nil:
		last := f.missed[len(f.missed)-1]
		if f.behavior.DropsEdits && hasKeys && last.Earliest.Before(f.newest.End.Add(deafAfterBuild)) {
			return later(last.Latest, f.newest.End).Add(f.followUp()) // it is unlikely to come by itself
		}
		return later(later(last.Latest, f.newest.End), f.all.renewals.RenewedAt()).Add(f.window())
	case preset != nil && preset.NoFirstBuild:
		return startedAt
	case preset == nil && f.tool.Label != "":
	case f.all.hasRun, f.behavior.Memory != nil:
		return time.Time{}
	case !hasKeys && preset == nil && !f.all.hasOwnWindow:
		return time.Time{}
	case !hasKeys && preset != nil && preset.StartsSilently(true):
		return time.Time{}
	}
	return startedAt.Add(f.window())
}

func (f toolFacts) hasMissed() bool { return f.newest == nil || len(f.missed) > 0 }

func (f toolFacts) mayStillBegin() bool {
	if !f.hasMissed() || f.all.seen.record.Exit != nil {
		return false
	}
	due := f.buildDue()
	return due.IsZero() || f.all.now.Before(due)
}

func (f toolFacts) waitForBuild() decision {
	waiting := decision{action: wait, until: f.buildDue()}
	if f.tool.Preset == nil {
		waiting.result.Hint = nothingRecognised
	}
	waiting.result.Changed = pathsOf(f.missed)
	return waiting
}

func (f toolFacts) mayTypeKeys() bool {
	wereTyped := !f.tool.KeysAt.Before(f.all.calledAt)
	return f.behavior.RerunKeys != "" && !wereTyped && !f.all.hasRun && !f.all.question.Passive
}

func (f toolFacts) owesRerun() bool {
	wasRerun := f.newest != nil && f.newest.AnswersKeys && f.newest.End.After(f.all.calledAt)
	return f.all.question.Rerun && !wasRerun && f.mayTypeKeys()
}

func (f toolFacts) keysMayHelp() bool {
	return f.owesRerun() || (f.mayTypeKeys() && (f.hasMissed() || f.isWeakPass()))
}

func (f toolFacts) typeKeys() decision { return decision{action: typeKeys, tool: f.tool} }

// lacksBuild is false, where there is no run, for a tool with state that let pass edits which another tool
// then built. It knows which files it reads, as each package's tsc does.
func (f toolFacts) lacksBuild() bool {
	if f.newest == nil || len(f.missed) == 0 || f.behavior.Memory == nil || f.all.hasRun || f.review().Partial {
		return f.hasMissed()
	}
	builtFrom := f.all.newest().Start
	return f.behavior.DropsEdits || slices.ContainsFunc(f.missed, func(change inputs.Change) bool {
		return change.Earliest.After(builtFrom)
	})
}

func (f toolFacts) doubtNoBuild() decision {
	if f.newest == nil && f.tool.Label != "" {
		return unsure(Result{}, otherToolHint(f.tool.Label))
	}
	return f.all.stale(f.noBuildHint(), pathsOf(f.missed)...)
}

func (f toolFacts) followUp() time.Duration { return min(f.behavior.FollowUp, f.window()) }

// followUpDue is when a build that an unsure change queued would have shown.
func (f toolFacts) followUpDue() time.Time {
	last := f.unsure[len(f.unsure)-1]
	due := later(last.Latest, f.newest.End).Add(f.followUp())
	if !f.round.StartKnown { // a second, silent build would take about as long as this one did
		due = due.Add(min(f.window(), f.newest.End.Sub(f.round.ReadsFrom)))
	}
	return due
}

func (f toolFacts) mayBuildAgain() bool {
	return len(f.unsure) > 0 && f.all.now.Before(f.followUpDue()) && f.all.seen.record.Exit == nil
}

func (f toolFacts) waitForFollowUp() decision { return decision{action: wait, until: f.followUpDue()} }

func (f toolFacts) review() *watcher.Review { return f.all.seen.reviews[f.newest] }

// isUnclear reports whether a run would say more than a build that overlapped another, showed no outcome,
// or passed on the very files that the build before failed on.
func (f toolFacts) isUnclear() bool {
	failedAt := f.review().FailedAt
	hasChanged := len(f.changes) > 0 && f.changes[len(f.changes)-1].Latest.After(failedAt)
	flipped := f.review().Outcome == markers.Success && !failedAt.IsZero() && !hasChanged
	return f.all.hasRun && (f.newest.Interrupts || f.review().Outcome == markers.Unknown || flipped)
}

func (f toolFacts) doubtUnclear() decision { return unsure(f.answer().result, "") }

// isWeakPass reports whether a partial build may have left out a check that fails.
func (f toolFacts) isWeakPass() bool {
	review := f.review()
	switch {
	case !review.Partial || review.Outcome == markers.Failure:
		return false
	case f.behavior.MissesDependents:
		return true
	case f.all.hasRun:
		// Only a whole run ends this doubt, and quick makes none. So quick goes by the watcher's own account.
		isBelieved := f.all.question.Quick && !review.LeavesFailure()
		return review.FailedAt.After(f.all.checkedAt) && !isBelieved
	}
	return review.LeavesFailure()
}

func (f toolFacts) doubtWeakPass() decision {
	return unsure(f.answer().result, "The watcher ran only some checks, and others may fail. "+
		"Add --run with a command that checks everything.")
}

func (f toolFacts) passes() bool { return f.answer().result.Verdict == Passed }

// mayStillFail reports whether a pass is too young: an error can come late, or a further step of the script.
func (f toolFacts) mayStillFail() bool {
	beganFurtherStep := f.newest.Step != "" && !f.tool.OpenSince.IsZero() && f.tool.OpenSince.Before(f.tool.QuietAt)
	isYoung := f.all.now.Before(f.tool.QuietAt) && f.all.seen.record.Exit == nil
	return f.passes() && (f.tool.StillWorking || beganFurtherStep || isYoung)
}

func (f toolFacts) waitUntilQuiet() decision {
	if f.all.now.Before(f.tool.QuietAt) {
		return decision{action: wait, until: f.tool.QuietAt}
	}
	return decision{action: wait}
}

// isCurrent reports whether a step's build is of the latest round, or else follows every change.
func (f toolFacts) isCurrent(step *watcher.Build) bool {
	followsAll := len(f.changes) == 0 || f.changes[len(f.changes)-1].Latest.Before(step.ReadsFrom)
	return followsAll || !step.Start.Before(f.round.Start)
}

func (f toolFacts) hasFailedStep() bool {
	return f.passes() && slices.ContainsFunc(f.tool.Builds, func(step *watcher.Build) bool {
		return f.all.seen.reviews[step].Outcome != markers.Success
	})
}

func (f toolFacts) doubtFailedStep() decision {
	return unsure(f.answer().result, otherToolHint("an earlier step"))
}

func (f toolFacts) freshness() Freshness {
	if len(f.unsure)+len(f.missed) > 0 || !f.round.StartKnown {
		return Assumed
	}
	return Confirmed
}

func (f toolFacts) answer() decision {
	result := resultOf(f.newest, f.review())
	for _, step := range slices.Backward(f.tool.Builds[:len(f.tool.Builds)-1]) {
		if f.isCurrent(step) {
			result = result.with(resultOf(step, f.all.seen.reviews[step]))
		}
	}
	result.Freshness = f.freshness()
	result.Hint = f.caveat()
	if path := f.all.renewals.Unrenewed(); path != "" && f.behavior.Memory == nil {
		result.assumeFresh(cmp.Or(result.Hint, unrenewedHint(path)))
	}
	return answerWith(result)
}
