package inputs

import (
	"bytes"
	"hash/maphash"
	"os"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/internal/filekind"
)

const (
	// A file past maxSummed, or past a scan's readBudget, counts as modified whenever it is written.
	maxSummed  = 4 << 20
	readBudget = 128 << 20
	// maxSmallFile bounds a .gitignore, a tsconfig or another manifest. A larger one reads as empty.
	maxSmallFile = 1 << 20
)

var sumSeed = maphash.MakeSeed()

// sumOf returns the sum of the bytes that go with the stamp, or 0 if that cannot be had.
// It uses bare descriptors, since an os.File costs more than reading a small file.
func (s *scan) sumOf(folder int, e *entry, now stamp) uint64 {
	if !now.isRegular() || now.size > min(maxSummed, s.budget) {
		return 0
	}
	fd, err := unix.Openat(folder, e.nameAt(folder), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	if s.budget -= now.size; s.buffer == nil {
		s.buffer = make([]byte, 64<<10)
	}
	var sum maphash.Hash
	sum.SetSeed(sumSeed)
	mayDeclare := !s.ForRuns && filekind.IsTypeScript(e.name)
	e.declaresGlobal = false
	for left := now.size; left > 0; {
		count, err := unix.Read(fd, s.buffer)
		if err != nil || count == 0 {
			return 0
		}
		_, _ = sum.Write(s.buffer[:count])
		e.declaresGlobal = e.declaresGlobal || mayDeclare && bytes.Contains(s.buffer[:count], []byte("declare global"))
		left -= int64(count)
	}
	if after, _ := stampAt(folder, e.nameAt(folder)); after != now {
		return 0
	}
	return sum.Sum64()
}

func readIfSmall(path string) []byte {
	now, _ := stampAt(unix.AT_FDCWD, path)
	return readSmallFile(path, now)
}

func readSmallFile(path string, now stamp) []byte {
	if !now.isRegular() || now.size > maxSmallFile {
		return nil
	}
	text, _ := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\uFEFF"))
}
