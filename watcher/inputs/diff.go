package inputs

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/watcher/disk"
)

// A Kind is what happened to a path.
type Kind int

const (
	// Modified is a file with other bytes, or an ignored one with another stamp.
	Modified Kind = iota
	Added
	Removed
	// Rewritten is a source that was written, and has the same bytes as before.
	Rewritten
	// Shuffled is a folder in which something came and went, or that was away and came back.
	Shuffled
	// Unknown stands for any changes up to its time, of which nothing else is known.
	Unknown
)

// A Change is one difference between two snapshots.
type Change struct {
	// Path is from the project's root.
	Path  string
	Kind  Kind
	Class Class
	// It happened at some time from Earliest to Latest. SameAt is when the path was last seen without it.
	Earliest time.Time
	Latest   time.Time
	SameAt   time.Time
	// ModTime is the file's modification time after the change. TimeWasSet says that no write gave it that.
	ModTime    time.Time
	TimeWasSet bool
	// Delta is what it adds to a sum of all the files. The Deltas of a change and of its undoing add up to 0.
	Delta uint64

	IsFolder bool
	Tracked  bool
	// Named says that the path counts only because a check names it in its inputs.
	Named bool
	// Linked says that a symlink leads to a folder above the path, so that it has other names too.
	Linked bool
	// Replaced says that the path may have been removed and made again, and not only written to.
	Replaced bool
	// LooksTheSame says that the file kept its size, and the second of its modification time.
	LooksTheSame bool
	// DeclaredGlobal says that the file had TypeScript's `declare global`.
	DeclaredGlobal bool
}

// IsEdit reports whether the change surely left things different.
func (c Change) IsEdit() bool { return c.Kind != Rewritten && c.Kind != Shuffled }

// Diff returns what changed from one snapshot to a later one, oldest first.
// With no earlier snapshot, that is one Unknown change at the time of the newest source.
func Diff(before, after *Snapshot) []Change {
	if before == nil {
		return []Change{after.newest()}
	}
	d := differ{before: before, after: after}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before.tops)), maps.Keys(after.tops))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		d.compare(path, before.tops[path], after.tops[path], parent{})
	}
	d.compareIndexes()
	slices.SortStableFunc(d.changes, func(a, b Change) int { return a.Latest.Compare(b.Latest) })
	return d.changes
}

func (s *Snapshot) newest() Change {
	var newest disk.Stamp
	var newestPath string
	var visit func(dir string, n *node)
	visit = func(dir string, n *node) {
		if n.class != Source && n.class != Packages {
			return
		}
		if n.stamp.Changed > newest.Changed {
			newest = n.stamp
			newestPath = filepath.Join(dir, n.name)
		}
		if n.folder != nil {
			dir = filepath.Join(dir, n.name)
		}
		for _, child := range n.children() {
			visit(dir, child)
		}
	}
	for _, top := range s.tops {
		visit("", top)
	}
	at := earlier(time.Unix(0, newest.Changed), s.ended)
	return Change{Path: relative(s.root, cmp.Or(newestPath, s.root)), Kind: Unknown, Earliest: at, Latest: at}
}

type differ struct {
	before  *Snapshot
	after   *Snapshot
	changes []Change
}

// A parent is what a folder shows of when its entries changed.
type parent struct {
	// changed is the ctime of the nearest folder above that is still there, if its entries have changed.
	changed int64
	// arrived is when the nearest new folder above came. Its files keep their older times.
	arrived int64
}

func (d *differ) compare(path string, old, now *node, above parent) {
	if old == now {
		return
	}
	old = unlessCache(old)
	now = unlessCache(now)
	hadListing := old != nil && old.folder != nil
	hasListing := now != nil && now.folder != nil
	switch {
	case hadListing && hasListing:
		d.compareFolders(path, old, now, above)
	case hadListing || hasListing:
		d.addAll(path, old, Removed, above)
		d.addAll(path, now, Added, above)
	case old == nil:
		d.addAll(path, now, Added, above)
	case now == nil:
		d.addAll(path, old, Removed, above)
	default:
		d.compareFiles(path, old, now, above)
	}
}

// unlessCache returns nil for a cache, and for a folder of packages that holds only caches.
func unlessCache(n *node) *node {
	if n == nil || n.class == cache || (n.swept && n.sum == 0) {
		return nil
	}
	return n
}

func (d *differ) compareFolders(path string, old, now *node, above parent) {
	inside := parent{arrived: above.arrived}
	if now.stamp != old.stamp {
		inside.changed = now.stamp.Changed
	}
	if now.stamp.Inode != old.stamp.Inode {
		inside.arrived = max(above.arrived, now.stamp.Changed)
	}
	for _, child := range old.children() {
		if find(now.children(), child.name) == nil {
			d.compare(filepath.Join(path, child.name), child, nil, inside)
		}
	}
	for _, child := range now.children() {
		if oldChild := find(old.children(), child.name); oldChild != child {
			d.compare(filepath.Join(path, child.name), oldChild, child, inside)
		}
	}
	if now.class == Source && now.stamp != old.stamp && !explainsTime(old, now) {
		change := d.changeAt(path, now, Shuffled, now.stamp.Changed)
		// What comes and goes inside a folder changes its mtime. A move of the folder itself does not.
		change.Replaced = now.stamp.Modified == old.stamp.Modified || now.stamp.Inode != old.stamp.Inode
		d.changes = append(d.changes, change)
	}
}

// explainsTime reports whether a folder's entries account for its new time: one came or went for good,
// or was written at that time, as a file is that is saved through a temporary one.
func explainsTime(old, now *node) bool {
	if len(old.children()) != len(now.children()) {
		return true
	}
	since := now.stamp.Changed - int64(lagOf(now.stamp))
	return slices.ContainsFunc(now.children(), func(child *node) bool {
		oldChild := find(old.children(), child.name)
		switch {
		case oldChild == nil:
			return true
		case child.class == cache: // some are written all the time
			return child.stamp.Inode != oldChild.stamp.Inode
		}
		return child.stamp != oldChild.stamp && child.stamp.Changed >= since
	})
}

func (d *differ) compareFiles(path string, old, now *node, above parent) {
	bothRead := old.sum != 0 && now.sum != 0
	hasSameBytes := bothRead && old.sum == now.sum
	if (now.swept && hasSameBytes) || (old.stamp == now.stamp && (hasSameBytes || !bothRead)) {
		return
	}
	at := now.stamp.Changed
	isOtherFile := now.stamp.Inode != old.stamp.Inode
	if isOtherFile && at < d.before.Began.UnixNano() {
		at = max(at, above.changed)
	}
	change := d.changeAt(path, now, Modified, max(at, above.arrived))
	change.Delta = term(path, now) - term(path, old)
	if change.Delta == 0 {
		change.Kind = Rewritten
	}
	// A new file often gets the old one's inode, so its folder's time has to tell.
	change.Replaced = isOtherFile || above.changed != 0
	hasSameSecond := now.stamp.Modified/int64(time.Second) == old.stamp.Modified/int64(time.Second)
	change.LooksTheSame = hasSameSecond && now.stamp.Size == old.stamp.Size
	change.DeclaredGlobal = old.declaresGlobal
	d.changes = append(d.changes, change)
}

// addAll notes that a node came or went, with all that it holds.
func (d *differ) addAll(path string, n *node, kind Kind, above parent) {
	if unlessCache(n) == nil {
		return
	}
	at := max(above.changed, above.arrived)
	delta := -term(path, n)
	if kind == Added {
		at = max(n.stamp.Changed, above.arrived)
		delta = term(path, n)
		above.arrived = at
	}
	change := d.changeAt(path, n, kind, at)
	change.Delta = delta
	d.changes = append(d.changes, change)
	for _, child := range n.children() {
		d.addAll(filepath.Join(path, child.name), child, kind, above)
	}
}

// changeAt dates a change by a ctime. Whatever that says, the change lies between the two snapshots.
func (d *differ) changeAt(path string, n *node, kind Kind, changed int64) Change {
	lag := lagOf(n.stamp)
	at := time.Unix(0, changed)
	if at.Add(lag).Before(d.before.Began) {
		at = d.after.ended
	}
	latest := earlier(at.Add(lag), d.after.ended)
	return Change{
		Path:       relative(d.after.root, path),
		Kind:       kind,
		Class:      n.class,
		Earliest:   earlier(later(at, d.before.Began), latest),
		Latest:     latest,
		SameAt:     d.before.Began,
		ModTime:    time.Unix(0, n.stamp.Modified),
		TimeWasSet: n.stamp.Modified != n.stamp.Changed,
		IsFolder:   n.stamp.IsFolder(),
		Tracked:    n.tracked,
		Named:      n.named,
		Linked:     slices.ContainsFunc(d.after.linked, func(target string) bool { return disk.Contains(target, path) }),
	}
}

// term is a node's part in a sum of all the files.
func term(path string, n *node) uint64 {
	switch {
	case n.folder != nil:
		return sumText(path)
	case n.swept:
		return n.sum
	case n.class == Source && n.sum != 0:
		return sumOf([3]uint64{sumText(path), n.sum, uint64(n.stamp.Mode & 0o111)})
	}
	return sumOf([3]uint64{sumText(path), n.sum, sumStamp(n.stamp)})
}

func (d *differ) compareIndexes() {
	for dir, now := range d.after.repositories {
		old := cmp.Or(d.before.repositories[dir], &repository{})
		if now.sum != old.sum {
			index := &node{class: Index, stamp: now.stamp, tracked: true}
			change := d.changeAt(filepath.Join(dir, ".git", "index"), index, Modified, now.stamp.Changed)
			change.Delta = now.sum - old.sum
			d.changes = append(d.changes, change)
		}
	}
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
