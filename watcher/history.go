package watcher

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/live"
)

// MaxLiveChars is how much of the latest output is kept, in or out of builds.
const MaxLiveChars = 1_000_000

// ErrExited is returned by a wait for a build that cannot come. Status says why.
var ErrExited = errors.New("the command has exited")

// A History numbers the builds of any number of watchers and runs in one sequence, as
// they end, and keeps their raw output. It is safe for concurrent use.
type History struct {
	builds  *results.Store[*Build]
	live    *live.Stream
	changed live.Signal // a build began or ended, or a watcher did

	mu     sync.Mutex
	latest *Build
	newest map[source]*Build
	open   []*OpenBuild // oldest first
}

// A source is one line of builds, each of which replaces the one before.
type source struct {
	root, check, label, step string
	isRun                    bool
}

func sourceOf(b *Build) source { return source{b.Root(), b.Check, b.Label, b.Step, b.Run != nil} }

func (s source) key() string {
	key := s.root + "\x00" + s.check + "\x00" + s.label + "\x00" + s.step
	if s.isRun {
		key += "\x00run"
	}
	return key
}

// An OpenBuild has begun, and gets its number when it ends.
type OpenBuild struct {
	Root, Check string
	Start       time.Time
	Output      *results.Output
}

// NewHistory returns a History that keeps maxResults builds, and beyond those each
// check's newest. It copies the raw output to logFile, unless that is "".
func NewHistory(maxResults int, logFile string) *History {
	return &History{
		builds: results.NewStore[*Build](maxResults), live: live.NewStream(logFile), newest: map[source]*Build{},
	}
}

// Close closes the log file. The builds can still be read.
func (h *History) Close() {
	h.live.Close()
	h.wake()
}

// wake has those who wait look again whether more can come.
func (h *History) wake() {
	h.changed.Fire()
	h.live.Printed.Fire()
}

func (h *History) begin(label string, open *OpenBuild) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for from, build := range h.newest {
		if from.root == open.Root && from.check == open.Check && from.label == label {
			build.superseded.Store(true)
		}
	}
	h.open = append(h.open, open)
	h.changed.Fire()
}

// drop ends an open build that gets no number.
func (h *History) drop(open *OpenBuild) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open = slices.DeleteFunc(h.open, func(other *OpenBuild) bool { return other == open })
	h.changed.Fire()
}

// finish numbers an open build.
func (h *History) finish(open *OpenBuild, build *Build) {
	h.mu.Lock()
	defer h.mu.Unlock()
	from := sourceOf(build)
	if previous := h.newest[from]; previous != nil {
		build.previous = previous.Version
	}
	h.builds.Add(func(version int) *Build {
		build.Version = version
		build.store = h.builds
		return build
	}, build.Output)
	h.builds.SettleFrom(from.key(), build.Version)
	h.latest = build
	h.newest[from] = build
	h.open = slices.DeleteFunc(h.open, func(other *OpenBuild) bool { return other == open })
	h.changed.Fire()
	if loss := build.Output.Loss(); loss != "" {
		slog.Warn("a build's output was cut", "version", build.Version, "loss", loss)
	}
}

// forget lets the last builds of sources that have gone be evicted.
func (h *History) forget(gone func(source) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for from := range h.newest {
		if gone(from) {
			delete(h.newest, from)
			h.builds.Forget(from.key())
		}
	}
}

// Forget lets the last builds of a check that no longer exists be evicted.
func (h *History) Forget(root, check string) {
	h.forget(func(from source) bool { return from.root == root && from.check == check })
}

// Await returns the first kept build above a version, waiting for it if need be.
// It returns ErrExited once over says that none can come.
func (h *History) Await(ctx context.Context, after int, over func() bool) (*Build, error) {
	for {
		changed := h.changed.Next()
		exited := over()
		if build, found := h.builds.After(after); found {
			return build, nil
		} else if exited {
			return nil, ErrExited
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Changed returns a channel that closes when next a build begins or ends, or a watcher does.
func (h *History) Changed() <-chan struct{} { return h.changed.Next() }

// Build returns a finished build, unless it is unknown or evicted.
func (h *History) Build(version int) (*Build, bool) { return h.builds.Get(version) }

// Before returns the newest kept build below a version that belongs to a check: in the
// tree of a root, or with "" in any.
func (h *History) Before(version int, root, check string) (*Build, bool) {
	return h.builds.Before(version, func(b *Build) bool { return b.Check == check && (root == "" || b.Root() == root) })
}

// A Summary is a History at one moment.
type Summary struct {
	Latest                       *Build // nil before any
	LatestVersion, OldestVersion int
	Open                         []*OpenBuild // oldest first
	// Trouble reports output that could not be logged or stored.
	Trouble string
}

// Summary returns the present state.
func (h *History) Summary() Summary {
	h.mu.Lock()
	defer h.mu.Unlock()
	summary := Summary{Latest: h.latest, Open: slices.Clone(h.open), Trouble: h.live.Trouble()}
	summary.OldestVersion, summary.LatestVersion = h.builds.Range()
	if h.latest != nil && summary.Trouble == "" {
		summary.Trouble = h.latest.Output.Loss()
	}
	return summary
}

// Output returns what a finished build has printed, and its check. The version after
// the latest stands for the build that has been running longest.
func (h *History) Output(version int) (output *results.Output, check string, found bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if build, found := h.builds.Get(version); found {
		return build.Output, build.Check, true
	}
	if _, latest := h.builds.Range(); len(h.open) > 0 && version == latest+1 {
		return h.open[0].Output, h.open[0].Check, true
	}
	return nil, "", false
}

// Live returns the last characters printed, raw, and how many there have been.
func (h *History) Live(chars int) (tail string, total int64) { return h.live.Last(chars) }

// Recent returns the last lines as a terminal shows them, in at most maxChars.
func (h *History) Recent(lines, maxChars int) string { return h.live.Recent(lines, maxChars) }

// Tail writes the last backlog bytes of raw output to out, and goes on until over says so or ctx ends.
// A writer that falls behind by more than is kept misses output and is told so; it holds up no command.
func (h *History) Tail(ctx context.Context, out io.Writer, backlog int, over func() bool) error {
	return h.live.Tail(ctx, out, backlog, over)
}
