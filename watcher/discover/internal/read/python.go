package read

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

var pytestFiles = []string{"pytest.ini", "pytest.toml", ".pytest.ini", ".pytest.toml"}

func usualPython(r *Reader, dir string) (entries []Entry) {
	// offer takes the tool's table in pyproject.toml, or else the first of its own files, as the sign that it is used.
	offer := func(program, arguments string, table *struct{}, files ...string) {
		source := r.First(dir, files...)
		if table != nil {
			source = "pyproject.toml: tool." + program
		}
		if source != "" {
			line := tree.LocatePythonTool(r.Project, shell.Call{Dir: dir, Args: []string{program}}).Command + arguments
			entries = append(entries, Entry{Line: line, Source: source})
		}
	}
	holding := func(text string, names ...string) []string {
		lacksText := func(name string) bool { return !list.Mentions(r.Text(dir, name), text) }
		return slices.DeleteFunc(slices.Clone(names), lacksText)
	}
	tools := r.PyprojectAt(dir).Tool
	requirements := []string{"pyproject.toml", "requirements-dev.txt", "requirements.txt"}
	offer("mypy", r.mypyTargets(dir), tools.Mypy, append(holding("[mypy]", "setup.cfg"), "mypy.ini", ".mypy.ini")...)
	switch {
	case tools.Basedpyright != nil:
		offer("basedpyright", "", tools.Basedpyright)
	case entries == nil || list.Mentions(r.PythonRequirements(dir), `"pyright pyright= pyright>`):
		offer("pyright", "", tools.Pyright, "pyrightconfig.json")
	}
	if entries == nil {
		offer("mypy", r.mypyTargets(dir), nil, holding(`"mypy" "mypy> "mypy= mypy==`, requirements...)...)
	}
	ruffFiles := append([]string{"ruff.toml", ".ruff.toml"}, holding(`"ruff" "ruff> "ruff= ruff==`, requirements...)...)
	offer("ruff", " check --no-fix .", tools.Ruff, ruffFiles...)
	if tools.Ruff == nil && r.First(dir, ruffFiles...) == "" {
		offer("flake8", "", nil, append(holding("[flake8]", "setup.cfg", "tox.ini"), ".flake8")...)
	}
	if others, lacksPytest := r.usualPythonTests(dir); lacksPytest {
		return append(entries, others...)
	}
	if r.Holds(dir, isPythonTest) || list.Mentions(r.PythonRequirements(dir), "python_files doctest-modules") {
		offer("pytest", r.pytestOmissions(dir), tools.Pytest, slices.Concat(pytestFiles, tree.PythonManifests)...)
	}
	return entries
}

// pytestOmissions leaves out benchmarks, examples and end-to-end tests, unless the project says where its tests are.
func (r *Reader) pytestOmissions(dir string) (flags string) {
	if strings.Contains(r.PythonRequirements(dir), "testpaths") {
		return ""
	}
	for _, name := range strings.Fields("bench benchmarks examples e2e tests/e2e") {
		if r.IsFolder(dir, name) && r.Holds(filepath.Join(dir, name), isPythonTest) {
			flags += " --ignore=" + name
		}
	}
	return flags
}

func isPythonTest(name string) bool {
	return strings.HasSuffix(name, "_test.py") || (strings.HasPrefix(name, "test_") && strings.HasSuffix(name, ".py"))
}

// mypyTargets names what to check, unless the configuration does. All of . would take in
// examples and scripts that a project does not hold to mypy.
func (r *Reader) mypyTargets(dir string) (targets string) {
	inSection := false
	for line := range strings.Lines(r.Text(dir, "mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")) {
		key, _, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		if strings.HasPrefix(line, "[") {
			inSection = key == "[mypy]" || key == "[tool.mypy]"
		} else if inSection && list.Has("files packages modules", key) {
			return ""
		}
	}
	if r.IsFolder(dir, "src") {
		return " src"
	}
	for _, sub := range r.Subfolders(dir) {
		if name := filepath.Base(sub); !tree.IsSideFolder(name) && r.Exists(sub, "__init__.py") {
			targets += " " + shell.Quote(name)
		}
	}
	return cmp.Or(targets, " .")
}

// usualPythonTests returns Django's runner or unittest where the project has no pytest, and whether it has none.
func (r *Reader) usualPythonTests(dir string) (entries []Entry, lacksPytest bool) {
	if list.Mentions(r.PythonRequirements(dir), "pytest") || r.First(dir, pytestFiles...) != "" ||
		r.Exists(dir, "conftest.py") {
		return nil, false
	}
	python := tree.LocatePythonTool(r.Project, shell.Call{Dir: dir, Args: []string{"python"}}).Command
	isTest := func(path string) bool {
		name := filepath.Base(path)
		return strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py")
	}
	if r.Exists(dir, "manage.py") {
		if r.Holds(dir, isTest) {
			entries = []Entry{{Line: python + " manage.py test", Source: "manage.py"}}
		}
		return entries, true
	}
	usesUnittest := func(text string) bool { return list.Mentions(text, "TestCase") }
	needsPytest := func(text string) bool {
		return list.Mentions(text, "pytest") || strings.Contains("\n"+text, "\ndef test")
	}
	pytest := shell.Call{Dir: dir, Args: []string{"pytest"}, Via: "venv"}
	hasPytest := tree.LocatePythonTool(r.Project, pytest).Missing == ""
	if hasPytest || !r.HoldsText(dir, isTest, usesUnittest) || r.HoldsText(dir, isTest, needsPytest) {
		return nil, false
	}
	line := python + " -m unittest discover"
	// unittest looks only in packages, unless it starts in the folder.
	if folder := r.First(dir, "tests", "test"); r.IsFolder(dir, folder) && folder != "" &&
		!r.Exists(dir, folder, "__init__.py") {
		line += " -s " + folder
	}
	return []Entry{{Line: line, Source: r.First(dir, tree.PythonManifests...)}}, true
}
