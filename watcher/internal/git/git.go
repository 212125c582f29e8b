// Package git asks git about a checkout, and has it change nothing.
package git

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const timeout = 10 * time.Second

// Changed returns the files under dir that differ from HEAD or are untracked, by their paths from dir.
func Changed(ctx context.Context, dir string) ([]string, error) {
	// `git diff` would rewrite the index.
	status, err := Output(ctx, dir, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", ".")
	if err != nil {
		return nil, err
	}
	prefix, err := Output(ctx, dir, "rev-parse", "--show-prefix")
	var paths []string
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) > len("XY ") {
			paths = append(paths, strings.TrimPrefix(entry[len("XY "):], strings.TrimSuffix(prefix, "\n")))
		}
	}
	return paths, err
}

// Output returns what a git command prints in dir.
func Output(ctx context.Context, dir string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	options := []string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false"}
	command := exec.CommandContext(ctx, "git", append(options, arguments...)...)
	// A git hook that starts us sets variables that would point git at another repository.
	command.Env = slices.DeleteFunc(command.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG")
	})
	printed, err := command.Output()
	return string(printed), err
}
