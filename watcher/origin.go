package watcher

import (
	"cmp"
	"path/filepath"
	"regexp"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/internal/sourcetree"
)

// An origin is where a command runs, and so how the paths in its output are read.
type origin struct {
	check string
	// label is what a task runner put before each line, and the splitter took off.
	label markers.Label
	// dirs are the working directory as given, and without symlinks. root has none.
	dirs     []string
	root     string
	patterns []*regexp.Regexp
}

func originOf(config Config) (o origin, err error) {
	o = origin{check: config.Check, patterns: config.Patterns}
	if o.dirs, err = RealPaths(config.Dir); err == nil {
		o.root = cmp.Or(config.Root, o.realDir())
	}
	return o, err
}

func (o origin) realDir() string { return o.dirs[len(o.dirs)-1] }

func (o origin) newFinder() *diagnostics.Finder {
	finder := diagnostics.NewFinder(o.dirs...)
	finder.Use(o.patterns)
	finder.Locate(func() diagnostics.Tree { return sourcetree.New(cmp.Or(o.root, o.realDir()), o.realDir()) }, o.label)
	return finder
}

// fromRoot spells the files of diagnostics as they are seen from the root.
func (o origin) fromRoot(report *diagnostics.Report) {
	found := report.Diagnostics
	for i, d := range found {
		if d.File == "" || d.Ambiguous || o.root == o.realDir() {
			continue
		}
		if !filepath.IsAbs(d.File) {
			d.File = filepath.Join(o.realDir(), d.File)
		}
		if relative, err := filepath.Rel(o.root, d.File); err == nil && filepath.IsLocal(relative) {
			d.File = relative
		}
		found[i] = d
	}
}
