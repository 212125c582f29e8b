package inputs

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// clockLag is how far file times can trail the clock: one tick of a 100 Hz kernel.
	clockLag = 10 * time.Millisecond
	// coarseLag is the same on a file system that keeps whole seconds.
	coarseLag = 2 * time.Second
)

// An entry is a file or folder as last seen. Times are Unix nanoseconds, to keep it small.
type entry struct {
	name   string
	parent *entry
	stamp  stamp // zero until it is first looked at
	// seen is the last time at which the stamp held or, for a new entry, at which it was absent.
	seen int64
	sum  uint64 // of its bytes, or 0
	// listedInode tells a replaced entry from a written one, even if it is never scanned.
	listedInode uint64
	// unchangedIn is the last scan for which prefetch found the stamp to hold.
	unchangedIn uint32
	class       fileClass
	search      search
	// likelyOutput marks what git ignores, or is named like output, and counts all the same.
	likelyOutput   bool
	declaresGlobal bool
	// markedAsCache and holdsData are why a folder turned out not to count.
	markedAsCache, holdsData bool
	isDir, isLink            bool
	// isAlias marks a link to a folder that is scanned under another path.
	isAlias bool
	// racy says that it was seen so soon after a write that another could leave the same stamp.
	racy bool
	// compiled marks an untracked executable, which is taken for a build's output.
	compiled bool
	*folder
}

type folder struct {
	children []*entry // by name
	listing  stamp    // the folder's when they were listed
	listedAt int64
	// arrived is when it was created or moved here, if we knew the place before.
	arrived int64
	rules
}

func (e *entry) path() string {
	if e.parent == nil {
		return e.name
	}
	return filepath.Join(e.parent.path(), e.name)
}

// nameAt is how to name the entry to a call that is relative to the descriptor.
func (e *entry) nameAt(fd int) string {
	if fd == unix.AT_FDCWD {
		return e.path()
	}
	return e.name
}

func (f *folder) position(name string) (int, bool) {
	return slices.BinarySearchFunc(f.children, name, func(e *entry, name string) int { return cmp.Compare(e.name, name) })
}

func (f *folder) find(name string) *entry {
	if f != nil {
		if at, found := f.position(name); found {
			return f.children[at]
		}
	}
	return nil
}

// A stamp differs whenever a file may. For a symlink it covers the link and its target.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed int64
	device, mode      uint32
}

func (s stamp) isDir() bool     { return s.mode&unix.S_IFMT == unix.S_IFDIR }
func (s stamp) isRegular() bool { return s.mode&unix.S_IFMT == unix.S_IFREG }

func (s stamp) sameFile(other stamp) bool { return s.inode == other.inode && s.device == other.device }

func (s stamp) lag() int64 {
	if s.changed%int64(time.Second) == 0 {
		return int64(coarseLag)
	}
	return int64(clockLag)
}

func (s stamp) racyAt(now int64) bool { return s.changed-s.lag() <= now && now <= s.changed+s.lag() }

func stampAt(fd int, name string) (stamp, error) {
	var info, target unix.Stat_t
	err := unix.Fstatat(fd, name, &info, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(fd, name, &info, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return stamp{}, err
	}
	changed := info.Ctim.Nano()
	if info.Mode&unix.S_IFMT == unix.S_IFLNK && unix.Fstatat(fd, name, &target, 0) == nil {
		info, changed = target, max(changed, target.Ctim.Nano())
	}
	return stamp{
		inode: info.Ino, size: info.Size, modified: info.Mtim.Nano(), changed: changed,
		device: uint32(info.Dev), mode: uint32(info.Mode), //nolint:unconvert // narrower on macOS
	}, nil
}

// isAbsent reports whether an error means that the path leads to nothing.
func isAbsent(err error) bool {
	absent := []error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENAMETOOLONG, unix.EINVAL}
	return slices.ContainsFunc(absent, func(target error) bool { return errors.Is(err, target) })
}

func isForbidden(err error) bool { return errors.Is(err, fs.ErrPermission) }
