package checks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/renew"
)

// A watcher is only a short cut. It is believed for an asker who has its environment, if each of its tools
// has built after the last change: see tool.go. Whatever else happens is a doubt.

const (
	// stallPoll is how often a waiting question looks whether the watcher still works.
	stallPoll = time.Second
	// A run takes over from a watcher that has shown no build after unrecognisedWait, or printed nothing
	// within a build for silenceWait, if it is idle. If it is busy, it gets busyFactor times as long.
	unrecognisedWait = 5 * time.Second
	silenceWait      = 20 * time.Second
	busyFactor       = 6
	// restlessWait is how long a question waits while a file keeps changing, or builds keep beginning again.
	restlessWait  = 3 * time.Second
	restlessTimes = 3
	// startWait is the most that a task runner's tools are given to print their first lines.
	startWait = 2 * time.Second
)

// watcherFacts are all that the decision on a watcher depends on.
type watcherFacts struct {
	now      time.Time
	question Question
	calledAt time.Time
	envKey   uint64
	progress progress
	// hasRun says that a run can settle doubt, and checkedAt is when the last valid one ended.
	hasRun    bool
	checkedAt time.Time
	// runReadsMore says that the run may read files that the watcher's tools do not.
	runReadsMore bool
	// namesInputs says that the user named the files that count, which overrules the tools' own lists.
	namesInputs bool
	// hasOwnWindow says that the user set how long a build may take to begin.
	hasOwnWindow bool
	// isNarrowed says that the question's paths kept some files out of changes.
	isNarrowed bool

	// watch is nil until the watcher is started, and seen until a look has found it running.
	watch *watch
	seen  *sighting
	// hasMovedOn says that a build has begun or ended since it was seen.
	hasMovedOn bool
	// isWantedAsItIs says that another asker, who has its environment, is waiting.
	isWantedAsItIs bool
	// isSpare says that it has another environment, in which nobody has asked, as when a client strips its server's.
	isSpare    bool
	changes    []inputs.Change
	unreadable string
	renewals   *renew.Queue
	// tools are the decisions on each tool, if it has been seen.
	tools []decision
}

// watcherRules are tried in order. If none applies, the tools' decisions are joined.
var watcherRules = []rule[watcherFacts]{
	{watcherFacts.isNotStarted, act[watcherFacts](startWatcher)},
	{watcherFacts.wasRefused, watcherFacts.doubtRefused},
	{watcherFacts.isUnseen, act[watcherFacts](wait)},
	{watcherFacts.hasOtherEnvironment, watcherFacts.doubtEnvironment},
	{watcherFacts.exitedWithNoBuild, watcherFacts.doubtNoWatcher},
	{watcherFacts.hasExited, watcherFacts.doubtExited},
	{watcherFacts.isInOldFolder, watcherFacts.doubtFolder},
	{watcherFacts.isContradicted, watcherFacts.doubtContradicted},
	{watcherFacts.hasUnreadable, watcherFacts.doubtUnreadable},
	{watcherFacts.isSuspended, watcherFacts.doubtSuspended},
	{watcherFacts.isSilent, watcherFacts.doubtSilent},
	{watcherFacts.isRestless, watcherFacts.doubtRestless},
	{watcherFacts.neverEndsBuild, watcherFacts.doubtNeverEnds},
	{watcherFacts.passesBesideOtherTool, watcherFacts.doubtOtherTool},
	{watcherFacts.passesTooEarly, watcherFacts.waitForOtherTools},
	{watcherFacts.isOutdated, act[watcherFacts](wait)},
}

// believe decides what a watcher's builds say of the files. It changes nothing.
func believe(f watcherFacts) decision {
	if f.seen != nil {
		for _, tool := range f.seen.record.Tools {
			f.tools = append(f.tools, believeTool(f.factsOf(tool)))
		}
	}
	decided := firstDecision(watcherRules, f, watcherFacts.joinTools)
	if decided.action == wait {
		poll := f.now.Add(stallPoll)
		decided.until = slices.MinFunc([]time.Time{cmp.Or(decided.until, poll), poll}, time.Time.Compare)
	}
	return decided
}

func (f watcherFacts) keepsState() bool {
	return f.seen != nil && slices.ContainsFunc(f.seen.record.Tools, func(tool watcher.Tool) bool {
		return tool.Behavior.Memory != nil
	})
}

// newest returns the last build of any tool, or nil.
func (f watcherFacts) newest() (newest *watcher.Build) {
	for _, tool := range f.seen.record.Tools {
		if build := tool.Newest(); build != nil && (newest == nil || build.Version > newest.Version) {
			newest = build
		}
	}
	return newest
}

// stale is the doubt that no build is known to cover some changes. The first path is the one to name.
func (f watcherFacts) stale(hint string, paths ...string) decision {
	result := Result{Verdict: Stale, Hint: hint, Changed: paths, Build: f.newest()}
	if result.Build != nil {
		result.Outcome = f.seen.reviews[result.Build].Outcome
	}
	return decision{action: doubt, result: result}
}

// outOfDate is a doubt that only a restart ends.
func (f watcherFacts) outOfDate(hint string, paths ...string) decision {
	const remedy = " Restart it (restart_command, or `marker-watch-mcp stop`), " +
		"or add --allow-restart or --run."
	doubted := f.stale(hint+remedy, paths...)
	doubted.needsRestart = true
	return doubted
}

// unbuilt returns the paths that changed after the newest build began.
func (f watcherFacts) unbuilt() []string {
	newest := f.newest()
	return pathsOf(slices.DeleteFunc(slices.Clone(f.changes), func(change inputs.Change) bool {
		return newest != nil && change.Latest.Before(newest.ReadsFrom)
	}))
}

func (f watcherFacts) isNotStarted() bool { return f.watch == nil }

func (f watcherFacts) wasRefused() bool { return f.watch.refusal != nil }

func (f watcherFacts) doubtRefused() decision {
	result := Result{Verdict: Unknown, Reason: "Its watcher did not start: " + f.watch.refusal.Error()}
	return decision{action: doubt, result: result, needsRestart: true}
}

func (f watcherFacts) isUnseen() bool { return f.seen == nil }

func (f watcherFacts) hasOtherEnvironment() bool { return f.watch.envKey != f.envKey }

func (f watcherFacts) doubtEnvironment() decision {
	names := listSome(environ.Differences(f.watch.env, f.question.Env))
	hint := "The watcher was started in an environment that differs from yours in " + names + ". " +
		"Add --run or --allow-restart, or start it in yours."
	result := Result{Verdict: Stale, Hint: hint}
	return decision{action: doubt, result: result, needsRestart: f.isSpare || (!f.hasRun && !f.isWantedAsItIs)}
}

func (f watcherFacts) exitedWithNoBuild() bool { return f.seen.record.Exit != nil && f.newest() == nil }

func (f watcherFacts) doubtNoWatcher() decision {
	const reason = "Its watch command exited (%s) with no build. A command that ends belongs under run."
	result := Result{Verdict: Unknown, Reason: fmt.Sprintf(reason, f.seen.record.Exit), isNoWatcher: true}
	// A command that ends with no build gets another chance only from a later question, and only if there is no run.
	return decision{action: doubt, result: result, needsRestart: !f.hasRun && f.seen.record.StartedAt.Before(f.calledAt)}
}

// hasExited is false for a watcher that has nothing left to build, and nothing to stand in for it.
func (f watcherFacts) hasExited() bool {
	if f.seen.record.Exit == nil {
		return false
	}
	wasCutShort := slices.ContainsFunc(f.seen.record.Tools, func(tool watcher.Tool) bool { return tool.CutShort })
	return f.hasRun || f.keepsState() || wasCutShort || f.joinTools().action != answer
}

func (f watcherFacts) doubtExited() decision {
	return f.outOfDate("The watcher has exited, so nothing builds these files.", f.unbuilt()...)
}

func (f watcherFacts) isInOldFolder() bool { return f.seen.record.FolderReplaced }

func (f watcherFacts) doubtFolder() decision {
	return f.outOfDate("The project's folder was moved or replaced, and the watcher is still in the old one.", ".")
}

func (f watcherFacts) isContradicted() bool { return f.watch.contradicted }

func (f watcherFacts) doubtContradicted() decision {
	return f.outOfDate("A run has shown the watcher to be wrong.")
}

func (f watcherFacts) hasUnreadable() bool { return f.unreadable != "" }

func (f watcherFacts) doubtUnreadable() decision {
	const hint = " cannot be read, so a change there would not be seen. Mend its permissions, or add it to .gitignore."
	return f.stale(f.unreadable+hint, f.unreadable)
}

func (f watcherFacts) isWaiting() bool { return f.joinTools().action == wait }

func (f watcherFacts) isSuspended() bool {
	return f.seen.activity.Suspended && f.joinTools().action != answer
}

func (f watcherFacts) doubtSuspended() decision {
	return f.stale("The watcher is suspended. Send it SIGCONT, or restart it.", f.unbuilt()...)
}

func (f watcherFacts) isSilent() bool {
	record := f.seen.record
	quiet := f.now.Sub(record.StartedAt)
	patience := unrecognisedWait
	if slices.ContainsFunc(record.Tools, func(tool watcher.Tool) bool { return !tool.OpenSince.IsZero() }) {
		quiet = f.now.Sub(record.LastOutput)
		patience = silenceWait
	} else if f.newest() != nil {
		return false
	}
	if f.seen.activity.Busy {
		patience *= busyFactor
	}
	return f.hasRun && quiet > patience
}

func (f watcherFacts) doubtSilent() decision { return f.stale(nothingRecognised) }

const nothingRecognised = "No known watcher or marker has been seen yet. " +
	"Call again, or run `marker-watch-mcp doctor` on the command."

// restlessPath returns a file that has changed again and again since the call, or "".
func (f watcherFacts) restlessPath() string {
	counts := map[string]int{}
	for _, change := range f.changes {
		if change.Earliest.After(f.calledAt) && !change.IsFolder && !renew.IsRenewal(change) {
			counts[change.Path]++
		}
		if counts[change.Path] == restlessTimes {
			return change.Path
		}
	}
	return ""
}

func (f watcherFacts) isRestless() bool {
	return f.now.Sub(f.calledAt) > restlessWait && f.joinTools().action != answer && f.restlessPath() != ""
}

func (f watcherFacts) doubtRestless() decision {
	const hint = " keeps changing, so no build covers it. If it is no source, add it to --ignore."
	return f.stale(f.restlessPath()+hint, f.restlessPath())
}

// neverEndsBuild reports whether a tool has long been beginning its build again, with no end line.
func (f watcherFacts) neverEndsBuild() bool {
	return f.isWaiting() && slices.ContainsFunc(f.seen.record.Tools, func(tool watcher.Tool) bool {
		since := f.calledAt
		if newest := tool.Newest(); newest != nil {
			since = later(since, newest.End)
		}
		left := tool.Periods[max(0, len(tool.Periods)-restlessTimes):]
		isRepeated := len(left) == restlessTimes && left[0].Start.After(since)
		return isRepeated && left[len(left)-1].End.Sub(f.calledAt) > restlessWait
	})
}

func (f watcherFacts) doubtNeverEnds() decision {
	return f.stale("The watcher keeps beginning its build again, and ends none. "+
		"If the build writes a file, have the watcher ignore it; or add --run.", f.unbuilt()...)
}

func (f watcherFacts) passes() bool {
	joined := f.joinTools()
	return joined.action == answer && joined.result.Verdict == Passed
}

func (f watcherFacts) passesBesideOtherTool() bool {
	return f.passes() && f.seen.record.Unfollowed != ""
}

func (f watcherFacts) doubtOtherTool() decision {
	return unsure(f.joinTools().result, otherToolHint(f.seen.record.Unfollowed))
}

func otherToolHint(name string) string {
	return "The command also runs " + name + ", which is not known to have passed. " +
		"Add --run, or give each tool a check of its own."
}

// unsure is the doubt that a build did follow the last change, and yet proves nothing.
func unsure(result Result, hint string) decision {
	result.Verdict = Unknown
	result.Hint = hint
	return decision{action: doubt, result: result}
}

func (f watcherFacts) allBegunAt() time.Time {
	return f.seen.record.StartedAt.Add(min(f.seen.record.Tools[0].Behavior.TriggerWindow, startWait))
}

// passesTooEarly reports whether a task runner may have a further tool that has printed nothing yet.
func (f watcherFacts) passesTooEarly() bool {
	return f.passes() && f.seen.record.Tools[0].Label != "" && f.now.Before(f.allBegunAt())
}

func (f watcherFacts) waitForOtherTools() decision {
	return decision{action: wait, until: f.allBegunAt()}
}

// isOutdated is false for a sure answer, so that a watcher which never rests can give one too.
func (f watcherFacts) isOutdated() bool {
	joined := f.joinTools()
	isSure := joined.action == answer && joined.result.Freshness == Confirmed
	return f.hasMovedOn && !isSure && !joined.needsRestart
}

// joinTools returns the decision that speaks for all the tools. A failure of one stands at once; a pass needs all.
func (f watcherFacts) joinTools() decision {
	first := 0
	for i, tool := range f.tools {
		if urgencyOf(tool) < urgencyOf(f.tools[first]) {
			first = i
		}
	}
	joined := f.tools[first]
	for i, other := range f.tools {
		switch {
		case i == first:
		case joined.action == answer && other.action == answer:
			joined.result = joined.result.with(other.result)
		case joined.action == wait && other.action == wait && !other.until.IsZero():
			joined.until = slices.MinFunc([]time.Time{cmp.Or(joined.until, other.until), other.until}, time.Time.Compare)
		}
	}
	if joined.action == answer && joined.result.Verdict == Passed && f.hasRun && f.isNarrowed {
		joined.result.Partial = true // a run would also see the changes outside those paths
	}
	return joined
}

func urgencyOf(d decision) int {
	switch {
	case d.action == answer && d.result.Outcome == markers.Failure:
		return 0
	case d.needsRestart:
		return 1
	case d.action == renewFiles, d.action == typeKeys:
		return 2
	case d.action == wait:
		return 3
	case d.action == doubt:
		return 4
	case d.result.Verdict != Passed:
		return 5
	}
	return 6
}
