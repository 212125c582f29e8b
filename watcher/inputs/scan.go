package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/disk"
)

const (
	// maxEntries bounds the entries of the folders of sources, and apart from them those of ignored folders.
	maxEntries = 200_000
	// maxIgnoredEntries bounds one ignored folder. Past either limit, an ignored folder counts as one file.
	maxIgnoredEntries = 20_000
)

// A scan takes one snapshot.
type scan struct {
	ctx      context.Context
	options  Options
	previous *Snapshot
	next     *Snapshot
	// version stands for the options, so that files get their classes again when those change.
	version uint64
	workers workers

	entries        atomic.Int64
	ignoredEntries atomic.Int64
	// unread is how many more bytes it may read.
	unread atomic.Int64

	mu  sync.Mutex // guards err, and next while folders are walked
	err error
}

func newScan(ctx context.Context, options Options, previous *Snapshot) *scan {
	s := &scan{ctx: ctx, options: options, previous: cmp.Or(previous, &Snapshot{}), workers: newWorkers()}
	s.version = sumText(fmt.Sprint(options.Scopes, options.Own))
	s.unread.Store(maxReadBytes)
	s.next = &Snapshot{
		Began:        time.Now(),
		root:         options.Root,
		tops:         map[string]*node{},
		repositories: map[string]*repository{},
	}
	return s
}

// workers bound the goroutines of a walk. Asking for stamps is most of the work, and it can use every core.
type workers chan struct{}

// Some of the goroutines only wait for their subfolders, so there are more of them than cores.
func newWorkers() workers { return make(workers, 4*runtime.GOMAXPROCS(0)) }

// do works on another goroutine if one is free, and otherwise at once.
func (w workers) do(group *sync.WaitGroup, work func()) {
	select {
	case w <- struct{}{}:
		group.Go(func() {
			work()
			<-w
		})
	default:
		work()
	}
}

// A place is what an entry inherits from the folders above it.
type place struct {
	rules *rules
	// ignored counts the entries of the ignored folder that it lies in, if any.
	ignored *atomic.Int64
	named   bool
}

// walkTop adds a tree to the snapshot, if its path leads to anything.
func (s *scan) walkTop(path string, class Class, in place) {
	stamp, err := disk.StampOf(path)
	if err != nil {
		s.note(path, class, err)
		return
	}
	top := node{name: path, stamp: stamp, class: class, named: in.named}
	top.tracked = in.rules.repository.tracks(path)
	old := s.previous.tops[path]
	if stamp.IsFolder() {
		s.next.tops[path] = s.visitFolder(path, top, old, in)
	} else {
		s.next.tops[path] = s.visitFile(path, top, old)
	}
}

// visitFolder completes a folder's node. It returns old if nothing differs, as the other visits do.
func (s *scan) visitFolder(path string, next node, old *node, in place) *node {
	switch {
	case next.class == cache:
		return share(next, old)
	case next.class == Packages:
		return s.visitSwept(path, next, old)
	case next.class == Source || in.ignored != nil:
		return s.visitListed(path, next, old, in)
	case old != nil && old.swept:
		return s.visitSwept(path, next, old)
	}
	in.ignored = &atomic.Int64{}
	listed := s.visitListed(path, next, old, in)
	count := in.ignored.Load()
	if count > maxIgnoredEntries || s.ignoredEntries.Add(count) > maxEntries {
		return s.visitSwept(path, next, old)
	}
	return listed
}

func (s *scan) visitSwept(path string, next node, old *node) *node {
	if s.options.KeepsPackages && old != nil && old.swept {
		return old
	}
	found := sweep(s.ctx, path, s.workers)
	next.swept = true
	next.sum = found.sum
	next.stamp = disk.Stamp{Mode: next.stamp.Mode, Changed: found.newest}
	return share(next, old)
}

func (s *scan) visitListed(path string, next node, old *node, in place) *node {
	fd, err := openFolder(path)
	if err != nil {
		s.note(path, next.class, err)
		return share(next, old)
	}
	defer unix.Close(fd)
	listed, err := listChildren(fd, next.stamp, old)
	s.note(path, next.class, err)
	if !s.hasRoomFor(len(listed), in) {
		return share(next, old)
	}
	in.rules = s.rulesIn(path, listed, in)
	next.racy = isRacy(next.stamp, s.next.Began)
	hasSameRules := old != nil && old.folder != nil && old.folder.version == in.rules.version
	next.folder = &folder{version: in.rules.version}
	next.folder.children = s.visitChildren(fd, path, listed, hasSameRules, in)
	if hasSameRules && slices.Equal(next.folder.children, old.folder.children) {
		next.folder = old.folder
	}
	return share(next, old)
}

// listChildren returns the old node of each entry, or for a new entry one that has only a name.
func listChildren(fd int, stamp disk.Stamp, old *node) ([]*node, error) {
	if old != nil && old.folder != nil && old.stamp == stamp && !old.racy {
		return old.folder.children, nil
	}
	names, err := readNames(fd, maxEntries)
	slices.Sort(names)
	listed := make([]*node, len(names))
	for i, name := range names {
		listed[i] = find(old.children(), name)
		if listed[i] == nil {
			listed[i] = &node{name: name}
		}
	}
	return listed, err
}

func (s *scan) hasRoomFor(entries int, in place) bool {
	if in.ignored != nil {
		return in.ignored.Add(int64(entries)) <= maxIgnoredEntries
	}
	if s.entries.Add(int64(entries)) > maxEntries {
		s.fail(tooLarge(maxEntries, "under", s.options.Root))
		return false
	}
	return s.ctx.Err() == nil
}

func (s *scan) visitChildren(fd int, dir string, listed []*node, hasSameRules bool, in place) []*node {
	children := make([]*node, len(listed))
	var subfolders sync.WaitGroup
	for i, old := range listed {
		stamp, err := disk.StampAt(fd, old.name, unix.AT_SYMLINK_NOFOLLOW)
		if err != nil {
			s.note(filepath.Join(dir, old.name), old.class, err)
			continue
		}
		keepsClass := hasSameRules && stamp == old.stamp && !old.racy
		if keepsClass && stamp.IsRegular() && !s.wantsToRead(old) {
			children[i] = old
			continue
		}
		path := filepath.Join(dir, old.name)
		next := node{name: old.name, stamp: stamp, class: old.class, tracked: old.tracked, named: in.named}
		if !keepsClass {
			next.tracked = in.rules.repository.tracks(path)
			next.class = s.classify(path, next, in)
		}
		switch {
		case stamp.IsFolder():
			s.workers.do(&subfolders, func() { children[i] = s.visitFolder(path, next, old, in) })
		case stamp.IsLink():
			children[i] = s.visitLink(path, next, old)
		default:
			children[i] = s.visitFile(path, next, old)
		}
	}
	subfolders.Wait()
	return slices.DeleteFunc(children, func(child *node) bool { return child == nil })
}

// visitLink counts a link to a file as that file. A link to a folder counts as the name of that folder, which
// is walked once under its own path: n packages that link to each other would otherwise make 2^n paths.
func (s *scan) visitLink(path string, next node, old *node) *node {
	target, err := disk.StampOf(path)
	switch {
	case err != nil || next.class == cache:
		return share(next, old)
	case !target.IsFolder():
		target.Changed = max(target.Changed, next.stamp.Changed)
		next.stamp = target
		return s.visitFile(path, next, old)
	}
	resolved, _ := filepath.EvalSymlinks(path)
	next.sum = sumText(resolved)
	switch {
	case disk.Contains(resolved, s.options.Root):
		// All that counts of a folder above the project is in the snapshot anyway.
	case next.class == Source:
		s.mu.Lock()
		s.next.linked = append(s.next.linked, resolved)
		s.mu.Unlock()
	case !disk.Contains(s.options.Root, resolved):
		return s.visitSwept(resolved, next, old)
	}
	return share(next, old)
}

// share returns old in place of an equal node.
func share(next node, old *node) *node {
	if old != nil && *old == next {
		return old
	}
	return new(next)
}

// note takes the error of a call on a path. A path that has gone is no error.
func (s *scan) note(path string, class Class, err error) {
	switch {
	case err == nil, isAbsent(err):
	case !errors.Is(err, fs.ErrPermission):
		s.fail(fmt.Errorf("look at %s: %w", path, err))
	case class == Source:
		s.mu.Lock()
		s.next.Unreadable = cmp.Or(s.next.Unreadable, relative(s.options.Root, path))
		s.mu.Unlock()
	}
}

func (s *scan) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
}

func isAbsent(err error) bool {
	return slices.Contains([]error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENAMETOOLONG, unix.EINVAL}, err)
}
