package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/console"
	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher"
)

// lastOutputWait is how long a slow terminal has to show the watcher's last output.
const lastOutputWait = 2 * time.Second

// watch is the daemon in the foreground. The terminal is one more reader of the
// watcher's output, so it can fall behind without holding up anybody.
func watch(line *options.Line) error {
	signalled, cancel := untilSignalled()
	defer cancel()
	ctx, end := context.WithCancelCause(signalled)
	defer end(nil)
	// Stopping would leave agents without answers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTSTP)
	line.IdleTimeout = 0
	line.Watcher.Console = console.Size()
	terminal := &console.Terminal{}
	defer terminal.Restore()
	if other, err := dial(line, share.Describe); err == nil {
		other.Close()
		if other.Provisional || (!other.IsRelease(version) && isIdle(other.Info)) {
			_ = other.Stop() // if it stays, the claim says so
		}
	}
	var w *watcher.Watcher
	shown := make(chan struct{})
	err := shareWatcher(ctx, line, func(s *service) error {
		w = s.project.Watcher()
		go func() {
			if awaitKeys(ctx, terminal, !line.Watcher.NoPTY) {
				forwardKeys(ctx, w)
			}
		}()
		go followSize(ctx, w)
		go func() {
			defer close(shown)
			_ = s.history.Tail(context.WithoutCancel(ctx), terminal, math.MaxInt, w.HasExited)
			end(errors.New("the command in the `watch` terminal has ended"))
		}()
		return nil
	})
	if errors.Is(err, share.ErrRunning) {
		return fmt.Errorf("%w here; see it with `%s tail -f`, end it with `%s`, or use another --name",
			err, program, stopCommand(line.Name))
	} else if err != nil {
		return err
	}
	select {
	case <-shown:
	case <-time.After(lastOutputWait):
	}
	return exitLike(w.Status().Exit)
}

// exitLike passes on how the watcher ended, unless we ended it.
func exitLike(exit *watcher.Exit) error {
	switch {
	case exit == nil || exit.Stopped:
		return nil
	case exit.Signal != "":
		return exitError{code: 128 + int(unix.SignalNum(exit.Signal))}
	}
	return exitError{code: exit.Code}
}

// awaitKeys returns once the job is in the foreground. `fg` sends a running job no signal, so it has to look.
func awaitKeys(ctx context.Context, terminal *console.Terminal, raw bool) bool {
	for !terminal.TakeKeys(raw) {
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func forwardKeys(ctx context.Context, w *watcher.Watcher) {
	buffer := make([]byte, 4096)
	for {
		count, err := os.Stdin.Read(buffer)
		if err != nil {
			return
		}
		// A paste can be more than the watcher's input holds.
		for keys := buffer[w.Type(buffer[:count]):count]; len(keys) > 0; keys = keys[w.Type(keys):] {
			select {
			case <-time.After(10 * time.Millisecond):
			case <-ctx.Done():
				return
			}
		}
	}
}

func followSize(ctx context.Context, w *watcher.Watcher) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		if size := console.Size(); size != nil {
			w.Resize(*size)
		}
		select {
		case <-resized:
		case <-ctx.Done():
			return
		}
	}
}
