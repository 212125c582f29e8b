package markers

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"
	"time"
)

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
	duration := printedDuration(end, text)
	if b.resumed && duration > 0 && b.now.Sub(b.span.End) > trailSilence {
		b.span.StartKnown = false // a newer build has taken the place of the one that was awaited
	}
	switch {
	case b.open:
		b.backdate(duration)
	case end.role&chatter != 0:
		return
	case b.acceptsBareEnd():
		b.beginUnannounced(duration)
	default:
		// Two copies of a compiler on one terminal cannot be told apart, so either could hide the other's errors.
		if b.overlaps.strayEnd(); b.overlaps.known && b.tool.Follows != nil && !b.tool.Follows.RunsCode {
			b.rival = "a second " + b.tool.Name
		}
		b.emit(raw)
		return
	}
	b.emit(raw)
	b.resumed = false
	b.span.End, b.span.EndLine = b.now, shownLine(text)
	b.span.endRole |= (end.role | exitRole(b.tool, text[end.to:])) & (passes | fails | doubts)
	b.span.Trails = end.role&trails != 0 && b.tool.starts != notReliably
	b.held, b.awaitsLineEnd, b.followerDue, b.lastLine = true, !whole, true, end.role&joins
	if b.resumes && end.role&(passes|resumed) == passes && b.span.endRole&fails == 0 {
		b.resume()
	} else if whole && end.role&(trails|joins) == 0 {
		b.deliver()
	}
}

// resume takes back the last end line. If that build has been delivered, a new one carries on from it.
func (b *boundaries) resume() {
	if !b.open && b.begun {
		b.begin(b.span, true)
		b.parts.unnamed = b.parts.most
	}
	b.held, b.resumed, b.resumes, b.lastLine = false, b.open, true, 0
	b.span.endRole &^= passes
}

// secondEnd finds the line that ends a resumed build. A sure one resumes the build too, if nothing announced it.
func (b *boundaries) secondEnd(text, raw []byte) *match {
	end := b.tool.find(resumed, text, raw)
	if end == nil || !b.resumed && end.role&trails != 0 {
		return nil
	}
	if !b.resumed {
		b.resume()
	}
	return end
}

// backdate moves the open build's start back to what a printed duration shows.
func (b *boundaries) backdate(duration time.Duration) {
	start := b.now.Add(-duration)
	if duration > 0 && (!b.span.StartKnown || start.Before(b.span.Start)) {
		b.span.Start, b.span.StartKnown = start, true
		b.span.ReadsFrom = later(start.Add(-b.tool.readAhead), b.processStart)
	}
}

// deliver finishes the build whose end line has come, if there is one.
func (b *boundaries) deliver() {
	if b.held {
		b.open, b.held, b.awaitsLineEnd = false, false, false
		b.lastEnd, b.firstTrigger = b.span.End, time.Time{}
		b.span.endRole |= b.parts.verdict(b.span.endRole)
		b.parts.unnamed = 0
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
	milliseconds, _ := strconv.ParseInt(end.group("ms", text), 10, 32)
	return time.Duration(milliseconds) * time.Millisecond
}
