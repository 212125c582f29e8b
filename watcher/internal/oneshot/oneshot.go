// Package oneshot runs a command to its exit, on pipes and with no input. Make
// targets and checks both run through it.
package oneshot

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/proc"
)

// recentSize is how much of the newest output is at hand while the command runs.
const recentSize = 4 << 10

// A Spec describes a run.
type Spec struct {
	Argv []string
	Dir  string // absolute
	Env  []string
	// Outputs take what the command prints: one for both streams, or stdout's and stderr's.
	// They are closed when the run ends.
	Outputs []*results.Output
	// Copy, if set, also gets both streams as they come, one call at a time.
	Copy func([]byte)
	// Timeout stops the run; 0 is no limit.
	Timeout time.Duration
	// KeepsBackground lets what the command leaves running, such as a server, outlive the run.
	KeepsBackground bool
}

// An Ending says what ended a run.
type Ending int

// Only after Exited does a Result have a code.
const (
	Exited Ending = iota + 1
	TimedOut
	Cancelled
)

// A Result is how a run ended.
type Result struct {
	Ending Ending
	// Code is the exit code, 128 plus the number of the Signal that killed the command, or -1.
	Code   int
	Signal string
	// Trouble says what went wrong that the output does not show, or is "".
	Trouble string
}

// Succeeded reports whether the command exited by itself, with code 0.
func (r Result) Succeeded() bool { return r.Ending == Exited && r.Code == 0 }

// A Run is a started command. It is safe for concurrent use.
type Run struct {
	spec  Spec
	child *proc.Child

	mu     sync.Mutex
	recent *results.Ring
	ending Ending // the first reason to end
	over   bool
}

// Start starts the command. The caller must call Wait.
func Start(processes *proc.Supervisor, spec Spec) (*Run, error) {
	r := &Run{spec: spec, recent: results.NewRing(recentSize)}
	child := proc.Spec{Argv: spec.Argv, Dir: spec.Dir, Env: spec.Env, Streams: proc.NoInput}
	for _, output := range spec.Outputs {
		child.Outputs = append(child.Outputs, func(p []byte) { r.receive(output, p) })
	}
	var err error
	if r.child, err = processes.Start(child); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Run) receive(output *results.Output, p []byte) {
	_, _ = output.Write(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return
	}
	_, _ = r.recent.Write(p)
	if r.spec.Copy != nil {
		r.spec.Copy(p)
	}
}

// PID is the command's process id.
func (r *Run) PID() int { return r.child.PID }

// Wait returns when the command has ended and its output is complete. Call it once.
func (r *Run) Wait() Result {
	if r.spec.Timeout > 0 {
		defer time.AfterFunc(r.spec.Timeout, func() { r.stop(TimedOut) }).Stop()
	}
	exit := r.child.Wait()
	r.mu.Lock()
	if r.ending == 0 {
		r.ending = Exited
	}
	result := Result{Ending: r.ending, Code: exit.Code, Signal: exit.Signal}
	r.mu.Unlock()
	switch {
	case result.Ending == Cancelled:
		result = Result{Ending: Cancelled, Code: -1}
	case result.Ending == TimedOut:
		result = Result{Ending: TimedOut, Code: -1}
		result.Trouble = fmt.Sprintf("It timed out, and was stopped after %v. A larger timeout gives it longer.",
			r.spec.Timeout)
	case exit.Signal != "":
		result.Code = 128 + int(unix.SignalNum(exit.Signal))
		result.Trouble = "It was killed by " + exit.Signal + "."
	}
	if result.Ending != Exited || !r.spec.KeepsBackground {
		r.child.Stop()
	}
	for _, output := range r.spec.Outputs {
		output.Close()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.over = true
	return result
}

// Cancel begins to stop the command and all that it started. After its exit, Cancel does nothing.
func (r *Run) Cancel() { r.stop(Cancelled) }

func (r *Run) stop(why Ending) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ending == 0 {
		r.ending = why
		go r.child.Stop() // Wait's own Stop waits for this one
	}
}

// Recent returns the last raw output.
func (r *Run) Recent() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.recent.Last(recentSize)
}

// LatestLine returns the last line printed that is not blank.
func (r *Run) LatestLine() string {
	text := strings.TrimSpace(markers.Render(r.Recent()))
	return strings.ToValidUTF8(text[strings.LastIndexByte(text, '\n')+1:], "")
}
