package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// These are the parts of the key that are no sources.

func (p *project) checked(arguments ...string) reply {
	p.Helper()
	return decode[reply](p, p.run(append([]string{"check", "--json"}, arguments...)...).stdout)
}

func (p *project) script(name, body string) {
	p.write(name, "#!/bin/sh\n"+body+"\n")
	p.ok(os.Chmod(p.path(name), 0o755))
}

func checkThat(command string) string {
	return fmt.Sprintf("checks.c.run = '''%s'''", countRun("c")+command)
}

func TestAChangeToAnyPartOfTheKeyTakesARun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setUp, check, change, why string }{
		"an install": {
			"mkdir -p node_modules/a; echo good >node_modules/a/i.js", "grep -q good node_modules/a/i.js",
			"rm -r node_modules; mkdir -p node_modules/a; echo evil >node_modules/a/i.js", "node_modules changed",
		},
		"a removal from .venv": {
			"mkdir -p .venv/lib/a; touch .venv/pyvenv.cfg .venv/lib/a/b.py", "test -d .venv/lib/a", "rm -r .venv/lib/a", ".venv changed",
		},
		"a virtualenv elsewhere": {
			"mkdir -p ../venv/lib; echo good >../venv/lib/a.py", `grep -q good "$VIRTUAL_ENV/lib/a.py"`, "echo evil >../venv/lib/a.py", "venv changed",
		},
		"an ignored file": {
			"echo good >config.local.json", "grep -q good config.local.json", "echo evil >config.local.json", "config.local.json changed",
		},
		"the index": {"echo FIXME >new.txt", "! git grep -n FIX[M]E", "git add new.txt", ""},
		"a program behind a link": {
			"echo 'exit 0' >../bin/real; chmod +x ../bin/real; ln -s real ../bin/lint", "lint", "echo 'exit 1' >../bin/real", "lint changed",
		},
		"the version behind a shim": {
			`echo 1 >../version; printf '#!/bin/sh\ngrep 1 "$E2E/version"' >../bin/node; chmod +x ../bin/node`, "node test.js",
			"echo 2 >../version", "the version of",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := committedProject(t, ".gitignore", "node_modules\n.venv\n", projectFile, checkThat(c.check))
			p = p.with("PATH="+p.outside+"/bin:"+os.Getenv("PATH"), "VIRTUAL_ENV="+p.outside+"/venv")
			p.sh("mkdir ../bin; echo '*.local.json' >>.git/info/exclude;" + c.setUp)
			equal(t, "at first", p.checked().rows(), "c passed")
			equal(t, "asked again", p.checked().rows(), "c passed remembered")
			p.sh(c.change)
			r := p.checked()
			equal(t, "after the change", r.rows(), "c failed")
			contains(t, r.Checks[0].RanAgain, c.why)
		})
	}
}

func TestAnInstallUnderARunSpoilsIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "node_modules/a/i.js", "good")
	g := p.gate()
	g.close()
	answer := p.connect("--run", "grep -q good node_modules/a/i.js || exit 1; "+passGate).ask()
	g.awaitRun()
	p.write("node_modules/a/i.js", "evil")
	g.open()
	equal(t, "verdict", receive(t, "the verdict", answer).Verdict, "failed")
}

func TestACheckThatWritesItsPackagesPassesAndSaysWhyItIsNotRemembered(t *testing.T) {
	t.Parallel()
	a := newProject(t, "node_modules/.prisma/client.js", "").connect("--run", "date +%N >node_modules/.prisma/client.js")
	a.verdict("passed")
	r := a.verdict("passed")
	equal(t, "asked again", r.rows()+": "+r.Checks[0].RanAgain, "default passed: node_modules changed")
}

func TestAnIgnoredFileThatChangesUnderARun(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "*.json\n", "config.json", "good")
	g := p.gate()
	g.close()
	a := p.connect("--run", countRun("c")+"grep -q good config.json || exit 1; "+passGate)
	answer := a.ask()
	g.awaitRun()
	p.write("config.json", "evil")
	g.open()
	equal(t, "it does not spoil the run", receive(t, "the verdict", answer).Verdict, "passed")
	a.verdict("failed")
}

func TestWhatOneCheckBuildsCountsForAnotherThatWasAskedAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "dist\n", projectFile, `
		checks.build.run = "mkdir -p dist; touch dist/broken.js"
		checks.test.run = "test ! -e dist/broken.js"`)
	a := p.connect()
	for _, step := range [][2]string{{"test", "passed"}, {"build", "passed"}, {"test", "failed"}} {
		equal(t, step[0], a.call("check_build", `"checks":[%q]`, step[0]).Verdict, step[1])
	}
}

func TestACheckoutThatGitRefusesHidesNoEdit(t *testing.T) {
	t.Parallel()
	p := committedProject(t, ".gitignore", "*.log\n*.txt\n", "a.log", "good", "a.txt", "good", projectFile, checkThat("! grep -q evil a.log a.txt"))
	p = p.with("PATH=" + p.outside + "/bin:" + os.Getenv("PATH"))
	p.script("../bin/git", "echo 'fatal: detected dubious ownership' >&2; exit 128")
	for _, name := range []string{"a.txt", "a.log"} {
		equal(t, "before", p.checked().Verdict, "passed")
		p.write(name, "evil")
		equal(t, name, p.checked().Verdict, "failed")
		p.write(name, "good")
	}
}

func TestEveryRunHasItsAskersEnvironment(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, checkThat(`echo "a.c:1:1: warning: at $DATABASE_URL"; ! command -v broken`))
	first := p.with("DATABASE_URL=secret-one")
	contains(t, first.run("check").stdout, "secret-one", "passed")
	second := p.run("check").stdout
	contains(t, second, "passed", "ran again: the environment differs in DATABASE_URL")
	status := p.run("status").stdout
	contains(t, status, "differs in DATABASE_URL")
	equal(t, "the first caller's value is shown", strings.Contains(second+status, "secret-one"), false)

	p.script("../bin/broken", "")
	equal(t, "another PATH", p.with("PATH="+p.outside+"/bin:"+os.Getenv("PATH")).checked().rows(), "c failed")
	equal(t, "the first again", first.checked().rows(), "c passed remembered")
	client := p.with("TERM=other", "SHLVL=9", "CLAUDE_PROJECT_DIR="+p.dir).connect("--share")
	equal(t, "a client of the same user", client.verdict("passed").rows(), "c passed remembered")
	equal(t, "runs", p.runs("c"), 3)
}

func TestABaselineIsOfOneEnvironment(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "log", "", projectFile, checkThat(`[ -z "$BROKEN" ] || cat ../old; `+printsLog+` && [ -z "$BROKEN" ]`), "../old", ownError)
	pastTheClocks()
	mine := p.connect("--share")
	p.with("BROKEN=1").connect("--share").verdict("failed")
	p.write("log", ownError)
	equal(t, "errors", mine.verdict("failed").blame(), "own.c no baseline")
}

func TestAWatcherIsBelievedOnlyInItsEnvironment(t *testing.T) {
	t.Parallel()
	const watcher = "marker-watch-mcp mark -- true; cat"
	for want, flags := range map[string][]string{"stale": nil, "failed": {"--run", `test -z "$MODE"`}} {
		p := sharedProject(t)
		line := append(append([]string{"--share"}, flags...), "--", "sh", "-c", watcher)
		p.connect(line...).verdict("passed")
		r := p.with("MODE=other").connect(line...).verdict(want)
		equal(t, "the hint names the variable", strings.Contains(r.Hint, "MODE"), flags == nil)
	}
}

func TestAGitHooksRepositoryReachesNoRun(t *testing.T) {
	t.Parallel()
	p := committedProject(t, projectFile, checkThat(`cd "$(mktemp -d "$E2E/tmpXXXXXX")"; git init -q; touch a; `+commitAll))
	p.sh("git worktree add -q -b work ../tree")
	tree := p.in("../tree")
	t.Cleanup(func() { tree.run("stop") })
	p.script(".git/hooks/pre-commit", `[ -e a ] || marker-watch-mcp check`)
	tree.sh("touch mine;" + commitAll)
	before := tree.sh("git log --all --oneline; git status --porcelain")
	equal(t, "from a clean shell", tree.checked("--rerun").rows(), "c passed")
	equal(t, "commits", strings.Count(before, "\n"), 2)
	equal(t, "the branches", tree.sh("git log --all --oneline; git status --porcelain"), before)
}

func TestAHookStartsNoFoundTestsBesideADatabase(t *testing.T) {
	t.Parallel()
	need(t, "node")
	p := committedProject(t, "package.json", `{"scripts":{"test":"node --test"}}`,
		"a.test.js", "require('fs').appendFileSync(process.env.E2E + '/c.runs', 'x')\n"+passingNodeTest)
	p = p.with("DATABASE_URL=postgres://user:secret@localhost/app")
	hook := func(event string) string {
		return p.runHook("marker-watch-mcp check --hook claude", `"hook_event_name":%q,"session_id":"s","cwd":%q`, event, p.dir).stdout
	}
	told := hook("SessionStart")
	contains(t, told, "systemMessage", "npm test", "DATABASE_URL", projectFile)
	equal(t, "the address is shown", strings.Contains(told, "secret"), false)
	p.write("a.js", "edited")
	contains(t, hook("Stop"), "DATABASE_URL")
	equal(t, "runs by hooks", p.runs("c"), 0)
	equal(t, "a person's question", p.checked().rows(), "test passed")

	p.run("checks", "--save")
	p.write("a.js", "edited again")
	equal(t, "once the project file names them", hook("Stop"), "")
	equal(t, "runs", p.runs("c"), 2)
}

func TestGosCacheIsOffAfterAnythingButAPlainEdit(t *testing.T) {
	t.Parallel()
	p := committedProject(t, "schema.txt", "good", "api/go.mod", "module a\n\ngo 1.22\n", "api/b/b.go", "package b\n",
		"api/a_test.go", "package a\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestA(t *testing.T) {\n"+
			"\tif text, _ := os.ReadFile(\"../schema.txt\"); string(text) != \"good\" {\n\t\tt.Fail()\n\t}\n}\n")
	a := p.connect()
	ask := func() string { return a.call("check_build", `"checks":["api:test"],"timeoutMs":80000`).Verdict }
	for i := range 3 {
		p.write("api/b/b.go", fmt.Sprintf("package b // %d\n", i))
		equal(t, "after a plain edit", ask(), "passed")
	}
	contains(t, a.call("get_output", "").Content, "(cached)")
	p.write("schema.txt", "evil")
	equal(t, "after an edit to data", ask(), "failed")
	p.write("api/b/b.go", "package b // last\n")
	equal(t, "and a plain edit after that", ask(), "failed")
}

func TestAnEditUnderTheRunThatGeneratesFromItIsBuilt(t *testing.T) {
	t.Parallel()
	for name, recipe := range map[string]string{
		"after the product":  "cp spec.y gen.c; sh hold.sh",
		"before the product": `{ echo '// Generated by make'; cat spec.y; } >"$$E2E/made"; sh hold.sh; cp "$$E2E/made" gen.c`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := committedProject(t, "Makefile", "test: gen.c\n\tgrep -q good gen.c\ngen.c: spec.y\n\t"+recipe+"\n",
				"hold.sh", passGate, "gen.c", "good", "spec.y", "good")
			g := p.gate()
			g.close()
			pastTheClocks()
			p.write("spec.y", "good, and edited")
			answer := p.connect("--run", "make test").ask()
			g.awaitRun()
			p.write("spec.y", "evil")
			pastTheClocks()
			g.open()
			equal(t, "verdict", receive(t, "the verdict", answer).Verdict, "failed")
		})
	}
}

func TestWhatLiesInTheProjectButOutsideItsSnapshotCounts(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "src/a.c", "", ".direnv/py/lib/a.py", "", projectFile, `checks.c = { run = ["./check.sh"], inputs = ["src"] }`)
	p = p.with("VIRTUAL_ENV=" + p.path(".direnv/py"))
	for _, change := range []string{"echo 'exit 1' >>check.sh", "rm .direnv/py/lib/a.py"} {
		p.script("check.sh", "test -e .direnv/py/lib/a.py || exit")
		equal(t, "before", p.checked().Verdict, "passed")
		p.sh(change)
		equal(t, change, p.checked().Verdict, "failed")
	}
}

func TestAWatcherThatCannotBeRestartedHasNoPass(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, `checks.w.watch = ["my-watcher"]`)
	p.script("../bin/my-watcher", "marker-watch-mcp mark -- true; cat")
	installed := p.with("PATH=" + p.outside + "/bin:" + os.Getenv("PATH"))
	equal(t, "at first", installed.checked().Verdict, "passed")
	equal(t, "from a PATH without it", p.checked().Verdict, "unknown")
	equal(t, "from the first again", installed.checked().Verdict, "passed")
}

func TestProductsAreNotReplacedUnderTheirReader(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, ".gitignore", "dist\n", projectFile, fmt.Sprintf(`
		checks.build.run = 'mkdir -p dist; echo $MODE >dist/o'
		checks.test = { run = '%s grep -q good dist/o', needs = ["build"] }`, passGate))
	g := p.gate()
	g.close()
	answer := p.with("MODE=evil").connect("--share", "--jobs", "2").ask()
	g.awaitRun()
	other := p.with("MODE=good").connect("--share", "--jobs", "2")
	equal(t, "the other asker", other.call("check_build", `"checks":["build"],"timeoutMs":300`).Verdict, "pending")
	g.open()
	equal(t, "verdict", receive(t, "the verdict", answer).Verdict, "failed")
}

func TestARerunHasNoCachesWhoeverStartsItsRun(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	g := p.gate()
	g.close()
	a := p.connect("--run", `[ "$TURBO_FORCE" ] && exit 0; `+passGate+"exit 1")
	a.call("check_build", `"timeoutMs":0`)
	g.awaitRun()
	p.ok(os.Remove(p.outside + "/closed"))
	equal(t, "verdict", a.call("check_build", `"rerun":true`).Verdict, "passed")
}

func TestACallOfCodexTakesTheEnvironmentOfItsHooks(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, checkThat(`test "$MODE" = full`))
	w := p.dial("--share")
	w.call("get_build_status")
	const event = `"hook_event_name":%q,"session_id":"s","cwd":%q,"tool_name":"mcp__marker_watch__check_build"`
	filled := p.with("MODE=full").runHook("marker-watch-mcp check --hook codex", event, "PreToolUse", p.dir).stdout
	contains(t, filled, `"conversation":"hook s"`)
	for session, want := range map[string]string{"s": "passed", "another": "failed"} {
		w.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"check_build",`+
			`"_meta":{"x-codex-turn-metadata":{"session_id":%q}}}}`, session))
		equal(t, session, w.next().Result.StructuredContent.Verdict, want)
	}
	a := p.connect("--share")
	equal(t, "a call that the hook filled in", a.call("check_build", `"conversation":"hook s"`).Verdict, "passed")
	p.run("stop")
	p.with("MODE=full").runHook("marker-watch-mcp check --hook codex", event, "PreToolUse", p.dir)
	equal(t, "the first call after stop", a.call("check_build", `"conversation":"hook s"`).Verdict, "passed")
}
