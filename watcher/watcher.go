package watcher

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/internal/live"
	"marker-watch-mcp/watcher/internal/proc"
)

// ErrNotFound is returned by StartWatcher for a program that does not exist.
var ErrNotFound = proc.ErrNotFound

// A Watcher is a running command whose builds go into a History. It is safe for concurrent use.
type Watcher struct {
	processes *Processes
	history   *History
	origin    origin
	rules     *markers.Rules
	session   atomic.Pointer[session]

	lifecycle sync.Mutex // held while starting or stopping the command; guards the rest
	config    Config
	closed    bool
}

// StartWatcher runs a command that stays. Its error is one line that names the cause.
func (h *History) StartWatcher(processes *Processes, config Config) (*Watcher, error) {
	w := &Watcher{processes: processes, history: h, config: config}
	var err error
	if w.origin, err = originOf(config); err != nil {
		return nil, fmt.Errorf("--cwd: %w", err)
	}
	if w.rules, err = markers.Compile(config.Markers); err != nil {
		return nil, err
	}
	if err := w.launch(); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Watcher) launch() error {
	s, err := w.startSession()
	if err == nil {
		w.session.Store(s)
		s.follow()
	}
	return err
}

// Restart stops the command and runs it again, in an environment. Versions keep counting, and waits go on.
func (w *Watcher) Restart(env environ.Env) error {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	if w.closed {
		return proc.ErrClosed
	}
	old := w.session.Load()
	old.mu.Lock()
	old.replaced = true
	old.mu.Unlock()
	old.stop()
	w.history.forget(func(from source) bool {
		isOwn := from.root == w.origin.root && from.check == w.origin.check
		return isOwn && (from.label != "" || from.step != "")
	})
	w.config.Env = env
	err := w.launch()
	if err != nil {
		old.mu.Lock()
		defer old.mu.Unlock()
		old.replaced = false
		old.exit.Error = err.Error()
		w.history.wake()
	}
	return err
}

// Close stops the command and all that it started. Waits end with the reason.
func (w *Watcher) Close(reason string) {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	w.closed = true
	s := w.session.Load()
	s.mu.Lock()
	s.stopReason = cmp.Or(s.stopReason, reason)
	s.mu.Unlock()
	s.stop()
	slog.Debug("watcher stopped", "reason", reason)
}

// HasExited reports whether the command has ended, and is not being restarted.
func (w *Watcher) HasExited() bool { return w.session.Load().hasExited() }

// Spent reports whether only a restart can bring builds of the project's files.
func (w *Watcher) Spent() bool { return w.HasExited() || w.session.Load().folderReplaced() }

// Status returns the present state.
func (w *Watcher) Status() Status {
	s := w.session.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	parts := s.splitter.Parts()
	status := Status{
		State: Starting, PID: s.child.PID, StartedAt: s.startedAt, Rival: s.unfollowed(), AwaitedMarker: parts[0].Awaited(),
	}
	for _, part := range parts {
		if preset := part.Preset(); preset != nil {
			status.Preset = cmp.Or(status.Preset, preset.Name)
		}
		switch r := s.recorders[part.Label]; {
		case s.replaced:
		case r.open != nil:
			status.State = Running
			status.AwaitedMarker = part.Awaited()
			status.ActiveSince = r.open.Start
		case r.newest != nil && status.State == Starting:
			status.State = Idle
		}
	}
	if s.exit != nil && !s.replaced {
		status.State = Exited
		status.Exit = new(*s.exit)
	}
	return status
}

// Recent returns the command's last lines as a terminal shows them, in at most maxChars.
func (w *Watcher) Recent(lines, maxChars int) string {
	s := w.session.Load()
	s.mu.Lock()
	raw := s.recent.Last(live.RecentBytes)
	s.mu.Unlock()
	return live.LastLines(raw, lines, maxChars)
}

// Type sends a person's keys to the command, and returns how many it had room for.
func (w *Watcher) Type(keys []byte) int { return w.session.Load().child.Type(keys) }

// Resize follows a change of the console's size.
func (w *Watcher) Resize(size Size) {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	w.config.Console = &size
	w.session.Load().child.Resize(size.Columns, size.Rows)
}
