package watcher

import (
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/internal/live"
	"marker-watch-mcp/watcher/internal/proc"
)

// recentLines is how many of its last lines may explain a command's exit.
const recentLines = 20

// shared is what all the sessions of one watcher use.
type shared struct {
	origin  origin
	heading string // names the watcher in live output that it shares
	quiet   bool
	rules   *markers.Rules
	history *History
	scanner *scanner
	changed live.Signal // a build began or ended, or the command did
}

// A session is one life of the command.
type session struct {
	*shared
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
	silence    *time.Timer
	armed      time.Time      // when silence will fire, or zero
	queries    *queryAnswerer // nil if no terminal of ours is asked

	exit         *Exit
	replaced     bool // a restart ends it, so its exit is no news
	stopReason   string
	contradicted bool

	listing  sync.Mutex
	listed   [][]string
	listedAt *Build

	// renewing is held while files' times are renewed.
	renewing  sync.Mutex
	renewedAt time.Time
	// seenIdle says that the command has been idle since its first build.
	seenIdle atomic.Bool
}

func startSession(common *shared, processes *Processes, config Config) (*session, error) {
	s := &session{
		shared: common, startedAt: time.Now(), launched: make(chan struct{}), done: make(chan struct{}),
		recorders: map[string]*recorder{}, recent: results.NewRing(live.RecentBytes),
	}
	s.folder, _ = os.Stat(s.origin.realDir())
	s.splitter = s.rules.NewSplitter(s.newRecorder, s.startedAt)
	spec := proc.Spec{
		Argv: config.Command, Dir: s.origin.dirs[0], Env: childEnvironment(config),
		Outputs: []func([]byte){s.receive}, Columns: markers.Columns, Rows: markers.Rows,
	}
	switch console := config.Console; {
	case config.NoPTY:
		spec.Streams = proc.Merged
	case console != nil:
		spec.Columns, spec.Rows, spec.Echo = console.Columns, console.Rows, true
	default:
		s.queries = &queryAnswerer{}
	}
	var err error
	if s.child, err = processes.Start(spec); err != nil {
		return nil, err
	}
	slog.Debug("command started", "pid", s.child.PID)
	return s, nil
}

// follow begins to take the command's output.
func (s *session) follow() {
	close(s.launched)
	s.announce()
	go s.await()
}

func (s *session) newRecorder(label string) markers.Sink {
	from := s.origin
	from.label = label
	s.recorders[label] = &recorder{
		recorded: recorded{label: label}, history: s.history, origin: from,
		notify: func(finished *Build) {
			if s.changed.Fire(); finished != nil && finished.Preset.IgnoresSameBytes {
				s.scanner.noteContents(finished.Preset.Habits)
			}
		},
	}
	return s.recorders[label]
}

// announce wakes all who wait, for a change of the session itself.
func (s *session) announce() {
	s.changed.Fire()
	s.history.wake()
}

// receive takes each read from the child. Nothing here may wait.
func (s *session) receive(p []byte) {
	now := time.Now()
	<-s.launched
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.quiet {
		s.history.live.Write(s.heading, p)
	}
	_, _ = s.recent.Write(p)
	s.lastOutput = now
	if s.queries != nil {
		if answer := s.queries.answer(p); len(answer) > 0 {
			s.child.Type(answer)
		}
	}
	before := s.splitter.Parts()[0]
	preset, overlapping := before.Preset(), before.Overlapping()
	s.splitter.Write(p, now)
	if after := s.splitter.Parts()[0]; after.Preset() != preset || after.Overlapping() != overlapping {
		s.announce()
	}
	s.armSilence()
}

// armSilence sets the timer only when it would be late, so a flood does not touch it.
func (s *session) armSilence() {
	deadline := s.splitter.Deadline()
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
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.armed = (time.Time{}); s.exit == nil {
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

// commands lists the session's processes. Listing takes a millisecond or two, so it
// is done once per build, and only as a call arrives rather than before its answer.
func (s *session) commands(newest *Build, mayRefresh bool) [][]string {
	s.listing.Lock()
	defer s.listing.Unlock()
	if s.listedAt == nil || mayRefresh && s.listedAt != newest {
		s.listed, s.listedAt = s.child.Commands(), newest
	}
	return s.listed
}
