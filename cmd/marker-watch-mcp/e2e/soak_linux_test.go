package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type usage struct{ memoryKiB, descriptors, temporaryFiles, goroutines int }

func (p *project) usageOf(daemon int) usage {
	status := decode[struct{ Goroutines int }](p, p.run("status", "--json").stdout)
	u := usage{memoryKiB: statusOf("VmRSS", daemon), goroutines: status.Goroutines}
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", daemon))) {
		if target, _ := os.Readlink(path); strings.HasSuffix(target, "(deleted)") {
			u.temporaryFiles++
		} else {
			u.descriptors++
		}
	}
	return u
}

// soakLine is every line of a build, so that one from another build would show.
func soakLine(version int) string {
	return fmt.Sprintf("\x1b[32mline of build %07d\x1b[0m %s\n", version, strings.Repeat(".", 60))
}

// soakLines averages 20 KB a build, with some that spill to a file.
func soakLines(version int) int {
	if version%100 == 0 {
		return 16_000
	}
	return 60
}

func TestSoak(t *testing.T) {
	builds, length := 1000, 4*time.Second
	if *full {
		builds, length = 100_000, 10*time.Minute
	}
	p := sharedProject(t, "Makefile", "say: ## Say\n\t@seq 2000; echo $(WORD)\nhang: ## Hang\n\t@sleep 600\n")
	p = p.with("TMPDIR=" + p.dir)
	first, w := p.withPuppet("--share", "Makefile", "--max-results", "200", "--max-output-chars", "8000")
	daemon := p.status().DaemonPID
	ctx, finish := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	var calls atomic.Int64
	for seed := range uint64(19) {
		a := p.connect("--share")
		clients.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); ctx.Err() == nil && !t.Failed(); calls.Add(1) {
				a.soakCall(ctx, random)
			}
		})
	}
	defer clients.Wait()
	defer finish()
	var samples []usage
	began, printed := time.Now(), 0
	for version := 1; version <= builds && !t.Failed(); version++ {
		<-time.After(time.Until(began.Add(length * time.Duration(version) / time.Duration(builds))))
		text := strings.Repeat(soakLine(version), soakLines(version))
		w.build(text, version%2)
		if printed += len(text); version%50 == 0 {
			for seen := version - 49; seen <= version; seen++ {
				equal(t, "version", first.wholeBuild(first.build(seen)), seen)
			}
		}
		if version%(builds/10) == 0 {
			samples = append(samples, p.usageOf(daemon))
		}
	}
	finish()
	clients.Wait()
	t.Logf("%d builds, %d MB, %d calls in %s; samples: %+v",
		builds, printed/1e6, calls.Load(), time.Since(began).Round(time.Second), samples)
	// Twenty clients, and the two builds in each hundred that spill.
	eventually(t, "what the calls held is given back", func() bool {
		rest := p.usageOf(daemon)
		return rest.descriptors < 45 && rest.goroutines < 120 && rest.temporaryFiles <= 10
	})
	if t.Logf("at rest: %+v", p.usageOf(daemon)); !isRace() && statusOf("VmHWM", daemon) > 100<<10 {
		t.Errorf("the daemon reached %d KiB", statusOf("VmHWM", daemon))
	}
	equal(t, "files in TMPDIR", p.sh("ls -A"), "Makefile\n")
}

// wholeBuild returns a build's version, having checked that its output is its own.
func (a *agent) wholeBuild(r reply) int {
	lines := strings.Count(r.Output, soakLine(r.Version))
	isCut := lines != soakLines(r.Version) && !r.Truncated
	isMixed := strings.Count(r.Output, "\x1b[32m") > lines+2
	if r.Outcome != []string{"success", "failure"}[r.Version%2] || isCut || isMixed {
		a.Errorf("build %d is mixed or cut: %.300s", r.Version, r.text)
	}
	return r.Version
}

func (a *agent) soakCall(ctx context.Context, random *rand.Rand) {
	word, wait := fmt.Sprint(random.Int()), patience
	params := request("await_build", "")
	switch choice := random.IntN(40); choice {
	case 0:
		params = request("make_say", `"variables":{"WORD":%q}`, word)
	case 1, 2, 3:
		if params = request("make_hang", ""); choice > 1 {
			params = request("await_build", `"afterVersion":9999999`)
		}
		wait = time.Duration(random.IntN(40)) * time.Millisecond
	case 4, 5:
		params = request("check_build", "")
	case 6:
		params = request("search_output", `"pattern":"build"`)
	case 7:
		params = request("start_build_wait", `"afterVersion":9999999,"timeoutMs":20`)
	}
	call, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	switch r, err := a.try(call, params); {
	case call.Err() != nil, r.Code == "INVALID_ARGUMENT" && r.LatestCompletedVersion == 0:
	case err != nil || r.isError:
		a.Errorf("%s: %v %s", params.Name, err, r.text)
	case params.Name == "await_build":
		a.wholeBuild(r)
	case params.Name == "make_say" && !strings.HasSuffix(r.StdoutTail, "2000\n"+word+"\n"):
		a.Errorf("another run's output: %s", r.text)
	}
	<-time.After(time.Duration(random.IntN(100)) * time.Millisecond)
}
