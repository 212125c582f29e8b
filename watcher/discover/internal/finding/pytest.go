package finding

import (
	"path/filepath"
	"slices"
	"strings"
)

// pytestDrops make pytest stay, or run only some tests.
const pytestDrops = `-f --looponfail --pdb --lf --last-failed --sw --stepwise --stepwise-skip --sw-skip
	--testmon --picked --suppress-tests-failed-exit-code`

func pytest() tool {
	report := func(kind, keys, usual string) output {
		return output{when: "--cov-report=" + kind, keys: keys, usual: usual, off: "--no-cov", instead: "--no-cov"}
	}
	return tool{
		name: "pytest,py.test", kind: test, drops: pytestDrops, inspect: inspectPytest, moreArgs: pytestOptions,
		refuses: `--co --collect-only --setup-only --setup-plan --trace --inline-snapshot --force-regen --regen-all
			--record-mode --update-examples --accept`,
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

var iniOptions = lazyPattern(`(?m)^addopts\s*[=:](.*(?:\n+[ \t]+.*)*)`)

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
		words = splitWords(value)
	case []any:
		for _, item := range value {
			word, _ := item.(string)
			words = append(words, word)
		}
	}
	return append(words, p.INIOptions.words()...)
}

// addopts returns the arguments that pytest's configuration adds.
func (t *trace) addopts(w *work) []string {
	for _, value := range flagValues(w.args, "-o --override-ini") {
		if text, found := strings.CutPrefix(value, "addopts="); found {
			return splitWords(text)
		}
	}
	for _, file := range t.configFiles(w) {
		var words []string
		if filepath.Ext(file.path) == ".toml" {
			parsed := parse(t.finder, file.path, fromTOML[struct {
				Pytest *pytestTable
				Tool   struct{ Pytest *pytestTable }
			}])
			if parsed != nil {
				words = append(parsed.Pytest.words(), parsed.Tool.Pytest.words()...)
			}
		} else if match := iniOptions().FindStringSubmatch(file.text); match != nil {
			words = splitWords(match[1])
		}
		if len(words) > 0 {
			return words
		}
	}
	return nil
}

func pytestOptions(t *trace, w *work) []string {
	return append(t.addopts(w), splitWords(t.variable(w.call, "PYTEST_ADDOPTS"))...)
}

func inspectPytest(t *trace, w *work) {
	t.mendAddopts(w)
	setPythonPath(t, w)
}

// mendAddopts replaces addopts where they have a flag that would be dropped from a command.
func (t *trace) mendAddopts(w *work) {
	options := &work{call: w.with(append([]string{"pytest"}, t.addopts(w)...)), tool: w.tool}
	count := len(options.args)
	t.drop(options, commonDrops+" "+pytestDrops)
	for _, out := range []output{commonOutput, {flags: "--html --report-log"}} {
		if slices.ContainsFunc(out.namedBy(options.args), func(path string) bool { return !t.mayWrite(w.dir, path) }) {
			t.mendOutput(options, out)
		}
	}
	if len(options.args) < count {
		t.add(w, "-o", "addopts="+strings.TrimSpace(t.spell(options.args[1:])))
	}
}
