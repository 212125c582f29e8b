package diagnostics

import (
	"regexp"
	"strings"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/disk"
)

// maxLineBytes is how much of a line is read; it bounds the work on each.
const maxLineBytes = 4096

// A Finder reads the lines of one build, in linear time and bounded memory.
// It is not safe for concurrent use.
type Finder struct {
	found    *collection
	patterns *patternReader
	// top takes the lines that have no label, and hands the others on.
	top      *task
	openTree func() Tree
	lines    int
	// copies holds the newest lines, so that a line costs no allocation of its own.
	copies strings.Builder
}

// NewFinder takes the spellings of the working directory. Paths inside any of
// them are reported as relative.
func NewFinder(dirs ...string) *Finder {
	f := &Finder{found: newCollection(newRoots(dirs)), patterns: &patternReader{}}
	f.top = &task{out: output{found: f.found}, patterns: f.patterns}
	f.Locate(func() Tree { return noTree{} }, markers.Label{})
	return f
}

// Use adds a project's own formats, which come before the built-in ones. A pattern's
// groups are file, line, column, severity and message; each may be missing.
func (f *Finder) Use(patterns []*regexp.Regexp) { f.patterns.patterns = patterns }

// Locate makes each Report look for its files in the tree that open returns. The label is the one that the caller
// has taken off each line, if any. Call Locate before the first Line.
func (f *Finder) Locate(open func() Tree, label markers.Label) {
	f.openTree = open
	f.top.setBase(f.found.within(nil, scope{name: label.Owner}))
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
	f.patterns.printed = printed
	f.top.route(printed, f.lines)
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
	if f.top.hasOpenBlock() {
		found = found.clone()
		f.top.addOpenBlocks(found)
	}
	return found.report(run, f.openTree())
}
