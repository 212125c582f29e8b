// Package tree reads a project's files for all three stages: its manifests, its tools' settings and git's index.
// It notes what it reads, so that an edit is noticed. The rule of safety is in places.go.
package tree

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

// A Project reads the files of one project, each once. Its paths are absolute.
type Project struct {
	*disk.View
	Root string
	Home string
	// Top is the top of the checkout, or the root if there is no checkout.
	Top        string
	InCheckout bool
	// Problems names the manifests that could not be used.
	Problems []string

	ignores ignoreRules
	parsed  map[memoKey]any
}

// Open returns the project at root, as an asker with some variables sees it.
func Open(root string, env environ.Env) *Project {
	p := &Project{View: disk.NewView(env), Root: root, Top: root, parsed: map[memoKey]any{}}
	p.Home = p.Getenv("HOME")
	if resolved, err := filepath.EvalSymlinks(p.Home); err == nil {
		p.Home = resolved
	}
	// A home folder under git, for its dot files, does not make one project of all below it.
	for dir := root; dir != p.Home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if p.Exists(dir, ".git") {
			p.InCheckout = true
			p.Top = dir
			break
		}
	}
	return p
}

// Relative returns a path from the project's root.
func (p *Project) Relative(path string) string {
	name, _ := filepath.Rel(p.Root, path)
	return name
}

// Problem names a manifest that could not be used.
func (p *Project) Problem(path string, err error) {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if text := p.Relative(path) + ": " + cause; !slices.Contains(p.Problems, text) {
		p.Problems = append(p.Problems, text)
	}
}

// NotOnPath gives the remedy for a program that is not installed, or "".
func (p *Project) NotOnPath(program string) string {
	if p.isOnPath(program) {
		return ""
	}
	return program + " is not installed: install it, or add its folder to PATH"
}

// computed stands in a word for what only a run could tell.
const computed = makefile.Computed

func (p *Project) isOnPath(program string) bool {
	return Remember(p, "program "+program, func() bool { return p.OnPath(program) })
}
