package markers

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// A Span is when one build ran, as far as its output shows.
type Span struct {
	Preset *Preset
	// Start is when the build was seen to start. Without StartKnown it is only
	// the time of its first output.
	Start      time.Time
	StartKnown bool
	// ReadsFrom is the earliest time at which the build may have read a file.
	ReadsFrom time.Time
	// Triggered says that the tool announced a change before this build.
	Triggered bool
	End       time.Time
	// Trails says that output after Finish is still this build's, until the next Begin.
	Trails bool

	tool    *tool
	endRole role // what the end line said
}

// boundaries decides, line by line, where builds begin and end.
type boundaries struct {
	stripper
	recogniser
	rules        *Rules
	sink         Sink
	processStart time.Time
	now          time.Time

	span          Span
	open          bool
	held          bool // the end line has come, but more of the build may follow
	awaitsLineEnd bool // the end marker came inside a very long line
	followerDue   bool // the last build ended before its follows line
	begun         bool // some build has begun
	startLineSeen bool

	lastEnd      time.Time
	firstOutput  time.Time // since the last boundary
	firstTrigger time.Time // the last of the first burst since the last boundary
	startNoticed time.Time // a start marker in the unfinished line
}

func (b *boundaries) emit(raw []byte) {
	if !b.open && b.firstOutput.IsZero() && len(bytes.TrimSpace(raw)) > 0 {
		b.firstOutput = b.now
	}
	b.sink.Output(raw)
}

func (b *boundaries) text(raw []byte) []byte {
	return withoutBreak(b.strip(raw))
}

// marksBoundary reports whether an unfinished line already says something.
func (b *boundaries) marksBoundary(raw []byte) bool {
	return b.says(starts|ends|follows, raw)
}

// noticeStart dates a start by its text, since its newline may come much later.
func (b *boundaries) noticeStart(raw []byte) {
	if b.startNoticed.IsZero() && b.says(starts, raw) {
		b.startNoticed = b.now
	}
}

func (b *boundaries) says(wanted role, raw []byte) bool {
	text := b.text(raw)
	if len(raw) == 0 || !b.mayMatch(text, raw) {
		return false
	}
	t, _ := b.toolFor(text, raw)
	return t != nil && t.find(wanted, text, raw) != nil
}

// line handles one line, or with whole unset a piece of a very long one.
func (b *boundaries) line(raw []byte, whole bool) {
	text := b.text(raw)
	if b.mayMatch(text, raw) && b.recognise(text, raw) {
		b.interpret(text, raw, whole)
	} else {
		b.emit(raw)
	}
	b.startNoticed = time.Time{}
	if whole && b.awaitsLineEnd {
		b.deliver()
	}
}

var quotesMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(echo|printf)\s+(-\w+\s+)?["']?$`)
})

func (b *boundaries) interpret(text, raw []byte, whole bool) {
	start, end := b.tool.find(starts, text, raw), b.tool.find(ends, text, raw)
	if end != nil {
		if start != nil && quotesMarker().Match(text[:end.from]) {
			b.emit(raw) // make echoing the recipe that will print the markers
			return
		}
		if next := b.tool.find(starts, text[end.to:], nil); next != nil {
			if cut := rawOffset(raw, end.to+next.from); 0 < cut && cut < len(raw) {
				b.line(raw[:cut], true)
				b.line(raw[cut:], whole)
				return
			}
		}
		// One marker may hold the other, or both be the same text.
		if start != nil && end.from < start.to {
			if starting, ending := start.to-start.from, end.to-end.from; ending > starting || b.open && ending == starting {
				start = nil
			} else {
				end = nil
			}
		}
	}
	if start != nil {
		b.beginAtLine()
	}
	switch {
	case end != nil:
		b.end(end, text, raw, whole)
	case start != nil:
		b.emit(raw)
	default:
		b.other(text, raw)
	}
}

// other handles the lines that neither start nor end a build by themselves.
func (b *boundaries) other(text, raw []byte) {
	found := b.tool.find(follows|works|triggers|chatter, text, raw)
	switch {
	case found == nil:
	case found.role&follows != 0:
		if !b.followerDue {
			b.end(found, text, raw, true)
		}
		b.followerDue = false
		return
	case b.open:
	case found.role&works != 0:
		b.beginUnannounced(0)
	case found.role&triggers != 0 && (b.firstTrigger.IsZero() || b.now.Sub(b.firstTrigger) < b.tool.debounce):
		b.firstTrigger = b.now
	}
	if found == nil || b.open || found.role&chatter == 0 {
		b.emit(raw)
	}
}

func (b *boundaries) beginAtLine() {
	b.deliver()
	at := b.now
	if !b.startNoticed.IsZero() {
		at = b.startNoticed
	}
	span := Span{Start: at, StartKnown: true, ReadsFrom: at.Add(-b.tool.readAhead)}
	if !b.firstTrigger.IsZero() {
		span.ReadsFrom, span.Triggered = earlier(at, b.firstTrigger.Add(b.tool.debounce)), true
	}
	leads := !b.open && !b.firstOutput.IsZero() && at.Sub(b.firstOutput) < b.tool.leadIn
	if leads {
		span.ReadsFrom = earlier(span.ReadsFrom, b.firstOutput.Add(-b.tool.readAhead))
	}
	b.startLineSeen = true
	b.begin(span, leads)
}

// beginUnannounced opens a build that printed no start line.
func (b *boundaries) beginUnannounced(printedDuration time.Duration) {
	span := Span{Start: b.now, ReadsFrom: b.lastEnd}
	if !b.firstOutput.IsZero() {
		span.Start = b.firstOutput
	}
	switch {
	case printedDuration > 0:
		span.Start, span.StartKnown = b.now.Add(-printedDuration), true
		span.ReadsFrom = span.Start.Add(-b.tool.readAhead)
	case !b.begun:
		span.Start, span.StartKnown = b.processStart, true
	}
	b.begin(span, true)
}

func (b *boundaries) begin(span Span, keepPrior bool) {
	if span.ReadsFrom.Before(b.processStart) {
		span.ReadsFrom = b.processStart
	}
	span.Preset, span.tool = b.tool.Preset, b.tool
	b.span, b.open, b.begun, b.followerDue = span, true, true, false
	b.firstOutput, b.firstTrigger = time.Time{}, time.Time{}
	b.sink.Begin(span, keepPrior)
}

// acceptsBareEnd reports whether an end line makes a build though none is open.
func (b *boundaries) acceptsBareEnd() bool {
	switch b.tool.starts {
	case afterFirstBuild:
		return !b.begun
	case notReliably:
		// Markers that do come in pairs are held to that.
		return b.tool.Name != markersPreset.Name || !b.startLineSeen
	}
	return false
}

func (b *boundaries) end(end *match, text, raw []byte, whole bool) {
	said := end.role | exitRole(b.tool, text[end.to:])
	switch {
	case b.held:
		b.span.endRole |= said & fails
		b.emit(raw)
		return
	case b.open:
	case b.acceptsBareEnd():
		b.beginUnannounced(printedDuration(end, text))
	default:
		if end.role&chatter == 0 {
			b.emit(raw)
		}
		return
	}
	b.emit(raw)
	b.span.End, b.span.endRole = b.now, said
	b.span.Trails = end.role&trails != 0 && b.tool.starts != notReliably
	b.held, b.awaitsLineEnd, b.followerDue = true, !whole, true
	if whole && end.role&trails == 0 {
		b.deliver()
	}
}

// deliver finishes the build whose end line has come, if there is one.
func (b *boundaries) deliver() {
	if b.held {
		b.open, b.held, b.awaitsLineEnd = false, false, false
		b.lastEnd, b.firstTrigger = b.span.End, time.Time{}
		b.sink.Finish(b.span)
	}
}

var exitCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bexit=(-?\d+)\b`) })

// exitRole reads the "exit=N" that may follow an end marker.
func exitRole(t *tool, afterMarker []byte) role {
	found := exitCode().FindSubmatch(afterMarker)
	switch {
	case found == nil:
		return 0
	case len(bytes.Trim(found[1], "0")) > 0:
		return fails
	case t.ownSuccess:
		return 0
	}
	return passes
}

func printedDuration(end *match, text []byte) time.Duration {
	group := end.regexp().SubexpIndex("ms")
	if group < 0 || end.role&coloured != 0 {
		return 0
	}
	milliseconds, _ := strconv.ParseInt(string(end.regexp().FindSubmatch(text)[group]), 10, 32)
	return time.Duration(milliseconds) * time.Millisecond
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
