package tree

import (
	"errors"
	"path/filepath"
	"slices"

	"marker-watch-mcp/watcher/makefile"
)

var MakefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// MakefileAt returns nil for a folder with no Makefile, or with one that cannot be read.
func (p *Project) MakefileAt(dir string) *makefile.Recipes {
	return Remember(p, "Makefile in "+dir, func() *makefile.Recipes {
		// Listing gives the true spelling on a file system that ignores case.
		at := slices.IndexFunc(MakefileNames, func(name string) bool { return slices.Contains(p.List(dir), name) })
		if at < 0 {
			return nil
		}
		path := filepath.Join(dir, MakefileNames[at])
		_, err := p.Read(path)
		var recipes *makefile.Recipes
		if err == nil {
			recipes, err = makefile.ReadRecipes(path, p.Env())
		}
		if err != nil {
			p.Problem(path, err)
			return nil
		}
		p.Track(recipes.File.Changed)
		for _, warning := range recipes.File.Fatal {
			p.Problem(path, errors.New(warning))
		}
		return recipes
	})
}
