package runners

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/runners/internal/shims"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// RunShim does a shim's work and exits, if this process was started as one. Otherwise it returns at once.
// A program that calls Prepare must call RunShim first of all, in main or in TestMain.
func RunShim() { shims.Run() }

// A Session steers one run of a command, and reads its reports. It is safe for concurrent use.
type Session struct {
	// Argv and Env are to be started in place of the request's, in its Dir.
	Argv []string
	Env  environ.Env

	folder       string
	events, bell *os.File
	news         chan struct{}
	listening    sync.WaitGroup

	mutex     sync.Mutex
	lines     wire.Lines
	buffer    []byte
	collector *collector
	// timer wakes the session when a failure has waited long enough.
	timer    *time.Timer
	isClosed bool
}

// Prepare makes a session. After an error the caller can start the plain command. Otherwise it must call Close.
func Prepare(request Request) (*Session, error) {
	plan, err := request.plan()
	if err != nil {
		return nil, fmt.Errorf("steer tests: %w", err)
	}
	folder, err := makeFolder(plan, request.Scratch)
	if err != nil {
		return nil, fmt.Errorf("steer tests: %w", err)
	}
	s := &Session{folder: folder, news: make(chan struct{}, 1), collector: newCollector(plan, request)}
	s.lines.Take = s.collector.takeLine
	err = s.open(request, plan)
	if err != nil {
		s.release()
		return nil, fmt.Errorf("steer tests: %w", err)
	}
	s.listening.Go(s.listen)
	return s, nil
}

func (s *Session) open(request Request, plan wire.Plan) error {
	var err error
	s.events, err = os.OpenFile(filepath.Join(s.folder, wire.EventsFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// A pipe that is open for writing too does not end when a reporter closes it.
	s.bell, err = os.OpenFile(filepath.Join(s.folder, wire.BellFile), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	s.Env = steeredEnv(request.Env, s.folder, plan)
	s.Argv, err = shims.Install(s.folder, shims.Command{
		Dir: request.Dir, Argv: request.Argv, Env: request.Env, Programs: request.knownPrograms(),
	})
	return err
}

// News fires when Report has more failures, and when all runners that began have ended. It is never closed.
func (s *Session) News() <-chan struct{} { return s.news }

// Report returns what is known now. Its cost does not grow with the tests already read.
func (s *Session) Report() Report {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.read()
	return s.collector.snapshot()
}

// Close reads the last reports, removes the session's folder, and returns the final report, which Report returns
// from then on. Call it once the command has ended. Running then names the tests that never ended.
func (s *Session) Close() Report {
	s.mutex.Lock()
	wasClosed := s.isClosed
	s.read()
	s.lines.Flush()
	s.collector.settleAll()
	s.isClosed = true
	s.mutex.Unlock()
	if !wasClosed {
		// On macOS, closing a named pipe does not end a read that waits on it.
		_, _ = s.bell.Write([]byte{0})
		s.listening.Wait()
		s.release()
	}
	return s.Report()
}

func (s *Session) release() {
	if s.timer != nil {
		s.timer.Stop()
	}
	s.events.Close()
	s.bell.Close()
	os.RemoveAll(s.folder)
}

func (s *Session) listen() {
	rings := make([]byte, 64<<10)
	for {
		_, err := s.bell.Read(rings)
		isOpen := s.wake()
		if err != nil || !isOpen {
			return
		}
	}
}

// wake reads the new events, and reports whether the session is still open.
func (s *Session) wake() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.read()
	return !s.isClosed
}

// read takes the events that were written since its last call. The caller holds the mutex.
func (s *Session) read() {
	if s.isClosed {
		return
	}
	if s.buffer == nil {
		s.buffer = make([]byte, 32<<10)
	}
	// The wrapper hides the file's WriteTo, which would make a buffer for each call.
	_, err := io.CopyBuffer(&s.lines, struct{ io.Reader }{s.events}, s.buffer)
	if err != nil {
		s.collector.isGarbled = true
	}
	due := s.collector.settleUntil(time.Now())
	switch {
	case due.IsZero():
	case s.timer == nil:
		s.timer = time.AfterFunc(time.Until(due), func() { s.wake() })
	default:
		s.timer.Reset(time.Until(due))
	}
	if s.collector.hasNews {
		s.collector.hasNews = false
		select {
		case s.news <- struct{}{}:
		default:
		}
	}
}
