// Package tasks reads the files of tox, nox, hatch, pre-commit and poe. Those tools may install things, so they are
// never run: this gives the commands inside them, as shell text. It knows nothing of what is safe.
package tasks

import (
	"strings"

	"marker-watch-mcp/watcher/makefile"
)

// unknown stands in a command for a value that only a run could tell.
const unknown = makefile.Computed

// A Command is one that a task runs.
type Command struct {
	Line string
	// Dir is from the folder of the task's file.
	Dir string
	// Env holds its variables, each as NAME=value.
	Env []string
	// IsConditional marks a command that runs only under a condition that is not worked out.
	IsConditional bool
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
