package proc

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// tagVariable marks a job's processes, to tell whose an orphan is.
	tagVariable = "MARKER_WATCH_JOB"
	// interruptGrace is how long a tree has between SIGINT and SIGTERM, to put back what it has moved.
	interruptGrace = 5 * time.Second
	// terminateGrace is how long a tree has between SIGTERM and SIGKILL.
	terminateGrace = 750 * time.Millisecond
	// killLimit is how long we then wait for a process that is stuck in the kernel.
	killLimit = 3 * time.Second
)

// IsTagged reports whether this process belongs to a job.
func IsTagged() bool { return os.Getenv(tagVariable) != "" }

type process struct {
	identity
	parent, session int
	zombie          bool
	suspended       bool
}

// identity tells a process from a later one with the same pid.
type identity struct {
	pid     int
	started int64
}

// A tree is the processes that came from some jobs, whatever group or session
// they have moved to since.
type tree struct {
	scope      int  // a subreaper that is above them all, or 0
	wholeScope bool // everything below scope belongs
	sessions   []int
	tag        string // a prefix of their tagVariable
	known      map[identity]bool
}

// members lists the living processes, and remembers them in case they are orphaned.
func (t *tree) members() []process {
	all := processes()
	children := map[int][]process{}
	for _, p := range all {
		children[p.parent] = append(children[p.parent], p)
	}
	candidates := all
	if t.scope != 0 {
		candidates = children[t.scope]
	}
	queue := slices.DeleteFunc(slices.Clone(candidates), func(p process) bool { return !t.owns(p) })
	var living []process
	seen := map[identity]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !seen[p.identity] {
			seen[p.identity] = true
			queue = append(queue, children[p.pid]...)
			if !p.zombie {
				living = append(living, p)
			}
		}
	}
	t.known = seen
	return living
}

func (t *tree) owns(p process) bool {
	switch {
	case p.pid == os.Getpid():
		return false
	case t.scope != 0 && t.wholeScope, t.known[p.identity], slices.Contains(t.sessions, p.session):
		return true
	}
	return slices.ContainsFunc(environment(p.pid), func(variable string) bool {
		return strings.HasPrefix(variable, tagVariable+"="+t.tag)
	})
}

// interruptGroup does to a job what Ctrl-C does. A suspended process has to go on to notice it.
func interruptGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGINT)
	_ = syscall.Kill(-leader, syscall.SIGCONT)
}

// stop leaves the tree alone until a time, then sends SIGTERM, and then SIGKILL. It returns when the tree is gone.
func (t *tree) stop(terminateAt time.Time) {
	if now := time.Now(); terminateAt.Before(now) {
		terminateAt = now
	}
	killAt := terminateAt.Add(terminateGrace)
	terminated := map[int]bool{}
	// These are not our children, so there is no event to wait on.
	for pause := time.Millisecond; time.Since(killAt) < killLimit; pause = min(2*pause, 25*time.Millisecond) {
		members := t.members()
		if len(members) == 0 {
			members = t.members() // a listing can miss a process that forks and exits during it
		}
		switch now := time.Now(); {
		case len(members) == 0:
			return
		case now.After(killAt):
			for _, p := range members {
				_ = syscall.Kill(p.pid, syscall.SIGKILL)
			}
		case !now.Before(terminateAt):
			terminate(members, terminated)
		}
		time.Sleep(pause)
	}
}

// terminate sends SIGTERM to each process once. What a process starts after that
// is its tidying up, and is spared until it is left behind.
func terminate(members []process, terminated map[int]bool) {
	living := map[int]bool{}
	for _, p := range members {
		living[p.pid] = true
	}
	isFirstRound := len(terminated) == 0
	for _, p := range members {
		if !terminated[p.pid] && (isFirstRound || !living[p.parent]) {
			terminated[p.pid] = true
			_ = syscall.Kill(p.pid, syscall.SIGTERM)
			_ = syscall.Kill(p.pid, syscall.SIGCONT)
		}
	}
}
