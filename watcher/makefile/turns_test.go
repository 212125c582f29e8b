package makefile

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Each run of "a" fails if another has begun and not ended. With GATE set, it writes to
// the FIFO "gate" and then holds its turn until something is written back.
const exclusive = "a:\n\t@mkdir busy; s=$$?; echo $(N) >>order; " +
	"$(if $(GATE),: >gate; cat gate;) rmdir busy; exit $$s\nother:\n\t@:\n"

// holdTurn starts a run of "a", and returns the function that lets it end.
func holdTurn(t *testing.T, runner *Runner, dir string) (letGo func()) {
	must(t, syscall.Mkfifo(dir+"/gate", 0o600))
	run := begin(t, runner, Request{Target: "a", AdditionalArgs: "GATE=1 N=0"})
	_, err := os.ReadFile(dir + "/gate")
	must(t, err)
	return func() {
		must(t, os.WriteFile(dir+"/gate", nil, 0o600))
		finish(t, run, Success)
	}
}

func TestRunsOfOneTargetTakeTurnsInOrder(t *testing.T) {
	dir := project(t, exclusive)
	runner := newRunner(t, dir, RunnerConfig{})
	letGo := holdTurn(t, runner, dir)
	var runs []*Execution
	for _, n := range []string{"1", "2", "3", "4"} {
		runs = append(runs, begin(t, runner, Request{Target: "a", Variables: map[string]string{"N": n}}))
	}
	runs[1].Cancel()
	finish(t, runs[1], Cancelled)
	late := finish(t, begin(t, runner, Request{Target: "a", Timeout: time.Millisecond}), TimedOut)
	succeed(t, runner, Request{Target: "other"})
	succeed(t, runner, Request{Target: "a", DryRun: true})
	if waiting := runs[2].State(); waiting.Status != Running || !strings.Contains(waiting.Trouble, "turn") {
		t.Errorf("while it waits: %+v", waiting)
	}
	if state := late.State(); !strings.Contains(state.Trouble, "Not started") || state.ExitCode != -1 {
		t.Errorf("after a wait that was too long: %+v", state)
	}
	letGo()
	finish(t, runs[3], Success)
	if order, _ := os.ReadFile(dir + "/order"); string(order) != "0\n1\n3\n4\n" {
		t.Errorf("order %q", order)
	}
}

func TestRunnersThatShareALockFolderTakeTurns(t *testing.T) {
	dir, locks := project(t, exclusive), t.TempDir()
	link := t.TempDir() + "/link"
	must(t, os.Symlink(dir, link))
	config := RunnerConfig{LockFolder: func() (string, error) { return locks, nil }}
	letGo := holdTurn(t, newRunner(t, dir, config), dir)
	var runs []*Execution
	for range 4 {
		runs = append(runs, begin(t, newRunner(t, link, config), Request{Target: "a"}))
	}
	succeed(t, newRunner(t, project(t, exclusive), config), Request{Target: "a"})
	letGo()
	for _, run := range runs {
		finish(t, run, Success)
	}
	if left, _ := os.ReadDir(locks); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestARunGoesAheadWithNoLockFolder(t *testing.T) {
	config := RunnerConfig{LockFolder: func() (string, error) { return "", errors.New("read-only") }}
	succeed(t, newRunner(t, project(t, exclusive), config), Request{Target: "a"})
}
