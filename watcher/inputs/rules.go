package inputs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/internal/git"
)

// maxSmallFile bounds an ignore file or a manifest. A larger one reads as empty.
const maxSmallFile = 1 << 20

// rules are what git says of the entries of one folder.
type rules struct {
	repository *repository
	files      []ignoreFile
	// version differs whenever the rules may.
	version uint64
	// matcher is made on demand, since most scans find no new name.
	matcher func() *gitignore.Matcher
}

type ignoreFile struct{ dir, text string }

func (r *rules) ignores(path string, isFolder bool) bool {
	return len(r.files) > 0 && r.matcher().MatchPath(path[1:], isFolder)
}

// with adds an ignore file whose patterns apply below dir.
func (r *rules) with(file, dir string) *rules {
	text, _ := disk.ReadText(file, maxSmallFile)
	if text == "" {
		return r
	}
	files := append(slices.Clip(r.files), ignoreFile{dir, text})
	return &rules{
		repository: r.repository,
		files:      files,
		version:    sumOf([3]uint64{r.version, sumText(dir), sumText(text)}),
		matcher: sync.OnceValue(func() *gitignore.Matcher {
			matcher := gitignore.New("")
			for _, file := range files {
				matcher.AddPatterns([]byte(file.text), file.dir[1:])
			}
			return matcher
		}),
	}
}

// rulesIn returns the rules inside a folder. In an ignored folder everything is ignored, whatever it holds.
func (s *scan) rulesIn(dir string, listed []*node, in place) *rules {
	found := in.rules
	if in.ignored != nil {
		return found
	}
	if find(listed, ".git") != nil {
		found = s.rulesOfRepository(dir)
	}
	if find(listed, ".gitignore") != nil {
		found = found.with(filepath.Join(dir, ".gitignore"), dir)
	}
	return found
}

// rulesAbove returns the rules that the folders above give to a top. They never hide the top itself.
func (s *scan) rulesAbove(top string) (found *rules, wouldHide bool) {
	var above []string
	dir := top
	for !holds(dir, ".git") {
		if dir == "/" {
			return &rules{version: s.version}, false
		}
		dir = filepath.Dir(dir)
		above = append(above, dir)
	}
	bare := s.rulesOfRepository(dir)
	found = bare
	for _, dir := range slices.Backward(above) {
		found = found.with(filepath.Join(dir, ".gitignore"), dir)
	}
	stamp, _ := disk.StampOf(top)
	if found.ignores(top, stamp.IsFolder()) {
		return &rules{repository: bare.repository, version: bare.version + 1}, true
	}
	return found, false
}

func (s *scan) rulesOfRepository(dir string) *rules {
	s.mu.Lock()
	current := s.next.repositories[dir]
	s.mu.Unlock()
	if current == nil {
		current = readRepository(s.ctx, dir, s.previous.repositories[dir])
		s.mu.Lock()
		s.next.repositories[dir] = current
		s.mu.Unlock()
	}
	found := &rules{repository: current, version: s.version + current.sum}
	for _, file := range current.excludes {
		found = found.with(file, dir)
	}
	return found
}

// A repository knows which files git tracks, which no ignore rule can hide. A nil one tracks nothing.
type repository struct {
	dir string
	// index and excludes are the paths of git's index, and of the ignore files outside the tree.
	index    string
	excludes []string
	stamp    disk.Stamp // the index's
	tracked  []string   // sorted
	// sum stands for tracked or, if git would not list that, for the index's stamp.
	sum      uint64
	unlisted bool
}

// readRepository asks git only if the index has changed.
func readRepository(ctx context.Context, dir string, old *repository) *repository {
	next := &repository{dir: dir}
	if old == nil {
		// A watcher's start waits for the first look, so git's two answers come side by side.
		var asking sync.WaitGroup
		defer asking.Wait()
		asking.Go(func() { next.excludes = excludesOf(ctx, dir) })
		next.index = git.IndexPath(dir)
	} else {
		next.excludes = old.excludes
		next.index = old.index
	}
	next.stamp, _ = disk.StampOf(next.index)
	if old != nil && next.stamp == old.stamp {
		return old
	}
	if old == nil && next.stamp == (disk.Stamp{}) {
		return next // nothing has been added yet
	}
	listed, err := git.Output(ctx, dir, "ls-files", "-z", "--cached")
	if err != nil {
		next.unlisted = true
		next.sum = sumStamp(next.stamp)
		return next
	}
	next.tracked = strings.Split(listed, "\x00")
	slices.Sort(next.tracked)
	next.sum = sumText(listed)
	return next
}

// excludesOf returns the user's ignore file and the repository's.
func excludesOf(ctx context.Context, dir string) []string {
	printed, _ := git.Output(ctx, dir, "config", "--path", "core.excludesFile")
	home, _ := os.UserHomeDir()
	settings := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	users := cmp.Or(strings.TrimSuffix(printed, "\n"), filepath.Join(settings, "git", "ignore"))
	return []string{absolute(dir, users), absolute(dir, filepath.Join(git.CommonFolder(dir), "info", "exclude"))}
}

// isUnlisted reports whether git refused to say what it tracks, as it does in another owner's checkout.
func (r *repository) isUnlisted() bool { return r != nil && r.unlisted }

// tracks reports whether the path, or anything below it, is tracked.
func (r *repository) tracks(path string) bool {
	if r == nil {
		return false
	}
	path = strings.TrimPrefix(path[len(r.dir):], "/")
	if _, found := slices.BinarySearch(r.tracked, path); found {
		return true
	}
	at, _ := slices.BinarySearch(r.tracked, path+"/")
	return at < len(r.tracked) && strings.HasPrefix(r.tracked[at], path+"/")
}
