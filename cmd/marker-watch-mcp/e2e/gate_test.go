package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// A session gives Claude Code's hooks the events of one conversation.
type session struct {
	*project
	id string
}

// An answer is what a hook said to the agent and to the person.
type answer struct{ agent, user string }

func (p *project) session(id string) session { return session{p, id} }

func (s session) send(flags, event, fields string) answer {
	s.Helper()
	r := s.runHook("marker-watch-mcp check --hook claude"+flags,
		`"session_id":%q,"cwd":%q,"hook_event_name":%q%s`, s.id, s.dir, event, fields)
	if r.code == 2 {
		return answer{agent: r.stderr}
	}
	equal(s, "the hook's exit code, after "+r.stderr, r.code, 0)
	if r.stdout == "" {
		return answer{}
	}
	said := decode[struct {
		SystemMessage      string
		HookSpecificOutput struct{ AdditionalContext string }
	}](s, r.stdout)
	return answer{agent: said.HookSpecificOutput.AdditionalContext, user: said.SystemMessage}
}

// begin returns once the conversation has its baseline.
func (s session) begin() session {
	s.Helper()
	equal(s, "the beginning", s.send("", "SessionStart", `,"source":"startup"`), answer{})
	s.awaitChecks()
	return s
}

func (p *project) awaitChecks() {
	p.Helper()
	eventually(p, "the end of every check", func() bool {
		status := p.run("status").stdout
		return strings.Contains(status, ": idle; build") && len(captures(`\n  \S+: (running|queued|idle\n)`, status)) == 0
	})
}

// edit writes a file as the agent's own tool does.
func (s session) edit(name, text string) answer {
	s.write(name, text)
	return s.send(" --wait 80s", "PostToolUse", fmt.Sprintf(`,"tool_name":"Write","tool_input":{"file_path":%q}`, s.path(name)))
}

func (s session) shell(script string) answer {
	s.sh(script)
	return s.send(" --wait 80s", "PostToolBatch", `,"tool_calls":[{"tool_name":"Bash"}]`)
}

func (s session) stop() answer      { return s.send("", "Stop", "") }
func (s session) stopAgain() answer { return s.send("", "Stop", `,"stop_hook_active":true`) }

// call asks check_build with the arguments that the hook before a call fills in.
func (s session) call(a *agent) reply {
	r := s.runHook("marker-watch-mcp check --hook claude",
		`"session_id":%q,"cwd":%q,"hook_event_name":"PreToolUse","tool_name":"mcp__marker-watch__check_build"`, s.id, s.dir)
	_, arguments, _ := strings.Cut(r.stdout, `"updatedInput":{`)
	return a.call("check_build", "%s", strings.TrimRight(arguments, "}\n"))
}

func (a answer) sendsBack(t testing.TB, parts ...string) {
	t.Helper()
	if a.agent == "" {
		t.Fatalf("the agent is not told; the person is told %q", a.user)
	}
	contains(t, a.agent, parts...)
}

func (a answer) warns(t testing.TB, parts ...string) {
	t.Helper()
	equal(t, "what the agent is told", a.agent, "")
	contains(t, a.user, parts...)
}

const asSubagent = `,"agent_id":"a1","agent_type":"general-purpose"`

func TestEveryKindOfErrorIsNamedAtOnceAndTheMendIsChecked(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.addToProjectFile(fmt.Sprintf("[checks.slow]\nrun = '%s'\n", countRun("slow")+`sleep 0.3; ! grep -q wrong src/b.txt || { echo adds is wrong; exit 1; }`))
	p.commit()
	s := p.session("s").begin()
	p.write("src/a.txt", strings.Repeat("BAD own\n", 300))
	p.write("src/b.txt", "wrong")
	s.stop().sendsBack(t, "found-own", "adds is wrong")
	p.write("src/a.txt", "mended\n")
	s.stopAgain().sendsBack(t, "adds is wrong")
	p.write("src/b.txt", "still wrong")
	s.stopAgain().sendsBack(t, "adds is wrong")
	p.write("src/b.txt", "wrong again")
	s.stopAgain().warns(t, "adds is wrong", "three times")
	runs := p.runs("slow")
	s.stop().warns(t, "adds is wrong")
	p.write("src/b.txt", "right")
	equal(t, "once it is mended", s.stop(), answer{})
	equal(t, "and again", s.stop(), answer{})
	equal(t, "runs for files that had a result", p.runs("slow"), runs+1)
}

func TestASubagentUsesUpNothingOfTheMainAgents(t *testing.T) {
	t.Parallel()
	s := brokenCheckout(t).session("s").begin()
	s.write("src/a.txt", "BAD own\n")
	equal(t, "an internal agent", s.send("", "SubagentStop", `,"agent_id":"a0","agent_type":""`), answer{})
	s.send("", "SubagentStop", asSubagent).sendsBack(t, "found-own")
	s.stop().sendsBack(t, "found-own")
	s.edit("src/a.txt", "BAD named\n").sendsBack(t, "found-named")
	s.send("", "SubagentStop", asSubagent).warns(t, "Another agent")
	s.stopAgain().sendsBack(t, "found-named")
}

func TestOnlyTheWriterIsSentBack(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	writer := p.session("writer").begin()
	other := p.session("other").begin()
	writer.edit("src/new/a.txt", "BAD own\n").sendsBack(t, "found-own")
	equal(t, "the other's next command", other.shell("ls"), answer{})
	other.stop().warns(t, "found-own")
	writer.stop().sendsBack(t, "found-own")
	p.write("src/new/a.txt", "BAD unnamed\n")
	other.stop().sendsBack(t, "found-unnamed")
}

func TestAnEditThroughTheShellIsReported(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.write("check.sh", countRun("lint")+findsBad)
	s := p.session("s").begin()
	runs := p.runs("lint")
	equal(t, "a command that changes nothing", s.shell("ls"), answer{})
	equal(t, "runs for it", p.runs("lint"), runs)
	told := s.shell("echo BAD own >src/a.txt")
	told.sendsBack(t, "found-own")
	equal(t, "the old error is named", strings.Contains(told.agent, "found-old"), false)
	equal(t, "the next command", s.shell("ls"), answer{})
	s.stop().sendsBack(t, "found-own")
	equal(t, "runs in all", p.runs("lint"), runs+1)
}

func TestASlowChecksErrorsComeLater(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	g := p.gate()
	p.write("check.sh", passGate+findsBad)
	s := p.session("s").begin()
	g.close()
	p.write("src/a.txt", "BAD own\n")
	const edited = `,"tool_name":"Write"`
	equal(t, "the hook that is waited for", s.send(" --wait 100ms", "PostToolUse", edited), answer{})
	later := make(chan answer)
	go func() { later <- s.send(" --later", "PostToolUse", edited) }()
	g.awaitRun()
	g.open()
	receive(t, "the late hook's answer", later).sendsBack(t, "found-own")
}

func TestAnAskedCheckGoesBeforeOneThatAHookBegan(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, fmt.Sprintf("checks.a.run = '%s'\nchecks.b.run = 'true'", passGate))
	g := p.gate()
	g.close()
	a := p.connect("--share", "--jobs", "1")
	p.session("s").send("", "SessionStart", "")
	g.awaitRun()
	equal(t, "verdict", a.call("check_build", `"checks":["b"],"timeoutMs":80000`).Verdict, "passed")
	g.awaitRun() // the baseline's run begins again
}

func TestABrokenManifestSendsTheAgentBackOnce(t *testing.T) {
	t.Parallel()
	need(t, "npm")
	for name, text := range map[string]string{"package.json": `{"scripts": {"test": "node --test"}}`, projectFile: "checks.c.run = 'true'"} {
		t.Run(name, func(t *testing.T) {
			p := sharedProject(t, name, text)
			p.sh("git init -q")
			p.commit()
			s := p.session("s").begin()
			p.write(name, text+"}")
			told := s.stop()
			told.sendsBack(t, name)
			equal(t, "how often the fault is named", strings.Count(told.agent, ": line 1"), 1)
			equal(t, "a new check is advised", strings.Contains(told.agent, "Put one in"), false)
			s.stopAgain().warns(t, name)
			pastTheClocks()
			later := p.session("later")
			later.send("", "SessionStart", "")
			equal(t, "one that found it so", later.stop().agent, "")
		})
	}
}

func TestRemovingACheckSendsTheAgentBackOnce(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.lint.run = ': lint'\nchecks.types.run = ': types'")
	pastTheClocks()
	s := p.session("s").begin()
	p.write(projectFile, "checks.renamed.run = ': types'")
	s.stop().sendsBack(t, "The check lint (: lint) is gone.")
	s.stopAgain().warns(t, "lint")
	equal(t, "a later stop", s.stop(), answer{})
}

func TestAStopSeesAChangeThatIsToNoSource(t *testing.T) {
	t.Parallel()
	const checks = "checks.a.run = '! git grep -n BAD src'\nchecks.b.run = ': b'\n"
	for name, c := range map[string]struct{ change, told string }{
		"the index": {"git add src/new.txt", "new.txt"},
		"a command": {"sed s/': b'/false/ " + projectFile + " >../new; cp ../new " + projectFile, "false"},
		"the list":  {"head -1 " + projectFile + " >../new; cp ../new " + projectFile, "The check b (: b) is gone."},
	} {
		t.Run(name, func(t *testing.T) {
			p := sharedProject(t, projectFile, checks, ".gitignore", projectFile+"\n", "src/a.txt", "")
			p.sh("git init -q;" + commitAll)
			p.write("src/new.txt", "BAD\n")
			pastTheClocks()
			s := p.session("s").begin()
			p.sh(c.change)
			s.stop().sendsBack(t, c.told)
		})
	}
}

func TestAResumedConversationAnswersForAChecksRemovalButNotForAnothersError(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	writer := p.session("writer").begin()
	resumed := p.session("resumed")
	remover := p.session("remover")
	resumed.send("", "SessionStart", `,"source":"resume"`)
	remover.send("", "SessionStart", `,"source":"resume"`)
	writer.edit("src/a.txt", "BAD own\n").sendsBack(t, "found-own")
	resumed.stop().warns(t, "found-own", "Another agent")
	p.write(projectFile, "checks.other.run = 'true'")
	remover.stop().sendsBack(t, "The check lint (sh check.sh) is gone.")
}

func TestARenamedCheckKeepsItsBaseline(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	s := p.session("s").begin()
	p.replace(projectFile, "checks.lint", "checks.style")
	equal(t, "a stop on the old error", s.stop(), answer{})
	p.write("src/a.txt", "BAD own\n")
	s.stop().sendsBack(t, "found-own")
}

func TestACheckThatComesBackStillKnowsItsFailedTests(t *testing.T) {
	t.Parallel()
	need(t, "npm")
	const manifest = `{"scripts": {"test": "node --test"}}`
	const passing = "const test = require('node:test'); test('a', () => {});"
	p := sharedProject(t, "package.json", manifest, "a.test.js", passing+"test('b', () => {});")
	p.sh("git init -q;" + commitAll)
	pastTheClocks()
	s := p.session("s").begin()
	p.write("a.test.js", passing+"test('b', () => { throw new Error('no'); });")
	s.stop().sendsBack(t, "a.test.js::b")
	s.edit("package.json", "{")
	p.write("package.json", manifest)
	p.write("a.test.js", passing)
	s.stopAgain().sendsBack(t, "a.test.js::b (was failed, now gone)")
}

func TestACheckThatAHookDoesNotAskIsNotGone(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.lint.run = ': lint'\nchecks.types.run = ': types'")
	pastTheClocks()
	s := p.session("s").begin()
	p.write("a.txt", "")
	equal(t, "a stop that asks one check", s.send(" --checks types", "Stop", ""), answer{})
	equal(t, "a quick stop", s.send(" --quick", "Stop", "").agent, "")
}

func TestAChangingEnvironmentGivesNoNewCount(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.session("s").begin()
	p.write("src/a.txt", "BAD own\n")
	p.with("TURN=1").session("s").stop().sendsBack(t, "found-own")
	p.with("TURN=2").session("s").stopAgain().warns(t, "found-own")
}

func TestAnAgentThatDeletesItsFolderIsStillSentBack(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.write("src/deep/er/a.txt", "")
	p.session("s").begin()
	p.write("src/a.txt", "BAD own\n")
	r := p.in("src/deep/er").runHook("rm -r ../../deep; marker-watch-mcp check --hook claude",
		`"session_id":"s","cwd":%q,"hook_event_name":"Stop"`, p.path("src/deep/er"))
	equal(t, "exit code", r.code, 2)
	contains(t, r.stderr, "found-own")
}

func TestASkippedFailingTestSendsTheAgentBackOnce(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, "test_a.py", pytestCase("test_a", "assert 1")+pytestCase("test_b", "pass"))
	p.commit()
	s := p.session("s").begin()
	p.replace("test_a.py", "assert 1", "assert 0")
	s.stop().sendsBack(t, "test_a.py::test_a")
	p.replace("test_a.py", "assert 0", `__import__("pytest").skip()`)
	s.stopAgain().sendsBack(t, "was failed, now skipped")
	s.stopAgain().warns(t, "test_a.py::test_a")
	equal(t, "a later stop", s.stop(), answer{})
}
