package finding

import (
	"path/filepath"
	"slices"

	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// A Named is a check of the project file. What it runs is neither found again nor named as not checked.
type Named struct {
	// Dir is from the root.
	Name, Dir, Line string
}

func (f *finder) followNamed(named []Named) {
	for _, check := range named {
		dir := filepath.Join(f.Root, check.Dir)
		own := read.Entry{Name: check.Name, Line: check.Line}
		f.named = append(f.named, &candidate{finder: f, Entry: own, Judgement: f.examine(dir, own), dir: dir})
	}
}

// namedAs returns the name of the project file's check that runs all that a candidate does, or "".
func (c *candidate) namedAs() string {
	for _, own := range c.named {
		isLacking := func(s judge.Step) bool {
			runsIt := func(other judge.Step) bool { return s.IsSame(other) && list.IsSubset(s.Env, other.Env) }
			return !slices.ContainsFunc(own.Steps, runsIt)
		}
		if (own.dir == c.dir && own.Line == c.Line) || (len(c.Steps) > 0 && !slices.ContainsFunc(c.Steps, isLacking)) {
			return own.Name
		}
	}
	return ""
}

// isNamed reports whether a check of the project file is a command that was listed as not checked.
func (f *finder) isNamed(item NotChecked) bool {
	return slices.ContainsFunc(f.named, func(own *candidate) bool {
		return shell.Shorten(own.Line, maxWhat) == item.What || own.Name == item.Check
	})
}
