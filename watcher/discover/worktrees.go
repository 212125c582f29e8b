package discover

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Repository returns the git folder that all worktrees of a checkout share, without symlinks, or "".
func Repository(checkout string) string {
	if checkout == "" {
		return ""
	}
	folder := filepath.Join(checkout, ".git")
	if own := pathIn(folder, "gitdir: "); own != "" {
		folder = own
	}
	if common := pathIn(filepath.Join(folder, "commondir"), ""); common != "" {
		folder = common
	}
	resolved, _ := filepath.EvalSymlinks(folder)
	return resolved
}

// pathIn reads a file in which git keeps one path, after a prefix. It returns "" if there is none.
func pathIn(file, prefix string) string {
	text, _ := os.ReadFile(file)
	path, found := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	if !found || path == "" {
		return ""
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// A Worktree is a checkout that was added to a repository.
type Worktree struct {
	Dir  string
	Made time.Time
	// HasCommits says that something was committed in it.
	HasCommits func() bool
}

// Worktrees lists those of a Repository that exist, the first checkout aside.
func Worktrees(repository string) (all []Worktree) {
	if repository == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(repository, "worktrees"))
	for _, entry := range entries {
		folder := filepath.Join(repository, "worktrees", entry.Name())
		link := pathIn(filepath.Join(folder, "gitdir"), "")
		made, missing := os.Stat(filepath.Join(folder, "commondir"))
		if resolved, err := filepath.EvalSymlinks(link); link != "" && err == nil && missing == nil {
			all = append(all, Worktree{Dir: filepath.Dir(resolved), Made: made.ModTime(), HasCommits: func() bool {
				log, _ := os.ReadFile(filepath.Join(folder, "logs", "HEAD"))
				return strings.Contains(string(log), "\tcommit")
			}})
		}
	}
	return all
}
