package inputs

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"marker-watch-mcp/watcher/internal/filekind"
)

// IsModule reports whether a file is JavaScript, or is compiled to it.
func IsModule(path string) bool { return filekind.IsJavaScript(path) || filekind.IsTypeScript(path) }

func isUnitTest(path string) bool {
	folders, name := filepath.Split("/" + path)
	isNamedSo := strings.Contains(name, ".test.") || strings.Contains(name, ".spec.")
	browserFolders := []string{"e2e", "cypress", "playwright"}
	return isNamedSo && IsModule(name) && !slices.ContainsFunc(browserFolders, func(browser string) bool {
		return strings.Contains(name, browser) || strings.Contains(folders, browser)
	})
}

// importPattern takes relative specifiers, and the usual aliases for the source folder.
var importPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:from|import|require)\s*\(?\s*['"]((?:\.\.?|[@~#]|src)(?:/[^'"\n?]*)?)['"?]`)
})

// Importer returns an input that imports one of the removed files and was last saved
// before its removal, and that file. It reads the inputs that the last scan saw.
//
// Deprecated: any removal that a watcher is not known to follow is doubt, imported or not.
func (t *Tree) Importer(ctx context.Context, removals []Change) (importer, removed string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	byName := map[string][]Change{}
	for _, removal := range removals {
		name := filepath.Base(moduleName(filepath.Join(t.Dir, removal.Path)))
		byName[name] = append(byName[name], removal)
	}
	var search func(e *entry, in scope) bool
	search = func(e *entry, in scope) bool {
		if e.folder != nil {
			return ctx.Err() == nil && slices.ContainsFunc(e.children, func(child *entry) bool {
				below, counts := in.enter(child)
				return counts && search(child, below)
			})
		}
		if !IsModule(e.name) {
			return false
		}
		for _, module := range importsOf(e.parent.path(), readSmallFile(e.path(), e.stamp)) {
			for _, removal := range byName[filepath.Base(module)] {
				unchangedSince := e.stamp.changed <= removal.Latest.UnixNano()
				if unchangedSince && strings.HasSuffix(moduleName(filepath.Join(t.Dir, removal.Path)), module) {
					importer, removed = t.relative(e.path()), removal.Path
					return true
				}
			}
		}
		return false
	}
	search(t.root, scope{wanted: t.home, mode: t.home.mode})
	return importer, removed, ctx.Err()
}

// importsOf returns how the names of the modules that a file in dir imports end.
func importsOf(dir string, source []byte) (modules []string) {
	for line := range bytes.Lines(source) {
		has := func(word string) bool { return bytes.Contains(line, []byte(word)) }
		if !has("from") && !has("import") && !has("require") {
			continue
		}
		for _, match := range importPattern().FindAllSubmatch(line, -1) {
			if specifier := string(match[1]); specifier[0] == '.' {
				modules = append(modules, moduleName(filepath.Join(dir, specifier)))
			} else if at := strings.IndexByte(specifier, '/'); at >= 0 {
				modules = append(modules, moduleName(specifier[at:]))
			}
		}
	}
	return modules
}

// moduleName leaves out what an import may: the extension, and "index".
func moduleName(path string) string {
	if IsModule(path) {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return strings.TrimSuffix(path, "/index")
}
