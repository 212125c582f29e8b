package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher"
)

// attachWait bounds the tries to reach or start a daemon, while others start and stop it.
const attachWait = 15 * time.Second

// attach serves stdio from the directory's daemon, starting it if there are checks.
func attach(ctx context.Context, line *options.Line) error {
	client, err := dial(line, share.Attach)
	if errors.Is(err, share.ErrNoDaemon) && line.UsesProjectFiles() {
		root, _ := rootOf(line)
		line.MoveTo(root)
		client, err = dial(line, share.Attach)
	}
	if err == nil && givesWay(client.Info, line) {
		client.Close()
		err = cmp.Or(client.Stop(), share.ErrNoDaemon)
	}
	wasRunning := err == nil
	if dir, _ := realDir(line); errors.Is(err, share.ErrNoDaemon) && !line.HasCommand() && !hasChecks(line, dir) {
		return usageError(fmt.Errorf("%w; or %s", noDaemon(dir, line.Name), noChecksBriefly()))
	} else if errors.Is(err, share.ErrNoDaemon) {
		client, err = startAndDial(ctx, line, share.Attach)
	}
	if err != nil {
		return err
	}
	// A question may have started a daemon just before we did.
	if difference := differences(line, client.Info); !wasRunning && givesWay(client.Info, line) {
		client.Close()
		return attach(ctx, line)
	} else if difference != "" {
		return fmt.Errorf("the shared watcher here has %s; end it with `%s`, or use another --name",
			difference, stopCommand(line.Name))
	}
	// Reconnecting is how a person asks for a dead watcher to run again.
	if wasRunning && client.Abandoned && len(line.Watcher.Command) > 0 {
		if err := client.Revive(); err != nil {
			return err
		}
	}
	return client.Bridge(ctx, os.Stdin, os.Stdout)
}

// givesWay reports whether a daemon that a question started is to be replaced by the line's own.
func givesWay(daemon share.Info, line *options.Line) bool {
	if !daemon.Provisional || !line.HasCommand() && !line.UsesProjectFiles() {
		return false
	}
	return differences(line, daemon) != "" ||
		!line.HasCommand() && daemon.Settings["run"] != "" && hasChecks(line, daemon.Dir)
}

func dial(line *options.Line, action share.Action) (*share.Client, error) {
	socket, _, err := socketOf(line)
	if err != nil {
		return nil, err
	}
	return socket.Dial(action)
}

// startAndDial starts the line's daemon and connects to it, or to one that won the race.
func startAndDial(ctx context.Context, line *options.Line, action share.Action) (client *share.Client, err error) {
	// In a sandbox this fails with the remedy, where a start would fail obscurely.
	client, err = dial(line, action)
	deadline := time.Now().Add(attachWait)
	for errors.Is(err, share.ErrNoDaemon) && ctx.Err() == nil && time.Now().Before(deadline) {
		if err := startDaemon(line, action == share.Visit); err != nil {
			return nil, err
		}
		client, err = dial(line, action)
	}
	return client, err
}

// startDaemon returns when a daemon is ready, has lost to another, or has failed.
func startDaemon(line *options.Line, provisional bool) error {
	starter, err := self(detachCommand, line)
	if err != nil {
		return err
	}
	if provisional {
		starter.Env = append(os.Environ(), provisionalVariable+"=1")
	}
	said, err := starter.CombinedOutput()
	for text := range strings.Lines(string(said)) {
		if cause, failed := strings.CutPrefix(text, program+": "); failed && !strings.HasPrefix(cause, "listening on") {
			return errors.New(strings.TrimSpace(cause))
		}
		fmt.Fprint(&logs, text)
	}
	return err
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
		matters := f.Sharing == options.MustMatch && hasCommand || f.Sharing != options.Private && f.IsSet()
		theirs, known := daemon.Settings[f.Name]
		if ours := sharedValue(f); matters && theirs != ours && (known || f.IsSet()) {
			found = append(found, fmt.Sprintf("a different --%s (%q, not %q)", f.Name, theirs, ours))
		}
	}
	return strings.Join(found, " and ")
}

// sharedValue spells a path without symlinks, since clients can come through one.
func sharedValue(f *options.Flag) string {
	value := f.Value.String()
	if value == "" || f.Takes != "FILE" && f.Takes != "DIR" {
		return value
	}
	if dirs, err := watcher.Spellings(value); err == nil {
		return dirs[len(dirs)-1]
	}
	if dirs, err := watcher.Spellings(filepath.Dir(value)); err == nil {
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
	return fmt.Errorf("%w for %s; start one with `%s watch -- COMMAND`, or `--share -- COMMAND` in a client",
		share.ErrNoDaemon, dir, program)
}

// describeCommand says in a few words what a daemon checks.
func describeCommand(daemon share.Info) string {
	return printable(cmp.Or(quoteWords(daemon.Command), daemon.Settings["run"], "the project's checks"))
}
