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
