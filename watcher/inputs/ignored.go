package inputs

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/internal/filekind"
)

// maxIgnoredEntries bounds an ignored folder that is searched for sources. A larger one holds data.
const maxIgnoredEntries = 20_000

var errHoldsData = errors.New("too large for generated sources")

// A search says what counts inside a folder that is ignored, or named like output.
type search uint8

const (
	everything search = iota
	// forIncluded takes what a tsconfig includes.
	forIncluded
	// forCode takes generated code.
	forCode
	// forTracked takes what git tracks in a tool's own folder, such as .claude.
	forTracked
	// forSources takes code that no compiler emits.
	forSources
)

// searchOfIgnored says whether checks may read something in an ignored folder; everything means no.
func searchOfIgnored(e *entry, path string, rules inherited) search {
	switch {
	case slices.ContainsFunc(rules.included, func(glob string) bool { return disk.Contains(path, literalPrefix(glob)) }):
		return max(forIncluded, rules.search)
	case isCache(e) || isToolFolder(e) || slices.Contains(rules.emitted, path):
		return everything
	case rules.search == forCode:
		return forCode
	case slices.Contains(outputFolders, e.name):
		return everything
	case rules.search == everything && (isNamedGenerated(e.name) || liesAmongCode(e)):
		return forCode
	case slices.ContainsFunc(rules.included, func(glob string) bool { return reachesInto(glob, path) }):
		return forIncluded
	}
	return everything
}

// reachesInto reports whether a tsconfig's glob can match below a folder. Its stars match no hidden folder.
func reachesInto(glob, folder string) bool {
	prefix := literalPrefix(glob)
	return strings.Contains(glob, "**") && disk.Contains(prefix, folder) && !strings.Contains(folder[len(prefix):], "/.")
}

// isImported reports whether a folder holds what other packages import of a workspace package, as dist often does.
func isImported(e *entry, path, project string) bool {
	folder := filepath.Dir(path)
	if folder == project || e.parent.find("package.json") == nil {
		return false
	}
	manifest := string(readIfSmall(filepath.Join(folder, "package.json")))
	return strings.Contains(manifest, `"`+e.name+"/") || strings.Contains(manifest, `"./`+e.name+"/")
}

func liesAmongCode(e *entry) bool {
	return !isTopOfProject(e.parent) && slices.ContainsFunc(e.parent.children, func(other *entry) bool {
		return !other.isDir && filekind.IsCode(other.name)
	})
}

func isNamedGenerated(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"gen", "generated", "autogen", "codegen", "pb", "proto"}, word)
	})
}

// readsIgnored reports whether checks may read a file, though git ignores it.
func readsIgnored(e *entry, path string, rules inherited) bool {
	switch {
	case rules.search == forIncluded:
		return filekind.IsTypeScript(e.name) && slices.ContainsFunc(rules.included, func(glob string) bool {
			return doublestar.MatchUnvalidated(glob, path)
		})
	case filekind.IsEnv(e.name):
		return true
	case !filekind.IsCode(e.name) || isEmittedBesideSource(e):
		return false
	case rules.search == forCode || !filekind.IsJavaScript(e.name):
		return true
	}
	// Ignored JavaScript is a bundle, unless it lies among its kind.
	return slices.ContainsFunc(e.parent.children, func(other *entry) bool {
		return filekind.IsJavaScript(other.name) && !rules.ignored(filepath.Join(filepath.Dir(path), other.name), false)
	})
}
