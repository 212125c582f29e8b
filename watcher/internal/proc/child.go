package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/watcher/environ"
)

// ErrNotFound is returned by Start for a program that does not exist.
var ErrNotFound = errors.New("not found")

// A Spec describes a child.
type Spec struct {
	Argv    []string
	Dir     string // absolute
	Env     []string
	Streams Streams
	// Outputs receive what it prints: one function, or with NoInput one for each stream. Each is
	// called by one goroutine at a time, must not block, and must not keep the bytes.
	Outputs       []func([]byte)
	Columns, Rows int
	Echo          bool
}

// An Exit is how a child ended: by a signal, if one is named, or with a code.
type Exit struct {
	Code   int
	Signal string
}

// A Child is a running process, in its own session, and all that it starts.
type Child struct {
	PID int

	tree      tree
	reports   <-chan report
	interrupt func()
	// endedUnasked says that the child itself has ended, and that nobody had interrupted it.
	endedUnasked atomic.Bool
	input        *os.File
	// slave stays open here, as some systems discard unread output at its last close.
	slave *os.File
	pumps []*pump
	stop  sync.Once
}

// Start starts a child. Its error is one line that names the cause.
func (s *Supervisor) Start(spec Spec) (*Child, error) {
	env := s.withHelper(spec.Env, spec.Dir).With("PWD=" + spec.Dir)
	path, err := findCommand(spec.Argv[0], env, spec.Dir)
	if err != nil {
		return nil, err
	}
	var ends plumbing
	var child *Child
	if err = ends.open(spec); err == nil {
		r := request{Path: path, Dir: spec.Dir, Argv: spec.Argv, Env: env, Terminal: spec.Streams == Terminal}
		child, err = s.spawn(r, ends.descriptors())
	}
	if err != nil {
		closeFiles(slices.Concat(ends.child, ends.outputs, []*os.File{ends.input})...)
		if errors.Is(err, syscall.ENOENT) {
			err = fmt.Errorf("%w (check its #! line and the working directory)", err)
		}
		return nil, fmt.Errorf("cannot start %q: %w", spec.Argv[0], err)
	}
	child.input = ends.input
	if spec.Streams == Terminal {
		child.slave = ends.child[0]
	} else {
		closeFiles(ends.child...)
	}
	for i, output := range ends.outputs {
		child.pumps = append(child.pumps, startPump(output, spec.Outputs[i]))
	}
	return child, nil
}

func (s *Supervisor) withHelper(env environ.Env, dir string) environ.Env {
	if s.Helper == "" || env.Get("PATH") == "" {
		return env
	}
	if _, err := findCommand(filepath.Base(s.Helper), env, dir); err == nil {
		return env
	}
	return env.With("PATH=" + env.Get("PATH") + ":" + filepath.Dir(s.Helper))
}

// findCommand looks in the child's own PATH, which a check's variables may have changed.
func findCommand(name string, env environ.Env, dir string) (string, error) {
	inDir := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if !strings.Contains(name, "/") {
		for _, folder := range filepath.SplitList(env.Get("PATH")) {
			if path, err := exec.LookPath(inDir(filepath.Join(folder, name))); err == nil && folder != "" {
				return path, nil
			}
		}
		return "", fmt.Errorf("command %q %w in PATH", name, ErrNotFound)
	}
	path, err := exec.LookPath(inDir(name))
	switch {
	case err == nil:
		return path, nil
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("command %q %w", name, ErrNotFound)
	}
	return "", fmt.Errorf("cannot start %q: %w", name, errors.Unwrap(err))
}

// Wait returns when the child itself has ended and what it printed is delivered.
// Output of processes that it left behind goes on being delivered. Call it once.
func (c *Child) Wait() Exit {
	ended, reported := <-c.reports
	c.endedUnasked.Store(reported && !ended.Interrupted)
	c.Drain()
	switch {
	case !reported:
		return Exit{Signal: unix.SignalName(unix.SIGKILL)}
	case ended.Status.Signaled():
		return Exit{Signal: unix.SignalName(ended.Status.Signal())}
	}
	return Exit{Code: ended.Status.ExitStatus()}
}

// Drain returns once all that was printed before the call has been delivered.
func (c *Child) Drain() {
	for _, p := range c.pumps {
		p.drain()
	}
}

// Stop ends the whole tree, delivers its last output and closes the streams. A child that has
// ended by itself has nothing more to tidy up, so what it left behind gets SIGTERM at once.
func (c *Child) Stop() {
	c.stop.Do(func() {
		own := c.tree
		terminateAt := time.Now()
		if !c.endedUnasked.Load() {
			own.members() // while each still has its parent
			c.interrupt()
			terminateAt = time.Now().Add(interruptGrace)
		}
		own.stop(terminateAt)
		c.Drain()
		for _, p := range c.pumps {
			p.close()
		}
		closeFiles(c.input, c.slave)
	})
}

// Type writes to the child's input without waiting, and returns how much fitted.
func (c *Child) Type(keys []byte) (written int) {
	if raw, err := c.input.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { written, _ = syscall.Write(int(fd), keys) })
	}
	return max(0, written)
}

// Resize changes the size of the child's terminal, if it has one.
func (c *Child) Resize(columns, rows int) {
	if c.slave != nil {
		_ = setSize(c.input, columns, rows)
	}
}

// Commands returns the command lines of the tree's processes, outermost first.
func (c *Child) Commands() [][]string {
	own := c.tree
	var commands [][]string
	for _, p := range own.members() {
		if words := Arguments(p.pid); len(words) > 0 {
			commands = append(commands, words)
		}
	}
	return commands
}

// Activity says what the processes of a tree are doing.
type Activity struct {
	// Suspended says that one was stopped by a signal, and Busy that one is using a core or a disk.
	Suspended, Busy bool
}

// Activity looks at the tree's processes.
func (c *Child) Activity() (all Activity) {
	own := c.tree
	for _, p := range own.members() {
		all.Suspended = all.Suspended || p.suspended
		all.Busy = all.Busy || isBusy(p.pid)
	}
	return all
}
