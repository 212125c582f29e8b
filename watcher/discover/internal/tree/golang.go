package tree

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// DecodeGoWork gives the modules that go.work uses.
func DecodeGoWork(text []byte, modules *[]string) error {
	parsed, err := modfile.ParseWork("go.work", text, nil)
	if err == nil {
		for _, use := range parsed.Use {
			*modules = append(*modules, use.Path)
		}
	}
	return err
}

// DecodeGoMod only says whether go.mod can be read.
func DecodeGoMod(text []byte, _ *struct{}) error {
	_, err := modfile.ParseLax("go.mod", text, nil)
	return err
}

// nestedModules returns the modules below dir, unless go.work says which count.
func nestedModules(p *Project, dir string) []string {
	if p.Exists(dir, "go.work") {
		return nil
	}
	return slices.DeleteFunc(p.WithParts(dir)[1:], func(sub string) bool {
		return !p.Exists(sub, "go.mod") || p.Exists(sub, ".git")
	})
}

// locateGoTool finds a tool on PATH, unless the entry has go build it, as with go tool staticcheck.
func locateGoTool(p *Project, c shell.Call) Location {
	if strings.HasPrefix(c.Via, "go ") {
		return Location{Command: c.Via, Missing: p.NotOnPath("go")}
	}
	return Location{Command: c.Args[0], Missing: p.NotOnPath(c.Args[0])}
}

func goTestsNeedService(p *Project, dir string) bool {
	modules := p.Text(dir, "go.mod")
	if p.Exists(dir, "go.work") {
		modules = p.TextOfParts(dir, "go.mod")
	}
	for line := range strings.Lines(modules) {
		if list.Mentions(line, "testcontainers ory/dockertest chromedp playwright-go") && !list.Mentions(line, "indirect") {
			return true
		}
	}
	return false
}

// GoTestsStartPrograms reports whether a test, or a helper of tests, can start a program. go test's
// cache does not see what that program reads, nor the sources that it is built from.
func (p *Project) GoTestsStartPrograms(dir string) bool {
	return Remember(p, "programs of tests in "+dir, func() bool {
		isForTests := func(path string) bool { return strings.HasSuffix(path, ".go") && strings.Contains(path, "test") }
		return p.HoldsText(dir, isForTests, func(text string) bool {
			return list.Mentions(text, `"os/exec" /testscript" /icmd" /gexec" /execabs" os.StartProcess`)
		})
	})
}

// UncachedGoFlags returns the asker's GOFLAGS with a -count. Only go test heeds that flag, and then caches no result.
func UncachedGoFlags(view *disk.View) string {
	flags := cmp.Or(view.Getenv("GOFLAGS"), SavedGoFlags(view))
	if strings.Contains(flags, "-count=") {
		return flags
	}
	return strings.TrimSpace(flags + " -count=1")
}

// SavedGoFlags returns what `go env -w GOFLAGS=...` has saved. A variable of that name hides it.
func SavedGoFlags(view *disk.View) string {
	configs := cmp.Or(view.Getenv("XDG_CONFIG_HOME"), filepath.Join(view.Getenv("HOME"), ".config"))
	if runtime.GOOS == "darwin" {
		configs = filepath.Join(view.Getenv("HOME"), "Library/Application Support")
	}
	path := cmp.Or(view.Getenv("GOENV"), filepath.Join(configs, "go/env"))
	if !filepath.IsAbs(path) {
		return ""
	}
	text, _ := view.Read(path)
	return strings.TrimSpace(environ.Env(strings.Split(text, "\n")).Get("GOFLAGS"))
}
