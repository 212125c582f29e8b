package proc

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// keeperName is the keeper's argv[0]; its one argument is the prefix of its jobs' tags.
const keeperName = "marker-watch-keeper"

// settleTime is longer than a start-up takes.
const settleTime = 200 * time.Millisecond

// shrinkWhenSettled gives back the memory that start-up used, once the first child is under way.
func shrinkWhenSettled() { time.AfterFunc(settleTime, debug.FreeOSMemory) }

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
	k := &keeper{wire: socket, jobs: map[int]*keptJob{}, spawned: make(chan struct{}, 1)}
	k.scratch = map[string]bool{}
	k.all = &tree{scope: adoptOrphans(), wholeScope: true, tag: os.Args[1]}
	// Handled signals, unlike ignored ones, are back to their defaults in a child.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	go func() {
		<-signals
		k.signalled.Store(true)
		_ = socket.conn.CloseRead()
	}()
	go k.reap()
	// The collector's default floor would let an idle keeper grow by 4 MB. A lower one would slow its start.
	time.AfterFunc(settleTime, func() { debug.SetGCPercent(25) })
	shrinkWhenSettled()
	k.serve()
	k.cleanUp()
	return true
}

type keeper struct {
	wire    *wire
	spawned chan struct{}
	mu      sync.Mutex
	jobs    map[int]*keptJob // by pid, until it ends
	all     *tree
	doomed  [][]string
	scratch map[string]bool
	// interrupted holds the jobs that are within their interruptGrace, and graceEnds is when the last one's ends.
	interrupted []*keptJob
	graceEnds   time.Time
	// signalled says that the keeper was told to end, while the server may live on.
	signalled atomic.Bool
}

type keptJob struct {
	id uint64
	// outputs are the reading ends of the job's streams. If only the server had them, its
	// death would kill the job with SIGPIPE or SIGHUP, before the job could tidy up.
	outputs        []*os.File
	wasInterrupted bool
}

func (k *keeper) serve() {
	for {
		r, descriptors, err := k.wire.receiveRequest()
		if err != nil {
			return
		}
		switch {
		case r.Interrupt:
			k.interrupt(func(job *keptJob) bool { return job.id == r.Job })
		case len(r.Remove) > 0:
			k.doomed = append(k.doomed, r.Remove)
		case r.Scratch != "":
			k.scratch[r.Scratch] = true
		default:
			k.spawn(r, descriptors)
		}
	}
}

func (k *keeper) spawn(r request, descriptors []int) {
	attributes := &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Sys: childAttributes()}
	attributes.Sys.Setsid = true
	attributes.Sys.Setctty = r.Terminal
	streams := descriptors[:min(streamCount, len(descriptors))]
	for _, descriptor := range streams {
		attributes.Files = append(attributes.Files, uintptr(descriptor))
	}
	job := &keptJob{id: r.Job}
	for _, descriptor := range descriptors[len(streams):] {
		job.outputs = append(job.outputs, os.NewFile(uintptr(descriptor), "output"))
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	started := report{Job: r.Job}
	pid, err := syscall.ForkExec(r.Path, r.Argv, attributes)
	for _, descriptor := range streams {
		_ = syscall.Close(descriptor)
	}
	if err == nil {
		started.PID = pid
		k.jobs[pid] = job
	} else {
		closeFiles(job.outputs...)
		errno, _ := errors.AsType[syscall.Errno](err)
		started.Errno = cmp.Or(errno, syscall.EINVAL)
	}
	_ = k.wire.encoder.Encode(started)
	select {
	case k.spawned <- struct{}{}:
	default:
	}
}

// interrupt sends SIGINT to those of the chosen jobs that run and have had none.
func (k *keeper) interrupt(isChosen func(*keptJob) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for pid, job := range k.jobs {
		if job.wasInterrupted || !isChosen(job) {
			continue
		}
		job.wasInterrupted = true
		k.interrupted = append(k.interrupted, job)
		k.graceEnds = time.Now().Add(interruptGrace)
		time.AfterFunc(interruptGrace+terminateGrace, func() { k.release(job) })
		interruptGroup(pid)
	}
}

// release lets go of an interrupted job's streams, once its time is up.
func (k *keeper) release(job *keptJob) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.interrupted = slices.DeleteFunc(k.interrupted, func(other *keptJob) bool { return other == job })
	closeFiles(job.outputs...)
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
	if !job.wasInterrupted {
		closeFiles(job.outputs...)
	}
	_ = k.wire.encoder.Encode(report{Job: job.id, Ended: true, Status: status, Interrupted: job.wasInterrupted})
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
	everything.members() // while each still has its parent
	k.interrupt(func(*keptJob) bool { return true })
	if !k.signalled.Load() {
		k.discardOutput()
	}
	everything.stop(k.graceEnds)
	// In a container there may be no init to collect those that reap has not got to.
	for pid := 1; pid > 0; {
		var status syscall.WaitStatus
		pid, _ = syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		k.ended(pid, status)
	}
	for _, paths := range k.doomed {
		removeIfOurs(paths)
	}
	for prefix := range k.scratch {
		removeScratch(prefix)
	}
}

// discardOutput reads in the server's place, so that a full pipe keeps no job from tidying up.
func (k *keeper) discardOutput() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, job := range k.interrupted {
		for _, output := range job.outputs {
			go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the keeper
		}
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
