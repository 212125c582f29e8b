package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

var pythonManifests = []string{
	"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini", "tox.ini",
	"requirements-dev.txt", "mypy.ini", "ruff.toml",
}

func python() *ecosystem {
	return &ecosystem{
		name: "python", manifests: pythonManifests, usual: usualPython, members: uvMembers,
		locate: locatePythonTool, needsService: pythonTestsNeedService,
		tools: []tool{
			{name: "uv run,poetry run,pdm run,pipenv run", follow: followPythonRunner},
			{name: "python,python3", follow: followPython},
			{name: "coverage run", follow: followCoveragePy},
			{name: "coverage report", follow: func(*trace, call) {}},
			{name: "mypy", kind: types, refuses: "--install-types", leaves: "--html-report: --junit-xml:"},
			{name: "pyright,basedpyright", kind: types, drops: "-w", refuses: "--createstub --writebaseline"},
			{name: "ty check", kind: types, drops: "-W", refuses: "--add-ignore"},
			{name: "ruff check", kind: lint, drops: "-w -e", refuses: "--add-noqa --diff", inspect: inspectRuff},
			{name: "ruff format", kind: lint, needs: "--check --diff"},
			{name: "black", kind: lint, needs: "--check"},
			{name: "isort", kind: lint, needs: "--check-only --check -c"},
			{name: "flake8", kind: lint},
			{name: "pylint", kind: lint},
			{name: "pytest,py.test", kind: test, drops: "-f --looponfail --pdb", inspect: inspectPytest,
				refuses: "--lf --last-failed --co --collect-only --testmon --trace " + pytestRewrites,
				leaves:  "--cov:.coverage --junitxml: --junit-xml:"},
		},
	}
}

const pytestRewrites = "--inline-snapshot --force-regen --regen-all --record-mode --update-examples"

type pyproject struct {
	Tool struct {
		Mypy, Pyright, Basedpyright, Ruff, Poetry, Pytest *struct{}
		UV                                                struct{ Workspace struct{ Members []string } }
	}
}

func (f *finder) pyprojectAt(dir string) *pyproject {
	return cmp.Or(parse(f, filepath.Join(dir, "pyproject.toml"), fromTOML[pyproject]), &pyproject{})
}

func uvMembers(f *finder, dir string) []string {
	return f.expandMembers(dir, f.pyprojectAt(dir).Tool.UV.Workspace.Members, "pyproject.toml")
}

// pythonRequirements returns the text in which a project's dependencies are named.
func (f *finder) pythonRequirements(dir string) string {
	return strings.ToLower(f.text(dir, append([]string{"requirements-test.txt"}, pythonManifests...)...))
}

func usualPython(f *finder, dir string) (entries []entry) {
	// offer takes the tool's table in pyproject.toml, or else the first of its own files, as the sign that it is used.
	offer := func(program, arguments string, table *struct{}, files ...string) {
		source := f.first(dir, files...)
		if table != nil {
			source = "pyproject.toml: tool." + program
		}
		if source != "" {
			line := locatePythonTool(f, call{dir: dir, args: []string{program}}).command + arguments
			entries = append(entries, entry{line: line, source: source})
		}
	}
	holding := func(text string, names ...string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !mentions(f.text(dir, name), text) })
	}
	tools := f.pyprojectAt(dir).Tool
	requirements := []string{"pyproject.toml", "requirements-dev.txt", "requirements.txt"}
	offer("mypy", f.mypyTargets(dir), tools.Mypy, append(holding("[mypy]", "setup.cfg"), "mypy.ini", ".mypy.ini")...)
	switch {
	case tools.Basedpyright != nil:
		offer("basedpyright", "", tools.Basedpyright)
	case entries == nil || mentions(f.pythonRequirements(dir), `"pyright pyright= pyright>`):
		offer("pyright", "", tools.Pyright, "pyrightconfig.json")
	}
	if entries == nil {
		offer("mypy", f.mypyTargets(dir), nil, holding(`"mypy" "mypy> "mypy= mypy==`, requirements...)...)
	}
	ruffFiles := append([]string{"ruff.toml", ".ruff.toml"}, holding(`"ruff" "ruff> "ruff= ruff==`, requirements...)...)
	offer("ruff", " check --no-fix .", tools.Ruff, ruffFiles...)
	if tools.Ruff == nil && f.first(dir, ruffFiles...) == "" {
		offer("flake8", "", nil, append(holding("[flake8]", "setup.cfg", "tox.ini"), ".flake8")...)
	}
	switch {
	case !f.holds(dir, isPythonTest) && !mentions(f.pythonRequirements(dir), "python_files doctest-modules"):
	case f.Exists(dir, "manage.py") && !mentions(f.pythonRequirements(dir), "pytest"):
		// Django's own runner creates a database.
	default:
		offer("pytest", f.pytestOmissions(dir), tools.Pytest, append([]string{"pytest.ini"}, pythonManifests...)...)
	}
	return entries
}

// pytestOmissions leaves out benchmarks, examples and end-to-end tests, unless the project says where its tests are.
func (f *finder) pytestOmissions(dir string) (flags string) {
	if strings.Contains(f.pythonRequirements(dir), "testpaths") {
		return ""
	}
	for _, name := range strings.Fields("bench benchmarks examples e2e tests/e2e") {
		if f.IsFolder(dir, name) && f.holds(filepath.Join(dir, name), isPythonTest) {
			flags += " --ignore=" + name
		}
	}
	return flags
}

func isPythonTest(name string) bool {
	return strings.HasSuffix(name, "_test.py") || strings.HasPrefix(name, "test_") && strings.HasSuffix(name, ".py")
}

// mypyTargets names what to check, unless the configuration does. All of . would take in
// examples and scripts that a project does not hold to mypy.
func (f *finder) mypyTargets(dir string) (targets string) {
	inSection := false
	for line := range strings.Lines(f.text(dir, "mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")) {
		key, _, _ := strings.Cut(line, "=")
		if key = strings.TrimSpace(key); strings.HasPrefix(line, "[") {
			inSection = key == "[mypy]" || key == "[tool.mypy]"
		} else if inSection && inList("files packages modules", key) {
			return ""
		}
	}
	if f.IsFolder(dir, "src") {
		return " src"
	}
	for _, sub := range f.subfolders(dir) {
		if name := filepath.Base(sub); !isSideFolder(name) && f.Exists(sub, "__init__.py") {
			targets += " " + quote(name)
		}
	}
	return cmp.Or(targets, " .")
}

func inspectRuff(t *trace, w *work) {
	config := flagValue(w.args, "--config")
	config += "\n" + t.text(w.dir, config)
	for dir := range t.upwards(w.dir) {
		config += t.text(dir, "ruff.toml", ".ruff.toml", "pyproject.toml")
	}
	// A file that the configuration extends could turn fixing on.
	mayFix := t.setsFix(config) || strings.Contains(strings.ReplaceAll(config, " ", ""), "\nextend=")
	if mayFix && !slices.Contains(w.args, "--no-fix") {
		t.add(w, "--no-fix")
	}
	if strings.Contains(config, "fix-only") && !slices.Contains(w.args, "--no-fix-only") {
		t.add(w, "--no-fix-only")
	}
}

func inspectPytest(t *trace, w *work) {
	config := t.text(w.dir, "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
	_, options, _ := strings.Cut(config, "\naddopts")
	options, _, _ = strings.Cut(options, "\n[")
	options, _, _ = strings.Cut(options, "\n\n")
	if mentions(options, "--looponfail --snapshot-update --force-regen --inline-snapshot=fix") {
		t.refuse("pytest's addopts make it stay or rewrite files")
	}
	if mentions(options, "--cov") && !t.mayWrite(w.dir+"/.coverage") && !slices.Contains(w.args, "--no-cov") {
		t.add(w, "--no-cov")
	}
	// Without this, pytest imports no copy of the project, or one that was installed earlier.
	if !strings.Contains(config, "pythonpath") && t.Getenv("PYTHONPATH") == "" && w.via != "uv" && w.via != "poetry" {
		if t.IsFolder(w.dir, "src") {
			t.setEnv("PYTHONPATH=src:.")
		} else {
			t.setEnv("PYTHONPATH=.")
		}
	}
}

func pythonTestsNeedService(f *finder, dir string) bool {
	requirements := f.pythonRequirements(dir) + f.textOfParts(dir, "pyproject.toml")
	return mentions(requirements, "testcontainers pytest-docker pytest-playwright pytest-selenium pytest-postgresql") ||
		mentions(requirements, "psycopg asyncpg mysqlclient pymysql pymongo") &&
			(f.hasComposeFile(dir) || f.Exists(dir, "manage.py"))
}
