package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"marker-watch-mcp/watcher/disk"
)

// lastListed holds the worktrees of the one repository that was last asked about.
var lastListed struct {
	sync.Mutex
	repository string
	// stamp is that of the folder in which git has an entry for each worktree.
	stamp disk.Stamp
	dirs  []string
}

// Worktrees lists those of a CommonFolder that exist, without symlinks, and the first checkout aside.
// It starts git only where there are some, and they may have changed.
func Worktrees(repository string) []string {
	stamp, err := disk.StampOf(filepath.Join(repository, "worktrees"))
	if repository == "" || err != nil {
		return nil
	}
	lastListed.Lock()
	defer lastListed.Unlock()
	isGone := func(dir string) bool { return !IsCheckout(dir) }
	if lastListed.repository == repository && lastListed.stamp == stamp && !slices.ContainsFunc(lastListed.dirs, isGone) {
		return slices.Clone(lastListed.dirs)
	}
	// A worktree that is being added has its entry before its files.
	isSettled := stamp.IsSettled(time.Now())
	dirs, err := listWorktrees(repository)
	lastListed.repository = ""
	if err == nil && isSettled {
		lastListed.repository = repository
		lastListed.stamp = stamp
		lastListed.dirs = slices.Clone(dirs)
	}
	return dirs
}

func listWorktrees(repository string) (dirs []string, err error) {
	listed, err := Output(context.Background(), repository, "--git-dir", repository, "worktree", "list", "--porcelain")
	// The first record is the repository's own.
	_, added, _ := strings.Cut(listed, "\n\n")
	for line := range strings.SplitSeq(added, "\n") {
		path, isPath := strings.CutPrefix(line, "worktree ")
		if !isPath {
			continue
		}
		if dir, err := filepath.EvalSymlinks(path); err == nil && IsCheckout(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// TimeAdded returns when a worktree was made, which git does not print.
func TimeAdded(worktree string) time.Time {
	info, err := os.Stat(filepath.Join(ownFolder(worktree), "commondir"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// HasOwnCommits reports whether something was committed in a worktree.
func HasOwnCommits(worktree string) bool {
	arguments := []string{"log", "--walk-reflogs", "--grep-reflog=^commit", "-1", "--format=%h"}
	found, _ := Output(context.Background(), worktree, arguments...)
	return found != ""
}
