package watcher

import (
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
)

const (
	// maxAttached is how much that comes after its end line a build can take in.
	maxAttached = 1 << 20
	// maxPeriods bounds the builds whose times are remembered. Past it the older half goes.
	maxPeriods = 10_000
)

// A recorder is the markers.Sink that turns one tool's output into builds.
// The session's lock is held in all its methods.
type recorder struct {
	history *History
	origin  origin
	// notify is told of each start, with nil, and of each finished build.
	notify func(*Build)
	// lastLag is that of the last output, and startLag that of the open build's start.
	lastLag  func() lag
	startLag lag

	newest  *Build
	open    *markers.Span
	printed bool // the open build has more than its start line
	periods []Period
	steps   steps
	// keysAt is when keys were last typed, and keysOpen says that no build has answered them.
	keysAt   time.Time
	keysOpen bool
	cutShort bool // the session ended during a build

	current  *results.Output // the output since the last boundary
	entry    *OpenBuild
	previous *Build // takes what comes before the next start
	attached int
}

func (r *recorder) segment() *results.Output {
	if r.current == nil {
		r.current = results.NewOutput(markers.NewScreen)
	}
	return r.current
}

func (r *recorder) Output(p []byte) {
	if r.previous != nil && r.previous.Trails && r.attached < maxAttached {
		r.attached += len(p)
		_, _ = r.previous.Output.Write(p)
		return
	}
	r.printed = r.segment().Chars() > 0
	_, _ = r.current.Write(p)
	if r.previous != nil {
		r.previous.late.add(p, r.current)
	}
}

func (r *recorder) Begin(span markers.Span, keepPrior bool) {
	r.closePrevious(keepPrior)
	if r.open != nil { // it has read files, and may have left products, though it gets no number
		dropped := *r.open
		dropped.End = time.Now()
		r.notePeriod(dropped)
	}
	r.dropOpen()
	if !keepPrior {
		r.dropSegment()
	}
	r.startLag = r.lastLag()
	span = r.startLag.applyTo(span)
	r.entry = &OpenBuild{Root: r.origin.root, Check: r.origin.check, Start: span.Start, Output: r.segment()}
	r.open = &span
	r.printed = false
	r.history.begin(r.origin.label.Name, r.entry)
	r.notify(nil)
}

func (r *recorder) Finish(span markers.Span) {
	output := r.segment()
	if !span.Trails {
		output.Close()
	}
	answersKeys := r.keysOpen && !span.Start.Before(r.keysAt)
	span = r.startLag.applyTo(span)
	if answersKeys && !span.Triggered && span.ReadsFrom.Before(r.keysAt) {
		span.ReadsFrom = r.keysAt
	}
	build := &Build{
		Span: span, Output: output, Check: r.origin.check, Label: r.origin.label.Name,
		origin: r.origin, First: r.newest == nil && !span.Preset.NoFirstBuild, AnswersKeys: answersKeys,
	}
	r.history.finish(r.entry, build)
	r.notePeriod(span)
	r.noteStep(build)
	r.newest = build
	r.previous = build
	r.attached = 0
	r.open = nil
	r.entry = nil
	r.current = nil
	r.keysOpen = r.keysOpen && !answersKeys
	r.notify(build)
}

func (r *recorder) notePeriod(span markers.Span) {
	if len(r.periods) == maxPeriods {
		r.periods = slices.Clone(r.periods[maxPeriods/2:])
	}
	r.periods = append(r.periods, Period{ReadsFrom: span.ReadsFrom, Start: span.Start, End: span.End})
}

func (r *recorder) noteStep(build *Build) {
	if build.Step == "" {
		return
	}
	var forgotten *Build
	r.steps, forgotten = r.steps.with(build)
	if forgotten != nil {
		r.history.forget(func(from source) bool { return from == sourceOf(forgotten) })
	}
}

// abandon ends the recording. An unfinished build stays unnumbered.
func (r *recorder) abandon() {
	if r.previous != nil {
		r.previous.Output.Close()
	}
	r.cutShort = r.open != nil
	r.dropOpen()
	if r.previous == nil {
		r.dropSegment()
	}
}

// release frees the late output, which an ended session keeps for as long as its last build may be judged.
func (r *recorder) release() {
	r.closePrevious(false)
	r.dropSegment()
}

func (r *recorder) closePrevious(lateIsTaken bool) {
	if r.previous != nil {
		r.previous.late.end(lateIsTaken)
		r.previous.Output.Close()
		r.previous = nil
	}
}

func (r *recorder) dropOpen() {
	if r.entry != nil {
		r.history.drop(r.entry)
		r.open = nil
		r.entry = nil
	}
}

func (r *recorder) dropSegment() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}
