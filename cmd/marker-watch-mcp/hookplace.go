package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/hooks"
	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/disk"
)

// placeHook points the line at the agent's folder or, given --cwd, at that folder in the agent's worktree.
// It returns the session's project if that is to be asked too, since the agent's folder follows its `cd`.
func placeHook(line *options.Line, event hooks.Event) (others []string) {
	agent := checkoutOf(event.Dir)
	if line.Watcher.Dir != "" {
		given, _ := realDir(line)
		if home := checkoutOf(given); home != agent && isOneRepository(home, agent) {
			line.Watcher.Dir = filepath.Join(agent, strings.TrimPrefix(given, home))
		}
		return nil
	}
	line.Watcher.Dir = cmp.Or(event.Dir, event.Project)
	if !filepath.IsAbs(event.Project) {
		return nil
	}
	// An agent that has moved to a worktree has left the project's files.
	if home := checkoutOf(event.Project); home != agent && isOneRepository(home, agent) {
		return nil
	}
	return []string{withoutSymlinks(event.Project)}
}

// startForHook starts the daemon of the session's project. A folder elsewhere that the agent has
// wandered into, such as a clone that it is reading, is not the user's to have run.
func startForHook(line *options.Line, session []string) error {
	agentDir := line.Watcher.Dir
	defer func() { line.Watcher.Dir = agentDir }()
	if len(session) > 0 && !isOneRepository(checkoutOf(session[0]), checkoutOf(agentDir)) {
		line.Watcher.Dir = session[0]
	}
	return startIfNeeded(line)
}

// isInProject reports whether the server can answer for the agent's folder. It would refuse any other as dir.
func isInProject(line *options.Line, event hooks.Event) bool {
	if !filepath.IsAbs(event.Dir) {
		return false
	}
	project, _ := filepath.Abs(cmp.Or(line.Watcher.Dir, event.Project, event.Dir))
	if home := checkoutOf(project); home != "" {
		return isOneRepository(home, checkoutOf(event.Dir))
	}
	return disk.Contains(withoutSymlinks(project), withoutSymlinks(event.Dir))
}

// nearestFolder returns the agent's folder or, if the agent has deleted it, the first above that is still there.
func nearestFolder(dir string) string {
	if info, err := os.Stat(dir); !filepath.IsAbs(dir) || dir == "/" || (err == nil && info.IsDir()) {
		return dir
	}
	return nearestFolder(filepath.Dir(filepath.Clean(dir)))
}

func checkoutOf(dir string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	return share.Checkout(withoutSymlinks(dir))
}

// isOneRepository reports whether two checkouts are the same, or worktrees of one repository.
func isOneRepository(a, b string) bool {
	return a != "" && b != "" && discover.Repository(a) == discover.Repository(b)
}
