package tree

import (
	"cmp"
	"path/filepath"

	"marker-watch-mcp/watcher/discover/internal/shell"
)

type ComposerManifest struct {
	Scripts map[string]oneOrMany
	Config  struct {
		BinDir string `json:"bin-dir"`
	}
}

// ComposerAt returns an empty manifest for a folder that has none, or a broken one.
func (p *Project) ComposerAt(dir string) *ComposerManifest {
	return cmp.Or(Parse(p, filepath.Join(dir, "composer.json"), fromJSON[ComposerManifest]), &ComposerManifest{})
}

// LocateComposerTool finds a tool among Composer's programs.
func LocateComposerTool(p *Project, c shell.Call) Location {
	path := filepath.Join(cmp.Or(p.ComposerAt(c.Dir).Config.BinDir, "vendor/bin"), c.Args[0])
	found := Location{Command: shell.Quote(path), Missing: p.NotOnPath("php")}
	if !p.Exists(c.Dir, path) {
		found.Missing = c.Args[0] + " is not installed: run `composer install`"
	}
	return found
}
