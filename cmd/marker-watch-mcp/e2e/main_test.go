// Package e2e tests the built program, with real processes and independent clients.
package e2e

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience only ends a test that hangs; no test depends on being faster than it.
const patience = 90 * time.Second

var checkout, binary string

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "e2e-")
	if err == nil {
		checkout, err = filepath.Abs("../../..")
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	binary = filepath.Join(scratch, "marker-watch-mcp")
	build := exec.Command("go", "build", fmt.Sprint("-race=", isRace()), "-o", binary, "..")
	if printed, err := build.CombinedOutput(); err != nil {
		panic(string(printed))
	}
	path := []string{scratch, checkout + "/.tools/conda/bin", checkout + "/.tools/node/node_modules/.bin", os.Getenv("PATH")}
	os.Setenv("PATH", strings.Join(path, ":"))
	os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0 log_path="+scratch+"/race")
	m.Run()
	reports, _ := filepath.Glob(scratch + "/race.*")
	if len(reports) > 0 {
		panic(string(must(os.ReadFile(reports[0]))))
	}
}

func isRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// noteSources makes go test's cache depend on the program, which this package cannot import.
var noteSources = sync.OnceFunc(func() {
	for _, folder := range []string{"cmd", "markers", "mcpapi", "results", "watcher"} {
		_ = filepath.WalkDir(filepath.Join(checkout, folder), func(path string, _ fs.DirEntry, _ error) error {
			_, err := os.Stat(path)
			return err
		})
	}
})

func need(t testing.TB, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("%s is not installed; .ci/install gets it", tool)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func receive[T any](t testing.TB, what string, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatalf("never came: %s", what)
		panic("unreachable")
	}
}

// eventually is for states that give no event, such as another program's screen.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-ticker.C {
		if time.Now().After(deadline) {
			t.Fatalf("never came true: %s", what)
		}
	}
}

// A project is a folder to run the program in. Its pipes lie outside it.
type project struct {
	testing.TB
	dir, outside string
	env          []string
}

// newProject takes file names and contents in turn.
func newProject(t testing.TB, files ...string) *project {
	noteSources()
	outside := must(filepath.EvalSymlinks(t.TempDir()))
	p := &project{TB: t, dir: filepath.Join(outside, "project"), outside: outside, env: []string{"E2E=" + outside}}
	if err := os.Mkdir(p.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(files, 2) {
		p.write(pair[0], pair[1])
	}
	return p
}

func fromExample(t testing.TB, name string) *project {
	p := newProject(t)
	if err := os.CopyFS(p.dir, os.DirFS(filepath.Join(checkout, "examples", name))); err != nil {
		t.Fatal(err)
	}
	return p
}

func nodeModules() string { return filepath.Dir(filepath.Dir(must(exec.LookPath("vitest")))) }

func (p *project) linkNodeModules() *project {
	need(p, "vitest")
	p.ok(os.Symlink(nodeModules(), p.path("node_modules")))
	return p
}

func (p *project) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) {
	p.ok(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.ok(os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p *project) read(name string) string { return string(must(os.ReadFile(p.path(name)))) }

func (p *project) replace(name, old, with string) {
	p.write(name, strings.Replace(p.read(name), old, with, 1))
}

// in returns the project as seen from another folder.
func (p *project) in(dir string) *project {
	moved := *p
	moved.dir = p.path(dir)
	return &moved
}

func (p *project) with(env ...string) *project {
	changed := *p
	changed.env = slices.Concat(p.env, env)
	return &changed
}

func (p *project) command(name string, arguments ...string) *exec.Cmd {
	command := exec.Command(name, arguments...)
	command.Dir = p.dir
	command.Env = append(command.Environ(), p.env...)
	return command
}

type ran struct {
	stdout, stderr string
	code           int
}

func (p *project) finish(command *exec.Cmd) ran {
	p.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	p.ok(command.Start())
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	_ = command.Wait()
	return ran{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (p *project) run(arguments ...string) ran { return p.finish(p.command(binary, arguments...)) }

func (p *project) sh(script string) string {
	p.Helper()
	result := p.finish(p.command("sh", "-ec", script))
	if result.code != 0 {
		p.Fatalf("%s: %+v", script, result)
	}
	return result.stdout
}

// pipe makes a FIFO that scripts know as $E2E/name, and opens it both ways.
func (p *project) pipe(name string) *os.File {
	path := filepath.Join(p.outside, name)
	p.ok(syscall.Mkfifo(path, 0o600))
	file := must(os.OpenFile(path, os.O_RDWR, 0))
	p.Cleanup(func() { _ = file.Close() })
	return file
}

// A puppet is a watcher that prints what the test tells it to, and exits when closed.
type puppet struct{ *os.File }

var puppetCommand = []string{"--", "sh", "-c", `exec cat "$E2E/script"`}

func (p *project) puppet() puppet { return puppet{p.pipe("script")} }

func (w puppet) print(text string) { must(w.WriteString(text)) }

func (w puppet) build(text string, code int) {
	w.print(fmt.Sprintf("@@build:start@@\n%s@@build:end@@ exit=%d\n", text, code))
}

// A lifeline is a pipe that a script holds open with holdLifeline, as do all its children.
type lifeline struct {
	testing.TB
	reader, keptOpen *os.File
}

const holdLifeline = `exec 9>"$E2E/lifeline"; `

func (p *project) lifeline() lifeline {
	keptOpen := p.pipe("lifeline")
	reader := must(os.Open(keptOpen.Name()))
	p.Cleanup(func() { _ = reader.Close() })
	return lifeline{p, reader, keptOpen}
}

// await returns when the script has run `echo >&9` this many times.
func (l lifeline) await(echoes int) {
	l.Helper()
	read := make(chan error, 1)
	go func() {
		_, err := io.ReadFull(l.reader, make([]byte, echoes))
		read <- err
	}()
	if err := receive(l, "word from the script", read); err != nil {
		l.Fatal(err)
	}
}

func (l lifeline) awaitAllGone() {
	l.Helper()
	_ = l.keptOpen.Close()
	read := make(chan error, 1)
	go func() {
		_, err := io.Copy(io.Discard, l.reader)
		read <- err
	}()
	if err := receive(l, "the end of every process", read); err != nil {
		l.Fatal(err)
	}
}
