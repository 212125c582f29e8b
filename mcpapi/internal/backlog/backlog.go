// Package backlog bounds the output text in replies that a client has not read yet.
// A call waits for room before it loads its text, so nothing is refused or lost.
package backlog

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// MaxChars is the room for one client. A single larger reply is sent alone.
const MaxChars = 4_000_000

// A Backlog is one client's room.
type Backlog struct{ room *semaphore.Weighted }

// New returns an empty Backlog.
func New() *Backlog { return &Backlog{semaphore.NewWeighted(MaxChars)} }

type reservation struct {
	room  *semaphore.Weighted
	chars int64
}

type key struct{}

// ForCall returns the context for one call. The transport calls sent once the reply is written or dropped.
func (b *Backlog) ForCall(ctx context.Context) (_ context.Context, sent func()) {
	r := &reservation{room: b.room}
	return context.WithValue(ctx, key{}, r), func() { b.room.Release(r.chars) }
}

// Reserve waits until the call's reply has room for so many characters, or until ctx ends.
// Only a call's first reservation counts, since two calls that each wanted more would deadlock.
func Reserve(ctx context.Context, chars int64) error {
	r, bounded := ctx.Value(key{}).(*reservation)
	if !bounded || r.chars > 0 || chars == 0 {
		return nil
	}
	chars = min(chars, MaxChars)
	if !r.room.TryAcquire(chars) { // a call that was cancelled still replies, if there is room
		if err := r.room.Acquire(ctx, chars); err != nil {
			return err
		}
	}
	r.chars = chars
	return nil
}
