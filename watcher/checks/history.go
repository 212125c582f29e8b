package checks

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"marker-watch-mcp/watcher/runners"
)

const (
	// maxLastFailed bounds the failed tests that go first. Past it they are not run again by themselves.
	maxLastFailed = 1000
	// maxChanged bounds the changed files that choose tests. Past it every test is related.
	maxChanged = 1000
	// maxKeptTests bounds the outcomes in each table of tests. A check forgets its oldest runs to stay below it.
	maxKeptTests = 200_000
)

// testHistory is what a check's runs have shown of its tests, under any key.
type testHistory struct {
	// failed holds the ids, or else the files, whose last outcome was a failure.
	failed map[string]bool
	// changed holds the sources that changed since the last whole run, if hadWholeRun, or else since the first look.
	changed     map[string]bool
	hadWholeRun bool
	// underKey holds every outcome that each test has had under one key.
	key      key
	underKey map[string]outcomes
	// failedRunStart is when the last run began that told a failure early, under that key.
	failedRunStart time.Time
}

type outcomes struct{ passed, failed bool }

func newTestHistory() *testHistory {
	return &testHistory{failed: map[string]bool{}, changed: map[string]bool{}}
}

func (h *testHistory) noteChange(path string) {
	if len(h.changed) <= maxChanged {
		h.changed[path] = true
	}
}

// noteFailures takes what a run has told, even one that was stopped or spoiled.
func (h *testHistory) noteFailures(r *run, report runners.Report) {
	if r.selection.part == allTests && report.Complete && !r.isStopped {
		clear(h.failed)
	}
	maps.DeleteFunc(h.failed, func(id string, _ bool) bool { return r.outcomes[id] != "" })
	for _, failure := range report.Failures {
		if len(h.failed) < maxLastFailed && failure.TestFile != "" {
			h.failed[cmp.Or(failure.ID, failure.TestFile)] = true
		}
	}
}

// noteValid takes a valid run, and returns the tests that have both failed and passed under its key.
func (h *testHistory) noteValid(r *run) (flaky []string) {
	if r.selection.part == allTests && (r.result.report.Complete || r.result.Verdict == Passed) {
		clear(h.changed)
		h.hadWholeRun = true
	}
	return h.noteOutcomes(r.key, r.outcomes)
}

// noteEarly takes the failures that a run has told so far, since it may be stopped before its end.
func (h *testHistory) noteEarly(r *run) {
	if r.early == nil || r.seemsEdited || r.isStopped {
		return
	}
	failed := map[string]runners.Outcome{}
	for _, finding := range r.early.Findings {
		if finding.TestID != "" {
			failed[finding.TestID] = runners.Failed
		}
	}
	r.early.Flaky = h.noteOutcomes(r.key, failed)
	h.failedRunStart = r.start
}

func (h *testHistory) noteOutcomes(under key, ended map[string]runners.Outcome) (flaky []string) {
	if h.underKey == nil || h.key != under.ofAllTests() {
		h.key = under.ofAllTests()
		h.underKey = map[string]outcomes{}
		h.failedRunStart = time.Time{}
	}
	for id, outcome := range ended {
		had := h.underKey[id]
		had.passed = had.passed || outcome == runners.Passed
		had.failed = had.failed || outcome == runners.Failed
		if len(h.underKey) < maxKeptTests || had.failed {
			h.underKey[id] = had
		}
	}
	for id, had := range h.underKey {
		if had.passed && had.failed {
			flaky = append(flaky, id)
		}
	}
	slices.Sort(flaky)
	return flaky
}
