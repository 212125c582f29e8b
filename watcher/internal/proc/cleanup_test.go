package proc

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	roleVariable = "PROC_TEST_ROLE"
	linger       = roleVariable + `=linger "$SELF"`
	// escapee ignores signals, in a session of its own.
	escapee = roleVariable + `=escape "$SELF"`
	// unruly prints four pids: its own, a child's, a detached child's and a detached orphan's.
	unruly = `trap '' TERM HUP INT; echo pid $$; ` + linger + ` & ` + escapee + ` & (` + escapee + ` &); wait`
)

func self() string {
	path, _ := os.Executable()
	return path
}

// playRole makes the test binary a process for a test to watch, and reports whether it did.
func playRole(role string) bool {
	switch role {
	case "":
		return false
	case "escape":
		_, _ = syscall.Setsid()
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	case "server":
		s := &Supervisor{}
		_, err := s.Start(shellSpec("/", Terminal, unruly, func(p []byte) { _, _ = os.Stdout.Write(p) }))
		if err != nil || s.RemoveAfterwards(os.Args[1]) != nil {
			panic(err)
		}
		fmt.Println("pid", s.link.pid)
	}
	fmt.Println("pid", os.Getpid())
	time.Sleep(2 * time.Minute)
	return true
}

func (r *recording) pids(t *testing.T, count int) (pids []int) {
	t.Helper()
	r.await(t, "\n", count)
	for word := range strings.FieldsSeq(r.String()) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	if alive := living(pids); len(alive) != count {
		t.Fatalf("want %d living processes, got %v of %q", count, alive, r)
	}
	return pids
}

func living(pids []int) (alive []int) {
	for _, p := range processes() {
		if !p.zombie && slices.Contains(pids, p.pid) {
			alive = append(alive, p.pid)
		}
	}
	return alive
}

func assertGone(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range living(pids) {
		t.Errorf("process %d is left: %q", pid, Arguments(pid))
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func TestStopEndsItsOwnTreeOnly(t *testing.T) {
	eachStreams(t, func(t *testing.T, streams Streams) {
		t.Parallel()
		outsider := exec.Command("sleep", "300")
		if err := outsider.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = outsider.Process.Kill(), outsider.Wait() }()
		s := newSupervisor(t)
		child, output := startShell(t, s, streams, unruly)
		_, siblings := startShell(t, s, streams, "("+linger+" &); "+linger)
		_, strangers := startShell(t, newSupervisor(t), streams, linger)
		own, others := output.pids(t, 4), slices.Concat(siblings.pids(t, 2), strangers.pids(t, 1), []int{outsider.Process.Pid})
		child.Stop()
		assertGone(t, own)
		if exit := child.Wait(); exit.Signal != "SIGKILL" {
			t.Errorf("exit %v", exit)
		}
		if alive := living(others); len(alive) != len(others) {
			t.Errorf("of the bystanders %v, only %v live", others, alive)
		}
	})
}

func TestStopWaitsForEveryProcessThatTidiesUp(t *testing.T) {
	t.Parallel()
	const tidies = `trap 'sleep 1.5 && echo tidied; exit' INT; echo $$; while :; do sleep 0.05; done`
	s := newSupervisor(t)
	output := newRecording()
	spec := shellSpec(t.TempDir(), NoInput, `sh -c "$1"; true`, output.receive)
	spec.Argv = append(spec.Argv, "sh", tidies)
	child := start(t, s, spec)
	output.pids(t, 1)
	child.Stop()
	if !strings.Contains(output.String(), "tidied") {
		t.Errorf("output %q", output)
	}
}

func TestWhatAnEndedChildLeftIsNotWaitedFor(t *testing.T) {
	child, output := startShell(t, newSupervisor(t), NoInput, "sleep 300 & echo $!")
	child.Wait()
	left := output.pids(t, 1)
	began := time.Now()
	child.Stop()
	assertGone(t, left)
	if took := time.Since(began); took >= interruptGrace {
		t.Errorf("it took %v", took)
	}
}

func TestAChildThatIgnoresTheInterruptGetsSIGTERM(t *testing.T) {
	t.Parallel()
	child, output := startShell(t, newSupervisor(t), Merged, `trap '' INT; trap 'sleep 0.1 && echo tidied; exit 5' TERM; `+linger+` & wait`)
	output.pids(t, 1)
	child.Stop()
	if exit := child.Wait(); exit.Code != 5 || !strings.Contains(output.String(), "tidied") {
		t.Errorf("exit %v, output %q", exit, output)
	}
}

func TestStopReachesASuspendedChild(t *testing.T) {
	child, output := startShell(t, newSupervisor(t), Merged, "echo $$; exec sleep 300")
	if err := syscall.Kill(output.pids(t, 1)[0], syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	if child.Stop(); child.Wait().Signal != "SIGINT" {
		t.Error("it had no chance to end by itself")
	}
}

func TestCloseEndsWhatFinishedChildrenLeft(t *testing.T) {
	s, script := newSupervisor(t), escapee+" &"
	if hasSubreaper {
		script = "env -i " + script // not even our tag is left
	}
	child, output := startShell(t, s, NoInput, script)
	child.Wait()
	left := append(output.pids(t, 1), s.link.pid)
	s.Close()
	assertGone(t, left)
}

func TestKilledServerLeavesNothing(t *testing.T) {
	t.Parallel()
	socket, output := filepath.Join(t.TempDir(), "socket"), newRecording()
	if err := os.WriteFile(socket, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.Command(self(), socket)
	server.Env, server.Stdout = append(os.Environ(), roleVariable+"=server"), output
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	pids := output.pids(t, 6)
	if err := syscall.Kill(-server.Process.Pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	// They are not our children, so there is no event to wait on.
	for began := time.Now(); len(living(pids)) > 0 && time.Since(began) < patience; {
		time.Sleep(10 * time.Millisecond)
	}
	assertGone(t, pids)
	if _, err := os.Stat(socket); err == nil {
		t.Error("its file is left")
	}
}

func TestLostKeeperLeavesNothingAndIsReplaced(t *testing.T) {
	t.Parallel()
	for _, sent := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		s := newSupervisor(t)
		child, output := startShell(t, s, Merged, unruly)
		pids, first := output.pids(t, 4), s.link
		if err := syscall.Kill(first.pid, sent); err != nil {
			t.Fatal(err)
		}
		if exit := child.Wait(); exit.Signal != "SIGKILL" {
			t.Errorf("%v: exit %v", sent, exit)
		}
		s.listening.Wait()
		assertGone(t, pids)
		if next, _ := startShell(t, s, Merged, "exit 4"); next.Wait().Code != 4 {
			t.Errorf("%v: the next child did not run", sent)
		}
	}
}

func TestRemoveAfterwardsSparesWhatWasTakenOver(t *testing.T) {
	for _, keeperLives := range []bool{true, false} {
		s, dir := newSupervisor(t), t.TempDir()
		if s.RemoveAfterwards(dir+"/mine", dir+"/ours") != nil || s.RemoveAfterwards(dir+"/gone", dir+"/taken") != nil {
			t.Fatal("not registered")
		}
		for _, name := range []string{"mine", "ours", "taken"} {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if !keeperLives {
			_ = syscall.Kill(s.link.pid, syscall.SIGKILL)
		}
		s.Close()
		if left, _ := filepath.Glob(dir + "/*"); !slices.Equal(left, []string{dir + "/taken"}) {
			t.Errorf("left: %q", left)
		}
	}
}
