package makefile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/oneshot"
	"marker-watch-mcp/watcher/internal/proc"
)

const (
	maxRunning           = 32
	defaultMaxExecutions = 20
)

// ErrBusy is returned by Start while the most runs allowed are going on.
var ErrBusy = fmt.Errorf("%d runs are going on already: wait for one or cancel it, with await_execution", maxRunning)

// RunnerConfig describes a Runner. Makefile and Dirs are required.
type RunnerConfig struct {
	// Program is the make to run; "make" if empty.
	Program  string
	Makefile string
	// Dirs are the absolute spellings of the working directory. make runs in the first.
	Dirs  []string
	Guard Guard
	// MaxExecutions is how many finished runs are kept; 20 if 0.
	MaxExecutions int
	// WriteToFile also writes each run's output to a file, in a new folder under TempDir
	// or the system's. The files are left there for the user.
	WriteToFile bool
	TempDir     string
	// LockFolder, if set, gives a private folder through which the runs of a target take turns
	// with those of other Runners. Within one Runner they always do.
	LockFolder func() (string, error)
}

// A Runner runs targets and keeps the latest executions. It is safe for concurrent use.
type Runner struct {
	config     RunnerConfig
	processes  *proc.Supervisor
	command    []string
	realDir    string
	folder     string
	executions *results.Store[*Execution]
	finishing  sync.WaitGroup

	mu      sync.Mutex
	running map[*Execution]bool
	closed  bool
}

// NewRunner returns a Runner that starts make through processes, a watcher.Processes.
func NewRunner(processes *proc.Supervisor, config RunnerConfig) (*Runner, error) {
	path, err := filepath.Abs(config.Makefile)
	if err != nil {
		return nil, err
	}
	r := &Runner{
		config: config, processes: processes, running: map[*Execution]bool{},
		command:    []string{cmp.Or(config.Program, "make"), "-f", nameFrom(config.Dirs[0], path)},
		executions: results.NewStore[*Execution](cmp.Or(config.MaxExecutions, defaultMaxExecutions)),
	}
	realDir, _ := filepath.EvalSymlinks(config.Dirs[0])
	r.realDir = cmp.Or(realDir, config.Dirs[0])
	if config.WriteToFile {
		if r.folder, err = newOutputFolder(config.TempDir); err != nil {
			return nil, fmt.Errorf("--temp-dir: %w", err)
		}
	}
	return r, nil
}

// Start checks a request's arguments and starts make, at once or when the earlier runs of the
// target have ended. Whether the target is on offer is for Selection.Lookup to say first.
func (r *Runner) Start(request Request) (*Execution, error) {
	arguments, err := r.config.Guard.arguments(request)
	if err != nil {
		return nil, err
	}
	argv := slices.Concat(r.command, arguments)
	isDry := slices.ContainsFunc(arguments, func(word string) bool {
		return word[0] == '-' && strings.Contains(word, "n")
	})
	if isDry {
		if err := checkDryRun(r.realDir, argv[1:], request.Env); err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, proc.ErrClosed
	}
	if len(r.running) >= maxRunning {
		return nil, ErrBusy
	}
	e := newExecution(request.Target, shellLine(argv), r.config.Dirs)
	e.isDry = isDry
	if r.folder != "" {
		_, latest := r.executions.Range()
		e.OutputFile = e.file.create(r.folder, latest+1, request.Target)
	}
	spec := oneshot.Spec{
		Argv: argv, Dir: r.config.Dirs[0], Env: request.Env.ForRun(),
		Outputs: []*results.Output{e.Stdout, e.Stderr}, Copy: e.copyToFile,
		Timeout: request.Timeout, KeepsBackground: true,
	}
	turn := r.turnOf(e)
	if turn.take() {
		if err := e.start(r.processes, spec); err != nil {
			turn.release()
			e.file.discard()
			return nil, err
		}
	}
	r.running[e] = true
	r.executions.Add(func(id int) *Execution { e.ID = id; return e }, e.Stdout, e.Stderr)
	r.finishing.Go(func() {
		e.finish(e.runInTurn(turn, r.processes, spec))
		turn.release()
		r.executions.Settle(e.ID)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, e)
		close(e.done)
	})
	return e, nil
}

// Get returns an execution, unless it is unknown or evicted. A running one is never evicted.
func (r *Runner) Get(id int) (*Execution, bool) { return r.executions.Get(id) }

// Previous returns the latest kept run of the same target that began before this one.
// Dry runs and real ones do not count for each other.
func (r *Runner) Previous(later *Execution) (*Execution, bool) {
	return r.executions.Before(later.ID, func(e *Execution) bool {
		return e.Target == later.Target && e.isDry == later.isDry
	})
}

// Range returns the oldest kept id and the latest; both are 0 before any run.
func (r *Runner) Range() (oldest, latest int) { return r.executions.Range() }

// OutputFolder is where output files go, or "" if none are written.
func (r *Runner) OutputFolder() string { return r.folder }

// Close cancels the runs that are going on and waits for them. What finished runs left
// in the background ends when the Processes are closed.
func (r *Runner) Close() {
	r.mu.Lock()
	r.closed = true
	for e := range r.running {
		e.Cancel()
	}
	r.mu.Unlock()
	r.finishing.Wait()
	if r.folder != "" {
		_ = os.Remove(r.folder) // only if it is empty
	}
}

// shellLine spells a command so that a person can paste it into a shell.
func shellLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = word
		if strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || r == '^' || !isPlain(r) }) {
			words[i], _ = syntax.Quote(word, syntax.LangBash) // it fails only for a NUL, which the guard refuses
		}
	}
	return strings.Join(words, " ")
}
