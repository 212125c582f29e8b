package tree

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

type PackageManifest struct {
	Name, PackageManager          string
	Scripts                       map[string]oneOrMany
	Dependencies, DevDependencies map[string]json.RawMessage
	Workspaces                    workspaceGlobs
	ESLintConfig                  json.RawMessage
	Nx                            *NxConfig
}

func (p *PackageManifest) Uses(name string) bool {
	return p.Dependencies[name] != nil || p.DevDependencies[name] != nil
}

func (p *PackageManifest) HasDependencies() bool {
	return len(p.Dependencies)+len(p.DevDependencies) > 0
}

// PackageAt returns an empty manifest for a folder that has none, or a broken one.
func (p *Project) PackageAt(dir string) *PackageManifest {
	return Remember(p, dir, func() *PackageManifest {
		return cmp.Or(Parse(p, filepath.Join(dir, "package.json"), fromJSON[PackageManifest]), &PackageManifest{})
	})
}

// Declares reports whether the package in dir, or a workspace around it, depends on a package.
func (p *Project) Declares(dir, name string) bool {
	return slices.ContainsFunc(slices.Collect(p.Upwards(dir)), func(at string) bool { return p.PackageAt(at).Uses(name) })
}

// IsNodeTest reports whether a name is that of a test, or of a folder of them.
func IsNodeTest(name string) bool { return list.Mentions(name, ".test. .spec. __tests__/") }

// nodeTestsNeedService looks for a library that starts containers, or that drives a browser
// where no script of its own explains why it is there.
func nodeTestsNeedService(p *Project, dir string) bool {
	manifest := p.PackageAt(dir)
	for name := range manifest.Scripts {
		if list.HasAny(list.WordsOf(name), "e2e browser integration playwright puppeteer storybook") {
			return false
		}
	}
	for name := range manifest.DevDependencies {
		if strings.Contains(name, "testcontainers") || list.Has("playwright puppeteer selenium-webdriver", name) {
			return true
		}
	}
	return false
}

// PackageManager goes by the nearest PackageManager field, and then by the lock file.
func (p *Project) PackageManager(dir string) string {
	return Remember(p, "manager of "+dir, func() string { return p.findPackageManager(dir) })
}

func (p *Project) findPackageManager(dir string) string {
	lockFiles := [][2]string{
		{"pnpm-lock.yaml", "pnpm"}, {"pnpm-workspace.yaml", "pnpm"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"},
		{"yarn.lock", "yarn"}, {"package-lock.json", "npm"},
	}
	for at := range p.Upwards(dir) {
		if name, _, _ := strings.Cut(p.PackageAt(at).PackageManager, "@"); list.Has("npm pnpm yarn bun", name) {
			return name
		}
		for _, lock := range lockFiles {
			if p.Exists(at, lock[0]) {
				return lock[1]
			}
		}
	}
	return "npm"
}

// UsesPlugAndPlay reports whether Yarn keeps the packages outside node_modules.
func (p *Project) UsesPlugAndPlay(dir string) bool {
	return p.Nearest(dir, ".pnp.cjs", ".pnp.js") != ""
}

// LocateNodeTool finds a tool among the project's packages, and never downloads one.
func LocateNodeTool(p *Project, c shell.Call) Location {
	program := c.Args[0]
	manager := p.PackageManager(c.Dir)
	if list.Has("node bun", program) {
		return Location{Command: program, Missing: p.NotOnPath(program)}
	}
	found := Location{Command: "npx --no-install " + program}
	switch {
	case manager == "pnpm":
		found.Command = "pnpm exec " + program
	case manager == "bun":
		found.Command = "bunx --no-install " + program
	case manager == "yarn" && p.UsesPlugAndPlay(c.Dir):
		return Location{Command: "yarn exec " + program}
	}
	switch {
	case p.Nearest(c.Dir, "node_modules/.bin/"+program) != "":
	case c.Via == "npx" || !p.isOnPath(program):
		// A script also finds a global tool; npx and its like would download one instead.
		found.Missing = program + " is not installed: run `" + manager + " install`"
	case !p.PackageAt(c.Dir).HasDependencies():
		found.Command = program
	}
	return found
}
