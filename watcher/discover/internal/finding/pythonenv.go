package finding

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

// pythonManager returns "uv", "poetry" or "".
func (f *finder) pythonManager(dir string) string {
	switch {
	case f.nearest(dir, "uv.lock") != "":
		return "uv"
	case f.Exists(dir, "poetry.lock") || f.pyprojectAt(dir).Tool.Poetry != nil:
		return "poetry"
	}
	return ""
}

// virtualenvWith returns the project's environment that has the program, or "".
func (f *finder) virtualenvWith(dir, program string) string {
	name := cmp.Or(f.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv")
	for at := range f.upwards(dir) {
		if folder := resolve(at, name); f.Exists(folder, "bin", program) {
			return folder
		}
	}
	return f.poetryEnvWith(dir, program)
}

// poetryEnvWith returns an environment that Poetry keeps for a project of this name and that has the program, or "".
func (f *finder) poetryEnvWith(dir, program string) string {
	type named struct{ Name string }
	manifest := parse(f, filepath.Join(dir, "pyproject.toml"), fromTOML[struct {
		Project named
		Tool    struct{ Poetry named }
	}])
	if manifest == nil {
		return ""
	}
	name := strings.Join(wordsOf(strings.ToLower(cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name))), "-")
	cache := cmp.Or(f.Getenv("POETRY_VIRTUALENVS_PATH"), filepath.Join(f.userCache(), "pypoetry/virtualenvs"))
	for _, env := range f.List(cache) {
		if strings.HasPrefix(env, name+"-") && f.IsProgram(cache, env, "bin", program) {
			return filepath.Join(cache, env)
		}
	}
	return ""
}

// userCache is os.UserCacheDir for the asker.
func (f *finder) userCache() string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(f.home, "Library/Caches")
	}
	return cmp.Or(f.Getenv("XDG_CACHE_HOME"), filepath.Join(f.home, ".cache"))
}

func locatePythonTool(f *finder, c call) location {
	program, manager := c.args[0], f.pythonManager(c.dir)
	found := location{command: program}
	if !f.isIgnored(filepath.Join(c.dir, "__pycache__/module.pyc")) && !inList("ruff pyright", program) {
		found.env = []string{"PYTHONDONTWRITEBYTECODE=1"}
	}
	installed := ""
	if name := f.Getenv("UV_PROJECT_ENVIRONMENT"); name != "" && manager == "uv" && f.OnPath("uv") {
		if f.Exists(resolve(f.nearest(c.dir, "uv.lock"), name), "bin", program) {
			return found.through("uv run --no-sync "+program, c)
		}
	}
	if at := f.nearest(c.dir, ".venv/bin/"+program, "venv/bin/"+program); at != "" {
		installed = filepath.Join(at, f.first(at, ".venv/bin/"+program, "venv/bin/"+program))
	}
	remedy := map[string]string{"uv": "run `uv sync`", "poetry": "run `poetry install`"}[manager]
	notInstalled := program + " is not installed: " + cmp.Or(remedy, "install it in .venv, or add its folder to PATH")
	// A copy on PATH lacks the project's dependencies, unless an environment is active or nothing manages one.
	active := cmp.Or(f.Getenv("VIRTUAL_ENV"), f.Getenv("CONDA_PREFIX"))
	pathServes := f.OnPath(program) && (manager == "" || !f.OnPath(manager) || active != "")
	switch {
	case installed != "" && manager == "uv" && f.OnPath("uv") && strings.Contains(installed, "/.venv/"):
		found.command = "uv run --no-sync " + program
	case installed != "":
		path, _ := filepath.Rel(c.dir, installed)
		found.command = Quote(path)
	case manager == "poetry" && f.poetryEnvWith(c.dir, program) != "":
		found.command = "poetry run " + program
	case program == "python" && manager == "" && !f.OnPath(program) && f.OnPath("python3"):
		found.command = "python3"
	case (c.via == "uv" && f.OnPath("uv")) || (manager == "uv" && !pathServes):
		found.command, found.missing = "uv run --no-sync "+program, notInstalled
	case (c.via == "poetry" && active == "" && f.OnPath("poetry")) || (manager == "poetry" && !pathServes):
		found.command, found.missing = "poetry run "+program, notInstalled
	case !pathServes:
		found.missing = notInstalled
	}
	// A bare name would miss the project's environment, unless that is the active one.
	isActive := installed != "" && active != "" && disk.Contains(active, installed)
	if found.command == program || found.missing != "" || isActive {
		return found
	}
	return found.through(found.command, c)
}

// through gives the command that reaches a tool in the project's environment, which a bare name misses.
func (l location) through(command string, c call) location {
	l.command = command
	if c.via == "" {
		l.missing = c.args[0] + " is in the project's environment, which is not active"
	}
	return l
}

func followPythonRunner(t *trace, c call) {
	const valued = "--group --extra --package --only-group"
	flags, rest := cutFlags(c.args[2:], valued+" -p --python --with")
	t.onlyFlags(c.args[0], flags, valued+` --no-sync --frozen --locked --offline --dev --all-extras --all-groups -q
--no-dev --no-default-groups`)
	if c.via = c.args[0]; c.via == "uv" && !slices.Contains(flags, "--no-sync") {
		t.setEnv("UV_NO_SYNC=1")
	} else if c.via != "uv" && c.via != "poetry" {
		// These make an environment where there is none. The command inside may still serve.
		t.refuse("%s run may install", c.via)
	}
	t.require(t.notOnPath(c.via))
	t.run(c.with(rest))
}

// moduleFlag matches -m, also after other letters, as in -Im.
var moduleFlag = lazyPattern(`^-[bBEIOsSuP]*m$`)

func followPython(t *trace, c call) {
	flags, rest := cutFlags(c.args[1:], "-W -X")
	words := len(c.args) - len(rest) + 1
	runsModule := len(flags) > 0 && moduleFlag().MatchString(flags[len(flags)-1])
	switch {
	case len(rest) == 0 || slices.Contains(flags, "-c"):
		t.refuseFor(notKnown)
		return
	case (runsModule && rest[0] == "django") || (!runsModule && filepath.Base(rest[0]) == "manage.py"):
		t.followDjango(c, words)
		return
	case !runsModule:
		t.refuseFor(notKnown)
		return
	case rest[0] == "unittest":
		t.use(t.pythonCommand(tool{kind: test, inspect: setPythonPath}, "unittest", c.args[:words]), c)
		return
	}
	// A part that stands alone keeps what turns warnings into errors.
	if filters := flagValues(append([]string{"python"}, flags...), "-W"); len(filters) > 0 {
		t.assign(&c, "PYTHONWARNINGS="+strings.Join(filters, ","))
	}
	rest = append([]string{strings.ReplaceAll(rest[0], "_", "-")}, rest[1:]...)
	if strings.Contains(c.args[0], "/") {
		rest = append([]string{filepath.Dir(c.args[0]) + "/" + rest[0]}, rest[1:]...)
	} else if c.via == "" {
		t.require(t.notOnPath(c.args[0]))
	}
	t.run(c.with(rest))
}

func followCoveragePy(t *trace, c call) {
	t.judgeOutputs(&work{call: c, tool: &tool{
		config: configuration{files: ".coveragerc", flags: "--rcfile", sections: "coverage"},
		writes: []output{{flags: "--data-file", variable: "COVERAGE_FILE", keys: "data-file", usual: ".coverage"}},
	}})
	t.calls++
	t.require(locatePythonTool(t.finder, c).missing)
	t.measures = true
	flags, rest := cutFlags(c.args[2:], "--source --rcfile --data-file --include --omit --context --concurrency")
	if slices.Contains(flags, "-m") {
		rest = append([]string{"-m"}, rest...)
	}
	followPython(t, c.with(append([]string{"python3"}, rest...)))
}

// followCoverageReport names a threshold that would be judged on the data of another command.
func followCoverageReport(t *trace, c call) {
	settings := t.text(c.dir, ".coveragerc", "pyproject.toml", "setup.cfg", "tox.ini")
	hasThreshold := findFlag(c.args, "--fail-under") != "" || strings.Contains(settings, "fail_under")
	if hasThreshold && t.followsCI && (!t.measures || t.mended) {
		why := cause{text: "it judges the coverage that another step measures"}
		t.refuseFor(why)
		t.steps = append(t.steps, step{work: work{call: c}, written: c.args, cause: why})
	}
}
