package makefile

import (
	"fmt"
	"sync"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/internal/oneshot"
)

// Status says how a run stands or ended.
type Status string

// The statuses. Success needs make's own exit code 0.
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
	run   *oneshot.Run
	began time.Time
	done  chan struct{}
	// report is worked out when first asked for.
	report func() (diagnostics.Report, error)

	mu    sync.Mutex
	file  outputFile
	final *State
}

func newExecution(target, command string, dirs []string) *Execution {
	e := &Execution{
		Target: target, Command: command, began: time.Now(), done: make(chan struct{}),
		Stdout: results.NewOutput(markers.NewScreen), Stderr: results.NewOutput(markers.NewScreen),
	}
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

// await returns when make has ended and, if we stopped it, so has all that it started.
func (e *Execution) await(timeout time.Duration) {
	result := e.run.Wait()
	final := State{Status: Failed, ExitCode: result.Code}
	switch {
	case result.Succeeded():
		final.Status = Success
	case result.Ending == oneshot.Cancelled:
		final.Status = Cancelled
	case result.Ending == oneshot.TimedOut:
		final.Status = TimedOut
		final.Trouble = fmt.Sprintf("Stopped after %v. A larger timeout gives it longer.", timeout)
	case result.Signal != "":
		final.Trouble = "make was killed by " + result.Signal + "."
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.file.close()
	final.Duration, final.Trouble = time.Since(e.began), trim(final.Trouble+" "+e.file.trouble())
	e.final = &final
}

// Cancel begins to stop make and all that it started; Done says when they are gone.
// It does nothing to a run that has ended.
func (e *Execution) Cancel() { e.run.Cancel() }

// Done is closed when the run has ended and its output is complete.
func (e *Execution) Done() <-chan struct{} { return e.done }

// State says how the run stands.
func (e *Execution) State() State {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.final != nil {
		return *e.final
	}
	return State{Status: Running, ExitCode: -1, Duration: time.Since(e.began), Trouble: e.file.trouble()}
}

// LatestLine returns the last line printed on either stream that is not blank.
func (e *Execution) LatestLine() string { return e.run.LatestLine() }

// Diagnostics waits for the run to end, and returns the errors and warnings in its output.
func (e *Execution) Diagnostics() (diagnostics.Report, error) {
	<-e.done
	return e.report()
}
