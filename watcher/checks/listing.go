package checks

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
)

// ErrNoSuchCheck is returned by Check for a name that no check has.
var ErrNoSuchCheck = errors.New("there is no check")

// A listing is a project's checks as one asker has them.
type listing struct {
	root       string
	checks     []definition
	problems   []string
	notChecked []discover.NotChecked
}

// A definition is a check with all its settings filled in.
type definition struct {
	spec discover.Spec
	// dir is absolute.
	dir   string
	scope inputs.Scope
	// runVariables are the spec's, and those that a derived run or a virtualenv needs.
	runVariables []string
	// sameTool says that the run is the watcher's own tool, and so reads the same kinds of file.
	sameTool bool
	// derived says that the check named no run, and has the watcher's command with its watch mode off.
	derived bool
	// text differs whenever two checks could give different results for the same files.
	text string
	// watchText is the same for its watcher. scopeText stands for its scope: if that changes, the check starts anew.
	watchText string
	scopeText string
	testing   func() discover.Testing
	hasSteps  func() bool

	// The rest is filled in for one question.

	// allNeeds names the checks that come before it, directly or not.
	allNeeds []string
	// part is which of its tests are wanted, and only names them.
	part part
	only []string
}

// starts reports whether the check is known to start one of some programs.
func (d definition) starts(names ...string) bool {
	return slices.ContainsFunc(d.spec.Programs, func(program string) bool {
		return slices.Contains(names, filepath.Base(program))
	})
}

// text differs whenever two listings could give different answers for the same files.
func (l *listing) text() string {
	parts := slices.Clone(l.problems)
	for _, d := range l.checks {
		parts = append(parts, d.spec.Name, d.text, d.watchText, d.scopeText)
	}
	return fmt.Sprintf("%q", parts)
}

func (l *listing) find(name string) (found definition, ok bool) {
	at := slices.IndexFunc(l.checks, func(d definition) bool { return d.spec.Name == name })
	if at < 0 {
		return found, false
	}
	return l.checks[at], true
}

// A lister reads the checks. It is safe for concurrent use.
type lister struct {
	config Config
	root   string
	files  *discover.Project
}

func newLister(config Config, root string) *lister {
	return &lister{config: config, root: root, files: &discover.Project{Root: root}}
}

func (l *lister) list(env environ.Env) (*listing, error) {
	found := &discover.Listing{}
	if l.config.Given != nil {
		found.Checks = []discover.Spec{*l.config.Given}
	} else {
		var err error
		if found, err = l.files.List(env); err != nil {
			return nil, err
		}
	}
	all := &listing{root: l.root, problems: found.Problems, notChecked: found.NotChecked}
	for _, spec := range found.Checks {
		defined, err := l.define(spec, env)
		if err != nil {
			return nil, fmt.Errorf("check %s: %w", spec.Name, err)
		}
		all.checks = append(all.checks, defined)
	}
	return all, nil
}

func (l *lister) define(spec discover.Spec, env environ.Env) (d definition, err error) {
	d.dir = filepath.Join(l.root, spec.Dir)
	d.runVariables = spec.Env
	spec.NoPTY = spec.NoPTY || l.config.NoPTY
	spec.TriggerWindow = cmp.Or(spec.TriggerWindow, l.config.TriggerWindow)
	spec.Timeout = cmp.Or(spec.Timeout, discover.DefaultTimeout)
	spec.Ignore = slices.Concat(l.config.Ignore, spec.Ignore)
	if len(spec.Inputs) == 0 {
		spec.Inputs = l.config.Inputs
	}
	d.scopeText = fmt.Sprintf("%q %q", spec.Inputs, spec.Ignore)
	if spec.Watch.IsSet() {
		d.watchText = fmt.Sprintf("%q %q %q %q %#v %v %q %v", spec.Watch.Argv, spec.Dir, spec.Env, spec.Patterns,
			spec.Markers, spec.TriggerWindow, spec.RerunKeys, spec.NoPTY)
		derived, variables := discover.DeriveRun(spec.Watch.Argv, d.dir, env)
		d.derived = derived.IsSet() && !spec.Run.IsSet()
		d.sameTool = d.derived || (derived.IsSet() && spec.Kind != "")
		if d.derived {
			spec.Run = derived
			d.runVariables = slices.Concat(spec.Env, variables)
		}
	}
	if spec.Programs == nil {
		spec.Programs = discover.ProgramsOf(firstSet(spec.Run, spec.Watch), d.dir, env.With(d.runVariables...))
	}
	if isFound := spec.Kind != ""; isFound {
		d.runVariables = slices.Concat(d.runVariables, activation(spec.Programs, env.With(d.runVariables...)))
	}
	d.spec = spec
	dir := d.dir
	d.testing = sync.OnceValue(func() discover.Testing { return discover.TestingOf(spec, dir, env.With(spec.Env...)) })
	d.hasSteps = sync.OnceValue(func() bool { return discover.HasSteps(spec.Run, dir, env.With(spec.Env...)) })
	d.text = fmt.Sprintf("%q %q %q %q %v", spec.Run.Argv, spec.Dir, d.runVariables, spec.Patterns, spec.Timeout)
	d.scope, err = inputs.NewScope(l.root, spec.Inputs, spec.Ignore)
	return d, err
}

func firstSet(first, second discover.Command) discover.Command {
	if first.IsSet() {
		return first
	}
	return second
}

// choose returns the checks that a question asks, each after those that it needs.
func (l *listing) choose(question Question) ([]definition, error) {
	var names []string
	for _, d := range l.checks {
		names = append(names, d.spec.Name)
	}
	for _, name := range question.Checks {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%w %.80q. The checks are: %s", ErrNoSuchCheck, name, strings.Join(names, ", "))
		}
	}
	var chosen []definition
	added := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		d, found := l.find(name)
		if !found || added[name] {
			return
		}
		added[name] = true
		for _, needed := range d.spec.Needs {
			add(needed)
			at := slices.IndexFunc(chosen, func(other definition) bool { return other.spec.Name == needed })
			d.allNeeds = slices.Concat(d.allNeeds, chosen[at].allNeeds, []string{needed})
		}
		slices.Sort(d.allNeeds)
		d.allNeeds = slices.Compact(d.allNeeds)
		d.part, d.only = l.partFor(d, question)
		chosen = append(chosen, d)
	}
	for _, d := range l.checks {
		if isNamed(d, question) && l.isWanted(d, question) {
			add(d.spec.Name)
		}
	}
	return chosen, nil
}

func isNamed(d definition, question Question) bool {
	return len(question.Checks) == 0 || slices.Contains(question.Checks, d.spec.Name)
}

func (l *listing) isWanted(d definition, question Question) bool {
	part, _ := l.partFor(d, question)
	switch {
	case question.occasion == onlyLooking:
		return false
	case len(question.Tests) > 0:
		return part == namedTests
	case question.Quick:
		return part == relatedTests || d.spec.Eager
	}
	return d.spec.Eager || !question.occasion.wantsOnlyEager()
}
