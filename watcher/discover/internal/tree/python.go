package tree

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
)

var PythonManifests = []string{
	"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini", "tox.ini",
	"requirements-dev.txt", "mypy.ini", "ruff.toml", "manage.py", "pytest.toml", "noxfile.py",
}

type Pyproject struct {
	Tool struct {
		Mypy, Pyright, Basedpyright, Ruff, Poetry, Pytest *struct{}
		UV                                                struct{ Workspace struct{ Members []string } }
	}
}

// PyprojectAt returns an empty manifest for a folder that has none, or a broken one.
func (p *Project) PyprojectAt(dir string) *Pyproject {
	return cmp.Or(Parse(p, filepath.Join(dir, "pyproject.toml"), FromTOML[Pyproject]), &Pyproject{})
}

func uvMembers(p *Project, dir string) []string {
	return p.expandMembers(dir, p.PyprojectAt(dir).Tool.UV.Workspace.Members, "pyproject.toml")
}

// PythonRequirements returns the text in which a project's dependencies are named.
func (p *Project) PythonRequirements(dir string) string {
	return strings.ToLower(p.Text(dir, append([]string{"requirements-test.txt"}, PythonManifests...)...))
}

func pythonTestsNeedService(p *Project, dir string) bool {
	requirements := p.PythonRequirements(dir) + p.TextOfParts(dir, "pyproject.toml")
	return list.Mentions(requirements, "testcontainers pytest-docker pytest-playwright pytest-selenium pytest-postgresql")
}

// MayUseDatabase reports whether a project has the driver of a database's server, and a way to use it in tests.
func (p *Project) MayUseDatabase(dir string) bool {
	requirements := p.PythonRequirements(dir) + p.TextOfParts(dir, "pyproject.toml")
	hasDriver := list.Mentions(requirements, "psycopg asyncpg mysqlclient pymysql pymongo")
	if !p.Exists(dir, "manage.py") {
		return hasDriver && p.hasComposeFile(dir)
	}
	settings := p.TextOfParts(dir, "settings.py", "settings/base.py")
	// A driver beside settings for SQLite alone is for production.
	usesSQLite := list.Mentions(settings, "backends.sqlite3")
	return (hasDriver && !usesSQLite) || list.Mentions(settings, "backends.postg backends.mysql backends.oracle")
}

// hasComposeFile reports whether the project describes containers to run beside it.
func (p *Project) hasComposeFile(dir string) bool {
	return p.Nearest(dir, "compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml") != ""
}

// pythonManager returns "uv", "poetry" or "".
func (p *Project) pythonManager(dir string) string {
	switch {
	case p.Nearest(dir, "uv.lock") != "":
		return "uv"
	case p.Exists(dir, "poetry.lock") || p.PyprojectAt(dir).Tool.Poetry != nil:
		return "poetry"
	}
	return ""
}

// VirtualenvWith returns the project's environment that has the program, or "".
func (p *Project) VirtualenvWith(dir, program string) string {
	name := cmp.Or(p.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv")
	for at := range p.Upwards(dir) {
		if folder := shell.Resolve(at, name); p.Exists(folder, "bin", program) {
			return folder
		}
	}
	return p.poetryEnvWith(dir, program)
}

// poetryEnvWith returns an environment that Poetry keeps for a project of this name and that has the program, or "".
func (p *Project) poetryEnvWith(dir, program string) string {
	type named struct{ Name string }
	manifest := Parse(p, filepath.Join(dir, "pyproject.toml"), FromTOML[struct {
		Project named
		Tool    struct{ Poetry named }
	}])
	if manifest == nil {
		return ""
	}
	name := strings.Join(list.WordsOf(strings.ToLower(cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name))), "-")
	cache := cmp.Or(p.Getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(p.userCache(), "pypoetry/virtualenvs"))
	for _, env := range p.List(cache) {
		if strings.HasPrefix(env, name+"-") && p.IsProgram(cache, env, "bin", program) {
			return filepath.Join(cache, env)
		}
	}
	return ""
}

// userCache is os.UserCacheDir for the asker.
func (p *Project) userCache() string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(p.Home, "Library/Caches")
	}
	return cmp.Or(p.Getenv("XDG_CACHE_HOME"), filepath.Join(p.Home, ".cache"))
}

// LocatePythonTool finds a tool in the project's environment, or else on PATH.
func LocatePythonTool(p *Project, c shell.Call) Location {
	program := c.Args[0]
	manager := p.pythonManager(c.Dir)
	found := Location{Command: program}
	if !p.IsIgnored(filepath.Join(c.Dir, "__pycache__/module.pyc")) && !list.Has("ruff pyright", program) {
		found.Env = []string{"PYTHONDONTWRITEBYTECODE=1"}
	}
	installed := ""
	if name := p.Getenv("UV_PROJECT_ENVIRONMENT"); name != "" && manager == "uv" && p.OnPath("uv") {
		if p.Exists(shell.Resolve(p.Nearest(c.Dir, "uv.lock"), name), "bin", program) {
			return found.through("uv run --no-sync "+program, c)
		}
	}
	if at := p.Nearest(c.Dir, ".venv/bin/"+program, "venv/bin/"+program); at != "" {
		installed = filepath.Join(at, p.First(at, ".venv/bin/"+program, "venv/bin/"+program))
	}
	remedy := map[string]string{"uv": "run `uv sync`", "poetry": "run `poetry install`"}[manager]
	notInstalled := program + " is not installed: " + cmp.Or(remedy, "install it in .venv, or add its folder to PATH")
	// A copy on PATH lacks the project's dependencies, unless an environment is active or nothing manages one.
	active := cmp.Or(p.Getenv("VIRTUAL_ENV"), p.Getenv("CONDA_PREFIX"))
	pathServes := p.OnPath(program) && (manager == "" || !p.OnPath(manager) || active != "")
	switch {
	case installed != "" && manager == "uv" && p.OnPath("uv") && strings.Contains(installed, "/.venv/"):
		found.Command = "uv run --no-sync " + program
	case installed != "":
		path, _ := filepath.Rel(c.Dir, installed)
		found.Command = shell.Quote(path)
	case manager == "poetry" && p.poetryEnvWith(c.Dir, program) != "":
		found.Command = "poetry run " + program
	case program == "python" && manager == "" && !p.OnPath(program) && p.OnPath("python3"):
		found.Command = "python3"
	case (c.Via == "uv" && p.OnPath("uv")) || (manager == "uv" && !pathServes):
		found.Command = "uv run --no-sync " + program
		found.Missing = notInstalled
	case (c.Via == "poetry" && active == "" && p.OnPath("poetry")) || (manager == "poetry" && !pathServes):
		found.Command = "poetry run " + program
		found.Missing = notInstalled
	case !pathServes:
		found.Missing = notInstalled
	}
	// A bare name would miss the project's environment, unless that is the active one.
	isActive := installed != "" && active != "" && disk.Contains(active, installed)
	if found.Command == program || found.Missing != "" || isActive {
		return found
	}
	return found.through(found.Command, c)
}

// through gives the command that reaches a tool in the project's environment, which a bare name misses.
func (l Location) through(command string, c shell.Call) Location {
	l.Command = command
	if c.Via == "" {
		l.Missing = c.Args[0] + " is in the project's environment, which is not active"
	}
	return l
}
