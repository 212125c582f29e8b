package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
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

const (
	// Nothing is for an event that calls for no answer.
	Nothing Step = iota
	// Begin is for a new conversation, and Resume for one that goes on from an earlier one.
	Begin
	Resume
	BeforeCheck
	AfterEdit
	// AfterCommand follows a tool that may or may not have changed a file.
	AfterCommand
	// Later follows either, while the agent works on.
	Later
	BeforeStop
)

// An Event is one run of a hook.
type Event struct {
	Step    Step
	Session string
	// Agent names a subagent, and is "" for the main one.
	Agent string
	// Dir is the agent's folder, and Project the one where the client was started. Either may be empty.
	Dir, Project string
	// Patience is how long the hook may wait, if its entry gives no time.
	Patience time.Duration
	// Edited holds the files that the agent has just edited. A relative path is from Dir.
	Edited []string
	// IsContinuing says that some hook has sent the agent back since the person last spoke.
	IsContinuing bool
	// HasWorkingAgents and HasWorkingCommands say what it has left running in the background.
	HasWorkingAgents   bool
	HasWorkingCommands bool

	dialect   dialect
	name      string
	arguments json.RawMessage
}

type input struct {
	toolCall
	Name      string          `json:"hook_event_name"`
	Dir       string          `json:"cwd"`
	Session   string          `json:"session_id"`
	Source    string          `json:"source"`
	Timestamp json.RawMessage `json:"timestamp"`
	// Workspace is where Codex was started, when a command runs elsewhere.
	Workspace  string `json:"workspace_cwd"`
	Continuing bool   `json:"stop_hook_active"`
	// A subagent has its parent's session. Its type is empty if it is the client's own.
	Agent     string     `json:"agent_id"`
	AgentType *string    `json:"agent_type"`
	AgentName string     `json:"agent_name"`
	Batch     []toolCall `json:"tool_calls"`
	Tasks     []task     `json:"background_tasks"`

	// The rest is Cursor's.
	CursorVersion string   `json:"cursor_version"`
	Conversation  string   `json:"conversation_id"`
	Subagent      string   `json:"subagent_id"`
	Roots         []string `json:"workspace_roots"`
	Status        string   `json:"status"`
	Loops         int      `json:"loop_count"`
}

// A task is what an agent has left to the background.
type task struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// Read takes the input of a hook that was written for a client, which must be one of Clients.
// isLate marks the hook that is meant to run in the background.
func Read(client string, isLate bool, from io.Reader, getenv func(string) string) (Event, error) {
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
	event := Event{
		Step:         in.step(d),
		Session:      cmp.Or(in.Conversation, in.Session),
		Agent:        in.agent(),
		Dir:          cmp.Or(in.Dir, root),
		Project:      cmp.Or(root, in.Workspace, project),
		Patience:     d.limit - margin,
		IsContinuing: in.Continuing || in.Loops > 0,
		dialect:      d,
		name:         in.Name,
		arguments:    in.Arguments,
	}
	if isLate {
		event.Step = event.lateStep()
	}
	for _, call := range append(in.Batch, in.toolCall) {
		event.Edited = append(event.Edited, call.editedFiles()...)
	}
	event.Edited = event.Edited[:min(len(event.Edited), maxEdited)]
	event.noteTasks(in.Tasks)
	return event, nil
}

func (in input) is(name string) bool { return strings.EqualFold(in.Name, name) }

// agent keeps a subagent's stop apart from its parent's even where the client gives no id.
func (in input) agent() string {
	if in.is("SubagentStop") {
		return cmp.Or(in.Agent, in.Subagent, in.AgentName, "subagent")
	}
	return cmp.Or(in.Agent, in.Subagent)
}

func (in input) step(d dialect) Step {
	isInternal := in.agent() != "" && in.AgentType != nil && *in.AgentType == ""
	wasCutShort := in.Status != "" && in.Status != "completed"
	switch {
	case isInternal:
		return Nothing
	case in.is("SessionStart") && slices.Contains([]string{"", "startup", "new", "clear"}, in.Source):
		return Begin
	case in.is("SessionStart"):
		return Resume
	case in.is("PreToolUse"), in.is("BeforeTool"):
		return stepIf(in.isOurCheck(), BeforeCheck)
	case in.is("Stop"), in.is("SubagentStop"), in.is("AfterAgent"):
		return stepIf(!wasCutShort, BeforeStop)
	case in.is("PostToolBatch"):
		return stepIf(len(in.Batch) == 0 || slices.ContainsFunc(in.Batch, toolCall.mayChangeFiles), AfterCommand)
	case in.is("afterShellExecution"), in.isCommand():
		return AfterCommand
	}
	return stepIf(!d.ignoresMatchers || in.Tool == "" || in.isEdit(), AfterEdit)
}

func stepIf(holds bool, step Step) Step {
	if holds {
		return step
	}
	return Nothing
}

// lateStep wakes only a main agent. A client that cannot do that waits for this hook, and has no other after a command.
func (e Event) lateStep() Step {
	if !e.dialect.wakesAgent {
		return stepIf(e.Step == AfterCommand, AfterCommand)
	}
	return stepIf(e.Agent == "" && (e.Step == AfterEdit || e.Step == AfterCommand), Later)
}

// noteTasks passes over a subagent's, which are its parent's and include itself.
func (e *Event) noteTasks(tasks []task) {
	for _, t := range tasks {
		hasEnded := slices.Contains([]string{"completed", "failed", "killed", "stopped"}, t.Status)
		switch {
		case hasEnded || e.Agent != "":
		case strings.Contains(t.Type, "agent"), t.Type == "workflow", t.Type == "teammate":
			e.HasWorkingAgents = true
		default:
			e.HasWorkingCommands = true
		}
	}
}
