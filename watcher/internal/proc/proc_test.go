package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"marker-watch-mcp/watcher/environ"
)

// patience is how long a test waits for what should take a moment.
const patience = 20 * time.Second

func TestMain(m *testing.M) {
	if Keep() || playRole(os.Getenv(roleVariable)) {
		return
	}
	// The race detector otherwise holds up every keeper's exit for a second.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Exit(m.Run())
}

// A recording collects a stream, and lets a test wait for its text.
type recording struct {
	mu   sync.Mutex
	data []byte
	grew chan struct{}
}

func newRecording() *recording { return &recording{grew: make(chan struct{}, 1)} }

func (r *recording) Write(p []byte) (int, error) {
	r.receive(p)
	return len(p), nil
}

func (r *recording) receive(p []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.data = append(r.data, p...)
	select {
	case r.grew <- struct{}{}:
	default:
	}
}

func (r *recording) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.data)
}

func (r *recording) await(t *testing.T, text string, times int) {
	t.Helper()
	for limit := time.After(patience); strings.Count(r.String(), text) < times; {
		select {
		case <-r.grew:
		case <-limit:
			t.Fatalf("no %q in %q", text, r.String())
		}
	}
}

func newSupervisor(t *testing.T) *Supervisor {
	s := &Supervisor{}
	t.Cleanup(s.Close)
	return s
}

func shellSpec(dir string, streams Streams, script string, output func([]byte)) Spec {
	spec := Spec{
		Argv: []string{"sh", "-c", script}, Dir: dir, Streams: streams, Outputs: []func([]byte){output},
		Env: append(environ.Current().Without(roleVariable), "SELF="+self()), Columns: 100, Rows: 30,
	}
	if streams == NoInput {
		spec.Outputs = append(spec.Outputs, output)
	}
	return spec
}

func start(t *testing.T, s *Supervisor, spec Spec) *Child {
	t.Helper()
	child, err := s.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(child.Stop)
	return child
}

func startShell(t *testing.T, s *Supervisor, streams Streams, script string) (*Child, *recording) {
	t.Helper()
	output := newRecording()
	return start(t, s, shellSpec(t.TempDir(), streams, script, output.receive)), output
}

func eachStreams(t *testing.T, test func(*testing.T, Streams)) {
	for name, streams := range map[string]Streams{"terminal": Terminal, "merged": Merged, "separate": NoInput} {
		t.Run(name, func(t *testing.T) { test(t, streams) })
	}
}

func TestTerminalPassesBytesUnchanged(t *testing.T) {
	child, output := startShell(t, newSupervisor(t), Terminal,
		`test -t 0 && test -t 1 && stty size </dev/tty; read word; stty size; printf 'got %s\r\n\377\n' "$word" >&2`)
	output.await(t, "30 100\n", 1)
	child.Resize(80, 24)
	if written := child.Type([]byte("hello\n")); written != 6 {
		t.Fatalf("typed %d bytes", written)
	}
	if exit := child.Wait(); exit != (Exit{}) || output.String() != "30 100\n24 80\ngot hello\r\n\xff\n" {
		t.Errorf("exit %v, output %q", exit, output)
	}
}

func TestMergedKeepsOrderAndStdin(t *testing.T) {
	child, output := startShell(t, newSupervisor(t), Merged, `test -t 1 || echo one; echo two >&2; read word; echo $word`)
	output.await(t, "two", 1)
	child.Type([]byte("three\n"))
	if child.Wait(); output.String() != "one\ntwo\nthree\n" {
		t.Errorf("output %q", output)
	}
}

func TestSeparateHasNoStdin(t *testing.T) {
	stdout, stderr, dir := newRecording(), newRecording(), t.TempDir()
	spec := shellSpec(dir, NoInput, `cat; echo "$PWD"; printf %s "$1" >&2`, stdout.receive)
	spec.Argv, spec.Outputs[1] = append(spec.Argv, "sh", "not \xff UTF-8"), stderr.receive
	child := start(t, newSupervisor(t), spec)
	if child.Wait(); stdout.String() != dir+"\n" || stderr.String() != "not \xff UTF-8" || child.Type([]byte("x")) != 0 {
		t.Errorf("stdout %q, stderr %q", stdout, stderr)
	}
}

func TestTypingNeverWaits(t *testing.T) {
	child, _ := startShell(t, newSupervisor(t), Merged, "sleep 300")
	if written := child.Type(bytes.Repeat([]byte("x"), 4<<20)); written == 0 || written == 4<<20 {
		t.Errorf("typed %d bytes to a child that reads none", written)
	}
}

func TestOutputJustBeforeExitIsKept(t *testing.T) {
	eachStreams(t, func(t *testing.T, streams Streams) {
		s := newSupervisor(t)
		for round := range 60 {
			size := 1 + round*round*97
			child, output := startShell(t, s, streams, fmt.Sprintf("exec head -c %d /dev/zero", size))
			if child.Wait(); len(output.String()) != size {
				t.Fatalf("got %d of %d bytes", len(output.String()), size)
			}
			child.Stop()
		}
	})
}

func TestExitSaysHow(t *testing.T) {
	s := newSupervisor(t)
	for script, want := range map[string]Exit{"exit 7": {Code: 7}, "kill -TERM $$": {Signal: "SIGTERM"}, "kill -PIPE $$": {Signal: "SIGPIPE"}} {
		if child, _ := startShell(t, s, Merged, script); child.Wait() != want {
			t.Errorf("%s did not end with %v", script, want)
		}
	}
}

func TestWaitIgnoresAFloodInTheBackground(t *testing.T) {
	eachStreams(t, func(t *testing.T, streams Streams) {
		child := start(t, newSupervisor(t), shellSpec(t.TempDir(), streams, "trap '' HUP; yes & exit 3", func([]byte) {}))
		if exit := child.Wait(); exit.Code != 3 {
			t.Errorf("exit %v", exit)
		}
	})
}

func TestChildrenStartedTogetherKeepTheirOwnStreams(t *testing.T) {
	s, dir := newSupervisor(t), t.TempDir()
	var all sync.WaitGroup
	for i := range 40 {
		all.Go(func() {
			output := newRecording()
			child, err := s.Start(shellSpec(dir, Streams(i%3), fmt.Sprintf("echo %d; exit %d", i, i), output.receive))
			if err != nil {
				t.Error(err)
				return
			}
			defer child.Stop()
			if exit := child.Wait(); exit.Code != i || output.String() != fmt.Sprintln(i) {
				t.Errorf("child %d: exit %v, output %q", i, exit, output)
			}
		})
	}
	all.Wait()
}

func TestChildInheritsOnlyItsStreams(t *testing.T) {
	s := newSupervisor(t)
	startShell(t, s, Terminal, "sleep 300")
	child, output := startShell(t, s, Merged, `for fd in 3 4 5 6 7 8 9; do (: >&$fd) 2>/dev/null && echo $fd; done`)
	if child.Wait(); output.String() != "" {
		t.Errorf("open descriptors: %q", output)
	}
}

func TestStartNamesTheCause(t *testing.T) {
	s, dir := newSupervisor(t), t.TempDir()
	for name, mode := range map[string]os.FileMode{"plain": 0o644, "orphan": 0o755} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/no/such/interpreter\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]string{
		"no-such-command": "not found in PATH", "./missing": "not found", "./plain": "permission denied", "./orphan": "#! line",
	} {
		spec := shellSpec(dir, Terminal, "", func([]byte) {})
		spec.Argv = []string{command}
		if _, err := s.Start(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", command, err, want)
		}
	}
	s.Close()
	if _, err := s.Start(shellSpec(dir, Merged, "true", func([]byte) {})); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestCommandsListsTheTree(t *testing.T) {
	child, output := startShell(t, newSupervisor(t), Merged, linger+" inner; true")
	output.await(t, "pid", 1)
	if commands := child.Commands(); len(commands) != 2 || commands[0][0] != "sh" || !slices.Equal(commands[1], []string{self(), "inner"}) {
		t.Errorf("commands %q", commands)
	}
}
