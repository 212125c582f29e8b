package inputs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/internal/filekind"
)

// maxOutside bounds the packages and files outside the project's folder that count as inputs.
const maxOutside = 2000

var (
	// projectFiles are what tools look for, in their folder and then above it.
	projectFiles = slices.Concat(manifests, []string{"go.mod", "tsconfig.json", "mix.exs", "composer.json"})
	// workspaceFiles let the projects below them use each other, with no link to show it.
	workspaceFiles = []string{"go.work", "Cargo.toml", "pom.xml", "settings.gradle", "settings.gradle.kts", "uv.lock"}
)

// upwardPath finds "../core" in a manifest: a go.mod's replace, a path dependency, a tsconfig's reference.
var upwardPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\.\./)+[^\s"'*,<>]*`) })

// An outsideFinder finds what a check reads outside its folder.
type outsideFinder struct {
	dir   string
	found map[string]scanMode
}

// addOutsidePaths has the scan cover what a check reads outside its folder. No such path is
// ever dropped, so that its removal is seen.
func (t *Tree) addOutsidePaths() error {
	r := outsideFinder{dir: t.Dir, found: map[string]scanMode{}}
	r.follow(t.Dir)
	for path, how := range r.found {
		if t.outside[path] < how && !matchesAny(t.ignore, path) {
			t.outside[path] = how
			t.home.add(path, how)
			t.generation++
		}
	}
	if len(t.outside) > maxOutside {
		return t.tooLarge(maxOutside, "linked packages and files around")
	}
	return nil
}

// follow takes in the projects above a package's folder, and the packages that it uses.
func (r *outsideFinder) follow(dir string) {
	entries, _ := os.ReadDir(dir)
	r.followLinks(filepath.Join(dir, "node_modules"))
	r.followManifests(dir, entries)
	hasProject := holdsAny(entries, projectFiles)
	for above := dir; !holdsAny(entries, []string{".git"}) && mayBeProject(filepath.Dir(above)); {
		above = filepath.Dir(above)
		entries, _ = os.ReadDir(above)
		isProject := holdsAny(entries, projectFiles)
		switch {
		case holdsAny(entries, workspaceFiles), isProject && !hasProject:
			r.add(above, byRules)
		case !isProject && !holdsAny(entries, []string{".git", "node_modules"}):
			continue
		}
		hasProject = hasProject || isProject
		r.followLinks(filepath.Join(above, "node_modules"))
		for _, entry := range entries {
			if !entry.IsDir() && filekind.IsConfiguration(entry.Name()) {
				r.add(filepath.Join(above, entry.Name()), byRules)
			}
		}
	}
}

// mayBeProject is false for the folders that hold all sorts of projects.
func mayBeProject(dir string) bool {
	home, _ := os.UserHomeDir()
	return filepath.Dir(dir) != "/" && dir != os.TempDir() && (home == "" || !disk.Contains(dir, home))
}

func holdsAny(entries []fs.DirEntry, names []string) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return slices.Contains(names, entry.Name()) })
}

// followLinks takes in linked packages whole, since what is imported may be their ignored dist folder.
func (r *outsideFinder) followLinks(modules string) {
	entries, _ := os.ReadDir(modules)
	for _, entry := range entries {
		path := filepath.Join(modules, entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), "@") {
			r.followLinks(path)
		}
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		if link, _ := os.Readlink(path); !strings.Contains(link, "node_modules") {
			r.addPackage(path, named)
		}
	}
}

func (r *outsideFinder) followManifests(dir string, entries []fs.DirEntry) {
	for _, entry := range entries {
		if name := entry.Name(); slices.Contains(projectFiles, name) || isTypeScriptConfig(name) {
			for _, path := range upwardPath().FindAll(readIfSmall(filepath.Join(dir, name)), -1) {
				r.addPackage(filepath.Join(dir, string(path)), byRules)
			}
		}
	}
}

func (r *outsideFinder) addPackage(path string, how scanMode) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || disk.Contains(path, r.dir) || strings.Contains(path+"/", "/node_modules/") || !mayBeProject(path) {
		return
	}
	if isNew := r.found[path] == passThrough; r.add(path, how) && isNew {
		r.follow(path)
	}
}

func (r *outsideFinder) add(path string, how scanMode) (added bool) {
	if disk.Contains(r.dir, path) || len(r.found) > maxOutside {
		return false
	}
	r.found[path] = max(r.found[path], how)
	return true
}
