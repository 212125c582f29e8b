package inputs

import (
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// minPrefetched is the number of folders from which more cores pay for their start.
const minPrefetched = 16

// prefetch marks the files of the last whole scan that are unchanged. Asking for their
// stamps is most of a scan's work, and unlike the rest it can use every core.
func (t *Tree) prefetch() {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(t.folders)/minPrefetched) {
		workers.Go(func() {
			for at := int(next.Add(1)) - 1; at < len(t.folders); at = int(next.Add(1)) - 1 {
				t.prefetchFolder(t.folders[at])
			}
		})
	}
	workers.Wait()
}

func (t *Tree) prefetchFolder(e *entry) {
	fd, err := unix.Open(e.path(), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if e.folder == nil {
		return
	}
	for _, child := range e.children {
		if !child.isDir && child.seen >= t.lastWhole {
			if now, err := stampAt(fd, child.name); err == nil && now == child.stamp {
				child.unchangedIn = t.scans
			}
		}
	}
}
