// Package verdict decides what is said of the files on disk: a build's outcome,
// whether a watcher is believed, a check's verdict, and that of several checks.
// Every function is pure. Other packages gather the facts, and act on the result.
package verdict

import (
	"slices"

	"marker-watch-mcp/markers"
)

// A Verdict is what is known of the files on disk. Only Passed is a pass.
type Verdict string

// Skipped is said of single checks only.
const (
	Failed  Verdict = "failed"
	Stale   Verdict = "stale"
	Pending Verdict = "pending"
	Unknown Verdict = "unknown"
	Passed  Verdict = "passed"
	Skipped Verdict = "skipped"
)

var worstFirst = []Verdict{Failed, Stale, Pending, Unknown, Passed, Skipped}

// Compare orders verdicts from the worst to the best.
func Compare(a, b Verdict) int { return slices.Index(worstFirst, a) - slices.Index(worstFirst, b) }

// Join returns the verdict of several checks. It is partial if some were skipped or, with
// leftOut, not asked at all. Where none ran, nothing is known.
func Join(verdicts []Verdict, leftOut bool) (joined Verdict, partial bool) {
	if len(verdicts) == 0 {
		return Unknown, false
	}
	if joined = slices.MinFunc(verdicts, Compare); joined == Skipped {
		return Unknown, false
	}
	return joined, joined == Passed && (leftOut || slices.Contains(verdicts, Skipped))
}

// Of returns a check's verdict, given the outcome of its newest build and any doubt that nothing has settled.
func Of(outcome markers.Outcome, doubt Doubt) Verdict {
	switch {
	case doubt.concernsTheResult():
		return Unknown
	case doubt.Reason != NoDoubt:
		return Stale
	case outcome == markers.Success:
		return Passed
	case outcome == markers.Failure:
		return Failed
	}
	return Unknown
}

// Evidence is all that a watcher's build shows of how it went.
type Evidence struct {
	// Printed is the outcome of the build's own text.
	Printed markers.Outcome
	// LateErrors says that errors came after its end line.
	LateErrors bool
	// CarriesErrors says that it was silent on earlier errors, and its tool is one that forgets them.
	CarriesErrors bool
}

// Outcome weighs the evidence. Every tool that shows a build's outcome shows this one.
func Outcome(e Evidence) markers.Outcome {
	switch {
	case e.CarriesErrors:
		return markers.Failure
	case e.LateErrors && e.Printed == markers.Success:
		return markers.Unknown
	}
	return e.Printed
}

// StandsWithoutRun reports whether a believed watcher's verdict needs no run. After a run has
// failed, only a run can show that to be mended: the watcher may never have seen the failure.
func StandsWithoutRun(watcher Verdict, lastRunFailed bool) bool {
	return watcher == Failed || watcher == Passed && !lastRunFailed
}

// Contradicts reports whether a run shows a watcher's state to be wrong. A pass from before a
// change that the watcher is not expected to follow is only old. A failure that it keeps is wrong.
func Contradicts(run, watcher markers.Outcome, doubt Doubt) bool {
	if run == markers.Success {
		return watcher == markers.Failure
	}
	return watcher == markers.Success && (doubt.Reason == NoDoubt || doubt.Reason == NoBuild)
}
