package mcpapi

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi/internal/backlog"
	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/environ"
)

func (s *Server) buildTools() []server.ServerTool {
	return []server.ServerTool{
		tool.New("get_build_status",
			"What the checks are doing, and the latest build's version. Never waits, and runs nothing.",
			tool.Reads, s.status),
		tool.New("get_build",
			"A finished build with its outcome, diagnostics and output. It may predate your edits: check_build knows.",
			tool.Reads, s.getBuild),
		tool.New("debug_get_live_output", "The last raw output, in or out of builds. Use it when no build appears.",
			tool.Reads, s.liveOutput),
	}
}

func (s *Server) restartTool() server.ServerTool {
	return tool.New("restart_command",
		"Stop the watcher and start it again, for every client. Versions keep counting.", tool.Controls,
		func(ctx context.Context, none struct{}) (StatusReply, error) {
			if err := s.project.Restart(environ.FromContext(ctx)); err != nil {
				return StatusReply{}, err
			}
			return s.status(ctx, none)
		})
}

type formatArgument struct {
	Format string `json:"format" enum:"raw,text" help:"raw (default) keeps colours; text is what a terminal shows"`
}

type buildReply struct {
	Version      int                      `json:"version"`
	Check        string                   `json:"check,omitempty"`
	Label        string                   `json:"label,omitempty"`
	ExitCode     *int                     `json:"exitCode,omitempty"`
	StartedAt    string                   `json:"startedAt"`
	CompletedAt  string                   `json:"completedAt"`
	DurationMs   int64                    `json:"durationMs"`
	Outcome      markers.Outcome          `json:"outcome"`
	ErrorCount   int                      `json:"errorCount"`
	WarningCount int                      `json:"warningCount"`
	Diagnostics  []diagnostics.Diagnostic `json:"diagnostics,omitempty"`
	OmittedCount int                      `json:"omittedCount,omitempty"`
	Partial      bool                     `json:"partial,omitempty"`
	Superseded   bool                     `json:"superseded,omitempty"`
	Output       string                   `json:"output"`
	Truncated    bool                     `json:"truncated,omitempty"`
	LateOutput   string                   `json:"lateOutput,omitempty"`
	Note         string                   `json:"note,omitempty"`
}

type getBuildArguments struct {
	Version *int `json:"version" help:"Default: the latest"`
	formatArgument
}

func (s *Server) getBuild(ctx context.Context, arguments getBuildArguments) (buildReply, error) {
	build, err := s.findBuild(arguments.Version)
	if err != nil {
		return buildReply{}, err
	}
	return s.describeBuild(ctx, build, arguments.Format)
}

type noSuchBuild struct {
	tool.Fault
	OldestAvailableVersion int `json:"oldestAvailableVersion"`
	LatestCompletedVersion int `json:"latestCompletedVersion"`
}

func (s *Server) findBuild(version *int) (*watcher.Build, error) {
	if version != nil {
		if build, found := s.project.History().Build(*version); found {
			return build, nil
		}
	}
	status := s.project.History().Summary()
	fault := noSuchBuild{OldestAvailableVersion: status.OldestVersion, LatestCompletedVersion: status.LatestVersion}
	switch {
	case status.Latest == nil:
		fault.Fault = tool.Faultf(tool.InvalidArgument, "No build has finished yet. Call check_build or await_build.")
	case version == nil:
		return status.Latest, nil
	default:
		fault.Fault = tool.Faultf(tool.InvalidArgument, "Build %d is unknown or no longer kept. Ask for one from %d to %d.",
			*version, status.OldestVersion, status.LatestVersion)
	}
	return nil, fault
}

func (s *Server) describeBuild(ctx context.Context, build *watcher.Build, format string) (buildReply, error) {
	if err := s.awaitRoom(ctx, build.Output.Chars()); err != nil {
		return buildReply{}, err
	}
	review, err := build.Review()
	if err != nil {
		return buildReply{}, err
	}
	var found []diagnostics.Diagnostic
	for _, finding := range review.Standing {
		finding.Detail = "" // the output holds it
		found = append(found, finding.Diagnostic)
	}
	reply := buildReply{
		Version: build.Version, Check: build.Check, Label: build.Label,
		StartedAt: timestamp(build.Start), CompletedAt: timestamp(build.End), DurationMs: durationMs(build),
		Outcome: review.Outcome, ErrorCount: review.Errors, WarningCount: review.Warnings, Partial: review.Partial,
		Diagnostics: fitList(found, diagnosticsBytes), Superseded: build.Superseded(), LateOutput: build.Late(),
	}
	reply.OmittedCount = review.Errors + review.Warnings - len(reply.Diagnostics)
	view := build.Output.Raw()
	if format == "text" {
		text, err := build.Output.Text()
		if err != nil {
			return buildReply{}, err
		}
		view = text.View
	}
	if reply.Output, reply.Truncated, err = view.Excerpt(s.config.MaxOutputChars); err != nil {
		return buildReply{}, err
	}
	loss := build.Output.Loss()
	reply.Truncated = reply.Truncated || loss != ""
	if reply.Truncated || reply.OmittedCount > 0 {
		reply.Note = fmt.Sprintf("Cut: get_output or search_output with version %d has more.", build.Version)
	}
	if loss != "" {
		reply.Note += " Not kept: " + loss
	}
	if build.Run != nil {
		reply.ExitCode = &build.Run.ExitCode
		reply.Note = strings.TrimSpace(build.Run.Trouble + " " + reply.Note)
	}
	return reply, nil
}

// durationMs is the difference of the two times as they are shown.
func durationMs(build *watcher.Build) int64 {
	return max(0, build.End.UnixMilli()-build.Start.UnixMilli())
}

type liveArguments struct {
	TailChars *int `json:"tailChars" min:"0" max:"1000000" help:"Default: the reply cap"`
}

type liveReply struct {
	Output       string `json:"output"`
	OutputLength int64  `json:"outputLength"`
	Truncated    bool   `json:"truncated"`
}

func (s *Server) liveOutput(ctx context.Context, arguments liveArguments) (liveReply, error) {
	chars := *cmp.Or(arguments.TailChars, new(s.capped(watcher.MaxLiveChars)))
	if err := backlog.Reserve(ctx, int64(chars)); err != nil {
		return liveReply{}, err
	}
	tail, total := s.project.History().Live(chars)
	return liveReply{Output: tail, OutputLength: total, Truncated: total > int64(chars)}, nil
}
