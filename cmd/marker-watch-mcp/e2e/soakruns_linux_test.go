package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"
)

// soakedChecks has a run whose output spills to a file, one that leaves a child and writes into the project, one that
// needs another, and a watcher. The verb changes a definition.
const soakedChecks = `
	checks.loud.run = "seq 20000; : %d"
	checks.messy.run = "setsid sleep 600 & mkdir -p coverage; date +%%N >coverage/lcov.info"
	checks.reads = { run = "sh check.sh", needs = ["loud"] }
	checks.watched = { watch = "echo @@build:start@@; echo @@build:end@@ exit=0; cat", inputs = ["check.sh"] }`

const soakTrees = 3

// soakKeptBuilds is the default of --max-results.
const soakKeptBuilds = 20

// soakTurn edits a tree that nobody else edits, so that the right verdict is known, and asks in one of several ways.
func soakTurn(a *agent, tree *project, random *rand.Rand) {
	id := random.Int()
	text, want := fmt.Sprint("good ", id), "passed"
	switch random.IntN(8) {
	case 0:
		tree.write(projectFile, fmt.Sprintf(soakedChecks, id))
	case 1: // a caller who leaves, and whose run the edit below spoils
		tree.write("src/a.c", fmt.Sprint("good and soon gone ", id))
		ctx, leave := context.WithTimeout(a.Context(), time.Duration(random.IntN(30))*time.Millisecond)
		_, _ = a.try(ctx, request("check_build", `"dir":%q`, tree.dir))
		leave()
	case 2:
		text = "good"
	case 3, 4:
		text, want = fmt.Sprint("bad ", id), "failed"
	}
	tree.write("src/a.c", text)
	r, err := a.try(a.Context(), request("check_build", `"dir":%q,"timeoutMs":80000`, tree.dir))
	if err != nil || r.Verdict != want {
		a.Errorf("%s in %s: want %s, got %v %s", text, tree.dir, want, err, r.text)
	}
}

// soakWave is work in the checkout and in new worktrees, by new clients, of which nothing should stay.
func soakWave(p *project, wave, turns int) {
	trees := []*project{p}
	for i := 1; i < soakTrees; i++ {
		name := fmt.Sprintf("../tree%d-%d", wave, i)
		p.sh("git worktree add -q --detach " + name)
		trees = append(trees, p.in(name))
	}
	var working sync.WaitGroup
	for i, tree := range trees {
		a, random := p.connect("--share"), rand.New(rand.NewPCG(uint64(wave), uint64(i)))
		working.Go(func() {
			defer a.Close()
			for turn := 0; turn < turns && !p.Failed(); turn++ {
				soakTurn(a, tree, random)
			}
		})
	}
	working.Wait()
	p.write("src/a.c", fmt.Sprint("bad at the end of wave ", wave))
	const stop = `"hook_event_name":"Stop","session_id":"wave%d","cwd":%q`
	contains(p, p.runHook("marker-watch-mcp check --hook claude", stop, wave, p.dir).stderr, "src/a.c:1:1: error")
	for _, tree := range trees[1:] {
		p.sh("git worktree remove --force " + tree.dir)
	}
}

func TestSoakOfRunsInWorktrees(t *testing.T) {
	t.Parallel()
	waves, turns := 4, 6
	if *full {
		waves, turns = 40, 25
	}
	p := sharedProject(t, "src/a.c", "good", "check.sh", readsCode, ".gitignore", "coverage\n",
		projectFile, fmt.Sprintf(soakedChecks, 0)).withOwnTemporaryFolder()
	p.sh("git init -q;" + commitAll)
	first := p.connect("--share")
	first.verdict("passed")
	daemon, processes := p.status().DaemonPID, len(p.processes(false))
	began, fresh := time.Now(), p.usageOf(daemon)
	var samples []usage
	for wave := 0; wave < waves && !t.Failed(); wave++ {
		soakWave(p, wave, turns)
		if (wave+1)%max(waves/10, 2) != 0 {
			continue
		}
		var rest usage
		eventually(t, "what the waves held is given back", func() bool {
			rest = p.usageOf(daemon)
			// A kept build can hold two files: its output, and its clean text.
			return rest.descriptors <= fresh.descriptors+2 && rest.goroutines <= fresh.goroutines+2 &&
				rest.temporaryFiles <= 2*soakKeptBuilds && len(p.processes(false)) <= processes
		})
		samples = append(samples, rest)
	}
	builds := first.call("get_build_status", "").LatestCompletedVersion
	t.Logf("%d builds in %d worktrees in %s; fresh: %+v; samples: %+v",
		builds, waves*(soakTrees-1), time.Since(began).Round(time.Second), fresh, samples)
	if !t.Failed() && !isRace() {
		midway, last := samples[(len(samples)-1)/2].memoryKiB, samples[len(samples)-1].memoryKiB
		equal(t, fmt.Sprintf("memory stays flat, from %d to %d KiB", midway, last), last < midway+8<<10, true)
	}
	equal(t, "the daemon stops", strings.HasPrefix(p.run("stop").stdout, "stopped"), true)
	_ = first.Close()
	p.awaitNothingLeft()
}
