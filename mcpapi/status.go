package mcpapi

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/environ"
)

// maxJudgedChars keeps a status quick: a longer build is not read for its outcome.
const maxJudgedChars = 1 << 20

// progressChars is how much of a check's latest line a progress message has.
const progressChars = 100

// A StatusReply is the reply of get_build_status.
type StatusReply struct {
	State                  watcher.State `json:"state"`
	PID                    int           `json:"pid"`
	StartedAt              string        `json:"startedAt"`
	Preset                 string        `json:"preset,omitempty"`
	LatestCompletedVersion int           `json:"latestCompletedVersion"`
	ActiveVersion          int           `json:"activeVersion,omitempty"`
	LastCompletedAt        string        `json:"lastCompletedAt,omitempty"`
	LatestVersion          *BuildSummary `json:"latestVersion,omitempty"`
	ExitCode               *int          `json:"exitCode,omitempty"`
	Signal                 string        `json:"signal,omitempty"`
	Error                  string        `json:"error,omitempty"`
	Warning                string        `json:"warning,omitempty"`
	// DifferingVariables name those that keep the asker from sharing the runs and watchers of another.
	DifferingVariables []string `json:"differingVariables,omitempty"`
	// Checks is nil for a watcher's command alone.
	Checks *[]CheckStatus `json:"checks,omitempty"`
}

// A CheckStatus is one check in a StatusReply.
type CheckStatus struct {
	Name    string          `json:"name"`
	Command string          `json:"command"`
	State   checks.Activity `json:"state"`
	Version int             `json:"version,omitempty"`
	Outcome markers.Outcome `json:"outcome,omitempty"`
}

// A BuildSummary is a build without its output.
type BuildSummary struct {
	Version      int             `json:"version"`
	Check        string          `json:"check,omitempty"`
	DurationMs   int64           `json:"durationMs"`
	OutputLength int64           `json:"outputLength"`
	Outcome      markers.Outcome `json:"outcome,omitempty"`
}

// An overallStatus is the status of the given watcher, or its like for a project without one, with the builds'.
type overallStatus struct {
	watcher.Status
	watcher.Summary
	// ActiveVersion is 0 unless a build is under way.
	ActiveVersion int
}

func (s *Server) overallStatus() (status overallStatus) {
	status.Status = watcher.Status{
		State: watcher.Idle, PID: os.Getpid(), StartedAt: s.startedAt, AwaitedMarker: "the end of a run",
	}
	if w := s.project.Watcher(); w != nil {
		status.Status = w.Status()
	}
	status.Summary = s.project.History().Summary()
	if len(status.Open) > 0 && status.Exit == nil {
		status.State = watcher.Running
		status.ActiveVersion = status.LatestVersion + 1
	}
	return status
}

func (s *Server) status(ctx context.Context, _ struct{}) (StatusReply, error) {
	status := s.overallStatus()
	reply := StatusReply{
		State: status.State, PID: status.PID, StartedAt: timestamp(status.StartedAt), Preset: status.Preset,
		LatestCompletedVersion: status.LatestVersion, ActiveVersion: status.ActiveVersion,
		Warning: strings.TrimSpace(rivalNote(status) + " " + status.Trouble),
	}
	if build := status.Latest; build != nil {
		reply.LastCompletedAt = timestamp(build.End)
		reply.LatestVersion = &BuildSummary{
			Version: build.Version, Check: build.Check, DurationMs: durationMs(build),
			OutputLength: build.Output.Chars(), Outcome: quickOutcome(build),
		}
	}
	if exit := status.Exit; exit != nil {
		reply.ExitCode = exitCode(exit)
		reply.Signal = exit.Signal
		reply.Error = exit.Error
	}
	s.addChecks(&reply, environ.FromContext(ctx))
	return reply, nil
}

func (s *Server) addChecks(reply *StatusReply, env environ.Env) {
	all, err := s.project.Overview(env)
	if err != nil {
		reply.Error = err.Error()
	}
	rows := []CheckStatus{}
	var differing []string
	for _, check := range all {
		row := CheckStatus{Name: check.Name, Command: results.FirstChars(check.Command, commandChars), State: check.Activity}
		if build, found := s.project.History().Before(math.MaxInt, s.project.Root(), check.Name); found {
			row.Version = build.Version
			row.Outcome = quickOutcome(build)
		}
		rows = append(rows, row)
		differing = append(differing, check.OtherVariables...)
	}
	slices.Sort(differing)
	reply.DifferingVariables = fitList(slices.Compact(differing), changedFilesBytes)
	if !s.config.HasOnlyAWatcher {
		reply.Checks = &rows
	}
}

func quickOutcome(build *watcher.Build) markers.Outcome {
	if build.Output.Chars() > maxJudgedChars {
		return ""
	}
	review, err := build.Review()
	if err != nil {
		return ""
	}
	return review.Outcome
}

func rivalNote(status overallStatus) string {
	if status.Rival == "" {
		return ""
	}
	return fmt.Sprintf("Only %s is followed, not %s; give each a check of its own.", status.Preset, status.Rival)
}

func exitCode(exit *watcher.Exit) *int {
	if exit.Signal != "" {
		return nil
	}
	return &exit.Code
}

// describeChecks is the progress message of a call that waits for a build.
func (s *Server) describeChecks(project *checks.Project, env environ.Env) string {
	if project == s.project && s.config.HasOnlyAWatcher {
		return describeWatcher(s.overallStatus())
	}
	all, _ := project.Overview(env)
	var busy []string
	for _, check := range all {
		if check.Activity == checks.Running || check.Activity == checks.Queued {
			line := results.FirstChars(check.LatestLine, progressChars)
			busy = append(busy, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", check.Name, check.Activity, line), ": "))
		}
	}
	return cmp.Or(strings.Join(busy, "\n"), "looking at the files")
}

func describeWatcher(status overallStatus) string {
	switch status.State {
	case watcher.Running:
		return fmt.Sprintf("build %d is running", status.ActiveVersion)
	case watcher.Idle:
		return fmt.Sprintf("idle after build %d", status.LatestVersion)
	case watcher.Starting:
		return "waiting for the first build"
	}
	return "the command has exited"
}

type exitedFault struct {
	tool.Fault
	ExitCode               *int   `json:"exitCode,omitempty"`
	Signal                 string `json:"signal,omitempty"`
	LatestCompletedVersion int    `json:"latestCompletedVersion"`
	FinalOutput            string `json:"finalOutput"`
}

func (s *Server) exited() exitedFault {
	status := s.overallStatus()
	fault := exitedFault{LatestCompletedVersion: status.LatestVersion, FinalOutput: s.recent()}
	how := ""
	if exit := status.Exit; exit != nil {
		fault.ExitCode = exitCode(exit)
		fault.Signal = exit.Signal
		how = " (" + exit.String() + ")"
	}
	next := "Restart the server; a shared one ends with `marker-watch-mcp stop`."
	if s.config.AllowRestart {
		next = "Call restart_command."
	}
	if exit := status.Exit; exit == nil {
		fault.Fault = tool.Faultf(tool.Exited, "The server is ending, so no build will come.")
		return fault
	} else if status.Latest == nil && !exit.Stopped {
		next += " A command that checks once and ends is given with --run, not after --."
	}
	fault.Fault = tool.Faultf(tool.Exited, "The command has exited%s, so no build will come. %s", how, next)
	return fault
}

func (s *Server) recent() string {
	return fitTail(s.project.History().Recent(recentLines, s.capped(recentChars)), recentChars)
}
