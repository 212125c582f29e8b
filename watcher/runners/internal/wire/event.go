package wire

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// A Kind says what an event tells.
type Kind string

// The kinds of event.
const (
	// Begin opens a run of Runner. File is the folder whose tests it runs.
	Begin Kind = "begin"
	// Start says that a test is under way, or its file if there is no Name.
	Start Kind = "start"
	// Pause says that a test which started waits for its turn.
	Pause Kind = "pause"
	// Test gives a test's Outcome.
	Test Kind = "test"
	// Suite gives the Outcome of a test that only sums up the tests inside it, and so is not counted.
	Suite Kind = "suite"
	// Error is a failure outside any test. Not all tests of its File have run.
	Error Kind = "error"
	// Unfinished says that not all tests of a file or a folder were run or named.
	Unfinished Kind = "unfinished"
	// FileEnd says that a file's tests are over.
	FileEnd Kind = "fileEnd"
	// Unselected says that the run could not be narrowed as the plan asks.
	Unselected Kind = "unselected"
	// Preview says that a whole run is held to the tests that go first, since they share a process with the rest.
	// It comes before any of them starts, and the runner then exits with a failure.
	Preview Kind = "preview"
	// Garbled says that the report is not to be trusted: a reporter has erred, or a test has ended its process.
	Garbled Kind = "garbled"
	// End closes a run.
	End Kind = "end"
)

// An Outcome is how a test ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// An Event is one line of EventsFile.
type Event struct {
	Kind Kind `json:"kind"`
	// Run tells apart the runners of one command, which may run side by side.
	Run    string `json:"run"`
	Runner string `json:"runner,omitempty"`
	// File is from the root, and Name is "suite > name".
	File    string  `json:"file,omitempty"`
	Name    string  `json:"name,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// At is the time of a Start, in milliseconds since 1970.
	At      int64  `json:"at,omitempty"`
	Message string `json:"message,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Stack has a place on each line, innermost first, as an absolute path, a colon and a line's number.
	Stack string `json:"stack,omitempty"`
	// Fix is the command that updates snapshots, to be run in the folder of the run's Begin.
	Fix []string `json:"fix,omitempty"`
}

// A Writer sends the events of one run. It drops what it cannot write, since that must not disturb the tests;
// a run whose End is missing is never complete.
type Writer struct {
	run    string
	events *os.File
	bell   string
}

// NewWriter opens the events of a session's folder.
func NewWriter(folder string) (*Writer, error) {
	events, err := os.OpenFile(filepath.Join(folder, EventsFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	run := strconv.Itoa(os.Getpid()) + "-" + strconv.FormatInt(time.Now().UnixNano(), 36)
	return &Writer{run: run, events: events, bell: filepath.Join(folder, BellFile)}, nil
}

// Send writes an event.
func (w *Writer) Send(event Event) {
	event.Run = w.run
	if event.Kind == Start {
		event.At = time.Now().UnixMilli()
	}
	event.Message = Shorten(event.Message, MaxMessage)
	event.Detail = Shorten(event.Detail, MaxDetail)
	event.Stack = Shorten(event.Stack, MaxDetail)
	line, err := json.Marshal(event)
	if err != nil {
		return
	}
	_, err = w.events.Write(append(line, '\n'))
	if err != nil {
		w.events.Close() // no End may follow a lost event
		return
	}
	if event.Outcome == Failed || event.Kind == Error || event.Kind == FileEnd || event.Kind == End {
		w.ring()
	}
}

// ring never blocks: a full pipe has already woken the session.
func (w *Writer) ring() {
	bell, err := syscall.Open(w.bell, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	_, _ = syscall.Write(bell, []byte{0})
	_ = syscall.Close(bell)
}

// Close closes the file of events.
func (w *Writer) Close() error { return w.events.Close() }
