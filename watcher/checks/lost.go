package checks

import (
	"cmp"
	"maps"
	"slices"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/runners"
)

// nowGone is what a LostTest is now, if the check no longer runs it.
const nowGone = "gone"

// A LostTest is one of the baseline, or one that failed in the conversation, that no longer runs.
type LostTest struct {
	TestID string `json:"testId"`
	// Was is its last outcome. Now is "skipped" or "gone".
	Was runners.Outcome `json:"was"`
	Now string          `json:"now"`
}

// HidesFailure reports whether losing the test may be what made a check pass.
func (t LostTest) HidesFailure() bool { return t.Was == runners.Failed || t.Now != nowGone }

func (a *Answer) mayHideFailure() bool {
	return slices.ContainsFunc(a.LostTests, LostTest.HidesFailure)
}

// noteLostTests returns the tests that a result has lost, and keeps its outcomes for the next. Hold the lock.
func (c *conversation) noteLostTests(key checkKey, from *baseline, result Result) (lost []LostTest) {
	if result.Tests == nil && !result.passedWithNoRunner {
		return nil
	}
	was := map[string]runners.Outcome{}
	if from != nil {
		was = from.tests.Outcomes()
	}
	if c.tests[key] == nil {
		c.tests[key] = map[string]runners.Outcome{}
	}
	since := c.tests[key]
	maps.Copy(was, since)
	ended := result.report.Outcomes()
	if from != nil {
		followRenamings(was, ended, from.files, result.files)
	}
	for id, now := range ended {
		switch before := was[id]; {
		case now == before:
		case now == runners.Skipped && before != "":
			lost = append(lost, LostTest{TestID: id, Was: before, Now: string(now)})
		case (now == runners.Failed || before != "") && (len(since) < maxKeptTests || since[id] != ""):
			since[id] = now
		}
	}
	for id, before := range was {
		if result.passedWithNoRunner && before == runners.Failed {
			lost = append(lost, LostTest{TestID: id, Was: before, Now: nowGone})
		}
	}
	if !result.Unfinished {
		lost = append(lost, result.unreportedTests(was)...)
	}
	return lost
}

// unreportedTests returns the earlier tests of which a run no longer tells.
func (r Result) unreportedTests(was map[string]runners.Outcome) (lost []LostTest) {
	gone := r.report.Gone(slices.Collect(maps.Keys(was)), r.Verdict == Passed)
	isSkipped := map[string]bool{}
	for _, id := range r.report.SkippedWhole(gone) {
		isSkipped[id] = true
	}
	for _, id := range gone {
		switch {
		case !isSkipped[id]:
			lost = append(lost, LostTest{TestID: id, Was: was[id], Now: nowGone})
		case was[id] != runners.Skipped:
			lost = append(lost, LostTest{TestID: id, Was: was[id], Now: string(runners.Skipped)})
		}
	}
	return lost
}

// followRenamings gives the earlier outcomes of tests whose file has gone to the tests of that name in a new file.
func followRenamings(was, ended map[string]runners.Outcome, before, now fileSet) {
	arrived := map[string]string{}
	for id := range ended {
		if file, name := runners.SplitID(id); isOnlyIn(now, before, file) {
			arrived[name] = id
		}
	}
	for id, outcome := range maps.Clone(was) {
		if file, name := runners.SplitID(id); arrived[name] != "" && isOnlyIn(before, now, file) {
			was[arrived[name]] = cmp.Or(was[arrived[name]], outcome)
			delete(was, id)
			delete(arrived, name)
		}
	}
}

// sortLostTests puts first those that had failed, and then the others that may hide a failure.
func sortLostTests(lost []LostTest) {
	rank := func(t LostTest) int {
		switch {
		case t.Was == runners.Failed:
			return 0
		case t.HidesFailure():
			return 1
		}
		return 2
	}
	slices.SortFunc(lost, func(a, b LostTest) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.TestID, b.TestID))
	})
}

// sortOut says of earlier findings that a result lacks which are fixed, and on which it is silent.
// A test that is lost or flaky is neither.
func (r Result) sortOut(lacking []watcher.Finding, lost []LostTest) (fixed, unrevisited []watcher.Finding) {
	if len(lacking) == 0 {
		return nil, nil
	}
	ended := r.report.Outcomes()
	isNeither := map[string]bool{}
	for _, test := range lost {
		isNeither[test.TestID] = true
	}
	for _, id := range r.Flaky {
		isNeither[id] = true
	}
	for _, finding := range lacking {
		isToldByRunner := finding.TestID != "" && r.IsOfRun() && (r.Tests != nil || r.Verdict != Passed)
		switch {
		case isNeither[finding.TestID]:
		case isToldByRunner && ended[finding.TestID] == runners.Passed:
			fixed = append(fixed, finding)
		case isToldByRunner, r.Unfinished, r.isSomeTests:
			unrevisited = append(unrevisited, finding)
		case r.showsFixes:
			fixed = append(fixed, finding)
		}
	}
	return fixed, unrevisited[:min(len(unrevisited), maxLastFailed)]
}
