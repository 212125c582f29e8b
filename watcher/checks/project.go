package checks

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks/internal/writes"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/renew"
)

// Config describes a project.
type Config struct {
	// Base has the project's root as Dir, and the settings that all its checks share.
	Base      watcher.Config
	Processes *watcher.Processes
	// Jobs limits the runs side by side; 0 is the number of cores.
	Jobs int

	// Watcher and Run, if either is set, are the only check, and Name is its name.
	// Otherwise the checks are those of the project's files.
	Watcher *watcher.Watcher
	Run     discover.Command
	Name    string
	// AllowRestart lets Watcher be restarted when only that would end a doubt.
	AllowRestart bool
}

// A Project is the checks of one tree, with their runs and watchers. It is safe for concurrent use.
type Project struct {
	config        Config
	pool          *pool
	end           context.CancelFunc
	source        *discover.Project // nil if the command line gave the check
	given         *watching
	conversations *conversations
	sharesHistory bool // another project owns the History
	background    atomic.Int32

	mu      sync.Mutex
	listing *discover.Listing
	checks  []*check
	files   map[string]*files // by their globs
}

// newProject takes the History and the limit on runs from shared.
func newProject(config Config, root string, shared *pool, askers *conversations) (*Project, error) {
	p := &Project{config: config, conversations: askers, files: map[string]*files{}}
	p.pool = &pool{
		root: root, processes: config.Processes, history: shared.history, jobs: shared.jobs, turns: shared.turns,
		noTouch: config.Base.NoTouch, ledger: writes.NewLedger(root),
		toRenew: map[string]renew.File{}, unrenewed: map[string]bool{},
	}
	p.pool.lifetime, p.end = context.WithCancel(context.Background())
	switch {
	case config.Watcher != nil:
		p.given = &watching{watcher: config.Watcher, mayRestart: config.AllowRestart}
	case len(config.Base.Command) > 0:
		p.given = p.watchLater(p.configFor(discover.Spec{}), config.AllowRestart)
	case !config.Run.IsSet():
		p.source = &discover.Project{Root: root}
		return p, nil
	}
	_, _, err := p.refresh()
	return p, err
}

func (p *Project) watchLater(config watcher.Config, mayRestart bool) *watching {
	return &watching{mayRestart: mayRestart, start: func() (*watcher.Watcher, error) {
		return watcher.StartIn(p.pool.history, p.config.Processes, config)
	}}
}

// Root is the project's folder, without symlinks.
func (p *Project) Root() string { return p.pool.root }

// History holds the builds and the output of all the checks.
func (p *Project) History() *watcher.History { return p.pool.history }

// Watcher returns the watcher that the command line gave, or nil.
func (p *Project) Watcher() *watcher.Watcher { return p.config.Watcher }

// IsPlainWatcher reports whether the only check is a watcher's command, as it was given.
func (p *Project) IsPlainWatcher() bool { return p.given != nil && !p.config.Run.IsSet() }

// StartsCommands reports whether a question can run anything.
func (p *Project) StartsCommands() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.source != nil || p.config.AllowRestart || len(p.checks) > 0 && p.checks[0].runner != nil
}

// EndConversation forgets what an asker was told.
func (p *Project) EndConversation(name string) { p.conversations.end(name) }

// Close stops the runs, and the watchers that the project started, and returns when they are gone.
func (p *Project) Close(reason string) {
	p.mu.Lock()
	p.pool.mu.Lock() // so that no run starts after this
	p.end()
	p.pool.mu.Unlock()
	for _, c := range p.checks {
		p.retire(c, reason)
	}
	all := p.checks
	p.mu.Unlock()
	if p.given != nil {
		p.given.close(reason)
	}
	p.pool.working.Wait()
	if p.sharesHistory {
		for _, c := range all {
			p.pool.history.Forget(p.Root(), c.spec.Name)
		}
	} else if p.config.Watcher == nil {
		p.pool.history.Close()
	}
}

// retire begins to stop a check, and returns the attempt that is ending, if any.
func (p *Project) retire(c *check, reason string) *attempt {
	if c.watch != nil && c.watch != p.given {
		p.pool.working.Go(func() { c.watch.close(reason) })
	}
	if c.runner == nil {
		return nil
	}
	return c.runner.close()
}

// refresh brings the checks up to date with the project's files. One whose definition is the same keeps its state.
func (p *Project) refresh() ([]*check, *discover.Listing, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.pool.lifetime.Err(); err != nil {
		return nil, nil, err
	}
	listing, err := p.list()
	if err != nil || listing == p.listing {
		return p.checks, listing, err
	}
	var checks []*check
	used := map[string]*files{}
	for _, spec := range listing.Checks {
		c, err := p.checkFor(spec, listing, used)
		if err != nil {
			return nil, nil, fmt.Errorf("check %s: %w", spec.Name, err)
		}
		checks = append(checks, c)
	}
	for _, old := range p.checks {
		at := slices.IndexFunc(checks, func(c *check) bool { return c.spec.Name == old.spec.Name })
		switch {
		case at < 0:
			p.retire(old, "its check was removed")
			p.pool.history.Forget(p.Root(), old.spec.Name)
			p.conversations.forget(func(key checkKey) bool { return key == p.keyOf(old) })
		case checks[at] != old:
			if ending := p.retire(old, "its check was changed"); checks[at].runner != nil {
				checks[at].runner.previous = ending
			}
		}
	}
	p.checks, p.listing, p.files = checks, listing, used
	return checks, listing, nil
}

func (p *Project) list() (*discover.Listing, error) {
	if p.source != nil {
		return p.source.List(environ.Current())
	}
	spec := discover.Spec{Name: p.config.Name, Run: p.config.Run, Eager: p.given != nil}
	if p.given != nil {
		spec.Watch = discover.Words(p.config.Base.Command)
	}
	// The watcher's script can be edited, and then a run should be what the script now says.
	if p.config.Processes != nil && !spec.Run.IsSet() {
		spec.Run, spec.Env = discover.DeriveRun(spec.Watch.Argv, p.pool.root, environ.Current())
	}
	if p.listing != nil && (!spec.Run.IsSet() || definitionOf(spec, nil) == p.checks[0].definition) {
		return p.listing, nil
	}
	return &discover.Listing{Checks: []discover.Spec{spec}}, nil
}

// definitionOf differs whenever two checks could give different results for the same files.
func definitionOf(spec discover.Spec, before []string) string {
	patterns := fmt.Sprintf("%q", spec.Patterns)
	spec.Patterns = nil
	return fmt.Sprintf("%#v %s %q", spec, patterns, before)
}

// needsOf returns the checks that come before one, directly or not.
func needsOf(name string, specs []discover.Spec) (needs []string) {
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		at := slices.IndexFunc(specs, func(spec discover.Spec) bool { return spec.Name == queue[0] })
		for _, needed := range specs[at].Needs {
			if !slices.Contains(needs, needed) {
				needs, queue = append(needs, needed), append(queue, needed)
			}
		}
	}
	return needs
}

// writersFor returns the checks whose outputs are a check's inputs: those that it needs and, if it names
// its inputs, those listed before it or without such a list. Two checks never count each other's.
func writersFor(spec discover.Spec, all []discover.Spec) []string {
	writers, before := needsOf(spec.Name, all), true
	for _, other := range all {
		before = before && other.Name != spec.Name
		comesAfter := slices.Contains(needsOf(other.Name, all), spec.Name)
		if len(spec.Inputs) > 0 && (before || len(other.Inputs) == 0) && !comesAfter {
			writers = append(writers, other.Name)
		}
	}
	return writers
}

func (p *Project) checkFor(spec discover.Spec, listing *discover.Listing, used map[string]*files) (*check, error) {
	writers := writersFor(spec, listing.Checks)
	c := &check{spec: spec, definition: definitionOf(spec, writers), watch: p.given}
	config := p.configFor(spec)
	globs := fmt.Sprintf("%q %q", config.Inputs, config.Ignore)
	if at := slices.IndexFunc(p.checks, func(old *check) bool { return old.definition == c.definition }); at >= 0 {
		used[globs] = cmp.Or(used[globs], p.files[globs])
		return p.checks[at], nil
	}
	run := spec.Run
	c.derived = p.given != nil && !p.config.Run.IsSet()
	if p.given == nil && spec.Watch.IsSet() {
		watched := config
		watched.Command = spec.Watch.Argv
		c.watch = p.watchLater(watched, true)
		derived, env := discover.DeriveRun(spec.Watch.Argv, config.Dir, environ.Current())
		if derived.IsSet() && (!run.IsSet() || spec.Kind != "") {
			if c.derived = true; !run.IsSet() {
				run, config.Env = derived, slices.Concat(config.Env, env)
			}
		}
	}
	if !run.IsSet() {
		return c, nil
	}
	if used[globs] = cmp.Or(used[globs], p.files[globs]); used[globs] == nil {
		options := config.InputOptions(p.pool.root)
		options.ForRuns = true
		tree, err := inputs.New(options)
		if err != nil {
			return nil, err
		}
		used[globs] = &files{tree: tree, found: p.pool.noteChanges}
	}
	config.Command, c.spec.Run = run.Argv, run
	c.runner = &runner{
		pool: p.pool, name: spec.Name, definition: c.definition, config: config, files: used[globs],
		timeout: cmp.Or(spec.Timeout, discover.DefaultTimeout),
		reads:   func(writer string) bool { return slices.Contains(writers, writer) },
		ended: func(run soundRun, edited time.Time) {
			if result := resultOf(run); result.describeRun() == nil {
				result.lastEdit = edited
				p.offerAsBaseline(c, result)
			}
		},
	}
	return c, nil
}

func (p *Project) configFor(spec discover.Spec) watcher.Config {
	config := p.config.Base
	if config.Env = spec.Env; p.source == nil {
		config.Check, config.Root = p.config.Name, p.pool.root
		return config
	}
	config.Check, config.Root, config.Dir = spec.Name, p.pool.root, filepath.Join(p.pool.root, spec.Dir)
	config.Patterns, config.Markers, config.NoPTY = spec.Patterns, spec.Markers, config.NoPTY || spec.NoPTY
	config.TriggerWindow, config.RerunKeys = cmp.Or(spec.TriggerWindow, config.TriggerWindow), spec.RerunKeys
	if config.Ignore = slices.Concat(config.Ignore, spec.Ignore); len(spec.Inputs) > 0 {
		config.Inputs = spec.Inputs
	}
	return config
}

func (p *Project) keyOf(c *check) checkKey { return checkKey{p.Root(), c.spec.Name} }

// offerAsBaseline gives a result, if there is one, to the conversations that began with the files as it saw them.
func (p *Project) offerAsBaseline(c *check, result *Result) {
	if result != nil && result.canBeBaseline() {
		p.conversations.offer(p.keyOf(c), *result)
	}
}
