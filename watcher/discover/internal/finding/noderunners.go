package finding

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

var nodeWrites = []output{
	{flags: "--test-reporter-destination --redirect-warnings --test-rerun-failures"},
	{variable: "NODE_V8_COVERAGE"},
	{usual: "*.cpuprofile", when: "--cpu-prof"},
}

// followNode takes node's test runner, a test file, or a tool that is named by its path.
func followNode(t *trace, c call) {
	const valued = "-r --require --import --loader --experimental-loader -C --conditions --test-reporter " +
		"--test-reporter-destination"
	flags, rest := cutFlags(c.args[1:], valued)
	switch {
	case findFlag(flags, "-e --eval -p --print -i --watch-path") != "":
		t.refuse("%s %s is not known to be safe", c.args[0], flags[0])
	case slices.Contains(flags, "--run") && len(rest) > 0:
		if !t.runScript(c, rest[0], rest[1:]) {
			t.refuse("there is no script %s", rest[0])
		}
	case len(rest) > 0 && strings.Contains(rest[0], "node_modules/"):
		// The flags go to NODE_OPTIONS so that the tool's command can stand alone.
		if len(flags) > 0 {
			t.assign(&c, "NODE_OPTIONS="+strings.Join(flags, " "))
		}
		t.run(c.with(append([]string{strings.TrimSuffix(filepath.Base(rest[0]), ".js")}, rest[1:]...)))
	case slices.Contains(flags, "--test") || len(rest) == 1 && isTestFile(rest[0]):
		t.use(t.builtInTest(c.args[0], tool{writes: nodeWrites}), c)
	default:
		t.refuseFor(notKnown)
	}
}

// isTestFile reports whether a path is named as a test is, and not as a script that prepares one.
func isTestFile(path string) bool {
	words := wordsOf(path)
	return hasAny(words, "test tests spec") && !hasAny(words, otherWords+" scripts script bin tools server build")
}

func followRunAll(t *trace, c call) {
	for _, pattern := range operands(c.args[1:], "--max-parallel --npm-path") {
		words := strings.Fields(pattern)
		found := false
		for _, name := range slices.Sorted(maps.Keys(t.packageAt(c.dir).Scripts)) {
			if len(words) > 0 && matchesGlob(strings.ReplaceAll(words[0], ":", "/"), strings.ReplaceAll(name, ":", "/")) {
				found = t.runScript(c, name, words[1:])
			}
		}
		if !found {
			t.refuse("there is no script %s", pattern)
		}
	}
	t.onlyFlags(c.args[0], c.args, `-s -p -l -c -n --serial --sequential --parallel --print-label --print-name --silent
		--continue-on-error --aggregate-output --max-parallel`)
	t.require(locateNodeTool(t.finder, c).missing)
}

func followConcurrently(t *trace, c call) {
	const valued = "-n --names -c --prefix-colors -p --prefix -m --max-processes"
	t.onlyFlags(c.args[0], c.args, valued+" -g --group -r --raw --kill-others-on-fail --timings")
	for _, line := range operands(c.args[1:], valued) {
		manager, script, isShort := strings.Cut(line, ":")
		if isShort && inList("npm pnpm yarn bun", manager) {
			followRunAll(t, c.with([]string{c.args[0], script}))
		} else {
			t.shell(c.with(nil), line)
		}
	}
}

// coverageTool describes what c8 or nyc writes beside running a command.
func coverageTool(name string) *tool {
	data := output{flags: "-t --temp-dir --temp-directory", keys: "temp-dir temp-directory"}
	if name == "nyc" {
		data.usual = ".nyc_output"
	}
	return &tool{
		config: configuration{
			files: "." + name + "rc .nycrc nyc.config.", flags: "-c --config --nycrc-path", sections: name, base: "--cwd",
		},
		writes: []output{data, {flags: "-o --report-dir --reports-dir", keys: "report-dir reports-dir", usual: "coverage"}},
	}
}

func followCoverage(t *trace, c call) {
	flags, rest := cutFlags(c.args[1:], `-r --reporter -x --exclude -n --include --lines --branches --functions
		--statements --require -e --extension -o --report-dir --reports-dir -t --temp-dir --temp-directory -c --config
		--nycrc-path --cwd --src`)
	onlyReports := len(rest) > 0 && inList("report check-coverage", rest[0])
	own := c.args[:1+len(flags)]
	if onlyReports {
		own = c.args
	}
	t.judgeOutputs(&work{call: c.with(own), tool: coverageTool(filepath.Base(c.args[0]))})
	t.require(locateNodeTool(t.finder, c).missing)
	t.calls++
	if !onlyReports {
		t.run(c.with(rest))
	}
}

func followDotenv(t *trace, c call) {
	_, rest := cutFlags(c.args[1:], "-e -v -c")
	t.calls++
	// Without its variables a test might reach the database of another environment.
	c.needsRunner = true
	t.run(c.with(rest))
}
