package finding

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// maxFixes bounds the commands of one check's fix.
const maxFixes = 3

func (c *candidate) onlyFormats() bool {
	return !slices.ContainsFunc(c.Works, func(w judge.Work) bool { return !w.Tool.Formats() })
}

// isUnenforced reports whether a work of one of the project's own entries is one that CI lets fail,
// or a formatter's while CI decides on those.
func (c *candidate) isUnenforced(w judge.Work) bool {
	if c.InCI || w.Tool == nil {
		return false
	}
	// A formatter that CI only runs to tidy up says nothing of the same tool as a linter.
	isAdvisory := slices.ContainsFunc(c.advisory, func(other judge.Work) bool {
		return other.IsLike(w) && other.Tool.Formats() == w.Tool.Formats()
	})
	return isAdvisory || (c.reader.CI.IsWhole && w.Tool.Formats())
}

// fix returns the command that mends what a check's formatters find, or "".
func (c *candidate) fix() string {
	var lines []string
	for _, w := range c.Works {
		if !w.Tool.Formats() {
			continue
		}
		line := c.FixOf(w)
		if w.Dir != c.dir {
			folder, _ := filepath.Rel(c.dir, w.Dir)
			line = "(cd " + shell.Quote(folder) + " && " + line + ")"
		}
		lines = append(lines, line)
	}
	fix := strings.Join(lines, " && ")
	if len(lines) > maxFixes || !c.MayShow(fix) {
		return ""
	}
	return fix
}
