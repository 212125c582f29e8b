package finding

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func javaScript() *ecosystem {
	// With CI set, a test runner neither watches nor writes new snapshots into the sources.
	const ci = "CI=true"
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
	return &ecosystem{
		name: "js", manifests: []string{"package.json", "tsconfig.json"},
		entries: packageScripts, usual: usualJavaScript, members: (*finder).workspaceMembers,
		locate: locateNodeTool, needsService: nodeTestsNeedService,
		tools: slices.Concat(nodeRunners(), bundlers(), []tool{
			{name: "tsc,vue-tsc,tsgo", kind: types, drops: "-w", refuses: typeScriptRefusals, inspect: inspectTypeScript},
			{name: "svelte-check", kind: types, same: "tsc"},
			{name: "astro check", kind: types, same: "tsc", refuses: "--root", writes: always(".astro")},
			{name: "nuxi typecheck,nuxt typecheck", kind: types, same: "tsc", builds: true, inspect: needsVueTSC,
				config: configuration{files: "nuxt.config."}, writes: []output{{keys: "build-dir", usual: ".nuxt"}}},
			{name: "tsd", kind: types},
			{name: "tstyche", kind: types},
			{name: "flow check", kind: types},
			{name: "next typegen", builds: true, env: ci, inspect: inspectNext, config: configuration{files: "next.config."},
				writes: []output{{keys: "dist-dir", usual: ".next"}, {usual: "next-env.d.ts"}}},
			{name: "svelte-kit sync", builds: true, config: configuration{files: "svelte.config."},
				writes: []output{{keys: "out-dir", usual: ".svelte-kit"}}},
			{name: "react-router typegen", writes: always(".react-router"), builds: true},
			{name: "nuxi prepare,nuxt prepare", builds: true,
				config: configuration{files: "nuxt.config."}, writes: []output{{keys: "build-dir", usual: ".nuxt"}}},

			{name: "eslint", kind: lint, inspect: dropCache, refuses: "--suppress-all --suppress-rule --prune-suppressions",
				writes: []output{{flags: "-o"}, lintCache(".eslintcache")}},
			{name: "next lint,expo lint", kind: lint, same: "eslint", needs: "--no-cache", inspect: needsESLintConfig,
				writes: []output{{flags: "-o"}}},
			{name: "vue-cli-service lint", kind: lint, same: "eslint", needs: "--no-fix"},
			{name: "xo", kind: lint},
			{name: "standard,semistandard,ts-standard", kind: lint},
			{name: "oxlint", kind: lint, drops: "--fix-suggestions --fix-dangerously"},
			{name: "tslint", kind: lint, drops: "--force", writes: []output{{flags: "-o --out"}}},
			{name: "jshint", kind: lint},
			{name: "stylelint", kind: lint, inspect: dropCache, forbids: "fix:true",
				config: configuration{files: ".stylelintrc stylelint.config.", flags: "-c --config", sections: "stylelint"},
				writes: []output{{flags: "-o"}, lintCache(".stylelintcache")}},
			{name: "markdownlint,markdownlint-cli2", kind: lint, drops: "-f", forbids: "fix:true outputFormatters",
				config: configuration{files: ".markdownlint-cli2.", flags: "--config", sections: "markdownlint-cli2"},
				writes: []output{{flags: "-o --output"}}},
			{name: "biome check,biome ci,biome lint", kind: lint, same: "biome", refuses: "--suppress"},
			{name: "biome format", kind: lint, same: "biome", formats: &formatter{writeFlag: "--write"}},
			{name: "prettier", kind: lint, needs: "--check -c --list-different -l", drops: "-w",
				writes: []output{{flags: "--cache-location"}}, formats: &formatter{writeFlag: "--write"}},
			{name: "oxfmt", kind: lint, needs: "--check --list-different", formats: &formatter{}},
			{name: "madge", kind: lint, needs: "--circular -c", refuses: "-i --image"},
			{name: "cspell", kind: lint, refuses: "init link --cache"},
			{name: "knip", kind: lint, drops: "--no-exit-code", inspect: dropCache, refuses: "-f --allow-remove-files"},

			{name: "vitest", kind: test, needs: "run --run --watch=false --no-watch", drops: "-u -w watch dev",
				refuses: "bench related list init typecheck --coverage.thresholds.autoUpdate", env: ci, inspect: inspectVitest,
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
					{flags: "--outputFile --outputFile.json --outputFile.junit --outputFile.html", keys: "output-file"},
					{usual: "html", when: "--reporter=html", whenSet: "reporters:[html reporters:html reporters:[default,html"},
				}},
			{name: "jest", kind: test, drops: "-u --no-ci", env: ci, inspect: inspectJest,
				config: jestConfig, writes: jestWrites,
				forbids: `watch:true watchAll:true updateSnapshot:true ci:false onlyChanged:true onlyFailures:true
					testFailureExitCode:0`,
				refuses: `-o -f --onlyChanged --onlyFailures --changedSince --lastCommit --findRelatedTests --listTests --clearCache
					--testFailureExitCode`},
			{name: "react-scripts test,craco test", kind: test, needs: "--watchAll=false", drops: "-u", env: ci,
				config: jestConfig, writes: jestWrites},
			{name: "mocha,_mocha", kind: test, drops: "-w --pass-on-failing-test-suite", refuses: "--dry-run init",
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
			{name: "ava", kind: test, drops: "-u -w", env: ci, forbids: "compile:tsc",
				config: configuration{files: "ava.config.", flags: "--config", sections: "ava"}},
			{name: "tap", kind: test, drops: "-w --snapshot", refuses: "repl plugin config",
				writes: always(".tap"),
				config: configuration{files: ".taprc", sections: "tap"}, forbids: "snapshot:true"},
			{name: "tape,uvu,jasmine,qunit", kind: test, drops: "-w", refuses: "init examples"},
			{name: "borp", kind: test, drops: "-w", inspect: inspectBorp,
				writes: []output{{usual: "coverage", when: "-C --coverage"}, {flags: "-r --reporter", after: ":"}}},
		}),
	}
}

// coverageCache takes a report whose own place is not allowed.
// Coverage is still measured, since it may have a threshold.
const coverageCache = "node_modules/.cache/coverage"

// dropCache turns off a linter's cache, which misses an edit to one file that makes an error in another.
func dropCache(t *trace, w *work) {
	if !slices.Contains(w.args, "--no-cache") {
		t.drop(w, "--cache")
	}
}

// lintCache describes the file that a linter deletes when it runs without its cache.
func lintCache(usual string) output {
	return output{
		flags: "--cache-location --cache-file", usual: usual, onlyDeletes: true,
		instead: "--cache-location=node_modules/.cache/" + usual,
	}
}

type packageManifest struct {
	Name, PackageManager          string
	Scripts                       map[string]oneOrMany
	Dependencies, DevDependencies map[string]json.RawMessage
	Workspaces                    workspaceGlobs
	ESLintConfig                  json.RawMessage
	Nx                            *nxConfig
}

// packageAt returns an empty manifest for a folder that has none, or a broken one.
func (f *finder) packageAt(dir string) *packageManifest {
	if manifest := parse(f, filepath.Join(dir, "package.json"), fromJSON[packageManifest]); manifest != nil {
		return manifest
	}
	return &packageManifest{}
}

func (p *packageManifest) uses(name string) bool {
	return p.Dependencies[name] != nil || p.DevDependencies[name] != nil
}

func (p *packageManifest) hasDependencies() bool {
	return len(p.Dependencies)+len(p.DevDependencies) > 0
}

// declares reports whether the package in dir, or a workspace around it, depends on a package.
func (f *finder) declares(dir, name string) bool {
	return slices.ContainsFunc(slices.Collect(f.upwards(dir)), func(at string) bool { return f.packageAt(at).uses(name) })
}

func packageScripts(f *finder, dir string) (entries []entry) {
	manager := f.packageManager(dir)
	for _, name := range slices.Sorted(maps.Keys(f.packageAt(dir).Scripts)) {
		line := manager + " run " + Quote(name)
		if name == "test" && manager != "bun" {
			line = manager + " test"
		}
		own := entry{name: name, line: line, source: "package.json: scripts." + name}
		entries = append(entries, own)
		// What turbo hands to every package can be undone for all at once, and so stay one check.
		body := strings.Join(f.packageAt(dir).Scripts[name], " ")
		if _, handed, _ := strings.Cut(body, " -- "); strings.HasPrefix(body, "turbo ") && inList(handed, "--cache") {
			if manager == "npm" {
				own.line += " --"
			}
			own.line += " --no-cache"
			entries = append(entries, own)
		}
	}
	return append(entries, f.workspaceScripts(dir)...)
}

func usualJavaScript(f *finder, dir string) (entries []entry) {
	offer := func(source, program, arguments string) {
		if source != "" {
			line := locateNodeTool(f, call{dir: dir, args: []string{program}}).command + arguments
			entries = append(entries, entry{line: line, source: source})
		}
	}
	entries = usualTypeScript(f, dir)
	if f.declares(dir, "eslint") {
		offer(f.starting(dir, "eslint.config.", ".eslintrc"), "eslint", " .")
	}
	if f.declares(dir, "@biomejs/biome") {
		offer(f.first(dir, "biome.json", "biome.jsonc"), "biome", " lint .")
	}
	switch manifest := f.packageAt(dir); {
	case !manifest.uses("vitest") && !manifest.uses("jest") && f.packageManager(dir) != "bun":
	case !f.holds(dir, isNodeTest):
	case manifest.uses("vitest"):
		offer("package.json: vitest", "vitest", " run")
	case manifest.uses("jest"):
		offer("package.json: jest", "jest", "")
	case manifest.Scripts["test"] == nil && !manifest.uses("@playwright/test"):
		entries = append(entries, entry{line: "bun test", source: "package.json"})
	}
	return entries
}

// inspectNext judges tsconfig.json, which Next rewrites unless it extends another or is as Next has left it.
func inspectNext(t *trace, w *work) {
	settings := settingsOf([]configFile{t.configFileAt(w.dir + "/tsconfig.json")})
	// Since version 16, Next wants a second folder of types.
	wanted := ".next/types/"
	if t.Exists(w.dir, "node_modules/next/package.json") && !t.Exists(w.dir, "node_modules/next/dist/cli/next-lint.js") {
		wanted = ".next/dev/types/"
	}
	if !mentions(settings, "extends: references: "+wanted) {
		t.writes(w.call, "tsconfig.json")
	}
}

// needsVueTSC keeps Nuxt from downloading its type checker.
func needsVueTSC(t *trace, w *work) {
	if t.nearest(w.dir, "node_modules/.bin/vue-tsc") == "" {
		t.require("vue-tsc is not installed: add it to the project's dependencies")
	}
}

// inspectBorp judges the build with which borp begins in a TypeScript project.
func inspectBorp(t *trace, w *work) {
	if at := t.nearest(w.dir, "tsconfig.json"); at != "" && !hasAny(w.args, "-T --no-typescript") {
		t.judgeEmit(w.call, t.typeScriptProject(t.configPath(at, ".")))
		w.emits = true
	}
}

// needsESLintConfig refuses a framework's lint command where it would offer to install and set up ESLint.
func needsESLintConfig(t *trace, w *work) {
	if t.starting(w.dir, "eslint.config.", ".eslintrc") == "" && t.packageAt(w.dir).ESLintConfig == nil {
		t.refuse("%s would set ESLint up", w.args[0])
	}
}

func isNodeTest(name string) bool { return mentions(name, ".test. .spec. __tests__/") }

// needsTests makes a runner no check if it is told to pass with no tests, and there are none.
func needsTests(t *trace, w *work) {
	mayBeTest := func(name string) bool { return isNodeTest(name) || inList("test/ tests/", name) }
	if findFlag(w.args, "--passWithNoTests") != "" && !t.holds(w.dir, mayBeTest) {
		w.kind = ""
	}
}

func inspectJest(t *trace, w *work) {
	needsTests(t, w)
	if slices.Contains(flagValues(w.args, "--ci"), "false") {
		t.refuse("with --ci=false it writes snapshots")
	}
	if mentions(settingsOf(t.configFiles(w)), "jest-puppeteer jest-playwright") {
		t.refuseFor(needsService)
	}
}

func inspectMocha(t *trace, w *work) {
	if mentions(settingsOf(t.configFiles(w)), "watch:true") && !hasAny(w.args, "--no-watch") {
		t.add(w, "--no-watch")
	}
}

func inspectVitest(t *trace, w *work) {
	needsTests(t, w)
	config := settingsOf(t.configFiles(w))
	usesBrowser := strings.Contains(config, "browser:{") && strings.Contains(config, "enabled:true")
	project := flagValue(w.args, "--project")
	mayUseIt := project == "" || mentions(project, "browser storybook")
	if (usesBrowser && mayUseIt) || hasAny(w.args, "--browser.enabled") {
		t.refuseFor(needsService)
	}
	// The configuration goes before the variable that turns this cache off.
	if before, _, isOn := strings.Cut(config, "fsmodulecache:true"); isOn {
		w.uncached = []string{"--fsModuleCache=false"}
		if strings.Contains(before, "experimental:{") {
			w.uncached = []string{"--experimental.fsModuleCache=false"}
		}
	}
}

// nodeTestsNeedService looks for a library that starts containers, or that drives a browser
// where no script of its own explains why it is there.
func nodeTestsNeedService(f *finder, dir string) bool {
	manifest := f.packageAt(dir)
	for name := range manifest.Scripts {
		if hasAny(wordsOf(name), "e2e browser integration playwright puppeteer storybook") {
			return false
		}
	}
	for name := range manifest.DevDependencies {
		if strings.Contains(name, "testcontainers") || inList("playwright puppeteer selenium-webdriver", name) {
			return true
		}
	}
	return false
}
