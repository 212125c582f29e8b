package checks

import (
	"fmt"
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/inputs"
)

const (
	// maxSpoiled is how many runs in a row may be spoiled before the verdict is stale.
	maxSpoiled = 3
	// maxStarts is how many runs of a check one question may start, as when two checks keep undoing
	// each other's work. maxBackgroundStarts is the same for a question whose caller has gone.
	maxStarts           = 6
	maxBackgroundStarts = 2
	// maxStopped is how many runs in a row are stopped for a newer one. The next goes on to
	// its end, since what looked like an edit may be the check's own doing.
	maxStopped = 3
)

// An action is what to do about one check of one question.
type action int

const (
	// wait for the next look, which comes at the latest at decision.until, if that is set.
	wait action = iota
	// answer with the decision's result.
	answer
	// join waits for the run that is under way.
	join
	startRun
	// stopRuns stops decision.runs, which an edit has overtaken.
	stopRuns
	// rebuild has the checks that this one needs make their products again.
	rebuild
	startWatcher
	restartWatcher
	// typeKeys types the rerun keys of decision.tool.
	typeKeys
	// renewFiles gives new times to decision.changes, for a build that ended at decision.until.
	renewFiles
	// doubt says that the watcher cannot answer. It is never the decision on a check.
	doubt
)

// A decision is an action, with what it needs.
type decision struct {
	action action
	until  time.Time
	// result is the answer. With a doubt, it is the answer if nothing can settle that.
	result  Result
	runs    []*run
	changes []inputs.Change
	tool    watcher.Tool
	// needsRestart marks a doubt that lasts as long as the watcher does.
	needsRestart bool
	// contradicts says that the run which answers shows the watcher to be wrong.
	contradicts bool
}

// A rule gives a decision if it applies.
type rule[Facts any] struct {
	applies func(Facts) bool
	decide  func(Facts) decision
}

// firstDecision returns the decision of the first rule that applies, or else a last one.
func firstDecision[Facts any](rules []rule[Facts], f Facts, otherwise func(Facts) decision) decision {
	for _, r := range rules {
		if r.applies(f) {
			return r.decide(f)
		}
	}
	return otherwise(f)
}

// facts are all that the decision on one check of one question depends on.
type facts struct {
	now      time.Time
	question Question
	calledAt time.Time
	// inBackground says that the caller has gone.
	inBackground bool
	progress     progress
	definition   definition
	check        check
	key          key
	// needs are the results of the checks that it needs. hasTheirProducts says that each one's last run gave it.
	needs            []Result
	hasTheirProducts bool
	// running are the runs of all the checks that are under way.
	running []*run
	// currentIsAwaited says that a caller waits for the check's run, and othersWantOtherTests that one waits for another.
	currentIsAwaited     bool
	othersWantOtherTests bool
	sinceHead            sinceHead
	// anotherOwesFailure says that some other check has failed on these files, and no asker has heard of that.
	anotherOwesFailure bool
	// unreadable is a source that could not be looked at, and renewalDue when files get their new times.
	unreadable string
	renewalDue time.Time
	// watched is the decision on the watcher alone, if the check has one.
	watched watcherDecision
}

// A watcherDecision is what a watcher's builds come to.
type watcherDecision struct {
	decision   decision
	keepsState bool
	mayRestart bool
}

// checkRules are tried in order. If none applies, the check is run.
var checkRules = []rule[facts]{
	{facts.isSkipped, facts.skip},
	{facts.needsFailedCheck, facts.skipForNeed},
	{facts.needsPendingCheck, facts.waitForNeed},
	{facts.hasKnownRun, facts.answerWithRun},
	{facts.mayHarmDatabase, facts.holdBack},
	{facts.followsWatcher, facts.followWatcher},
	{facts.mayRestartWatcher, act[facts](restartWatcher)},
	{facts.cannotRun, facts.answerInDoubt},
	{facts.hasNoRelatedTest, facts.passWithNoTest},
	{facts.runsOtherTests, facts.stopOwnRun},
	{facts.hasOvertakenRuns, facts.stopOvertakenRuns},
	{facts.isRunning, act[facts](join)},
	{facts.hasTriedInBackground, facts.giveUp},
	{facts.neverHoldsStill, facts.answerStale},
	{facts.mustLetOthersEnd, act[facts](wait)},
	{facts.lacksProducts, act[facts](rebuild)},
}

// decide says what to do about one check of one question. It changes nothing.
func decide(f facts) decision { return firstDecision(checkRules, f, act[facts](startRun)) }

func act[Facts any](what action) func(Facts) decision {
	return func(Facts) decision { return decision{action: what} }
}

func answerWith(result Result) decision { return decision{action: answer, result: result} }

func (f facts) isSkipped() bool { return f.definition.spec.Reason != "" }

func (f facts) skip() decision {
	return answerWith(Result{Verdict: Skipped, Reason: f.definition.spec.Reason})
}

func (f facts) firstNeed(matches func(Verdict) bool) string {
	for _, needed := range f.needs {
		if matches(needed.Verdict) {
			return needed.Name
		}
	}
	return ""
}

func isPending(v Verdict) bool { return v == Pending }

func hasNotPassed(v Verdict) bool { return v != Passed && v != Pending }

func (f facts) needsFailedCheck() bool { return f.firstNeed(hasNotPassed) != "" }

func (f facts) skipForNeed() decision {
	reason := "It needs " + f.firstNeed(hasNotPassed) + ", which has not passed."
	return answerWith(Result{Verdict: Skipped, Reason: reason})
}

func (f facts) needsPendingCheck() bool { return f.firstNeed(isPending) != "" }

func (f facts) waitForNeed() decision {
	return decision{action: wait, result: Result{Reason: "It waits for " + f.firstNeed(isPending) + "."}}
}

// knownRun returns the run whose result is true of the key, or nil. A pass is remembered. A failure may
// have a cause outside the key, so it goes only to those who waited for it, to the next asker, and to hooks.
// It also stands beside another that is still to be told, or two failures would take turns for ever.
func (f facts) knownRun() *run {
	r := f.lastRunOfKey()
	if r == nil || r.needsSequel() || (r.isWholePass() && f.hasFailedSince(r)) {
		return nil
	}
	isOwed := r.isWholePass() || r.isOwed() || f.question.Passive || f.question.occasion.isOfHook()
	isOwed = isOwed || (r.result.Verdict == Failed && f.anotherOwesFailure && f.check.current == nil)
	isReusable := isOwed && f.unreadable == "" && !f.progress.needsNewProducts
	isLatest := r == f.check.previous && f.check.current == nil
	if (f.hasAwaited(r) || isReusable) && (isLatest || !f.progress.needsProducts) {
		return r
	}
	return nil
}

func (f facts) hasAwaited(r *run) bool {
	return r == f.progress.joined && r.key.withoutIgnored() == f.key.withoutIgnored()
}

// hasFailedSince reports whether some of a run's tests have failed since, under its key.
func (f facts) hasFailedSince(passed *run) bool {
	hasFailedEarly := f.check.tests.key == passed.key && f.check.tests.failedRunStart.After(passed.start)
	return hasFailedEarly || slices.ContainsFunc(f.check.valid, func(r *run) bool {
		return r.key.ofAllTests() == passed.key && r.result.Verdict == Failed && r.start.After(passed.start)
	})
}

func (f facts) hasKnownRun() bool { return f.knownRun() != nil }

func (f facts) answerWithRun() decision {
	known := f.knownRun()
	result := known.result
	result.run = known
	result.Remembered = known.isWholePass() && known.end.Before(f.calledAt)
	if !result.Remembered {
		result.RanAgain = known.why
	}
	said := f.watched.decision
	disagrees := said.action == answer && said.result.Verdict != result.Verdict && known.key.selection == 0
	return decision{action: answer, result: result, contradicts: f.watched.keepsState && disagrees}
}

// mayHarmDatabase reports whether a hook would start found tests that may empty a database.
func (f facts) mayHarmDatabase() bool {
	return f.question.occasion.isOfHook() && mayHarmDatabase(f.definition.spec, f.question.Env)
}

func (f facts) holdBack() decision {
	reason := "A hook does not start it beside " + f.question.Env.Database() + "."
	return answerWith(Result{Verdict: Skipped, Reason: reason, isHeldBack: true})
}

func (f facts) hasRun() bool {
	spec := f.definition.spec
	return spec.Run.IsSet() || (f.definition.part == namedTests && spec.RunTests.IsSet())
}

func (f facts) takesWatchersWord() bool {
	wantsRun := f.question.occasion == beforeStop || f.question.Rerun || f.definition.part == namedTests
	return f.definition.spec.Watch.IsSet() && (!wantsRun || !f.hasRun())
}

// lastRun returns the newest valid run in the asker's environment that failed or was whole, or nil.
func (f facts) lastRun() *run {
	for _, r := range slices.Backward(f.check.valid) {
		if r.key.env == f.key.env && (r.result.Verdict != Passed || r.isWholePass()) {
			return r
		}
	}
	return nil
}

func (f facts) followsWatcher() bool {
	said := f.watched.decision
	switch {
	case !f.definition.spec.Watch.IsSet(), said.action == doubt:
		return false
	case !f.takesWatchersWord():
		// A watcher without state builds where the run will, so it has to be done, and its edits renewed, first.
		return f.check.watch != nil && !f.watched.keepsState && (said.action == wait || said.action == renewFiles)
	case f.question.Passive:
		return said.action == wait || said.action == answer
	}
	// The watcher may never have seen what a run failed on, so only a run can show that to be mended.
	last := f.lastRun()
	return said.result.Verdict != Passed || last == nil || last.result.Verdict == Passed
}

func (f facts) followWatcher() decision { return f.watched.decision }

func (f facts) mayRestartWatcher() bool {
	isAllowed := f.watched.mayRestart && !f.progress.restarted && !f.question.Passive
	return f.takesWatchersWord() && f.watched.decision.needsRestart && isAllowed
}

func (f facts) cannotRun() bool { return !f.hasRun() || f.question.Passive }

func (f facts) answerInDoubt() decision {
	if said := f.watched.decision; said.action == doubt {
		return answerWith(said.result)
	}
	return answerWith(Result{Verdict: Unknown})
}

func (f facts) hasNoRelatedTest() bool {
	if f.definition.part != relatedTests {
		return false
	}
	next := f.nextSelection()
	return next.part == relatedTests && len(next.failed)+len(next.changed) == 0
}

func (f facts) passWithNoTest() decision {
	return answerWith(Result{Verdict: Passed, Partial: true, Reason: "Nothing has changed, so no test ran."})
}

// runsOtherTests reports whether a run for which no asker waits keeps one from the tests that it wants.
// So does a hook's run in another environment.
func (f facts) runsOtherTests() bool {
	r := f.check.current
	if r == nil || r.isStopped || !r.end.IsZero() || f.inBackground || !f.question.occasion.isUrgent() {
		return false
	}
	if !r.wasAsked {
		return r.key.selection != f.key.selection || r.key.env != f.key.env
	}
	return r.key.selection != f.key.selection && !f.currentIsAwaited && f.check.stopped < maxStopped
}

func (f facts) stopOwnRun() decision {
	return decision{action: stopRuns, runs: []*run{f.check.current}}
}

// overtakenRuns returns the runs that an edit from before the question has made useless.
func (f facts) overtakenRuns() (overtaken []*run) {
	for _, r := range f.running {
		isSurelyEdited := slices.ContainsFunc(r.spoiledBy, func(change inputs.Change) bool {
			return !mayBeOwn(change) && !r.changedBefore.hold(change) && change.Earliest.Before(f.calledAt)
		})
		mayStop := r.check.stopped < maxStopped || (f.question.occasion.isUrgent() && !r.wasAsked)
		if isSurelyEdited && !r.isStopped && r.end.IsZero() && mayStop {
			overtaken = append(overtaken, r)
		}
	}
	return overtaken
}

func (f facts) hasOvertakenRuns() bool { return len(f.overtakenRuns()) > 0 }

func (f facts) stopOvertakenRuns() decision {
	return decision{action: stopRuns, runs: f.overtakenRuns()}
}

func (f facts) isRunning() bool { return f.check.current != nil }

func (f facts) hasTriedInBackground() bool {
	last := f.lastRunOfKey()
	owesSequel := last != nil && last.needsSequel()
	hasTried := f.progress.started >= maxBackgroundStarts || f.progress.result.Verdict != Pending
	return f.inBackground && ((hasTried && !owesSequel) || f.progress.started >= maxStarts || f.othersWantOtherTests)
}

func (f facts) giveUp() decision { return answerWith(Result{Verdict: Unknown}) }

func (f facts) neverHoldsStill() bool {
	hasWaited := f.progress.joined != nil && f.check.previous != nil
	return hasWaited && (f.check.spoiled >= maxSpoiled || f.progress.started >= maxStarts)
}

func (f facts) answerStale() decision {
	const hint = "%s keeps changing under the runs. If it is being edited, call again. If a check or another " +
		"program writes it, have git ignore it, or add it to the check's ignore."
	changed := pathsOf(f.check.previous.spoiledBy)
	if len(changed) == 0 {
		changed = []string{f.check.lastChanged}
	}
	return answerWith(Result{Verdict: Stale, Changed: changed, Hint: fmt.Sprintf(hint, changed[0]), isRestless: true})
}

// mustLetOthersEnd reports whether a new run could take up what an earlier one leaves: a product that is newer
// than an edit, or the files of a check that spoiled this one's last run. Or it could replace what another is reading.
func (f facts) mustLetOthersEnd() bool {
	previous := f.check.previous
	wasSpoiled := previous != nil && len(previous.spoiledBy) > 0 && !previous.isStopped
	return !f.renewalDue.IsZero() || slices.ContainsFunc(f.running, func(r *run) bool {
		return r.isStopped || slices.Contains(r.needs, f.check.name) || (wasSpoiled && r.start.Before(previous.end))
	})
}

func (f facts) lacksProducts() bool { return !f.hasTheirProducts }

// pathsOf returns each path once, newest first.
func pathsOf(changes []inputs.Change) (paths []string) {
	listed := map[string]bool{}
	for _, change := range slices.Backward(changes) {
		if !listed[change.Path] {
			listed[change.Path] = true
			paths = append(paths, change.Path)
		}
	}
	return paths
}
