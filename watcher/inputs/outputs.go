package inputs

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/internal/filekind"
)

// Tools, editors and agents write these wherever they are, and no build reads them as source.
var (
	cacheFolders = []string{
		"node_modules", ".hg", ".svn", ".jj", ".cache", ".parcel-cache", ".turbo", ".next", ".nuxt", ".svelte-kit",
		".astro", ".angular", ".vite", ".nyc_output", ".nx", ".rollup.cache", "__pycache__", ".pytest_cache",
		".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".gradle", "CMakeFiles", ".zig-cache",
		".dart_tool", ".direnv", ".terraform",
	}
	cacheSuffixes = []string{
		".tsbuildinfo", ".pyc", ".o", ".class", ".gcda", ".gcno", ".dSYM", ".egg-info", ".eslintcache",
		".stylelintcache", ".coverage", ".DS_Store", ".bacon-locations", "build-errors.log", ".swp", ".swo", ".swx", "~",
	}
	// cacheSigns are the files with which tools mark a folder as theirs, whatever it is called.
	cacheSigns = []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}
)

// Editors and agents keep settings and scripts in toolFolders, which linters read, and beside them their own toolState.
var (
	toolFolders = []string{".idea", ".vscode", ".claude", ".codex", ".cursor", ".gemini"}
	toolState   = []string{"worktrees", "*.local.json", "*.lock", "workspace.xml"}
)

// These are likely to be output at the top of a project, but not further down, as in src/build.
var (
	outputFolders  = []string{"dist", "build", "_build", "out", "target", "obj", "coverage", "htmlcov", "venv", "zig-out"}
	outputSuffixes = []string{".log", "coverage.out", "cover.out", "nohup.out"}
	manifests      = []string{
		"package.json", "Cargo.toml", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "build.gradle.kts",
	}
)

func isCache(e *entry) bool {
	return slices.Contains(cacheFolders, e.name) || hasAnySuffix(e.name, cacheSuffixes) ||
		strings.HasPrefix(e.name, ".#") || isToolFolder(e.parent) && filekind.Matches(toolState, e.name)
}

func isToolFolder(e *entry) bool { return slices.Contains(toolFolders, e.name) }

// isMarkedAsCache is false for a build that CMake made among its sources.
func isMarkedAsCache(fd int) bool {
	has := func(name string) bool { return unix.Faccessat(fd, name, unix.F_OK, 0) == nil }
	return slices.ContainsFunc(cacheSigns, has) && !has("CMakeLists.txt")
}

func isTopOfProject(e *entry) bool {
	has := func(name string) bool { return e.find(name) != nil }
	return has(".git") || has("go.mod") || slices.ContainsFunc(manifests, has)
}

func isNamedLikeOutput(e *entry, path, project string) bool {
	if e.isDir && !slices.Contains(outputFolders, e.name) || !e.isDir && !hasAnySuffix(e.name, outputSuffixes) {
		return false
	}
	return filepath.Dir(path) == project || isTopOfProject(e.parent)
}

func hasAnySuffix(name string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
