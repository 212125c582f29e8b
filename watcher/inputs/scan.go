package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/internal/filekind"
)

// A scan is one walk over the tree.
type scan struct {
	*Tree
	ctx            context.Context
	began          int64
	filesToRead    int
	budget         int64 // bytes that it may still read
	entries, files int
	buffer         []byte
	// ignoredFrom is the count of entries at which the search of an ignored folder began.
	ignoredFrom int
	listed      []*entry // the folders
	sum         uint64   // the digest so far
	latest      int64    // the newest time seen
	unreadable  string
	outdated    bool // it found a rule for folders that it may have passed already
	scanned     map[folderID]scannedFolder
	links       []link
}

// A scope is what an entry inherits from the folders above it.
type scope struct {
	wanted, home *scanTargets
	mode         scanMode
	// arrived is when the nearest new folder above came, and absentAt when it was last known not to be there.
	arrived, absentAt int64
	pathHash          uint64
	belowLink         bool
	inherited
}

// enter returns the scope of a folder's entry, and whether the entry is to be looked at.
func (in scope) enter(e *entry) (scope, bool) {
	in.wanted, in.home = in.wanted.child(e.name), in.home.child(e.name)
	in.pathHash = hashPath(in.pathHash, e.name)
	if in.wanted != nil {
		in.mode = max(in.mode, in.wanted.mode)
		return in, true
	}
	return in, in.mode == byRules && e.class == input || in.mode == named && e.class != output
}

func (s *scan) visit(fd int, e *entry, in scope) error {
	now, err := e.stamp, error(nil)
	if e.unchangedIn != s.scans {
		now, err = stampAt(fd, e.nameAt(fd))
	}
	if isForbidden(err) {
		s.noteUnreadable(e)
		return nil
	}
	if err != nil && !isAbsent(err) {
		return fmt.Errorf("look at %s: %w", e.path(), err)
	}
	if err != nil || now.isDir() != e.isDir {
		if e.stamp != (stamp{}) {
			above, _ := stampAt(unix.AT_FDCWD, e.parent.path())
			s.remove(e, above, in.arrived)
			e.seen = s.began
		}
		e.stamp, e.folder, e.sum = stamp{}, nil, 0
		e.isDir, e.parent.applied = now.isDir(), 0
	}
	e.isAlias = false
	if in.mode != passThrough {
		s.latest = max(s.latest, now.changed+now.lag())
	}
	switch {
	case err != nil:
		return nil
	case e.isDir:
		return s.visitSearched(fd, e, now, in)
	}
	s.files++
	if now != e.stamp || e.racy || s.filesToRead > 0 && e.sum == 0 {
		s.compare(fd, e, now, in)
	}
	e.seen, s.sum = s.began, s.sum+e.digestTerm(in.pathHash)
	return nil
}

func (s *scan) noteUnreadable(e *entry) { s.unreadable = cmp.Or(s.unreadable, s.relative(e.path())) }

// visitSearched is visitFolder, and gives up the search of an ignored folder that turns out to hold data.
func (s *scan) visitSearched(parent int, e *entry, now stamp, in scope) error {
	if e.search == everything || in.search != everything || in.wanted != nil {
		return s.visitFolder(parent, e, now, in)
	}
	sum, listed := s.sum, len(s.listed)
	s.ignoredFrom = s.entries
	err := s.visitFolder(parent, e, now, in)
	if !errors.Is(err, errHoldsData) {
		return err
	}
	e.holdsData, e.class, e.folder = true, gitIgnored, nil
	s.sum, s.entries, s.listed = sum, s.ignoredFrom, s.listed[:listed]
	return nil
}

func (s *scan) visitFolder(parent int, e *entry, now stamp, in scope) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if e.folder == nil {
		e.folder = &folder{}
	}
	if e.seen != 0 && !now.sameFile(e.stamp) {
		e.arrived, in.absentAt = s.timeOf(e, now, in.arrived), e.seen
	}
	e.stamp, e.seen, in.arrived = now, s.began, max(in.arrived, e.arrived)
	fd := unix.AT_FDCWD
	switch {
	case in.mode == passThrough:
		e.addWantedChildren(in.wanted)
	case in.wanted == nil && e.loops():
		return nil
	default:
		var err error
		if fd, err = unix.Openat(parent, e.nameAt(parent), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			defer unix.Close(fd)
			if s.turnsOutACache(fd, e, in) {
				return nil
			}
			err = s.refreshListing(fd, e, in)
		}
		switch {
		case isForbidden(err) && e.search == everything:
			s.noteUnreadable(e)
			return nil
		case isAbsent(err), isForbidden(err):
			return nil
		case err != nil:
			return fmt.Errorf("list %s: %w", s.relative(e.path()), err)
		}
		s.listed = append(s.listed, e)
		s.noteScanned(e, in)
	}
	s.applyRules(fd, e, &in)
	for _, child := range e.children {
		if below, counts := in.enter(child); counts && s.mayBeAlias(child, below) {
			s.links = append(s.links, link{child, below})
		} else if counts {
			if err := s.visit(fd, child, below); err != nil {
				return err
			}
		}
	}
	return nil
}

// turnsOutACache leaves out an untracked folder that a tool has marked as its own.
func (s *scan) turnsOutACache(fd int, e *entry, in scope) bool {
	if e.listing == e.stamp || in.wanted != nil || !isMarkedAsCache(fd) || in.repository.tracks(s.ctx, e.path()) {
		return false
	}
	e.markedAsCache, e.class, e.folder = true, output, nil
	return true
}

// addWantedChildren gives a folder that is only passed through the entries that lead on, without listing it.
func (e *entry) addWantedChildren(wanted *scanTargets) {
	// Paths that were asked for and never found must not pile up.
	if e.listedAt == 0 {
		e.children = slices.DeleteFunc(e.children, func(child *entry) bool { return child.seen == 0 })
	}
	for name := range wanted.children {
		at, found := e.position(name)
		if now, err := stampAt(unix.AT_FDCWD, e.path()+"/"+name); !found && err == nil {
			e.children = slices.Insert(e.children, at, &entry{name: name, parent: e, seen: e.listedAt, isDir: now.isDir()})
			e.applied = 0
		}
	}
}

// loops reports whether a symlink has led back to a folder above.
func (e *entry) loops() bool {
	for above := e.parent; above != nil; above = above.parent {
		if above.stamp.sameFile(e.stamp) {
			return true
		}
	}
	return false
}

// compare notes what has happened to a file since it was last seen.
func (s *scan) compare(fd int, e *entry, now stamp, in scope) {
	before, first := e.stamp, e.stamp == stamp{}
	racy := now.isRegular() && (now.racyAt(s.began) || now.racyAt(time.Now().UnixNano()))
	var sum uint64
	global := e.declaresGlobal
	if racy || s.filesToRead > 0 || e.seen != 0 || in.arrived != 0 {
		s.filesToRead--
		sum = s.sumOf(fd, e, now)
	}
	if now != before && !s.ForRuns {
		e.compiled = now.mode&0o111 != 0 && filekind.IsCompiled(e.path()) && !in.repository.tracks(s.ctx, e.path())
	}
	same := sum != 0 && sum == e.sum && now.mode == before.mode
	kind := Modified
	switch {
	case first && (e.seen != 0 || in.arrived != 0):
		kind = Added
	case same:
		kind = Rewritten
	}
	if now != before || e.racy && !same {
		s.journal.add(event{
			entry: e, kind: kind, sameAt: max(e.seen, in.absentAt), withFolder: first && e.seen == 0 && in.arrived != 0,
			global: global, modified: now.modified, sameSize: !first && now.size == before.size,
			// A new file often gets the old one's inode, so its folder's time has to tell.
			replaced:   !now.sameFile(before) || e.parent.stamp.changed+now.lag() >= e.seen,
			sameSecond: now.modified/int64(time.Second) == before.modified/int64(time.Second),
		}, s.timeOf(e, now, in.arrived), now.lag())
	}
	e.stamp, e.sum, e.racy = now, sum, racy
}

// timeOf says when an entry came to have a stamp that it lacked at e.seen. Its own
// time can be older: if it was moved here, a symlink was turned, or the clocks disagree.
func (s *scan) timeOf(e *entry, now stamp, arrived int64) int64 {
	at := max(now.changed, arrived)
	if at+now.lag() < e.seen && !now.sameFile(e.stamp) {
		at = e.parent.stamp.changed
	}
	if at+now.lag() < e.seen {
		return time.Now().UnixNano()
	}
	return at
}

// remove notes that an entry's files have gone from a folder that now has the given stamp.
func (s *scan) remove(e *entry, above stamp, arrived int64) {
	at := max(above.changed, arrived)
	if at+above.lag() < e.seen {
		at = time.Now().UnixNano()
	}
	withFolder := e.isDir && !e.isAlias
	var note func(e *entry)
	note = func(e *entry) {
		if e.folder != nil {
			for _, child := range e.children {
				note(child)
			}
		} else if e.seen != 0 && (!e.isDir || e.isAlias) {
			gone := event{entry: e, kind: Removed, sameAt: e.seen, withFolder: withFolder, global: e.declaresGlobal}
			s.journal.add(gone, at, above.lag())
		}
	}
	note(e)
}

// foundAllNamed reports whether each named path exists, or is known to have been removed.
func (s *scan) foundAllNamed(wanted *scanTargets) bool {
	var found func(f *scanTargets, e *entry, path string) bool
	found = func(f *scanTargets, e *entry, path string) bool {
		if e == nil || e.stamp == (stamp{}) {
			return len(f.children) == 0 && s.journal.removed(path)
		}
		for name, child := range f.children {
			if !found(child, e.find(name), path+"/"+name) {
				return false
			}
		}
		return true
	}
	return found(wanted, s.root, "")
}
