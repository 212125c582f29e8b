package watcher

import (
	"sync"

	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
)

// headStartStep is how much output is worth reading ahead: a few milliseconds of work.
const headStartStep = 512 << 10

// A headStart looks for diagnostics in a long build while it runs, so that a caller
// who is waiting has little left to wait for at its end.
type headStart struct {
	output *results.Output
	origin origin
	unread int // guarded by the session's lock

	mu     sync.Mutex
	finder *diagnostics.Finder
	lines  int
}

// advance reads on in the background, unless that is happening already.
func (h *headStart) advance(running *sync.WaitGroup) {
	if !h.mu.TryLock() {
		return
	}
	h.unread = 0
	running.Go(func() {
		defer h.mu.Unlock()
		if h.finder == nil {
			h.finder = h.origin.newFinder()
		}
		text, err := h.output.Text()
		if err == nil {
			h.lines, err = text.EachFinalLine(h.lines, h.finder.Line)
		}
		if err != nil {
			h.finder, h.lines = nil, 0 // the analysis starts afresh, and reports it
		}
	})
}

// take hands over the finder, if there is one, and how many lines it has had.
func (h *headStart) take() (finder *diagnostics.Finder, lines int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	finder, lines, h.finder, h.lines = h.finder, h.lines, nil, 0
	return finder, lines
}
