package checks

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks/internal/writes"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/renew"
)

// maxPasses bounds the passes that a project remembers, and maxAttempts the runs whose times it does.
const maxPasses, maxAttempts = 256, 256

// A pool is what all the runs of a project share.
type pool struct {
	lifetime  context.Context
	root      string
	processes *watcher.Processes
	history   *watcher.History
	jobs      int64
	turns     *semaphore.Weighted
	noTouch   bool
	working   sync.WaitGroup
	// renewing is held from a run's end until the edits under it have their new times. No run starts meanwhile.
	renewing sync.Mutex

	// mu guards the rest, and every runner and attempt. It is taken after a files' lock.
	mu         sync.Mutex
	ledger     *writes.Ledger
	attempts   []*attempt // that have begun, oldest first
	firstStart time.Time
	passes     []soundRun // the most recently used last
	// toRenew are the files whose time the next run must not find as it is, and unrenewed those for which that failed.
	toRenew   map[string]renew.File
	unrenewed map[string]bool
	// outputsEdited is when a check's output was last changed by someone else.
	outputsEdited time.Time
}

// An attempt is one run, from its place in the queue to the look at the files after it.
type attempt struct {
	files  *files
	done   chan struct{}
	cancel context.CancelFunc
	queued bool
	run    *watcher.Run // nil until it begins
	// start and end are the process's.
	start, end time.Time
	concluded  bool
	// changes came under it, oldest first. overtaken is a path that changed just after it.
	changes   []inputs.Change
	overtaken string
	// waiters counts the askers who are waiting for it, and awaited are the times at which any were.
	waiters int
	awaited []interval
	// stopped says that a newer run was wanted.
	stopped bool
	// discarded says that its result is not wanted, even if it ended before it could be stopped.
	discarded bool
}

// An interval's end is zero while it lasts.
type interval struct{ start, end time.Time }

// maxAwaited bounds an attempt's intervals. Past it the oldest counts as a time when nobody waited.
const maxAwaited = 64

func (a *attempt) addWaiter() {
	if a.waiters++; a.waiters == 1 {
		a.awaited = append(a.awaited[max(0, len(a.awaited)+1-maxAwaited):], interval{start: time.Now()})
	}
}

func (a *attempt) dropWaiter() {
	if a.waiters--; a.waiters == 0 {
		a.awaited[len(a.awaited)-1].end = time.Now()
	}
}

func (a *attempt) wasAwaitedAt(change inputs.Change) bool {
	return slices.ContainsFunc(a.awaited, func(i interval) bool {
		return i.start.Before(change.Latest) && (i.end.IsZero() || i.end.After(change.Latest))
	})
}

func (a *attempt) covers(change inputs.Change) bool {
	return !change.Latest.Before(a.start) && (a.end.IsZero() || !change.Earliest.After(a.end))
}

func (a *attempt) overlaps(other *attempt) bool {
	return other != a && other.start.Before(a.end) && (other.end.IsZero() || other.end.After(a.start))
}

// A soundRun is a run during which no input changed. It may have failed.
type soundRun struct {
	definition string
	digest     uint64
	build      *watcher.Build
	assumed    string // why it may not be true, if there is a reason
}

// noteChanges gives each change to the runs that it came under, or else counts it as an edit.
func (p *pool) noteChanges(from *files, changes []inputs.Change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, change := range slices.Backward(changes) {
		if change.Kind == inputs.Rewritten && renew.IsRenewal(change) {
			continue
		}
		underRun := false
		for _, a := range p.attempts {
			covered := a.covers(change)
			switch underRun = underRun || covered; {
			case a.concluded || a.files != from:
			case covered:
				a.changes = append(a.changes, change)
			case change.IsEdit() && change.Latest.After(a.start):
				a.overtaken = change.Path
			}
		}
		if !underRun {
			p.noteEdit(change)
		}
	}
}

func (p *pool) noteEdit(change inputs.Change) {
	if p.ledger.NoteEdit(change) {
		p.outputsEdited = time.Now()
	}
	_, due := p.toRenew[change.Path]
	delete(p.toRenew, change.Path)
	delete(p.unrenewed, change.Path)
	if len(p.attempts) == 0 || !change.IsEdit() && !due {
		return
	}
	var lastEnd time.Time
	for _, a := range p.attempts {
		lastEnd = later(lastEnd, a.end)
	}
	// A run in the same second may have cached the file as it was, by its size and that second.
	change.SameSize = change.SameSize || due
	cached := change.SameSecond && change.SameSize && lastEnd.After(change.ModTime.Truncate(time.Second))
	// A file that is saved by renaming keeps an earlier time, which that run's products may be past.
	if cached || renew.IsOlder(change, p.firstStart, lastEnd) {
		p.toRenew[change.Path] = renew.File{Change: change, BuildEnd: time.Now(), Edited: true}
	}
}

// renewFiles gives new times to the files that need them, and reports whether there were any. Hold renewing.
func (p *pool) renewFiles() bool {
	p.mu.Lock()
	files := slices.Collect(maps.Values(p.toRenew))
	clear(p.toRenew)
	p.mu.Unlock()
	if files = renew.Needed(p.root, files); len(files) == 0 {
		return false
	}
	if !p.noTouch {
		err := renew.Files(context.WithoutCancel(p.lifetime), p.root, files)
		if err == nil {
			return true
		}
		slog.Debug("a file's time was not renewed", "error", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, file := range files {
		p.unrenewed[file.Path] = true
	}
	return true
}

// begin notes that an attempt's process is about to start.
func (p *pool) begin(a *attempt) {
	if len(p.attempts) >= maxAttempts {
		if oldest := slices.IndexFunc(p.attempts, func(a *attempt) bool { return a.concluded }); oldest >= 0 {
			p.attempts = slices.Delete(p.attempts, oldest, oldest+1)
		}
	}
	a.start, a.queued = time.Now(), false
	p.attempts, p.firstStart = append(p.attempts, a), cmp.Or(p.firstStart, a.start)
}

func (p *pool) remember(newest soundRun) {
	if len(p.passes) == maxPasses {
		p.passes = slices.Delete(p.passes, 0, 1)
	}
	p.passes = append(p.passes, newest)
}

func (p *pool) recall(definition string, digest uint64) (found soundRun, known bool) {
	at := slices.IndexFunc(p.passes, func(old soundRun) bool {
		return old.digest == digest && old.definition == definition
	})
	if at < 0 {
		return found, false
	}
	found = p.passes[at]
	p.passes = append(slices.Delete(p.passes, at, at+1), found)
	return found, true
}

// forget drops a check's passes: those for one digest, or with nil all.
func (p *pool) forget(definition string, digest *uint64) {
	p.passes = slices.DeleteFunc(p.passes, func(old soundRun) bool {
		return old.definition == definition && (digest == nil || old.digest == *digest)
	})
}
