package inputs

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/internal/filekind"
)

// Tools, editors and agents write these, and no check reads them as a source. A name may come with its folder's.
var (
	cacheNames = strings.Fields(`
		.hg .svn .jj .cache .parcel-cache .turbo .angular .vite .nyc_output .nx .rollup.cache .marker-watch
		__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .gradle CMakeFiles .zig-cache
		.dart_tool .direnv .terraform .next/cache .next/server .next/static .next/trace`)
	cacheSuffixes = strings.Fields(`
		.tsbuildinfo .pyc .o .class .gcda .gcno .dSYM .egg-info .eslintcache .stylelintcache .coverage .DS_Store
		.bacon-locations .swp .swo .swx ~`)
	// Emacs locks a file with the first of temporaryNames, and vite compiles its configuration to the second.
	temporaryNames = []string{".#*", "*.config.*.timestamp-[0-9]*.mjs"}
	// agentState lies in an agent's or an editor's folder, beside settings and scripts that linters do read.
	agentState = []string{"worktrees", "*.local.json", "*.lock", "workspace.xml"}
)

var (
	packageNames = []string{"node_modules", ".venv"}
	// ignoredPackageNames hold packages where git ignores them. Otherwise they are vendored sources.
	ignoredPackageNames = []string{"vendor", "deps", "bower_components", "Pods", "__pypackages__"}
	// frameworkNames are output, whether or not git ignores them, but tsc reads the types in them.
	frameworkNames = []string{".next", ".nuxt", ".svelte-kit", ".astro"}
)

// classify says how an entry counts.
func (s *scan) classify(path string, n node, in place) Class {
	switch {
	case n.name == ".git", s.isLeftOut(path):
		return cache
	case path == s.options.Root:
		return cache // it is a top of its own, which the walk of a workspace above it would repeat
	case n.tracked:
		return Source
	}
	isFolder := n.stamp.IsFolder()
	isIgnored := in.ignored != nil || in.rules.ignores(path, isFolder) || slices.Contains(frameworkNames, n.name)
	isCache := isNamedAsCache(path) || (isIgnored && strings.HasSuffix(n.name, ".log"))
	switch {
	case isCache && !isFolder && in.rules.repository.isUnlisted():
		return Ignored // it may be tracked
	case isCache, isFolder && isMarkedAsCache(path):
		return cache
	case slices.Contains(packageNames, n.name), isFolder && holds(path, "pyvenv.cfg"):
		return Packages
	case isIgnored && isFolder && slices.Contains(ignoredPackageNames, n.name):
		return Packages
	case filekind.IsEnv(n.name) && !isFolder && in.ignored == nil:
		return Source
	case isIgnored:
		return Ignored
	}
	return Source
}

// isLeftOut reports whether a path is this program's own, or every check ignores it.
func (s *scan) isLeftOut(path string) bool {
	counts := func(scope Scope) bool { return !matchesAny(scope.ignore, path) }
	return slices.Contains(s.options.Own, path) || !slices.ContainsFunc(s.options.Scopes, counts)
}

func isNamedAsCache(path string) bool {
	name := filepath.Base(path)
	parent := filepath.Base(filepath.Dir(path))
	if slices.Contains(cacheNames, name) || slices.Contains(cacheNames, parent+"/"+name) {
		return true
	}
	if filekind.IsAgentFolder(parent) && filekind.Matches(agentState, name) {
		return true
	}
	return filekind.Matches(temporaryNames, name) || slices.ContainsFunc(cacheSuffixes, func(suffix string) bool {
		return strings.HasSuffix(name, suffix)
	})
}

// isMarkedAsCache is false for a virtualenv, which uv marks too, and for a build that CMake made among its sources.
func isMarkedAsCache(dir string) bool {
	isMarked := holds(dir, "CACHEDIR.TAG") || holds(dir, "CMakeCache.txt")
	return isMarked && !holds(dir, "pyvenv.cfg") && !holds(dir, "CMakeLists.txt")
}

func holds(dir, name string) bool { return unix.Access(filepath.Join(dir, name), unix.F_OK) == nil }

// isCacheAmongPackages reports whether a name in a folder of packages is written by running them.
func isCacheAmongPackages(name string) bool {
	if name[0] == '.' {
		return filekind.Matches([]string{"*cache*", ".tmp", ".vite*", ".pnpm-*", ".git"}, name)
	}
	return name == "__pycache__" || strings.HasSuffix(name, ".tsbuildinfo") || strings.HasSuffix(name, ".log")
}
