package checks

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"sync"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/renew"
)

const (
	// firstLookWait is how long a given watcher's start waits for the first look at a very large tree.
	// Codex gives a server ten seconds to start.
	firstLookWait = 8 * time.Second
	// idleLookDelay spaces out the looks that follow a watcher's builds when nobody is asking.
	idleLookDelay = 50 * time.Millisecond
)

// Config describes a project.
type Config struct {
	Dir string
	// Given, if set, is the only check. Its watcher starts at once. Otherwise the project's files name the checks.
	Given *discover.Spec
	// AllowRestart lets the given watcher be restarted when only that would end a doubt.
	AllowRestart bool
	// Console, if set, is the size of a person's terminal that shows the given watcher.
	Console *watcher.Size

	// Inputs, NoPTY and TriggerWindow are for checks that set none of their own. Ignore adds to theirs.
	Inputs        []string
	Ignore        []string
	NoPTY         bool
	TriggerWindow time.Duration
	// OwnFiles are files or folders that this program writes.
	OwnFiles []string
	// NoTouch keeps files' times from being renewed.
	NoTouch bool
	// Jobs limits the runs side by side; 0 is the number of cores.
	Jobs int

	Processes *watcher.Processes
	History   *watcher.History
}

// A Project is the checks of one tree, with their runs and watchers. It is safe for concurrent use.
type Project struct {
	config        Config
	root          string
	lister        *lister
	turns         *turns
	conversations *conversations
	// given is the given check's watcher, if it was started with the project.
	given *watcher.Watcher

	inbox   chan func()
	built   chan struct{} // some watcher's Record has changed
	done    chan struct{} // closed when the loop has ended
	helpers sync.WaitGroup
	// looks ends the look that is under way.
	looks     context.Context
	stopLooks context.CancelFunc

	// The rest belongs to the loop.

	checks map[string]*check
	// removed names the last checks that have gone, oldest first.
	removed   []string
	questions []*inquiry // oldest first
	snapshot  *inputs.Snapshot
	// runs are those under way, and those that ended beside one of them.
	runs []*run
	// firstStart and lastEnd bound all the runs so far.
	firstStart time.Time
	lastEnd    time.Time
	// waits are the times at which callers who have gone were waiting.
	waits    []interval
	renewals renew.Queue
	edits    editLog

	isLooking bool
	// lookAt is when the next look is wanted, or zero.
	lookAt time.Time
	// turnFreed is set while a run waits for its turn.
	turnFreed <-chan struct{}
	// closing is why the project is being closed, or "".
	closing string
}

// New returns a Project. Apart from a given watcher, it starts nothing until it is asked.
func New(config Config) (*Project, error) {
	dirs, err := watcher.RealPaths(config.Dir)
	if err != nil {
		return nil, err
	}
	root := dirs[len(dirs)-1]
	if _, err := inputs.NewScope(root, config.Inputs, config.Ignore); err != nil {
		return nil, err
	}
	p := newProject(config, root, newTurns(cmp.Or(config.Jobs, runtime.NumCPU())), newConversations())
	if config.Given == nil || !config.Given.Watch.IsSet() {
		return p, nil
	}
	_ = config.Processes.Prepare() // the watcher's start reports any fault
	shell := shellAsker(environ.Current())
	p.meet(shell, beginning{at: time.Now()})
	// A file that is removed after the watcher's start is missed unless it was listed before.
	p.askPassively(p.looks, shell, firstLookWait)
	p.call(func() { err = p.startGiven(shell.Env) })
	if err != nil {
		p.Close("its watcher did not start")
		return nil, err
	}
	p.askPassively(p.looks, shell, 0) // its first build is a baseline
	return p, nil
}

func newProject(config Config, root string, turns *turns, conversations *conversations) *Project {
	p := &Project{
		config:        config,
		root:          root,
		lister:        newLister(config, root),
		turns:         turns,
		conversations: conversations,
		inbox:         make(chan func()),
		built:         make(chan struct{}, 1),
		done:          make(chan struct{}),
		checks:        map[string]*check{},
		renewals:      renew.Queue{Root: root},
	}
	if !config.NoTouch {
		p.renewals.Boundary = boundaryOf(root)
	}
	p.looks, p.stopLooks = context.WithCancel(context.Background())
	go p.loop()
	return p
}

// boundaryOf returns the folder outside which no file is ours to touch: the checkout, unless that is a home folder.
func boundaryOf(root string) string {
	home, _ := os.UserHomeDir()
	if checkout := discover.Checkout(root); checkout != "" && checkout != home {
		return checkout
	}
	return root
}

func (p *Project) loop() {
	defer close(p.done)
	turnWanted := p.turns.wanted.Next()
	for !p.isFinished() {
		var due <-chan time.Time
		if !p.lookAt.IsZero() && !p.isLooking {
			due = time.After(time.Until(p.lookAt))
		}
		select {
		case work := <-p.inbox:
			work()
		case <-due:
			p.beginLook()
		case <-p.turnFreed:
			p.turnFreed = nil
			p.wantLook(time.Now())
		case <-turnWanted:
			turnWanted = p.turns.wanted.Next()
			p.makeWay()
		case <-p.built:
			if len(p.questions) > 0 {
				p.wantLook(time.Now())
			} else {
				p.wantLook(time.Now().Add(idleLookDelay))
			}
		}
	}
}

// isFinished waits even for a closing project to renew the edits under its runs, or make would miss them afterwards.
func (p *Project) isFinished() bool {
	return p.closing != "" && !p.isLooking && len(p.runs) == 0 && p.renewals.Due().IsZero()
}

// call has the loop do some work, and waits for that. It reports false if the loop has ended.
func (p *Project) call(work func()) bool {
	finished := make(chan struct{})
	select {
	case p.inbox <- func() { work(); close(finished) }:
		<-finished
		return true
	case <-p.done:
		return false
	}
}

func (p *Project) wantLook(at time.Time) {
	if !at.IsZero() && (p.lookAt.IsZero() || at.Before(p.lookAt)) {
		p.lookAt = at
	}
}

// Root is the project's folder, without symlinks.
func (p *Project) Root() string { return p.root }

// History holds the builds and the output of all the checks.
func (p *Project) History() *watcher.History { return p.config.History }

// Watcher returns the given check's watcher, or nil.
func (p *Project) Watcher() *watcher.Watcher { return p.given }

// Close stops the runs and the watchers, and returns when they are gone.
func (p *Project) Close(reason string) {
	p.call(func() {
		p.closing = reason
		p.failQuestions(context.Canceled)
		for _, c := range p.checks {
			p.retire(c, reason)
		}
		if len(p.runs) == 0 && p.renewals.Due().IsZero() {
			p.stopLooks()
		}
	})
	<-p.done
	p.stopLooks()
	p.helpers.Wait()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
