package mcpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

// MakeConfig says how a Makefile's targets are offered and run.
type MakeConfig struct {
	File       *makefile.File
	Dir        string
	Selection  makefile.Selection
	Runner     *makefile.Runner
	ToolPrefix string
	// Timeout limits a run. After ReplyWithin, unless 0, a call answers while the run goes on.
	Timeout, ReplyWithin time.Duration
	// TailLines is how many lines of each stream a reply carries; 0 is all.
	TailLines int
}

func (s *Server) makeTools() []server.ServerTool {
	return []server.ServerTool{
		tool.New("list_available_targets", "The Makefile's targets that can be run, with their tools' names.",
			tool.Reads, s.listTargets),
		tool.New("run_target", "Run any target that list_available_targets names.", tool.Runs, s.runTarget),
		tool.New("await_execution", "Go on waiting for a run that answered `running`, or cancel it.",
			tool.Controls, s.awaitExecution),
	}
}

type runArguments struct {
	Variables      map[string]scalar `json:"variables" help:"Make variables, NAME: value"`
	AdditionalArgs string            `json:"additional_args" help:"NAME=value, -j N, -k, -B, -s, -n"`
	DryRun         bool              `json:"dry_run" help:"make -n"`
	Timeout        *float64          `json:"timeout" min:"0.001" max:"86400" help:"Seconds"`
}

// A scalar is a string, which models often write as a bare number or boolean.
type scalar string

func (s *scalar) UnmarshalJSON(value []byte) error {
	if strings.IndexByte(`"{[n`, value[0]) < 0 {
		*s = scalar(value)
		return nil
	}
	return json.Unmarshal(value, (*string)(s))
}

type runTargetArguments struct {
	Target string `json:"target" required:"yes" help:"The target's name, or its tool's"`
	runArguments
}

func (s *Server) runTarget(ctx context.Context, arguments runTargetArguments) (runReply, error) {
	config := s.config.Make
	current := s.targetsFor(ctx)
	if current.err != nil {
		return runReply{}, current.err
	}
	target, err := config.Selection.Lookup(current.file, current.targetMeant(arguments.Target))
	if err != nil {
		return runReply{}, tool.Faultf(tool.InvalidArgument, "%.2000s", err)
	}
	request := makefile.Request{
		Target: target.Name, Variables: map[string]string{}, AdditionalArgs: arguments.AdditionalArgs,
		DryRun: arguments.DryRun, Timeout: config.Timeout, Env: environ.FromContext(ctx),
	}
	for name, value := range arguments.Variables {
		request.Variables[name] = string(value)
	}
	if arguments.Timeout != nil {
		request.Timeout = time.Duration(*arguments.Timeout * float64(time.Second))
	}
	execution, err := config.Runner.Start(request)
	switch {
	case errors.Is(err, makefile.ErrRefused):
		return runReply{}, tool.Faultf(tool.InvalidArgument, "%.2000s", err)
	case errors.Is(err, makefile.ErrBusy):
		return runReply{}, tool.Faultf(tool.Limit, "%v", err)
	case err != nil:
		return runReply{}, err
	}
	s.lastTargetRun.Store(new(time.Now()))
	s.waitForRun(ctx, execution)
	if ctx.Err() != nil {
		execution.Cancel()
		<-execution.Done()
	}
	return s.describeRun(ctx, execution)
}

type awaitExecutionArguments struct {
	ExecutionID int  `json:"execution_id" required:"yes" help:"From the run's reply"`
	Cancel      bool `json:"cancel" help:"Stop the run and all that it started"`
}

func (s *Server) awaitExecution(ctx context.Context, arguments awaitExecutionArguments) (runReply, error) {
	execution, err := s.findExecution(&arguments.ExecutionID)
	if err != nil {
		return runReply{}, err
	}
	if arguments.Cancel {
		execution.Cancel()
		<-execution.Done()
	}
	s.waitForRun(ctx, execution)
	return s.describeRun(ctx, execution)
}

func (s *Server) waitForRun(ctx context.Context, execution *makefile.Execution) {
	begun := false
	defer tool.Progress(ctx, func() string {
		state := execution.State()
		line := ""
		status := state.Status
		switch {
		case !begun:
			begun = true
			status = "started"
		case status == "running":
			line = results.FirstChars(cmp.Or(execution.LatestLine(), state.Trouble), 200)
		}
		return strings.TrimSuffix(fmt.Sprintf("make %s %s: %s", execution.Target, status, line), ": ")
	})()
	if within := s.config.Make.ReplyWithin; within > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, within)
		defer cancel()
	}
	select {
	case <-execution.Done():
	case <-ctx.Done():
	}
}

type runReply struct {
	Target           string                   `json:"target"`
	Command          string                   `json:"command"`
	Status           makefile.Status          `json:"status"`
	ExitCode         *int                     `json:"exit_code,omitempty"`
	DurationMs       int64                    `json:"duration_ms"`
	ExecutionID      int                      `json:"execution_id"`
	Diagnostics      []diagnostics.Diagnostic `json:"diagnostics,omitempty"`
	OmittedCount     int                      `json:"omitted_count,omitempty"`
	StdoutTail       string                   `json:"stdout_tail"`
	StderrTail       string                   `json:"stderr_tail"`
	StdoutTotalLines int                      `json:"stdout_total_lines"`
	StdoutTotalChars int64                    `json:"stdout_total_chars"`
	StderrTotalLines int                      `json:"stderr_total_lines"`
	StderrTotalChars int64                    `json:"stderr_total_chars"`
	TruncationNote   string                   `json:"truncation_note,omitempty"`
	OutputFile       string                   `json:"output_file,omitempty"`
	Note             string                   `json:"note,omitempty"`
}

func (s *Server) describeRun(ctx context.Context, execution *makefile.Execution) (runReply, error) {
	if err := s.awaitRoom(ctx, execution.Stdout.Chars()+execution.Stderr.Chars()); err != nil {
		return runReply{}, err
	}
	state := execution.State()
	reply := runReply{
		Target: execution.Target, Command: execution.Command, Status: state.Status, DurationMs: state.Duration.Milliseconds(),
		ExecutionID: execution.ID, OutputFile: execution.OutputFile, Note: state.Trouble,
		StdoutTotalChars: execution.Stdout.Chars(), StderrTotalChars: execution.Stderr.Chars(),
	}
	if state.Status == "running" {
		reply.Note = strings.TrimSpace(
			fmt.Sprintf("Still running: call await_execution with execution_id %d. %s", execution.ID, state.Trouble))
	} else {
		report, err := execution.Diagnostics()
		if err != nil {
			return reply, err
		}
		reply.ExitCode = &state.ExitCode
		reply.Diagnostics = fitList(report.Diagnostics, diagnosticsBytes)
		reply.OmittedCount = report.Errors + report.Warnings - len(reply.Diagnostics)
	}
	// The streams share the cap: stderr gets at least half, and stdout what it leaves.
	room := s.config.MaxOutputChars
	stderr, err := s.tailOf(execution.Stderr, room-int(min(reply.StdoutTotalChars, int64(room/2))))
	if err != nil {
		return reply, err
	}
	if room > 0 {
		room = max(1, room-results.CountChars([]byte(stderr.text)))
	}
	stdout, err := s.tailOf(execution.Stdout, room)
	reply.StdoutTail = stdout.text
	reply.StdoutTotalLines = stdout.lines
	reply.StderrTail = stderr.text
	reply.StderrTotalLines = stderr.lines
	if stdout.cut || stderr.cut {
		reply.TruncationNote = fmt.Sprintf("Only the end is shown. For the rest "+
			"call get_output or search_output with execution_id %d and a stream.", execution.ID)
	}
	if loss := execution.Stdout.Loss() + execution.Stderr.Loss(); loss != "" {
		reply.TruncationNote = strings.TrimSpace(reply.TruncationNote + " Not kept: " + loss)
	}
	return reply, err
}

type streamTail struct {
	text  string
	lines int
	cut   bool
}

func (s *Server) tailOf(output *results.Output, maxChars int) (tail streamTail, err error) {
	text, err := output.Text()
	if err == nil {
		tail.lines = text.Lines()
		tail.text, tail.cut, err = text.Tail(s.config.Make.TailLines, maxChars)
	}
	return tail, err
}
