package makefile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lockPoll is how soon a waiting run sees that another server's run has ended.
const lockPoll = 20 * time.Millisecond

// A turn is the right to run a target. Two runs of one target write the same files, so
// they go one after the other. The zero value never waits.
type turn struct {
	// earlier are this Runner's unfinished runs of the target.
	earlier []<-chan struct{}
	// lock keeps out the runs of other servers.
	lock *flock.Flock
}

// turnOf places a run behind the others of its target. The caller holds r.mu.
func (r *Runner) turnOf(e *Execution) *turn {
	t := &turn{}
	if e.isDry {
		return t
	}
	for other := range r.running {
		if other.Target == e.Target && !other.isDry {
			t.earlier = append(t.earlier, other.done)
		}
	}
	if r.config.LockFolder == nil {
		return t
	}
	folder, err := r.config.LockFolder()
	if err != nil {
		warnOfOverlap(err)
		return t
	}
	name := fmt.Sprintf("%.12x.make", sha256.Sum256([]byte(r.realDir+"\x00"+e.Target)))
	t.lock = flock.New(filepath.Join(folder, name))
	return t
}

func warnOfOverlap(cause error) {
	slog.Warn("this run may overlap another server's run of the target", "error", cause)
}

// take takes the turn if it is free now.
func (t *turn) take() bool {
	if len(t.earlier) > 0 {
		return false
	}
	if t.lock == nil {
		return true
	}
	locked, err := t.lock.TryLock()
	if err != nil {
		warnOfOverlap(err)
		return true
	}
	// The last holder removes the file, and a lock on a removed file keeps nobody out.
	if locked && !t.lockIsCurrent() {
		_ = t.lock.Unlock()
		return false
	}
	return locked
}

func (t *turn) lockIsCurrent() bool {
	held, heldErr := t.lock.Stat()
	named, namedErr := os.Stat(t.lock.Path())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// await takes the turn when it comes, unless ctx ends first.
func (t *turn) await(ctx context.Context) error {
	for ; len(t.earlier) > 0; t.earlier = t.earlier[1:] {
		select {
		case <-t.earlier[0]:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for !t.take() {
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// release gives up the turn, if it was taken.
func (t *turn) release() {
	if t.lock != nil && t.lock.Locked() {
		_ = os.Remove(t.lock.Path())
		_ = t.lock.Unlock()
	}
}
