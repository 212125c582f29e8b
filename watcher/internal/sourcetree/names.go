package sourcetree

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/disk"
)

// isCalled reports whether a tool could mean a folder by a name: the end of its path, its
// package's name, its Go import path, or its name as a vitest project.
func (t *Tree) isCalled(folder, name string) bool {
	// pnpm cuts long folders short, as ".../api".
	if folder != t.root && strings.HasSuffix(folder, "/"+strings.TrimPrefix(name, ".../")) {
		return true
	}
	names, known := t.names[folder]
	if !known {
		names = t.namesOf(folder)
		t.names[folder] = names
	}
	return slices.Contains(names, name)
}

var projectName = lazy.Regexp(`\b(?:name|label)["']?: *["']([^"']+)["']`)

var projectConfigs = []string{
	"vitest.config.ts", "vitest.config.js", "vitest.config.mts", "vitest.config.mjs", "vite.config.ts",
}

func (t *Tree) namesOf(folder string) (names []string) {
	if name := t.packageJSON(folder).Name; name != "" {
		names = append(names, name, path.Base(name))
		for _, config := range projectConfigs {
			for _, match := range projectName().FindAllStringSubmatch(t.text(folder, config), -1) {
				names = append(names, match[1])
			}
		}
	}
	if top, module := t.goModule(folder); module != "" {
		names = append(names, module+strings.TrimPrefix(folder, top))
	}
	return names
}

func (t *Tree) text(folder, name string) string {
	return strings.Join(t.read(path.Join(folder, name)), "\n")
}

type packageJSON struct {
	Name       string
	Workspaces json.RawMessage
}

// packageJSON is empty for a manifest that is missing or broken.
func (t *Tree) packageJSON(folder string) (manifest packageJSON) {
	_ = json.Unmarshal([]byte(t.text(folder, "package.json")), &manifest)
	return manifest
}

func (t *Tree) isWorkspace() bool {
	return t.IsFile(path.Join(t.dir, "pnpm-workspace.yaml")) || t.IsFile(path.Join(t.dir, "go.work")) ||
		t.packageJSON(t.dir).Workspaces != nil
}

// goModule returns the folder and the path of the module that a folder is in.
func (t *Tree) goModule(folder string) (top, module string) {
	for top = folder; top != "/" && top != "."; top = path.Dir(top) {
		if t.IsFile(path.Join(top, "go.mod")) {
			return top, modfile.ModulePath([]byte(t.text(top, "go.mod")))
		}
	}
	return "", ""
}

// goFolder returns where an import path of the command's own module lies, or "".
func (t *Tree) goFolder(importPath string) string {
	top, module := t.goModule(t.dir)
	if module == "" || !disk.Contains(module, importPath) {
		return ""
	}
	return top + strings.TrimPrefix(importPath, module)
}
