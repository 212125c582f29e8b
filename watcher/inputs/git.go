package inputs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/internal/git"
)

// A repository knows which files git tracks, which no ignore rule can hide. It asks
// git only once that matters, and again when the index changes. A nil one tracks nothing.
type repository struct {
	dir     string
	asked   bool
	failed  bool
	index   string
	stamp   stamp
	tracked []string // sorted
	// excludes are the global ignore file and .git/info/exclude, by their paths.
	excludes []ruleFile
}

// tracks reports whether the path, or anything below it, is tracked.
func (r *repository) tracks(ctx context.Context, path string) bool {
	if r == nil || !r.canTell(ctx) {
		return false
	}
	path = strings.TrimPrefix(path[len(r.dir):], "/")
	if _, found := slices.BinarySearch(r.tracked, path); found {
		return true
	}
	at, _ := slices.BinarySearch(r.tracked, path+"/")
	return at < len(r.tracked) && strings.HasPrefix(r.tracked[at], path+"/")
}

// canTell is false if there is a repository and git will not list it.
func (r *repository) canTell(ctx context.Context) bool {
	if r != nil && !r.asked {
		r.ask(ctx)
	}
	return r == nil || !r.failed
}

// changed reports whether git would now ignore other files.
func (r *repository) changed(ctx context.Context, began int64) bool {
	if r == nil {
		return false
	}
	if r.excludes == nil {
		r.findExcludes(ctx)
	}
	differ := r.trackedChanged(ctx)
	for i := range r.excludes {
		file := &r.excludes[i]
		now, _ := stampAt(unix.AT_FDCWD, file.name)
		differ = file.refresh(file.name, now, began) || differ
	}
	return differ
}

func (r *repository) findExcludes(ctx context.Context) {
	global, _ := r.git(ctx, "config", "--path", "core.excludesFile")
	if global == "" {
		home, _ := os.UserHomeDir()
		global = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	}
	for _, path := range []string{global, r.gitPath(ctx, "info/exclude")} {
		r.excludes = append(r.excludes, ruleFile{name: r.absolute(path)})
	}
}

// gitPath returns where a file of .git lies, which for a worktree or a submodule is elsewhere.
func (r *repository) gitPath(ctx context.Context, name string) string {
	if dotGit, _ := stampAt(unix.AT_FDCWD, r.absolute(".git")); !dotGit.isDir() {
		if elsewhere, err := r.git(ctx, "rev-parse", "--git-path", name); err == nil {
			return r.absolute(elsewhere)
		}
	}
	return filepath.Join(r.dir, ".git", name)
}

func (r *repository) absolute(printed string) string {
	path := strings.TrimSuffix(printed, "\n")
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}

func (r *repository) trackedChanged(ctx context.Context) bool {
	if !r.asked {
		return false
	}
	if now, _ := stampAt(unix.AT_FDCWD, r.index); now == r.stamp {
		return false
	}
	before := r.tracked
	r.ask(ctx)
	return !slices.Equal(before, r.tracked)
}

func (r *repository) ask(ctx context.Context) {
	r.asked, r.index = true, r.gitPath(ctx, "index")
	r.stamp, _ = stampAt(unix.AT_FDCWD, r.index)
	if r.tracked, r.failed = nil, false; r.stamp != (stamp{}) {
		listed, err := r.git(ctx, "ls-files", "-z", "--cached")
		r.tracked, r.failed = strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00"), err != nil
		slices.Sort(r.tracked)
	}
}

func (r *repository) git(ctx context.Context, arguments ...string) (string, error) {
	// The answer is kept, so one caller's cancellation must not spoil it.
	return git.Output(context.WithoutCancel(ctx), r.dir, arguments...)
}
