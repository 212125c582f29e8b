package git

import (
	"os"
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

// maxPointer bounds a file that holds one path.
const maxPointer = 1 << 20

// ownFolder returns the git folder of one checkout. The two files that point to git's folders are read here,
// and not by `git rev-parse`: every hook is a new process that must find its checkout, and would start git each time.
func ownFolder(checkout string) string {
	link := filepath.Join(checkout, ".git")
	if own := pathIn(link, "gitdir: "); own != "" {
		return own
	}
	return link
}

// pathIn reads a file in which git keeps one path, after a prefix. It returns "" if there is none.
func pathIn(file, prefix string) string {
	text, _ := disk.ReadText(file, maxPointer)
	path, found := strings.CutPrefix(strings.TrimRight(text, "\r\n"), prefix)
	switch {
	case !found || path == "":
		return ""
	case filepath.IsAbs(path):
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// IsCheckout reports whether a folder is the top of a repository or of a worktree. A submodule is part of its parent.
func IsCheckout(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err != nil || info.IsDir() {
		return err == nil
	}
	own := pathIn(filepath.Join(dir, ".git"), "gitdir: ")
	isWorktree := filepath.Base(filepath.Dir(own)) == "worktrees"
	return isWorktree || !strings.Contains(strings.TrimPrefix(own, dir), "/modules/")
}

// CommonFolder returns the git folder that all worktrees of a checkout share, without symlinks, or "".
func CommonFolder(checkout string) string {
	if checkout == "" {
		return ""
	}
	folder := ownFolder(checkout)
	if common := pathIn(filepath.Join(folder, "commondir"), ""); common != "" {
		folder = common
	}
	resolved, _ := filepath.EvalSymlinks(folder)
	return resolved
}

// IndexPath returns where a checkout keeps its index. The file is missing until something is added.
func IndexPath(checkout string) string { return filepath.Join(ownFolder(checkout), "index") }
