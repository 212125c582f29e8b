package diagnostics

import (
	"regexp"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

const (
	// maxLineBytes is how much of a line is read; it bounds the work on each.
	maxLineBytes = 4096
	// maxBlockLines ends a block whose closing line never comes.
	maxBlockLines = 5000
	// lookBack is how many lines a format can see behind the one that opens it.
	lookBack = 32
)

// A block reads the rest of a format that spans lines.
type block interface {
	// accept reads a line, and reports whether the line belongs to the block. If not, the block is over.
	accept(l line) bool
	// findings returns what has been read so far, and changes nothing.
	findings() []finding
}

// A Finder reads the lines of one build, in linear time and bounded memory.
// It is not safe for concurrent use.
type Finder struct {
	*shared
	scopes

	// Each task of a task runner has a Finder of its own, which sees only that task's lines.
	label     label
	depth     int
	tasks     map[string]*Finder
	taskOrder []*Finder
	lastTask  *Finder // printed the last line, if that had a label

	linesRead int
	recent    [lookBack]line
	// firstUnclaimed is the line after the last one that a format accepted, counted as linesRead is.
	firstUnclaimed int
	open           block
	openedAt       int
	last           lastFinding

	goTests           goTests
	goFailures        map[string]bool // the names of up to maxCandidates failed tests
	js                jsContext
	rustTests         rustTests
	ctest             ctestCase
	verboseTestFrom   int // under ctest -V, linesRead at the newest test's first line of output
	goBuildFailed     bool
	listedFile        string // the heading of a linter's list
	inUnformattedList bool   // under a formatter's heading for the files that it would change
	inPytestFailures  bool   // inside pytest's FAILURES or ERRORS section
	listsFailures     bool   // numbered entries are failed tests, and not skipped ones
	runningTest       string // as GoogleTest announces it
}

// shared is what the Finders of all tasks have in common.
type shared struct {
	found    *collection
	byStart  *formatIndex
	patterns []*regexp.Regexp
	openTree func() Tree
	lines    int
	// printed is the current line with its labels.
	printed string
	level   level
	// copies holds the newest lines, so that a line costs no allocation of its own.
	copies strings.Builder
}

// NewFinder takes the spellings of the working directory. Paths inside any of
// them are reported as relative.
func NewFinder(dirs ...string) *Finder {
	f := &Finder{shared: &shared{found: newCollection(newRoots(dirs)), byStart: indexedFormats()}}
	f.Locate(func() Tree { return noTree{} }, "")
	return f
}

// Line takes the next line, without escapes or newline. It does not keep the slice.
func (f *Finder) Line(text []byte) {
	text = text[:min(len(text), maxLineBytes)]
	if f.copies.Cap()-f.copies.Len() < len(text) {
		f.copies.Reset()
		f.copies.Grow(maxLineBytes)
	}
	f.copies.Write(text)
	printed := f.copies.String()[f.copies.Len()-len(text):]
	if f.lines == 0 {
		printed, _ = disk.CutMark(printed)
	}
	if f.patterns != nil {
		f.printed = printed
	}
	f.route(printed, f.lines)
	f.lines++
}

// Report returns what the lines so far hold; more lines may follow. When the
// caller has evidence that the run passed, errors that were only guessed from
// their shape are left out.
func (f *Finder) Report(passed bool) Report {
	if passed {
		return f.report(passedRun)
	}
	return f.report(failedRun)
}

// ReportUndecided is Report for a run that is not known to have passed or failed. Unless the output shows a
// failure, a file that is only named in some line's text is not taken for an error.
func (f *Finder) ReportUndecided() Report { return f.report(undecidedRun) }

func (f *Finder) report(run outcome) Report {
	found := f.found
	if f.hasOpenBlock() {
		found = found.clone()
		f.addOpenBlocks(found)
	}
	return found.report(run, f.openTree())
}

func (f *Finder) hasOpenBlock() bool {
	return f.open != nil || slices.ContainsFunc(f.taskOrder, (*Finder).hasOpenBlock)
}

func (f *Finder) addOpenBlocks(to *collection) {
	if f.open != nil {
		for _, found := range f.open.findings() {
			f.addTo(to, &found)
		}
	}
	for _, task := range f.taskOrder {
		task.addOpenBlocks(to)
	}
}

// read takes a line that has no label left.
func (f *Finder) read(text string, number int) {
	rest := text
	f.level = noLevel
	if text != "" && text[0] == '[' {
		f.level, rest = cutLevel(text)
	}
	if f.verboseTestFrom > 0 {
		rest = withoutTestNumber(rest)
	}
	l := newLine(rest, number)
	if l.text != "" && !f.found.failed {
		f.found.failed = f.byStart.isFailureSummary(l)
	}
	if f.js.tap {
		l = withoutTAPComment(l)
	}
	accepted := f.readByPattern(l, text) || f.offerToOpenBlock(l) || f.dispatch(l)
	f.remember(l, accepted)
}

// remember keeps a line for the formats that look back, such as a stack's search for its error.
func (f *Finder) remember(l line, accepted bool) {
	f.recent[f.linesRead%lookBack] = l
	f.linesRead++
	if accepted {
		f.firstUnclaimed = f.linesRead
	}
}

// offerToOpenBlock reports whether the open block accepts the line. If not, the block is closed and its findings
// are recorded.
func (f *Finder) offerToOpenBlock(l line) bool {
	if f.open == nil {
		return false
	}
	if f.linesRead-f.openedAt <= maxBlockLines && f.open.accept(l) {
		return true
	}
	f.add(f.open.findings()...)
	f.open = nil
	return false
}

// dispatch offers a line to the formats that may begin with it, and reports whether one accepted.
func (f *Finder) dispatch(l line) bool {
	if l.text == "" {
		return false
	}
	for _, format := range f.byStart.formats[l.text[0]] {
		if strings.HasPrefix(l.text, format.text) && format.read(f, l) {
			return true
		}
	}
	for _, format := range f.byStart.endings[l.text[len(l.text)-1]] {
		if strings.HasSuffix(l.text, format.text) && format.read(f, l) {
			return true
		}
	}
	if f.level.isProblem() && f.readLeveled(l) || f.readColonLine(l) {
		return true
	}
	return f.guess(l)
}

// begin makes b the open block. It returns true, so that a reader can accept its line with `return f.begin(b)`.
func (f *Finder) begin(b block) bool {
	f.open, f.openedAt = b, f.linesRead
	return true
}

// add records findings that are complete. It returns true, like begin.
func (f *Finder) add(findings ...finding) bool {
	for i := range findings {
		found := &findings[i]
		kept := f.addTo(f.found, found)
		if found.grade != placeInText {
			f.last = lastFinding{kept, found.grade, len(f.found.kept[found.grade]) - 1, f.linesRead}
		}
	}
	return true
}

func (f *Finder) addTo(c *collection, found *finding) bool {
	if found.scope == nil {
		found.scope = f.scope
	}
	if f.ctest.name != "" && found.line > 0 {
		f.ctest.attach(c, found)
	}
	return c.add(found)
}

// above returns the nth line before the current one, or a blank line if that is not remembered.
func (f *Finder) above(n int) line {
	if n > lookBack || n > f.linesRead {
		return line{}
	}
	return f.recent[(f.linesRead-n)%lookBack]
}

// unclaimedAbove counts the lines directly above the current one that no format accepted.
func (f *Finder) unclaimedAbove() int { return min(f.linesRead-f.firstUnclaimed, lookBack) }

// A skippedBlock passes over lines that hold no diagnostics whatever they look like, such as a test's console
// output.
type skippedBlock func(l line) bool

func (s skippedBlock) accept(l line) bool { return s(l) }
func (skippedBlock) findings() []finding  { return nil }
