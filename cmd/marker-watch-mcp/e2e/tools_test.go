package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A story is a real watcher on a project that passes, and then steps, each a script and the verdict after it.
type story struct {
	needs   string
	files   []string
	setUp   string
	dir     string
	watcher []string
	steps   []storyStep
}

type storyStep struct {
	script, want string
	// rerun asks with rerun: true, and shows must be in the reply.
	rerun bool
	shows string
}

func then(script, want string) storyStep { return storyStep{script: script, want: want} }

func (s story) tell(t *testing.T) {
	need(t, s.needs)
	p := newProject(t, s.files...).linkNodeModules()
	p.sh(s.setUp)
	p = p.in(s.dir).with("TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "PYTHONDONTWRITEBYTECODE=")
	a := p.connect(s.watcher...)
	a.verdict("passed")
	for _, step := range s.steps {
		p.sh(step.script)
		r := a.call("check_build", `"timeoutMs":80000,"rerun":%v`, step.rerun)
		if !strings.Contains(step.want, r.Verdict) || !strings.Contains(r.text, step.shows) {
			t.Fatalf("after %s: want %s %s, got %s\n%s", step.script, step.want, step.shows, r.text, a.call("debug_get_live_output", `"tailChars":2000`).Output)
		}
	}
}

func tellAll(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.tell(t)
		})
	}
}

func words(line string) []string { return strings.Fields(line) }

const (
	quickTSConfig = `{"compilerOptions":{"noEmit":true,"lib":["es5"],"types":[],"skipLibCheck":true,"module":"preserve","resolveJsonModule":true}}`
	vitestImport  = "import {test, expect} from 'vitest';\n"
	moduleType    = `{"type":"module"}`
)

// unpaired starts a watcher so that no run is derived, and its own builds have to answer.
func unpaired(command string) []string { return []string{"--", "sh", "-c", ":; " + command} }

// With no run to fall back on, a tool with state answers for plain edits, and for the rest only after a restart.
func TestAToolWithStateIsBelievedOnlyForPlainEdits(t *testing.T) {
	stories := map[string]story{}
	add := func(tool, command, ending, broken string, files ...string) {
		plain := []storyStep{then("echo '"+broken+"' >src/a."+ending, "failed"), then("echo 'console.log(3);' >src/a."+ending, "passed")}
		addFile := fmt.Sprintf(`echo '%s' >src/b.%s; echo "import './b.js';" >>src/a.%[2]s`, broken, ending)
		files = append(files, "package.json", moduleType, ".gitignore", "dist\n",
			"src/index."+ending, "import './a.js';\nconsole.log(1);\n", "src/a."+ending, "console.log(2);\n")
		stories[tool] = story{needs: tool, files: files, watcher: unpaired(command), steps: slices.Concat(plain, []storyStep{
			{script: addFile, want: "stale", shows: "--allow-restart"},
		})}
		stories[tool+", restarted"] = story{needs: tool, files: files, watcher: append([]string{"--allow-restart"}, unpaired(command)...), steps: []storyStep{
			then(addFile, "failed"), then("rm src/b.*; echo 'console.log(4);' >src/a."+ending, "passed"),
		}}
	}
	add("tsc", "tsc -w", "ts", "let = ;", "tsconfig.json", strings.Replace(quickTSConfig, `"noEmit":true`, `"outDir":"lib"`, 1),
		"src/console.d.ts", "declare const console: {log(n: number): void};\n")
	add("esbuild", "esbuild src/index.js --bundle --outfile=dist/o.js --watch", "js", "let = ;")
	add("webpack", "webpack --watch --mode development", "js", "let = ;")
	add("rollup", "rollup src/index.js -o dist/o.js --watch", "js", "let = ;")
	add("vite", "vite build --watch", "js", "let = ;", "index.html", `<script type="module" src="src/index.js"></script>`)
	tellAll(t, stories)
}

func TestWhatJavaScriptWatchersMiss(t *testing.T) {
	const linkCore = "mkdir packages/api/node_modules; ln -s ../../core packages/api/node_modules/core"
	workspace := func(files ...string) []string {
		return append(files, "packages/api/package.json", moduleType,
			"packages/core/package.json", `{"type":"module","main":"src/index.ts"}`, "packages/core/src/index.ts", "export const n = 1;\n")
	}
	breakCore := []storyStep{then(`echo 'export const n = "";' >../core/src/index.ts`, "failed")}
	tellAll(t, map[string]story{
		"tsc, a linked package": {
			needs: "tsc", watcher: words("-- tsc -w"), setUp: linkCore, dir: "packages/api", steps: breakCore,
			files: workspace("packages/api/tsconfig.json", quickTSConfig, "packages/api/a.ts", "import {n} from 'core';\nexport const a: number = n;\n"),
		},
		"vitest, a linked package": {
			needs: "vitest", watcher: words("-- vitest"), setUp: linkCore, dir: "packages/api", steps: breakCore,
			files: workspace("packages/api/a.test.js", vitestImport+"import {n} from 'core';\ntest('n', () => expect(n).toBe(1));\n"),
		},
		"tsc": {
			needs: "tsc", watcher: words("-- tsc -w"), setUp: "git init -q",
			files: []string{
				"tsconfig.json", quickTSConfig, ".gitignore", "generated\nnode_modules\n", "eslint.config.mjs", "", "src/generated/routes.ts", "export const r = 1;\n",
				"src/globals.ts", "export {};\ndeclare global { var LIMIT: number }\n", "src/use.ts", "export const twice = 2 * LIMIT;\n",
			},
			steps: []storyStep{
				then("echo '// edited' >eslint.config.mjs", "passed"),
				then(`echo 'export const r: number = "";' >src/generated/routes.ts`, "failed"),
				then(`echo 'export const r = 2;' >src/generated/routes.ts`, "passed"),
				then("echo 'export {};' >src/globals.ts", "failed"),
				{script: ":", rerun: true, want: "failed", shows: "LIMIT"},
			},
		},
		"vitest, configuration": {
			needs: "vitest", watcher: words("-- npx vitest"), setUp: "git init -q",
			files: []string{
				"package.json", moduleType, ".gitignore", ".env\nnode_modules\n", ".env", "VITE_A=good\n", "util.ts", "export const u = 1;\n",
				"a.test.js", vitestImport + "import {u} from './util';\ntest('env', () => expect(import.meta.env.VITE_A + u).toBe('good1'));\n",
			},
			steps: []storyStep{
				then("echo VITE_A=bad >.env", "failed"), then("echo VITE_A=good >.env", "passed"),
				then("mkdir util; mv util.ts util/index.ts", "passed"), then("mv util ../gone", "failed"), then("mv ../gone util", "passed"),
				then(`echo 'export default {test: {environment: "no-such"}}' >vitest.config.ts`, "failed"),
			},
		},
		"vitest, an unhandled rejection": {
			needs: "vitest", watcher: words("-- vitest"),
			files: []string{"package.json", moduleType, "a.test.js", vitestImport + "test('a', () => {});\n", "b.test.js", vitestImport + "test('b', () => {});\n"},
			steps: []storyStep{
				{script: "echo // >>a.test.js", want: "passed", shows: `"partial":true`},
				then(`echo "test('late', async () => { Promise.reject(new Error('lost')); await new Promise(r => setTimeout(r, 50)); });" >>a.test.js`, "failed"),
				then("echo // >>b.test.js", "failed"),
			},
		},
		"jest, data that a committed test reads": {
			needs: "jest", watcher: words("-- jest --watch --no-watchman"),
			files: []string{
				"package.json", `{"jest":{"transform":{}}}`, ".gitignore", "node_modules\n", "fixtures/price.json", "1",
				"price.test.js", "test('price', () => expect(require('fs').readFileSync('fixtures/price.json', 'utf8')).toBe('1'));\n",
			},
			setUp: "git init -q;" + commitAll + `; echo "test('new', () => {});" >new.test.js`,
			steps: []storyStep{then("echo 2 >fixtures/price.json", "failed"), {script: ":", rerun: true, want: "failed"}},
		},
		"node": {
			needs: "node", watcher: words("-- node --test --watch"),
			files: []string{"a.test.mjs", "import test from 'node:test';\ntest('a', () => {});\n"},
			steps: []storyStep{then("echo 'throw new Error()' >b.test.mjs", "failed"), then("rm b.test.mjs", "passed")},
		},
		"webpack with fork-ts-checker": {
			needs: "webpack", watcher: words("-- webpack --watch"),
			files: []string{
				".gitignore", "dist\n", "src/index.ts", "export const a: number = 1;\n", "tsconfig.json", strings.Replace(quickTSConfig, `"noEmit":true,`, "", 1),
				"webpack.config.js", `module.exports = {mode: 'development', entry: './src/index.ts', plugins: [new (require('fork-ts-checker-webpack-plugin'))()],
					module: {rules: [{test: /\.ts$/, loader: 'ts-loader', options: {transpileOnly: true}}]}};`,
			},
			steps: []storyStep{
				{script: `echo 'export const a: number = "";' >src/index.ts`, want: "failed", shows: "TS2322"},
				then(`echo 'export const a: number = 2;' >src/index.ts`, "passed"),
			},
		},
		"webpack, unnamed configurations": {
			needs: "webpack", watcher: words("-- webpack --watch"),
			files: []string{
				".gitignore", "dist\n", "a.js", "", "b.js", "",
				"webpack.config.js", "module.exports = ['a', 'b'].map(n => ({mode: 'development', entry: `./${n}.js`, output: {filename: n + '.js'}}));",
			},
			steps: []storyStep{then("echo 'let = ;' >a.js", "failed"), then("echo // >b.js", "failed"), then("echo // >a.js", "passed")},
		},
	})
}

func TestEsbuildsEarlyEndLineIsNoPass(t *testing.T) {
	p := newProject(t, "index.js", strings.Repeat("console.log([1, 2, 3].map(n => n * 2));\n", 150_000)+"import './missing.js';\n").linkNodeModules()
	p.connect(words("-- node_modules/esbuild-0.17/bin/esbuild index.js --bundle --outfile=dist/o.js --watch")...).verdict("failed")
}

func TestAToolWithStateThatDropsAnEditTwiceIsWokenTwice(t *testing.T) {
	t.Parallel()
	const jestRun = "[test] Test Suites: 1 passed, 1 total\n[test] Time:        %.3f s\n[test] Ran all test suites.\n"
	p := newProject(t, "a.test.js", "1")
	a, w := p.withPuppet("--trigger-window", "80")
	w.print(fmt.Sprintf(jestRun, 0.001))
	a.verdict("passed")
	began := time.Now()
	pastTheClocks()
	p.write("a.test.js", "2")
	saved := p.modTime("a.test.js")
	missEdit := func() { w.print(fmt.Sprintf(jestRun, time.Since(began).Seconds())) }
	awaitRenewal := func() {
		eventually(t, "a new time", func() bool { return p.modTime("a.test.js").After(saved) })
		saved = p.modTime("a.test.js")
	}
	missEdit()
	a.build(2)
	answer := a.begin(t.Context(), request("check_build", ""))
	awaitRenewal()
	missEdit()
	awaitRenewal()
	pastTheClocks()
	equal(t, "the time, with no further build", p.modTime("a.test.js"), saved)
	w.print(fmt.Sprintf(jestRun, 0.001))
	equal(t, "verdict", receive(t, "the verdict", answer).Verdict, "passed")
}

func TestSeveralToolsInOneCommand(t *testing.T) {
	packages := []string{
		".gitignore", "node_modules\n.turbo\n", "pnpm-workspace.yaml", "packages: ['packages/*']\nverifyDepsBeforeRun: false\n",
		"package.json", `{"name":"all","private":true,"workspaces":["packages/*"],"packageManager":"npm@10.0.0"}`,
		"turbo.json", `{"tasks":{"dev":{"cache":false,"persistent":true}}}`, "package-lock.json", `{"lockfileVersion":3,"packages":{}}`,
	}
	for _, name := range []string{"a", "b"} {
		packages = append(packages, "packages/"+name+"/tsconfig.json", quickTSConfig, "packages/"+name+"/index.ts", "export const n: number = 1;\n",
			"packages/"+name+"/package.json", fmt.Sprintf(`{"name":%q,"scripts":{"dev":"tsc -w"}}`, name))
	}
	twoCompilers := func(tool, setUp string, watcher ...string) story {
		return story{needs: tool, files: packages, setUp: setUp, watcher: append([]string{"--"}, watcher...), steps: []storyStep{
			{script: `echo 'export const n: number = "";' >packages/a/index.ts`, want: "failed", shows: "TS2322"},
			{script: "echo // >>packages/b/index.ts", want: "failed", shows: "TS2322"},
			then("echo 'export const n = 2;' >packages/a/index.ts", "passed"),
		}}
	}
	labelledJest := func(watcher ...string) story {
		files := append(slices.Clone(packages), "packages/a/a.test.js", "test('a', () => {});\n",
			"packages/a/package.json", `{"name":"a","scripts":{"dev":"jest --watchAll --no-watchman"},"jest":{"transform":{}}}`)
		return story{needs: watcher[0], files: files, watcher: append([]string{"--"}, watcher...), steps: []storyStep{
			{script: `echo "test('b', () => { throw new Error('boom'); });" >>packages/a/a.test.js`, want: "failed", shows: "boom"},
			then(`echo "test('c', () => {});" >packages/a/a.test.js`, "passed"),
			// jest drops the second edit, which the test itself makes during its run.
			{script: `echo "test('d', () => require('fs').writeFileSync(__filename, 'dropped()'));" >packages/a/a.test.js
				until grep -q ^dropped packages/a/a.test.js; do sleep 0.05; done`, want: "failed", shows: "dropped is not defined"},
		}}
	}
	tellAll(t, map[string]story{
		"concurrently":             twoCompilers("concurrently", "", "concurrently", "tsc -w -p packages/a", "tsc -w -p packages/b"),
		"turbo":                    twoCompilers("turbo", "", "turbo", "run", "dev", "--no-daemon"),
		"pnpm":                     twoCompilers("pnpm", "echo {} >package.json; rm node_modules", "pnpm", "-r", "run", "dev"),
		"jest behind concurrently": labelledJest("concurrently", "-n", "test", "npm run dev -w a"),
		"jest behind turbo":        labelledJest("turbo", "run", "dev", "--no-daemon", "--filter=a"),
	})
}

func TestWhatWatchexecMisses(t *testing.T) {
	tellAll(t, map[string]story{
		"go": {
			needs: "watchexec", watcher: words("-- watchexec --on-busy-update=queue -- go build ./..."), setUp: "git init -q",
			files: []string{"go.mod", "module m\n", ".gitignore", "*_gen.go\nnode_modules\n", "a.go", "package m\n", "api_gen.go", "package m\n"},
			steps: []storyStep{
				then("mkdir coverage; echo 'package coverage; var =' >coverage/c.go", "failed"), then("rm -r coverage", "passed"),
				// watchexec does not watch what git ignores, so only a run can say more.
				{script: "echo 'var =' >>api_gen.go", want: "stale", shows: "--run"},
			},
		},
		"go, with a run": {
			needs: "watchexec", watcher: []string{"--run", "go build ./...", "--", "watchexec", "--", "go", "build", "./..."}, setUp: "git init -q",
			files: []string{"go.mod", "module m\n", ".gitignore", "*_gen.go\nnode_modules\n", "a.go", "package m\n", "api_gen.go", "package m\n"},
			steps: []storyStep{then("echo 'var =' >>api_gen.go", "failed")},
		},
		"python": {
			needs: "watchexec", watcher: words("-- watchexec --on-busy-update=queue -- python3 check.py"), files: addsInPython,
			steps: []storyStep{then(`python3 -c 'import time; time.sleep(1.02 - time.time() % 1)'
				sed -i 's/x + y/y + x/' calc.py; sleep 0.6; sed -i 's/y + x/y - x/' calc.py`, "failed")},
		},
		"scratch files": {
			needs: "watchexec", watcher: words("-- watchexec --on-busy-update=queue -- sh test.sh"), files: []string{"test.sh", "true"},
			steps: []storyStep{{script: "echo 'touch scratch.txt; sleep 0.1; rm scratch.txt; false' >test.sh", want: "failed stale"}},
		},
		"a folder that it does not watch": {
			needs: "watchexec", watcher: words("-- watchexec -w src -- true"), files: []string{"src/a.js", "", "packages/b/b.js", ""},
			steps: []storyStep{{script: "sleep 0.3; echo 1 >packages/b/b.js", want: "stale", shows: "watchexec -w"}},
		},
		"a cause outside the files": {
			needs: "watchexec", watcher: words("-- watchexec -- sh test.sh"), files: []string{"test.sh", "true"},
			steps: []storyStep{
				then(`echo 'test -e "$E2E/module"' >test.sh`, "failed"),
				{script: `touch "$E2E/module"`, rerun: true, want: "failed", shows: "--run"},
			},
		},
	})
}

func TestAnEditBetweenCompilingAndLinkingIsBuilt(t *testing.T) {
	t.Parallel()
	need(t, "watchexec")
	for _, onBusy := range []string{"queue", "do-nothing"} {
		t.Run(onBusy, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "Makefile", compileThenLink, "hold.sh", passGate, "main.c", "int main() { return 0; }", ".gitignore", "app\n*.o\n")
			p.sh("git init -q")
			g := p.gate()
			a := p.connect("--", "watchexec", "--on-busy-update="+onBusy, "--", "make", "test")
			a.verdict("passed")
			g.close()
			p.write("main.c", "int main() { return 0; } // saved")
			g.awaitRun()
			p.write("main.c", "int main() { return 1; }")
			pastTheClocks()
			g.open()
			a.verdict("failed")
		})
	}
}
