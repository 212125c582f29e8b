package checks

import (
	"cmp"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/verdict"
)

// RecentLines and RecentChars bound Result.Recent.
const RecentLines, RecentChars = 15, 1500

// A Question asks whether the files pass as they are now.
type Question struct {
	// Checks names those to ask, besides the ones that they need. Empty means all.
	Checks []string
	// OnlyEager leaves out the checks that are not eager.
	OnlyEager bool
	// Paths, if given, are a watcher's only inputs. A run checks everything.
	Paths   []string
	Timeout time.Duration
	// NeedsRun takes no watcher's word where there is a run. Rerun takes no remembered pass either.
	NeedsRun, Rerun bool
	// Conversation names the asker. Findings are new or fixed against the last answer that it got.
	Conversation string

	unattended bool
}

// A Result is one check's part of an Answer.
type Result struct {
	Name, Command string
	Verdict       verdict.Verdict
	// Build gave the verdict or, with Stale, is the last one. It may be nil.
	Build     *watcher.Build
	Outcome   markers.Outcome // the Build's
	Freshness watcher.Freshness
	// Partial says that a watcher ran only some of its checks, and Remembered that an earlier run gave the pass.
	Partial, Remembered bool
	// Reason says why the check was skipped, or what went wrong that its output does not show.
	Reason, Hint string
	// Changed is what a Stale build missed, newest first.
	Changed []string

	// Findings are the errors and warnings, of which there may be more than are listed.
	Findings         []watcher.Finding
	Errors, Warnings int

	// With Pending: Queued says that the run waits for its turn, Since is when the build under way
	// began, if one has, and Recent is its last output.
	Queued bool
	Since  time.Time
	Recent string

	// lastEdit is no earlier than the last change to the check's inputs.
	lastEdit time.Time
	// unexplained stands for the text of a failure that no diagnostic explains, or is 0.
	unexplained uint64
	// introduced counts the errors that the asker's baseline, if there is one, lacks.
	introduced  int
	hasBaseline bool

	showsFixes  bool
	unrevisited []watcher.Finding // earlier ones, on which a partial build is silent
	fixed       int               // against the build before
	deliver     func()            // is called if an asker gets this result
}

// hasFindings reports whether the result says what is wrong with the files as they are now.
func (r Result) hasFindings() bool {
	return r.Freshness == watcher.Confirmed || r.Freshness == watcher.Assumed
}

// describe fills in what some builds show. The first gives the outcome.
func (r *Result) describe(builds ...*watcher.Build) error {
	r.Build, r.showsFixes = builds[0], true
	for i, build := range builds {
		review, err := build.Review()
		if err != nil {
			return err
		}
		if i == 0 {
			r.Outcome = review.Outcome
		}
		r.Findings = append(r.Findings, review.Standing...)
		r.Errors, r.Warnings, r.fixed = r.Errors+review.Errors, r.Warnings+review.Warnings, r.fixed+review.Fixed
		r.Partial, r.showsFixes = r.Partial || review.Partial, r.showsFixes && review.ShowsFixes()
		r.unrevisited = append(r.unrevisited, review.Carried...)
	}
	// A remembered pass may have lost its output, but a failure is always its check's newest.
	if r.Outcome != markers.Failure || r.Errors > 0 {
		return nil
	}
	text, err := r.Build.Output.Text()
	if err == nil {
		r.unexplained, err = text.Fingerprint()
	}
	return err
}

// An Answer is what all the checks that were asked come to.
type Answer struct {
	Verdict verdict.Verdict
	// Partial says that a pass leaves something unchecked.
	Partial bool
	Results []Result
	// Worst is the result that the verdict comes from.
	Worst Result
	// Findings are those of all the checks, each once.
	Findings                []watcher.Finding
	Errors, Warnings, Fixed int
	// Introduced counts the errors that the conversation's baseline lacks. HasBaseline says that it has one.
	Introduced  int
	HasBaseline bool
	// LastEdit is no earlier than the last change to an input.
	LastEdit time.Time
	// HasNoChecks says that the project has none at all.
	HasNoChecks bool
	// FirstLook says that this conversation has had no answer from some check, so that all its warnings are news.
	FirstLook bool
	// Problems name the manifests that could not be read.
	Problems []string
	// NotChecked names the steps that were left out.
	NotChecked []discover.NotChecked
}

func join(results []Result, leftOut bool) Answer {
	answer := Answer{Results: results}
	var verdicts []verdict.Verdict
	listed := map[diagnostics.Diagnostic]string{}
	for _, result := range results {
		verdicts, answer.Partial = append(verdicts, result.Verdict), answer.Partial || result.Partial
		answer.Errors, answer.Warnings = answer.Errors+result.Errors, answer.Warnings+result.Warnings
		answer.Introduced, answer.LastEdit = answer.Introduced+result.introduced, later(answer.LastEdit, result.lastEdit)
		for _, finding := range result.Findings {
			same := finding.Diagnostic
			same.OutputLine, same.Printed = 0, ""
			switch first, seen := listed[same]; {
			case !seen || first == result.Name:
				finding.Check, listed[same] = result.Name, result.Name
				answer.Findings = append(answer.Findings, finding)
			case same.Severity == diagnostics.Error:
				if answer.Errors--; !finding.Preexisting {
					answer.Introduced--
				}
			default:
				answer.Warnings--
			}
		}
	}
	var incomplete bool
	answer.Verdict, incomplete = verdict.Join(verdicts, leftOut)
	if answer.Partial = answer.Partial || incomplete; len(results) > 0 {
		answer.Worst = slices.MinFunc(results, func(a, b Result) int {
			return cmp.Or(verdict.Compare(a.Verdict, b.Verdict), min(b.introduced, 1)-min(a.introduced, 1))
		})
	}
	answer.HasBaseline = slices.ContainsFunc(results, func(r Result) bool {
		return r.hasBaseline && r.Verdict == answer.Verdict
	})
	return answer
}
