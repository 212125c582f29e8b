package inputs

import (
	"bytes"
	"hash/maphash"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	// A file past maxSummed, or past a scan's readBudget, counts as modified whenever it is written.
	maxSummed  = 4 << 20
	readBudget = 128 << 20
	// maxSmallFile bounds a .gitignore, a tsconfig or a module whose imports are read. A larger one reads as empty.
	maxSmallFile = 1 << 20
)

var sumSeed = maphash.MakeSeed()

func openAt(fd int, name string) (*os.File, error) {
	opened, err := unix.Openat(fd, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(opened), name), nil
}

// sumOf returns the sum of the bytes that go with the stamp, or 0 if that cannot be had.
func (s *scan) sumOf(fd int, e *entry, now stamp) uint64 {
	if !now.isRegular() || now.size > min(maxSummed, s.budget) {
		return 0
	}
	file, err := openAt(fd, e.nameAt(fd))
	if err != nil {
		return 0
	}
	defer file.Close()
	if s.budget -= now.size; s.buffer == nil {
		s.buffer = make([]byte, 32<<10)
	}
	var sum maphash.Hash
	sum.SetSeed(sumSeed)
	if _, err := io.CopyBuffer(&sum, io.LimitReader(file, now.size), s.buffer); err != nil {
		return 0
	}
	if after, _ := stampAt(fd, e.nameAt(fd)); after != now {
		return 0
	}
	return sum.Sum64()
}

// isCompiled reports whether a file begins as an ELF or Mach-O program does.
func isCompiled(fd int, e *entry) bool {
	file, err := openAt(fd, e.nameAt(fd))
	if err != nil {
		return false
	}
	defer file.Close()
	magic := make([]byte, 4)
	_, _ = file.ReadAt(magic, 0)
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, string(magic))
}

func readSmallFile(path string, now stamp) []byte {
	if !now.isRegular() || now.size > maxSmallFile {
		return nil
	}
	text, _ := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\uFEFF"))
}
