package makefile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/internal/oneshot"
	"marker-watch-mcp/watcher/internal/proc"
)

// Status says how a run stands or ended.
type Status string

// The statuses. Success needs make's own exit code 0. A run that waits for its turn is Running.
const (
	Running   Status = "running"
	Success   Status = "success"
	Failed    Status = "error"
	TimedOut  Status = "timeout"
	Cancelled Status = "cancelled"
)

// A State is a run at one moment.
type State struct {
	Status Status
	// ExitCode is make's, 128 plus the signal that killed it, or -1 if it is running or we stopped it.
	ExitCode int
	Duration time.Duration
	// Trouble is what went wrong that the output does not show.
	Trouble string
}

// An Execution is one run of a target. It is safe for concurrent use.
type Execution struct {
	ID      int
	Target  string
	Command string
	// Stdout and Stderr end when make does, whatever it leaves in the background.
	Stdout, Stderr *results.Output
	OutputFile     string

	isDry bool
	done  chan struct{}
	// wanted ends when the run is cancelled.
	wanted context.Context
	cancel context.CancelFunc
	// report is worked out when first asked for.
	report func() (diagnostics.Report, error)

	mu    sync.Mutex
	run   *oneshot.Run // nil until the run's turn comes
	began time.Time
	file  outputFile
	final *State
}

func newExecution(target, command string, dirs []string) *Execution {
	e := &Execution{
		Target: target, Command: command, began: time.Now(), done: make(chan struct{}),
		Stdout: results.NewOutput(markers.NewScreen), Stderr: results.NewOutput(markers.NewScreen),
	}
	e.wanted, e.cancel = context.WithCancel(context.Background())
	e.report = sync.OnceValues(func() (diagnostics.Report, error) {
		return diagnose(e.Stdout, e.Stderr, dirs, e.State().Status == Success)
	})
	return e
}

func (e *Execution) copyToFile(p []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.file.write(p)
}

func (e *Execution) start(processes *proc.Supervisor, spec oneshot.Spec) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	err := e.wanted.Err()
	if err == nil {
		e.began = time.Now()
		e.run, err = oneshot.Start(processes, spec)
	}
	return err
}

// started returns make's run, or nil while there is none.
func (e *Execution) started() *oneshot.Run {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.run
}

// runInTurn returns when make has ended and, if we stopped it, so has all that it started.
// The timeout limits the wait for the turn, and then the run afresh.
func (e *Execution) runInTurn(t *turn, processes *proc.Supervisor, spec oneshot.Spec) State {
	if e.started() == nil {
		ctx := e.wanted
		if spec.Timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, spec.Timeout)
			defer cancel()
		}
		err := t.await(ctx)
		if err == nil {
			err = e.start(processes, spec)
		}
		if err != nil {
			e.Stdout.Close()
			e.Stderr.Close()
			return neverStarted(err, spec.Timeout)
		}
	}
	return stateAfter(e.started().Wait())
}

func neverStarted(cause error, timeout time.Duration) State {
	state := State{Status: Failed, ExitCode: -1, Trouble: fmt.Sprintf("Not started: %v.", cause)}
	switch {
	case errors.Is(cause, context.Canceled):
		state.Status = Cancelled
		state.Trouble = "Not started."
	case errors.Is(cause, context.DeadlineExceeded):
		state.Status = TimedOut
		state.Trouble = fmt.Sprintf("Not started: an earlier run of this target was still going after %v.", timeout)
	}
	return state
}

func stateAfter(result oneshot.Result) State {
	final := State{Status: Failed, ExitCode: result.Code, Trouble: result.Trouble}
	switch {
	case result.Succeeded():
		final.Status = Success
	case result.Ending == oneshot.Cancelled:
		final.Status = Cancelled
	case result.Ending == oneshot.TimedOut:
		final.Status = TimedOut
	}
	return final
}

func (e *Execution) finish(final State) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.file.close()
	final.Duration = time.Since(e.began)
	final.Trouble = trim(final.Trouble + " " + e.file.trouble())
	e.final = &final
}

// Cancel begins to stop make and all that it started; Done says when they are gone.
// It does nothing to a run that has ended.
func (e *Execution) Cancel() {
	e.cancel()
	if run := e.started(); run != nil {
		run.Cancel()
	}
}

// Done is closed when the run has ended and its output is complete.
func (e *Execution) Done() <-chan struct{} { return e.done }

// State says how the run stands.
func (e *Execution) State() State {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.final != nil {
		return *e.final
	}
	state := State{Status: Running, ExitCode: -1, Duration: time.Since(e.began), Trouble: e.file.trouble()}
	if e.run == nil {
		state.Trouble = trim("It waits for its turn, after an earlier run of this target. " + state.Trouble)
	}
	return state
}

// LatestLine returns the last line printed on either stream that is not blank.
func (e *Execution) LatestLine() string {
	if run := e.started(); run != nil {
		return run.LatestLine()
	}
	return ""
}

// Diagnostics waits for the run to end, and returns the errors and warnings in its output.
func (e *Execution) Diagnostics() (diagnostics.Report, error) {
	<-e.done
	return e.report()
}
