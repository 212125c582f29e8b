package checks

import (
	"context"
	"slices"
	"sync"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

// files are the inputs of the checks that have the same globs. Those who ask together share one scan.
type files struct {
	tree *inputs.Tree
	// found is given each scan's changes.
	found func(*files, []inputs.Change)

	mu         sync.Mutex
	began      time.Time // the last scan
	unreadable string
	read       bool // every file has been read once
}

// at calls use with the files as seen by a scan that began after a time. No scan comes in between.
func (f *files) at(ctx context.Context, after time.Time, use func()) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.began.After(after) {
		if err := f.scan(ctx, f.tree.Look); err != nil {
			return err
		}
	}
	use()
	return nil
}

// readOnce reads every file, so that digests go by contents. It is done while the first run is under way.
func (f *files) readOnce(ctx context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.read {
		f.read = f.scan(ctx, f.tree.ReadAll) == nil // the next scan reports any error
	}
}

func (f *files) scan(ctx context.Context, look func(context.Context) (inputs.Snapshot, error)) error {
	snapshot, err := look(ctx)
	if err != nil {
		f.began = time.Time{}
		return err
	}
	f.began, f.unreadable = snapshot.Began, snapshot.Unreadable
	f.found(f, snapshot.Changes)
	return nil
}

// changedAside reports whether a named path that is no input has changed since a time.
func (f *files) changedAside(ctx context.Context, paths []string, since time.Time) bool {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return f.tree.Has(path) })
	if len(paths) == 0 {
		return false
	}
	changed, err := f.tree.ChangedAside(ctx, paths, since)
	return changed || err != nil
}
