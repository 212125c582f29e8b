package tree

import (
	"cmp"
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

// HookProgram returns the path by which the checkout's top reaches a hook's program, or "" if it is not installed.
// It may lie in an environment that pre-commit has made.
func (p *Project) HookProgram(program string) string {
	if own := p.First(p.Top, ".venv/bin/"+program, "venv/bin/"+program); own != "" {
		return own
	}
	if p.OnPath(program) {
		return program
	}
	caches := cmp.Or(p.Getenv("XDG_CACHE_HOME"), filepath.Join(p.Home, ".cache"))
	store := cmp.Or(p.Getenv("PRE_COMMIT_HOME"), filepath.Join(caches, "pre-commit"))
	for _, env := range p.matchesIn(p.matchesIn([]string{store}, "repo*"), "py_env-*") {
		if p.IsProgram(env, "bin", program) {
			return filepath.Join(env, "bin", program)
		}
	}
	return ""
}
