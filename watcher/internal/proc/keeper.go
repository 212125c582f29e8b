package proc

import (
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// keeperName is the keeper's argv[0]; its one argument is the prefix of its jobs' tags.
const keeperName = "marker-watch-keeper"

// shrinkWhenSettled gives back the memory that start-up used, once the first child is under way.
func shrinkWhenSettled() { time.AfterFunc(20*time.Millisecond, debug.FreeOSMemory) }

// Keep does the keeper's work if this process was started as one, and reports
// whether it was. The program must call it first, and exit if so.
func Keep() bool {
	if len(os.Args) != 2 || os.Args[0] != keeperName {
		return false
	}
	socket, err := newWire(os.NewFile(3, "server"))
	if err != nil {
		return true
	}
	// The parent-death signal follows the thread that forked.
	runtime.LockOSThread()
	k := &keeper{wire: socket, jobs: map[int]uint64{}, spawned: make(chan struct{}, 1)}
	k.all = &tree{scope: adoptOrphans(), wholeScope: true, tag: os.Args[1]}
	// Handled signals, unlike ignored ones, are back to their defaults in a child.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	go func() {
		<-signals
		_ = socket.conn.CloseRead()
	}()
	go k.reap()
	shrinkWhenSettled()
	k.serve()
	k.cleanUp()
	return true
}

type keeper struct {
	wire    *wire
	spawned chan struct{}
	mu      sync.Mutex
	jobs    map[int]uint64 // by pid
	all     *tree
	doomed  [][]string
}

func (k *keeper) serve() {
	for {
		r, descriptors, err := k.wire.receiveRequest()
		if err != nil {
			return
		}
		if len(r.Remove) == 0 {
			k.spawn(r, descriptors)
		} else {
			k.doomed = append(k.doomed, r.Remove)
		}
	}
}

func (k *keeper) spawn(r request, descriptors []int) {
	attributes := &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Sys: childAttributes()}
	attributes.Sys.Setsid, attributes.Sys.Setctty = true, r.Terminal
	for _, descriptor := range descriptors {
		attributes.Files = append(attributes.Files, uintptr(descriptor))
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	started := report{Job: r.Job}
	pid, err := syscall.ForkExec(r.Path, r.Argv, attributes)
	for _, descriptor := range descriptors {
		_ = syscall.Close(descriptor)
	}
	if err == nil {
		started.PID, k.jobs[pid] = pid, r.Job
	} else if !errors.As(err, &started.Errno) {
		started.Errno = syscall.EINVAL
	}
	_ = k.wire.encoder.Encode(started)
	select {
	case k.spawned <- struct{}{}:
	default:
	}
}

// reap collects jobs and adopted orphans for as long as the process lives.
func (k *keeper) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			<-k.spawned
		} else if err == nil {
			k.ended(pid, status)
		}
	}
}

func (k *keeper) ended(pid int, status syscall.WaitStatus) {
	k.mu.Lock()
	defer k.mu.Unlock()
	job, found := k.jobs[pid]
	if !found {
		return
	}
	delete(k.jobs, pid)
	_ = k.wire.encoder.Encode(report{Job: job, Ended: true, Status: status})
	if k.all.scope == 0 {
		// With no subreaper, note what it left behind while its session id is still ours.
		k.all.sessions = []int{pid}
		k.all.members()
	}
}

func (k *keeper) cleanUp() {
	k.mu.Lock()
	everything := *k.all
	everything.sessions = nil
	for pid := range k.jobs {
		everything.sessions = append(everything.sessions, pid)
	}
	k.mu.Unlock()
	everything.stop()
	// In a container there may be no init to collect those that reap has not got to.
	for pid := 1; pid > 0; {
		var status syscall.WaitStatus
		pid, _ = syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		k.ended(pid, status)
	}
	for _, paths := range k.doomed {
		removeIfOurs(paths)
	}
}

// removeIfOurs removes files if the first is still there. A server that takes over the
// others removes that one, and holds the same lock on its folder.
func removeIfOurs(paths []string) {
	lock := flock.New(filepath.Dir(paths[0]), flock.SetFlag(os.O_RDONLY))
	if lock.Lock() != nil {
		return
	}
	defer lock.Close()
	if _, err := os.Lstat(paths[0]); err == nil {
		for _, path := range slices.Backward(paths) {
			_ = os.Remove(path)
		}
	}
}
