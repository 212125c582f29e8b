package results

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

const (
	maxWaits = 1000
	// waitRetention is how long a finished wait can be collected.
	waitRetention = time.Hour
	// maxWaitBytes bounds the results that finished waits hold.
	maxWaitBytes = 16 << 20
)

// ErrTooManyWaits is returned by Start while the table is full of pending waits.
var ErrTooManyWaits = fmt.Errorf("%d waits are already pending", maxWaits)

// Waits runs background waits and keeps their results until they expire. When the
// table is full, the oldest finished wait makes room.
type Waits[T any] struct {
	mu       sync.Mutex
	values   map[string]T
	finished []finishedWait // oldest first
	bytes    int
	running  sync.WaitGroup
	ctx      context.Context
	cancel   context.CancelFunc
}

type finishedWait struct {
	id   string
	at   time.Time
	size int
}

// NewWaits returns an empty table.
func NewWaits[T any]() *Waits[T] {
	ctx, cancel := context.WithCancel(context.Background())
	return &Waits[T]{values: map[string]T{}, ctx: ctx, cancel: cancel}
}

// Start runs wait in the background and returns its id. Get gives pending until
// wait returns its result and that result's size in bytes.
func (w *Waits[T]) Start(pending T, wait func(context.Context) (T, int)) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.ctx.Err(); err != nil {
		return "", err
	}
	w.expire(maxWaits - 1)
	if len(w.values) >= maxWaits {
		return "", ErrTooManyWaits
	}
	id := uuid.NewString()
	w.values[id] = pending
	w.running.Go(func() {
		result, size := wait(w.ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.bytes += size
		w.expire(maxWaits)
		w.values[id] = result
		w.finished = append(w.finished, finishedWait{id, time.Now(), size})
	})
	return id, nil
}

// Get returns a wait's value, unless the id is unknown or has expired.
func (w *Waits[T]) Get(id string) (T, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dropWhile(func(oldest finishedWait) bool { return time.Since(oldest.at) > waitRetention })
	value, found := w.values[id]
	return value, found
}

func (w *Waits[T]) expire(keep int) {
	w.dropWhile(func(oldest finishedWait) bool {
		return len(w.values) > keep || w.bytes > maxWaitBytes || time.Since(oldest.at) > waitRetention
	})
}

func (w *Waits[T]) dropWhile(expired func(finishedWait) bool) {
	for len(w.finished) > 0 && expired(w.finished[0]) {
		delete(w.values, w.finished[0].id)
		w.bytes -= w.finished[0].size
		w.finished = slices.Delete(w.finished, 0, 1)
	}
}

// Close cancels the pending waits and returns when they have ended.
func (w *Waits[T]) Close() {
	w.mu.Lock()
	w.cancel()
	w.mu.Unlock()
	w.running.Wait()
}
