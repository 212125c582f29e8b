package makefile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"marker-watch-mcp/watcher/environ"
)

// A File is what a Makefile and its includes said when they were read.
type File struct {
	Path    string   // absolute
	Targets []Target // in the order of their first rules, less those that are absolute paths
	// DefaultGoal is what make builds when no target is named, or "" if that is not known.
	DefaultGoal string
	// Warnings name what was skipped, each with its file and line.
	Warnings []string
	// Fatal holds those of the warnings for which make will refuse the file.
	Fatal []string

	// absolute holds the rules such as `$(CURDIR)/bin/tool:`, which are steps of other targets.
	absolute []Target
	sources  *sources
}

// A Target is a name with an explicit rule.
type Target struct {
	Name string
	// Description is the `##` text or, for an undocumented target, its plain comment.
	Description  string
	Category     string
	Dependencies []string
	Documented   bool
	// Hidden targets are marked @internal or @skip. They are Documented as well.
	Hidden bool
}

// Find returns the path of the Makefile that make would read in dir.
func Find(dir string) (string, error) {
	// Listing gives the true spelling on a file system that ignores case.
	entries, err := os.ReadDir(filepath.Clean(dir))
	if err != nil {
		return "", fmt.Errorf("look for a Makefile: %w", err)
	}
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		for _, entry := range entries {
			if entry.Name() == name && !entry.IsDir() {
				return filepath.Join(dir, name), nil
			}
		}
	}
	return "", fmt.Errorf("no GNUmakefile, makefile or Makefile in %s: name one with --makefile", dir)
}

// Read reads the Makefile at path as make would in dir, where relative includes are
// looked for. An empty dir is the Makefile's own. It runs nothing.
func Read(path, dir string, env environ.Env) (*File, error) {
	file, _, err := readKeeping(path, dir, env, nil)
	return file, err
}

func readKeeping(path, dir string, env environ.Env, book *recipeBook) (*File, *parser, error) {
	if dir == "" {
		dir = filepath.Dir(path)
	}
	path, pathErr := filepath.Abs(path)
	dir, dirErr := filepath.Abs(dir)
	if err := errors.Join(pathErr, dirErr); err != nil {
		return nil, nil, err
	}
	p := newParser(dir, env)
	p.book = book
	if book != nil {
		book.included = []string{nameFrom(dir, path)}
	}
	if err := p.readFile(nameFrom(dir, path)); err != nil {
		return nil, nil, fmt.Errorf("cannot read the Makefile %s: %w", path, err)
	}
	if p.catalog.full {
		return nil, nil, fmt.Errorf("the Makefile %s has more than %d targets", path, maxTargets)
	}
	file := &File{Path: path, DefaultGoal: p.defaultGoal(), Warnings: p.warnings, Fatal: p.fatal, sources: p.sources}
	targets := p.catalog.targets(p.variables)
	file.Targets = targets[:0]
	for _, target := range targets {
		if filepath.IsAbs(target.Name) {
			file.absolute = append(file.absolute, target)
		} else {
			file.Targets = append(file.Targets, target)
		}
	}
	return file, p, nil
}

// Changed reports whether reading again, in an environment, could give another result: a file or variable
// that was read has changed, or one that was looked for has appeared. It is safe for concurrent use.
func (f *File) Changed(env environ.Env) bool {
	return f.sources != nil && f.sources.view.Changed(env.ForRun())
}

// nameFrom spells a path as someone in dir would.
func nameFrom(dir, path string) string {
	if name, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(name) && name != "-" {
		return name
	}
	return path
}
