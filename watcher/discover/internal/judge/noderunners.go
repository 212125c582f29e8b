package judge

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
)

func nodeBuiltIns() []Tool {
	return []Tool{
		{name: "node,tsx,ts-node", kind: Test, moreArgs: nodeOptions, writes: []output{
			{flags: "--test-reporter-destination --redirect-warnings --test-rerun-failures"},
		}},
		{name: "bun test", kind: Test, drops: "-u", env: "CI=true", inspect: inspectBunTest,
			config: configuration{files: "bunfig.toml", flags: "-c --config"},
			writes: []output{
				{
					flags: "--coverage-dir", keys: "coverage-dir", usual: "coverage",
					when: "--coverage-reporter=lcov", whenSet: "lcov",
				},
				{keys: "junit"},
			}},
		coverageTool("c8", ""),
		coverageTool("nyc", ".nyc_output"),
	}
}

func nodeOptions(j *judging, w *Work) []string {
	return strings.Fields(j.variable(w.Call, "NODE_OPTIONS"))
}

// judgeNode judges what node itself writes, whichever tool it runs.
func (j *judging) judgeNode(w *Work) {
	if folder := j.variable(w.Call, "NODE_V8_COVERAGE"); folder != "" {
		j.writes(w.Call, folder)
	}
	if argv.Find(slices.Concat(w.Args, nodeOptions(j, w)), "--cpu-prof --heap-prof") != "" {
		j.refuse("it writes a profile")
	}
}

// coverageTool describes what c8 or nyc writes beside running a command.
func coverageTool(name, dataFolder string) Tool {
	return Tool{
		name: name, measures: true,
		config: configuration{
			files: "." + name + "rc .nycrc nyc.config.", flags: "-c --config --nycrc-path", sections: name, base: "--cwd",
		},
		writes: []output{
			{flags: "-t --temp-dir --temp-directory", keys: "temp-dir temp-directory", usual: dataFolder},
			{flags: "-o --report-dir --reports-dir", keys: "report-dir reports-dir", usual: "coverage"},
		},
	}
}
