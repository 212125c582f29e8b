package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// findsBad reports a line "BAD x" as the error "found-x", which only a check can have said.
const findsBad = `! grep -rn '^BAD' lib src | sed 's/:BAD /:1: error: found-/' | grep .`

// brokenCheckout is committed, and has an eager check and one error already.
func brokenCheckout(t testing.TB) *project {
	p := sharedProject(t, "lib/old.txt", "BAD old\n", "src/a.txt", "first\nmore\n", ".gitignore", ".claude/worktrees/\n",
		"check.sh", findsBad+"\n", projectFile, "[checks.lint]\nrun = 'sh check.sh'\neager = true\n",
		"watch.sh", "#!/bin/sh\nwhile :; do now=$(cat lib/* src/*)\n"+
			`[ "$now" = "$last" ] || marker-watch-mcp mark -- sh check.sh; last=$now; sleep 0.1; done`+"\n")
	p.sh("chmod +x watch.sh; git init -q;" + commitAll)
	pastTheClocks()
	return p
}

// runHook gives a hook's command the fields of an event.
func (p *project) runHook(line, fields string, values ...any) ran {
	command := p.command("sh", "-c", line)
	command.Stdin = strings.NewReader("{" + fmt.Sprintf(fields, values...) + "}")
	return p.finish(command)
}

func (p *project) awaitFailure() {
	eventually(p, "the first run", func() bool { return strings.Contains(p.run("status").stdout, "failure") })
}

// A hookDialect is what a client sends, and how each answer to it begins.
type hookDialect struct {
	events, common, again string
	checkTool             string
	filled, told, blocked string
}

func hookDialects() map[string]hookDialect {
	const failing = `"The project's build is failing:\nlib/new.txt:1:1: error: found-own`
	nested := func(event string) string { return `{"hookSpecificOutput":{"hookEventName":"` + event + `",` }
	codex := hookDialect{
		events: "SessionStart PreToolUse PostToolUse Stop", common: `"session_id":"s","cwd":%q`,
		again: `,"stop_hook_active":true`, checkTool: "mcp__marker_watch__check_build",
		filled:  nested("PreToolUse") + `"permissionDecision":"allow","updatedInput":`,
		told:    nested("PostToolUse") + `"additionalContext":` + failing,
		blocked: `{"decision":"block","reason":` + failing,
	}
	claude, gemini := codex, codex
	claude.filled = nested("PreToolUse") + `"updatedInput":`
	copilot, vscode := claude, claude
	claude.told = "The project's build is failing:\nlib/new.txt:1:1: error: found-own"
	claude.blocked = claude.told
	gemini.events, gemini.checkTool = "SessionStart BeforeTool AfterTool AfterAgent", "mcp_marker-watch_check_build"
	gemini.filled = nested("BeforeTool") + `"tool_input":`
	gemini.told = nested("AfterTool") + `"additionalContext":` + failing
	copilot.checkTool, copilot.told = "marker-watch-check_build", `{"additionalContext":`+failing
	vscode.common += `,"timestamp":"2026-01-01T00:00:00Z"`
	vscode.blocked = nested("Stop") + `"decision":"block","reason":` + failing
	cursor := hookDialect{
		events: "sessionStart preToolUse postToolUse stop",
		common: `"conversation_id":"s","cursor_version":"3","workspace_roots":[%q]`,
		again:  `,"loop_count":1`, checkTool: "MCP:check_build",
		filled: `{"updated_input":`, told: `{"additional_context":` + failing, blocked: `{"followup_message":` + failing,
	}
	const hook = "marker-watch-mcp check --hook "
	return map[string]hookDialect{
		hook + "claude": claude, hook + "codex": codex, hook + "gemini": gemini,
		hook + "copilot": copilot, hook + "vscode": vscode, hook + "cursor": cursor,
		"COPILOT_CLI=1 " + hook + "claude": copilot, hook + "claude #vscode": vscode, hook + "claude #cursor": cursor,
	}
}

func TestEachClientsHooksTellOfItsOwnErrors(t *testing.T) {
	t.Parallel()
	for line, d := range hookDialects() {
		t.Run(line, func(t *testing.T) {
			p, events := brokenCheckout(t), strings.Fields(d.events)
			send := func(event int, fields string) ran {
				return p.in("..").runHook(line, `"hook_event_name":%q,`+d.common+fields, events[event], p.dir)
			}
			assertBegins := func(r ran, want string) {
				t.Helper()
				said := r.stdout + r.stderr
				if !strings.HasPrefix(said, want) || strings.Contains(said, "found-old") {
					t.Errorf("got %s\nwant %s", said, want)
				}
				equal(t, "exit code", r.code, 2*count(r.stderr != ""))
			}
			assertBegins(send(1, `,"tool_name":"`+d.checkTool+`","tool_input":{"rerun":true}`),
				d.filled+fmt.Sprintf(`{"conversation":"hook s","dir":%q,"rerun":true}`, p.dir))
			lendsEnvironment := len(captures(`(codex|gemini|copilot|COPILOT)`, line)) > 0
			equal(t, "a daemon is started, to take the environment", p.run("status").code == 0, lendsEnvironment)
			equal(t, "the beginning", send(0, ""), ran{})
			p.awaitFailure()
			equal(t, "a stop with no change", send(3, ""), ran{})
			p.write("lib/new.txt", "harmless\n")
			equal(t, "a stop with only the old error", send(3, ""), ran{})
			p.write("lib/new.txt", "BAD own\n")
			var told ran
			eventually(t, "word of the edit", func() bool { // a slow machine may need more than the hook waits
				told = send(2, `,"tool_name":"Write"`)
				return told != ran{}
			})
			assertBegins(told, d.told)
			equal(t, "the same error after another edit", send(2, `,"tool_name":"Write"`), ran{})
			p.sh("echo BAD own >lib/new.txt; echo BAD own2 >src/a.txt")
			var toldAgain ran
			eventually(t, "word of the command", func() bool {
				p.sh("echo >>src/a.txt")
				toldAgain = send(2, `,"tool_name":"Bash"`)
				return toldAgain != ran{}
			})
			contains(t, toldAgain.stdout+toldAgain.stderr, "found-own2")
			assertBegins(send(3, ""), d.blocked)
			p.write("src/a.txt", "half mended\n")
			assertBegins(send(3, d.again), d.blocked)
			letGo := send(3, d.again)
			contains(t, letGo.stdout+letGo.stderr, "let the agent stop", "found-own")
			equal(t, "the same files again", letGo.code+strings.Count(letGo.stdout, "block")+strings.Count(letGo.stdout, "followup"), 0)
		})
	}
}

func TestHooksFollowAWorktreeButNoOtherCheckout(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.sh(`git worktree add -q ../tree; git clone -q . ../clone; echo 'touch "$E2E/ran"' >../clone/check.sh`)
	send := func(dir, event, flags string) ran {
		return p.with("CLAUDE_PROJECT_DIR="+p.dir).runHook("marker-watch-mcp check --hook claude "+flags,
			`"session_id":"s","cwd":%q,"hook_event_name":%q,"tool_name":"mcp__marker-watch__check_build"`, p.path(dir), event)
	}
	equal(t, "the beginning", send("../clone", "SessionStart", ""), ran{})
	p.awaitFailure()
	equal(t, "dir in a clone", send("../clone", "PreToolUse", ""), ran{})
	equal(t, "a stop in a clone", send("../clone", "Stop", ""), ran{})
	const codexEdit = `"hook_event_name":"PostToolUse","cwd":%q,"workspace_cwd":%q`
	p.runHook("marker-watch-mcp check --hook codex", codexEdit, p.path("../clone"), p.dir)
	equal(t, "the clone's check ran", strings.Contains(p.sh("ls .."), "ran"), false)
	contains(t, send("../tree/src", "PreToolUse", "").stdout, p.path("../tree/src"))
	for i, flags := range []string{"", `--cwd "$CLAUDE_PROJECT_DIR"`} {
		p.write("../tree/lib/new.txt", fmt.Sprintf("BAD own%d\n", i))
		contains(t, send("../tree", "SubagentStop", flags).stderr, fmt.Sprint("lib/new.txt:1:1: error: found-own", i))
	}
}

func TestAStopHookAnswersWithinItsTime(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, projectFile, "checks.slow.run = 'sleep 600'")
	r := p.runHook("marker-watch-mcp check --hook gemini --wait 50ms", `"cwd":%q,"hook_event_name":"AfterAgent"`, p.dir)
	contains(t, r.stdout, `{"systemMessage":`, "pending")
	equal(t, "code", r.code, 0)
}

// BenchmarkHooks sets a hook with nothing to run beside a question that costs one scan.
func BenchmarkHooks(b *testing.B) {
	for _, files := range []int{3000, 30_000} {
		p := largeProject(b, files)
		p.write(projectFile, "[checks.c]\nrun = 'true'\neager = true\n")
		w := p.dial("--share")
		scan := func() time.Duration {
			return timed(func() { equal(b, "verdict", w.call("check_build").Verdict, "passed") })
		}
		scan()
		for _, event := range []string{"PostToolUse", "PostToolBatch", "Stop"} {
			b.Run(fmt.Sprint(files, "/", event), func(b *testing.B) {
				compare(b, func() time.Duration {
					return timed(func() { equal(b, "answer", p.hook(event), ran{}) })
				}, scan)
			})
		}
	}
}
