package tree

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"marker-watch-mcp/watcher/disk"
)

// ignoreRules holds the checkout's own rules. The user's global ones are left out, so that
// everyone finds the same checks.
type ignoreRules struct {
	matcher *gitignore.Matcher
	loaded  map[string]bool
}

// IsIgnored reports whether git ignores the path. One that is missing counts as a folder if it has no extension.
func (p *Project) IsIgnored(path string) bool {
	hasExtension := filepath.Ext(strings.TrimPrefix(filepath.Base(path), ".")) != ""
	if !p.IsFolder(path) && (hasExtension || p.Exists(path)) {
		return p.matchesIgnoreRule(path, false)
	}
	// A rule such as dist/* ignores all that a folder holds, though not the folder.
	return p.matchesIgnoreRule(path, true) || (path != p.Top && p.matchesIgnoreRule(path+"/any-output", false))
}

func (p *Project) matchesIgnoreRule(path string, isFolder bool) bool {
	if path == p.Top || !disk.Contains(p.Top, path) {
		return false
	}
	rules := &p.ignores
	if rules.matcher == nil {
		rules.matcher = gitignore.New("")
		rules.loaded = map[string]bool{}
		rules.matcher.AddPatterns([]byte(p.Text(p.Top, ".git/info/exclude")), "")
	}
	fromTop := func(path string) string { return strings.TrimPrefix(path[len(p.Top):], "/") }
	for _, dir := range slices.Backward(slices.Collect(p.Upwards(filepath.Dir(path)))) {
		if !rules.loaded[dir] {
			rules.loaded[dir] = true
			rules.matcher.AddPatterns([]byte(p.Text(dir, ".gitignore")), fromTop(dir))
		}
	}
	return rules.matcher.MatchPath(fromTop(path), isFolder)
}

// scratchName is our own folder, for products that the project gives no place. It ignores itself.
const scratchName = ".marker-watch"

// ScratchFolder returns a folder in scratchName, and the commands that make it.
func ScratchFolder(name string) (folder, prepare string) {
	return scratchName + "/" + name, "mkdir -p " + scratchName + " && echo '*' > " + scratchName + "/.gitignore && "
}
