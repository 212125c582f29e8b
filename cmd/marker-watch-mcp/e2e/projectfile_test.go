package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const projectFile = ".marker-watch.toml"

func TestAFailureComesAtOnceAndTheRestGoOn(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "good", projectFile, fmt.Sprintf(`
		[checks.slow]
		run = '%s'
		[checks.types]
		run = '%s'
		[checks.test]
		run = "true"
		needs = ["types"]`, countRun("slow")+passGate, readsCode))
	g := p.gate()
	g.close()
	a := p.connect("--jobs", "2")
	p.write("src/a.c", "bad")
	r := a.verdict("failed")
	equal(t, "rows", r.rows(), "slow pending, types failed, test skipped")
	equal(t, "the error", fmt.Sprint(r.Diagnostics[0].Check, r.Diagnostics[0].File, r.Version), "typessrc/a.c1")
	contains(t, r.Checks[2].Reason, "types")
	g.awaitRun()
	g.open()
	equal(t, "the slow one", a.build(2).Check, "slow")
	r = a.call("check_build", `"checks":["slow"]`)
	equal(t, "one check", fmt.Sprint(r.rows(), r.Partial, p.runs("slow")), "slow passed rememberedtrue 1")
	contains(t, a.fault("INVALID_ARGUMENT", "check_build", `"checks":["typo"]`).Error, "slow, types, test")
	p.write("src/a.c", "good")
	r = a.verdict("passed")
	equal(t, "mended", fmt.Sprint(r.rows(), r.Partial, r.FixedCount), "slow passed, types passed, test passedfalse 1")
}

func TestRunsSideBySideAreLimited(t *testing.T) {
	t.Parallel()
	p := newProject(t, projectFile, fmt.Sprintf("checks.a.run = '%s'\nchecks.b.run = '%[1]s'", passGate))
	g := p.gate()
	g.close()
	a := p.connect("--jobs", "1")
	answer := a.ask()
	g.awaitRun()
	equal(t, "queued", strings.Count(a.call("check_build", `"timeoutMs":0`).rows(), "pending queued"), 1)
	g.open()
	equal(t, "rows", receive(t, "the verdict", answer).rows(), "a passed, b passed")
}

func TestAnEarlyPassDoesNotOutliveAnEdit(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.c", "good", "other", "", projectFile, fmt.Sprintf(`
		checks.quick.run = '%s'
		checks.slow = { run = '%s', inputs = ["other"] }`, readsCode, passGate))
	g := p.gate()
	g.close()
	a := p.connect("--jobs", "2")
	answer := a.ask()
	g.awaitRun()
	a.build(1)
	pastTheClocks()
	p.write("src/a.c", "bad")
	g.open()
	equal(t, "verdict", receive(t, "the verdict", answer).Verdict, "failed")
}

func TestANeededCheckIsRunAgainIfItsProductIsAnotherStates(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "dist\n", "src/a.c", "bad", projectFile, `
		checks.build.run = "mkdir -p dist; cp src/a.c dist"
		checks.test = { run = "grep -q good dist/a.c", needs = ["build"] }`)
	a := p.connect()
	a.verdict("failed")
	equal(t, "asked again", a.verdict("failed").rows(), "build passed remembered, test failed")
	p.write("src/a.c", "good")
	a.verdict("passed")
	p.write("src/a.c", "bad")
	equal(t, "gone back", a.verdict("failed").rows(), "build passed, test failed")
}

func TestEveryKeyOfTheProjectFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, "api/say.sh", `echo "a.c:3:1: error: $1 $WHO"; echo "!! W b.c@7 odd"; exit 1`, "notes/a.txt", "", projectFile,
		"\uFEFF"+strings.ReplaceAll(`
		[checks."prüfen"]
		run = ["sh", "say.sh", "$HOME; *"]
		dir = "api"
		env = { WHO = "é" }
		patterns = ['^!! (?P<severity>\w) (?P<file>\S+)@(?P<line>\d+) (?P<message>.*)']
		[checks.twin]
		run = "echo 'api/a.c:3:1: error: $HOME; * é'; exit 1"
		[checks.narrow]
		run = 'echo >>"$E2E/narrow.runs"'
		inputs = ["notes"]
		ignore = ["*.tmp"]
		eager = true
		[checks.watched]
		watch = "echo GO; echo FINE; echo OVER; cat"
		start-marker = "GO"
		end-marker = "OVER"
		success-pattern = "FINE"
		trigger-window = "50ms"
		inputs = ["api"]
		`, "\n", "\r\n"))
	a := p.connect()
	r := a.call("check_build", `"checks":["prüfen"]`)
	equal(t, "diagnostics", fmt.Sprint(r.Diagnostics[0].File, r.Diagnostics[0].Message, "|", r.Diagnostics[1].File, r.Diagnostics[1].Line, r.Diagnostics[1].Severity),
		"api/a.c$HOME; * é|api/b.c7warning")
	eventually(t, "both failures in one answer", func() bool {
		r = a.call("check_build", `"checks":["prüfen","twin"]`)
		return r.rows() == "prüfen failed, twin failed"
	})
	equal(t, "an error that two report", r.ErrorCount, 1)
	equal(t, "rows", a.call("check_build", `"checks":["narrow","watched"]`).rows(), "narrow passed, watched passed")
	p.sh("touch elsewhere notes/a.tmp")
	equal(t, "no input changed", a.call("check_build", `"checks":["narrow"]`).rows(), "narrow passed remembered")
}

func TestABadProjectFileIsAFaultAndAnEditedOneTakesEffect(t *testing.T) {
	t.Parallel()
	p := newProject(t, projectFile, "[checks.a]\nrun = 'true'\n")
	a := p.connect()
	a.verdict("passed")
	p.write(projectFile, "[checks.a]\nrun = 'true'\ntimeuot = '1s'\n")
	contains(t, a.fault("INVALID_ARGUMENT", "check_build", "").Error, projectFile, "line 3", "timeuot", "timeout")
	contains(t, a.call("get_build_status", "").Error, "timeuot")
	contains(t, p.connect().fault("INVALID_ARGUMENT", "check_build", "").Error, "timeuot")
	p.write(projectFile, "[checks.b]\nrun = 'false'\n")
	equal(t, "rows", a.verdict("failed").rows(), "b failed")
	p.sh("rm " + projectFile)
	contains(t, a.verdict("unknown").Hint, "[checks.test]")
}

func TestAMakeAllowlistIsNeverWidened(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "Makefile", "a: ## A\nb: ## B\n", projectFile, "checks.c.run = 'touch ran'")
	names := p.connect().toolNames()
	equal(t, "a bare server has both", slices.Contains(names, "check_build") && slices.Contains(names, "make_a"), true)
	for _, line := range []string{"Makefile", "--allowed-targets a", "--exclude b", "--no-checks"} {
		equal(t, line, slices.Contains(p.connect(strings.Fields(line)...).toolNames(), "check_build"), false)
	}
	limited := p.with("MCP_MAKEFILE_ALLOWED_TARGETS=a")
	equal(t, "a variable", slices.Contains(limited.connect().toolNames(), "check_build"), false)
	equal(t, "check", limited.run("check").code, 2)
	equal(t, "checks", p.run("checks").code, 0)
	equal(t, "files", p.sh("ls"), "Makefile\n")
}

func TestBuildAndOutputToolsWorkOnRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, "word", "one", projectFile, "checks.a.run = 'cat word; echo'\nchecks.b = { run = 'echo b >&2', inputs = ['"+projectFile+"'] }")
	a := p.connect("--max-results", "3")
	kept := a.verdict("passed").Checks[1].Version
	for _, word := range []string{"four", "three", "eleven"} {
		p.write("word", word)
		a.verdict("passed")
	}
	equal(t, "another check's newest", a.call("get_build", `"version":%d`, kept).Output, "b\n")
	contains(t, a.call("diff_output", "").Diff, "-three\n+eleven")
	equal(t, "by name", a.call("search_output", `"check":"b","pattern":"b"`).TotalMatches, 1)
	contains(t, a.call("debug_get_live_output", "").Output, "==> a <==\n", "eleven")
	for _, tool := range must(a.ListTools(t.Context(), nil)).Tools {
		equal(t, tool.Name+" is read-only", tool.Annotations.ReadOnlyHint, tool.Name != "check_build")
	}
}

func TestCheckStartsTheDaemonThatClientsAndHooksReach(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, ".git/HEAD", "", "src/a.c", "good", projectFile, fmt.Sprintf("checks.c.run = '%s'", countRun("c")+"echo said; "+readsCode))
	sub := p.in("src")
	equal(t, "status starts nothing", sub.run("status").code, 2)
	equal(t, "check", sub.run("check").code, 0)
	equal(t, "a client", sub.connect("--share").verdict("passed").rows(), "c passed remembered")
	equal(t, "a hook", p.hook("Stop"), ran{})
	equal(t, "runs", p.runs("c"), 1)
	p.write("src/a.c", "bad")
	equal(t, "an edit starts no check that is not eager", fmt.Sprint(p.hook("PostToolUse"), p.runs("c")), "{  0} 1")
	failed := sub.run("check")
	contains(t, failed.stdout, "a.c:1:1: error: bad", "c  failed", "failed (build 2, 1 error)")
	equal(t, "codes", [2]int{failed.code, p.hook("Stop").code}, [2]int{1, 2})
	contains(t, sub.run("status").stdout, "c: idle; build 2 failure")
	contains(t, sub.run("tail").stdout, "said\n")
	contains(t, sub.run("stop").stdout, "the project's checks")
}

func (p *project) hook(event string) ran {
	command := p.command(binary, "check", "--hook", "claude")
	command.Stdin = strings.NewReader(fmt.Sprintf(`{"cwd":%q,"hook_event_name":%q}`, p.dir, event))
	return p.finish(command)
}

func TestAClientsEntryReplacesADaemonThatAQuestionStarted(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.c.run = 'false'")
	equal(t, "--run", p.run("check", "--run", "true").code, 0)
	equal(t, "a hook", p.hook("Stop").code, 2)
	p.connect("--share", "--", "sh", "-c", "marker-watch-mcp mark -- true; cat").verdict("passed")
	equal(t, "check asks the client's", p.run("check").code, 0)
}

func TestNewAndFixedAreAgainstTheAskersLastAnswer(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "log", "a.c:1:1: error: old\n")
	flags := []string{"--share", "--run", "cat log; ! grep -q error log"}
	mine, other := p.connect(flags...), p.connect(flags...)
	mine.verdict("failed")
	p.write("log", "a.c:2:1: warning: mild\n")
	other.verdict("passed")
	p.write("log", "\na.c:3:1: warning: mild\n")
	r := mine.verdict("passed")
	equal(t, "mine", fmt.Sprint(r.FixedCount, len(r.Diagnostics), r.Diagnostics[0].New), "1 1 true")
	r = other.verdict("passed")
	equal(t, "the other's", fmt.Sprint(r.FixedCount, len(r.Diagnostics), r.WarningCount), "0 0 1")
}

func TestACommandThatEndsIsPointedToRun(t *testing.T) {
	t.Parallel()
	contains(t, newProject(t).connect("--", "true").fault("EXITED", "check_build", "").Error, "--run")
}

func TestTheProjectFileExample(t *testing.T) {
	p := fromExample(t, "project-file")
	a := p.connect()
	equal(t, "rows", a.verdict("passed").rows(), "types passed, lint passed, test passed")
	p.replace("stack.go", "len(s.items) - 1", "len(s.items) - one")
	contains(t, a.verdict("failed").text, "stack.go", "undefined: one")
}

func TestChecksThatRewriteEachOthersSourcesEndAsStale(t *testing.T) {
	t.Parallel()
	const stamp = `run = 'echo "// DO NOT EDIT $(date +%%N)" >%s.go'`
	p := newProject(t, projectFile, fmt.Sprintf("[checks.a]\n"+stamp+"\n[checks.b]\n"+stamp, "a", "b"))
	contains(t, fmt.Sprint(p.connect().verdict("stale").ChangedFiles), ".go")
}

func TestAProductThatWasRemovedIsBuiltAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "out\n", projectFile, `
		checks.build.run = "mkdir -p out"
		checks.test = { run = 'test -d out -a -e "$E2E/service"', needs = ["build"] }`)
	a := p.connect()
	a.verdict("failed")
	p.sh(`touch "$E2E/service"; rmdir out`)
	a.call("check_build", "")
	a.verdict("passed")
}
