package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"marker-watch-mcp/watcher/disk"
)

const (
	// maxInput leaves room for the whole of a file that the agent wrote.
	maxInput = 64 << 20
	// margin is the part of a client's limit that is kept for starting, scanning and answering.
	margin = 5 * time.Second
)

// A Step is the point of a conversation at which a hook runs.
type Step int

// Nothing is for an event that calls for no answer.
const (
	Nothing Step = iota
	Begin
	BeforeCheck
	AfterEdit
	BeforeStop
)

// An Event is one run of a hook.
type Event struct {
	Step    Step
	Session string
	// Dir is the agent's folder, and Project the one where the client was started. Either may be empty.
	Dir, Project string
	// Patience is how long the hook may wait, if its entry gives no time.
	Patience time.Duration

	dialect   dialect
	name      string
	arguments json.RawMessage
}

type input struct {
	Name      string          `json:"hook_event_name"`
	Dir       string          `json:"cwd"`
	Session   string          `json:"session_id"`
	Source    string          `json:"source"`
	Tool      string          `json:"tool_name"`
	Arguments json.RawMessage `json:"tool_input"`
	Timestamp json.RawMessage `json:"timestamp"`
	// Workspace is where Codex was started, when a command runs elsewhere.
	Workspace string `json:"workspace_cwd"`
	// Continuing is set when a hook has already sent the agent back once.
	Continuing bool `json:"stop_hook_active"`

	// The rest is Cursor's.
	CursorVersion string   `json:"cursor_version"`
	Conversation  string   `json:"conversation_id"`
	Roots         []string `json:"workspace_roots"`
	Status        string   `json:"status"`
	Loops         int      `json:"loop_count"`
}

// Read takes the input of a hook that was written for a client, which must be one of Clients.
func Read(client string, from io.Reader, getenv func(string) string) (Event, error) {
	var in input
	if err := json.NewDecoder(disk.Decode(io.LimitReader(from, maxInput))).Decode(&in); err != nil {
		return Event{}, fmt.Errorf("--hook %s reads the hook's JSON from stdin: %w", client, err)
	}
	d := dialectOf(client, in, getenv)
	project := getenv(d.projectVariable)
	if client == "claude" {
		project = cmp.Or(project, getenv(ClaudeProjectVariable))
	}
	root := ""
	if len(in.Roots) > 0 {
		root = in.Roots[0]
	}
	return Event{
		Step: in.step(d), Session: cmp.Or(in.Conversation, in.Session),
		Dir: cmp.Or(in.Dir, root), Project: cmp.Or(root, in.Workspace, project), Patience: d.limit - margin,
		dialect: d, name: in.Name, arguments: in.Arguments,
	}, nil
}

func (in input) step(d dialect) Step {
	switch strings.ToLower(in.Name) {
	case "sessionstart":
		// These come in mid-conversation, when a baseline would excuse the agent's own errors.
		if in.Source == "compact" || in.Source == "resume" {
			return Nothing
		}
		return Begin
	case "pretooluse", "beforetool":
		if isOurCheck(in.Tool) {
			return BeforeCheck
		}
		return Nothing
	case "stop", "subagentstop", "afteragent":
		wasCutShort := in.Status != "" && in.Status != "completed"
		if in.Continuing || in.Loops > 0 || wasCutShort {
			return Nothing
		}
		return BeforeStop
	}
	if d.ignoresMatchers && in.Tool != "" && !isEdit(in.Tool) {
		return Nothing
	}
	return AfterEdit
}

// isOurCheck goes by the server's name, so that another server's check_build is left alone. Cursor gives no such name.
func isOurCheck(tool string) bool {
	isTarget := strings.HasSuffix(tool, "make_check_build")
	return !isTarget && regexp.MustCompile(`(marker[-_]watch.*|^MCP:)check_build$`).MatchString(tool)
}

func isEdit(tool string) bool {
	return regexp.MustCompile(`(?i)edit|write|create|replace|patch|delete|rename`).MatchString(tool)
}
