package markers

import (
	"bytes"
	"time"
)

const (
	// maxLine is how much of a line is examined at once. A longer one is taken in
	// pieces that overlap by lineOverlap, so a marker is found anywhere in it.
	maxLine     = 64 << 10
	lineOverlap = 2 << 10
	// maxBatch keeps the lines examined together within maxLine and the CPU's cache.
	maxBatch = 32 << 10
	// lineSilence is how long a marker waits for its newline.
	lineSilence = 200 * time.Millisecond
	// trailingSilence ends a build whose diagnostics follow its end line, and
	// maxTrail ends it if the output never pauses.
	trailingSilence = 100 * time.Millisecond
	maxTrailingTime = 2 * time.Second
)

// A Sink receives a watcher's output, in order, with the boundaries in between.
type Sink interface {
	// Output passes on bytes, inside a build or not. They are valid during the call only.
	Output(p []byte)
	// Begin opens a build and drops any unfinished one. With keepPrior, the output
	// since the last boundary is the beginning of this build.
	Begin(span Span, keepPrior bool)
	// Finish closes the open build.
	Finish(span Span)
}

// A Cutter splits one process's output into builds. The builds are the same
// however the bytes are split. It is not safe for concurrent use.
type Cutter struct {
	boundaries
	pending         []byte // the unfinished line
	lastWrite       time.Time
	pendingExamined bool // Silence has already searched pending for a marker
}

// NewCutter returns a Cutter for a process that started at the given time.
func (r *Rules) NewCutter(sink Sink, started time.Time) *Cutter {
	c := &Cutter{boundaries: boundaries{rules: r, sink: sink, processStart: started}}
	c.certain = len(r.tools) == 1
	c.use(r.initial)
	return c
}

// Write takes the bytes that were read at the given time.
func (c *Cutter) Write(p []byte, now time.Time) {
	c.now = now
	c.lastWrite = now
	c.pendingExamined = false
	fresh := len(p)
	for len(p) > 0 {
		whole := 0
		if len(c.pending) == 0 && !c.awaitsLineEnd {
			whole = c.takeWholeLines(p)
		}
		if whole == 0 {
			whole = c.extendPending(p)
		}
		p = p[whole:]
	}
	c.noticeStart(c.pending[max(0, len(c.pending)-fresh-lineOverlap):])
	if c.endSeen && now.Sub(c.span.End) > maxTrailingTime {
		c.finishBuild()
	}
}

// Deadline returns when Silence should be called if no more bytes come, or zero.
func (c *Cutter) Deadline() time.Time {
	switch {
	case c.endSeen && !c.awaitsLineEnd:
		return c.lastWrite.Add(trailingSilence)
	case c.endSeen || (len(c.pending) > 0 && !c.pendingExamined):
		return c.lastWrite.Add(lineSilence)
	}
	return time.Time{}
}

// Silence tells the Cutter that nothing has come since the last Write.
func (c *Cutter) Silence(now time.Time) {
	if deadline := c.Deadline(); deadline.IsZero() || now.Before(deadline) {
		return
	}
	if now.Sub(c.lastWrite) >= lineSilence {
		c.pendingExamined = true
		if c.awaitsLineEnd || c.marksBoundary(c.pending) {
			c.flush()
		}
	}
	c.finishBuild()
}

// Close takes what is left when the process has exited. An unfinished build stays unfinished.
func (c *Cutter) Close() {
	c.flush()
	c.finishBuild()
}

func (c *Cutter) flush() {
	if len(c.pending) > 0 {
		c.readLine(c.pending, true)
		c.pending = c.pending[:0]
	}
}

// wholeLinesLength measures the complete lines of p. A final \r does not count, since its \n may be yet to come.
func wholeLinesLength(p []byte) int {
	whole := bytes.LastIndexByte(p, '\n') + 1
	if rest := p[whole:]; len(rest) > 1 && bytes.IndexByte(rest[:len(rest)-1], '\r') >= 0 {
		whole += bytes.LastIndexByte(rest[:len(rest)-1], '\r') + 1
	}
	return whole
}

// lineLength measures p through its first \n, \r\n or bare \r, or returns 0.
func lineLength(p []byte) int {
	// Searching a window at a time keeps the work linear when no line ends in \n.
	for from := 0; from < len(p); from += 512 {
		window := p[from:min(len(p), from+512)]
		end := bytes.IndexByte(window, '\n')
		if end >= 0 {
			window = window[:end]
		}
		if carriage := bytes.IndexByte(window, '\r'); carriage >= 0 {
			end = carriage
			if bytes.HasPrefix(p[from+end:], []byte("\r\n")) {
				end++
			}
		}
		if end >= 0 {
			return from + end + 1
		}
	}
	return 0
}

// takeWholeLines handles the complete lines that p starts with, and returns their length. Batches in which no
// pattern can match, which is nearly all, go to the sink without being split into lines.
func (c *Cutter) takeWholeLines(p []byte) (taken int) {
	var lines []byte
	for ; ; taken += len(lines) {
		lines = p[taken:min(len(p), taken+maxBatch)]
		lines = lines[:wholeLinesLength(lines)]
		if len(lines) == 0 || c.lastLineRole != 0 || c.mayMatch(c.strip(lines), lines) {
			break
		}
	}
	if taken > 0 {
		c.emit(p[:taken])
	}
	for taken += len(lines); len(lines) > 0; {
		length := lineLength(lines)
		c.readLine(lines[:length], true)
		lines = lines[length:]
	}
	return taken
}

// extendPending adds to the unfinished line, and returns how much of p it took.
func (c *Cutter) extendPending(p []byte) int {
	if bytes.HasSuffix(c.pending, []byte{'\r'}) {
		taken := 0
		if p[0] == '\n' {
			c.pending = append(c.pending, '\n')
			taken = 1
		}
		c.flush()
		return taken
	}
	p = p[:min(len(p), maxLine-len(c.pending))]
	if length := lineLength(p); length > 0 {
		p = p[:length]
	}
	c.pending = append(c.pending, p...)
	switch last := p[len(p)-1]; {
	case last == '\n':
		c.flush()
	case last != '\r' && len(c.pending) == maxLine:
		c.cutLongLine()
	}
	return len(p)
}

// cutLongLine passes on most of a pending line that has reached maxLine, and keeps the overlap.
func (c *Cutter) cutLongLine() {
	// A marker near the end waits for the next piece, which holds its exit code too.
	if c.marksBoundary(c.pending[:maxLine-lineOverlap+maxMarker]) {
		c.readLine(c.pending, false)
		c.pending = c.pending[:0]
		return
	}
	c.applyLastLineRole(c.pending)
	c.emit(c.pending[:maxLine-lineOverlap])
	c.pending = c.pending[:copy(c.pending, c.pending[maxLine-lineOverlap:])]
}
