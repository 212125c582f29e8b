// Package discover says which checks a project has: those in its project file, and
// those that its CI and its manifests show. It reads files, and runs nothing.
package discover

import (
	"regexp"
	"strings"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// DefaultTimeout limits a run whose check sets no limit of its own.
const DefaultTimeout = 10 * time.Minute

// A Spec describes one check. It has Run, Watch or both.
type Spec struct {
	Name string
	// Run ends, and its exit code is the outcome. Watch stays, and prints builds.
	Run, Watch Command
	// RunTests, if set, runs some tests, which it gets as further arguments. Fix is a shell line that mends a failure.
	RunTests Command
	Fix      string
	// Dir is where the commands run, from the project's root; "" is the root.
	Dir string
	// Inputs and Ignore are globs from the root.
	Inputs, Ignore []string
	// Needs names the checks that must pass first.
	Needs []string
	// Eager lets the check begin as soon as an edit is known.
	Eager bool
	// Timeout limits a run; 0 is DefaultTimeout.
	Timeout time.Duration
	// Env holds further variables, each as NAME=value.
	Env []string
	// Patterns match error lines that no built-in format does.
	Patterns []*regexp.Regexp

	// These say how to follow Watch, as the flags of the same names do.
	Markers       markers.Config
	TriggerWindow time.Duration
	RerunKeys     string
	NoPTY         bool

	// Kind is "build", "types", "lint" or "test" for a check that was found.
	Kind string
	// Source says where the check came from, such as ".gitlab-ci.yml:12" or "package.json: scripts.test".
	Source string
	// Programs are those that Run is known to start, each by its name on PATH or by its full path.
	Programs []string
	// Uncached is Run with the flags that turn off its tools' caches of results, if it takes any.
	Uncached Command
	// Reason, if set, says why the check is skipped, such as a program that is not installed.
	Reason string
}

// A Command is what to start, and how to show it. The zero value is no command.
type Command struct {
	Argv []string
	// Line is the command as a person would type it into a shell.
	Line string
}

// Shell returns the command that gives a line to sh.
func Shell(line string) Command { return Command{Argv: []string{"sh", "-c", line}, Line: line} }

// Quote spells a word so that sh takes it as text.
func Quote(word string) string { return shell.Quote(word) }

// Words returns the command that starts a program with no shell.
func Words(argv []string) Command {
	quoted := make([]string, len(argv))
	for i, word := range argv {
		quoted[i] = Quote(word)
	}
	// As a first word, NAME=value would set a variable.
	if len(argv) > 0 && quoted[0] == argv[0] && strings.Contains(argv[0], "=") {
		quoted[0] = "'" + argv[0] + "'"
	}
	return Command{Argv: argv, Line: strings.Join(quoted, " ")}
}

// IsSet reports whether there is a command.
func (c Command) IsSet() bool { return len(c.Argv) > 0 }
