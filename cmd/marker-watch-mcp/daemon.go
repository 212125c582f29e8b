package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
)

const (
	daemonCommand = "internal-daemon"
	detachCommand = "internal-detach"
	// provisionalVariable tells a daemon that a question started it, and no client's entry.
	provisionalVariable = "MARKER_WATCH_PROVISIONAL"
	// tailBacklog is how much raw output `tail` starts with.
	tailBacklog = 16 << 10
)

// self returns a command that runs this program, with the same server settings, in a session of its own.
func self(subcommand string, line *options.Line) (*exec.Cmd, error) {
	path, err := os.Executable()
	arguments := slices.Concat([]string{subcommand}, line.ServerFlags(), []string{"--"}, line.Watcher.Command)
	command := exec.Command(path, arguments...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command, err
}

// A startReport is what a new daemon tells its starter. Its warnings go to stderr.
type startReport struct {
	Fault string `json:"fault,omitempty"`
}

// startDaemon returns when a daemon is ready, has lost to another, or has failed.
func startDaemon(line *options.Line, provisional bool) error {
	if dir, _ := realDir(line); !line.HasCommand() && !hasChecks(line, dir) {
		return errNothingToStart
	}
	starter, err := self(detachCommand, line)
	if err != nil {
		return err
	}
	if provisional {
		starter.Env = append(os.Environ(), provisionalVariable+"=1")
	}
	starter.Stderr = &logs
	said, _ := starter.Output()
	var report startReport
	if json.Unmarshal(said, &report) != nil {
		return errors.New("the daemon ended before it was ready")
	}
	if report.Fault != "" {
		return errors.New(report.Fault)
	}
	return nil
}

// detach starts the daemon and exits, so that the daemon is in no client's process tree.
func detach(line *options.Line) error {
	daemon, err := self(daemonCommand, line)
	if err != nil {
		return err
	}
	daemon.Stdout = os.Stdout
	daemon.Stderr = os.Stderr
	return daemon.Start()
}

// runDaemon prints a startReport. Once it has started it closes both streams, which its starter waits for.
func runDaemon(line *options.Line) error {
	ctx, cancel := untilSignalled()
	defer cancel()
	err := shareWatcher(ctx, line, func(*service) error {
		logs.flush()
		nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer nowhere.Close()
		_ = printJSON(startReport{}) // the starter may have gone
		return errors.Join(unix.Dup2(int(nowhere.Fd()), unix.Stdout), unix.Dup2(int(nowhere.Fd()), unix.Stderr))
	})
	if err == nil || errors.Is(err, share.ErrRunning) {
		return printJSON(startReport{})
	}
	return printJSON(startReport{Fault: err.Error()})
}

// shareWatcher is the daemon's life. It calls started before it takes clients.
func shareWatcher(ctx context.Context, line *options.Line, started func(*service) error) (err error) {
	socket, dir, err := socketOf(line)
	if err != nil {
		return err
	}
	if !line.HasCommand() && !hasChecks(line, dir) {
		return errors.New(noChecks(line, dir))
	}
	provisional := os.Getenv(provisionalVariable) != ""
	_ = os.Unsetenv(provisionalVariable)
	var s service
	defer s.close()
	// Before the claim, so that a socket is never there with nobody to remove it.
	if err := s.processes.RemoveAfterwards(socket.Files()...); err != nil {
		return err
	}
	daemon, err := socket.Claim(dir, line.IdleTimeout)
	if err != nil {
		return err
	}
	var reason error
	defer func() {
		s.stopWork(cmp.Or(reason, err))
		daemon.Close(cmp.Or(reason, err))
	}()
	if err := s.start(line, true); err != nil {
		return err
	}
	info := share.Info{
		Version: version, PID: os.Getpid(), Dir: dir, Name: line.Name,
		Command: line.Watcher.Command, Settings: map[string]string{},
	}
	info.Provisional = provisional
	for _, f := range line.Flags() {
		if f.Sharing != options.Private {
			info.Settings[f.Name] = sharedValue(f)
		}
	}
	if s.http != nil {
		info.URL = s.http.URL()
		info.TokenFile = s.tokenFile
		s.serveHTTP(daemon.Hold)
	}
	if err := started(&s); err != nil {
		return err
	}
	offered := share.Service{
		Info: info, MCP: s.api.MCP,
		Tail: func(ctx context.Context, out io.Writer, follow bool) error {
			return s.project.History().Tail(ctx, out, tailBacklog, func() bool { return !follow || s.project.Over() })
		},
	}
	if given := s.project.Watcher(); given != nil {
		offered.IsSpent = given.Spent
		offered.Restart = s.project.Restart
	}
	reason = daemon.Serve(ctx, offered)
	return nil
}

func socketOf(line *options.Line) (socket share.Socket, dir string, err error) {
	if dir, err = realDir(line); err != nil {
		return "", "", err
	}
	if socket, err = share.SocketFor(dir, line.Name); err != nil {
		err = fmt.Errorf("cannot share: %w", err)
	}
	return socket, dir, err
}
