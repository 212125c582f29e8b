package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// socketOf returns a daemon's socket, which the signpost with its process id names.
func socketOf(t testing.TB, pid int) string {
	suffix := fmt.Sprintf(".%d.dir", pid)
	signposts := must(filepath.Glob(fmt.Sprintf("/tmp/marker-watch-mcp-%d/*%s", os.Getuid(), suffix)))
	if len(signposts) != 1 {
		t.Fatalf("signposts of %d: %v", pid, signposts)
	}
	return strings.TrimSuffix(signposts[0], suffix)
}

func TestADaemonListensAgainWhenItsSocketIsDeleted(t *testing.T) {
	t.Parallel()
	p := sharedProject(t)
	a := p.connect("--share", "--run", "true")
	pid := p.status().DaemonPID
	p.ok(os.Remove(socketOf(t, pid)))
	eventually(t, "status finds a daemon", func() bool { return p.run("status").code == 0 })
	equal(t, "the daemon", p.status().DaemonPID, pid)
	a.verdict("passed")
}

func TestADaemonEndsWithItsProject(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"rm -r project", "mv project moved", "mv project moved; mkdir project"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			line := p.lifeline()
			w := p.dial("--share", "--idle-timeout", "0", "--", "sh", "-c", holdLifeline+"echo >&9; cat")
			line.await(1)
			w.ask(1, "await_build", `"timeoutMs":120000`)
			w.call("get_build_status")
			p.in("..").sh(script)
			contains(t, w.next().Result.StructuredContent.Error, "deleted or renamed")
			line.awaitAllGone()
		})
	}
}

func TestASuspendedDaemonIsNamed(t *testing.T) {
	t.Parallel()
	p := sharedProject(t)
	line, gate := p.lifeline(), p.pipe("gate")
	w := p.dial("--share", "--run", holdLifeline+`echo >&9; read go <"$E2E/gate"`)
	w.call("get_build_status")
	pid := p.status().DaemonPID
	checked, stopped := make(chan ran), make(chan ran)
	go func() { checked <- p.run("check") }()
	line.await(1)
	p.ok(syscall.Kill(pid, syscall.SIGSTOP))
	t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	go func() { stopped <- p.run("stop") }()

	remedy := fmt.Sprintf("kill -CONT %d", pid)
	w.ask(1, "check_build", `"timeoutMs":50`)
	fault := w.next().Result.StructuredContent
	contains(t, fault.Code+fault.Error, "TIMEOUT", remedy)
	check := receive(t, "the end of check", checked)
	contains(t, check.stdout, remedy)
	equal(t, "check's exit code", check.code, 3)
	contains(t, receive(t, "the end of stop", stopped).stderr, remedy)

	// The same connection works again, and the late reply to the first call never shows.
	p.ok(syscall.Kill(pid, syscall.SIGCONT))
	must(gate.WriteString("\n\n"))
	equal(t, "once resumed", w.call("check_build").Verdict, "passed")
}

func TestNothingOutlivesTheShellThatStartedTheServer(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--no-make", "--share"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			line := p.lifeline()
			script := holdLifeline + `marker-watch-mcp $0 --idle-timeout 50ms -- sh -c "$1"; :`
			shell := p.command("sh", "-c", script, flag, holdLifeline+"cat")
			w := &wire{TB: t, server: shell, in: must(shell.StdinPipe()), out: bufio.NewReader(must(shell.StdoutPipe()))}
			p.ok(shell.Start())
			defer shell.Wait() //nolint:errcheck // it is killed; Wait closes stdin, so it comes last
			w.call("get_build_status")
			p.ok(shell.Process.Kill())
			line.awaitAllGone()
		})
	}
}

func TestDoctorKeepsTheTokenFromTheWatcher(t *testing.T) {
	t.Parallel()
	p := newProject(t).with("MARKER_WATCH_MCP_TOKEN=secret")
	p.run("doctor", "--", "sh", "-c", `echo "[$MARKER_WATCH_MCP_TOKEN]" >seen`)
	equal(t, "the watcher's variable", p.read("seen"), "[]\n")
}

func TestLargeRepliesWaitForTheClientToRead(t *testing.T) {
	bothWays(t, func(t *testing.T, p *project, arguments []string) {
		const calls, size = 12, 1_000_000
		watcher, w := p.puppet(), p.dial(slices.Concat([]string{"--max-output-chars", "0"}, arguments)...)
		for id := range calls {
			w.ask(id, "await_build", `"afterVersion":0,"timeoutMs":120000`)
		}
		w.call("get_build_status")
		watcher.build(strings.Repeat(strings.Repeat("z", 998)+"\n", size/1000), 0)
		for range calls {
			equal(t, "a whole reply", strings.Count(w.next().Result.StructuredContent.Output, "z"), size/1000*998)
		}
	})
}
