package checks

import (
	"cmp"
	"slices"
	"time"

	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
)

// recentLines and recentChars bound Result.Recent.
const (
	recentLines = 15
	recentChars = 1500
)

// An Answer is what all the checks that were asked come to.
type Answer struct {
	Verdict Verdict
	// Partial says that a pass leaves something unchecked.
	Partial bool
	Results []Result
	// Worst is the result that the verdict comes from.
	Worst Result
	// Findings are those of all the checks, each once.
	Findings []watcher.Finding
	Errors   int
	Warnings int
	Fixed    int
	// Introduced counts the errors that the conversation's baseline lacks. HasBaseline says that it has one.
	Introduced  int
	HasBaseline bool
	// LostTests are those that no longer run, the gravest first. Unmatched holds the values of Tests that named none.
	LostTests []LostTest
	Unmatched []string
	// LastEdit is no earlier than the last change to a source.
	LastEdit time.Time
	// HasNoChecks says that the project has none at all.
	HasNoChecks bool
	// FirstLook says that this conversation has had no answer from some check, so that all its warnings are news.
	FirstLook bool
	// Problems name the manifests that could not be read.
	Problems []string
	// NotChecked names the steps that were left out.
	NotChecked []discover.NotChecked
	// MayBeOld says, once in a conversation, that its errors have no baseline to be weighed against.
	MayBeOld bool

	// wasLookedAt says that the files were looked at in time.
	wasLookedAt bool
}

// noteResult keeps a check's result for an inquiry, and weighs it against the asker's baseline.
func (p *Project) noteResult(q *inquiry, d definition, result Result) {
	c := p.checks[d.spec.Name]
	result.Name = c.name
	result.Command = firstSet(d.spec.Run, d.spec.Watch).Line
	if result.Build != nil && result.Build.Run == nil {
		result.Command = d.spec.Watch.Line
	}
	if d.part == namedTests && d.spec.RunTests.IsSet() {
		result.Command = d.spec.RunTests.Line
	}
	if result.Verdict == Failed {
		result.Fix = cmp.Or(d.spec.Fix, result.Fix)
	}
	result.lastEdit = c.lastEdit()
	if result.hasFindings() {
		result.Findings = slices.Clone(result.Findings)
		result.files = p.snapshot
		result.definition = d.text + d.watchText
		p.conversations.offer(checkKey{p.root, c.name}, q.envKey, result, p.snapshot.Began)
		p.conversations.excuse(q.question, checkKey{p.root, c.name}, &result)
	}
	q.progress[c.name].result = result
}

// answerIfDue answers when every check has, one has failed for a new reason, or the time is up.
func (p *Project) answerIfDue(q *inquiry) {
	isOpen := slices.ContainsFunc(q.asked, func(d definition) bool { return q.resultOf(d).isOpen() })
	isOverdue := !time.Now().Before(q.deadline)
	mayAwaitRun := len(p.runs) > 0 || p.turnFreed != nil || !p.renewals.Due().IsZero()
	if !isOpen || (q.reply == nil && isOverdue && !mayAwaitRun) {
		p.drop(q)
	}
	isWorthWaiting := slices.ContainsFunc(q.asked, func(d definition) bool { return p.isWorthWaiting(q, d) })
	if isOverdue || !isWorthWaiting || slices.ContainsFunc(q.asked, q.endsAtFailureOf) {
		p.answer(q)
	} else if q.reply != nil {
		p.wantLook(q.deadline)
	}
}

func (q *inquiry) resultOf(d definition) Result { return q.progress[d.spec.Name].result }

// isLingering reports whether the runners of a failed run have ended, though its processes have not.
func (r Result) isLingering() bool { return r.Unfinished && r.report.Complete && !r.report.Preview }

// isWorthWaiting reports whether a check may still tell an inquiry more, and in time.
func (p *Project) isWorthWaiting(q *inquiry, d definition) bool {
	result := q.resultOf(d)
	hasToldAll := result.isLingering() && result.hasIntroducedErrors()
	return result.isOpen() && !hasToldAll && !p.checks[d.spec.Name].outlastsHook(d, q.question)
}

// endsAtFailureOf reports whether a check's failure is answered at once.
// Whoever asks again after an early answer wants the rest.
func (q *inquiry) endsAtFailureOf(d definition) bool {
	result := q.resultOf(d)
	if q.question.occasion.wantsEveryFailure() || !result.hasIntroducedErrors() {
		return false
	}
	wasTold := result.Unfinished && result.run.delivered && !result.isAllNews && !q.question.occasion.isOfHook()
	return !wasTold || result.isLingering()
}

// answer gives the caller, if it is still there, the results so far.
func (p *Project) answer(q *inquiry) {
	if q.reply == nil {
		return
	}
	var results []Result
	notChecked := slices.Clone(q.listing.notChecked)
	unmatched := q.unmatched()
	isMatched := func(value string) bool { return !slices.Contains(unmatched, value) }
	for _, d := range q.listing.checks {
		if q.askedAs(d.spec.Name).spec.Name == "" {
			continue
		}
		result := q.resultOf(d)
		result.Name = d.spec.Name
		result.Command = cmp.Or(result.Command, firstSet(d.spec.Run, d.spec.Watch).Line)
		p.addProgress(&result, q)
		only := q.askedAs(d.spec.Name).only
		if result.Verdict == Passed && len(only) > 0 && !slices.ContainsFunc(only, isMatched) {
			result.Verdict = Unknown
			result.Partial = false
		}
		if result.isHeldBack {
			notChecked = append(notChecked, heldBack(d.spec, q.question.Env))
		}
		notChecked = append(notChecked, keptFromRunning(d, result, q.resultsOfNeeds(d))...)
		results = append(results, result)
	}
	isSelective := len(q.question.Tests) > 0 || q.question.Quick
	leftOut := len(results) < len(q.listing.checks) || len(q.listing.problems)+len(notChecked) > 0
	joined := joinResults(results, leftOut || isSelective || ranNoTest(results))
	joined.Unmatched = unmatched
	if len(joined.Unmatched) > 0 && joined.Verdict == Passed {
		joined.Verdict = Unknown
		joined.Partial = false
	}
	joined.Problems = q.listing.problems
	joined.NotChecked = notChecked
	joined.wasLookedAt = q.wasAdvanced
	joined.HasNoChecks = len(q.listing.checks) == 0
	p.send(q, reply{answer: joined})
}

// resultsOfNeeds returns those of the checks that come before one, directly or not.
func (q *inquiry) resultsOfNeeds(d definition) (results []Result) {
	for _, name := range q.askedAs(d.spec.Name).allNeeds {
		results = append(results, q.progress[name].result)
	}
	return results
}

func (q *inquiry) askedAs(name string) (found definition) {
	if at := slices.IndexFunc(q.asked, func(d definition) bool { return d.spec.Name == name }); at >= 0 {
		found = q.asked[at]
	}
	return found
}

// ranNoTest reports whether test runners began, and none of them ran a test.
func ranNoTest(results []Result) bool {
	hasRunner := slices.ContainsFunc(results, func(r Result) bool { return r.Tests != nil })
	ranTest := func(r Result) bool { return r.Tests != nil && r.Tests.Passed+r.Tests.Failed > 0 }
	return hasRunner && !slices.ContainsFunc(results, ranTest)
}

// unmatched returns the values of Tests that no check can have run.
func (q *inquiry) unmatched() []string {
	return slices.DeleteFunc(slices.Clone(q.question.Tests), func(value string) bool {
		return slices.ContainsFunc(q.asked, func(d definition) bool {
			return slices.Contains(d.only, value) && !slices.Contains(q.resultOf(d).unmatched, value)
		})
	})
}

// addProgress shows what a check with no result is doing, if it does that in the asker's environment.
func (p *Project) addProgress(result *Result, q *inquiry) {
	c := p.checks[result.Name]
	switch {
	case c == nil, result.Verdict != Pending && !result.isNoWatcher:
	case c.current != nil && c.current.key.env == q.envKey:
		result.Since = c.current.start
		report := c.current.process.Tests()
		result.Running = report.Running
		if len(report.Runners) > 0 {
			result.Tests = new(report.Counts)
		}
		result.Recent = c.current.process.Recent(recentLines, recentChars)
	case c.current != nil:
		result.Queued = true
	case c.watch.isRunning() && c.watch.envKey == q.envKey:
		result.Since = c.watch.watcher.Status().ActiveSince
		result.Recent = c.watch.watcher.Recent(recentLines, recentChars)
	}
}

// joinResults gives the worst verdict. A pass is partial if a check was skipped or, with leftOut, not asked at all.
func joinResults(results []Result, leftOut bool) Answer {
	joined := Answer{Verdict: Unknown, Results: results}
	if len(results) == 0 {
		return joined
	}
	joined.Worst = slices.MinFunc(results, func(a, b Result) int {
		return cmp.Or(Compare(a.Verdict, b.Verdict), min(b.introduced, 1)-min(a.introduced, 1))
	})
	if joined.Worst.Verdict != Skipped {
		joined.Verdict = joined.Worst.Verdict
	}
	for _, result := range results {
		isLeftOut := joined.Verdict == Passed && (leftOut || result.Verdict == Skipped)
		joined.Partial = joined.Partial || result.Partial || isLeftOut
		joined.HasBaseline = joined.HasBaseline || (result.hasBaseline && result.Verdict == joined.Verdict)
		joined.LastEdit = later(joined.LastEdit, result.lastEdit)
	}
	joined.listFindings()
	return joined
}

// listFindings gathers the results' findings, and counts once what two checks report.
func (a *Answer) listFindings() {
	a.Findings = nil
	a.Errors = 0
	a.Warnings = 0
	a.Introduced = 0
	listedBy := map[diagnostics.Diagnostic]string{}
	for _, result := range a.Results {
		a.addFindings(result, listedBy)
	}
}

func (a *Answer) addFindings(result Result, listedBy map[diagnostics.Diagnostic]string) {
	a.Errors += result.Errors
	a.Warnings += result.Warnings
	a.Introduced += result.introduced
	for _, finding := range result.Findings {
		same := finding.Diagnostic
		same.OutputLine = nil
		same.Printed = ""
		same.Detail = ""
		switch first, isListed := listedBy[same]; {
		case !isListed || first == result.Name:
			listedBy[same] = result.Name
			finding.Check = result.Name
			a.Findings = append(a.Findings, finding)
		case same.Severity != diagnostics.Error:
			a.Warnings--
		case finding.Preexisting:
			a.Errors--
		default:
			a.Errors--
			a.Introduced--
		}
	}
}
