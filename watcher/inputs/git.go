package inputs

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const gitTimeout = 10 * time.Second

// A repository knows which files git tracks, which no ignore rule can hide. It asks
// git only once that matters, and again when the index changes. A nil one tracks nothing.
type repository struct {
	dir     string
	asked   bool
	failed  bool
	index   string
	stamp   stamp
	tracked []string // sorted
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

func (r *repository) changed(ctx context.Context) bool {
	if r == nil || !r.asked || r.index == "" {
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
	// The answer is kept, so one caller's cancellation must not spoil it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gitTimeout)
	defer cancel()
	r.asked, r.index = true, filepath.Join(r.dir, ".git", "index")
	if dotGit, _ := stampAt(unix.AT_FDCWD, filepath.Dir(r.index)); !dotGit.isDir() {
		elsewhere, _ := r.git(ctx, "rev-parse", "--absolute-git-dir")
		r.index = filepath.Join(strings.TrimSuffix(elsewhere, "\n"), "index")
	}
	r.stamp, _ = stampAt(unix.AT_FDCWD, r.index)
	if r.tracked, r.failed = nil, false; r.stamp != (stamp{}) {
		listed, err := r.git(ctx, "ls-files", "-z", "--cached")
		r.tracked, r.failed = strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00"), err != nil
		slices.Sort(r.tracked)
	}
}

func (r *repository) git(ctx context.Context, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", r.dir, "-c", "core.fsmonitor=false"}, arguments...)...)
	// A git hook that starts us sets variables that would point git at another repository.
	command.Env = slices.DeleteFunc(command.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG")
	})
	printed, err := command.Output()
	return string(printed), err
}
