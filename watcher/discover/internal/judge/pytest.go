package judge

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// pytestDrops make pytest stay, or run only some tests.
const pytestDrops = `-f --looponfail --pdb --lf --last-failed --sw --stepwise --stepwise-skip --sw-skip
	--testmon --picked --suppress-tests-failed-exit-code`

func pytest() Tool {
	report := func(kind, keys, usual string) output {
		return output{when: "--cov-report=" + kind, keys: keys, usual: usual, off: "--no-cov", instead: "--no-cov"}
	}
	return Tool{
		name: "pytest,py.test", kind: Test, drops: pytestDrops, inspect: inspectPytest, moreArgs: pytestOptions,
		refuses: `--co --collect-only --setup-only --setup-plan --trace --inline-snapshot --force-regen --regen-all
			--record-mode --update-examples --accept --debug`,
		config: configuration{
			files: "pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc", flags: "-c --config-file",
			sections: "pytest coverage",
		},
		writes: []output{
			{
				when: "--cov", variable: "COVERAGE_FILE", keys: "data-file", usual: ".coverage",
				off: "--no-cov", instead: "--no-cov",
			},
			{flags: "--cov-report", after: ":", off: "--no-cov", instead: "--no-cov"},
			report("html", "directory", "htmlcov"),
			report("xml", "output", "coverage.xml"),
			report("json", "output", "coverage.json"),
			report("lcov", "output", "coverage.lcov"),
			report("annotate", "", "."),
			{flags: "--html --basetemp --report-log --result-log --json-report-file --alluredir --benchmark-json"},
			{flags: "--log-file", keys: "log-file", instead: "--log-file=/dev/null"},
			{usual: ".benchmarks", when: "--benchmark-autosave --benchmark-save"},
		},
	}
}

var iniOptions = lazy.Regexp(`(?m)^addopts\s*[=:](.*(?:\n+[ \t]+.*)*)`)

// pytestTable holds addopts, which is a string or a list of them.
type pytestTable struct {
	Addopts    any
	INIOptions *pytestTable `toml:"ini_options"`
}

func (p *pytestTable) words() (words []string) {
	if p == nil {
		return nil
	}
	switch value := p.Addopts.(type) {
	case string:
		words = shell.SplitWords(value)
	case []any:
		for _, item := range value {
			word, _ := item.(string)
			words = append(words, word)
		}
	}
	return append(words, p.INIOptions.words()...)
}

// addopts returns the arguments that pytest's configuration adds.
func (j *judging) addopts(w *Work) []string {
	for _, value := range argv.Values(w.Args, "-o --override-ini") {
		if text, found := strings.CutPrefix(value, "addopts="); found {
			return shell.SplitWords(text)
		}
	}
	for _, file := range j.configFiles(w) {
		var words []string
		if filepath.Ext(file.Path) == ".toml" {
			parsed := tree.Parse(j.Project, file.Path, tree.FromTOML[struct {
				Pytest *pytestTable
				Tool   struct{ Pytest *pytestTable }
			}])
			if parsed != nil {
				words = append(parsed.Pytest.words(), parsed.Tool.Pytest.words()...)
			}
		} else if match := iniOptions().FindStringSubmatch(file.Text); match != nil {
			words = shell.SplitWords(match[1])
		}
		if len(words) > 0 {
			return words
		}
	}
	return nil
}

func pytestOptions(j *judging, w *Work) []string {
	return append(j.addopts(w), shell.SplitWords(j.variable(w.Call, "PYTEST_ADDOPTS"))...)
}

func inspectPytest(j *judging, w *Work) {
	j.mendAddopts(w)
	setPythonPath(j, w)
}

// mendAddopts replaces addopts where they have a flag that would be dropped from a command.
func (j *judging) mendAddopts(w *Work) {
	options := &Work{Call: w.With(append([]string{"pytest"}, j.addopts(w)...)), Tool: w.Tool}
	count := len(options.Args)
	j.drop(options, commonDrops+" "+pytestDrops)
	for _, out := range []output{commonOutput, {flags: "--html --report-log"}} {
		if slices.ContainsFunc(out.namedBy(options.Args), func(path string) bool { return !j.MayWrite(w.Dir, path) }) {
			j.mendOutput(options, out)
		}
	}
	if len(options.Args) < count {
		j.add(w, "-o", "addopts="+strings.TrimSpace(j.Spell(options.Args[1:])))
	}
}

var unmeasured = shell.Cause{
	Text:   "its threshold of coverage is not checked, since git does not ignore what that writes",
	Remedy: "add .coverage and the reports to .gitignore",
}

// losesThreshold reports whether a call was mended to measure no coverage, though it fails for too little.
func (j *judging) losesThreshold(written shell.Call, w *Work) bool {
	if !slices.Contains(w.Args, "--no-cov") || slices.Contains(written.Args, "--no-cov") {
		return false
	}
	return hasCoverageThreshold(j.Project, w.With(slices.Concat(w.Args, j.configuredArgs(w))))
}

func hasCoverageThreshold(p *tree.Project, c shell.Call) bool {
	settings := p.Text(c.Dir, ".coveragerc", "pyproject.toml", "setup.cfg", "tox.ini")
	return argv.Find(c.Args, "--fail-under --cov-fail-under") != "" || strings.Contains(settings, "fail_under")
}
