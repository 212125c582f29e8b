package inputs

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/disk"
)

// maxSweptEntries bounds a sweep. A larger folder counts as changed at every look.
const maxSweptEntries = 1_000_000

// A sweptFolder is all that is kept of a folder whose files are too many to keep one by one.
type sweptFolder struct {
	// sum stands for the names and stamps of its files, caches aside. It is 0 if there are none.
	sum uint64
	// newest is the latest ctime in it.
	newest int64
}

type sweeper struct {
	ctx     context.Context
	workers workers
	entries atomic.Int64
	running sync.WaitGroup

	mu    sync.Mutex
	found sweptFolder
}

// sweep sums up a folder. It follows no symlink inside it.
func sweep(ctx context.Context, path string, workers workers) sweptFolder {
	s := &sweeper{ctx: ctx, workers: workers}
	s.visit(path)
	s.running.Wait()
	if s.entries.Load() > maxSweptEntries {
		now := time.Now().UnixNano()
		return sweptFolder{sum: uint64(now), newest: now}
	}
	return s.found
}

func (s *sweeper) visit(dir string) {
	fd, err := openFolder(dir)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	names, _ := readNames(fd, maxSweptEntries)
	if s.entries.Add(int64(len(names))) > maxSweptEntries || s.ctx.Err() != nil {
		return
	}
	var found sweptFolder
	dirSum := sumText(dir)
	for _, name := range names {
		if isCacheAmongPackages(name) {
			continue
		}
		stamp, err := disk.StampAt(fd, name, unix.AT_SYMLINK_NOFOLLOW)
		if err != nil {
			continue
		}
		found.newest = max(found.newest, stamp.Changed)
		if stamp.IsFolder() {
			s.workers.do(&s.running, func() { s.visit(dir + "/" + name) })
		} else {
			found.sum += sumOf([3]uint64{dirSum, sumText(name), sumStamp(stamp)})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found.sum += found.sum
	s.found.newest = max(s.found.newest, found.newest)
}
