package clientconfig

import (
	"fmt"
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
	// flat is set where an event lists hooks, not groups of them. Such a file has a version.
	flat bool
	// timeoutUnit is zero where the client's own limit is hookLimit already.
	timeoutUnit time.Duration
	// answersByExitCode is set where the hooks after a tool and before a stop tell the agent by exiting with 2.
	answersByExitCode bool
}

var (
	// Copilot runs these too, and its names for tools have no prefix.
	claudeHooks = hookFile{
		path: ".claude/settings.json", begin: "SessionStart", beforeTool: "PreToolUse", afterTool: "PostToolUse",
		stops:     []string{"Stop", "SubagentStop"},
		checkTool: ".*check_build", editTools: "Edit|Write|MultiEdit|NotebookEdit", answersByExitCode: true,
	}
	codexHooks = hookFile{
		path: ".codex/hooks.json", begin: "SessionStart", beforeTool: "PreToolUse", afterTool: "PostToolUse",
		stops: []string{"Stop", "SubagentStop"}, checkTool: "mcp__.*check_build", editTools: "Edit|Write",
	}
	geminiHooks = hookFile{
		path: ".gemini/settings.json", begin: "SessionStart", beforeTool: "BeforeTool", afterTool: "AfterTool",
		stops: []string{"AfterAgent"}, checkTool: "mcp_.*check_build", editTools: "write_file|replace",
		timeoutUnit: time.Millisecond,
	}
	// Copilot and VS Code both read this file. Its hooks run for every tool, and choose for themselves.
	githubHooks = hookFile{
		path: ".github/hooks/marker-watch.json", begin: "SessionStart", beforeTool: "PreToolUse", afterTool: "PostToolUse",
		stops: []string{"Stop", "SubagentStop"}, flat: true, timeoutUnit: time.Second,
	}
	cursorHooks = hookFile{
		path: ".cursor/hooks.json", begin: "sessionStart", beforeTool: "preToolUse", afterTool: "postToolUse",
		stops: []string{"stop", "subagentStop"}, checkTool: "MCP:.*check_build", editTools: "Write|Delete",
		flat: true, timeoutUnit: time.Second,
	}
)

// A hook is one command, or a group of them.
type hook struct {
	Matcher string `json:"matcher,omitempty"`
	Type    string `json:"type,omitempty"`
	Command string `json:"command,omitempty"`
	Timeout int64  `json:"timeout,omitempty"`
	Hooks   []hook `json:"hooks,omitempty"`
}

// Hooks are what AddHooks writes.
type Hooks struct {
	// Program and Place are shell words. Place is the flags that name a folder, or empty.
	Program, Place string
	// AwaitEntry is set if the server's entry has flags, so that no hook may start the daemon before it.
	AwaitEntry bool
}

// AddHooks has the program run at each event that it answers. The hook before a stop also covers edits made
// through the shell. after is the edit of AddServer, since a client may keep both in one file.
func (c Client) AddHooks(h Hooks, after Edit) (Edit, error) {
	file := c.hooks
	change := func(text string) (string, error) {
		d := newJSON(text)
		if file.flat {
			d.find("1", []string{"version"})
		}
		add := func(event, matcher string, wait, limit time.Duration) {
			ending := exitQuietly
			if file.answersByExitCode && event != file.begin && event != file.beforeTool {
				ending = exitWithAnswer
			}
			if h.update(d, event, ending, event == file.begin && h.AwaitEntry) {
				return
			}
			call := strings.TrimSpace(h.Program + " check --hook " + c.name + " " + h.Place)
			if wait > 0 {
				call += waitFlag(wait)
			}
			ours := hook{Type: "command", Command: harmless(call, ending)}
			if limit > 0 {
				ours.Timeout = int64(limit / file.timeoutUnit)
			}
			if !file.flat {
				ours = hook{Hooks: []hook{ours}}
			}
			ours.Matcher = matcher
			appendTo(d, ours, "hooks", event)
		}
		var beginWait, wait, limit time.Duration
		if h.AwaitEntry {
			beginWait = entryWait
		}
		if file.timeoutUnit > 0 {
			wait, limit = stopWait, hookLimit
		}
		add(file.begin, "", beginWait, 0)
		add(file.beforeTool, file.checkTool, 0, 0)
		add(file.afterTool, file.editTools, 0, 0)
		for _, event := range file.stops {
			add(event, "", wait, limit)
		}
		return d.text, d.err
	}
	if after.Path == file.path {
		return c.apply(after, change)
	}
	return c.edit(file.path, change)
}

// update reports whether an event already runs our hook for the same folder, and brings that one up to date.
// What the user has added to it stays.
func (h Hooks) update(d *document, event, ending string, needsWait bool) bool {
	list := d.find("[]", []string{"hooks", event})
	if list == nil {
		return false
	}
	for value := range list.All() {
		literal, isLiteral := value.Value.(hujson.Literal)
		if !isLiteral || literal.Kind() != '"' {
			continue
		}
		present, isOurs := parseHookLine(literal.String())
		if !isOurs || !present.isFor(h.Place) {
			continue
		}
		updated := harmless(present.rewritten(h.Program, needsWait), ending)
		if updated != present.text {
			d.text = d.text[:value.StartOffset] + encode(updated, "") + d.text[value.EndOffset:]
		}
		return true
	}
	return false
}

func waitFlag(wait time.Duration) string { return fmt.Sprintf(" --wait %.0fs", wait.Seconds()) }
