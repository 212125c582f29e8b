package inputs

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/internal/filekind"
)

// maxTops bounds the packages and files outside the project's folder that count.
const maxTops = 2000

var (
	// projectFiles are what tools look for, in their folder and then above it.
	projectFiles = strings.Fields(`package.json Cargo.toml pyproject.toml setup.py pom.xml build.gradle
		build.gradle.kts go.mod tsconfig*.json mix.exs composer.json`)
	// workspaceFiles let the projects below them use each other, with no link to show it.
	workspaceFiles = strings.Fields("go.work Cargo.toml pom.xml settings.gradle settings.gradle.kts uv.lock")
)

// upwardPath finds "../core" in a manifest: a go.mod's replace, a path dependency, a tsconfig's reference.
var upwardPath = lazy.Regexp(`(?:\.\./)+[^\s"'*,<>]*`)

// addTop walks a tree, unless the snapshot has it already.
func (s *scan) addTop(path string, class Class) {
	if s.next.covers(path) {
		return
	}
	if len(s.next.tops) > maxTops {
		s.fail(tooLarge(maxTops, "linked packages and files around", s.options.Root))
		return
	}
	found, _ := s.rulesAbove(path)
	s.walkTop(path, class, place{rules: found})
}

func (s *Snapshot) covers(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if s.tops[path] != nil {
			return true
		}
	}
	return false
}

// addNamed walks what a check names in its inputs, unless that is among the sources anyway.
func (s *scan) addNamed(path string) {
	known := s.next.lookUp(path)
	if known != nil && known.class == Source && !known.stamp.IsLink() {
		return
	}
	found, isIgnored := s.rulesAbove(path)
	hasWholeProject := s.next.tops[s.options.Root] != nil
	s.walkTop(path, Source, place{rules: found, named: isIgnored || hasWholeProject})
}

// addPackagesAbove sweeps the packages that tools find by looking upwards from a folder.
func (s *scan) addPackagesAbove(dir string) {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		for _, name := range packageNames {
			if holds(dir, name) && (name == "node_modules" || dir == s.options.Root || mayBeProject(dir)) {
				s.addTop(filepath.Join(dir, name), Packages)
			}
		}
	}
}

// addLinked walks the folders outside the snapshot that its links lead to. Each may add further links.
func (s *scan) addLinked() {
	for done := 0; done < len(s.next.linked) && s.err == nil; {
		batch := slices.Compact(slices.Sorted(slices.Values(s.next.linked[done:])))
		done = len(s.next.linked)
		for _, path := range batch {
			s.addTop(path, Source)
		}
	}
	slices.Sort(s.next.linked)
	s.next.linked = slices.Compact(s.next.linked)
}

// addOutside walks what the project's manifests and links make its checks read outside its folder.
func (s *scan) addOutside() {
	outside := outsideFinder{root: s.options.Root, found: map[string]Class{}}
	outside.follow(s.options.Root)
	for _, path := range slices.Sorted(maps.Keys(outside.found)) {
		if !s.isLeftOut(path) {
			s.addTop(path, outside.found[path])
		}
	}
}

type outsideFinder struct {
	root  string
	found map[string]Class
}

// follow takes in the packages that a package uses, and the projects above it.
func (o outsideFinder) follow(dir string) {
	entries, _ := os.ReadDir(dir)
	o.followLinks(filepath.Join(dir, "node_modules"))
	o.followManifests(dir, entries)
	hasProject := holdsAny(entries, projectFiles...)
	for above := dir; !holdsAny(entries, ".git") && mayBeProject(filepath.Dir(above)); {
		above = filepath.Dir(above)
		entries, _ = os.ReadDir(above)
		isProject := holdsAny(entries, projectFiles...)
		switch {
		case holdsAny(entries, workspaceFiles...), isProject && !hasProject:
			o.add(above, Source)
		case !isProject && !holdsAny(entries, ".git", "node_modules"):
			continue
		}
		hasProject = hasProject || isProject
		o.followLinks(filepath.Join(above, "node_modules"))
		for _, entry := range entries {
			if !entry.IsDir() && filekind.IsConfiguration(entry.Name()) {
				o.add(filepath.Join(above, entry.Name()), Source)
			}
		}
	}
}

// mayBeProject is false for the folders that hold all sorts of projects.
func mayBeProject(dir string) bool {
	home, _ := os.UserHomeDir()
	holdsHome := home != "" && disk.Contains(dir, home)
	return filepath.Dir(dir) != "/" && dir != os.TempDir() && !holdsHome
}

func holdsAny(entries []fs.DirEntry, globs ...string) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return filekind.Matches(globs, entry.Name()) })
}

// followLinks takes in linked packages. Those of pnpm lie in a folder that is swept anyway.
func (o outsideFinder) followLinks(modules string) {
	entries, _ := os.ReadDir(modules)
	for _, entry := range entries {
		path := filepath.Join(modules, entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), "@") {
			o.followLinks(path)
		}
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		if target, _ := os.Readlink(path); !strings.Contains(target, ".pnpm/") {
			o.addPackage(path)
		}
	}
}

func (o outsideFinder) followManifests(dir string, entries []fs.DirEntry) {
	for _, entry := range entries {
		if !filekind.Matches(projectFiles, entry.Name()) {
			continue
		}
		text, _ := disk.ReadText(filepath.Join(dir, entry.Name()), maxSmallFile)
		for _, path := range upwardPath().FindAllString(text, -1) {
			o.addPackage(filepath.Join(dir, path))
		}
	}
}

func (o outsideFinder) addPackage(path string) {
	path, err := filepath.EvalSymlinks(path)
	switch {
	case err != nil, disk.Contains(path, o.root), !mayBeProject(path):
	case strings.Contains(path+"/", "/node_modules/"):
		o.add(path, Packages)
	case o.add(path, Source):
		o.follow(path)
	}
}

func (o outsideFinder) add(path string, class Class) (isNew bool) {
	_, isKnown := o.found[path]
	if isKnown || disk.Contains(o.root, path) || len(o.found) > maxTops+1 {
		return false
	}
	o.found[path] = class
	return true
}
