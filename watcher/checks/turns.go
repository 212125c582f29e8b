package checks

import (
	"golang.org/x/sync/semaphore"

	"marker-watch-mcp/watcher/internal/live"
)

// turns limit the runs side by side, in all the trees of a server.
type turns struct {
	free  *semaphore.Weighted
	freed live.Signal
}

func newTurns(jobs int) *turns { return &turns{free: semaphore.NewWeighted(int64(jobs))} }

// take returns nil if it got a turn, and otherwise a channel that closes when one is given back.
func (t *turns) take() <-chan struct{} {
	freed := t.freed.Next()
	if t.free.TryAcquire(1) {
		return nil
	}
	return freed
}

func (t *turns) giveBack() {
	t.free.Release(1)
	t.freed.Fire()
}
