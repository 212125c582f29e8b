package watcher

import (
	"strings"
	"sync"
	"sync/atomic"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
)

// lateSize is how much of the output after its end line a build remembers.
const lateSize = 2 << 10

// A Build is one finished build.
type Build struct {
	Version int
	markers.Span
	Output *results.Output

	dirs       []string
	headStart  *headStart
	store      *results.Store[*Build]
	first      bool // the command's start caused it
	rerun      bool // it answered our keys
	superseded atomic.Bool

	lateMu sync.Mutex
	late   *results.Ring

	mu       sync.Mutex
	analysis *Analysis
	analysed int64 // the output's length then
	review   *Review
}

// An Analysis is what a build's text says.
type Analysis struct {
	Outcome markers.Outcome
	diagnostics.Report
	Partial bool
	folder  string
}

// Superseded reports whether a later build has begun.
func (b *Build) Superseded() bool { return b.superseded.Load() }

// Analyse reads the build's text when first asked, so that reading the child never
// waits for it, and again if more has been attached.
func (b *Build) Analyse() (*Analysis, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.analyse()
}

func (b *Build) analyse() (*Analysis, error) {
	length := b.Output.Chars()
	if b.analysis != nil && b.analysed == length {
		return b.analysis, nil
	}
	text, err := b.Output.Text()
	if err != nil {
		return nil, err
	}
	judge := b.NewJudge()
	finder, found := b.headStart.take()
	if finder == nil {
		finder = diagnostics.NewFinder(b.dirs...)
	}
	if err := text.EachLine(func(line []byte) {
		judge.Line(line)
		if found--; found < 0 {
			finder.Line(line)
		}
	}); err != nil {
		return nil, err
	}
	passed := judge.Claim() == markers.Success
	report := finder.Report(passed)
	b.analysis = &Analysis{
		Outcome: judge.Outcome(report.Failed || report.Errors > 0, text.Whole()),
		Report:  report, Partial: judge.Partial(), folder: judge.Folder(),
	}
	b.analysed, b.review = length, nil
	return b.analysis, nil
}

// Late returns the last of the text that came between this build and the next.
func (b *Build) Late() string {
	b.lateMu.Lock()
	defer b.lateMu.Unlock()
	if b.late == nil {
		return ""
	}
	text := strings.TrimSpace(markers.Render(b.late.Last(lateSize)))
	if text != "" && b.late.Total() > lateSize {
		text = "[... debug_get_live_output has more ...]\n" + text
	}
	return text
}

func (b *Build) addLate(p []byte) {
	b.lateMu.Lock()
	defer b.lateMu.Unlock()
	if b.late == nil {
		b.late = results.NewRing(lateSize)
	}
	_, _ = b.late.Write(p)
}

func (b *Build) dropLate() {
	b.lateMu.Lock()
	defer b.lateMu.Unlock()
	b.late = nil
}
