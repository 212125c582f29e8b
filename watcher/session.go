package watcher

import (
	"log/slog"
	"sync"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/proc"
)

// A session is one life of the command. The Watcher's lock guards it.
type session struct {
	recorder
	child     *proc.Child
	startedAt time.Time
	cutter    *markers.Cutter
	silence   *time.Timer
	armed     time.Time // when silence will fire, or zero
	queries   queryAnswerer
	launched  chan struct{} // closed once child is set
	done      chan struct{} // closed once exit is

	exit       *Exit
	replaced   bool // a restart ends it, so its exit is no news
	stopReason string

	blindSpots *blindSpots

	listing  sync.Mutex
	listed   [][]string
	listedAt *Build
}

func (w *Watcher) launch() error {
	s := &session{startedAt: time.Now(), launched: make(chan struct{}), done: make(chan struct{})}
	s.w, s.blindSpots = w, newBlindSpots(w.dirs[len(w.dirs)-1])
	s.cutter = w.rules.NewCutter(&s.recorder, s.startedAt)
	spec := proc.Spec{
		Argv: w.config.Command, Dir: w.dirs[0], Env: childEnvironment(w.config),
		Outputs: []func([]byte){s.receive}, Columns: markers.Columns, Rows: markers.Rows,
	}
	if console := w.config.Console; console != nil {
		spec.Columns, spec.Rows, spec.Echo = console.Columns, console.Rows, true
	}
	if w.config.NoPTY {
		spec.Streams = proc.Merged
	}
	child, err := w.processes.Start(spec)
	if err != nil {
		return err
	}
	w.mu.Lock()
	s.child, w.session = child, s
	w.changed.fire()
	w.mu.Unlock()
	close(s.launched)
	slog.Debug("command started", "pid", child.PID)
	go s.await()
	return nil
}

// receive takes each read from the child. Nothing here may wait.
func (s *session) receive(p []byte) {
	now, w := time.Now(), s.w
	<-s.launched
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log.write(p)
	_, _ = w.live.Write(p)
	w.chars += int64(results.CountChars(p))
	w.printed.fire()
	if !w.config.NoPTY && w.config.Console == nil {
		if answer := s.queries.answer(p); len(answer) > 0 {
			s.child.Type(answer)
		}
	}
	preset := s.cutter.Preset()
	s.cutter.Write(p, now)
	if s.cutter.Preset() != preset {
		w.changed.fire()
	}
	s.armSilence()
}

// armSilence sets the timer only when it would be late, so a flood does not touch it.
func (s *session) armSilence() {
	deadline := s.cutter.Deadline()
	if deadline.IsZero() || !s.armed.IsZero() && !deadline.Before(s.armed) {
		return
	}
	if s.armed = deadline; s.silence == nil {
		s.silence = time.AfterFunc(time.Until(deadline), s.onSilence)
	} else {
		s.silence.Reset(time.Until(deadline))
	}
}

func (s *session) onSilence() {
	now := time.Now()
	s.child.Drain() // the silence may have been ours, not the child's
	s.w.mu.Lock()
	defer s.w.mu.Unlock()
	if s.armed = (time.Time{}); s.exit == nil {
		s.cutter.Silence(now)
		s.armSilence()
	}
}

func (s *session) await() {
	defer close(s.done)
	ended := s.child.Wait()
	s.child.Stop()
	w := s.w
	w.mu.Lock()
	defer w.mu.Unlock()
	s.cutter.Close()
	s.exit = &Exit{Code: ended.Code, Signal: ended.Signal, Error: s.stopReason, Stopped: s.stopReason != ""}
	if s.stopReason == "" && !s.replaced {
		s.exit.Error = explainExit(w.recent(recentLines), s.open != nil)
		slog.Info("the command exited", "code", ended.Code, "signal", ended.Signal)
	}
	s.abandon()
	if s.silence != nil {
		s.silence.Stop()
	}
	w.changed.fire()
	w.printed.fire()
}

func (s *session) stop() {
	s.child.Stop()
	<-s.done
}

func (s *session) exited() bool { return s.exit != nil && !s.replaced }
