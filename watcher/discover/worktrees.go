package discover

import (
	"time"

	"marker-watch-mcp/watcher/internal/git"
)

// Repository returns the git folder that all worktrees of a checkout share, without symlinks, or "".
func Repository(checkout string) string { return git.CommonFolder(checkout) }

// A Worktree is a checkout that was added to a repository.
type Worktree struct {
	Dir  string
	Made time.Time
}

// HasCommits reports whether something was committed in the worktree.
func (w Worktree) HasCommits() bool { return git.HasOwnCommits(w.Dir) }

// Worktrees lists those of a Repository that exist, the first checkout aside.
func Worktrees(repository string) (all []Worktree) {
	for _, dir := range git.Worktrees(repository) {
		all = append(all, Worktree{Dir: dir, Made: git.TimeAdded(dir)})
	}
	return all
}
