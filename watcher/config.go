package watcher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/runners"
)

// Config describes a command: a watcher, or a run.
type Config struct {
	Command []string
	Dir     string
	// Env is the asker's environment, and Variables are further ones, each as NAME=value.
	Env       environ.Env
	Variables []string
	// Check names the check that its builds belong to.
	Check string
	// Root, if set, is the project's folder, above Dir. Reported paths are relative to it.
	Root string
	// Patterns match error lines that no built-in format does.
	Patterns []*regexp.Regexp
	// Quiet keeps it out of the live output.
	Quiet bool
	// Tests, if set, has a run's test runners steered. StartRun fills in its Root, Dir, Argv and Env.
	Tests *runners.Request

	// The rest is for a watcher.

	NoPTY   bool
	Markers markers.Config
	// TriggerWindow and RerunKeys, if set, override the preset's.
	TriggerWindow time.Duration
	RerunKeys     string
	// Console, if set, is the size of a person's terminal that shows the watcher.
	// Their typing is echoed, and their terminal answers the watcher's queries.
	Console *Size
	// Heading, if set, names it in the live output.
	Heading string
	// OnChange, if set, is called whenever its Record changes. It must not wait.
	OnChange func()
}

// Size is a terminal's size.
type Size struct{ Columns, Rows int }

// RealPaths checks that dir is a directory, and returns its absolute path, followed
// by its path without symlinks if that differs. Tools print either.
func RealPaths(dir string) ([]string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(absolute); err != nil {
		return nil, fmt.Errorf("%q: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%q is not a directory", dir)
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil || resolved == absolute {
		return []string{absolute}, err
	}
	return []string{absolute, resolved}, nil
}
