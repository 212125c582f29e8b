package checks

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/runners"
)

// Only what was seen to fail before is excused: a test by its id, and another error by its file, its message
// and the text of its line.

const (
	// A code above usualFailureCode and the baseline's is a new failure. tsc gives 1 or 2 for the same errors.
	usualFailureCode = 2
	// leastCrashCode is timeout(1)'s. The codes above it are for a program that did not start, or got a signal.
	leastCrashCode = 124
)

func (r Result) unlistedErrors() int { return r.Errors - watcher.CountErrors(r.Findings) }

// crashOf describes a failed run that did not come to its own end, or returns "".
func crashOf(ended *watcher.RunResult, report runners.Report) string {
	running := ""
	if len(report.Running) > 0 {
		running = " Under way: " + listSome(slices.Sorted(slices.Values(report.Running))) + "."
	}
	switch {
	case ended.Trouble != "":
		return ended.Trouble + running
	case ended.ExitCode >= leastCrashCode && ended.ExitCode != min(report.Counts.Failed, 255): // mocha counts
		return fmt.Sprintf("It exited with %d.%s", ended.ExitCode, running)
	case len(report.Runners) > 0 && !report.Complete:
		return "Its tests did not come to their end." + running
	}
	return ""
}

// excuse marks the findings that a baseline holds, and counts the other errors. A nil one excuses nothing.
func (b *baseline) excuse(r *Result) {
	r.hasBaseline = b != nil
	if b == nil {
		b = &baseline{}
	}
	r.introduced = max(0, r.unlistedErrors())
	for i, isIntroduced := range b.lacks(r.Findings, r.files) {
		r.Findings[i].Preexisting = !isIntroduced
		if isIntroduced && r.Findings[i].IsError() {
			r.introduced++
		}
	}
	isNewText := r.unexplained != 0 && r.unexplained != b.unexplained
	switch {
	case r.introduced > 0:
	case r.crash != "" && r.crash != b.crash:
		r.introduced = 1
		r.Reason = cmp.Or(r.Reason, r.crash)
	case isNewText:
		r.introduced = 1
	case r.exitCode > max(b.exitCode, usualFailureCode):
		r.introduced = 1
		r.Reason = cmp.Or(r.Reason, fmt.Sprintf("It exited with %d, and before with %d.", r.exitCode, b.exitCode))
	}
}

// lacks reports, for each finding, whether the baseline has no such one in its file, or in one that was renamed to it.
func (b *baseline) lacks(findings []watcher.Finding, now fileSet) []bool {
	current := withSources(findings)
	old := withSources(b.findings)
	isLacking := watcher.Unmatched(current, old)
	var left []watcher.Finding
	for _, finding := range onlyUnmatched(old, current) {
		if isOnlyIn(b.files, now, fileOf(finding)) {
			left = append(left, withoutFile(finding))
		}
	}
	if len(left) == 0 {
		return isLacking
	}
	var arrived []watcher.Finding
	var places []int
	for i, finding := range current {
		if isLacking[i] && isOnlyIn(now, b.files, fileOf(finding)) {
			arrived = append(arrived, withoutFile(finding))
			places = append(places, i)
		}
	}
	for i, isUnmatched := range watcher.Unmatched(arrived, left) {
		isLacking[places[i]] = isUnmatched
	}
	return isLacking
}

func isOnlyIn(some, others fileSet, file string) bool {
	return some != nil && others != nil && file != "" && some.Has(file) && !others.Has(file)
}

// withSources returns copies that match only if their lines of source do.
func withSources(findings []watcher.Finding) []watcher.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Code += fmt.Sprint(" ", findings[i].Source)
	}
	return findings
}

// fileOf returns a test's own file, and otherwise that of the error.
func fileOf(finding watcher.Finding) string {
	file, _ := runners.SplitID(finding.TestID)
	return cmp.Or(file, finding.File)
}

func withoutFile(finding watcher.Finding) watcher.Finding {
	name := path.Base(finding.File)
	finding.Message = strings.NewReplacer(finding.File, "", name, "").Replace(finding.Message)
	finding.File = ""
	_, finding.TestID = runners.SplitID(finding.TestID)
	return finding
}

// keptFromRunning returns what of a check did not run because of a failure that was there before.
func keptFromRunning(d definition, result Result, needs []Result) (steps []discover.NotChecked) {
	const why = "It did not run, because of a failure in %s that was there before."
	add := func(what, check string) {
		steps = append(steps, discover.NotChecked{What: what, Why: fmt.Sprintf(why, check)})
	}
	failedNeed := slices.IndexFunc(needs, Result.HasOnlyOldErrors)
	hasRunner := len(result.report.Runners) > 0
	switch {
	case result.Verdict == Skipped && d.spec.Reason == "" && failedNeed >= 0:
		add(result.Command, needs[failedNeed].Name)
	case !result.HasOnlyOldErrors() || !result.IsOfRun() || result.Unfinished:
	case hasRunner && !result.report.Complete, result.crash != "":
		add("the rest of "+result.Command, result.Name)
	case len(result.report.Unfinished) > 0:
		for _, file := range result.report.Unfinished {
			add("tests in "+file, result.Name)
		}
	case !hasRunner && d.testing() == discover.Tests && !slices.ContainsFunc(result.Findings, isOfTest):
		add("tests of "+result.Command, result.Name)
	case d.hasSteps():
		add("any later step of "+result.Command, result.Name)
	}
	return steps
}

func isOfTest(finding watcher.Finding) bool { return finding.Test != "" }

// HasOnlyOldErrors reports whether the check failed, and the baseline excuses all of that.
func (r Result) HasOnlyOldErrors() bool { return r.Verdict == Failed && r.introduced == 0 }
