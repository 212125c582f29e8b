package checks

import (
	"cmp"
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/inputs"
)

// advance decides on each check of an inquiry and acts on that. Then it answers, if the caller need not wait.
func (p *Project) advance(q *inquiry, l *look) {
	keys := map[string]key{}
	for _, d := range q.asked {
		c := p.checks[d.spec.Name]
		keys[c.name] = keyOf(c, d, q, keys)
		if c.watch != nil && c.watch.envKey == q.envKey && c.watch.text != d.watchText {
			p.closeWatcher(c, "its check was changed")
		}
		seen := l.watchers[c.watch]
		if seen != nil && seen.err != nil {
			p.fail(q, seen.err)
			return
		}
		p.noteTools(c, q)
		f := p.factsOf(q, d, keys[c.name], seen)
		decided := decide(f)
		if decided.action == rebuild {
			p.askForProducts(q, d)
			p.advance(q, l)
			return
		}
		if f.watched.decision.result.isNoWatcher && p.isOnlyAWatcher() && decided.action != restartWatcher {
			p.fail(q, watcher.ErrExited)
			return
		}
		p.noteResult(q, d, p.act(q, f, decided))
	}
	p.answerIfDue(q)
}

func (p *Project) noteTools(c *check, q *inquiry) {
	c.lastTools = q.progress[c.name].tools
	if c.watch != nil && c.watch.envKey == q.envKey && !q.progress[c.name].toolsWereNoted {
		c.watch.noteTools(c.lastTools)
	}
	q.progress[c.name].toolsWereNoted = true
	if c.watch != nil && c.watch.envKey == q.envKey && !q.question.Passive {
		c.watch.wasAsked = true
	}
}

func (p *Project) factsOf(q *inquiry, d definition, k key, seen *sighting) facts {
	c := p.checks[d.spec.Name]
	f := facts{
		now:          time.Now(),
		question:     q.question,
		calledAt:     q.calledAt,
		inBackground: q.reply == nil,
		progress:     *q.progress[c.name],
		definition:   d,
		check:        *c,
		key:          k,
		unreadable:   p.snapshot.Unreadable,
		renewalDue:   p.renewals.Due(),
	}
	for _, name := range d.spec.Needs {
		f.needs = append(f.needs, q.progress[name].result)
	}
	f.hasTheirProducts = !slices.ContainsFunc(d.allNeeds, func(name string) bool { return !q.progress[name].needsProducts })
	for _, r := range p.runs {
		if r.check.current == r {
			f.running = append(f.running, r)
		}
	}
	if d.spec.Watch.IsSet() {
		watched := p.watcherFactsOf(q, f, seen)
		f.watched.decision = believe(watched)
		f.watched.keepsState = watched.keepsState()
		f.watched.mayRestart = p.config.Given == nil || p.config.AllowRestart || watched.isSpare
	}
	return f
}

func (p *Project) watcherFactsOf(q *inquiry, f facts, seen *sighting) watcherFacts {
	spec := f.definition.spec
	watched := watcherFacts{
		now:          f.now,
		question:     q.question,
		calledAt:     q.calledAt,
		envKey:       q.envKey,
		progress:     f.progress,
		hasRun:       f.hasRun(),
		runReadsMore: f.hasRun() && !f.definition.sameTool,
		namesInputs:  len(spec.Inputs) > 0,
		hasOwnWindow: spec.TriggerWindow > 0,
		watch:        f.check.watch,
		seen:         seen,
		unreadable:   f.unreadable,
		renewals:     &p.renewals,
	}
	if last := f.lastRun(); last != nil {
		watched.checkedAt = last.end
	}
	if seen == nil {
		return watched
	}
	watched.isSpare = watched.hasOtherEnvironment() && !watched.watch.wasAsked && p.config.Console == nil
	watched.hasMovedOn = seen.watcher.Changes() != seen.record.Changes
	watched.isWantedAsItIs = slices.ContainsFunc(p.questions, func(other *inquiry) bool {
		return other.reply != nil && other.envKey == watched.watch.envKey && other.progress[spec.Name] != nil
	})
	watched.changes = watched.watch.changes
	if scope, allKnown := inputs.ScopeOfPaths(q.question.Paths, p.snapshot, watched.changes); allKnown {
		watched.changes = slices.DeleteFunc(slices.Clone(watched.changes), func(change inputs.Change) bool {
			return !scope.Holds(change)
		})
		watched.isNarrowed = true
		watched.namesInputs = true
	}
	return watched
}

// askForProducts has the checks that one needs show that what they built is there, and is of the files as they are.
func (p *Project) askForProducts(q *inquiry, d definition) {
	// After two failures on the same files, a product may have been removed from a folder that does not count.
	valid := p.checks[d.spec.Name].valid
	lastTwo := valid[max(0, len(valid)-2):]
	keepsFailing := len(lastTwo) == 2 && lastTwo[0].key == lastTwo[1].key && lastTwo[1].result.Verdict == Failed
	for _, name := range d.allNeeds {
		q.progress[name].needsProducts = true
		q.progress[name].needsNewProducts = keepsFailing
	}
}

// act carries out a decision, and returns the check's result so far.
func (p *Project) act(q *inquiry, f facts, decided decision) Result {
	c := p.checks[f.check.name]
	asked := q.progress[c.name]
	pending := decided.result
	pending.Verdict = Pending
	switch decided.action {
	case answer:
		if decided.contradicts {
			c.watch.contradicted = true
		}
		if decided.result.isRestless && q.reply != nil {
			c.spoiled = 0
		}
		return decided.result
	case wait:
		p.wantLook(decided.until)
	case join:
		if c.current.mayAnswer(f.key) {
			asked.joined = c.current
		}
	case startRun:
		if freed := p.turns.take(); freed != nil {
			p.turnFreed = freed
			pending.Queued = true
			break
		}
		asked.joined = p.startRun(q, f)
		asked.started++
	case stopRuns:
		for _, r := range decided.runs {
			r.stop()
		}
	case startWatcher:
		p.startWatcher(c, f.definition, q.question.Env, asked.tools)
	case restartWatcher:
		asked.restarted = true
		if c.watch.watcher == nil || c.watch.text != f.definition.watchText {
			p.startWatcher(c, f.definition, q.question.Env, asked.tools)
		} else {
			p.restartWatcher(c, q.question.Env, asked.tools)
		}
	case typeKeys:
		c.watch.watcher.TypeRerunKeys(decided.tool)
		p.wantLook(time.Now())
	case renewFiles:
		asked.renewals++
		for _, change := range decided.changes {
			p.renewals.Add(change, decided.until)
		}
		p.wantLook(cmp.Or(p.renewals.Due(), time.Now()))
	}
	return pending
}

// mayAnswer reports whether a run has a key but for the sources, which its end will judge.
func (r *run) mayAnswer(now key) bool {
	now.files.sources = r.key.files.sources
	return now == r.key
}

func (p *Project) startRun(q *inquiry, f facts) *run {
	c := p.checks[f.check.name]
	spec := f.definition.spec
	r := &run{
		check:        c,
		env:          q.question.Env,
		tools:        f.progress.tools,
		key:          f.key,
		why:          c.whyAgain(f.key, q.question.Env, f.progress.tools),
		isRerun:      q.question.Rerun || c.owesRerun,
		needs:        f.definition.allNeeds,
		inBackground: q.reply == nil,
		snapshot:     p.snapshot,
		start:        time.Now(),
	}
	for _, d := range q.asked {
		r.company = append(r.company, d.spec.Name)
	}
	if c.previous != nil {
		r.changedBefore = c.previous.changed
		r.why = cmp.Or(r.why, c.previous.whyRepeated())
		c.previous.changed = nil
	}
	config := p.configOf(f.definition, r.env)
	config.Command = spec.Run.Argv
	config.Variables = f.definition.runVariables
	c.owesRerun = false
	if r.isRerun || (spec.Kind != "" && !c.mayUseCaches(f.key)) {
		config.Command = firstSet(spec.Uncached, spec.Run).Argv
		config.Variables = slices.Concat(config.Variables, discover.CachesOff(r.env.With(config.Variables...)))
	}
	process := p.History().StartRun(p.config.Processes, config, spec.Timeout)
	r.process = process
	c.current = r
	p.runs = append(p.runs, r)
	p.firstStart = cmp.Or(p.firstStart, r.start)
	p.helpers.Go(func() {
		build := process.Wait()
		end := time.Now()
		p.turns.giveBack()
		result := resultOfRun(build)
		p.call(func() {
			r.end = end
			r.result = result
			r.isStopped = r.isStopped || build == nil
			p.lastEnd = later(p.lastEnd, end)
			p.wantLook(time.Now())
		})
	})
	return r
}

// whyRepeated names the packages that changed under the run, if they spoiled it.
func (r *run) whyRepeated() string {
	at := slices.IndexFunc(r.spoiledBy, func(change inputs.Change) bool { return change.Class == inputs.Packages })
	if at < 0 {
		return ""
	}
	return r.spoiledBy[at].Path + " changed"
}

// isOnlyAWatcher reports whether the project's only check is a watcher that was given with no run.
func (p *Project) isOnlyAWatcher() bool { return p.config.Given != nil && !p.config.Given.Run.IsSet() }
