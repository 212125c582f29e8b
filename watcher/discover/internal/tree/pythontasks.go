package tree

import (
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/tasks"
)

const PreCommitFile = ".pre-commit-config.yaml"

var toxFiles = []string{"tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"}

// ToxAt returns the first of tox's files that has settings for it.
func (p *Project) ToxAt(dir string) (name string, config tasks.Tox) {
	for _, name := range toxFiles {
		text := p.Text(dir, name)
		switch {
		case filepath.Ext(name) != ".toml" && strings.Contains(text, "[testenv"):
			return name, Remember(p, dir, func() tasks.Tox { return tasks.ParseToxINI(text) })
		case name == "tox.toml" || strings.Contains(text, "[tool.tox"):
			return name, Remember(p, dir, func() tasks.Tox { return tasks.ParseToxTOML(text) })
		}
	}
	return "", nil
}

// SessionsAt returns those of a folder's noxfile.py.
func (p *Project) SessionsAt(dir string) []tasks.Session {
	return Remember(p, dir, func() []tasks.Session { return tasks.ParseNoxfile(p.Text(dir, "noxfile.py")) })
}

// PreCommitAt returns pre-commit's settings, or nil.
func (p *Project) PreCommitAt(dir string) *tasks.PreCommit {
	return Parse(p, filepath.Join(dir, PreCommitFile), fromYAML[tasks.PreCommit])
}

// HatchAt returns hatch's environments, of which there may be none.
func (p *Project) HatchAt(dir string) *tasks.Hatch {
	var joined tasks.Hatch
	if shared := Parse(p, filepath.Join(dir, "pyproject.toml"), FromTOML[tasks.Hatch]); shared != nil {
		joined.Tool = shared.Tool
	}
	if own := Parse(p, filepath.Join(dir, "hatch.toml"), FromTOML[tasks.Hatch]); own != nil {
		joined.Envs = own.Envs
	}
	return &joined
}
