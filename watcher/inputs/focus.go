package inputs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"marker-watch-mcp/watcher/paths"
)

// A reach says which of a folder's entries are looked at.
type reach uint8

const (
	passing reach = iota // only those on the way to somewhere else
	byRules              // the inputs
	named                // all but outputs, since the caller named the folder
)

// A focus is a set of paths to scan, as a tree that starts at the file system's root.
type focus struct {
	reach    reach
	children map[string]*focus
}

func (f *focus) child(name string) *focus {
	if f == nil {
		return nil
	}
	return f.children[name]
}

func (f *focus) grow(name string) *focus {
	if f.children == nil {
		f.children = map[string]*focus{}
	}
	if f.children[name] == nil {
		f.children[name] = &focus{}
	}
	return f.children[name]
}

func (f *focus) add(path string, r reach) {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		f = f.grow(name)
	}
	f.reach = max(f.reach, r)
}

func (f *focus) merge(other *focus) {
	f.reach = max(f.reach, other.reach)
	for name, child := range other.children {
		f.grow(name).merge(child)
	}
}

// focusOn also reports whether the focus takes in the whole project.
func (t *Tree) focusOn(paths []string) (wanted *focus, whole bool) {
	if len(paths) == 0 {
		return t.home, true
	}
	wanted = &focus{}
	for _, path := range paths {
		if path = t.absolute(path); path == t.Dir {
			wanted.merge(t.home)
			whole = true
		} else {
			wanted.add(path, named)
		}
	}
	return wanted, whole
}

// absolute spells a path as the scan does, even if it reaches the project through a symlink.
func (t *Tree) absolute(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Join(t.Dir, path)
	}
	path = filepath.Clean(path)
	for above := path; above != "/" && !paths.Contains(t.Dir, path); above = filepath.Dir(above) {
		if resolved, err := filepath.EvalSymlinks(above); err == nil && resolved == t.Dir {
			return filepath.Join(t.Dir, path[len(above):])
		}
	}
	return path
}

const globCharacters = `*?[]{}\`

func quoteGlob(path string) string {
	var quoted strings.Builder
	for _, b := range []byte(path) {
		if strings.IndexByte(globCharacters, b) >= 0 {
			quoted.WriteByte('\\')
		}
		quoted.WriteByte(b)
	}
	return quoted.String()
}

// globs turns what the user wrote into absolute globs. A path that exists is taken literally.
func (t *Tree) globs(patterns []string) (globs []string, err error) {
	for _, pattern := range patterns {
		_, missing := os.Lstat(t.absolute(pattern))
		switch {
		case missing == nil:
			globs = append(globs, quoteGlob(t.absolute(pattern)))
		case !doublestar.ValidatePattern(pattern):
			return nil, fmt.Errorf("%q is not a valid glob", pattern)
		case filepath.IsAbs(pattern) && paths.Contains(t.Dir, t.absolute(pattern)):
			globs = append(globs, filepath.Join(quoteGlob(t.Dir), t.relative(t.absolute(pattern))))
		case filepath.IsAbs(pattern) && filepath.Dir(literalPrefix(pattern)) != "/":
			globs = append(globs, filepath.Clean(pattern))
		case strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
			globs = append(globs, filepath.Join(quoteGlob(t.Dir), pattern))
		default:
			globs = append(globs, filepath.Join(quoteGlob(t.Dir), "**", pattern))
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
	for _, glob := range globs {
		if doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path) {
			return true
		}
	}
	return false
}
