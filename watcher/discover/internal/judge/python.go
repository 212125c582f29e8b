package judge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

func pythonTools() []Tool {
	return []Tool{
		{name: "mypy", kind: Types, drops: "--install-types --non-interactive", inspect: inspectMypy,
			config: configuration{files: "mypy.ini .mypy.ini", flags: "--config-file", sections: "mypy"},
			writes: []output{{
				flags: `--html-report --txt-report --xml-report --cobertura-xml-report --linecount-report --lineprecision-report
						--linecoverage-report --any-exprs-report --xslt-html-report --xslt-txt-report`,
				keys: "html-report txt-report xml-report linecount-report lineprecision-report any-exprs-report junit-xml",
			}}},
		{name: "pyright,basedpyright", kind: Types, drops: "-w", refuses: "--createstub --writebaseline",
			inspect: inspectPyright},
		{name: "ty check", kind: Types, drops: "-W", refuses: "--add-ignore"},
		{name: "ruff check", kind: Lint, drops: "-w -e", refuses: "--add-noqa --diff", inspect: inspectRuff,
			writes: []output{{flags: "-o", variable: "RUFF_OUTPUT_FILE"}}},
		{name: "ruff format", kind: Lint, needs: "--check --diff", formats: &formatter{}},
		{name: "black", kind: Lint, needs: "--check", formats: &formatter{}},
		{name: "isort", kind: Lint, needs: "--check-only --check -c", formats: &formatter{}},
		{name: "pyflakes", kind: Lint},
		{name: "pycodestyle", kind: Lint},
		{name: "pydocstyle", kind: Lint},
		{name: "flake8", kind: Lint, forbids: "exit-zero:true exit_zero:true", writes: []output{{keys: "output-file"}},
			config: configuration{files: ".flake8", flags: "--config", sections: "flake8"}},
		{name: "pylint", kind: Lint, forbids: "exit-zero:true exit-zero:yes exit-zero:y",
			config: configuration{files: "pylintrc .pylintrc", flags: "--rcfile", sections: "pylint"},
			writes: []output{{flags: "--output --import-graph --ext-import-graph --int-import-graph"},
				{flags: "-f --output-format", after: ":"}}},
		pytest(),
		sphinx(),
		mkdocs(),
	}
}

func inspectRuff(j *judging, w *Work) {
	config := argv.Value(w.Args, "--config")
	config += "\n" + j.Text(w.Dir, config)
	for dir := range j.Upwards(w.Dir) {
		config += j.Text(dir, "ruff.toml", ".ruff.toml", "pyproject.toml")
	}
	// A file that the configuration extends could turn fixing on.
	mayFix := fixSetting().MatchString(config) || strings.Contains(strings.ReplaceAll(config, " ", ""), "\nextend=")
	if mayFix && !slices.Contains(w.Args, "--no-fix") {
		j.add(w, "--no-fix")
	}
	if strings.Contains(config, "fix-only") && !slices.Contains(w.Args, "--no-fix-only") {
		j.add(w, "--no-fix-only")
	}
}

// inspectMypy keeps mypy from running pip.
func inspectMypy(j *judging, w *Work) {
	own := j.Text(j.Home, ".mypy.ini", ".config/mypy/config")
	settings := tree.SettingsOf(append(j.configFiles(w), tree.ConfigFile{Text: own}))
	if list.Mentions(settings, "install_types install-types") && !slices.Contains(w.Args, "--no-install-types") {
		// mypy refuses non_interactive by itself.
		j.add(w, "--no-install-types", "--interactive")
	}
}

func inspectPyright(j *judging, w *Work) {
	// pyright finds packages through the Python on PATH, and not through the environment in which it lies.
	program := cmp.Or(w.byPath, j.Locate(tree.Python, w.Call).Command)
	python := filepath.Join(filepath.Dir(program), "python")
	isNamed := argv.Find(w.Args, "--pythonpath --venvpath -v") != ""
	if strings.Contains(program, "/") && w.Args[0] == "pyright" && !isNamed && j.Exists(w.Dir, python) {
		j.add(w, "--pythonpath", python)
	}
	// basedpyright removes the errors that are mended from its file of known ones.
	const baseline = ".basedpyright/baseline.json"
	if w.Args[0] == "basedpyright" && j.Exists(w.Dir, baseline) && !j.MayWrite(w.Dir, baseline) {
		// In CI it leaves the file as it is.
		j.force(w, "CI=true")
	}
}

// setPythonPath has tests import the sources. They would else find no copy of the project, or one installed earlier.
func setPythonPath(j *judging, w *Work) {
	_, isGiven := w.Env.Lookup("PYTHONPATH")
	isSet := isGiven || strings.Contains(tree.SettingsOf(j.configFiles(w)), "pythonpath") || j.Getenv("PYTHONPATH") != ""
	switch {
	case isSet || w.Via == "uv" || w.Via == "poetry":
	case j.IsFolder(w.Dir, "src"):
		j.setEnv("PYTHONPATH=src:.")
	default:
		j.setEnv("PYTHONPATH=.")
	}
}
