package inputs

import (
	"bytes"
	"hash/maphash"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/internal/filekind"
)

const (
	// A file past maxFileBytes, or past a scan's maxReadBytes, counts as modified whenever it is written.
	maxFileBytes = 4 << 20
	maxReadBytes = 256 << 20
	// ClockLag is how far file times can trail the clock: one tick of a 100 Hz kernel.
	ClockLag = 10 * time.Millisecond
	// coarseLag is the same on a file system that keeps whole seconds.
	coarseLag = 2 * time.Second
)

// Sums compare only within one process.
var seed = maphash.MakeSeed()

func sumText(text string) uint64 { return maphash.String(seed, text) }

func sumOf(parts [3]uint64) uint64 { return maphash.Comparable(seed, parts) }

func sumStamp(stamp disk.Stamp) uint64 { return maphash.Comparable(seed, stamp) }

func lagOf(stamp disk.Stamp) time.Duration {
	if stamp.Changed%int64(time.Second) == 0 {
		return coarseLag
	}
	return ClockLag
}

// isRacy reports whether a write after a scan's start could leave the stamp as it is.
func isRacy(stamp disk.Stamp, began time.Time) bool {
	changed := time.Unix(0, stamp.Changed)
	lag := lagOf(stamp)
	return changed.After(began.Add(-lag)) && changed.Before(time.Now().Add(lag))
}

func (s *scan) wantsToRead(n *node) bool {
	isFirstScan := s.previous.Began.IsZero()
	return n.class == Source && n.sum == 0 && n.stamp.Size <= maxFileBytes && !isFirstScan
}

func (s *scan) visitFile(path string, next node, old *node) *node {
	isSameStamp := old != nil && old.stamp == next.stamp
	if isSameStamp {
		next.sum = old.sum
		next.declaresGlobal = old.declaresGlobal
	}
	if next.class == cache || !next.stamp.IsRegular() {
		return share(next, old)
	}
	next.racy = isRacy(next.stamp, s.next.Began)
	wasRacy := isSameStamp && old.racy
	if next.racy || wasRacy || s.wantsToRead(&next) {
		s.read(path, &next)
	}
	return share(next, old)
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// read sets a file's sum, if it can. It uses a bare descriptor, since an os.File costs more than a small file.
func (s *scan) read(path string, n *node) {
	if n.stamp.Size > maxFileBytes || s.unread.Add(-n.stamp.Size) < 0 {
		return
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	var sum maphash.Hash
	sum.SetSeed(seed)
	isTypeScript := filekind.IsTypeScript(n.name)
	declaresGlobal := false
	for left := n.stamp.Size; left > 0; {
		count, err := unix.Read(fd, buffer[:])
		if err != nil || count == 0 {
			return
		}
		_, _ = sum.Write(buffer[:count])
		if isTypeScript && bytes.Contains(buffer[:count], []byte("declare global")) {
			declaresGlobal = true
		}
		left -= int64(count)
	}
	// The bytes of a file that was written meanwhile go with neither stamp.
	if after, _ := disk.StampOf(path); after.Changed <= n.stamp.Changed && after.Inode == n.stamp.Inode {
		n.sum = sum.Sum64()
		n.declaresGlobal = declaresGlobal
	}
}

func openFolder(path string) (int, error) {
	return unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
}

// readNames stops early once it has more than limit names.
func readNames(fd, limit int) (names []string, err error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for len(names) <= limit {
		count, err := unix.ReadDirent(fd, buffer[:])
		if count <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:count], -1, names)
	}
	return names, nil
}
