package diagnostics

import (
	"regexp"
	"strings"
)

const (
	// maxLineBytes is how much of a line is read; it bounds the work on each.
	maxLineBytes = 4096
	// maxBlockLines ends a block whose closing line never comes.
	maxBlockLines = 5000
	// lookBack is how many lines a format can see behind the one that opens it.
	lookBack = 32
	// maxLabelBytes is the longest "[name] " taken for a task runner's label.
	maxLabelBytes = 24
	tabWidth      = 8
)

// A line is one line of output without its surrounding space.
type line struct {
	text           string
	indent, number int
}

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
	found  collection
	count  int
	recent [lookBack]line
	// unclaimed is the first line after the last one that a format took.
	unclaimed int
	open      block
	openedAt  int
	byStart   *formatIndex
	patterns  []*regexp.Regexp

	goTests       goTests
	js            jsContext
	rustTests     rustTests
	goBuildFailed bool
	listedFile    string // the heading of a linter's list
	pytestFails   bool   // inside pytest's FAILURES or ERRORS section
}

// NewFinder takes the spellings of the working directory. Paths inside any of
// them are reported as relative.
func NewFinder(dirs ...string) *Finder {
	return &Finder{found: newCollection(newRoots(dirs)), byStart: indexedFormats()}
}

// Line takes the next line, without escapes or newline. It does not keep the slice.
func (f *Finder) Line(text []byte) {
	l := newLine(string(text[:min(len(text), maxLineBytes)]), f.count)
	if l.text != "" && !f.found.failed {
		f.found.failed = f.byStart.isFailureSummary(l)
	}
	if f.js.tap {
		l = withoutTAPComment(l)
	}
	if f.readByPattern(l, text) || f.continues(l) || f.dispatch(l) {
		f.unclaimed = l.number + 1
	}
	f.recent[l.number%lookBack] = l
	f.count++
}

// Report returns what the lines so far hold; more lines may follow. When the
// caller has evidence that the run passed, errors that were only guessed from
// their shape are left out.
func (f *Finder) Report(passed bool) Report {
	found := &f.found
	if f.open != nil {
		found = f.found.clone()
		found.add(f.open.findings()...)
	}
	return found.report(passed)
}

func (f *Finder) continues(l line) bool {
	if f.open == nil {
		return false
	}
	if l.number-f.openedAt <= maxBlockLines && f.open.take(l) {
		return true
	}
	f.found.add(f.open.findings()...)
	f.open = nil
	return false
}

func (f *Finder) dispatch(l line) bool {
	if l.text == "" {
		return false
	}
	for _, format := range f.byStart.formats[l.text[0]] {
		if strings.HasPrefix(l.text, format.start) && format.read(f, l) {
			return true
		}
	}
	return f.readColonLine(l)
}

// begin makes b the open block. It returns true, as a reader that took its line does.
func (f *Finder) begin(b block) bool {
	f.open, f.openedAt = b, f.count
	return true
}

// add records a finding that is complete. It returns true, like begin.
func (f *Finder) add(found finding) bool {
	f.found.add(found)
	return true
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

func newLine(text string, number int) line {
	if number == 0 {
		text = strings.TrimPrefix(text, "\ufeff")
	}
	text = withoutLabel(text)
	start, end, indent := 0, len(text), 0
	for end > 0 && text[end-1] <= ' ' {
		end--
	}
	for ; start < end && text[start] <= ' '; start++ {
		if indent++; text[start] == '\t' {
			indent += tabWidth - 1
		}
	}
	return line{text[start:end], indent, number}
}

// withoutLabel removes the "[0] " or "[web] " that task runners put before each line.
func withoutLabel(text string) string {
	if text == "" || text[0] != '[' {
		return text
	}
	for i := 1; i < min(len(text), maxLabelBytes); i++ {
		switch c := text[i]; {
		case c == ']' && i > 1 && (i+1 == len(text) || text[i+1] == ' '):
			return text[min(i+2, len(text)):]
		case !isDigit(c) && (c < 'a' || c > 'z') && c != '-' && c != '_':
			return text
		}
	}
	return text
}

// skipped is a block whose lines hold no diagnostics, whatever they look like.
type skipped func(l line) bool

func (s skipped) take(l line) bool  { return s(l) }
func (skipped) findings() []finding { return nil }

// under reports whether l is blank or indented further than indent.
func (l line) under(indent int) bool { return l.text == "" || l.indent > indent }
