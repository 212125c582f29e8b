package finding

import (
	"path/filepath"
	"slices"
)

// A Named is a check of the project file. What it runs is neither found again nor named as not checked.
type Named struct {
	// Dir is from the root.
	Name, Dir, Line string
}

func (f *finder) followNamed(named []Named) {
	for _, check := range named {
		dir := filepath.Join(f.root, check.Dir)
		own := entry{name: check.Name, line: check.Line}
		f.named = append(f.named, &candidate{entry: own, trace: f.trace(dir, own), dir: dir})
	}
}

// namedAs returns the name of the project file's check that runs all that a candidate does, or "".
func (c *candidate) namedAs() string {
	for _, own := range c.named {
		isLacking := func(s step) bool {
			runsIt := func(other step) bool { return s.isSame(other) && isSubset(s.env, other.env) }
			return !slices.ContainsFunc(own.steps, runsIt)
		}
		if (own.dir == c.dir && own.line == c.line) || (len(c.steps) > 0 && !slices.ContainsFunc(c.steps, isLacking)) {
			return own.name
		}
	}
	return ""
}

// isNamed reports whether a check of the project file is a command that was listed as not checked.
func (f *finder) isNamed(item NotChecked) bool {
	return slices.ContainsFunc(f.named, func(own *candidate) bool {
		return shorten(own.line, maxWhat) == item.What || own.name == item.Check
	})
}
