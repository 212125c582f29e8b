package read

import (
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

var golangCIConfigs = []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}

func usualGo(r *Reader, dir string) []Entry {
	source := "go.mod"
	packages := " ./..."
	tree.Parse(r.Project, filepath.Join(dir, "go.mod"), tree.DecodeGoMod)
	// In a workspace, ./... covers at most the module at its root.
	if modules := tree.Parse(r.Project, filepath.Join(dir, "go.work"), tree.DecodeGoWork); modules != nil {
		source = "go.work"
		packages = ""
		for _, module := range *modules {
			if path := shell.Resolve(dir, module); disk.Contains(dir, path) {
				packages += " " + shell.Quote("."+path[len(dir):]+"/...")
			}
		}
	}
	if packages == "" || !r.Holds(dir, func(name string) bool { return strings.HasSuffix(name, ".go") }) {
		return nil
	}
	entries := []Entry{{Line: "go build -o /dev/null" + packages, Source: source}}
	if at := r.Nearest(dir, golangCIConfigs...); at != "" {
		config, _ := filepath.Rel(dir, filepath.Join(at, r.First(at, golangCIConfigs...)))
		line := "golangci-lint run"
		entries = append(entries, Entry{Line: line + packages, Source: config})
	}
	entries = append(entries, Entry{Line: "go vet" + packages, Source: source})
	if r.Holds(dir, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		entries = append(entries, Entry{Line: "go test" + packages, Source: source})
	}
	return entries
}
