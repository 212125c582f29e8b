package checks

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks/internal/writes"
	"marker-watch-mcp/watcher/discover"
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
	conversations conversations

	mu      sync.Mutex
	listing *discover.Listing
	checks  []*check
	files   map[string]*files // by their globs
}

// New returns a Project. It starts nothing until it is asked.
func New(config Config) (*Project, error) {
	dirs, err := watcher.Spellings(config.Base.Dir)
	if err != nil {
		return nil, err
	}
	root, jobs := dirs[len(dirs)-1], int64(cmp.Or(config.Jobs, runtime.NumCPU()))
	p := &Project{config: config, files: map[string]*files{}}
	p.pool = &pool{
		root: root, processes: config.Processes, jobs: jobs, turns: semaphore.NewWeighted(jobs), noTouch: config.Base.NoTouch,
		ledger: writes.NewLedger(root), toRenew: map[string]renew.File{}, unrenewed: map[string]bool{},
	}
	p.pool.lifetime, p.end = context.WithCancel(context.Background())
	if config.Watcher != nil {
		p.pool.history = config.Watcher.History()
		p.given = &watching{watcher: config.Watcher, mayRestart: config.AllowRestart}
	} else {
		p.pool.history = watcher.NewHistory(config.Base.MaxResults, config.Base.LogFile)
	}
	if config.Watcher == nil && !config.Run.IsSet() {
		p.source = &discover.Project{Root: root}
	} else if _, _, err := p.refresh(); err != nil {
		return nil, err
	}
	return p, nil
}

// ForWatcher returns a Project whose one check is a watcher, with no run.
func ForWatcher(w *watcher.Watcher) *Project {
	p := &Project{config: Config{Watcher: w}, given: &watching{watcher: w}, pool: &pool{history: w.History()}}
	if dirs, err := watcher.Spellings(w.Settings().Dir); err == nil {
		p.pool.root = dirs[len(dirs)-1]
	}
	p.pool.lifetime, p.end = context.WithCancel(context.Background())
	return p
}

// Root is the project's folder, without symlinks.
func (p *Project) Root() string { return p.pool.root }

// History holds the builds and the output of all the checks.
func (p *Project) History() *watcher.History { return p.pool.history }

// Watcher returns the watcher that the command line gave, or nil.
func (p *Project) Watcher() *watcher.Watcher { return p.config.Watcher }

// IsPlainWatcher reports whether the only check is a watcher's command, as it was given.
func (p *Project) IsPlainWatcher() bool { return p.config.Watcher != nil && !p.config.Run.IsSet() }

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
	p.mu.Unlock()
	p.pool.working.Wait()
	if p.config.Watcher == nil {
		p.pool.history.Close()
	}
}

// retire begins to stop a check, and returns the attempt that is ending, if any.
func (p *Project) retire(c *check, reason string) *attempt {
	if c.watch != nil {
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
			p.pool.history.Forget(old.spec.Name)
			p.conversations.forgetCheck(old.spec.Name)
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
		return p.source.List()
	}
	spec := discover.Spec{Name: p.config.Name, Run: p.config.Run, Eager: p.given != nil}
	if p.given != nil {
		spec.Watch = discover.Words(p.config.Watcher.Settings().Command)
	}
	// The watcher's script can be edited, and then a run should be what the script now says.
	if p.config.Processes != nil && !spec.Run.IsSet() {
		spec.Run, spec.Env = discover.DeriveRun(spec.Watch.Argv, p.pool.root)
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

func (p *Project) checkFor(spec discover.Spec, listing *discover.Listing, used map[string]*files) (*check, error) {
	needs := needsOf(spec.Name, listing.Checks)
	c := &check{spec: spec, definition: definitionOf(spec, needs), watch: p.given}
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
		c.watch = &watching{mayRestart: true, start: func() (*watcher.Watcher, error) {
			return watcher.StartIn(p.pool.history, p.config.Processes, watched)
		}}
		if derived, env := discover.DeriveRun(spec.Watch.Argv, config.Dir); derived.IsSet() && (!run.IsSet() || spec.Kind != "") {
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
		used[globs] = &files{tree: tree, found: p.pool.take}
	}
	config.Command, c.spec.Run = run.Argv, run
	c.runner = &runner{
		pool: p.pool, name: spec.Name, definition: c.definition, config: config, files: used[globs],
		timeout: cmp.Or(spec.Timeout, discover.DefaultTimeout),
		reads: func(writer string) bool {
			return slices.Contains(needs, writer) || writer != spec.Name && len(spec.Inputs) > 0
		},
	}
	return c, nil
}

func (p *Project) configFor(spec discover.Spec) watcher.Config {
	config := p.config.Base
	if config.Env = spec.Env; p.source == nil {
		config.Check = p.config.Name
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
