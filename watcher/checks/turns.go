package checks

import (
	"slices"
	"sync"

	"marker-watch-mcp/watcher/internal/live"
)

// turns limit the runs side by side, in all the trees of a server. A check that was asked for never waits
// behind one that only a hook wants: that one is stopped, and starts again when no asker waits.
type turns struct {
	mu   sync.Mutex
	free int
	// waiting holds the askers who lack a turn.
	waiting map[*inquiry]bool
	freed   live.Signal
	// wanted fires whenever one of them has tried in vain.
	wanted live.Signal
}

func newTurns(jobs int) *turns { return &turns{free: jobs, waiting: map[*inquiry]bool{}} }

// take returns nil if it got a turn, and otherwise a channel that closes when it may get one.
func (t *turns) take(q *inquiry) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	isAsked := q.question.occasion.isUrgent()
	if t.free > 0 && (isAsked || len(t.waiting) == 0) {
		t.free--
		return nil
	}
	if isAsked {
		t.waiting[q] = true
		t.wanted.Fire()
	}
	return t.freed.Next()
}

// leave notes that an inquiry no longer waits for a turn.
func (t *turns) leave(q *inquiry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting[q] {
		delete(t.waiting, q)
		t.freed.Fire()
	}
}

func (t *turns) giveBack() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.free++
	t.freed.Fire()
}

func (t *turns) areShort() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.waiting) > t.free
}

// makeWay stops the newest run that only hooks want, if an asker lacks a turn and no run is about to give one back.
func (p *Project) makeWay() {
	isEnding := func(r *run) bool { return r.check.current == r && r.isStopped && r.end.IsZero() }
	if !p.turns.areShort() || slices.ContainsFunc(p.runs, isEnding) {
		return
	}
	for _, r := range slices.Backward(p.runs) {
		if r.check.current == r && r.end.IsZero() && !r.wasAsked {
			r.stop()
			return
		}
	}
}
