package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

var pythonManifests = []string{
	"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini", "tox.ini",
	"requirements-dev.txt", "mypy.ini", "ruff.toml", "manage.py", "pytest.toml", "noxfile.py",
}

var pytestFiles = []string{"pytest.ini", "pytest.toml", ".pytest.ini", ".pytest.toml"}

func python() *ecosystem {
	return &ecosystem{
		name: "python", manifests: pythonManifests, usual: usualPython, members: uvMembers,
		locate: locatePythonTool, needsService: pythonTestsNeedService, mayNeedService: (*finder).mayUseDatabase,
		tools: []tool{
			{name: "uv run,poetry run,pdm run,pipenv run", follow: followPythonRunner},
			{name: "python,python3", follow: followPython},
			{name: "coverage run", follow: followCoveragePy},
			{name: "coverage report", follow: followCoverageReport},
			{name: "uvx,uv tool run,pipx run", follow: followFetchedTool},
			{name: "django-admin", follow: followDjangoAdmin},
			{name: "mypy", kind: types, drops: "--install-types --non-interactive", inspect: inspectMypy,
				config: configuration{files: "mypy.ini .mypy.ini", flags: "--config-file", sections: "mypy"},
				writes: []output{{
					flags: `--html-report --txt-report --xml-report --cobertura-xml-report --linecount-report --lineprecision-report
						--linecoverage-report --any-exprs-report --xslt-html-report --xslt-txt-report`,
					keys: "html-report txt-report xml-report linecount-report lineprecision-report any-exprs-report junit-xml",
				}}},
			{name: "pyright,basedpyright", kind: types, drops: "-w", refuses: "--createstub --writebaseline",
				inspect: inspectPyright},
			{name: "ty check", kind: types, drops: "-W", refuses: "--add-ignore"},
			{name: "ruff check", kind: lint, drops: "-w -e", refuses: "--add-noqa --diff", inspect: inspectRuff,
				writes: []output{{flags: "-o", variable: "RUFF_OUTPUT_FILE"}}},
			{name: "ruff format", kind: lint, needs: "--check --diff", formats: &formatter{}},
			{name: "black", kind: lint, needs: "--check", formats: &formatter{}},
			{name: "isort", kind: lint, needs: "--check-only --check -c", formats: &formatter{}},
			{name: "pyflakes", kind: lint},
			{name: "pycodestyle", kind: lint},
			{name: "pydocstyle", kind: lint},
			{name: "flake8", kind: lint, forbids: "exit-zero:true exit_zero:true", writes: []output{{keys: "output-file"}},
				config: configuration{files: ".flake8", flags: "--config", sections: "flake8"}},
			{name: "pylint", kind: lint, forbids: "exit-zero:true exit-zero:yes exit-zero:y",
				config: configuration{files: "pylintrc .pylintrc", flags: "--rcfile", sections: "pylint"},
				writes: []output{{flags: "--output"}, {flags: "-f --output-format", after: ":"}}},
			pytest(),
		},
	}
}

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
	if others, lacksPytest := f.usualPythonTests(dir); lacksPytest {
		return append(entries, others...)
	}
	if f.holds(dir, isPythonTest) || mentions(f.pythonRequirements(dir), "python_files doctest-modules") {
		offer("pytest", f.pytestOmissions(dir), tools.Pytest, slices.Concat(pytestFiles, pythonManifests)...)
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
			targets += " " + Quote(name)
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
	mayFix := fixSetting().MatchString(config) || strings.Contains(strings.ReplaceAll(config, " ", ""), "\nextend=")
	if mayFix && !slices.Contains(w.args, "--no-fix") {
		t.add(w, "--no-fix")
	}
	if strings.Contains(config, "fix-only") && !slices.Contains(w.args, "--no-fix-only") {
		t.add(w, "--no-fix-only")
	}
}

// inspectMypy keeps mypy from running pip.
func inspectMypy(t *trace, w *work) {
	own := t.text(t.home, ".mypy.ini", ".config/mypy/config")
	settings := settingsOf(append(t.configFiles(w), configFile{text: own}))
	if mentions(settings, "install_types install-types") && !slices.Contains(w.args, "--no-install-types") {
		// mypy refuses non_interactive by itself.
		t.add(w, "--no-install-types", "--interactive")
	}
}

// inspectPyright judges the file of known errors, from which basedpyright removes those that are mended.
func inspectPyright(t *trace, w *work) {
	const baseline = ".basedpyright/baseline.json"
	if w.args[0] == "basedpyright" && t.Exists(w.dir, baseline) && !t.mayWrite(w.dir, baseline) {
		// In CI it leaves the file as it is.
		t.force(w, "CI=true")
	}
}

func pythonTestsNeedService(f *finder, dir string) bool {
	requirements := f.pythonRequirements(dir) + f.textOfParts(dir, "pyproject.toml")
	return mentions(requirements, "testcontainers pytest-docker pytest-playwright pytest-selenium pytest-postgresql")
}
