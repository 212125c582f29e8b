package tree

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/internal/git"
)

// trackedFiles is git's index, as far as names go.
type trackedFiles struct {
	// names are from the checkout's top, sorted, and in lower case, since a file system may ignore case.
	names []string
	// spelt holds them as git has them.
	spelt []string
	err   error
}

// An indexState tells whether the index still lists the same files. It asks git only if the index was written.
type indexState struct {
	top, path string
	stamp     disk.Stamp
	sum       [sha256.Size]byte
}

func (s *indexState) list() (string, error) {
	stamp, err := disk.StampOf(s.path)
	s.stamp = stamp
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return git.Output(context.Background(), s.top, "ls-files", "-z")
}

func (s *indexState) changed(environ.Env) bool {
	if stamp, _ := disk.StampOf(s.path); stamp == s.stamp {
		return false
	}
	listed, err := s.list()
	if err != nil || sha256.Sum256([]byte(listed)) != s.sum {
		// The answer must stay the same for whoever asks next.
		s.stamp = disk.Stamp{Size: -1}
		return true
	}
	return false
}

func (p *Project) readTracked() trackedFiles {
	state := &indexState{top: p.Top, path: git.IndexPath(p.Top)}
	listed, err := state.list()
	if err != nil {
		// What git refuses now, it may allow at any time.
		p.Track(func(environ.Env) bool { return true })
		return trackedFiles{err: err}
	}
	state.sum = sha256.Sum256([]byte(listed))
	p.Track(state.changed)
	names := strings.Split(strings.ToLower(listed), "\x00")
	slices.Sort(names)
	return trackedFiles{names: names, spelt: strings.FieldsFunc(listed, func(r rune) bool { return r == 0 })}
}

// TrackedNames returns the files that git tracks, from the checkout's top.
func (p *Project) TrackedNames() []string {
	if !p.InCheckout {
		return nil
	}
	return Remember(p, "tracked files", p.readTracked).spelt
}

// holdsTracked reports whether git tracks the file at path, or any below it.
func (p *Project) holdsTracked(path string) (bool, error) {
	if !p.InCheckout {
		return false, nil
	}
	tracked := Remember(p, "tracked files", p.readTracked)
	name := strings.ToLower(strings.TrimPrefix(path, p.Top+"/"))
	_, isTracked := slices.BinarySearch(tracked.names, name)
	next, _ := slices.BinarySearch(tracked.names, name+"/")
	holdsOne := next < len(tracked.names) && strings.HasPrefix(tracked.names[next], name+"/")
	return isTracked || holdsOne, tracked.err
}
