package checks

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/git"
)

// A look gathers, away from the loop, all that one round of decisions needs. The files come
// after the builds and the runs, so that no edit can fall between them unseen.
type look struct {
	// questions are those that were open at its start, and ended the runs that had ended by then.
	questions []*lookFor
	ended     []*run
	watchers  map[*watch]*sighting
	options   inputs.Options
	previous  *inputs.Snapshot

	snapshot *inputs.Snapshot
	changes  []inputs.Change
	err      error
}

// A lookFor is what a look finds for one inquiry.
type lookFor struct {
	inquiry *inquiry
	env     environ.Env
	// listing is nil if it has to be read again.
	listing *listing
	// toolsOf holds the texts of the definitions whose tools are known, by check.
	toolsOf map[string]string
	// needsHead names the checks that have had no whole run, in the inquiry's first look.
	needsHead []string

	sinceHead sinceHead
	tools     map[string]inputs.Tools
	err       error
}

func (p *Project) beginLook() {
	l := &look{watchers: map[*watch]*sighting{}, previous: p.snapshot}
	l.options = inputs.Options{Root: p.root, Own: p.ownFiles(), KeepsPackages: true}
	for _, q := range p.questions {
		wanted := &lookFor{inquiry: q, env: q.question.Env, toolsOf: map[string]string{}, tools: map[string]inputs.Tools{}}
		if !q.wasLookedAt {
			wanted.listing = q.listing
			l.options.KeepsPackages = false
		}
		for name, asked := range q.progress {
			if c := p.checks[name]; !q.wasLookedAt && !q.question.Passive && (c == nil || !c.tests.hadWholeRun) {
				wanted.needsHead = append(wanted.needsHead, name)
			}
			wanted.toolsOf[name] = asked.toolsOf
		}
		q.wasLookedAt = true
		l.questions = append(l.questions, wanted)
	}
	for _, r := range p.runs {
		if !r.end.IsZero() && r.check.current == r {
			l.ended = append(l.ended, r)
			l.options.KeepsPackages = false
		}
	}
	for _, c := range p.checks {
		l.options.Scopes = append(l.options.Scopes, c.scope)
		c.wasLookedAt = true
		if c.watch.isRunning() {
			l.watchers[c.watch] = &sighting{watcher: c.watch.watcher}
		}
	}
	slices.SortFunc(l.options.Scopes, func(a, b inputs.Scope) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	p.lookAt = time.Time{}
	p.isLooking = true
	p.helpers.Go(func() {
		l.gather(p.looks, p.lister)
		p.call(func() { p.endLook(l) })
	})
}

func (p *Project) ownFiles() (paths []string) {
	for _, own := range p.config.OwnFiles {
		if folder, err := watcher.RealPaths(filepath.Dir(own)); own != "" && err == nil {
			paths = append(paths, filepath.Join(folder[len(folder)-1], filepath.Base(own)))
		}
	}
	return paths
}

func (l *look) gather(ctx context.Context, lister *lister) {
	var sideBySide sync.WaitGroup
	defer sideBySide.Wait()
	for _, seen := range l.watchers {
		seen.record = seen.watcher.Record()
		if len(l.questions) > 0 {
			sideBySide.Go(seen.examine)
		}
	}
	probe := &inputs.Probe{}
	for _, wanted := range l.questions {
		sideBySide.Go(func() { wanted.gather(ctx, lister, probe) })
	}
	l.snapshot, l.err = inputs.Take(ctx, l.options, l.previous)
	if l.err == nil {
		l.changes = inputs.Diff(l.previous, l.snapshot)
	}
}

// gather looks at each check's tools once for an inquiry. The next asker sees any change to them since.
func (l *lookFor) gather(ctx context.Context, lister *lister, probe *inputs.Probe) {
	if l.listing == nil {
		l.listing, l.err = lister.list(l.env)
		if l.err != nil {
			return
		}
	}
	asked, _ := l.listing.choose(l.inquiry.question)
	goesByHead := slices.ContainsFunc(asked, func(d definition) bool {
		return slices.Contains(l.needsHead, d.spec.Name) && d.part != namedTests && d.testing() != discover.DoesNotTest
	})
	if goesByHead {
		paths, err := git.Changed(ctx, lister.root)
		l.sinceHead = sinceHead{paths: paths, isKnown: err == nil}
	}
	for _, d := range asked {
		if d.spec.Reason == "" && l.toolsOf[d.spec.Name] != d.text {
			l.tools[d.spec.Name] = probe.Tools(ctx, d.scope, d.spec.Programs, d.dir, l.env.ForRun().With(d.runVariables...))
		}
	}
}

// endLook is one round of the loop.
func (p *Project) endLook(l *look) {
	p.isLooking = false
	if l.err != nil {
		p.abandon(l)
		return
	}
	p.snapshot = l.snapshot
	for _, c := range p.checks {
		p.takeIn(c, l.changes)
	}
	p.noteEditsBetweenRuns(l.changes)
	p.judgeRuns(l.ended)
	if l.previous == nil {
		p.wantLook(time.Now()) // the second look reads the files, beside the first runs
	}
	if p.renewIfDue() {
		return
	}
	for _, isUrgent := range []bool{true, false} { // askers get the free turns
		for _, found := range l.questions {
			q := found.inquiry
			if q.question.occasion.isUrgent() == isUrgent && slices.Contains(p.questions, q) && p.update(found) {
				p.advance(q, l)
			}
		}
	}
}

// abandon gives up on all that a failed look was to settle.
func (p *Project) abandon(l *look) {
	for _, found := range l.questions {
		p.fail(found.inquiry, l.err)
	}
	for _, r := range l.ended {
		r.isStopped = true
		p.conclude(r)
	}
	p.forgetEndedRuns()
	p.renewIfDue()
}

// update gives an inquiry what was found for it, and reports whether the look covers its checks.
func (p *Project) update(found *lookFor) bool {
	q := found.inquiry
	err := found.err
	if err == nil {
		err = q.use(found.listing)
	}
	if err != nil {
		p.fail(q, err)
		return false
	}
	if found.sinceHead.isKnown {
		q.sinceHead = found.sinceHead
	}
	isCovered := !slices.ContainsFunc(q.listing.checks, func(d definition) bool {
		c := p.checks[d.spec.Name]
		return c == nil || c.scopeText != d.scopeText || !c.wasLookedAt
	})
	p.updateChecks(q.listing)
	for _, d := range q.asked {
		if tools, probed := found.tools[d.spec.Name]; probed {
			q.progress[d.spec.Name].tools = tools
			q.progress[d.spec.Name].toolsOf = d.text
		}
		if c := p.checks[d.spec.Name]; isCovered && !c.hasInputs && c.scope.IsEmpty(p.snapshot) {
			p.fail(q, fmt.Errorf("inputs %q matches no file under %s, so no edit could be seen", d.spec.Inputs, p.root))
			return false
		}
		p.checks[d.spec.Name].hasInputs = isCovered
	}
	if !isCovered {
		p.wantLook(time.Now())
	}
	return isCovered
}
