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
	// stopGrace is how long a tree has between SIGTERM and SIGKILL, and killLimit how
	// long we then wait for a process that is stuck in the kernel.
	stopGrace = 750 * time.Millisecond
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

// stop asks the tree to end, then kills what is left, and returns when it is gone.
func (t *tree) stop() {
	began, asked := time.Now(), map[int]bool{}
	// These are not our children, so there is no event to wait on.
	for pause := time.Millisecond; time.Since(began) < stopGrace+killLimit; pause = min(2*pause, 25*time.Millisecond) {
		members := t.members()
		// A listing can miss a process that forks and exits during it.
		if len(members) == 0 {
			if members = t.members(); len(members) == 0 {
				return
			}
		}
		living := map[int]bool{}
		for _, p := range members {
			living[p.pid] = true
		}
		first := len(asked) == 0
		for _, p := range members {
			if time.Since(began) > stopGrace {
				_ = syscall.Kill(p.pid, syscall.SIGKILL)
			} else if !asked[p.pid] && (first || !living[p.parent]) {
				// What a process starts after it was asked is its tidying up, unless it leaves it behind.
				asked[p.pid] = true
				_ = syscall.Kill(p.pid, syscall.SIGTERM)
				_ = syscall.Kill(p.pid, syscall.SIGCONT)
			}
		}
		time.Sleep(pause)
	}
}
