package judge

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// asInCI keeps a test runner from watching and from writing new snapshots, and Next from installing.
const asInCI = "CI=true"

func javaScriptTools() []Tool {
	return slices.Concat(bundlers(), javaScriptTypeCheckers(), javaScriptLinters(), javaScriptTestRunners(), jestRunners())
}

func javaScriptTypeCheckers() []Tool {
	return []Tool{
		{name: "tsc,vue-tsc,tsgo", kind: Types, drops: "-w", refuses: tree.TypeScriptRefusals, inspect: inspectTypeScript},
		{name: "svelte-check", kind: Types, same: "tsc"},
		{name: "astro check", kind: Types, same: "tsc", refuses: "--root", writes: always(".astro")},
		{name: "nuxi typecheck,nuxt typecheck", kind: Types, same: "tsc", builds: true, inspect: needsVueTSC,
			config: configuration{files: "nuxt.config."}, writes: []output{{keys: "build-dir", usual: ".nuxt"}}},
		{name: "tsd", kind: Types},
		{name: "tstyche", kind: Types},
		{name: "flow check", kind: Types},
		{name: "next typegen", builds: true, env: nextVariables, inspect: inspectNext,
			config: nextConfig, writes: nextOutputs},
		{name: "svelte-kit sync", builds: true, config: configuration{files: "svelte.config."},
			writes: []output{{keys: "out-dir", usual: ".svelte-kit"}}},
		{name: "react-router typegen", writes: always(".react-router"), builds: true},
		{name: "nuxi prepare,nuxt prepare", builds: true,
			config: configuration{files: "nuxt.config."}, writes: []output{{keys: "build-dir", usual: ".nuxt"}}},
	}
}

func javaScriptLinters() []Tool {
	return []Tool{
		{name: "eslint", kind: Lint, inspect: dropCache, refuses: "--suppress-all --suppress-rule --prune-suppressions",
			writes: []output{{flags: "-o"}, lintCache(".eslintcache")}},
		{name: "next lint,expo lint", kind: Lint, same: "eslint", needs: "--no-cache", inspect: needsESLintConfig,
			writes: []output{{flags: "-o"}}},
		{name: "vue-cli-service lint", kind: Lint, same: "eslint", needs: "--no-fix"},
		{name: "xo", kind: Lint},
		{name: "standard,semistandard,ts-standard", kind: Lint},
		{name: "oxlint", kind: Lint, drops: "--fix-suggestions --fix-dangerously"},
		{name: "tslint", kind: Lint, drops: "--force", writes: []output{{flags: "-o --out"}}},
		{name: "jshint", kind: Lint},
		{name: "stylelint", kind: Lint, inspect: dropCache, forbids: "fix:true",
			config: configuration{files: ".stylelintrc stylelint.config.", flags: "-c --config", sections: "stylelint"},
			writes: []output{{flags: "-o"}, lintCache(".stylelintcache")}},
		{name: "markdownlint,markdownlint-cli2", kind: Lint, drops: "-f", forbids: "fix:true outputFormatters",
			config: configuration{files: ".markdownlint-cli2.", flags: "--config", sections: "markdownlint-cli2"},
			writes: []output{{flags: "-o --output"}}},
		{name: "biome check,biome ci,biome lint", kind: Lint, same: "biome", refuses: "--suppress"},
		{name: "biome format", kind: Lint, same: "biome", formats: &formatter{writeFlag: "--write"}},
		{name: "prettier", kind: Lint, needs: "--check -c --list-different -l", drops: "-w",
			writes: []output{{flags: "--cache-location"}}, formats: &formatter{writeFlag: "--write"}},
		{name: "oxfmt", kind: Lint, needs: "--check --list-different", formats: &formatter{}},
		{name: "madge", kind: Lint, needs: "--circular -c", refuses: "-i --image"},
		{name: "cspell", kind: Lint, refuses: "init link --cache"},
		{name: "knip", kind: Lint, drops: "--no-exit-code", inspect: dropCache, refuses: "-f --allow-remove-files"},

		{name: "publint", kind: Lint, readsBuild: true, isSlow: true},
	}
}

func javaScriptTestRunners() []Tool {
	return []Tool{
		{name: "vitest", kind: Test, needs: "run --run --watch=false --no-watch", drops: "-u -w watch dev",
			refuses: "bench related list init typecheck --coverage.thresholds.autoUpdate", env: asInCI, inspect: inspectVitest,
			config: configuration{
				files: "vitest.config. vitest.workspace. vite.config.", flags: "-c --config", base: "--root",
			},
			forbids: "autoUpdate:true autoUpdate:( ,update:true {update:true update:all update:new",
			writes: []output{
				{
					flags: "--coverage.reportsDirectory", keys: "reports-directory", usual: "coverage",
					when: "--coverage --coverage.enabled", whenSet: "enabled:true enabled:! enabled:process",
					off:     "--coverage=false --coverage.enabled=false --no-coverage",
					instead: "--coverage.reportsDirectory=" + coverageCache,
				},
				{
					flags: "--outputFile --outputFile.json --outputFile.junit --outputFile.html --outputFile.blob",
					keys:  "output-file",
				},
				{usual: ".vitest-reports", when: "--reporter=blob"},
				{usual: "html", when: "--reporter=html", whenSet: "reporters:[html reporters:html reporters:[default,html"},
			}},
		{name: "mocha,_mocha", kind: Test, drops: "-w --pass-on-failing-test-suite", refuses: "--dry-run init",
			inspect: inspectMocha,
			config:  configuration{files: ".mocharc", flags: "--config", sections: "mocha"},
			forbids: "dry-run:true dryRun:true pass-on-failing-test-suite:true passOnFailingTestSuite:true output:",
			writes: []output{
				{flags: "-O --reporter-option --reporter-options", after: "output="},
				{
					usual: "test-results.xml", whenSet: "mocha-junit-reporter",
					when: "-R=mocha-junit-reporter --reporter=mocha-junit-reporter",
				},
				{usual: "mochawesome-report", when: "-R=mochawesome --reporter=mochawesome", whenSet: "mochawesome"},
			}},
		{name: "ava", kind: Test, drops: "-u -w", env: asInCI, forbids: "compile:tsc",
			config: configuration{files: "ava.config.", flags: "--config", sections: "ava"}},
		{name: "tap", kind: Test, drops: "-w --snapshot", refuses: "repl plugin config",
			writes: always(".tap"),
			config: configuration{files: ".taprc", sections: "tap"}, forbids: "snapshot:true"},
		{name: "tape,uvu,jasmine,qunit", kind: Test, drops: "-w", refuses: "init examples"},
		{name: "borp", kind: Test, drops: "-w", inspect: inspectBorp,
			writes: []output{{usual: "coverage", when: "-C --coverage"}, {flags: "-r --reporter", after: ":"}}},
	}
}

func jestRunners() []Tool {
	jestConfig := configuration{files: "jest.config.", flags: "-c --config", sections: "jest", base: "--rootDir"}
	jestWrites := []output{
		{
			flags: "--coverageDirectory", keys: "coverage-directory", usual: "coverage",
			when:    "--coverage --collectCoverage --collect-coverage",
			whenSet: "collectCoverage:true collectCoverage:! collectCoverage:process",
			off:     "--coverage=false --no-coverage --collectCoverage=false", instead: "--coverageDirectory=" + coverageCache,
		},
		{
			variable: "JEST_JUNIT_OUTPUT_DIR", keys: "output-directory output-file output-path public-path", usual: "junit.xml",
			when: "--reporters=jest-junit", whenSet: "jest-junit jest-html-reporter jest-sonar",
		},
	}
	return []Tool{
		{name: "jest", kind: Test, drops: "-u --no-ci", env: asInCI, inspect: inspectJest,
			config: jestConfig, writes: jestWrites,
			forbids: `watch:true watchAll:true updateSnapshot:true ci:false onlyChanged:true onlyFailures:true
					testFailureExitCode:0`,
			refuses: `-o -f --onlyChanged --onlyFailures --changedSince --lastCommit --findRelatedTests --listTests --clearCache
					--testFailureExitCode`},
		{name: "react-scripts test,craco test", kind: Test, needs: "--watchAll=false", drops: "-u", env: asInCI,
			config: jestConfig, writes: jestWrites},
	}
}

// coverageCache takes a report whose own place is not allowed.
// Coverage is still measured, since it may have a threshold.
const coverageCache = "node_modules/.cache/coverage"

// dropCache turns off a linter's cache, which misses an edit to one file that makes an error in another.
func dropCache(j *judging, w *Work) {
	if !slices.Contains(w.Args, "--no-cache") {
		j.drop(w, "--cache")
	}
}

// lintCache describes the file that a linter deletes when it runs without its cache.
func lintCache(usual string) output {
	return output{
		flags: "--cache-location --cache-file", usual: usual, onlyDeletes: true,
		instead: "--cache-location=node_modules/.cache/" + usual,
	}
}

// needsVueTSC keeps Nuxt from downloading its type checker.
func needsVueTSC(j *judging, w *Work) {
	if j.Nearest(w.Dir, "node_modules/.bin/vue-tsc") == "" {
		j.require("vue-tsc is not installed: add it to the project's dependencies")
	}
}

// inspectBorp judges the build with which borp begins in a TypeScript project.
func inspectBorp(j *judging, w *Work) {
	if at := j.Nearest(w.Dir, "tsconfig.json"); at != "" && !list.HasAny(w.Args, "-T --no-typescript") {
		j.judgeEmit(w.Call, j.TypeScriptProject(j.ConfigPath(at, ".")))
		w.Emits = true
	}
}

// needsESLintConfig refuses a framework's lint command where it would offer to install and set up ESLint.
func needsESLintConfig(j *judging, w *Work) {
	if j.Starting(w.Dir, "eslint.config.", ".eslintrc") == "" && j.PackageAt(w.Dir).ESLintConfig == nil {
		j.refuse("%s would set ESLint up", w.Args[0])
	}
}

// needsTests makes a runner no check if it is told to pass with no tests, and there are none.
func needsTests(j *judging, w *Work) {
	mayBeTest := func(name string) bool { return tree.IsNodeTest(name) || list.Has("test/ tests/", name) }
	if argv.Find(w.Args, "--passWithNoTests") != "" && !j.Holds(w.Dir, mayBeTest) {
		w.Kind = ""
	}
}

func inspectJest(j *judging, w *Work) {
	needsTests(j, w)
	if slices.Contains(argv.Values(w.Args, "--ci"), "false") {
		j.refuse("with --ci=false it writes snapshots")
	}
	if list.Mentions(tree.SettingsOf(j.configFiles(w)), "jest-puppeteer jest-playwright") {
		j.refuseFor(shell.NeedsService)
	}
}

func inspectMocha(j *judging, w *Work) {
	if list.Mentions(tree.SettingsOf(j.configFiles(w)), "watch:true") && !list.HasAny(w.Args, "--no-watch") {
		j.add(w, "--no-watch")
	}
}

func inspectVitest(j *judging, w *Work) {
	needsTests(j, w)
	config := tree.SettingsOf(j.configFiles(w))
	usesBrowser := strings.Contains(config, "browser:{") && strings.Contains(config, "enabled:true")
	project := argv.Value(w.Args, "--project")
	mayUseIt := project == "" || list.Mentions(project, "browser storybook")
	if (usesBrowser && mayUseIt) || list.HasAny(w.Args, "--browser.enabled") {
		j.refuseFor(shell.NeedsService)
	}
	// The configuration goes before the variable that turns this cache off.
	if before, _, isOn := strings.Cut(config, "fsmodulecache:true"); isOn {
		w.Uncached = []string{"--fsModuleCache=false"}
		if strings.Contains(before, "experimental:{") {
			w.Uncached = []string{"--experimental.fsModuleCache=false"}
		}
	}
}
