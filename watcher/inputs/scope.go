package inputs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"marker-watch-mcp/watcher/disk"
)

// A Scope says which files count for one check.
type Scope struct {
	root string
	// include and ignore are absolute globs. With no include, the whole project counts.
	include []string
	ignore  []string
}

// NewScope takes paths or globs as the user wrote them. One without a slash matches a name at any depth.
func NewScope(root string, include, ignore []string) (scope Scope, err error) {
	scope.root = root
	if scope.include, err = absoluteGlobs(root, include); err != nil {
		return scope, fmt.Errorf("--inputs: %w", err)
	}
	if scope.ignore, err = absoluteGlobs(root, ignore); err != nil {
		return scope, fmt.Errorf("--ignore: %w", err)
	}
	return scope, nil
}

// ScopeOfPaths returns the scope of some files and folders. If a snapshot lacks one that no change
// names either, it returns false: a mistyped path must not turn into a check of nothing.
func ScopeOfPaths(paths []string, now *Snapshot, changes []Change) (scope Scope, allKnown bool) {
	scope.root = now.root
	for _, path := range paths {
		path = absolute(now.root, path)
		isBelow := func(change Change) bool { return disk.Contains(path, absolute(now.root, change.Path)) }
		if path == now.root || (!now.Has(path) && !slices.ContainsFunc(changes, isBelow)) {
			return scope, false
		}
		scope.include = append(scope.include, quoteGlob(path))
	}
	return scope, len(paths) > 0
}

func (s Scope) isWhole() bool { return len(s.include) == 0 }

// surelyHas reports whether every change at or below a path counts.
func (s Scope) surelyHas(path string) bool {
	for ; path != s.root; path = filepath.Dir(path) {
		if path == "/" || isNamedAsCache(path) {
			return false
		}
	}
	return s.isWhole()
}

// Holds reports whether a change counts.
func (s Scope) Holds(change Change) bool {
	path := absolute(s.root, change.Path)
	switch {
	case change.Kind == Unknown:
		return true
	case matchesAny(s.ignore, path):
		return false
	case s.isWhole():
		return !change.Named
	case change.Class == Packages, change.Class == Index, change.Linked:
		return true
	}
	return matchesAny(s.include, path)
}

// IsEmpty reports whether the scope's globs match no source, so that no edit could be seen.
func (s Scope) IsEmpty(now *Snapshot) bool {
	if s.isWhole() || len(now.linked) > 0 {
		return false
	}
	for path := range now.Sources {
		if matchesAny(s.include, absolute(s.root, path)) {
			return false
		}
	}
	return true
}

func quoteGlob(path string) string {
	var quoted strings.Builder
	for _, b := range []byte(path) {
		if strings.IndexByte(`*?[]{}\`, b) >= 0 {
			quoted.WriteByte('\\')
		}
		quoted.WriteByte(b)
	}
	return quoted.String()
}

// absoluteGlobs takes a path that exists literally.
func absoluteGlobs(root string, patterns []string) (globs []string, err error) {
	for _, pattern := range patterns {
		path := absolute(root, pattern)
		_, missing := os.Lstat(path)
		switch {
		case missing == nil:
			globs = append(globs, quoteGlob(path))
		case !doublestar.ValidatePattern(pattern):
			return nil, fmt.Errorf("%q is not a valid glob", pattern)
		case filepath.IsAbs(pattern) && disk.Contains(root, path):
			globs = append(globs, filepath.Join(quoteGlob(root), relative(root, path)))
		case filepath.IsAbs(pattern) && filepath.Dir(literalPrefix(pattern)) != "/":
			globs = append(globs, filepath.Clean(pattern))
		case strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
			globs = append(globs, filepath.Join(quoteGlob(root), pattern))
		default:
			globs = append(globs, filepath.Join(quoteGlob(root), "**", pattern))
		}
	}
	return globs, nil
}

// literalPrefix returns the deepest path that holds all that a glob can match.
func literalPrefix(glob string) string {
	prefix, _ := doublestar.SplitPattern(glob + "/*")
	return strings.ReplaceAll(prefix, `\\`, `\`)
}

// matchesAny reports whether a glob matches the path, or a folder above it.
func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}
