package makefile

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/internal/proc"
)

// recentSize is how much of the newest output LatestLine looks at.
const recentSize = 1 << 10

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
	child *proc.Child
	began time.Time
	done  chan struct{}
	// report is worked out when first asked for.
	report func() (diagnostics.Report, error)

	mu       sync.Mutex
	recent   *results.Ring
	file     outputFile
	stopping Status
	exited   bool
	final    *State
}

func newExecution(target, command string, dirs []string) *Execution {
	e := &Execution{
		Target: target, Command: command, Stdout: results.NewOutput(markers.NewScreen), Stderr: results.NewOutput(markers.NewScreen),
		began: time.Now(), done: make(chan struct{}), recent: results.NewRing(recentSize),
	}
	e.report = sync.OnceValues(func() (diagnostics.Report, error) { return e.diagnose(dirs) })
	return e
}

func (e *Execution) receiver(stream *results.Output) func([]byte) {
	return func(p []byte) {
		_, _ = stream.Write(p)
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.final == nil {
			_, _ = e.recent.Write(p)
			e.file.write(p)
		}
	}
}

// await returns when make has ended and, if we stopped it, so has all that it started.
func (e *Execution) await(timeout time.Duration) {
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() { e.stop(TimedOut) }).Stop()
	}
	exit := e.child.Wait()
	e.mu.Lock()
	e.exited = true
	final := State{Status: e.stopping, ExitCode: -1}
	e.mu.Unlock()
	switch {
	case final.Status != "":
		e.child.Stop()
		if final.Status == TimedOut {
			final.Trouble = fmt.Sprintf("Stopped after %v. A larger timeout gives it longer.", timeout)
		}
	case exit.Signal != "":
		final = State{Status: Failed, ExitCode: 128 + int(unix.SignalNum(exit.Signal)), Trouble: "make was killed by " + exit.Signal + "."}
	case exit.Code != 0:
		final = State{Status: Failed, ExitCode: exit.Code}
	default:
		final = State{Status: Success}
	}
	e.Stdout.Close()
	e.Stderr.Close()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.file.close()
	final.Duration, final.Trouble = time.Since(e.began), trim(final.Trouble+" "+e.file.trouble())
	e.final = &final
}

func (e *Execution) stop(reason Status) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.exited && e.stopping == "" {
		e.stopping = reason
		go e.child.Stop() // await waits for it
	}
}

// Cancel begins to stop make and all that it started; Done says when they are gone.
// It does nothing to a run that has ended.
func (e *Execution) Cancel() { e.stop(Cancelled) }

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
func (e *Execution) LatestLine() string {
	e.mu.Lock()
	recent := e.recent.Last(recentSize)
	e.mu.Unlock()
	text := strings.TrimSpace(markers.Render(recent))
	return strings.ToValidUTF8(text[strings.LastIndexByte(text, '\n')+1:], "")
}

// Diagnostics waits for the run to end, and returns the errors and warnings in its output.
func (e *Execution) Diagnostics() (diagnostics.Report, error) {
	<-e.done
	return e.report()
}
