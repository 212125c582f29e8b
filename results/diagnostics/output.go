package diagnostics

const (
	// maxBlockLines ends a block whose closing line never comes.
	maxBlockLines = 5000
	// lookBack is how many lines a format can see behind the one that opens it.
	lookBack = 32
)

// An output is all that the readers of one task share: the lines just read, the open block, and where findings go.
// What only one tool needs is in that tool's reader.
type output struct {
	found *collection
	// scope is where the current line was printed from.
	scope *scope
	// level is the current line's log level.
	level level
	// shownTest is the failed test whose output a runner is quoting, or "".
	shownTest string

	linesRead int
	recent    [lookBack]line
	// firstUnclaimed is the line after the last one that a format accepted, counted as linesRead is.
	firstUnclaimed int
	open           block
	openedAt       int
	last           lastFinding
}

// A block reads the rest of a format that spans lines.
type block interface {
	// accept reads a line, and reports whether the line belongs to the block. If not, the block is over.
	accept(l line) bool
	// findings returns what has been read so far, and changes nothing.
	findings() []finding
}

// remember keeps a line for the formats that look back, such as a stack's search for its error.
func (out *output) remember(l line, accepted bool) {
	out.recent[out.linesRead%lookBack] = l
	out.linesRead++
	if accepted {
		out.firstUnclaimed = out.linesRead
	}
}

// above returns the nth line before the current one, or a blank line if that is not remembered.
func (out *output) above(n int) line {
	if n > lookBack || n > out.linesRead {
		return line{}
	}
	return out.recent[(out.linesRead-n)%lookBack]
}

// unclaimedAbove counts the lines directly above the current one that no format accepted.
func (out *output) unclaimedAbove() int { return min(out.linesRead-out.firstUnclaimed, lookBack) }

// begin makes b the open block. It returns true, so that a reader can accept its line with `return out.begin(b)`.
func (out *output) begin(b block) bool {
	out.open = b
	out.openedAt = out.linesRead
	return true
}

// offerToOpenBlock reports whether the open block accepts the line. If not, the block is closed and its findings
// are recorded.
func (out *output) offerToOpenBlock(l line) bool {
	if out.open == nil {
		return false
	}
	if out.linesRead-out.openedAt <= maxBlockLines && out.open.accept(l) {
		return true
	}
	out.add(out.open.findings()...)
	out.open = nil
	return false
}

// add records findings that are complete. It returns true, like begin.
func (out *output) add(findings ...finding) bool {
	for i := range findings {
		found := &findings[i]
		kept := out.addTo(out.found, found)
		if found.grade != placeInText {
			out.last = lastFinding{kept, found.grade, len(out.found.kept[found.grade]) - 1, out.linesRead}
		}
	}
	return true
}

func (out *output) addTo(c *collection, found *finding) bool {
	if found.scope == nil {
		found.scope = out.scope
	}
	if out.shownTest == "" || found.line == 0 {
		return c.add(found)
	}
	// A sure or likely finding explains the test's failure at once. A weaker one does so only if a report finds its
	// file.
	switch found.grade {
	case sure, likely:
		c.markExplained(found.scope, out.shownTest)
	case placeAndText, placeInText:
		found.test = out.shownTest
	}
	return c.add(found)
}

// A skippedBlock passes over lines that hold no diagnostics whatever they look like, such as a test's console
// output.
type skippedBlock func(l line) bool

func (s skippedBlock) accept(l line) bool { return s(l) }
func (skippedBlock) findings() []finding  { return nil }

func (out *output) skipUnder(heading line) bool {
	return out.begin(skippedBlock(func(l line) bool { return l.isUnder(heading.indent) }))
}
