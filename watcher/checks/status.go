package checks

import (
	"errors"

	"marker-watch-mcp/watcher"
)

// A State is what a check is doing.
type State string

// A check is Watching while its watcher waits for an edit.
const (
	Idle     State = "idle"
	Queued   State = "queued"
	Running  State = "running"
	Watching State = "watching"
)

// A Status is one check at one moment.
type Status struct {
	Name, Command string
	State         State
	// LatestLine is the last that a running check has printed.
	LatestLine string
}

// Status describes the checks, and runs nothing. With an error in the project file, they are the ones from before it.
func (p *Project) Status() (all []Status, err error) {
	checks, _, err := p.refresh()
	for _, c := range checks {
		status := Status{Name: c.spec.Name, Command: c.command(), State: Idle}
		if w := c.watch.running(); w != nil {
			switch w.Status().State {
			case watcher.Idle:
				status.State = Watching
			case watcher.Running, watcher.Starting:
				status.State = Running
			}
		}
		if c.runner != nil {
			c.runner.describe(&status)
		}
		all = append(all, status)
	}
	return all, err
}

func (r *runner) describe(status *Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch a := r.current; {
	case a == nil:
	case a.queued:
		status.State = Queued
	case a.run != nil:
		status.State, status.LatestLine = Running, a.run.LatestLine()
	}
}

// Restart stops the watchers that are running, and starts them again.
func (p *Project) Restart() error {
	checks, _, err := p.refresh()
	for _, c := range checks {
		if w := c.watch.running(); w != nil {
			err = errors.Join(err, w.Restart())
		}
	}
	return err
}

// Over reports whether no more builds can come.
func (p *Project) Over() bool {
	return p.pool.lifetime.Err() != nil || p.IsPlainWatcher() && p.config.Watcher != nil && p.config.Watcher.HasExited()
}
