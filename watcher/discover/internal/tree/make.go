package tree

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/makefile"
)

var MakefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// MakefileAt returns nil for a folder with no Makefile, or with one that cannot be read.
// It is read with the variables that a call adds to the asker's, each as NAME=value.
func (p *Project) MakefileAt(dir string, variables ...string) *makefile.Recipes {
	return Remember(p, "Makefile in "+dir+"\x00"+strings.Join(variables, "\x00"), func() *makefile.Recipes {
		// Listing gives the true spelling on a file system that ignores case.
		at := slices.IndexFunc(MakefileNames, func(name string) bool { return slices.Contains(p.List(dir), name) })
		if at < 0 {
			return nil
		}
		path := filepath.Join(dir, MakefileNames[at])
		_, err := p.Read(path)
		var recipes *makefile.Recipes
		if err == nil {
			recipes, err = makefile.ReadRecipes(path, p.Env().With(variables...))
		}
		if err != nil {
			p.Problem(path, err)
			return nil
		}
		p.Track(func(env environ.Env) bool { return recipes.File.Changed(env.With(variables...)) })
		for _, warning := range recipes.File.Fatal {
			p.Problem(path, errors.New(warning))
		}
		return recipes
	})
}
