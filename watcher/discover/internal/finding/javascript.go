package finding

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func javaScript() *ecosystem {
	const coverage = "--coverage:coverage"
	// With CI set, a test runner neither watches nor writes new snapshots into the sources.
	const ci = "CI=true"
	return &ecosystem{
		name: "js", manifests: []string{"package.json", "tsconfig.json"},
		entries: packageScripts, usual: usualJavaScript, members: (*finder).workspaceMembers,
		locate: locateNodeTool, needsService: nodeTestsNeedService,
		tools: append(nodeRunners(), []tool{
			{name: "tsc,vue-tsc,tsgo", kind: types, drops: "-w", refuses: typeScriptRefusals, inspect: inspectTypeScript},
			{name: "svelte-check", kind: types, same: "tsc"},
			{name: "astro check", kind: types, same: "tsc", leaves: ".astro"},
			{name: "nuxi typecheck,nuxt typecheck", kind: types, same: "tsc", leaves: ".nuxt", builds: true},
			{name: "tsd", kind: types},
			{name: "tstyche", kind: types},
			{name: "flow check", kind: types},
			{name: "next typegen", leaves: ".next next-env.d.ts", builds: true},
			{name: "svelte-kit sync", leaves: ".svelte-kit", builds: true},
			{name: "react-router typegen", leaves: ".react-router", builds: true},
			{name: "nuxi prepare,nuxt prepare", leaves: ".nuxt", builds: true},
			{name: "tsup,tsdown,unbuild,obuild,vite build,bunchee,pkgroll", drops: "-w", refuses: "--onSuccess --on-success",
				leaves: "dist", builds: true},

			{name: "eslint", kind: lint, refuses: "--suppress-all --prune-suppressions", inspect: inspectLintCache,
				leaves: "-o: --output-file:"},
			{name: "next lint,expo lint", kind: lint, same: "eslint", inspect: needsESLintConfig},
			{name: "vue-cli-service lint", kind: lint, same: "eslint", needs: "--no-fix"},
			{name: "xo", kind: lint},
			{name: "standard,semistandard,ts-standard", kind: lint},
			{name: "oxlint", kind: lint, drops: "--fix-suggestions --fix-dangerously"},
			{name: "tslint", kind: lint},
			{name: "jshint", kind: lint},
			{name: "stylelint", kind: lint, inspect: inspectLintCache},
			{name: "markdownlint,markdownlint-cli2", kind: lint, drops: "-f",
				inspect: refuseIfSet("fix:true", ".markdownlint-cli2.jsonc", ".markdownlint-cli2.yaml")},
			{name: "biome check,biome ci,biome lint", kind: lint, same: "biome"},
			{name: "biome format", kind: lint, same: "biome"},
			{name: "prettier", kind: lint, needs: "--check -c --list-different -l", drops: "-w"},
			{name: "oxfmt", kind: lint, needs: "--check --list-different"},
			{name: "knip", kind: lint},

			{name: "vitest", kind: test, needs: "run --run --watch=false --no-watch", drops: "-u -w watch dev",
				refuses: "bench related list init typecheck", leaves: coverage, env: ci, inspect: inspectVitest},
			{name: "jest", kind: test, drops: "-u", leaves: coverage, env: ci, inspect: inspectJest,
				refuses: "-o --onlyChanged --changedSince --lastCommit --findRelatedTests --listTests --clearCache"},
			{name: "react-scripts test,craco test", kind: test, needs: "--watchAll=false", drops: "-u",
				leaves: coverage, env: ci},
			{name: "mocha,_mocha", kind: test, drops: "-w", inspect: inspectMocha},
			{name: "ava", kind: test, drops: "-u -w", env: ci},
			{name: "tap", kind: test, drops: "-w --snapshot", refuses: "repl", leaves: ".tap"},
			{name: "tape,uvu,jasmine,qunit", kind: test, drops: "-w"},
			{name: "borp", kind: test, drops: "-w", leaves: coverage},
		}...),
	}
}

type packageManifest struct {
	Name, PackageManager          string
	Scripts                       map[string]oneOrMany
	Dependencies, DevDependencies map[string]json.RawMessage
	Workspaces                    workspaceGlobs
	ESLintConfig                  json.RawMessage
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
		line := manager + " run " + quote(name)
		if name == "test" && manager != "bun" {
			line = manager + " test"
		}
		entries = append(entries, entry{name: name, line: line, source: "package.json: scripts." + name})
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

// inspectLintCache keeps a linter's cache out of `git status`.
func inspectLintCache(t *trace, w *work) {
	if place := flagValue(w.args, "--cache-location"); place != "" {
		t.writes(w.dir, place)
	} else if !t.mayWrite(filepath.Join(w.dir, "."+w.args[0]+"cache")) {
		t.drop(w, "--cache")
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
	config := t.settings(w.dir, "package.json", t.starting(w.dir, "jest.config."), flagValue(w.args, "-c --config"))
	if mentions(config, "watch:true watchAll:true updateSnapshot:true jest-puppeteer jest-playwright") {
		t.refuse("jest is set to stay, to rewrite files or to use a browser")
	}
	if mentions(config, "collectCoverage:true") && !t.mayWrite(w.dir+"/coverage") && !hasAny(w.args, "--coverage=false") {
		t.add(w, "--coverage=false")
	}
}

func inspectMocha(t *trace, w *work) {
	if mentions(t.settings(w.dir, "package.json", t.starting(w.dir, ".mocharc")), "watch:true") &&
		!hasAny(w.args, "--no-watch") {
		t.add(w, "--no-watch")
	}
}

func inspectVitest(t *trace, w *work) {
	needsTests(t, w)
	name := flagValue(w.args, "-c --config")
	for _, prefix := range []string{"vitest.config.", "vitest.workspace.", "vite.config."} {
		if name == "" {
			name = t.starting(w.dir, prefix)
		}
	}
	config := t.settings(w.dir, name)
	usesBrowser := strings.Contains(config, "browser:{") && strings.Contains(config, "enabled:true")
	project := flagValue(w.args, "--project")
	if usesBrowser && (project == "" || mentions(project, "browser storybook")) || hasAny(w.args, "--browser.enabled") {
		t.refuse("vitest is set to use a browser")
	}
	if mentions(config, "autoUpdate:true update:true") {
		t.refuse("vitest is set to rewrite files")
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
