package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/runners"
)

// A failure is told while its run goes on, but a run that is about to end tells more. So the failure waits
// for failureDelay, or for exitDelay once the runners have ended.
const (
	failureDelay = 100 * time.Millisecond
	exitDelay    = time.Second
)

// followTests hands the loop a run's failures as they come, until ended is closed.
func (p *Project) followTests(r *run, process *watcher.Run, ended <-chan struct{}) {
	outlasts := func(delay time.Duration) bool {
		select {
		case <-ended:
			return false
		case <-time.After(delay):
			return true
		}
	}
	for told := 0; ; {
		select {
		case <-ended:
			return
		case <-process.TestNews():
		}
		if now := process.Tests(); len(now.Failures) == 0 || (len(now.Failures) == told && !now.Complete) {
			continue
		}
		if !outlasts(failureDelay) || (process.Tests().Complete && !outlasts(exitDelay)) {
			return
		}
		report := process.Tests()
		told = len(report.Failures)
		early := earlyResult(report)
		p.call(func() {
			if r.selection.part == failedTests && r.end.IsZero() {
				early = early.withRestOf(r.selection.follows.result)
			}
			r.early = &early
			p.wantLook(time.Now())
		})
		// A flood of failures would otherwise keep the loop looking at the files.
		if !outlasts(exitDelay) {
			return
		}
	}
}

func earlyResult(report runners.Report) Result {
	failures := watcher.FailuresOf(report)
	result := Result{Verdict: Failed, Outcome: markers.Failure, Freshness: Confirmed, Unfinished: true}
	result.Errors = failures.Errors
	for _, diagnostic := range failures.Diagnostics {
		result.Findings = append(result.Findings, watcher.Finding{Diagnostic: diagnostic})
	}
	result.addReport(report)
	result.Running = nil
	return result
}

func (r *Result) addReport(report runners.Report) {
	if len(report.Runners) > 0 {
		r.Tests = new(report.Counts)
	}
	r.Running = report.Running
	r.Fix = report.Fix
	if report.Preview && r.Verdict == Failed {
		r.addHint("These tests ran ahead of the rest.")
	}
	r.addHint(strings.Join(report.Cut, " "))
	report.Failures = nil
	r.report = report
}

func (r *Result) addHint(hint string) { r.Hint = strings.TrimSpace(r.Hint + " " + hint) }

// failedTests returns the ids of the tests that failed, unless the failure may go beyond what is listed.
func (r Result) failedTests() (ids []string) {
	if r.Verdict != Failed || !r.report.Complete || r.unlistedErrors() > 0 || r.Errors > maxLastFailed {
		return nil
	}
	for _, finding := range r.Findings {
		if finding.TestID != "" {
			ids = append(ids, finding.TestID)
		}
	}
	return ids
}

// weighReport returns the result of a run that has ended, from that of its exit code and its text.
func (r *run) weighReport(result Result, report runners.Report) Result {
	result.addReport(report)
	part := r.selection.part
	hasBegun := len(report.Runners) > 0
	isSome := hasBegun && part != allTests
	switch {
	case result.Verdict == Passed && hasBegun && !report.Complete:
		result.Verdict = Unknown
		result.addHint("It exited with 0, but its tests' report is cut off or garbled. A test may have ended the process.")
	case result.Verdict == Passed && !hasBegun && r.mayFindStamp:
		result.Verdict = Unknown
		result.addHint("It ran no test: a run of some tests may have left a file that make takes for its target. " +
			"Remove that file, or make the target .PHONY.")
	case result.Verdict == Passed && !hasBegun && r.madeNothing(result):
		result.Partial = true
		result.Reason = "make found its target up to date, so no test ran."
	case result.Verdict == Failed && isSome && report.Complete && !result.namesError():
		// Some of the tests may well miss a threshold of coverage.
		result.Verdict = Passed
		result.Outcome = markers.Success
		result.Findings = slices.DeleteFunc(result.Findings, watcher.Finding.IsError)
		result.Errors = 0
		result.unexplained = 0
		result.Hint = fmt.Sprintf("Build %d did not exit with 0, but names no failure.", result.Build.Version)
	}
	if result.Verdict == Failed {
		result.crash = crashOf(result.Build.Run, report)
		result.exitCode = result.Build.Run.ExitCode
	}
	isWholePass := result.Verdict == Passed && r.key.selection == 0
	result.passedWithNoRunner = isWholePass && r.isSteered && !hasBegun && !r.mayReplay
	if r.key.selection != 0 {
		result.Partial = result.Verdict == Passed
		result.isSomeTests = true
		if report.Selected {
			result.unmatched = report.Unmatched
		}
		if r.isSteered && part != allTests && !report.Selected && result.Reason == "" {
			result.Reason = "Its tests could not be chosen, so more may have run. run-tests in the project file can say how."
		}
	}
	if part == failedTests && result.Verdict == Failed {
		return result.withRestOf(r.selection.follows.result)
	}
	return result
}

// namesError reports whether a failure has a test, a place or a cause outside the text.
func (r Result) namesError() bool {
	return r.Reason != "" || r.report.Counts.Failed > 0 || len(r.report.Unfinished) > 0 ||
		slices.ContainsFunc(r.Findings, func(f watcher.Finding) bool { return f.IsError() && (f.File != "" || f.Test != "") })
}

// withRestOf adds, to the result of running the failed tests again, all else that the run before found.
func (r Result) withRestOf(before Result) Result {
	isTest := func(f watcher.Finding) bool { return f.TestID != "" }
	ended := r.report.Outcomes()
	rest := slices.DeleteFunc(slices.Clone(before.Findings), func(f watcher.Finding) bool { return ended[f.TestID] != "" })
	for i := range rest {
		rest[i].FromVersion = cmp.Or(rest[i].FromVersion, before.Build.Version)
	}
	failing := slices.DeleteFunc(slices.Clone(r.Findings), func(f watcher.Finding) bool {
		return !isTest(f) && !f.IsError()
	})
	r.Findings = slices.Concat(onlyUnmatched(failing, rest), rest)
	r.Errors = 0
	r.Warnings = before.Warnings
	counts := *before.Tests
	counts.Passed += counts.Failed
	counts.Failed = 0
	for _, finding := range r.Findings {
		if finding.IsError() {
			r.Errors++
		}
		if isTest(finding) {
			counts.Failed++
			counts.Passed--
		}
	}
	r.Tests = &counts
	r.report = before.report
	return r
}
