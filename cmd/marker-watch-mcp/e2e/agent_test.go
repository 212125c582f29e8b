package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A reply has the fields of all the tools, spelt as the contract has them.
type reply struct {
	text    string
	isError bool

	Error, Code, State, Signal, Preset, Output, Outcome, Status, ID, Note, Warning string
	StartedAt, CompletedAt, FinalOutput, RecentOutput, AwaitedMarker, LateOutput   string
	Verdict, Freshness, Hint, Tail, LastOutcome, Content, Diff                     string

	PID, Version, ActiveVersion, LatestCompletedVersion, OldestAvailableVersion int
	AfterVersion, OutputLength, ErrorCount, WarningCount, FixedCount            int
	OmittedCount, DaemonPID                                                     int
	ExitCode                                                                    *int
	Truncated, Superseded, Partial                                              bool
	ChangedFiles                                                                []string
	Diagnostics                                                                 []diagnostic
	Result, LatestVersion                                                       *reply
	Check                                                                       string
	Queued, Remembered                                                          bool
	Name, Reason, RanAgain                                                      string
	Dir                                                                         string
	IntroducedCount                                                             *int
	Checks                                                                      []reply
	Daemons                                                                     []reply

	RunExitCode    int    `json:"exit_code"`
	ExecutionID    int    `json:"execution_id"`
	StdoutTail     string `json:"stdout_tail"`
	StderrTail     string `json:"stderr_tail"`
	StdoutLines    int    `json:"stdout_total_lines"`
	TruncationNote string `json:"truncation_note"`
	OutputFile     string `json:"output_file"`
	TotalLines     int    `json:"total_lines"`
	TotalMatches   int    `json:"total_matches"`
	NextStartLine  int    `json:"next_start_line"`
	NextStartByte  int    `json:"next_start_byte"`
	Matches        []struct {
		Line int `json:"line_number"`
	}
	Targets []struct {
		Name string
		Tool string `json:"tool_name"`
	}
}

type diagnostic struct {
	File, Severity, Message, Code, Test, Check string
	Contains                                   string // in expected files
	Line, Column, OutputLine                   int
	Preexisting                                bool
	New                                        bool
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500q", err, text)
	}
	return value
}

// An agent is a client of the official Go SDK.
type agent struct {
	testing.TB
	*mcp.ClientSession
	client                *mcp.Client
	server                *exec.Cmd
	progress              chan string
	toolChanges, newBuild chan struct{}
}

const handshakeVersion, newestVersion = "2025-11-25", "2026-07-28"

func (p *project) connect(arguments ...string) *agent {
	return p.connectAs(handshakeVersion, arguments...)
}

func (p *project) connectAs(version string, arguments ...string) *agent {
	p.Helper()
	command := p.command(binary, append([]string{"--log-level=ERROR"}, arguments...)...)
	command.Stderr = os.Stderr
	if slices.Contains(arguments, "--share") {
		command.Stderr = nil // it says why its daemon ended
	}
	return p.connectTo(command, version)
}

func (p *project) connectTo(command *exec.Cmd, version string) *agent {
	p.Helper()
	a := connectOver(p, &mcp.CommandTransport{Command: command}, version)
	a.server = command
	return a
}

func connectOver(t testing.TB, transport mcp.Transport, version string) *agent {
	t.Helper()
	a := &agent{TB: t, progress: make(chan string, 1000), toolChanges: make(chan struct{}, 1000), newBuild: make(chan struct{}, 1000)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { a.progress <- r.Params.Message },
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { a.toolChanges <- struct{}{} },
		ResourceUpdatedHandler:      func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { a.newBuild <- struct{}{} },
	})
	a.client = client
	var err error
	if a.ClientSession, err = client.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func (a *agent) try(ctx context.Context, params *mcp.CallToolParams) (r reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	result, err := a.CallTool(ctx, params)
	if err != nil {
		return r, err
	}
	r.text, r.isError = result.Content[0].(*mcp.TextContent).Text, result.IsError
	if result.StructuredContent == nil {
		return r, fmt.Errorf("no structuredContent beside %.200s", r.text)
	}
	err = json.Unmarshal([]byte(r.text), &r)
	return r, err
}

// request takes the arguments as the inside of a JSON object, with Sprintf's verbs.
func request(tool, arguments string, values ...any) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage("{" + fmt.Sprintf(arguments, values...) + "}")}
}

func (a *agent) call(tool, arguments string, values ...any) reply {
	a.Helper()
	r, err := a.try(a.Context(), request(tool, arguments, values...))
	if err != nil || r.isError {
		a.Fatalf("%s: %v %s", tool, err, r.text)
	}
	return r
}

func (a *agent) fault(code, tool, arguments string, values ...any) reply {
	a.Helper()
	r, err := a.try(a.Context(), request(tool, arguments, values...))
	if err != nil || !r.isError || r.Code != code {
		a.Fatalf("%s: want %s, got %v %.1000s", tool, code, err, r.text)
	}
	return r
}

// begin returns once the server is at work on the call, which its first progress shows.
func (a *agent) begin(ctx context.Context, params *mcp.CallToolParams) <-chan reply {
	a.Helper()
	for len(a.progress) > 0 {
		<-a.progress
	}
	params.SetProgressToken(params.Name)
	answered := make(chan reply, 1)
	go func() {
		r, err := a.try(ctx, params)
		if err != nil {
			r.Error = err.Error()
		}
		answered <- r
	}()
	receive(a, "progress", a.progress)
	return answered
}

func (a *agent) build(version int) reply {
	a.Helper()
	return a.call("await_build", `"afterVersion":%d,"timeoutMs":80000`, version-1)
}

func (a *agent) verdict(want string) reply {
	a.Helper()
	r := a.call("check_build", `"timeoutMs":80000`)
	if r.Verdict != want {
		a.Fatalf("want %s, got %s\nafter:\n%s", want, r.text, a.call("debug_get_live_output", `"tailChars":1500`).Output)
	}
	return r
}

func (a *agent) awaitState(state string) {
	a.Helper()
	eventually(a, "state "+state, func() bool { return a.call("get_build_status", "").State == state })
}

func (a *agent) awaitOutput(ending string) {
	a.Helper()
	eventually(a, "output "+ending, func() bool { return a.call("debug_get_live_output", `"tailChars":%d`, len(ending)).Output == ending })
}

func (a *agent) toolNames() (names []string) {
	for _, tool := range must(a.ListTools(a.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

// withPuppet starts a server around a puppet.
func (p *project) withPuppet(flags ...string) (*agent, puppet) {
	p.Helper()
	w := p.puppet()
	return p.connect(slices.Concat(flags, puppetCommand)...), w
}
