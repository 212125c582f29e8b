package markers

import (
	"bytes"
	"regexp"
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
	// StartLine and EndLine are the lines that marked it, cut to maxShownLine bytes.
	StartLine, EndLine string
	// Step tells apart the commands that `mark` runs. It is empty for any other build.
	Step string
	// Interrupts says that the build began before the last one had ended.
	Interrupts bool

	tool    *tool
	endRole role // what the end line said
}

const maxShownLine = 200

func shownLine(text []byte) string {
	return string(bytes.ToValidUTF8(bytes.TrimSpace(text[:min(len(text), maxShownLine)]), nil))
}

// boundaries decides, line by line, where builds begin and end.
type boundaries struct {
	stripper
	recogniser
	parts        parts
	overlaps     overlaps
	rules        *Rules
	sink         Sink
	processStart time.Time
	now          time.Time

	span          Span
	open          bool
	held          bool // the end line has come, but more of the build may follow
	awaitsLineEnd bool // the end marker came inside a very long line
	resumed       bool // the build went on after its end line
	resumes       bool // some build has, so every pass will
	followerDue   bool // the last build ended before its follows line
	begun         bool // some build has begun
	startLineSeen bool
	lastLine      role // joins or quotes, if the last line bears on the next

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
	quoted := b.leaveLastLine(raw)
	if text := b.text(raw); !quoted && b.mayMatch(text, raw) && b.recognise(text, raw) {
		b.interpret(text, raw, whole)
	} else {
		b.emit(raw)
	}
	b.startNoticed = time.Time{}
	if whole && b.awaitsLineEnd {
		b.deliver()
	}
}

// leaveLastLine applies what the last line said of this one, and reports whether it is quoted.
func (b *boundaries) leaveLastLine(raw []byte) (quoted bool) {
	last := b.lastLine
	b.lastLine = 0
	if last == joins && len(withoutBreak(raw)) > 0 && !b.goesOn(raw) {
		b.deliver()
	}
	return last == quotes
}

func (b *boundaries) goesOn(raw []byte) bool {
	found := b.tool.find(resumes|resumed, b.text(raw), raw)
	return found != nil && found.role&trails == 0
}

var quotesMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(echo|printf)\s+(-\w+\s+)?["']?$`)
})

func (b *boundaries) interpret(text, raw []byte, whole bool) {
	start, end := b.tool.find(starts, text, raw), b.tool.find(ends, text, raw)
	if end == nil && (b.resumed || b.begun && (b.held || !b.open)) {
		end = b.secondEnd(text, raw)
	}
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
	switch {
	case start == nil:
	case start.role&continues != 0 && b.open:
		b.held = false
	default:
		b.beginAtLine(text, raw)
	}
	b.parts.read(b.tool, text)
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
	found := b.tool.find(follows|works|triggers|quotes|chatter|resumes, text, raw)
	switch {
	case found == nil:
	case found.role&follows != 0:
		if !b.followerDue {
			b.end(found, text, raw, true)
		}
		b.followerDue = false
		return
	case found.role&resumes != 0:
		b.resume()
	case found.role&quotes != 0:
		b.lastLine = quotes
	case found.role&works != 0 && (b.held || !b.open):
		b.deliver()
		b.beginUnannounced(0)
	case b.open:
	case found.role&triggers != 0 && (b.firstTrigger.IsZero() || b.now.Sub(b.firstTrigger) < b.tool.debounce):
		b.firstTrigger = b.now
	}
	if found == nil || b.open || found.role&chatter == 0 {
		b.emit(raw)
	}
}

func (b *boundaries) beginAtLine(text, raw []byte) {
	b.deliver()
	at := b.now
	if !b.startNoticed.IsZero() {
		at = b.startNoticed
	}
	span := Span{Start: at, StartKnown: true, ReadsFrom: at.Add(-b.tool.readAhead), StartLine: shownLine(text)}
	if !b.firstTrigger.IsZero() {
		span.ReadsFrom, span.Triggered = earlier(at, b.firstTrigger.Add(b.tool.debounce)), true
	}
	leads := !b.open && !b.firstOutput.IsZero() && at.Sub(b.firstOutput) < b.tool.leadIn
	if leads {
		span.ReadsFrom = earlier(span.ReadsFrom, b.firstOutput.Add(-b.tool.readAhead))
	}
	var open *Span
	if b.open {
		open = &b.span
	}
	span.Step = stepOf(raw)
	b.overlaps.begin(&span, open)
	b.startLineSeen = true
	b.begin(span, leads)
}

// beginUnannounced opens a build that printed no start line.
func (b *boundaries) beginUnannounced(printedDuration time.Duration) {
	span := Span{Start: b.now, ReadsFrom: b.lastEnd}
	if !b.firstOutput.IsZero() {
		span.Start = b.firstOutput
	}
	if !b.begun && printedDuration == 0 {
		span.Start, span.StartKnown = b.processStart, true
	}
	b.begin(span, true)
	b.backdate(printedDuration)
}

func (b *boundaries) begin(span Span, keepPrior bool) {
	span.ReadsFrom = later(span.ReadsFrom, b.processStart)
	span.Preset, span.tool = b.tool.Preset, b.tool
	if b.tool.firstIsComplete && !b.begun {
		span.endRole = complete
	}
	b.span, b.open, b.begun, b.followerDue = span, true, true, false
	b.parts.current, b.parts.failedNow, b.resumed = "", false, false
	b.firstOutput, b.firstTrigger = time.Time{}, time.Time{}
	b.sink.Begin(span, keepPrior)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
