package inputs

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// refreshListing reads a folder's names again, unless its stamp shows that they are the same.
func (s *scan) refreshListing(fd int, e *entry, in scope) error {
	room, full := s.limit-s.entries, ErrTooLarge
	if searching := e.search != everything && in.wanted == nil; searching {
		room, full = min(room, maxIgnoredEntries-(s.entries-s.ignoredFrom)), errHoldsData
	}
	if e.listing != e.stamp || e.racy {
		found, err := readFolder(fd, room)
		if err != nil {
			return err
		} else if len(found) > room {
			return full
		}
		s.relist(fd, e, in, found)
	}
	e.listedAt = s.began
	if s.entries += len(e.children); len(e.children) > room {
		return full
	}
	return nil
}

func (s *scan) relist(fd int, e *entry, in scope, found []fs.DirEntry) {
	// Taken afterwards, so that it is not older than any removal that the listing shows.
	after, err := stampAt(fd, ".")
	if err != nil {
		after = stamp{changed: time.Now().UnixNano()}
	}
	children, kept := make([]*entry, len(found)), 0
	for i, item := range found {
		isLink := item.Type() == fs.ModeSymlink
		if children[i] = e.find(item.Name()); children[i] != nil {
			children[i].isLink = isLink
			kept++
			continue
		}
		children[i] = &entry{name: item.Name(), parent: e, seen: e.listedAt, isDir: item.IsDir(), isLink: isLink}
		if isLink {
			target, _ := stampAt(fd, item.Name())
			children[i].isDir = target.isDir()
		}
	}
	before := e.children
	e.children = children
	for _, child := range before {
		if e.find(child.name) == nil {
			s.remove(child, after, in.arrived)
		}
	}
	if kept != len(before) || kept != len(children) {
		e.applied = 0
	}
	changed := e.listing.changed != e.stamp.changed && e.stamp.changed > s.journal.from.UnixNano()
	switch {
	case changed && s.scans == 1:
		s.explainsChange(fd, e) // notes the inodes
		s.journal.add(event{entry: e, kind: Unseen}, e.stamp.changed, e.stamp.lag())
	case changed && !s.explainsChange(fd, e) && kept == len(before) && (kept == len(children) || e.listedAt == 0):
		// What comes and goes inside a folder changes its mtime. A move of the folder itself does not.
		moved := e.listing.modified == e.stamp.modified
		s.journal.add(event{entry: e, kind: Shuffled, sameAt: e.listedAt, replaced: moved}, e.stamp.changed, e.stamp.lag())
	}
	e.listing, e.racy = e.stamp, e.stamp.racyAt(s.began) || after.racyAt(time.Now().UnixNano())
}

// readFolder stops early once it has more than room entries.
func readFolder(fd, room int) (found []fs.DirEntry, err error) {
	own, err := unix.Openat(fd, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(own), ".")
	defer folder.Close()
	for len(found) <= room {
		batch, err := folder.ReadDir(4096)
		if found = append(found, batch...); errors.Is(err, io.EOF) || isAbsent(err) {
			slices.SortFunc(found, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
			return found, nil
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// explainsChange reports whether an entry that is still there accounts for the folder's
// time, as one does that was saved through a temporary file or written anew by a build.
func (s *scan) explainsChange(fd int, e *entry) (explained bool) {
	for _, child := range e.children {
		now, err := stampAt(fd, child.name)
		if err != nil {
			continue
		}
		replaced := now.inode != child.listedInode
		// A file that is deleted and made again can get its old inode, so any output will do,
		// except those that are written all the time.
		busy := child.name == ".git" || strings.HasSuffix(child.name, ".log") || slices.Contains(s.Own, child.path())
		if now.changed >= e.stamp.changed-now.lag() && (replaced || !busy && child.class != narrowed) {
			explained = true
		}
		child.listedInode = now.inode
	}
	return explained
}
