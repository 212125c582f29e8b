package inputs

import (
	"context"
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"time"
)

// firstReadBudget bounds the bytes that ReadAll reads. Files past it count by their size and times.
const firstReadBudget = 1 << 30

// A Snapshot is what one call of Look saw.
type Snapshot struct {
	Began time.Time
	// Changes are those since the last Look, newest first. The first Look has none.
	Changes []Change
	// Unreadable is a folder or file that could not be looked at, or "".
	Unreadable string
}

// Look scans a Tree that has Options.ForRuns. Each change is reported once.
func (t *Tree) Look(ctx context.Context) (Snapshot, error) {
	return t.look(ctx, reading{budget: readBudget})
}

// ReadAll is Look, and also reads every input that is still unread, so that Digest goes by contents.
func (t *Tree) ReadAll(ctx context.Context) (Snapshot, error) {
	return t.look(ctx, reading{files: math.MaxInt, budget: firstReadBudget})
}

func (t *Tree) look(ctx context.Context, read reading) (Snapshot, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	snapshot, first := Snapshot{Began: time.Now()}, t.lastWhole == 0
	s, wanted, err := t.scanPaths(ctx, nil, read)
	if err != nil {
		return snapshot, err
	}
	if !first {
		snapshot.Changes = s.report(wanted, time.Time{})
	}
	snapshot.Unreadable = s.unreadable
	t.journal.events, t.journal.folded = nil, event{}
	return snapshot, nil
}

// Digest sums up the names, contents and executable bits of the inputs at the last
// Look, less the given paths. Digests compare only within one process.
func (t *Tree) Digest(without []string) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	digest := t.digest
	for _, path := range without {
		if e, pathHash := t.lookUp(path); e != nil {
			digest -= e.digestTerm(pathHash)
		}
	}
	return digest
}

// Has reports whether a file was an input at the last Look.
func (t *Tree) Has(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	e, _ := t.lookUp(path)
	return e != nil
}

func (t *Tree) lookUp(path string) (e *entry, pathHash uint64) {
	e = t.root
	for name := range strings.SplitSeq(t.absolute(path)[1:], "/") {
		if e, pathHash = e.find(name), hashPath(pathHash, name); e == nil {
			return nil, 0
		}
	}
	if e.isDir && !e.isAlias || e.seen != t.lastWhole || e.stamp == (stamp{}) {
		return nil, 0
	}
	return e, pathHash
}

// hashPath stands for the path of an entry, given its folder's.
func hashPath(folder uint64, name string) uint64 {
	return maphash.Comparable(sumSeed, [2]uint64{folder, maphash.String(sumSeed, name)})
}

// digestTerm is a file's part of the digest. Terms add up, so their order does not matter.
func (e *entry) digestTerm(pathHash uint64) uint64 {
	if e.sum == 0 {
		return maphash.Comparable(sumSeed, [2]uint64{pathHash, maphash.Comparable(sumSeed, e.stamp)})
	}
	return maphash.Comparable(sumSeed, [3]uint64{pathHash, e.sum, uint64(e.stamp.mode & 0o111)})
}

// ChangedAside reports whether anything at or below the paths that is no input, such as an ignored
// file, has changed since a time. A caller who names a path knows that checks read it.
func (t *Tree) ChangedAside(ctx context.Context, paths []string, since time.Time) (bool, error) {
	options := t.Options
	options.Include, options.Ignore = nil, nil
	aside, err := New(options)
	if err != nil {
		return false, err
	}
	aside.journal.from = since
	changes, err := aside.Scan(ctx, Query{Paths: paths, Since: since})
	return slices.ContainsFunc(changes, func(change Change) bool {
		return change.Kind == Modified && !t.Has(change.Path)
	}), err
}
