package e2e

import (
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// repository is a checkout whose check passes, and a way to add worktrees beside it.
func repository(t *testing.T, files ...string) (p *project, addWorktree func(name string) *project) {
	p = sharedProject(t, append([]string{"app/log", "fine\n"}, files...)...)
	p.sh("git init -q;" + commitAll)
	pastTheClocks()
	return p, func(name string) *project {
		p.sh("git worktree add -q --detach '../" + name + "'")
		return p.in("../" + name)
	}
}

var checksAppLog = []string{projectFile, "checks.c = { run = '" + printsLog + "', dir = 'app' }"}

func TestDirPicksTheWorktree(t *testing.T) {
	t.Parallel()
	p, addWorktree := repository(t, append(checksAppLog, "app/log", oldError)...)
	a := p.connect("--share")
	equal(t, "dir, with one worktree", a.verdict("failed").Dir, "")
	tree := addWorktree("tree")
	tree.write("app/log", oldError+ownError)
	r := a.call("check_build", `"dir":%q`, tree.path("app"))
	equal(t, "the worktree's answer", r.Dir+" "+r.blame(), tree.dir+" app/own.c app/old.c- 1")
	contains(t, a.call("get_build", `"version":%d`, r.Version).Output, "mine")
	equal(t, "the checkout's", a.call("check_build", `"dir":"."`).blame(), "app/old.c- 0")
	tree.write(projectFile, "checks.own.run = 'true'")
	equal(t, "its own project file", a.call("check_build", `"dir":%q`, tree.dir).rows(), "own passed")
	equal(t, "check reaches the same daemon", tree.in("app").run("check").stdout, "  own  passed   true (remembered)\npassed (build 4)\n")
	p.sh("git init -q ../other")
	for _, dir := range []string{"../other", "..", "nowhere"} {
		a.fault("INVALID_ARGUMENT", "check_build", `"dir":%q`, dir)
	}
}

func TestAWorktreeHasItsOwnWatcherUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	p, addWorktree := repository(t)
	line := p.lifeline()
	a := p.connect("--cwd", "app", "--", "sh", "-c", `case $PWD in */tree/app) `+holdLifeline+`esac; marker-watch-mcp mark -- grep fine log; cat`)
	tree := addWorktree("tree")
	tree.write("app/log", "broken")
	r := a.call("check_build", `"dir":%q`, tree.dir)
	equal(t, "the same subfolder", r.Verdict+r.Dir, "failed"+tree.path("app"))
	p.sh("git worktree remove --force ../tree")
	line.awaitAllGone()
}

func TestTheLongestIdleWorktreeMakesRoom(t *testing.T) {
	t.Parallel()
	p, addWorktree := repository(t)
	a := p.connect("--run", "true")
	ask := func(number int) string { return a.call("check_build", `"dir":"../tree%d"`, number).rows() }
	for i := range 9 {
		addWorktree(fmt.Sprint("tree", i))
		ask(i)
	}
	equal(t, "kept, and given up", ask(1)+", "+ask(0), "default passed remembered, default passed")
}

func TestRootsAreAskedForAtEveryCall(t *testing.T) {
	t.Parallel()
	for _, version := range []string{handshakeVersion, newestVersion} {
		for _, share := range []string{"--share=false", "--share"} {
			t.Run(version+share, func(t *testing.T) {
				t.Parallel()
				p, addWorktree := repository(t, checksAppLog...)
				a, tree := p.connectAs(version, share), addWorktree("my tree")
				tree.write("app/log", ownError)
				//nolint:staticcheck // the newest protocol deprecates roots, but Claude Code still sends them
				moveTo := func(dir string) {
					a.client.RemoveRoots("file://"+p.dir, "file://"+p.path("../my%20tree"))
					a.client.AddRoots(&mcp.Root{URI: "file://" + dir})
				}
				moveTo(p.dir)
				equal(t, "the checkout", a.verdict("passed").Dir, p.dir)
				moveTo(p.path("../my%20tree"))
				equal(t, "the worktree", a.verdict("failed").Dir, tree.dir)
			})
		}
	}
}

func TestCodexNamesItsCheckoutInEachCall(t *testing.T) {
	t.Parallel()
	p, addWorktree := repository(t, checksAppLog...)
	w, tree := p.dial(), addWorktree("tree")
	tree.write("app/log", ownError)
	w.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"check_build",`+
		`"_meta":{"x-codex-turn-metadata":{"workspaces":{%q:{"has_changes":true}}}}}}`, tree.dir))
	equal(t, "verdict", w.next().Result.StructuredContent.Verdict, "failed")
}

func TestWithNoSignAPassIsWithheldIfTheWorkIsElsewhere(t *testing.T) {
	t.Parallel()
	p, addWorktree := repository(t, checksAppLog...)
	addWorktree("older").write("app/log", ownError)
	pastTheClocks()
	a := p.connect()
	tree := addWorktree("tree")
	a.verdict("passed")
	tree.write("app/log", ownError)
	contains(t, a.verdict("unknown").Hint, tree.dir, "dir")
	tree.sh(commitAll)
	a.verdict("unknown")
	p.write("app/log", "fine, and edited")
	a.verdict("passed")
}
