package watcher

import (
	"log/slog"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
)

// maxAttached is how much that comes after its end line a build can take in.
const maxAttached = 1 << 20

// A recorder is the markers.Sink that turns one session's output into builds.
// The Watcher's lock is held in all its methods.
type recorder struct {
	w        *Watcher
	current  *results.Output // the output since the last boundary
	ahead    *headStart      // on current
	open     *markers.Span
	printed  bool   // the open build has more than its start line
	previous *Build // takes what comes before the next start
	attached int
	newest   *Build // this session's
	// rerunAt is when keys were last typed, and rerunOpen that no build has answered them.
	rerunAt   time.Time
	rerunOpen bool
	cutShort  bool // the session ended during a build
	// firstTook is how long the first build needed, and completeFrom when the last began
	// that surely ran everything.
	firstTook    time.Duration
	completeFrom time.Time
}

func (r *recorder) segment() *results.Output {
	if r.current == nil {
		r.current = results.NewOutput(markers.NewScreen)
		r.ahead = &headStart{output: r.current, dirs: r.w.dirs}
	}
	return r.current
}

func (r *recorder) Output(p []byte) {
	if r.previous != nil && r.previous.Trails && r.attached < maxAttached {
		r.attached += len(p)
		_, _ = r.previous.Output.Write(p)
		return
	}
	if r.previous != nil {
		r.previous.addLate(p)
	}
	r.printed = r.current != nil
	_, _ = r.segment().Write(p)
	if r.ahead.unread += len(p); r.ahead.unread >= headStartStep && r.w.waiting.Load() > 0 {
		r.ahead.advance(&r.w.readingAhead)
	}
}

func (r *recorder) Begin(span markers.Span, keepPrior bool) {
	if r.previous != nil && keepPrior {
		r.previous.dropLate()
	}
	r.closePrevious()
	if !keepPrior {
		r.dropSegment()
	}
	if r.w.latest != nil {
		r.w.latest.superseded.Store(true)
	}
	r.open, r.printed = &span, false
	r.w.changed.fire()
}

func (r *recorder) Finish(span markers.Span) {
	w, output := r.w, r.segment()
	if !span.Trails {
		output.Close()
	}
	answersRerun := r.rerunOpen && !span.Start.Before(r.rerunAt)
	if answersRerun && !span.Triggered && span.ReadsFrom.Before(r.rerunAt) {
		span.ReadsFrom = r.rerunAt
	}
	first := r.newest == nil && !span.Preset.NoFirstBuild
	if first {
		r.firstTook = span.End.Sub(span.ReadsFrom)
	}
	if first || answersRerun {
		r.completeFrom = span.ReadsFrom
	}
	build := w.builds.Add(func(version int) *Build {
		return &Build{Version: version, Span: span, Output: output, headStart: r.ahead, dirs: w.dirs, store: w.builds, first: first, rerun: answersRerun}
	}, output)
	w.builds.Settle(build.Version)
	w.latest, r.newest, r.previous, r.attached = build, build, build, 0
	r.open, r.current, r.rerunOpen = nil, nil, r.rerunOpen && !answersRerun
	w.changed.fire()
	if loss := output.Loss(); loss != "" {
		slog.Warn("a build's output was cut", "version", build.Version, "loss", loss)
	}
	if span.Preset.IgnoresSameBytes {
		w.looker.noteContents(span.Preset.Habits)
	}
}

// abandon ends the session's recording. An unfinished build stays unnumbered.
func (r *recorder) abandon() {
	r.closePrevious()
	r.dropSegment()
	r.cutShort, r.open = r.open != nil, nil
}

func (r *recorder) closePrevious() {
	if r.previous != nil {
		r.previous.Output.Close()
		r.previous = nil
	}
}

func (r *recorder) dropSegment() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}
