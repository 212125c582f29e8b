package checks

import (
	"cmp"
	"slices"
	"time"

	"marker-watch-mcp/watcher"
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
	q.wasAdvanced = true
	if !slices.ContainsFunc(q.asked, func(d definition) bool { return q.isQueued(d.spec.Name) }) {
		p.turns.leave(q)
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
		sinceHead:    q.sinceHead,
	}
	f.othersWantOtherTests = slices.ContainsFunc(p.questions, func(other *inquiry) bool {
		return other.waitsFor(c.name, func(its definition) bool { return its.selectionSum() != k.selection })
	})
	f.currentIsAwaited = c.current != nil && slices.ContainsFunc(p.questions, func(other *inquiry) bool {
		return other.waitsFor(c.name, func(its definition) bool { return its.selectionSum() == c.current.key.selection })
	})
	f.anotherOwesFailure = slices.ContainsFunc(q.asked, func(other definition) bool {
		return other.spec.Name != c.name && p.checks[other.spec.Name].owesFailure(q.envKey, other.selectionSum())
	})
	for _, name := range d.spec.Needs {
		f.needs = append(f.needs, q.progress[name].result)
	}
	mayLackProducts := func(name string) bool { return !q.progress[name].needsProducts }
	f.hasTheirProducts = !slices.ContainsFunc(d.allNeeds, mayLackProducts)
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
		if c.current.mayAnswer(f.key) && q.question.occasion.isUrgent() {
			c.current.wasAsked = true
		}
		if c.current.mayAnswer(f.key) && !c.current.delivered {
			asked.joined = c.current
		}
		return c.current.resultSoFar(f.key)
	case startRun:
		if freed := p.turns.take(q); freed != nil {
			p.turnFreed = cmp.Or(p.turnFreed, freed) // an earlier one may have been closed already
			pending.Queued = true
			break
		}
		asked.joined = p.startRun(q, f)
		asked.started++
		return asked.joined.resultSoFar(f.key)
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

// resultSoFar returns the failures that a run has told, if they are true of the files, or else Pending.
func (r *run) resultSoFar(now key) Result {
	if r.early == nil || r.isStopped || r.seemsEdited || !r.mayAnswer(now) {
		return Result{Verdict: Pending}
	}
	result := *r.early
	result.run = r
	return result
}

// mayAnswer reports whether a run has a key but for the sources, which its end will judge.
func (r *run) mayAnswer(now key) bool {
	now.files.sources = r.key.files.sources
	return now == r.key
}

// isOnlyAWatcher reports whether the project's only check is a watcher that was given with no run.
func (p *Project) isOnlyAWatcher() bool { return p.config.Given != nil && !p.config.Given.Run.IsSet() }
