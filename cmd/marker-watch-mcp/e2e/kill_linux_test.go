package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"marker-watch-mcp/mcpapi/share"
)

// A killScene sets servers to work that never ends, and returns their clients.
type killScene func(p *project, shared bool) []*wire

// dialToKill connects one client to a server of its own, or two to a daemon that ends soon after them.
func (p *project) dialToKill(shared bool, arguments ...string) []*wire {
	if !shared {
		return []*wire{p.dial(arguments...)}
	}
	arguments = append([]string{"--share", "--idle-timeout", "50ms", "--listen", "127.0.0.1:0"}, arguments...)
	return []*wire{p.dial(arguments...), p.dial(arguments...)}
}

const endlessWatcher = "setsid sleep 600 & (sleep 600 &)\n" +
	"while :; do echo @@build:start@@; seq 300000; echo @@build:end@@; done"

func watcherAndTarget(p *project, shared bool) []*wire {
	p.write("Makefile", "hang: ## Hang\n\t@setsid sleep 600 & sleep 600\n")
	p.write("watch.sh", endlessWatcher)
	clients := p.dialToKill(shared, "Makefile", "--", "sh", "watch.sh")
	for _, w := range clients {
		w.ask(1, "make_hang", "")
	}
	return clients
}

// checksInWorktrees has runs that are queued, under way and ended, and a watcher, in each of two trees.
func checksInWorktrees(p *project, shared bool) []*wire {
	p.write("watch.sh", "setsid sleep 600 & (sleep 600 &); echo @@build:start@@; seq 30000; sleep 600")
	p.write(projectFile, `
		checks.quick.run = "setsid sleep 600 & seq 30000"
		checks.after = { run = "(sleep 600 &); seq 30000; sleep 600", needs = ["quick"] }
		checks.hangs.run = "setsid sleep 600 & sleep 600"
		checks.watched.watch = "sh watch.sh"`)
	p.sh("git init -q;" + commitAll + "; git worktree add -q --detach ../tree")
	clients := p.dialToKill(shared, "--jobs", "3")
	for _, w := range clients {
		w.call("get_build_status") // so that the kill falls among the runs; the other scene covers the server's start
		w.ask(1, "check_build", "")
		w.ask(2, "check_build", `"dir":"../tree"`)
	}
	return clients
}

func TestKillsAtRandomMomentsLeaveNothing(t *testing.T) {
	t.Parallel()
	rounds := uint64(12)
	if *full {
		rounds = 200
	}
	for name, scene := range map[string]killScene{"watcher": watcherAndTarget, "checks": checksInWorktrees} {
		for seed := range rounds {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) { killAtRandom(t, scene, seed) })
		}
	}
}

func killAtRandom(t *testing.T, scene killScene, seed uint64) {
	t.Parallel()
	private := must(share.Folder()) + "/*"
	random, before := rand.New(rand.NewPCG(seed, 1)), must(filepath.Glob(private))
	p := newProject(t).withOwnTemporaryFolder()
	clients := scene(p, seed%2 == 1)
	<-time.After(time.Duration(random.IntN(1<<(3+random.IntN(6)))) * time.Millisecond)
	// Any one process: a client, the server, a keeper, a watcher, a run or a child.
	ways := []string{"SIGKILL", "SIGTERM", "stdin EOF"}
	if victims := p.processes(random.IntN(3) > 0); len(victims) > 0 {
		victim := victims[random.IntN(len(victims))]
		// A server and its keeper clean up after each other, so one of the two has to be left.
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", victim)); strings.HasPrefix(string(name), "marker-watch-keeper") {
			ways = ways[1:]
		}
		_ = syscall.Kill(victim, syscall.SIGKILL)
	}
	<-time.After(time.Duration(random.IntN(50)) * time.Millisecond)
	for _, w := range clients {
		endings[ways[random.IntN(len(ways))]](w)
	}
	p.awaitNothingLeft()
	eventually(t, "the daemon's files are gone", func() bool {
		return !slices.ContainsFunc(must(filepath.Glob(private)), func(path string) bool {
			return !slices.Contains(before, path) && p.mayHaveLeft(filepath.Base(path))
		})
	})
}

// mayHaveLeft tells this project's files in the private folder from those of other tests' daemons. A socket is named
// for its directory, and a token for its process.
func (p *project) mayHaveLeft(name string) bool {
	if pid, isToken := strings.CutSuffix(name, ".token"); isToken {
		_, err := os.Stat("/proc/" + pid)
		return err != nil
	}
	socket := filepath.Base(string(must(share.SocketFor(p.dir, ""))))
	return strings.HasPrefix(name, socket)
}
