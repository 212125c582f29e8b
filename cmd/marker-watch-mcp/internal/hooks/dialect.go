// Package hooks reads what a client gives its hooks, and words answers as that client understands them.
package hooks

import (
	"slices"
	"time"
)

// A placement is where in a hook's output a client looks for a field.
type placement uint8

const (
	// topLevel is the output's own fields.
	topLevel placement = 1 << iota
	// nested is inside hookSpecificOutput, beside hookEventName.
	nested
	// snakeCase is the top level, under Cursor's names.
	snakeCase
	// exitCode is stderr, with exit code 2.
	exitCode
)

// A dialect is how one client talks with its hooks.
type dialect struct {
	name string
	// limit is when the client kills a hook whose entry gives no time.
	limit time.Duration
	// projectVariable names the folder where the client was started.
	projectVariable string
	// context is for text after an edit, block for sending the agent back, and rewrite for a call's arguments.
	context, block, rewrite placement
	// rewritesToolInput is set where the new arguments are called tool_input, and not updatedInput.
	rewritesToolInput bool
	// mustAllow is set where new arguments count only beside a permission to make the call.
	mustAllow bool
	// ignoresMatchers is set where a hook runs after every tool, not only after edits.
	ignoresMatchers bool
	// deniesOnFailure is set where any exit code but 0 denies the tool call. VS Code shares Copilot's file.
	deniesOnFailure bool
	// stripsEnvironment is set where servers do not get the whole environment of hooks.
	stripsEnvironment bool
	// wakesAgent is set where a hook can run in the background, and reach the agent when it ends.
	wakesAgent bool
}

// ClaudeProjectVariable is set by Claude Code, and by the clients that run its hooks.
const ClaudeProjectVariable = "CLAUDE_PROJECT_DIR"

var dialects = []dialect{
	{name: "claude", limit: 10 * time.Minute, context: exitCode, block: exitCode, rewrite: nested,
		projectVariable: ClaudeProjectVariable, wakesAgent: true},
	{name: "codex", limit: 10 * time.Minute, context: nested, block: topLevel, rewrite: nested, mustAllow: true,
		stripsEnvironment: true},
	{name: "gemini", limit: time.Minute, context: nested, block: topLevel, rewrite: nested, rewritesToolInput: true,
		projectVariable: "GEMINI_PROJECT_DIR", stripsEnvironment: true},
	// VS Code reads Copilot's file too, and nothing in its input tells the two apart.
	{name: "copilot", limit: 30 * time.Second, context: topLevel | nested, block: topLevel | nested, rewrite: nested,
		ignoresMatchers: true, deniesOnFailure: true, projectVariable: "COPILOT_PROJECT_DIR", stripsEnvironment: true},
	{name: "vscode", limit: 30 * time.Second, context: nested, block: nested, rewrite: nested,
		ignoresMatchers: true, deniesOnFailure: true},
	// Cursor does not document its limit, so this is the shortest of the others'.
	{name: "cursor", limit: 30 * time.Second, context: snakeCase, block: snakeCase, rewrite: snakeCase,
		projectVariable: "CURSOR_PROJECT_DIR"},
}

// Clients returns the names that Read takes.
func Clients() (names []string) {
	for _, d := range dialects {
		names = append(names, d.name)
	}
	return names
}

// dialectOf returns the dialect of the client that is calling, which may be running another's hooks.
func dialectOf(named string, in input, getenv func(string) string) dialect {
	isBorrowed := named == "claude" || named == "vscode"
	switch {
	case isBorrowed && (in.CursorVersion != "" || in.Conversation != ""):
		named = "cursor"
	case isBorrowed && getenv("COPILOT_CLI") != "":
		named = "copilot"
	case named == "claude" && in.Timestamp != nil: // Claude Code sends none
		named = "vscode"
	}
	return dialects[max(0, slices.Index(Clients(), named))]
}
