package diagnostics

import (
	"regexp"
	"slices"
	"strings"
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
	// take reports whether the line belongs to the block. If not, the block is over.
	take(l line) bool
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

	count  int
	recent [lookBack]line
	// unclaimed is the first line after the last one that a format took.
	unclaimed int
	open      block
	openedAt  int
	last      lastFinding

	goTests       goTests
	goFailures    map[string]bool // the names of up to maxCandidates failed tests
	js            jsContext
	rustTests     rustTests
	ctest         ctestCase
	goBuildFailed bool
	listedFile    string // the heading of a linter's list
	unformatted   bool   // under a formatter's heading for the files that it would change
	pytestFails   bool   // inside pytest's FAILURES or ERRORS section
	listsFailures bool   // numbered entries are failed tests, and not skipped ones
	runningTest   string // as GoogleTest announces it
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
		printed = strings.TrimPrefix(printed, "\ufeff")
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

// ReportUndecided is Report for a run that is not known to have passed or failed. Unless
// the output shows a failure, a file that a line only mentions is not taken for an error.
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
	if f.level = noLevel; text != "" && text[0] == '[' {
		f.level, rest = cutLevel(text)
	}
	l := newLine(rest, number)
	if l.text != "" && !f.found.failed {
		f.found.failed = f.byStart.isFailureSummary(l)
	}
	if f.js.tap {
		l = withoutTAPComment(l)
	}
	f.remember(l, f.patterns != nil && f.readByPattern(l, text) || f.continues(l) || f.dispatch(l))
}

func (f *Finder) remember(l line, taken bool) {
	f.recent[f.count%lookBack] = l
	if f.count++; taken {
		f.unclaimed = f.count
	}
}

func (f *Finder) continues(l line) bool {
	if f.open == nil {
		return false
	}
	if f.count-f.openedAt <= maxBlockLines && f.open.take(l) {
		return true
	}
	f.add(f.open.findings()...)
	f.open = nil
	return false
}

func (f *Finder) dispatch(l line) bool {
	if l.text == "" {
		return false
	}
	for _, format := range f.byStart.formats[l.text[0]] {
		if hasStart(l.text, format.text) && format.read(f, l) {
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

// begin makes b the open block. It returns true, as a reader that took its line does.
func (f *Finder) begin(b block) bool {
	f.open, f.openedAt = b, f.count
	return true
}

// add records findings that are complete. It returns true, like begin.
func (f *Finder) add(findings ...finding) bool {
	for i := range findings {
		found := &findings[i]
		kept := f.addTo(f.found, found)
		if found.grade != loose {
			f.last = lastFinding{kept, found.grade, len(f.found.kept[found.grade]) - 1, f.count}
		}
	}
	return true
}

func (f *Finder) addTo(c *collection, found *finding) bool {
	if found.scope == nil {
		found.scope = f.scope
	}
	if f.ctest.name != "" && found.line > 0 {
		f.ctest.claim(c, found)
	}
	return c.add(found)
}

// back returns the line n before the current one, or a blank one.
func (f *Finder) back(n int) line {
	if n > lookBack || n > f.count {
		return line{}
	}
	return f.recent[(f.count-n)%lookBack]
}

// reach is how many of the lines just before the current one no format took.
func (f *Finder) reach() int { return min(f.count-f.unclaimed, lookBack) }

// skipped is a block whose lines hold no diagnostics, whatever they look like.
type skipped func(l line) bool

func (s skipped) take(l line) bool  { return s(l) }
func (skipped) findings() []finding { return nil }
