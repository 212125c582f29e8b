package checks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/runners"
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

// Freshness says how sure it is that a build saw the files as they are.
type Freshness string

// Assumed is for an order of a change and a build that cannot be proved.
const (
	Confirmed Freshness = "confirmed"
	Assumed   Freshness = "assumed"
)

// A Result is one check's part of an Answer.
type Result struct {
	Name    string
	Command string
	Verdict Verdict
	// Build gave the verdict or, with Stale, is the last one. It may be nil.
	Build   *watcher.Build
	Outcome markers.Outcome // the Build's
	// Freshness is set if the result says what is wrong with the files as they are now.
	Freshness Freshness
	// Partial says that a watcher ran only some of its checks, and Remembered that an earlier run gave the pass.
	Partial    bool
	Remembered bool
	// RanAgain says why an earlier pass of the same sources did not answer.
	RanAgain string
	// Reason says why the check was skipped, or what went wrong that its output does not show.
	Reason string
	Hint   string
	// Changed is what a Stale build missed, newest first.
	Changed []string

	// Findings are the errors and warnings, of which there may be more than are listed.
	Findings []watcher.Finding
	Errors   int
	Warnings int

	// Tests is set if a test runner reported. Unfinished says that the run which failed goes on.
	Tests      *runners.Counts
	Unfinished bool
	// Running holds the tests that have begun and not ended, and Flaky those that failed and passed under this key.
	Running []string
	Flaky   []string
	// Fix is a command that mends the failure.
	Fix string

	// With Pending: Queued says that the run waits for its turn, Since is when the build under way
	// began, if one has, and Recent is its last output.
	Queued bool
	Since  time.Time
	Recent string

	run *run // that gave it, if any
	// report lacks its Failures, which are among the Findings.
	report runners.Report
	// passedWithNoRunner is for a whole run that would have reported its tests, had it run any.
	passedWithNoRunner bool
	// isSomeTests says that only some tests were asked for, and unmatched holds the values that named none.
	isSomeTests bool
	unmatched   []string
	// isHeldBack is for tests that a hook may not start, isRestless for sources that never held still,
	// and isNoWatcher for a watch command that ended with no build.
	isHeldBack  bool
	isRestless  bool
	isNoWatcher bool

	// lastEdit is no earlier than the last change to the check's sources.
	lastEdit time.Time
	// unexplained stands for the text of a failure that no diagnostic explains, or is 0.
	unexplained uint64
	// crash says how a failed run was cut short, if it was.
	crash    string
	exitCode int
	// files are those that it is true of.
	files fileSet
	// definition stands for its check's commands and their settings, whatever its name.
	definition string
	// introduced counts the errors that the asker's baseline, if there is one, lacks.
	introduced  int
	hasBaseline bool
	// hasExactBaseline says that the baseline is of the files before the conversation's first edit.
	hasExactBaseline bool
	// isAllNews says that the asker has had none of its findings.
	isAllNews bool

	showsFixes  bool
	unrevisited []watcher.Finding // earlier ones, on which a partial build is silent
	fixed       int               // against the build before
}

// weight is about what a result takes in memory, counted in ids of tests.
func (r Result) weight() int {
	const bytesOfID = 100
	weight := r.report.Counts.Passed + r.report.Counts.Failed + r.report.Counts.Skipped
	for _, finding := range r.Findings {
		weight += 1 + len(finding.Detail)/bytesOfID
	}
	return weight
}

// IsOfRun reports whether a run gave the result, and no watcher.
func (r Result) IsOfRun() bool { return r.run != nil }

// isOpen reports whether more is to come.
func (r Result) isOpen() bool { return r.Verdict == Pending || r.Unfinished }

func (r Result) hasFindings() bool { return r.Freshness != "" }

// assumeFresh takes a reason, if there is one, why the result may not be true of the files.
func (r *Result) assumeFresh(why string) {
	if why != "" {
		r.Freshness = Assumed
		r.Hint = why
	}
}

// resultOf returns what a build says, if it is true of the files.
func resultOf(build *watcher.Build, review *watcher.Review) Result {
	result := Result{
		Verdict:     Unknown,
		Build:       build,
		Outcome:     review.Outcome,
		Freshness:   Confirmed,
		Partial:     review.Partial,
		Findings:    review.Standing,
		Errors:      review.Errors,
		Warnings:    review.Warnings,
		unexplained: review.Unexplained,
		showsFixes:  review.ShowsFixes(),
		unrevisited: review.Carried,
		fixed:       review.Fixed,
	}
	switch review.Outcome {
	case markers.Success:
		result.Verdict = Passed
	case markers.Failure:
		result.Verdict = Failed
	}
	return result
}

// resultOfRun reads a run's build at once, since a remembered pass can outlive its output. A stopped run has none.
func resultOfRun(build *watcher.Build) Result {
	if build == nil {
		return Result{}
	}
	review, err := build.WholeReview()
	if err != nil {
		return Result{Verdict: Unknown, Reason: "Its output could not be read: " + err.Error()}
	}
	result := resultOf(build, review)
	result.Reason = build.Run.Trouble
	if review.Overruled > 0 {
		result.Hint = fmt.Sprintf("Build %d exited with 0, though its output shows errors.", build.Version)
	}
	return result
}

// with joins the result of another step or tool of the same command. The worse gives the verdict.
func (r Result) with(other Result) Result {
	if Compare(other.Verdict, r.Verdict) < 0 {
		return other.with(r)
	}
	if other.Freshness == Assumed {
		r.Freshness = Assumed
	}
	r.Partial = r.Partial || other.Partial
	r.Hint = cmp.Or(r.Hint, other.Hint)
	r.Findings = slices.Concat(r.Findings, other.Findings)
	r.Errors += other.Errors
	r.Warnings += other.Warnings
	r.showsFixes = r.showsFixes && other.showsFixes
	r.unrevisited = slices.Concat(r.unrevisited, other.unrevisited)
	r.fixed += other.fixed
	return r
}
