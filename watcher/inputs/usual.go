package inputs

import (
	"path/filepath"
	"slices"
	"strings"
)

// Tools, editors and agents write these wherever they are, and no build reads them as source.
var (
	outputFolders = []string{
		"node_modules", ".hg", ".svn", ".jj", ".cache", ".parcel-cache", ".turbo", ".next", ".nuxt", ".svelte-kit",
		".astro", ".angular", ".vite", ".nyc_output", ".nx", ".rollup.cache", "__pycache__", ".pytest_cache", ".mypy_cache",
		".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".gradle", "CMakeFiles", ".zig-cache", ".dart_tool", ".direnv",
		".terraform", ".idea", ".vscode", ".claude", ".codex", ".cursor", ".gemini",
	}
	outputSuffixes = []string{
		".tsbuildinfo", ".pyc", ".o", ".class", ".gcda", ".gcno", ".dSYM", ".egg-info", ".eslintcache", ".stylelintcache",
		".coverage", ".DS_Store", ".bacon-locations", "build-errors.log", ".swp", ".swo", ".swx", "~",
	}
)

// These are output at the top of a project, but can be source further down, as in src/build.
var (
	topFolders  = []string{"dist", "build", "_build", "out", "target", "obj", "coverage", "htmlcov", "venv", "zig-out"}
	topSuffixes = []string{".log", "coverage.out", "cover.out", "nohup.out"}
	manifests   = []string{"package.json", "Cargo.toml", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "build.gradle.kts"}
)

func isUsualOutput(e *entry) bool {
	return slices.Contains(outputFolders, e.name) || hasAnySuffix(e.name, outputSuffixes) || strings.HasPrefix(e.name, ".#")
}

func mayBeOutput(e *entry, path, project string) bool {
	if e.isDir && !slices.Contains(topFolders, e.name) || !e.isDir && !hasAnySuffix(e.name, topSuffixes) {
		return false
	}
	return filepath.Dir(path) == project || slices.ContainsFunc(manifests, func(name string) bool { return e.parent.find(name) != nil })
}

func hasAnySuffix(name string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
