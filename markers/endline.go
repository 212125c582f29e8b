package markers

import (
	"bytes"
	"strconv"
	"time"

	"marker-watch-mcp/results/lazy"
)

// acceptsBareEnd reports whether an end line makes a build though none is open.
func (b *boundaries) acceptsBareEnd() bool {
	switch b.tool.startLines {
	case afterFirstBuild:
		return !b.anyBegun
	case notReliably:
		// Once a script has printed a start marker, each of its end markers needs one.
		return b.tool.Name != markersPreset.Name || !b.startLineSeen
	}
	return false
}

// readEndLine ends the open build. If none is open, the output since the last boundary may become one.
func (b *boundaries) readEndLine(end *match, text, raw []byte, whole bool) {
	duration := printedDuration(end, text)
	if b.resumed && duration > 0 && b.now.Sub(b.span.End) > trailingSilence {
		b.span.StartKnown = false // a newer build has taken the place of the one that was awaited
	}
	switch {
	case b.open:
		b.backdate(duration)
	case end.role&idleText != 0:
		return
	case b.acceptsBareEnd():
		b.beginUnannounced(duration)
	default:
		// Two copies of a compiler on one terminal cannot be told apart, so either could hide the other's errors.
		b.overlaps.strayEnd()
		isCompiler := b.tool.Behavior.Memory != nil && !b.tool.Behavior.Memory.RunsCode
		if b.overlaps.confirmed && isCompiler {
			b.rival = "a second " + b.tool.Name
		}
		b.emit(raw)
		return
	}
	b.emit(raw)
	b.resumed = false
	b.span.End = b.now
	b.span.EndLine = shownLine(text)
	b.span.endRole |= (end.role | exitRole(b.tool, text[end.to:])) & (passes | fails | cancelled)
	b.span.Trails = end.role&outputFollows != 0 && b.tool.startLines != notReliably
	b.endSeen = true
	b.endedBeforeFooter = true
	b.awaitsLineEnd = !whole
	b.lastLineRole = end.role & blankContinues
	isFirstPassingEnd := end.role&(passes|endsResumed) == passes && b.span.endRole&fails == 0
	if b.alwaysResumes && isFirstPassingEnd {
		b.resume()
	} else if whole && end.role&(outputFollows|blankContinues) == 0 {
		b.finishBuild()
	}
}

// resume takes back the last end line. If the sink already has that build, a new build carries on from it.
func (b *boundaries) resume() {
	if !b.open && b.anyBegun {
		b.begin(b.span, true)
		b.bundles.unnamed = b.bundles.mostUnnamed
	}
	b.endSeen = false
	b.resumed = b.open
	b.alwaysResumes = true
	b.lastLineRole = 0
	b.span.endRole &^= passes
}

// findResumedEnd matches a line that ends a resumed build. An unmistakable line, such as "No errors found.", also
// resumes a build that nothing has resumed yet.
func (b *boundaries) findResumedEnd(text, raw []byte) *match {
	end := b.tool.find(endsResumed, text, raw)
	if end == nil || (!b.resumed && end.role&outputFollows != 0) {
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
		b.span.Start = start
		b.span.StartKnown = true
		b.span.ReadsFrom = later(start.Add(-b.tool.readAhead), b.processStart)
	}
}

// finishBuild hands the build to the sink, if its end line has come.
func (b *boundaries) finishBuild() {
	if b.endSeen {
		b.open = false
		b.endSeen = false
		b.awaitsLineEnd = false
		b.lastEnd = b.span.End
		b.firstTrigger = time.Time{}
		b.span.endRole |= b.bundles.extraRoles(b.span.endRole)
		b.bundles.unnamed = 0
		b.sink.Finish(b.span)
	}
}

var exitCode = lazy.Regexp(`\bexit=(-?\d+)\b`)

// exitRole reads the "exit=N" that may follow an end marker.
func exitRole(t *tool, afterMarker []byte) role {
	found := exitCode().FindSubmatch(afterMarker)
	switch {
	case found == nil:
		return 0
	case len(bytes.Trim(found[1], "0")) > 0:
		return fails
	case t.userDefinesSuccess:
		return 0
	}
	return passes
}

func printedDuration(end *match, text []byte) time.Duration {
	milliseconds, _ := strconv.ParseInt(end.group("ms", text), 10, 32)
	return time.Duration(milliseconds) * time.Millisecond
}
