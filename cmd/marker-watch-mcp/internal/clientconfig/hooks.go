package clientconfig

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"
)

const (
	// hookLimit is written for the clients whose own limit is too short for a test suite.
	hookLimit = 10 * time.Minute
	// stopWait leaves time to answer within hookLimit.
	stopWait = hookLimit - 10*time.Second
	// entryWait is how long the first hook waits for the daemon of an entry with flags of its own.
	entryWait = 3 * time.Second
)

// A hookFile is where and how one client keeps its project's hooks.
type hookFile struct {
	path string
	// begin, beforeTool, afterTool and stops are the names of events.
	begin, beforeTool, afterTool string
	stops                        []string
	// checkTool and editTools are matchers.
	checkTool, editTools string
	// afterCommand is the event that follows a command of the shell, and commandTool the name of that tool.
	// Neither is set where afterTool has no matcher. The event needs no matcher where there is no name.
	afterCommand, commandTool string
	// lateTools is the matcher of a hook that runs in the background, where the client has such.
	lateTools string
	// flat is set where an event lists hooks, not groups of them. Such a file has a version.
	flat bool
	// timeoutUnit is zero where the client's own limit is hookLimit already.
	timeoutUnit time.Duration
	// answersByExitCode is set where the hooks after a tool and before a stop tell the agent by exiting with 2.
	answersByExitCode bool
}

const claudeEditTools = "Edit|Write|MultiEdit|NotebookEdit"

var (
	// Copilot runs these too, and its names for tools have no prefix.
	claudeHooks = hookFile{
		path: ".claude/settings.json", begin: "SessionStart", beforeTool: "PreToolUse", afterTool: "PostToolUse",
		stops:     []string{"Stop", "SubagentStop"},
		checkTool: ".*check_build", editTools: claudeEditTools, answersByExitCode: true,
		// PostToolUse does not follow a command that fails, though it may have edited files.
		afterCommand: "PostToolBatch", lateTools: claudeEditTools + "|Bash",
	}
	codexHooks = hookFile{
		path: ".codex/hooks.json", begin: "SessionStart", beforeTool: "PreToolUse", afterTool: "PostToolUse",
		stops: []string{"Stop", "SubagentStop"}, checkTool: "mcp__.*check_build", editTools: "Edit|Write",
		afterCommand: "PostToolUse", commandTool: "Bash",
	}
	geminiHooks = hookFile{
		path: ".gemini/settings.json", begin: "SessionStart", beforeTool: "BeforeTool", afterTool: "AfterTool",
		stops: []string{"AfterAgent"}, checkTool: "mcp_.*check_build", editTools: "write_file|replace",
		afterCommand: "AfterTool", commandTool: "run_shell_command", timeoutUnit: time.Millisecond,
	}
	// Copilot and VS Code both read this file. Its hooks run for every tool, and choose for themselves.
	githubHooks = hookFile{
		path: ".github/hooks/marker-watch.json", begin: "SessionStart", beforeTool: "PreToolUse", afterTool: "PostToolUse",
		stops: []string{"Stop", "SubagentStop"}, flat: true, timeoutUnit: time.Second,
	}
	cursorHooks = hookFile{
		path: ".cursor/hooks.json", begin: "sessionStart", beforeTool: "preToolUse", afterTool: "postToolUse",
		stops: []string{"stop", "subagentStop"}, checkTool: "MCP:.*check_build", editTools: "Write|Delete",
		// Cursor's afterShellExecution cannot tell the agent anything.
		afterCommand: "postToolUse", commandTool: "Shell", flat: true, timeoutUnit: time.Second,
	}
)

// A hook is one command, or a group of them.
type hook struct {
	Matcher string `json:"matcher,omitempty"`
	Type    string `json:"type,omitempty"`
	Command string `json:"command,omitempty"`
	Timeout int64  `json:"timeout,omitempty"`
	// AsyncRewake has Claude Code wake the agent if the hook exits with 2. Without Async, `claude -p` waits for it.
	Async       bool   `json:"async,omitempty"`
	AsyncRewake bool   `json:"asyncRewake,omitempty"`
	Hooks       []hook `json:"hooks,omitempty"`
}

// Hooks are what AddHooks writes.
type Hooks struct {
	// Program and Place are shell words. Place is the flags that name a folder, or empty.
	Program, Place string
	// AwaitEntry is set if the server's entry has flags, so that no hook may start the daemon before it.
	AwaitEntry bool
}

// A slot is one of the hooks that AddHooks writes.
type slot struct {
	event, matcher string
	// tool, if set, must be among the tools of a hook that is there already, for that to fill the slot.
	tool   string
	isLate bool
	ending string
	// wait is its --wait, and limit its timeout. Either may be zero.
	wait, limit time.Duration
}

func (f hookFile) slots(h Hooks) []slot {
	answering := exitQuietly
	if f.answersByExitCode {
		answering = exitWithAnswer
	}
	slots := []slot{
		{event: f.begin, ending: exitQuietly},
		{event: f.beforeTool, matcher: f.checkTool, ending: exitQuietly},
		{event: f.afterTool, matcher: f.editTools, ending: answering},
	}
	if h.AwaitEntry {
		slots[0].wait = entryWait
	}
	if f.afterCommand != "" {
		slots = append(slots, slot{event: f.afterCommand, matcher: f.commandTool, tool: f.commandTool, ending: exitQuietly})
	}
	if f.lateTools != "" {
		slots = append(slots, slot{event: f.afterTool, matcher: f.lateTools, isLate: true, ending: answering})
	}
	for _, event := range f.stops {
		stop := slot{event: event, ending: answering}
		if f.timeoutUnit > 0 {
			stop.wait = stopWait
			stop.limit = hookLimit
		}
		slots = append(slots, stop)
	}
	return slots
}

// AddHooks has the program run at each event that it answers. after is the edit of AddServer, since a client
// may keep both in one file.
func (c Client) AddHooks(h Hooks, after Edit) (Edit, error) {
	file := c.hooks
	change := func(text string) (string, error) {
		d := newJSON(text)
		if file.flat {
			d.find("1", []string{"version"})
		}
		for _, s := range file.slots(h) {
			if !h.update(d, s, s.event == file.begin && h.AwaitEntry) {
				appendTo(d, c.newHook(h, s), "hooks", s.event)
			}
		}
		return d.text, d.err
	}
	if after.Path == file.path {
		return c.apply(after, change)
	}
	return c.edit(file.path, change)
}

func (c Client) newHook(h Hooks, s slot) hook {
	call := strings.TrimSpace(h.Program + " check --hook " + c.name + " " + h.Place)
	if s.wait > 0 {
		call += waitFlag(s.wait)
	}
	if s.isLate {
		call += lateFlag
	}
	ours := hook{Type: "command", Command: harmless(call, s.ending), Async: s.isLate, AsyncRewake: s.isLate}
	if s.limit > 0 {
		ours.Timeout = int64(s.limit / c.hooks.timeoutUnit)
	}
	if !c.hooks.flat {
		ours = hook{Hooks: []hook{ours}}
	}
	ours.Matcher = s.matcher
	return ours
}

// update reports whether a slot already has our hook for the same folder, and brings that one up to date.
// What the user has added to it stays.
func (h Hooks) update(d *document, s slot, needsWait bool) bool {
	list := d.find("[]", []string{"hooks", s.event})
	if list == nil {
		return false
	}
	entries, _ := list.Value.(*hujson.Array)
	if entries == nil {
		return false
	}
	for _, entry := range slices.DeleteFunc(slices.Clone(entries.Elements), s.lacksTool) {
		for value := range entry.All() {
			literal, isLiteral := value.Value.(hujson.Literal)
			if !isLiteral || literal.Kind() != '"' {
				continue
			}
			present, isOurs := parseHookLine(literal.String())
			if !isOurs || !present.isFor(h.Place) || present.isLate() != s.isLate {
				continue
			}
			updated := harmless(present.rewritten(h.Program, needsWait), s.ending)
			if updated != present.text {
				d.text = d.text[:value.StartOffset] + encode(updated, "") + d.text[value.EndOffset:]
			}
			return true
		}
	}
	return false
}

// lacksTool takes a matcher that is no pattern, such as *, for all tools.
func (s slot) lacksTool(entry hujson.Value) bool {
	present, _ := decode[hook](entry)
	matches, err := regexp.MatchString(present.Matcher, s.tool)
	return s.tool != "" && err == nil && !matches
}

func waitFlag(wait time.Duration) string { return fmt.Sprintf(" --wait %.0fs", wait.Seconds()) }
