package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher"
)

// pickWait bounds the tries to reach or start a daemon, while others start and stop it.
const pickWait = 20 * time.Second

// errNothingToStart says that no daemon runs, and that one would have no checks.
var errNothingToStart = errors.New("there are no checks")

// pickDaemon connects to the daemon of the line's folder and name, with Attach or Visit. It stops one that
// makes way, and starts one if none runs. Other clients do the same at the same time, so after each step
// it looks again.
func pickDaemon(ctx context.Context, line *options.Line, action share.Action) (_ *share.Client, isNew bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, pickWait)
	defer cancel()
	for ctx.Err() == nil {
		daemon, err := dial(line, share.Describe)
		if errors.Is(err, share.ErrNoDaemon) {
			if err := startDaemon(line, action == share.Visit); err != nil {
				return nil, false, err
			}
			isNew = true
			continue
		} else if err != nil {
			return nil, false, err
		}
		daemon.Close()
		if makesWay(daemon.Info, line, action) {
			if err := daemon.Stop(); err != nil {
				return nil, false, err
			}
			continue
		}
		if err := checkSuits(daemon.Info, line); err != nil {
			return nil, false, err
		}
		client, err := dial(line, action)
		switch {
		case err == nil && client.PID == daemon.PID:
			return client, isNew, nil
		case err == nil:
			client.Close()
		case !errors.Is(err, share.ErrNoDaemon):
			return nil, false, err
		}
	}
	return nil, false, share.ErrNoDaemon
}

func dial(line *options.Line, action share.Action) (*share.Client, error) {
	socket, _, err := socketOf(line)
	if err != nil {
		return nil, err
	}
	return socket.Dial(action)
}

// makesWay reports whether a daemon is to be replaced by the line's own.
func makesWay(daemon share.Info, line *options.Line, action share.Action) bool {
	if !daemon.IsRelease(version) {
		return isIdle(daemon)
	}
	hasOwnChecks := line.HasCommand() || line.UsesProjectFiles()
	// One --run does not cut off the answer to another.
	wouldInterrupt := daemon.Busy && action == share.Visit && line.Run != ""
	if !daemon.Provisional || !hasOwnChecks || wouldInterrupt {
		return false
	}
	hidesTheProjects := !line.HasCommand() && daemon.Settings["run"] != "" && hasChecks(line, daemon.Dir)
	return hidesTheProjects || differences(line, daemon) != ""
}

// isIdle reports whether nobody uses a daemon. One that `watch` runs has a person at its terminal.
func isIdle(daemon share.Info) bool {
	return !daemon.Busy && slices.Contains(watcher.ArgumentsOf(daemon.PID), daemonCommand)
}

func checkSuits(daemon share.Info, line *options.Line) error {
	if !daemon.IsRelease(version) {
		return daemon.OtherRelease()
	}
	if difference := differences(line, daemon); difference != "" {
		return fmt.Errorf("the shared watcher here has %s; end it with `%s`, or use another --name",
			difference, stopCommand(line.Name))
	}
	return nil
}

// differences says how a daemon is not the one that was asked for. A client with no
// command takes the daemon as it is, but for the flags that it does give.
func differences(line *options.Line, daemon share.Info) string {
	var found []string
	hasCommand := line.HasCommand()
	if hasCommand && !slices.Equal(line.Watcher.Command, daemon.Command) {
		found = append(found, fmt.Sprintf("a different command (%s)", describeCommand(daemon)))
	}
	for _, f := range line.Flags() {
		matters := (f.Sharing == options.MustMatch && hasCommand) || (f.Sharing != options.Private && f.IsSet())
		theirs := daemon.Settings[f.Name]
		if ours := sharedValue(f); matters && theirs != ours {
			found = append(found, fmt.Sprintf("a different --%s (%q, not %q)", f.Name, theirs, ours))
		}
	}
	return strings.Join(found, " and ")
}

// sharedValue spells a path without symlinks, since clients can come through one.
func sharedValue(f *options.Flag) string {
	value := f.Value.String()
	if value == "" || !f.TakesPath() {
		return value
	}
	if dirs, err := watcher.RealPaths(value); err == nil {
		return dirs[len(dirs)-1]
	}
	if dirs, err := watcher.RealPaths(filepath.Dir(value)); err == nil {
		return filepath.Join(dirs[len(dirs)-1], filepath.Base(value))
	}
	return value
}

func stopCommand(name string) string {
	if name == "" {
		return program + " stop"
	}
	return quoteWords([]string{program, "stop", "--name", name})
}

func noDaemon(dir, name string) error {
	if name != "" {
		dir += " with --name " + name
	}
	return fmt.Errorf("%w for %s; start one with `%s check`, `watch -- COMMAND`, or `--share -- COMMAND` in a client",
		share.ErrNoDaemon, dir, program)
}

// describeCommand says in a few words what a daemon checks.
func describeCommand(daemon share.Info) string {
	return printable(cmp.Or(quoteWords(daemon.Command), daemon.Settings["run"], "the project's checks"))
}
