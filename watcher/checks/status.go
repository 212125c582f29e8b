package checks

import (
	"errors"
	"slices"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/environ"
)

// An Activity is what a check is doing.
type Activity string

// A check is Watching while its watcher waits for an edit.
const (
	Idle     Activity = "idle"
	Queued   Activity = "queued"
	Running  Activity = "running"
	Watching Activity = "watching"
)

// An Overview is one check at one moment.
type Overview struct {
	Name     string
	Command  string
	Activity Activity
	// LatestLine is the last that a running check has printed, if it runs in the asker's environment.
	LatestLine string
	// OtherVariables name those in which its watcher's or its runs' environments differ from the asker's.
	OtherVariables []string
}

// Overview describes the checks to an asker, and runs nothing.
func (p *Project) Overview(env environ.Env) (all []Overview, err error) {
	listed, err := p.lister.list(env)
	if err != nil {
		return nil, err
	}
	p.call(func() {
		for _, d := range listed.checks {
			overview := Overview{Name: d.spec.Name, Command: firstSet(d.spec.Run, d.spec.Watch).Line, Activity: Idle}
			if c := p.checks[d.spec.Name]; c != nil {
				p.describe(c, env, &overview)
			}
			all = append(all, overview)
		}
	})
	return all, nil
}

func (p *Project) describe(c *check, env environ.Env, overview *Overview) {
	others := map[uint64]environ.Env{}
	for _, r := range c.valid {
		others[r.key.env] = r.env
	}
	if c.watch != nil && c.watch.watcher != nil {
		others[c.watch.envKey] = c.watch.env
		switch c.watch.watcher.Status().State {
		case watcher.Idle:
			overview.Activity = Watching
		case watcher.Running, watcher.Starting:
			overview.Activity = Running
		}
	}
	if slices.ContainsFunc(p.questions, func(q *inquiry) bool { return q.isQueued(c.name) }) {
		overview.Activity = Queued
	}
	if c.current != nil {
		others[c.current.key.env] = c.current.env
		overview.Activity = Running
		if c.current.key.env == env.Key() {
			overview.LatestLine = c.current.process.LatestLine()
		}
	}
	for _, other := range others {
		overview.OtherVariables = append(overview.OtherVariables, environ.Differences(env, other)...)
	}
	slices.Sort(overview.OtherVariables)
	overview.OtherVariables = slices.Compact(overview.OtherVariables)
}

func (q *inquiry) isQueued(name string) bool {
	return q.progress[name] != nil && q.progress[name].result.Queued
}

// Restart stops the watchers that have been started, and starts them again in an environment.
func (p *Project) Restart(env environ.Env) (err error) {
	var outcomes []<-chan error
	p.call(func() {
		for _, c := range p.checks {
			if c.watch != nil && c.watch.watcher != nil && !c.watch.restarting {
				outcomes = append(outcomes, p.restartWatcher(c, env, nil))
			}
		}
	})
	for _, outcome := range outcomes {
		err = errors.Join(err, <-outcome)
	}
	// This notes the programs that they were started with.
	p.askPassively(p.looks, shellAsker(env), meetWait)
	return err
}

// StartsCommands reports whether a question can run anything.
func (p *Project) StartsCommands() bool {
	if p.config.Given == nil || p.config.AllowRestart {
		return true
	}
	listed, err := p.lister.list(environ.Current())
	return err != nil || listed.checks[0].spec.Run.IsSet()
}

// Over reports whether no more builds can come.
func (p *Project) Over() bool {
	select {
	case <-p.done:
		return true
	default:
		return p.isOnlyAWatcher() && p.given != nil && p.given.HasExited()
	}
}
