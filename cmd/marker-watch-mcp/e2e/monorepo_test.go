package e2e

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"marker-watch-mcp/mcpapi/share"
)

// monorepo has a watcher that passes at its top, and one that fails in web. It holds a worktree of its own, tree,
// where both pass, and one of another repository, foreign.
func monorepo(t *testing.T) *project {
	p := sharedProject(t, "api/a.c", "", "web/b.c", "")
	p.sh("git init -q;" + commitAll + "; git worktree add -q --detach tree")
	p.write("web/broken.c", "")
	p.write("foreign/.git", "gitdir: elsewhere/worktrees/foreign")
	pastTheClocks()
	for dir, check := range map[string]string{".": "true", "web": "test ! -e broken.c"} {
		p.in(dir).connect("--share", "--", "sh", "-c", "marker-watch-mcp mark -- "+check+"; cat").build(1)
	}
	return p
}

func TestCheckCoversTheDaemonsOfACheckout(t *testing.T) {
	t.Parallel()
	p := monorepo(t)
	contains(t, p.run("check").stdout, "./: passed", "web/: failed")
	for _, c := range []struct {
		dir, line string
		code      int
	}{
		{".", "check", 1}, {"api", "check", 1}, {"web", "check", 1}, {"foreign", "check", 2},
		{"tree", "check", 0},
		{".", "check api/a.c", 0}, {"api", "check ../web/b.c", 1}, {"..", "check project/web", 1}, {".", "check ../elsewhere.c", 2},
	} {
		equal(t, c.line+" in "+c.dir, p.in(c.dir).run(strings.Fields(c.line)...).code, c.code)
	}
}

func TestTheHookStaysWithTheSessionsProject(t *testing.T) {
	t.Parallel()
	p := monorepo(t)
	for dir, want := range map[string]int{"..": 2, "foreign": 2, "tree": 0} {
		command := p.with("CLAUDE_PROJECT_DIR="+p.dir).command(binary, "check", "--hook", "claude")
		// Each has a conversation of its own, since one is sent back only once for the same files.
		const stop = `{"session_id":%q,"cwd":%q,"hook_event_name":"Stop"}`
		command.Stdin = strings.NewReader(fmt.Sprintf(stop, dir, p.path(dir)))
		equal(t, "the agent is in "+dir, p.finish(command).code, want)
	}
}

func TestJSONForScripts(t *testing.T) {
	t.Parallel()
	p := monorepo(t)
	contains(t, p.run("tail", "--json").stdout, fmt.Sprintf(`{"name":"default","dir":%q,"output":"@@build:start@@\n`, p.path("web")))
	equal(t, "stopped", len(decode[struct{ Stopped []struct{} }](t, p.run("stop", "--json").stdout).Stopped), 2)
	for _, command := range []string{"check", "status", "tail", "stop"} {
		r := p.run(command, "--json")
		equal(t, command, fmt.Sprint(decode[reply](t, r.stdout).Code, r.code), "NO_DAEMON2")
	}
}

func TestADaemonThatCannotBeAskedIsNoPass(t *testing.T) {
	t.Parallel()
	p := sharedProject(t)
	p.connect("--share", "--", "sh", "-c", "marker-watch-mcp mark -- true; cat").verdict("passed")
	socket := must(share.SocketFor(p.dir, "newer"))
	p.ok(os.Symlink(p.dir, socket.Files()[0]))
	defer os.Remove(socket.Files()[0])
	listener := must(net.Listen("unix", string(socket)))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = bufio.NewReader(conn).ReadString('\n')
			_, _ = fmt.Fprintln(conn, `{"protocol":99,"version":"9.0.0"}`)
			_ = conn.Close()
		}
	}()
	r := p.run("check")
	contains(t, r.stdout, "default: passed", "unknown", "9.0.0")
	equal(t, "code", r.code, 3)
}

func TestReconnectingRunsADeadWatcherAgain(t *testing.T) {
	t.Parallel()
	p := sharedProject(t)
	arguments := []string{"--share", "--", "sh", "-c", `[ -e "$E2E/mended" ] && marker-watch-mcp mark -- true && cat`}
	first := p.dial(arguments...)
	equal(t, "at first", first.call("await_build").Code, "EXITED")
	p.write("../mended", "")
	beside := p.dial(arguments...)
	equal(t, "beside another client", beside.call("get_build_status").State, "exited")
	for _, w := range []*wire{first, beside} {
		_ = w.in.Close()
		_ = w.server.Wait()
	}
	// The daemon counts a client until just after it has hung up.
	eventually(t, "a running watcher", func() bool {
		w := p.dial(arguments...)
		defer w.in.Close()
		return w.call("check_build").Verdict == "passed"
	})
}
