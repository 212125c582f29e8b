package e2e

import (
	"bufio"
	"os"
	"strings"
	"syscall"
	"testing"
)

// borrower moves the user's file away. At SIGINT it takes its time, prints more than a pipe
// holds, and puts the file back. Its parent shell dies at once.
const borrower = holdLifeline + `
	trap 'echo >>"$E2E/interrupts.runs"; echo >&9; sleep 1.5; seq 300000 && mv "$E2E/work" work; exit 1' INT
	mv work "$E2E/work"
	echo >&9
	while :; do sleep 0.05; done`

func borrowingProject(t *testing.T) (*project, lifeline) {
	p := sharedProject(t, "work", "unsaved", "borrow.sh", borrower, "Makefile", "borrow: ## Borrow\n\t@sh borrow.sh; true\n")
	return p, p.lifeline()
}

func assertGivenBack(p *project, line lifeline) {
	p.Helper()
	line.awaitAllGone()
	text, _ := os.ReadFile(p.path("work"))
	equal(p, "the user's file", string(text), "unsaved")
	equal(p, "interrupts", p.runs("interrupts"), 1)
}

func TestAServerThatEndsInterruptsItsWork(t *testing.T) {
	t.Parallel()
	starts := map[string]func(*project) *wire{
		"check": func(p *project) *wire {
			w := p.dial("--run", "sh borrow.sh; true")
			w.ask(1, "check_build", "")
			return w
		},
		"target": func(p *project) *wire {
			w := p.dial("Makefile")
			w.ask(1, "make_borrow", "")
			return w
		},
		"watcher": func(p *project) *wire { return p.dial("--", "sh", "borrow.sh") },
	}
	for work, start := range starts {
		for _, ending := range []string{"stdin EOF", "SIGKILL", "SIGTERM and then SIGKILL"} {
			t.Run(work+"/"+ending, func(t *testing.T) {
				t.Parallel()
				p, line := borrowingProject(t)
				w := start(p)
				line.await(1)
				first, second, hasSecond := strings.Cut(ending, " and then ")
				endings[first](w)
				line.await(1)
				if hasSecond {
					endings[second](w)
				}
				assertGivenBack(p, line)
			})
		}
	}
}

func TestATimeoutOrACancellationInterruptsARun(t *testing.T) {
	t.Parallel()
	t.Run("timeout", func(t *testing.T) {
		t.Parallel()
		p, line := borrowingProject(t)
		p.write(projectFile, "checks.c = { run = 'sh borrow.sh; true', timeout = '2s' }")
		p.dial().ask(1, "check_build", "")
		line.await(2)
		p.write("borrow.sh", "") // a further run must not take the file again
		assertGivenBack(p, line)
	})
	t.Run("cancel", func(t *testing.T) {
		t.Parallel()
		p, line := borrowingProject(t)
		a := p.connect("Makefile", "--reply-within", "10ms")
		run := a.call("make_borrow", "")
		line.await(1)
		equal(t, "status", a.call("await_execution", `"execution_id":%d,"cancel":true`, run.ExecutionID).Status, "cancelled")
		equal(t, "the file at the reply", p.read("work"), "unsaved")
		assertGivenBack(p, line)
	})
}

// A shell starts a background job with SIGINT ignored, which every child would inherit.
func TestADaemonStartedWithSIGINTIgnoredInterruptsItsRuns(t *testing.T) {
	t.Parallel()
	p, line := borrowingProject(t)
	p.sh(`trap '' INT; marker-watch-mcp check --run 'sh borrow.sh; true' >/dev/null 2>&1 &`)
	line.await(1)
	equal(t, "stop", p.run("stop").code, 0)
	equal(t, "the file when stop returns", p.read("work"), "unsaved")
	assertGivenBack(p, line)
}

func TestStopWaitsForTheRunOfAnotherWorktree(t *testing.T) {
	t.Parallel()
	p, line := borrowingProject(t)
	p.write(projectFile, "checks.c.run = 'sh borrow.sh; true'")
	p.sh("git init -q;" + commitAll + "; git worktree add -q --detach ../tree")
	p.dial("--share").ask(1, "check_build", `"dir":"../tree"`)
	line.await(1)
	equal(t, "stop", p.run("stop").code, 0)
	equal(t, "the file when stop returns", p.read("../tree/work"), "unsaved")
}

func TestLintStagedPutsUnstagedEditsBack(t *testing.T) {
	t.Parallel()
	need(t, "lint-staged")
	const edited = "one\nstaged\ntwo\nunstaged\n"
	for _, by := range []string{"a second asker", "a killed server"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "a.txt", "one\ntwo\n", ".lintstagedrc.json", `{"*.txt": "sh lint.sh"}`,
				"lint.sh", `if mkdir "$E2E/first"; then echo >"$E2E/linting"; exec sleep 600; fi`,
				projectFile, "checks.lint.run = 'lint-staged'")
			p.sh("git init -q; git config user.name test; git config user.email test@example.invalid;" + commitAll)
			p.write("a.txt", "one\nstaged\ntwo\n")
			p.sh("git add a.txt")
			p.write("a.txt", edited)
			linting := p.pipe("linting")
			w := p.dial()
			w.ask(1, "check_build", `"timeoutMs":80000`)
			must(bufio.NewReader(linting).ReadByte())
			equal(t, "the file under the run", p.read("a.txt"), "one\nstaged\ntwo\n")
			if by == "a killed server" {
				p.ok(w.server.Process.Signal(syscall.SIGKILL))
			} else {
				p.write("b.md", "an edit\n")
				w.ask(2, "check_build", `"timeoutMs":80000`)
				w.next()
				w.next()
			}
			eventually(t, "the edits are back", func() bool {
				text, _ := os.ReadFile(p.path("a.txt"))
				return string(text) == edited
			})
		})
	}
}
