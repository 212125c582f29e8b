package makefile

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/internal/proc"
)

func TestMain(m *testing.M) {
	if proc.Keep() {
		return
	}
	// The race detector otherwise holds up every keeper's exit for a second.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Exit(m.Run())
}

func newRunner(t testing.TB, dir string, config RunnerConfig) *Runner {
	t.Helper()
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("make is not installed")
	}
	processes := &proc.Supervisor{}
	t.Cleanup(processes.Close)
	config.Makefile, config.Dirs = filepath.Join(dir, "Makefile"), []string{dir}
	runner, err := NewRunner(processes, config)
	must(t, err)
	t.Cleanup(runner.Close)
	return runner
}

func begin(t testing.TB, runner *Runner, request Request) *Execution {
	t.Helper()
	request.Env = environ.Current()
	execution, err := runner.Start(request)
	must(t, err)
	return execution
}

func finish(t testing.TB, execution *Execution, want Status) *Execution {
	t.Helper()
	select {
	case <-execution.Done():
	case <-time.After(30 * time.Second):
		t.Fatalf("%s has not ended", execution.Command)
	}
	if state := execution.State(); state.Status != want {
		t.Fatalf("%s: %+v, want %s; stderr %q", execution.Command, state, want, textOf(t, execution.Stderr))
	}
	return execution
}

func succeed(t testing.TB, runner *Runner, request Request) *Execution {
	t.Helper()
	return finish(t, begin(t, runner, request), Success)
}

func textOf(t testing.TB, output *results.Output) string {
	t.Helper()
	text, _, err := output.Raw().Excerpt(0)
	must(t, err)
	return text
}

func exists(t *testing.T, pid string) bool {
	t.Helper()
	number, err := strconv.Atoi(strings.TrimSpace(pid))
	must(t, err)
	return syscall.Kill(number, 0) == nil
}

func TestFailedRunKeepsStreamsApart(t *testing.T) {
	dir := project(t, "a:\n\t@cat; echo 'b.c:1:2: warning: odd'; seq 5000; echo 'a.c:3:4: error: broken' >&2; exit 3\n")
	run := finish(t, begin(t, newRunner(t, dir, RunnerConfig{}), Request{Target: "a", Variables: map[string]string{"V": "x y"}}), Failed)
	if run.State().ExitCode != 2 || run.Command != "make -f Makefile 'V=x y' -- a" || !strings.HasSuffix(textOf(t, run.Stdout), "\n4999\n5000\n") {
		t.Errorf("%s: %+v", run.Command, run.State())
	}
	report, err := run.Diagnostics()
	must(t, err)
	var found []string
	for _, d := range report.Diagnostics {
		if strings.HasSuffix(d.File, ".c") {
			found = append(found, d.File+" "+d.Stream+" "+strconv.Itoa(*d.OutputLine))
		}
	}
	if !slices.Equal(found, []string{"a.c stderr 0", "b.c stdout 0"}) {
		t.Errorf("diagnostics %+v", report)
	}
}

func TestEveryFixtureTargetIsKnownToMake(t *testing.T) {
	for _, fixture := range fixtures(t) {
		if strings.HasSuffix(fixture, "conditionals") {
			continue // make takes one branch only
		}
		dir, _ := filepath.Abs(fixture)
		runner := newRunner(t, dir, RunnerConfig{})
		for _, target := range read(t, dir).Targets {
			succeed(t, runner, Request{Target: target.Name, DryRun: true})
		}
	}
}

func TestShellValuesArriveLiterallyEvenInASubMake(t *testing.T) {
	t.Setenv("SHELL", "/bin/sh")
	dir := project(t, "outer: inner\n\t@$(MAKE) -s inner\ninner:\n\t@printf '%s\\n' \"$$V\"\n")
	runner := newRunner(t, dir, RunnerConfig{Guard: Guard{AllowShellValues: true}})
	for _, value := range []string{"^a$|^b$", "$(shell echo ran)", "${shell echo ran} $$ $", `a\ b #c 'd' "e" \`, "a\nb"} {
		run := succeed(t, runner, Request{Target: "outer", Variables: map[string]string{"V": value}})
		if got := textOf(t, run.Stdout); got != value+"\n"+value+"\n" {
			t.Errorf("%q arrived as %q", value, got)
		}
	}
}

func TestInheritedSettingsDoNotReachMake(t *testing.T) {
	dir := project(t, "a:\n\t@echo a$(V); false\n", "other.mk", "V = other\n")
	for name, value := range map[string]string{"MAKEFLAGS": "i -- V=flags", "GNUMAKEFLAGS": "-n", "MAKEFILES": "other.mk", "MAKELEVEL": "3"} {
		t.Setenv(name, value)
	}
	if run := finish(t, begin(t, newRunner(t, dir, RunnerConfig{}), Request{Target: "a"}), Failed); textOf(t, run.Stdout) != "a\n" {
		t.Errorf("stdout %q", textOf(t, run.Stdout))
	}
}

// hanging prints the pid of a process that ignores SIGTERM, and then writes to the FIFO "ready".
const hanging = "hang:\n\t@trap '' TERM; sleep 300 & echo $$!; : >ready; wait\nquick:\n\t@:\nidle:\n\t@sleep 300\n"

func beginHanging(t *testing.T, timeout time.Duration) (*Runner, *Execution) {
	dir := project(t, hanging)
	must(t, syscall.Mkfifo(dir+"/ready", 0o600))
	runner := newRunner(t, dir, RunnerConfig{MaxExecutions: 2})
	run := begin(t, runner, Request{Target: "hang", Timeout: timeout})
	_, err := os.ReadFile(dir + "/ready")
	must(t, err)
	return runner, run
}

func TestStoppingEndsTheTreeAndKeepsOutput(t *testing.T) {
	for name, test := range map[string]struct {
		timeout time.Duration
		stop    func(*Runner, *Execution)
		want    Status
	}{
		"timeout": {2 * time.Second, func(*Runner, *Execution) {}, TimedOut},
		"cancel":  {0, func(_ *Runner, run *Execution) { run.Cancel() }, Cancelled},
		"close":   {0, func(runner *Runner, _ *Execution) { runner.Close() }, Cancelled},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runner, run := beginHanging(t, test.timeout)
			test.stop(runner, run)
			finish(t, run, test.want)
			// The keeper may take a moment to collect the dead.
			for began := time.Now(); exists(t, textOf(t, run.Stdout)) && time.Since(began) < 5*time.Second; {
				time.Sleep(time.Millisecond)
			}
			if exists(t, textOf(t, run.Stdout)) || run.State().ExitCode != -1 {
				t.Errorf("left running, or %+v", run.State())
			}
		})
	}
}

func TestRunningExecutionIsNeverEvicted(t *testing.T) {
	runner, long := beginHanging(t, 0)
	var last *Execution
	for range 5 {
		last = succeed(t, runner, Request{Target: "quick"})
	}
	_, evictedIsKept := runner.Get(4)
	kept, _ := runner.Get(1)
	previous, _ := runner.Previous(last)
	if oldest, latest := runner.Range(); evictedIsKept || kept != long || previous.ID != 5 || oldest != 1 || latest != 6 {
		t.Errorf("range %d to %d, previous %d", oldest, latest, previous.ID)
	}
	if long.State().Status != Running || !exists(t, textOf(t, long.Stdout)) {
		t.Errorf("state %+v", long.State())
	}
}

func TestRunsAreBounded(t *testing.T) {
	runner := newRunner(t, project(t, hanging), RunnerConfig{})
	var last *Execution
	for range maxRunning {
		last = begin(t, runner, Request{Target: "idle"})
	}
	if _, err := runner.Start(Request{Target: "quick"}); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	last.Cancel()
	finish(t, last, Cancelled)
	succeed(t, runner, Request{Target: "quick"})
	runner.Close()
	if _, err := runner.Start(Request{Target: "quick"}); !errors.Is(err, proc.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestBackgroundProcessLastsUntilTheServerEnds(t *testing.T) {
	runner := newRunner(t, project(t, "up:\n\t@sleep 300 & echo $$!\n"), RunnerConfig{})
	run := succeed(t, runner, Request{Target: "up"})
	if run.Cancel(); !exists(t, textOf(t, run.Stdout)) || run.State().Status != Success {
		t.Error("it ended with make")
	}
	if runner.processes.Close(); exists(t, textOf(t, run.Stdout)) {
		t.Error("it outlived the server")
	}
}

func TestKilledMakeIsNoSuccess(t *testing.T) {
	runner := newRunner(t, project(t, "a:\n\t@kill -KILL $$PPID; true\n"), RunnerConfig{})
	if state := finish(t, begin(t, runner, Request{Target: "a"}), Failed).State(); state.ExitCode != 137 || !strings.Contains(state.Trouble, "SIGKILL") {
		t.Errorf("got %+v", state)
	}
}

func TestEachRunHasItsOwnPrivateFile(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "new")
	runner := newRunner(t, project(t, "db/up:\n\t@echo out$(V); echo err$(V) >&2\n"), RunnerConfig{WriteToFile: true, TempDir: parent})
	var runs []*Execution
	for i := range 4 {
		runs = append(runs, begin(t, runner, Request{Target: "db/up", AdditionalArgs: "V=" + strconv.Itoa(i)}))
	}
	for i, run := range runs {
		content, err := os.ReadFile(finish(t, run, Success).OutputFile)
		must(t, err)
		lines := slices.Sorted(strings.FieldsSeq(string(content)))
		if !slices.Equal(lines, []string{"err" + strconv.Itoa(i), "out" + strconv.Itoa(i)}) || filepath.Dir(run.OutputFile) != runner.OutputFolder() {
			t.Errorf("%s holds %q", run.OutputFile, content)
		}
	}
	if info, err := os.Stat(runner.OutputFolder()); err != nil || info.Mode().Perm() != 0o700 || filepath.Dir(runner.OutputFolder()) != parent {
		t.Errorf("folder %v, %v", info, err)
	}
	must(t, os.RemoveAll(parent))
	write(t, filepath.Dir(parent), "new", "now a file")
	if run := succeed(t, runner, Request{Target: "db/up"}); run.OutputFile != "" || !strings.Contains(run.State().Trouble, "output file") {
		t.Errorf("with nowhere to write: %q, %+v", run.OutputFile, run.State())
	}
}

func TestMissingMakeIsNamedAndUsesNoID(t *testing.T) {
	runner := newRunner(t, project(t, "a:"), RunnerConfig{Program: "no-such-make"})
	_, err := runner.Start(Request{Target: "a"})
	if _, latest := runner.Range(); err == nil || !strings.Contains(err.Error(), `"no-such-make" not found`) || latest != 0 {
		t.Errorf("got %v", err)
	}
}
