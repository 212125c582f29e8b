package proc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"marker-watch-mcp/watcher/environ"
)

// ErrClosed is returned by Start once the server is shutting down.
var ErrClosed = errors.New("the server is shutting down")

// A Supervisor starts children through a keeper, which it starts on first use and
// again if it dies. The zero value is ready. Close it when done.
type Supervisor struct {
	// Helper, if set, is the path of a program that every child finds on its PATH, unless that has another of the name.
	Helper string

	mu     sync.Mutex
	link   *link
	jobs   uint64
	doomed [][]string
	closed bool
	// listening counts the keepers that live, or whose children are still being stopped.
	listening sync.WaitGroup
}

// link is the server's side of one keeper.
type link struct {
	wire *wire
	pid  int
	tag  string

	mu      sync.Mutex
	waiting map[uint64]*job // nil once the keeper has died
}

type job struct {
	pid     int
	reports chan report // started, then ended; closed if the keeper dies first
}

func (s *Supervisor) connect() (*link, error) {
	if s.closed {
		return nil, ErrClosed
	}
	if s.link != nil && s.link.alive() {
		return s.link, nil
	}
	link, err := s.startKeeper()
	if err != nil {
		return nil, fmt.Errorf("start the clean-up process: %w", err)
	}
	s.link = link
	for _, paths := range s.doomed {
		_ = link.wire.sendRequest(request{Remove: paths}, nil) // Close tries as well
	}
	return link, nil
}

func (s *Supervisor) startKeeper() (*link, error) {
	if os.Args[0] == keeperName {
		return nil, errors.New("this program did not call Keep first")
	}
	path, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	l := &link{tag: rand.Text() + ".", waiting: map[uint64]*job{}}
	if l.wire, err = newWire(ours); err != nil {
		return nil, err
	}
	keeper := &exec.Cmd{
		Path: path, Args: []string{keeperName, l.tag}, Dir: "/",
		Env:        append(os.Environ(), "GOMAXPROCS=2"),
		ExtraFiles: []*os.File{theirs},
		// Its own session, since some clients kill our whole process group.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := keeper.Start(); err != nil {
		_ = l.wire.conn.Close()
		return nil, err
	}
	l.pid = keeper.Process.Pid
	s.listening.Go(func() { l.listen(keeper) })
	shrinkWhenSettled()
	return l, nil
}

func socketPair() (a, b *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "keeper"), os.NewFile(uintptr(pair[1]), "server"), nil
}

// listen passes on the keeper's reports. If the keeper is killed, it does its clean-up.
func (l *link) listen(keeper *exec.Cmd) {
	for {
		var r report
		if l.wire.decoder.Decode(&r) != nil {
			break
		}
		l.mu.Lock()
		if j := l.waiting[r.Job]; j != nil {
			j.pid = r.PID
			j.reports <- r
			if r.PID == 0 {
				delete(l.waiting, r.Job)
			}
		}
		l.mu.Unlock()
	}
	l.mu.Lock()
	orphaned := l.waiting
	l.waiting = nil
	l.mu.Unlock()
	_ = l.wire.conn.Close()
	if keeper.Wait() != nil {
		l.stopOrphans(orphaned)
	}
	for _, j := range orphaned {
		close(j.reports)
	}
}

// stopOrphans stops the jobs of a keeper that was killed.
func (l *link) stopOrphans(jobs map[uint64]*job) {
	everything := tree{tag: l.tag}
	for _, j := range jobs {
		if j.pid != 0 {
			everything.sessions = append(everything.sessions, j.pid)
		}
	}
	for _, p := range everything.members() {
		group, _ := syscall.Getpgid(p.pid)
		wasInterrupted := hasDeathSignal && p.pid == group
		if slices.Contains(everything.sessions, group) && !wasInterrupted {
			_ = syscall.Kill(p.pid, syscall.SIGINT)
		}
	}
	everything.stop(time.Now().Add(interruptGrace))
}

func (l *link) alive() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting != nil
}

// spawn has the keeper start a process. The Child has no streams yet.
func (s *Supervisor) spawn(r request, descriptors []int) (*Child, error) {
	l, j, err := s.send(r, descriptors)
	if err != nil {
		return nil, err
	}
	started, alive := <-j.reports
	switch {
	case !alive:
		return nil, errors.New("the clean-up process died")
	case started.PID == 0:
		return nil, started.Errno
	}
	child := &Child{PID: started.PID, reports: j.reports}
	child.tree = tree{sessions: []int{started.PID}, tag: l.tagOf(started.Job)}
	if hasSubreaper {
		child.tree.scope = l.pid
	}
	child.interrupt = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		// If the keeper has died, listen interrupts its jobs.
		_ = l.wire.sendRequest(request{Job: started.Job, Interrupt: true}, nil)
	}
	return child, nil
}

func (l *link) tagOf(job uint64) string { return fmt.Sprintf("%s%d.", l.tag, job) }

func (s *Supervisor) send(r request, descriptors []int) (*link, *job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.connect()
	if err != nil {
		return nil, nil, err
	}
	s.jobs++
	r.Job = s.jobs
	r.Env = environ.Env(r.Env).With(tagVariable + "=" + l.tagOf(r.Job))
	j := &job{reports: make(chan report, 2)}
	l.mu.Lock()
	if l.waiting != nil {
		l.waiting[r.Job] = j
	}
	l.mu.Unlock()
	return l, j, l.wire.sendRequest(r, descriptors)
}

// Prepare starts the keeper now, so that the first child need not wait for it.
func (s *Supervisor) Prepare() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.connect()
	return err
}

// RemoveAfterwards has files removed when the server is gone, even if it is killed. Call it
// before they are made. No other process may use the first one's name: if that file is
// gone by then, the others have been taken over, and stay.
func (s *Supervisor) RemoveAfterwards(paths ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, err := s.connect()
	if err != nil {
		return err
	}
	s.doomed = append(s.doomed, paths)
	return l.wire.sendRequest(request{Remove: paths}, nil)
}

// Close stops every process that is left, and returns when they are gone.
func (s *Supervisor) Close() {
	s.mu.Lock()
	l := s.link
	doomed := s.doomed
	s.closed = true
	s.mu.Unlock()
	if l != nil {
		_ = l.wire.conn.CloseWrite()
	}
	s.listening.Wait()
	for _, paths := range doomed { // the keeper may have been killed
		removeIfOurs(paths)
	}
}
