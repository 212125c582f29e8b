package markers

import (
	"bytes"
	"time"

	"marker-watch-mcp/results/lazy"
)

// A Span is when one build ran, as far as its output shows.
type Span struct {
	Preset *Preset
	// Start is when the build was seen to start. Without StartKnown, Start is only the time of the first output.
	Start      time.Time
	StartKnown bool
	// ReadsFrom is the earliest time at which the build may have read a file.
	ReadsFrom time.Time
	// Triggered says that the tool announced a change before this build.
	Triggered bool
	End       time.Time
	// Trails is set when output after Finish still belongs to this build, until the next Begin.
	Trails bool
	// StartLine and EndLine are the lines that marked the build, cut to 200 bytes.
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
	bundles      bundles
	overlaps     overlaps
	rules        *Rules
	sink         Sink
	processStart time.Time
	now          time.Time

	span Span // of the open build, or else of the last one
	open bool
	// endSeen is set between the end line and finishBuild, while more of the build's output may follow.
	endSeen bool
	// awaitsLineEnd is set when the end marker came inside a very long line, whose rest is still to come.
	awaitsLineEnd bool
	// resumed is set when the build went on after its end line, as webpack's does with a type checker.
	resumed bool
	// alwaysResumes is set once any build has resumed. From then on, every passing build awaits a second end line.
	alwaysResumes bool
	// endedBeforeFooter is set when an end line has closed the build, so an afterEveryRun line must not close another.
	endedBeforeFooter bool
	anyBegun          bool
	startLineSeen     bool
	// lastLineRole is blankContinues or nextLineRepeats when the last line affects how the next is read.
	lastLineRole role

	lastEnd      time.Time
	firstOutput  time.Time // of the first text since the last boundary
	firstTrigger time.Time // of the last announcesEdit line in the first burst since the last boundary
	timedStart   time.Time // of the unannounced build, by a timesBuild line since the last boundary
	startNoticed time.Time // of a start marker in the unfinished line
}

func (b *boundaries) emit(raw []byte) {
	if !b.open && b.firstOutput.IsZero() && len(bytes.TrimSpace(raw)) > 0 {
		b.firstOutput = b.now
	}
	b.sink.Output(raw)
}

func (b *boundaries) plainText(raw []byte) []byte {
	return withoutBreak(b.strip(raw))
}

// marksBoundary reports whether an unfinished line already holds a start or an end marker.
func (b *boundaries) marksBoundary(raw []byte) bool {
	return b.lineHasRole(starts|ends|afterEveryRun, raw)
}

// noticeStart records when a start marker's text arrived, since the line's newline may come much later.
func (b *boundaries) noticeStart(raw []byte) {
	if b.startNoticed.IsZero() && b.lineHasRole(starts, raw) {
		b.startNoticed = b.now
	}
}

func (b *boundaries) lineHasRole(wanted role, raw []byte) bool {
	text := b.plainText(raw)
	if len(raw) == 0 || !b.mayMatch(text, raw) {
		return false
	}
	t, _ := b.toolFor(text, raw)
	return t != nil && t.find(wanted, text, raw) != nil
}

// readLine handles one line. If whole is false, raw is only a piece of a very long line.
func (b *boundaries) readLine(raw []byte, whole bool) {
	quoted := b.applyLastLineRole(raw)
	if text := b.plainText(raw); !quoted && b.mayMatch(text, raw) && b.recognise(text, raw) {
		b.interpret(text, raw, whole)
	} else {
		b.emit(raw)
	}
	b.startNoticed = time.Time{}
	if whole && b.awaitsLineEnd {
		b.finishBuild()
	}
}

// applyLastLineRole finishes a build that only a blank line could have continued. It reports whether raw only
// repeats an earlier line, and so must not be read as a marker.
func (b *boundaries) applyLastLineRole(raw []byte) (quoted bool) {
	last := b.lastLineRole
	b.lastLineRole = 0
	if last == blankContinues && len(withoutBreak(raw)) > 0 && !b.resumesBuild(raw) {
		b.finishBuild()
	}
	return last == nextLineRepeats
}

// resumesBuild reports whether a line shows for certain that the ended build goes on.
func (b *boundaries) resumesBuild(raw []byte) bool {
	found := b.tool.find(resumes|endsResumed, b.plainText(raw), raw)
	return found != nil && found.role&outputFollows == 0
}

// endsInEcho matches the text before a marker in a printed command, such as `echo "`.
var endsInEcho = lazy.Regexp(`\b(echo|printf)\s+(-\w+\s+)?["']?$`)

// interpret acts on a line that may match one of the current tool's patterns.
func (b *boundaries) interpret(text, raw []byte, whole bool) {
	start := b.tool.find(starts, text, raw)
	end := b.tool.find(ends, text, raw)
	lastBuildEnded := b.anyBegun && (b.endSeen || !b.open)
	if end == nil && (b.resumed || lastBuildEnded) {
		end = b.findResumedEnd(text, raw)
	}
	if end != nil {
		if start != nil && endsInEcho().Match(text[:end.from]) {
			b.emit(raw) // make echoing the recipe that will print the markers
			return
		}
		// One line may end a build and start the next.
		if next := b.tool.find(starts, text[end.to:], nil); next != nil {
			if cut := rawOffset(raw, end.to+next.from); 0 < cut && cut < len(raw) {
				b.readLine(raw[:cut], true)
				b.readLine(raw[cut:], whole)
				return
			}
		}
		// When the markers overlap, the longer one wins. Equal markers alternate between start and end.
		if start != nil && end.from < start.to {
			startLength := start.to - start.from
			endLength := end.to - end.from
			if endLength > startLength || (b.open && endLength == startLength) {
				start = nil
			} else {
				end = nil
			}
		}
	}
	switch {
	case start == nil:
	case start.role&continues != 0 && b.open:
		b.endSeen = false
	default:
		b.beginAtLine(text, raw)
	}
	b.bundles.read(b.tool, text)
	switch {
	case end != nil:
		b.readEndLine(end, text, raw, whole)
	case start != nil:
		b.emit(raw)
	default:
		b.readOtherLine(text, raw)
	}
}

// readOtherLine handles the lines that neither start nor end a build by themselves.
func (b *boundaries) readOtherLine(text, raw []byte) {
	found := b.tool.find(afterEveryRun|showsActivity|announcesEdit|nextLineRepeats|idleText|resumes|timesBuild, text, raw)
	switch {
	case found == nil:
	case found.role&afterEveryRun != 0:
		if !b.endedBeforeFooter {
			b.readEndLine(found, text, raw, true)
		}
		b.endedBeforeFooter = false
		return
	case found.role&resumes != 0:
		b.resume()
	case found.role&nextLineRepeats != 0:
		b.lastLineRole = nextLineRepeats
	case found.role&showsActivity != 0 && (b.endSeen || !b.open):
		b.finishBuild()
		b.beginUnannounced(0)
	case b.open:
	case found.role&timesBuild != 0:
		if duration, err := time.ParseDuration(found.group("seconds", text) + "s"); err == nil {
			b.timedStart = b.now.Add(-duration)
		}
	case found.role&announcesEdit != 0 && (b.firstTrigger.IsZero() || b.now.Sub(b.firstTrigger) < b.tool.debounce):
		b.firstTrigger = b.now
	}
	if found == nil || b.open || found.role&idleText == 0 {
		b.emit(raw)
	}
}

// beginAtLine opens a build at its start line, and works out how early the build may have read files.
func (b *boundaries) beginAtLine(text, raw []byte) {
	b.finishBuild()
	at := b.now
	if !b.startNoticed.IsZero() {
		at = b.startNoticed
	}
	span := Span{Start: at, StartKnown: true, ReadsFrom: at.Add(-b.tool.readAhead), StartLine: shownLine(text)}
	if !b.firstTrigger.IsZero() {
		span.ReadsFrom = earlier(at, b.firstTrigger.Add(b.tool.debounce))
		span.Triggered = true
	}
	hasLeadIn := !b.open && !b.firstOutput.IsZero() && at.Sub(b.firstOutput) < b.tool.leadIn
	if hasLeadIn {
		span.ReadsFrom = earlier(span.ReadsFrom, b.firstOutput.Add(-b.tool.readAhead))
	}
	var open *Span
	if b.open {
		open = &b.span
	}
	span.Step = stepOf(raw)
	b.overlaps.begin(&span, open)
	b.startLineSeen = true
	b.begin(span, hasLeadIn)
}

// beginUnannounced opens a build that printed no start line.
func (b *boundaries) beginUnannounced(printedDuration time.Duration) {
	span := Span{Start: b.now, ReadsFrom: b.lastEnd}
	if !b.firstOutput.IsZero() {
		span.Start = b.firstOutput
	}
	switch {
	case !b.anyBegun && printedDuration == 0:
		span.Start = b.processStart
		span.StartKnown = true
	case !b.timedStart.IsZero():
		span.Start = earlier(span.Start, b.timedStart)
		span.StartKnown = true
		span.ReadsFrom = span.Start
	}
	b.begin(span, true)
	b.backdate(printedDuration)
}

func (b *boundaries) begin(span Span, keepPrior bool) {
	span.ReadsFrom = later(span.ReadsFrom, b.processStart)
	span.Preset = b.tool.Preset
	span.tool = b.tool
	if b.tool.firstIsComplete && !b.anyBegun {
		span.endRole = complete
	}
	b.span = span
	b.open = true
	b.anyBegun = true
	b.endedBeforeFooter = false
	b.resumed = false
	b.bundles.current = ""
	b.bundles.failedNow = false
	b.firstOutput = time.Time{}
	b.firstTrigger = time.Time{}
	b.timedStart = time.Time{}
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
