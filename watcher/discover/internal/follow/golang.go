package follow

import (
	"path"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
)

// goTools are the programs that projects start through go run or go tool, by their packages.
var goTools = map[string]string{
	"honnef.co/go/tools/cmd/staticcheck":                     "staticcheck",
	"github.com/golangci/golangci-lint/cmd/golangci-lint":    "golangci-lint",
	"github.com/golangci/golangci-lint/v2/cmd/golangci-lint": "golangci-lint",
	"gotest.tools/gotestsum":                                 "gotestsum",
	"mvdan.cc/gofumpt":                                       "gofumpt",
	"golang.org/x/tools/cmd/goimports":                       "goimports",
	"golang.org/x/vuln/cmd/govulncheck":                      "govulncheck",
}

// followGoTool takes a known tool that go.mod declares, or the installed one in place of a pinned version.
func followGoTool(f *follower, c shell.Call) {
	if len(c.Args) < 3 {
		f.command(c)
		return
	}
	name, _, isPinned := strings.Cut(c.Args[2], "@")
	for pkg, program := range goTools {
		if name != pkg && (c.Args[1] != "tool" || name != path.Base(pkg)) {
			continue
		}
		if isPinned {
			f.trace.IsRespelt = true
		} else {
			c.Via = strings.Join(c.Args[:3], " ")
		}
		f.run(c.With(append([]string{program}, c.Args[3:]...)))
		return
	}
	f.command(c)
}

func followGoIn(f *follower, c shell.Call) {
	if len(c.Args) < 4 {
		f.command(c)
		return
	}
	c.Dir = shell.Resolve(c.Dir, c.Args[2])
	f.run(c.With(append([]string{"go"}, c.Args[3:]...)))
}

// followGoFmt takes gofmt in its place, where that would read no file that go fmt leaves out.
func followGoFmt(f *follower, c shell.Call) {
	leavesSomeOut := f.Holds(c.Dir, func(name string) bool { return list.Has("testdata/ vendor/", name) })
	c.FailsOnChange = c.FailsOnChange || c.FailsOnOutput
	if !c.FailsOnChange || leavesSomeOut || !slices.Contains(c.Args, "./...") {
		f.refuse("it rewrites files")
		return
	}
	f.trace.IsRespelt = true
	f.run(c.With([]string{"gofmt", "-l", "-w", "."}))
}
