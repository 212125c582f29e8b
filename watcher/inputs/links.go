package inputs

import (
	"golang.org/x/sys/unix"
)

// Symlinks to folders are visited last. One that leads to a folder which the scan has been through is an alias,
// and is not followed. Otherwise n packages that link to each other would make 2^n paths.

type folderID struct {
	inode  uint64
	device uint32
}

// A scannedFolder says under which path, and how fully, a scan went through a folder.
type scannedFolder struct {
	pathHash uint64
	mode     scanMode
}

// A link is a symlink to a folder that is still to be visited.
type link struct {
	*entry
	in scope
}

func (s stamp) folderID() folderID { return folderID{s.inode, s.device} }

// mayBeAlias is false for a link whose own path can make files count, as p/testdata -> ../data does for Go.
func (s *scan) mayBeAlias(e *entry, in scope) bool {
	if !e.isLink || !e.isDir || in.wanted != nil || e.search != everything {
		return false
	}
	if len(s.include) > 0 {
		return in.belowLink
	}
	return !s.isInToolsFolder(e.path() + "/")
}

func (s *scan) noteScanned(e *entry, in scope) {
	if e.search == everything && !e.likelyOutput && s.scanned[e.stamp.folderID()].mode < in.mode {
		s.scanned[e.stamp.folderID()] = scannedFolder{in.pathHash, in.mode}
	}
}

// visitLinks visits the links that the scan has put off, and those that it finds below them.
func (s *scan) visitLinks() error {
	for ; len(s.links) > 0; s.links = s.links[1:] {
		l := s.links[0]
		l.in.belowLink = true
		now, err := stampAt(unix.AT_FDCWD, l.path())
		if first, known := s.scanned[now.folderID()]; err == nil && known && first.mode >= l.in.mode {
			s.noteAlias(l, now, first)
		} else if err := s.visit(unix.AT_FDCWD, l.entry, l.in); err != nil {
			return err
		}
	}
	return nil
}

// noteAlias counts a link as a file would be, whose contents are the path that it leads to.
func (s *scan) noteAlias(l link, now stamp, target scannedFolder) {
	if !now.sameFile(l.stamp) && (l.seen != 0 || l.in.arrived != 0) {
		change := event{entry: l.entry, kind: Modified, sameAt: max(l.seen, l.in.absentAt)}
		if l.stamp == (stamp{}) {
			change.kind = Added
		}
		s.journal.add(change, s.timeOf(l.entry, now, l.in.arrived), now.lag())
	}
	l.isAlias, l.folder = true, nil
	l.stamp, l.seen, l.sum = now, s.began, target.pathHash
	s.sum += l.digestTerm(l.in.pathHash)
	s.latest = max(s.latest, now.changed+now.lag())
}
