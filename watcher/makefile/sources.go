package makefile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxFileBytes  = 8 << 20
	maxTotalBytes = 32 << 20
	// maxFiles counts every attempt to read, so includes that multiply come to an end.
	maxFiles = 5000
	// maxGlobEntries bounds the directory entries that all wildcards together look at.
	maxGlobEntries = 200_000
	// clockTick is the coarsest step of a file system's clock. A file that changed less
	// than that ago can change again and keep its times.
	clockTick = 2 * time.Second
)

// sources reads files for the parser, and remembers what it saw in order to notice changes.
type sources struct {
	dir                       string
	attempts, bytes, searched int

	mu    sync.Mutex
	files map[string]*sighting
	globs map[string][]string
}

type sighting struct {
	stamp stamp
	// digest is kept until the stamp is old enough to be trusted alone.
	digest *[sha256.Size]byte
}

// A stamp is zero for a file that is missing.
type stamp struct {
	id                      fileID
	size, modified, changed int64
	regular                 bool
}

type fileID struct{ device, inode uint64 }

func stampOf(path string) (stamp, error) {
	var info unix.Stat_t
	if err := unix.Stat(path, &info); err != nil {
		return stamp{}, err
	}
	id := fileID{uint64(info.Dev), info.Ino} //nolint:unconvert // Dev is an int32 on macOS
	if info.Mode&unix.S_IFMT != unix.S_IFREG {
		return stamp{id: id}, nil
	}
	return stamp{id, info.Size, info.Mtim.Nano(), info.Ctim.Nano(), true}, nil
}

func (s stamp) settled(at time.Time) bool { return at.UnixNano()-s.changed > int64(clockTick) }

// locate does not clean the path, as link/.. is not where link is.
func (s *sources) locate(name string) string {
	if filepath.IsAbs(name) {
		return s.unmask(name)
	}
	return s.dir + "/" + name
}

// maskedDir holds the place of the working directory while text is split into names and
// searched for wildcards, so that a folder called "my [app]" reads as any other does.
const maskedDir = "/\x02"

func (s *sources) mask(text string) string {
	if !strings.ContainsAny(s.dir, blanks+shellSpecials) {
		return text
	}
	return strings.ReplaceAll(text, s.dir, maskedDir)
}

func (s *sources) unmask(text string) string { return strings.ReplaceAll(text, maskedDir, s.dir) }

// read returns a file's text. Its errors do not repeat the name.
func (s *sources) read(name string) (string, fileID, error) {
	if s.attempts++; s.attempts > maxFiles {
		return "", fileID{}, fmt.Errorf("more than %d files are included", maxFiles)
	}
	path, now := s.locate(name), time.Now()
	current, err := stampOf(path)
	seen := &sighting{stamp: current}
	if s.files[path] == nil {
		s.files[path] = seen
	}
	switch {
	case err != nil:
	case !current.regular:
		err = errors.New("it is not a regular file")
	case current.size > maxFileBytes:
		err = fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	case s.bytes+int(current.size) > maxTotalBytes:
		err = fmt.Errorf("the included files are larger than %d MiB together", maxTotalBytes>>20)
	}
	if err != nil {
		return "", fileID{}, err
	}
	content, err := readBounded(path)
	if err != nil {
		return "", fileID{}, err
	}
	if s.bytes += len(content); !current.settled(now) {
		seen.digest = new(sha256.Sum256(content))
	}
	return strings.TrimPrefix(string(content), "\ufeff"), current.id, checkText(content)
}

func readBounded(path string) ([]byte, error) {
	// Non-blocking, in case a FIFO has taken its place since we looked.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileBytes))
}

// checkText refuses what make would misread too.
func checkText(content []byte) error {
	switch trimmed := bytes.TrimSpace(content); {
	case bytes.IndexByte(content, 0) >= 0:
		return errors.New("it is binary or UTF-16, which make cannot read: save it as UTF-8")
	case bytes.IndexByte(trimmed, '\r') >= 0 && bytes.IndexByte(trimmed, '\n') < 0:
		return errors.New("its lines end in CR alone, which make cannot read: save it with LF or CRLF")
	}
	return nil
}

// glob returns the existing files that a pattern names, sorted, and whether that is all of them.
func (s *sources) glob(pattern string) (names []string, complete bool) {
	names, found := s.globs[pattern]
	if !found {
		if names = s.search(pattern, &s.searched); s.searched > maxGlobEntries {
			return nil, false
		}
		s.globs[pattern] = names
	}
	return names, true
}

func hasWildcard(name string) bool { return strings.ContainsAny(name, "*?[") }

// search differs from filepath.Glob in being bounded, and in passing over dot files as make does.
func (s *sources) search(pattern string, searched *int) []string {
	prefixes := []string{""}
	for segment := range strings.SplitAfterSeq(pattern, "/") {
		var longer []string
		for _, prefix := range prefixes {
			if *searched++; *searched > maxGlobEntries {
				return nil
			}
			if !hasWildcard(segment) {
				longer = append(longer, prefix+segment)
				continue
			}
			entries, _ := os.ReadDir(s.locate(prefix))
			*searched += len(entries)
			longer = append(longer, matching(entries, prefix, segment)...)
		}
		prefixes = longer
	}
	return slices.DeleteFunc(prefixes, func(name string) bool {
		_, err := stampOf(s.locate(name))
		return err != nil
	})
}

func matching(entries []fs.DirEntry, prefix, segment string) (names []string) {
	pattern := strings.TrimSuffix(segment, "/")
	slash := segment[len(pattern):]
	pattern = strings.ReplaceAll(pattern, "[!", "[^")
	for _, entry := range entries {
		name := entry.Name()
		if matched, _ := filepath.Match(pattern, name); matched && (name[0] != '.' || pattern[0] == '.') {
			names = append(names, prefix+name+slash)
		}
	}
	return names
}

func (s *sources) changed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, seen := range s.files {
		if seen.differs(path) {
			return true
		}
	}
	for pattern, names := range s.globs {
		if !slices.Equal(names, s.search(pattern, new(0))) {
			return true
		}
	}
	return false
}

func (seen *sighting) differs(path string) bool {
	now := time.Now()
	if current, _ := stampOf(path); current != seen.stamp {
		return true
	}
	if seen.digest == nil {
		return false
	}
	if content, err := readBounded(path); err != nil || sha256.Sum256(content) != *seen.digest {
		return true
	}
	if seen.stamp.settled(now) {
		seen.digest = nil
	}
	return false
}
