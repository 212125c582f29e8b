package checks

import (
	"errors"
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
)

// maxWatchedChanges bounds the changes that are kept for a watcher.
// Past it, the older half counts as one unknown change.
const maxWatchedChanges = 8192

// A watch is one life of a check's watcher. It belongs to the loop.
type watch struct {
	// watcher is nil if it never started. refusal is why its last start failed.
	watcher *watcher.Watcher
	refusal error
	// text is its definition's watchText.
	text   string
	env    environ.Env
	envKey uint64
	// tools are as an asker with its environment last had them.
	tools      inputs.Tools
	hasRun     bool
	restarting bool
	// wasAsked says that an asker who has its environment has had a use for it.
	wasAsked bool
	// contradicted says that a run has shown it to be wrong.
	contradicted bool
	// changes are those since its start that were not its output, oldest first.
	changes []inputs.Change
	// written are the ignored files that changed under its builds.
	written places
}

func newWatch(d definition, env environ.Env, tools inputs.Tools) *watch {
	return &watch{
		text: d.watchText, env: env, envKey: env.Key(), tools: tools, hasRun: d.spec.Run.IsSet(), written: places{},
	}
}

func (w *watch) isRunning() bool { return w != nil && w.refusal == nil && !w.restarting }

// A sighting is a watcher as one look found it.
type sighting struct {
	watcher  *watcher.Watcher
	record   watcher.Record
	activity watcher.Activity
	reviews  map[*watcher.Build]*watcher.Review
	// failsOnNoFile says that a build has failed, with no error or with one in a file that is not there.
	failsOnNoFile bool
	err           error
}

func (s *sighting) examine() {
	s.activity = s.watcher.Activity()
	s.reviews = map[*watcher.Build]*watcher.Review{}
	for _, tool := range s.record.Tools {
		for _, build := range tool.Builds {
			review, err := build.WholeReview()
			s.reviews[build] = review
			s.err = errors.Join(s.err, err)
			if err == nil {
				s.failsOnNoFile = s.failsOnNoFile || build.FailsOnNoFile(review)
			}
		}
	}
}

func (p *Project) configOf(d definition, env environ.Env) watcher.Config {
	config := watcher.Config{
		Dir: d.dir, Root: p.root, Check: d.spec.Name, Patterns: d.spec.Patterns, Env: env,
		// A person who is watching the given watcher's terminal would see the rest drawn over it.
		Quiet: p.config.Console != nil,
	}
	if d.spec.Dir == "" {
		config.Dir = p.config.Dir // as it was spelt, since tools print that
	}
	return config
}

func (p *Project) watcherConfig(d definition, env environ.Env) watcher.Config {
	config := p.configOf(d, env)
	config.Command = d.spec.Watch.Argv
	config.Variables = d.spec.Env
	config.NoPTY = d.spec.NoPTY
	config.Markers = d.spec.Markers
	config.TriggerWindow = d.spec.TriggerWindow
	config.RerunKeys = d.spec.RerunKeys
	config.Heading = d.spec.Name
	config.OnChange = func() {
		select {
		case p.built <- struct{}{}:
		default:
		}
	}
	return config
}

// startGiven starts the given watcher, whose output is the live output as it is.
func (p *Project) startGiven(env environ.Env) error {
	all, err := p.lister.list(env)
	if err != nil {
		return err
	}
	d := all.checks[0]
	config := p.watcherConfig(d, env)
	config.Heading = ""
	config.Quiet = false
	config.Console = p.config.Console
	c := p.checks[d.spec.Name]
	c.watch = newWatch(d, env, c.lastTools)
	p.given, err = p.History().StartWatcher(p.config.Processes, config)
	c.watch.watcher = p.given
	c.watch.refusal = err
	return err
}

func (p *Project) startWatcher(c *check, d definition, env environ.Env, tools inputs.Tools) {
	p.closeWatcher(c, "its check was changed")
	c.watch = newWatch(d, env, tools)
	c.watch.wasAsked = true
	c.watch.watcher, c.watch.refusal = p.History().StartWatcher(p.config.Processes, p.watcherConfig(d, env))
	p.wantLook(time.Now())
}

// closeWatcher begins to stop a check's watcher, if it has one.
func (p *Project) closeWatcher(c *check, reason string) {
	if c.watch != nil && c.watch.watcher != nil {
		w := c.watch.watcher
		p.helpers.Go(func() { w.Close(reason) })
	}
	c.watch = nil
}

// restartWatcher begins a new life of a check's watcher. The channel gets the outcome.
func (p *Project) restartWatcher(c *check, env environ.Env, tools inputs.Tools) <-chan error {
	next := &watch{
		watcher: c.watch.watcher, text: c.watch.text, env: env, envKey: env.Key(), tools: tools, hasRun: c.watch.hasRun,
		written: places{}, restarting: true, wasAsked: true,
	}
	c.watch = next
	outcome := make(chan error, 1)
	p.helpers.Go(func() {
		err := next.watcher.Restart(env)
		p.call(func() {
			next.restarting = false
			next.refusal = err
			p.wantLook(time.Now())
		})
		outcome <- err
	})
	return outcome
}

// noteTools counts a change to a watcher's programs as one more change since its start.
func (w *watch) noteTools(tools inputs.Tools) {
	if name := tools.Changed(w.tools); w.tools != nil && name != "" {
		now := time.Now()
		w.note(inputs.Change{Path: name, Class: inputs.Packages, Earliest: now, Latest: now})
	}
	w.tools = tools
}

func (w *watch) note(change inputs.Change) {
	if len(w.changes) == maxWatchedChanges {
		w.changes = slices.Clone(w.changes[maxWatchedChanges/2:])
		w.changes[0].Kind = inputs.Unknown
	}
	w.changes = append(w.changes, change)
}

// noteForWatcher keeps the changes that a check's watcher has to answer for.
func (p *Project) noteForWatcher(c *check, changes []inputs.Change) {
	if c.watch.watcher == nil || len(changes) == 0 {
		return
	}
	filter := outputFilter{project: p, watch: c.watch, record: c.watch.watcher.Record()}
	for _, change := range changes {
		isFolder := change.IsFolder && change.IsEdit() && change.Class != inputs.Packages // its files speak for it
		if change.Class != inputs.Index && !isFolder && !filter.isOutput(change) {
			c.watch.note(change)
		}
	}
}
