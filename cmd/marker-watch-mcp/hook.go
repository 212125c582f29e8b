package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/results"
)

const (
	// maxHookInput leaves room for the whole of a file that the agent wrote.
	maxHookInput = 64 << 20
	// hookChars stays under the 10,000 at which Claude Code cuts a hook's output.
	hookChars = 9000
	// exitTellAgent has Claude Code show stderr to the model, and not stop.
	exitTellAgent = 2
	// editWait is how long an edit may hold the agent up for the eager checks.
	editWait = 2 * time.Second
	// projectVariable is set for hooks.
	projectVariable = "CLAUDE_PROJECT_DIR"
)

type hookEvent struct {
	Dir     string `json:"cwd"`
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	// Continuing is set when a Stop hook has already sent the agent back once.
	Continuing bool `json:"stop_hook_active"`
}

func claudeHook(line *options.Line) error {
	var event hookEvent
	if err := json.NewDecoder(io.LimitReader(os.Stdin, maxHookInput)).Decode(&event); err != nil {
		return fmt.Errorf("--hook claude reads the hook's JSON from stdin: %w", err)
	}
	if event.Continuing {
		return nil
	}
	var others []string
	if line.Watcher.Dir == "" {
		line.Watcher.Dir, others = event.Dir, sessionProject(event.Dir)
	}
	if err := startForHook(line, others); err != nil && !errors.Is(err, share.ErrNoDaemon) {
		return err
	}
	stopping := event.Name == "Stop" || event.Name == "SubagentStop"
	answers, err := checkAll(line, nil, func(daemon share.Info) mcpapi.CheckArguments {
		question := mcpapi.CheckArguments{Conversation: "hook " + event.Session, Event: mcpapi.EventEdit}
		if stopping {
			question.Event = mcpapi.EventStop
		} else if len(daemon.Command) == 0 {
			question.TimeoutMs = new(int(editWait.Milliseconds()))
		}
		return question
	}, others...)
	if exit, chosen := errors.AsType[exitError](err); chosen && errors.Is(exit.cause, share.ErrNoDaemon) {
		return nil
	} else if err != nil {
		return err
	}
	here, _ := realDir(line)
	answers = slices.DeleteFunc(answers, func(c checked) bool { return c.Verdict == mcpapi.Passed })
	report := results.FirstChars(describeAll(answers, here, false), hookChars)
	switch {
	case slices.ContainsFunc(answers, func(c checked) bool {
		return c.Verdict == mcpapi.Failed || stopping && c.LastOutcome == markers.Failure
	}):
		fmt.Fprint(os.Stderr, "The project's build is failing:\n"+report)
		return exitError{code: exitTellAgent}
	case stopping && len(answers) > 0:
		// The agent can do little about these, but the person should not take silence for a pass.
		return printJSON(struct {
			Message string `json:"systemMessage"`
		}{program + " could not confirm the build: " + report})
	}
	return nil
}

// startForHook starts the daemon of the session's project. A folder elsewhere that the agent has
// wandered into, such as a clone that it is reading, is not the user's to have run.
func startForHook(line *options.Line, session []string) error {
	agentDir := line.Watcher.Dir
	defer func() { line.Watcher.Dir = agentDir }()
	if len(session) > 0 {
		checkout := share.Checkout(session[0])
		if checkout == "" || checkout != share.Checkout(withoutSymlinks(agentDir)) {
			line.Watcher.Dir = session[0]
		}
	}
	return startIfNeeded(line)
}

// sessionProject returns where Claude Code was started, since the event's directory follows
// the agent's `cd`. An agent that has moved to a worktree has left that project's files.
func sessionProject(agentDir string) []string {
	project := os.Getenv(projectVariable)
	if !filepath.IsAbs(project) || !filepath.IsAbs(agentDir) {
		return nil
	}
	project = withoutSymlinks(project)
	if checkout := share.Checkout(withoutSymlinks(agentDir)); checkout != "" && checkout != share.Checkout(project) {
		if git, err := os.Stat(filepath.Join(checkout, ".git")); err == nil && !git.IsDir() {
			return nil
		}
	}
	return []string{project}
}
