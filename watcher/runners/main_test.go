package runners

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"marker-watch-mcp/watcher/environ"
)

// tools is the folder that .ci/install fills.
var tools = must(filepath.Abs("../../.tools"))

func TestMain(m *testing.M) {
	RunShim()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A project is a folder with an awkward name, in which real runners run.
type project struct {
	t    *testing.T
	root string
	env  environ.Env
}

// newProject copies a folder of testdata, unless its name is empty. RUNNERS_NODE_MODULES and RUNNERS_PATH name other
// versions of the runners to try.
func newProject(t *testing.T, sample string) *project {
	t.Helper()
	t.Parallel()
	_, err := os.Stat(tools + "/runners/bin/pytest")
	if err != nil {
		t.Skip("run .ci/install")
	}
	scratch := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "runners"))))
	t.Cleanup(func() { os.RemoveAll(scratch) })
	p := &project{t: t, root: filepath.Join(scratch, "café & (shop) $x")}
	p.write("README", "")
	if sample != "" {
		p.check(os.CopyFS(p.root, os.DirFS("testdata/"+sample)))
	}
	modules := os.Getenv("RUNNERS_NODE_MODULES")
	if modules == "" {
		modules = tools + "/node/node_modules"
	}
	p.check(os.Symlink(modules, filepath.Join(scratch, "node_modules")))
	path := []string{os.Getenv("RUNNERS_PATH"), modules + "/.bin", tools + "/conda/bin", tools + "/runners/bin", os.Getenv("PATH")}
	p.env = environ.Current().Without("CI", "FORCE_COLOR", "RUST_BACKTRACE", "GOFLAGS").With(
		"PATH="+strings.TrimPrefix(strings.Join(path, ":"), ":"),
		"PYTHONDONTWRITEBYTECODE=1",
		"GORACE=atexit_sleep_ms=0",
		"TURBO_TELEMETRY_DISABLED=1",
		"npm_config_update_notifier=false",
	)
	return p
}

func (p *project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) write(file, text string) {
	p.t.Helper()
	file = filepath.Join(p.root, file)
	p.check(os.MkdirAll(filepath.Dir(file), 0o755))
	p.check(os.WriteFile(file, []byte(text), 0o755))
}

// files lists the project, less the folders that tools fill with names of their own.
func (p *project) files() []string {
	var files []string
	p.check(fs.WalkDir(os.DirFS(p.root), ".", func(file string, entry fs.DirEntry, err error) error {
		files = append(files, file)
		if slices.Contains([]string{"target", "build", "node_modules", ".cache", ".gradle"}, file) {
			return fs.SkipDir
		}
		return err
	}))
	return files
}

// A process is a command that was started.
type process struct {
	*exec.Cmd
	output bytes.Buffer
}

func (p *project) start(argv []string, env environ.Env) *process {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), 3*time.Minute)
	p.t.Cleanup(cancel)
	started := &process{Cmd: exec.CommandContext(ctx, argv[0], argv[1:]...)}
	started.Dir = p.root
	started.Env = env
	started.Stdout = &started.output
	started.Stderr = &started.output
	started.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	started.Cancel = started.kill
	p.check(started.Start())
	return started
}

func (p *process) kill() error { return syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }

// An ended is a command that has ended.
type ended struct {
	Report
	exitCode int
	output   string
}

func (p *process) wait() ended {
	_ = p.Wait()
	return ended{exitCode: p.ProcessState.ExitCode(), output: p.output.String()}
}

func shell(line string) []string { return []string{"sh", "-c", line} }

func (p *project) runPlain(line string) ended {
	p.t.Helper()
	return p.start(shell(line), p.env).wait()
}

func (p *project) prepare(line string, request Request) *Session {
	p.t.Helper()
	request.Root = p.root
	request.Dir = p.root
	request.Env = p.env
	if request.Argv == nil {
		request.Argv = shell(line)
	}
	session, err := Prepare(request)
	p.check(err)
	p.t.Cleanup(func() { session.Close() })
	return session
}

func (p *project) run(line string, request Request) ended {
	p.t.Helper()
	session := p.prepare(line, request)
	result := p.start(session.Argv, session.Env).wait()
	result.Report = session.Close()
	p.t.Cleanup(func() {
		if p.t.Failed() {
			p.t.Logf("%s with %q%q printed:\n%s", line, request.Only, request.Changed, result.output)
		}
	})
	return result
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	difference := cmp.Diff(want, got, cmpopts.EquateEmpty())
	if difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}

func expectIn(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func onlyFailure(t *testing.T, report Report) Failure {
	t.Helper()
	if len(report.Failures) != 1 {
		t.Fatalf("got %d failures, want 1: %+v", len(report.Failures), report.Failures)
	}
	return report.Failures[0]
}
