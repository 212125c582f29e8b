package watcher

import (
	"log/slog"
	"os"
	"sync"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/live"
	"marker-watch-mcp/watcher/internal/proc"
)

// recentLines is how many of its last lines may explain a command's exit.
const recentLines = 20

// A session is one life of a watcher's command.
type session struct {
	config  Config
	origin  origin
	history *History

	child     *proc.Child
	startedAt time.Time
	folder    os.FileInfo   // the working directory, as it was then
	launched  chan struct{} // closed once child is set
	done      chan struct{} // closed once exit is

	mu         sync.Mutex
	splitter   *markers.Splitter
	recorders  map[string]*recorder // by label
	recent     *results.Ring
	lastOutput time.Time
	caughtUpAt time.Time     // all that was written before it has been read
	interval   time.Duration // until the next catching up
	silence    *time.Timer
	armed      time.Time      // when silence will fire, or zero
	queries    *queryAnswerer // nil if no terminal of ours is asked
	// changes counts the calls of announce.
	changes int
	// unsettled counts the first builds whose tool has not been seen idle since their end line.
	unsettled int
	// commands are those of its processes, as they were listed after so many changes.
	commands   [][]string
	commandsAt int

	exit       *Exit
	replaced   bool // a restart ends it, so its exit is no news
	stopReason string
}

func (w *Watcher) startSession() (*session, error) {
	config := w.config
	s := &session{
		config: config, origin: w.origin, history: w.history,
		startedAt: time.Now(), launched: make(chan struct{}), done: make(chan struct{}),
		recorders: map[string]*recorder{}, recent: results.NewRing(live.RecentBytes),
	}
	s.caughtUpAt = s.startedAt
	s.interval = busyInterval
	s.folder, _ = os.Stat(s.origin.realDir())
	s.splitter = w.rules.NewSplitter(s.newRecorder, s.startedAt)
	spec := proc.Spec{
		Argv: config.Command, Dir: s.origin.dirs[0], Env: childEnvironment(config),
		Outputs: []func([]byte){s.receive}, Columns: markers.Columns, Rows: markers.Rows,
	}
	switch console := config.Console; {
	case config.NoPTY:
		spec.Streams = proc.Merged
	case console != nil:
		spec.Columns = console.Columns
		spec.Rows = console.Rows
		spec.Echo = true
	default:
		s.queries = &queryAnswerer{}
	}
	var err error
	if s.child, err = w.processes.Start(spec); err != nil {
		return nil, err
	}
	slog.Debug("command started", "pid", s.child.PID)
	return s, nil
}

// follow begins to take the command's output.
func (s *session) follow() {
	close(s.launched)
	s.history.wake()
	go s.await()
	go s.keepCatchingUp()
}

func (s *session) newRecorder(label markers.Label) markers.Sink {
	from := s.origin
	from.label = label
	s.recorders[label.Name] = &recorder{history: s.history, origin: from, notify: s.noteBuild, lastLag: s.lastLag}
	return s.recorders[label.Name]
}

// noteBuild is told of each start, with nil, and of each finished build. Hold the lock.
func (s *session) noteBuild(finished *Build) {
	if finished != nil && finished.First && finished.Preset.EndsEarly {
		s.unsettled++
		go s.awaitIdle()
	}
	s.announce()
}

// awaitIdle finds the true end of a first build whose end line can come early.
func (s *session) awaitIdle() {
	const looks = 4
	const pause = 15 * time.Millisecond
	for idle := 0; idle < looks; idle++ {
		select {
		case <-time.After(pause):
		case <-s.done:
			return
		}
		if s.child.Activity().Busy {
			idle = -1
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsettled--
	s.announce()
}

// announce says that the Record has changed. Hold the lock.
func (s *session) announce() {
	s.changes++
	if s.config.OnChange != nil {
		s.config.OnChange()
	}
}

// receive takes each read from the child. Nothing here may wait.
func (s *session) receive(p []byte) {
	now := time.Now()
	<-s.launched
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.config.Quiet {
		s.history.live.Write(s.config.Heading, p)
	}
	_, _ = s.recent.Write(p)
	s.lastOutput = now
	if s.queries != nil {
		if answer := s.queries.answer(p); len(answer) > 0 {
			s.child.Type(answer)
		}
	}
	before := s.splitter.Parts()[0]
	preset := before.Preset()
	overlapping := before.Overlapping()
	s.splitter.Write(p, now)
	if after := s.splitter.Parts()[0]; after.Preset() != preset || after.Overlapping() != overlapping {
		s.announce()
	}
	s.armSilence()
}

// armSilence sets the timer only when it would be late, so a flood does not touch it.
func (s *session) armSilence() {
	deadline := s.splitter.Deadline()
	firesInTime := !s.armed.IsZero() && !deadline.Before(s.armed)
	if deadline.IsZero() || firesInTime {
		return
	}
	s.armed = deadline
	if s.silence == nil {
		s.silence = time.AfterFunc(time.Until(deadline), s.onSilence)
	} else {
		s.silence.Reset(time.Until(deadline))
	}
}

func (s *session) onSilence() {
	now := time.Now()
	s.catchUp() // the silence may have been ours, not the child's
	s.mu.Lock()
	defer s.mu.Unlock()
	s.armed = time.Time{}
	if s.exit == nil {
		s.splitter.Silence(now)
		s.armSilence()
	}
}

func (s *session) await() {
	defer close(s.done)
	ended := s.child.Wait()
	s.child.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.splitter.Close()
	duringBuild := false
	for _, r := range s.recorders {
		r.abandon()
		duringBuild = duringBuild || r.cutShort
	}
	s.exit = &Exit{Code: ended.Code, Signal: ended.Signal, Error: s.stopReason, Stopped: s.stopReason != ""}
	if s.stopReason == "" && !s.replaced {
		last := live.LastLines(s.recent.Last(live.RecentBytes), recentLines, live.RecentBytes)
		s.exit.Error = explainExit(last, duringBuild)
		slog.Info("the command exited", "code", ended.Code, "signal", ended.Signal)
	}
	if s.silence != nil {
		s.silence.Stop()
	}
	s.announce()
	s.history.wake()
}

// stop returns when the command and all that it started are gone.
func (s *session) stop() {
	s.child.Stop()
	<-s.done
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.recorders {
		r.release()
	}
}

func (s *session) hasExited() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exit != nil && !s.replaced
}

func (s *session) folderReplaced() bool {
	now, err := os.Stat(s.origin.realDir())
	return err != nil || s.folder == nil || !os.SameFile(now, s.folder)
}
