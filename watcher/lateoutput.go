package watcher

import (
	"strings"
	"sync"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
)

// lateSize is how much of the output after its end line a build shows.
const lateSize = 2 << 10

// lateOutput is what came between a build's end and the next start.
type lateOutput struct {
	mu   sync.Mutex
	last *results.Ring
	// all is the recorder's, until the next build begins.
	all *results.Output

	reading sync.Mutex
	finder  *diagnostics.Finder
	lines   int
	read    int64 // the length of all then
	report  diagnostics.Report
}

func (l *lateOutput) add(p []byte, all *results.Output) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		l.last = results.NewRing(lateSize)
	}
	_, _ = l.last.Write(p)
	l.all = all
}

// end is called at the next start. With taken, the output turned out to be that build's beginning.
func (l *lateOutput) end(taken bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = nil
	if taken {
		l.last = nil
	}
}

func (l *lateOutput) text() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.last == nil {
		return ""
	}
	text := strings.TrimSpace(markers.Render(l.last.Last(lateSize)))
	if text != "" && l.last.Total() > lateSize {
		text = "[... debug_get_live_output has more ...]\n" + text
	}
	return text
}

// errors reads on from where the last call stopped, since a program under a watcher may log for hours.
func (l *lateOutput) errors(from origin, judge *markers.Judge) diagnostics.Report {
	l.reading.Lock()
	defer l.reading.Unlock()
	l.mu.Lock()
	all := l.all
	taken := l.last == nil
	l.mu.Unlock()
	switch {
	case taken:
		return diagnostics.Report{}
	case all == nil || all.Chars() == l.read:
		return l.report
	case l.finder == nil:
		l.finder = from.newFinder()
	}
	l.read = all.Chars()
	text, err := all.Text()
	if err != nil {
		return l.report // the next build has begun, and released it
	}
	l.lines, _ = text.EachFinalLine(l.lines, l.finder.Line)
	// The last lines could still be redrawn, so they go to a reader of their own.
	rest := from.newFinder()
	if tail, _, err := text.Tail(text.Lines()-l.lines+lateOverlap, 0); err == nil {
		for line := range strings.Lines(tail) {
			rest.Line([]byte(line))
			judge.Line([]byte(strings.TrimSuffix(line, "\n")))
		}
	}
	for _, report := range []diagnostics.Report{l.finder.Report(true), rest.Report(true)} {
		report.Failed = report.Failed || report.Errors > 0 || !text.Whole() || judge.Claim() == markers.Failure
		if report.Failed && report.Errors >= l.report.Errors {
			l.report = report
			from.fromRoot(&l.report)
		}
	}
	return l.report
}

// lateOverlap is how many final lines are read again with the last ones, so that a message is read whole.
const lateOverlap = 50
