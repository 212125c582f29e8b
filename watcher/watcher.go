package watcher

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/live"
	"marker-watch-mcp/watcher/internal/proc"
)

// ErrNotFound is returned by Start for a program that does not exist.
var ErrNotFound = proc.ErrNotFound

// A Watcher is a running command and its builds. It is safe for concurrent use.
type Watcher struct {
	shared
	processes   *Processes
	settings    Config // as at start
	ownsHistory bool
	session     atomic.Pointer[session]

	lifecycle sync.Mutex // held while starting or stopping the command
	console   *Size
	closed    bool
}

// Start runs the command. Its error is one line that names the cause.
func Start(processes *Processes, config Config) (*Watcher, error) {
	return StartIn(nil, processes, config)
}

// StartIn is Start for a watcher whose builds go into a History that it shares. Then
// config's LogFile and MaxResults are the History's affair.
func StartIn(history *History, processes *Processes, config Config) (*Watcher, error) {
	w := &Watcher{processes: processes, settings: config, console: config.Console, ownsHistory: history == nil}
	var err error
	if w.origin, err = originOf(config); err != nil {
		return nil, fmt.Errorf("--cwd: %w", err)
	}
	if w.rules, err = markers.Compile(config.Markers); err != nil {
		return nil, err
	}
	if w.scanner, err = newScanner(config.InputOptions(w.origin.root)); err != nil {
		return nil, err
	}
	if err = processes.Prepare(); err != nil {
		return nil, err
	}
	if w.history = history; w.ownsHistory {
		w.history = NewHistory(config.MaxResults, config.LogFile)
	} else {
		w.heading, w.quiet = config.Check, config.Quiet
	}
	w.scanner.takeFirstScan()
	if err = w.launch(); err != nil {
		w.release()
		return nil, err
	}
	return w, nil
}

func (w *Watcher) launch() error {
	config := w.settings
	config.Console = w.console
	s, err := startSession(&w.shared, w.processes, config)
	if err == nil {
		w.session.Store(s)
		s.follow()
	}
	return err
}

func (w *Watcher) release() {
	w.scanner.close()
	if w.ownsHistory {
		w.history.Close()
	}
}

// Restart stops the command and runs it again. Versions keep counting, and waits go on.
func (w *Watcher) Restart() error {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	return w.restart()
}

// RestartAfter is Restart for a caller whose answer was one of doubt. It does nothing if
// the command has been restarted since, so that callers who doubt together cause one restart.
func (w *Watcher) RestartAfter(answer Answer) error {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	if w.session.Load() != answer.session {
		return nil
	}
	return w.restart()
}

func (w *Watcher) restart() error {
	if w.closed {
		return proc.ErrClosed
	}
	old := w.session.Load()
	old.mu.Lock()
	old.replaced = true
	old.mu.Unlock()
	old.stop()
	w.history.forget(func(from source) bool {
		return from.root == w.origin.root && from.check == w.origin.check && (from.label != "" || from.step != "")
	})
	w.scanner.noteEdit(time.Now()) // changes from before the start are not looked at again
	w.scanner.takeFirstScan()      // so that every earlier change is dated before the start
	err := w.launch()
	if err != nil {
		old.mu.Lock()
		defer old.mu.Unlock()
		old.replaced, old.exit.Error = false, err.Error()
		old.announce()
	}
	return err
}

// Close stops the command and all that it started. Waits end with the reason.
func (w *Watcher) Close(reason string) {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	s := w.session.Load()
	s.mu.Lock()
	w.closed, s.stopReason = true, cmp.Or(s.stopReason, reason)
	s.mu.Unlock()
	s.stop()
	w.release()
	slog.Debug("watcher stopped", "reason", reason)
}

// Contradict notes that a run has shown the answer's watcher to be wrong. If it keeps
// state between builds, it is doubted until it is restarted.
func (w *Watcher) Contradict(answer Answer) {
	if s, b := answer.session, answer.Build; s != nil && b != nil && b.Preset.Follows != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.contradicted = true
	}
}

// KeepsState reports whether any of the command's tools is known to keep state between builds.
func (w *Watcher) KeepsState() bool {
	return slices.ContainsFunc(w.session.Load().sessionState().tools, func(t tool) bool {
		return t.preset != nil && t.preset.Follows != nil
	})
}

// Root is the project's folder, without symlinks.
func (w *Watcher) Root() string { return w.origin.root }

// Settings returns the Config that the watcher was started with.
func (w *Watcher) Settings() Config { return w.settings }

// HasExited reports whether the command has ended, and is not being restarted.
func (w *Watcher) HasExited() bool { return w.session.Load().hasExited() }

// Spent reports whether only a restart can bring builds of the project's files.
func (w *Watcher) Spent() bool { return w.HasExited() || w.session.Load().folderReplaced() }

// Status returns the present state.
func (w *Watcher) Status() Status {
	s := w.session.Load()
	m := s.sessionState()
	summary := w.history.Summary()
	status := Status{
		State: Starting, PID: s.child.PID, StartedAt: s.startedAt, Rival: m.unfollowed, Exit: m.exit,
		Latest: summary.Latest, LatestVersion: summary.LatestVersion, OldestVersion: summary.OldestVersion,
		AwaitedMarker: m.tools[0].awaited, Trouble: summary.Trouble,
	}
	if m.newest() != nil && !m.restarting {
		status.State = Idle
	}
	for _, t := range m.tools {
		if t.preset != nil {
			status.Preset = cmp.Or(status.Preset, t.preset.Name)
		}
		if t.open != nil && !m.restarting {
			status.State, status.AwaitedMarker = Running, t.awaited
			status.ActiveVersion, status.ActiveSince = status.LatestVersion+1, t.open.Start
		}
	}
	if m.exit != nil {
		status.State = Exited
	}
	return status
}

// History returns where the watcher's builds are kept.
func (w *Watcher) History() *History { return w.history }

// Await returns the first kept build above a version, waiting for it if need be.
func (w *Watcher) Await(ctx context.Context, after int) (*Build, error) {
	return w.history.Await(ctx, after, w.HasExited)
}

// Changed returns a channel that closes when next a build begins or ends, or the command does.
func (w *Watcher) Changed() <-chan struct{} { return w.changed.Next() }

// Build returns a finished build, unless it is unknown or evicted.
func (w *Watcher) Build(version int) (*Build, bool) { return w.history.Build(version) }

// Output returns what a finished build, or the running one, has printed.
func (w *Watcher) Output(version int) (*results.Output, bool) {
	output, _, found := w.history.Output(version)
	return output, found
}

// Live returns the last characters printed, raw, and how many there have been.
func (w *Watcher) Live(chars int) (tail string, total int64) { return w.history.Live(chars) }

// Recent returns the command's last lines as a terminal shows them, in at most maxChars.
func (w *Watcher) Recent(lines, maxChars int) string {
	s := w.session.Load()
	s.mu.Lock()
	raw := s.recent.Last(live.RecentBytes)
	s.mu.Unlock()
	return live.LastLines(raw, lines, maxChars)
}

// Tail writes the last backlog bytes of raw output to out and, with follow, goes on
// until the command exits or ctx ends. A writer that falls behind by more than is
// kept misses output and is told so; it never holds up the command.
func (w *Watcher) Tail(ctx context.Context, out io.Writer, backlog int, follow bool) error {
	return w.history.Tail(ctx, out, backlog, func() bool { return !follow || w.HasExited() })
}

// Type sends a person's keys to the command, and returns how many it had room for.
func (w *Watcher) Type(keys []byte) int { return w.session.Load().child.Type(keys) }

// Resize follows a change of the console's size.
func (w *Watcher) Resize(size Size) {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	w.console = &size
	w.session.Load().child.Resize(size.Columns, size.Rows)
}
