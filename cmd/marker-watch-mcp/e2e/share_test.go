package e2e

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func sharedProject(t testing.TB, files ...string) *project {
	p := newProject(t, files...)
	t.Cleanup(func() { p.run("stop") })
	return p
}

func (p *project) status() reply { return decode[reply](p, p.run("status", "--json").stdout) }

func TestTenClientsGetOneWatcher(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "tree/.git", "gitdir: elsewhere/worktrees/tree")
	p.sh("ln -s project ../link")
	arguments := []string{"--share", "--log-file", "log", "--", "sh", "-c", `echo >>"$E2E/starts"; echo ready; cat`}
	var clients []*wire
	for i := range 10 {
		clients = append(clients, p.in([]string{".", "../link"}[i%2]).with("TMPDIR=/"+fmt.Sprint(i), "XDG_RUNTIME_DIR=").dial(arguments...))
	}
	pid := clients[0].call("get_build_status").PID
	p.ok(clients[0].server.Process.Kill())
	for _, client := range clients[1:] {
		equal(t, "pid", client.call("get_build_status").PID, pid)
	}
	p.connect("--share").awaitOutput("ready\n")
	equal(t, "starts", p.read("../starts"), "\n")

	worktree := p.in("tree")
	equal(t, "a worktree finds no daemon", worktree.run("check").code, 2)
	defer worktree.run("stop")
	equal(t, "its own watcher", worktree.dial(arguments...).call("get_build_status").PID != pid, true)
}

func TestADifferentDaemonIsRefused(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "Makefile", "a: ## A\nb: ## B\n")
	p.connect("--share", "Makefile", "--", "cat")
	for line, want := range map[string]string{
		"--share Makefile -- sleep 600":       "different command",
		"--share Makefile --include a -- cat": "--allowed-targets",
		"--share --include a":                 "--allowed-targets",
		"--share -- cat":                      "--makefile",
		"watch -- cat":                        "already running",
	} {
		r := p.run(strings.Fields(line)...)
		contains(t, r.stderr, want, "marker-watch-mcp stop")
		equal(t, line, r.code, 1)
	}
}

func TestNotificationsReachTheRightClient(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "Makefile", "a: ## A\n")
	first, w := p.withPuppet("--share", "Makefile")
	second, bystander := p.connect("--share"), p.connect("--share")
	ctx, cancel := context.WithCancel(t.Context())
	// Both calls have the same id.
	first.begin(ctx, request("await_build", `"afterVersion":0`))
	kept := second.begin(t.Context(), request("await_build", `"afterVersion":0`))
	cancel()
	first.call("get_build_status", "")
	w.build("", 0)
	equal(t, "the other's call", receive(t, "the build", kept).Version, 1)
	p.write("Makefile", "b: ## B\n")
	for _, a := range []*agent{first, second, bystander} {
		receive(t, "tools/list_changed", a.toolChanges)
	}
	equal(t, "a bystander's progress", len(bystander.progress), 0)
}

func TestAClientThatStopsReadingDelaysNobody(t *testing.T) {
	t.Parallel()
	p := sharedProject(t)
	a, w := p.withPuppet("--share")
	w.build(strings.Repeat("filler\n", 5000), 0)
	a.build(1)
	deaf := p.dial("--share")
	defer deaf.server.Process.Kill() //nolint:errcheck // it is ours, and alive
	for id := range 300 {
		deaf.ask(id, "get_build", "")
	}
	deaf.next()
	w.build("", 1)
	equal(t, "outcome", a.build(2).Outcome, "failure")
}

func TestHowADaemonEnds(t *testing.T) {
	t.Parallel()
	for how, want := range map[string]string{"stop": "stop` was run", "kill": "killed", "idle": ""} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			p := sharedProject(t)
			line := p.lifeline()
			w := p.dial("--share", "--idle-timeout", "100ms", "--", "sh", "-c", stubborn)
			line.await(3)
			w.ask(1, "await_build", `"timeoutMs":120000`)
			w.call("get_build_status")
			switch how {
			case "stop":
				equal(t, "stop", p.run("stop").code, 0)
			case "kill":
				p.ok(syscall.Kill(p.status().DaemonPID, syscall.SIGKILL))
			case "idle":
				endings["SIGKILL"](w)
			}
			if want != "" {
				contains(t, w.next().Result.StructuredContent.Error, want)
			}
			line.awaitAllGone()
			equal(t, "the next daemon", p.dial("--share", "--", "cat").call("get_build_status").State, "starting")
		})
	}
}

func TestCheckCoversEveryDaemonFromAnySubfolder(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "src/a.c", "1")
	sub := p.in("src")
	equal(t, "no daemon", sub.run("check").code, 2)
	types, w := p.withPuppet("--share", "--name", "types", "--trigger-window", "50ms")
	p.connect("--share", "--name", "tests", "--trigger-window", "50ms", "--", "sh", "-c", "marker-watch-mcp mark -- echo tested; cat").build(1)
	w.build("", 0)
	types.build(1)
	equal(t, "passed", sub.run("check"), ran{stdout: "tests: passed (build 1)\ntypes: passed (build 1)\n"})

	follower := sub.command(binary, "tail", "-f", "--name", "types")
	followed := bufio.NewScanner(must(follower.StdoutPipe()))
	p.ok(follower.Start())
	w.build("\x1b[1msrc/a.c:3:4:\x1b[0m error: oops\n", 1)
	for followed.Scan() && followed.Text() != "src/a.c:3:4: error: oops" {
		continue
	}
	contains(t, followed.Text(), "oops")
	types.build(2)
	equal(t, "failed", sub.run("check"), ran{stdout: "tests: passed (build 1)\na.c:3:4: error: oops\ntypes: failed (build 2, 1 error)\n", code: 1})
	scripted := decode[reply](t, sub.run("check", "--json", "a.c").stdout)
	equal(t, "json", fmt.Sprint(scripted.Verdict, len(scripted.Daemons), scripted.Daemons[0].Verdict), "failed2passed")
	contains(t, sub.run("tail").stdout, "[tests] tested\n", "[types] src/a.c:3:4: error: oops\n")
	contains(t, sub.run("status").stdout, "types: idle; build 2 failure", "tests: idle")

	p.write("src/a.c", "2")
	stale := sub.run("check")
	contains(t, stale.stdout, "a.c: changed", "stale")
	equal(t, "stale", stale.code, 3)
	equal(t, "stopped", strings.Count(sub.run("stop").stdout, "stopped"), 2)
	p.ok(follower.Wait())
	equal(t, "afterwards", sub.run("status").code, 2)
}

func TestClaudeHook(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "a.c", "1")
	hook := func(event string, flags ...string) ran {
		command := p.in("..").command(binary, slices.Concat([]string{"check", "--hook", "claude"}, flags)...)
		command.Stdin = strings.NewReader(fmt.Sprintf(`{"cwd":%q,"hook_event_name":%s}`, p.dir, event))
		return p.finish(command)
	}
	equal(t, "no daemon", hook(`"Stop"`), ran{})
	a, w := p.withPuppet("--share", "--trigger-window", "50ms")
	pastTheClocks()
	w.build("", 0)
	a.build(1)
	equal(t, "a pass", hook(`"PostToolUse"`), ran{})
	w.build("a.c:1:1: error: oops\n", 1)
	a.build(2)
	for _, event := range []string{`"PostToolUse"`, `"Stop","stop_hook_active":false`} {
		r := hook(event)
		contains(t, r.stderr, "a.c:1:1: error: oops")
		equal(t, event, r.code, 2)
	}
	again := hook(`"Stop","stop_hook_active":true`)
	contains(t, again.stdout, "systemMessage", "oops")
	equal(t, "already sent back", again.code, 0)
	equal(t, "bad input", hook(`oops`).code, 1)
	equal(t, "a bad flag", hook(`"Stop"`, "--typo").code, 1)
	w.build("", 0)
	a.build(3)
	a.verdict("passed")
	p.write("a.c", "2")
	unsure := hook(`"Stop"`)
	contains(t, unsure.stdout, "systemMessage", "stale")
	equal(t, "stale", unsure.code, 0)
}
