package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/proc"
)

// Config describes a watcher. Only Command and MaxResults are required.
type Config struct {
	Command []string
	Dir     string
	NoPTY   bool
	// Console, if set, is the size of a person's terminal that shows the watcher.
	// Their typing is echoed, and their terminal answers the watcher's queries.
	Console    *Size
	LogFile    string
	MaxResults int
	Markers    markers.Config

	Inputs, Ignore []string
	// OwnFiles are other files or folders that we write, and that are no inputs.
	OwnFiles []string
	// TriggerWindow and RerunKeys, if set, override the preset's.
	TriggerWindow time.Duration
	RerunKeys     string
}

// Size is a terminal's size.
type Size struct{ Columns, Rows int }

// A Watcher is a running command and its builds. It is safe for concurrent use.
type Watcher struct {
	config    Config
	dirs      []string // the working directory as given, and without symlinks
	rules     *markers.Rules
	processes *Processes
	builds    *results.Store[*Build]
	looker    *looker
	lifecycle sync.Mutex // held while starting or stopping the command

	waiting      atomic.Int32 // callers who will want the next build's analysis
	readingAhead sync.WaitGroup

	mu      sync.Mutex
	session *session
	latest  *Build
	live    *results.Ring
	chars   int64
	log     *rawLog
	changed signal // a build began or ended, or the command did
	printed signal
	closed  bool
}

// Start runs the command. Its error is one line that names the cause.
func Start(processes *Processes, config Config) (*Watcher, error) {
	w := &Watcher{
		config: config, processes: processes,
		builds: results.NewStore[*Build](config.MaxResults), live: results.NewRing(liveSize),
	}
	var err error
	if w.dirs, err = Spellings(config.Dir); err != nil {
		return nil, fmt.Errorf("--cwd: %w", err)
	}
	if w.rules, err = markers.Compile(config.Markers); err != nil {
		return nil, err
	}
	if w.looker, err = newLooker(w.dirs[len(w.dirs)-1], config); err != nil {
		return nil, err
	}
	if err = processes.Prepare(); err == nil {
		w.log = openLog(config.LogFile)
		w.looker.settle()
		err = w.launch()
	}
	if err != nil {
		w.looker.close()
		w.log.close()
		return nil, err
	}
	return w, nil
}

// Spellings checks that dir is a directory, and returns its absolute path, followed
// by its path without symlinks if that differs. Tools print either.
func Spellings(dir string) ([]string, error) {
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

// Restart stops the command and runs it again. Versions keep counting, and waits go on.
func (w *Watcher) Restart() error {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	w.mu.Lock()
	old, closed := w.session, w.closed
	if !closed {
		old.replaced = true
	}
	w.mu.Unlock()
	if closed {
		return proc.ErrClosed
	}
	old.stop()
	err := w.launch()
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		old.replaced, old.exit.Error = false, err.Error()
		w.changed.fire()
	}
	return err
}

// Close stops the command and all that it started. Waits end with the reason.
func (w *Watcher) Close(reason string) {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	w.mu.Lock()
	current := w.session
	w.closed, current.stopReason = true, cmp.Or(current.stopReason, reason)
	w.mu.Unlock()
	current.stop()
	w.looker.close()
	w.readingAhead.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log.close()
	w.printed.fire()
	slog.Debug("watcher stopped", "reason", reason)
}

// ErrExited is returned by a wait for a build that cannot come. Status says why.
var ErrExited = errors.New("the command has exited")

// Await returns the first kept build above a version, waiting for it if need be.
func (w *Watcher) Await(ctx context.Context, after int) (*Build, error) {
	w.waiting.Add(1)
	defer w.waiting.Add(-1)
	for {
		w.mu.Lock()
		build, found := w.builds.After(after)
		exited, changed := w.session.exited(), w.changed.next()
		w.mu.Unlock()
		switch {
		case found:
			return build, nil
		case exited:
			return nil, ErrExited
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Changed returns a channel that closes when next a build begins or ends, or the command does.
func (w *Watcher) Changed() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed.next()
}

// Build returns a finished build, unless it is unknown or evicted.
func (w *Watcher) Build(version int) (*Build, bool) { return w.builds.Get(version) }

// Output returns what a finished build, or the running one, has printed.
func (w *Watcher) Output(version int) (*results.Output, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if build, found := w.builds.Get(version); found {
		return build.Output, true
	}
	if s := w.session; s.open != nil && version == w.latestVersion()+1 {
		return s.segment(), true
	}
	return nil, false
}

func (w *Watcher) latestVersion() int {
	if w.latest == nil {
		return 0
	}
	return w.latest.Version
}

// A signal wakes all who wait for the next event. Its users hold the Watcher's lock.
type signal struct{ waiting chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) fire() {
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
