package checks

import (
	"cmp"
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/inputs"
)

func (p *Project) startRun(q *inquiry, f facts) *run {
	c := p.checks[f.check.name]
	r := &run{
		check:        c,
		env:          q.question.Env,
		tools:        f.progress.tools,
		key:          f.key,
		selection:    f.nextSelection(),
		why:          c.whyAgain(f.key, q.question.Env, f.progress.tools),
		isRerun:      q.question.Rerun || c.owesRerun,
		usesMake:     f.definition.starts("make", "gmake"),
		surelyTests:  f.definition.testing() == discover.Tests,
		mayReplay:    f.definition.starts("turbo", "nx", "wireit", "gradle", "gradlew"),
		needs:        f.definition.allNeeds,
		inBackground: q.reply == nil,
		wasAsked:     q.question.occasion.isUrgent(),
		snapshot:     p.snapshot,
		changed:      places{},
		start:        time.Now(),
	}
	for _, d := range q.asked {
		r.company = append(r.company, d.spec.Name)
	}
	if c.previous != nil {
		r.changedBefore = c.previous.changed
		r.why = cmp.Or(r.why, c.previous.whyRepeated())
		r.mayFindStamp = c.previous.mayLeaveStamp() || c.previous.foundStamp()
		c.previous.changed = nil
	}
	if first := r.selection.follows; first != nil && first.selection.part == firstTests {
		r.takeFailuresOf(first)
	}
	c.owesRerun = false
	c.current = r
	config := p.configOfRun(r, f.definition)
	r.isSteered = config.Tests != nil
	r.process = p.History().StartRun(p.config.Processes, config, f.definition.spec.Timeout)
	p.runs = append(p.runs, r)
	p.firstStart = cmp.Or(p.firstStart, r.start)
	p.follow(r, r.process)
	return r
}

func (p *Project) configOfRun(r *run, d definition) watcher.Config {
	config := p.configOf(d, r.env)
	config.Command = d.spec.Run.Argv
	config.Variables = d.runVariables
	believesCaches := d.spec.Kind == "" || d.part == relatedTests || r.check.mayUseCaches(r.key.ofAllTests())
	if r.isRerun || !believesCaches {
		config.Command = firstSet(d.spec.Uncached, d.spec.Run).Argv
		config.Variables = slices.Concat(config.Variables, discover.CachesOff(r.env.With(config.Variables...)))
	}
	config.Tests, config.Command = r.selection.request(d, config.Command)
	return config
}

// takeFailuresOf lets the failures of the first tests stand while all the tests run.
func (r *run) takeFailuresOf(first *run) {
	r.isRerun = r.isRerun || first.isRerun
	if first.result.Verdict != Failed {
		return
	}
	r.early = new(first.result)
	r.early.Unfinished = true
	r.toldErrors = first.toldErrors
	r.toldEarly = true
	r.delivered = first.delivered
}

// follow tells the loop of a run's failures, and of its end.
func (p *Project) follow(r *run, process *watcher.Run) {
	ended := make(chan struct{})
	p.helpers.Go(func() { p.followTests(r, process, ended) })
	p.helpers.Go(func() {
		build := process.Wait()
		end := time.Now()
		close(ended)
		p.turns.giveBack()
		result := resultOfRun(build)
		report := process.Tests()
		p.call(func() {
			r.end = end
			r.isStopped = r.isStopped || build == nil
			if report.Preview {
				r.selection.part = firstTests
			}
			r.result = r.weighReport(result, report)
			r.outcomes = report.Outcomes()
			r.selection.follows = nil
			r.check.tests.noteFailures(r, report)
			p.lastEnd = later(p.lastEnd, end)
			p.wantLook(time.Now())
		})
	})
}

// whyRepeated names the packages that changed under the run, if they spoiled it.
func (r *run) whyRepeated() string {
	at := slices.IndexFunc(r.spoiledBy, func(change inputs.Change) bool { return change.Class == inputs.Packages })
	if at < 0 {
		return ""
	}
	return r.spoiledBy[at].Path + " changed"
}
