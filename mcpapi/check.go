package mcpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/inputs"
)

// The parts of a reply add up to less than the 8,000 bytes past which clients cut it.
const (
	findingsBytes, newWarningsBytes = 4500, 800
	tailLines, tailBytes            = 15, 1500
	changedFilesBytes               = 1000
	hintChars                       = 400

	maxPaths = 1000
)

// A Verdict is what check_build says of the files on disk.
type Verdict string

// Only Passed is a pass.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Unknown Verdict = "unknown"
	Pending Verdict = "pending"
	Stale   Verdict = "stale"
)

var verdicts = map[markers.Outcome]Verdict{markers.Success: Passed, markers.Failure: Failed, markers.Unknown: Unknown}

// CheckArguments are the arguments of check_build.
type CheckArguments struct {
	Paths     []string `json:"paths" help:"Only these files or folders count as inputs. Default: the whole project"`
	TimeoutMs *int     `json:"timeoutMs" min:"0" max:"3600000" help:"Default 45000"`
	Rerun     bool     `json:"rerun" help:"Have the watcher run everything again"`
}

// A CheckReply is the reply of check_build.
type CheckReply struct {
	Verdict       Verdict           `json:"verdict"`
	Version       int               `json:"version,omitempty"`
	Freshness     watcher.Freshness `json:"freshness,omitempty"`
	Partial       bool              `json:"partial,omitempty"`
	ErrorCount    *int              `json:"errorCount,omitempty"`
	WarningCount  *int              `json:"warningCount,omitempty"`
	FixedCount    int               `json:"fixedCount,omitempty"`
	Diagnostics   []watcher.Finding `json:"diagnostics,omitempty"`
	OmittedCount  int               `json:"omittedCount,omitempty"`
	HasLateOutput bool              `json:"hasLateOutput,omitempty"`
	ActiveVersion int               `json:"activeVersion,omitempty"`
	ElapsedMs     int64             `json:"elapsedMs,omitempty"`
	ChangedFiles  []string          `json:"changedFiles,omitempty"`
	LastOutcome   markers.Outcome   `json:"lastOutcome,omitempty"`
	Tail          string            `json:"tail,omitempty"`
	Hint          string            `json:"hint,omitempty"`
}

func (s *Server) checkTool() server.ServerTool {
	return tool.New("check_build", "Call this after edits: do the files on disk pass now? Waits for a build that began after the last change. "+
		"verdict is passed, failed (see diagnostics), unknown (see tail), pending (call again) or stale (no build covers the change; see hint).",
		tool.Reads, s.check)
}

func (s *Server) check(ctx context.Context, arguments CheckArguments) (reply CheckReply, err error) {
	if len(arguments.Paths) > maxPaths {
		return reply, tool.Faultf(tool.InvalidArgument, "paths takes at most %d entries. Name their folders, or leave it out.", maxPaths)
	}
	defer tool.ProgressIfSlow(ctx, s.describeWatcher)()
	called := time.Now()
	answer, err := s.config.Watcher.Check(ctx, watcher.Question{
		Paths: arguments.Paths, Timeout: milliseconds(arguments.TimeoutMs, 45*time.Second), Rerun: arguments.Rerun,
	})
	switch {
	case errors.Is(err, watcher.ErrExited):
		return reply, s.exited()
	case errors.Is(err, inputs.ErrTooLarge):
		return reply, tool.Faultf(tool.Limit, "%v", err)
	case err != nil:
		return reply, err
	}
	reply.addHint(answer.Hint)
	status := s.config.Watcher.Status()
	switch answer.Freshness {
	case watcher.Pending:
		reply.Verdict, reply.ActiveVersion = Pending, status.ActiveVersion
		reply.ElapsedMs = max(1, time.Since(cmp.Or(status.ActiveSince, called)).Milliseconds())
		reply.Tail = fitTail(s.config.Watcher.Recent(tailLines, tailBytes), tailBytes)
	case watcher.Stale:
		err = reply.describeStale(answer)
	default:
		reply.Freshness, reply.Partial = answer.Freshness, status.Rival != ""
		reply.addHint(rivalNote(status))
		err = reply.describeOutcome(answer.Build)
	}
	reply.Hint = results.FirstChars(reply.Hint, hintChars)
	return reply, err
}

func (r *CheckReply) addHint(hint string) { r.Hint = strings.TrimSpace(r.Hint + " " + hint) }

func (r *CheckReply) describeStale(answer watcher.Answer) error {
	r.Verdict, r.ChangedFiles = Stale, fitList(answer.Changed, changedFilesBytes)
	r.OmittedCount = len(answer.Changed) - len(r.ChangedFiles)
	if answer.Build == nil {
		return nil
	}
	analysis, err := answer.Build.Analyse()
	if err == nil {
		r.Version, r.LastOutcome = answer.Build.Version, analysis.Outcome
	}
	return err
}

func (r *CheckReply) describeOutcome(build *watcher.Build) error {
	review, err := build.Review()
	if err != nil {
		return err
	}
	r.Verdict, r.Version, r.FixedCount = verdicts[review.Outcome], build.Version, review.Fixed
	r.Partial, r.HasLateOutput = r.Partial || review.Partial, build.Late() != ""
	findings, errorCount := slices.Clone(review.Findings), review.Errors
	for _, carried := range review.Carried {
		if build.Preset.ForgetsFailures && carried.Severity == diagnostics.Error {
			r.Verdict, findings, errorCount = Failed, append(findings, carried), errorCount+1
		}
	}
	room := findingsBytes
	if r.Verdict == Passed {
		// Warnings that stood before are only counted, so that a pass stays small.
		findings = slices.DeleteFunc(findings, func(f watcher.Finding) bool { return !f.New && build.Version > 1 })
		room = newWarningsBytes
	}
	slices.SortStableFunc(findings, func(a, b watcher.Finding) int { return urgency(b) - urgency(a) })
	r.Diagnostics, r.ErrorCount, r.WarningCount = fitList(findings, room), &errorCount, &review.Warnings
	r.OmittedCount = errorCount + review.Warnings - len(r.Diagnostics)
	switch {
	case r.Verdict == Passed && r.OmittedCount > 0 && r.Hint == "":
		r.Hint = "get_build lists the warnings."
	case r.Verdict == Unknown && errorCount == 0:
		r.addHint("The build printed no sign of success: run it through `marker-watch-mcp mark`, or set --success-pattern.")
	case r.Verdict != Passed:
		r.addHint(fmt.Sprintf("More: get_output with version %d and start_line = outputLine.", build.Version))
	}
	if r.Verdict == Passed || errorCount > 0 && r.Verdict == Failed {
		return nil
	}
	text, err := build.Output.Text()
	if err != nil {
		return err
	}
	tail, _, err := text.Tail(tailLines, tailBytes)
	r.Tail = fitTail(strings.TrimSpace(tail), tailBytes)
	return err
}

// urgency puts errors first, and new ones first among their kind.
func urgency(finding watcher.Finding) (rank int) {
	if finding.Severity == diagnostics.Error {
		rank += 2
	}
	if finding.New {
		rank++
	}
	return rank
}
