package inputs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"marker-watch-mcp/watcher/disk"
)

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
		case filepath.IsAbs(pattern) && disk.Contains(t.Dir, t.absolute(pattern)):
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
