package mcpapi

import (
	"context"
	"fmt"
	"strings"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/watcher"
)

// maxJudgedChars keeps a status quick: a longer build is not read for its outcome.
const maxJudgedChars = 1 << 20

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
}

// A BuildSummary is a build without its output.
type BuildSummary struct {
	Version      int             `json:"version"`
	DurationMs   int64           `json:"durationMs"`
	OutputLength int64           `json:"outputLength"`
	Outcome      markers.Outcome `json:"outcome,omitempty"`
}

func (s *Server) status(context.Context, struct{}) (StatusReply, error) {
	status := s.config.Watcher.Status()
	reply := StatusReply{
		State: status.State, PID: status.PID, StartedAt: timestamp(status.StartedAt), Preset: status.Preset,
		LatestCompletedVersion: status.LatestVersion, ActiveVersion: status.ActiveVersion,
		Warning: strings.TrimSpace(rivalNote(status) + " " + status.Trouble),
	}
	if build := status.Latest; build != nil {
		reply.LastCompletedAt = timestamp(build.End)
		reply.LatestVersion = &BuildSummary{Version: build.Version, DurationMs: durationMs(build), OutputLength: build.Output.Chars()}
		if reply.LatestVersion.OutputLength <= maxJudgedChars {
			if analysis, err := build.Analyse(); err == nil {
				reply.LatestVersion.Outcome = analysis.Outcome
			}
		}
	}
	if exit := status.Exit; exit != nil {
		reply.ExitCode, reply.Signal, reply.Error = exitCode(exit), exit.Signal, exit.Error
	}
	return reply, nil
}

func rivalNote(status watcher.Status) string {
	if status.Rival == "" {
		return ""
	}
	return fmt.Sprintf("Only %s is followed, not %s; give each its own server.", status.Preset, status.Rival)
}

func exitCode(exit *watcher.Exit) *int {
	if exit.Signal != "" {
		return nil
	}
	return &exit.Code
}

// describeWatcher is the progress message of a call that waits for a build.
func (s *Server) describeWatcher() string {
	switch status := s.config.Watcher.Status(); status.State {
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
	status := s.config.Watcher.Status()
	fault := exitedFault{LatestCompletedVersion: status.LatestVersion, FinalOutput: s.recent()}
	how := ""
	if exit := status.Exit; exit != nil {
		fault.ExitCode, fault.Signal = exitCode(exit), exit.Signal
		how = " (" + exit.String() + ")"
	}
	next := "Restart the server; a shared one ends with `marker-watch-mcp stop`."
	if s.config.AllowRestart {
		next = "Call restart_command."
	}
	fault.Fault = tool.Faultf(tool.Exited, "The command has exited%s, so no build will come. %s", how, next)
	return fault
}

func (s *Server) recent() string {
	return fitTail(s.config.Watcher.Recent(recentLines, s.capped(recentChars)), recentChars)
}
