package checks

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"marker-watch-mcp/watcher/verdict"
)

const (
	// grace is how long, once an answer is due, checks have to say what they already know.
	grace = 250 * time.Millisecond
	// firstGrace replaces grace at a caller's time limit if no check has answered yet, since a first scan can take long.
	firstGrace = 50 * time.Millisecond
)

// A round asks some checks side by side, each after those that it needs.
type round struct {
	request
	checks []*check
	// applyBaseline compares a result with the asker's baseline.
	applyBaseline func(*check, *Result)
	// waited says that some check's result did not come at once, so that an earlier one may be out of date.
	waited atomic.Bool

	mu       sync.Mutex
	results  map[string]Result
	err      error
	finished map[string]chan struct{}
}

// run returns when all have answered, one has failed for a new reason or the time is up.
// Those that have not answered are Pending.
func (r *round) run(ctx context.Context) ([]Result, error) {
	asking, stopWaiting := context.WithDeadline(ctx, r.deadline)
	defer stopWaiting()
	r.results, r.finished = map[string]Result{}, map[string]chan struct{}{}
	r.onWait = func() { r.waited.Store(true) }
	for _, c := range r.checks {
		r.finished[c.spec.Name] = make(chan struct{})
	}
	answered := make(chan struct{}, len(r.checks))
	for _, c := range r.checks {
		// This ends soon after the call does: at the latest with the scan that it is in.
		go func() {
			if !r.note(c, r.ask(asking, c)) {
				stopWaiting()
			}
			close(r.finished[c.spec.Name])
			answered <- struct{}{}
		}()
	}
	due := asking.Done()
	var over <-chan time.Time
	for left := len(r.checks); left > 0; {
		select {
		case <-answered:
			left--
		case <-due:
			due, over = nil, time.After(r.grace())
		case <-over:
			left = 0
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return r.collect()
}

func (r *round) grace() time.Duration {
	timedOut := r.deadline.After(r.calledAt) && !time.Now().Before(r.deadline)
	if timedOut && !slices.ContainsFunc(r.checks, func(c *check) bool { return c.hasAnswered.Load() }) {
		return firstGrace
	}
	return grace
}

// A reply is a check's result, or why there is none.
type reply struct {
	*Result
	err error
}

// note keeps a reply, and reports whether the others are still worth waiting for.
func (r *round) note(c *check, from reply) bool {
	if from.err == nil && from.hasFindings() {
		r.applyBaseline(c, from.Result)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if from.err != nil {
		r.err = cmp.Or(r.err, from.err)
		return false
	}
	r.results[c.spec.Name] = *from.Result
	return from.Verdict != verdict.Failed || from.introduced == 0
}

func (r *round) resultOf(name string) Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.results[name]
}

func (r *round) collect() (results []Result, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.checks {
		result := r.results[c.spec.Name]
		result.Name, result.Command = c.spec.Name, cmp.Or(result.Command, c.command())
		result.Verdict = cmp.Or(result.Verdict, verdict.Pending)
		results = append(results, result)
	}
	return results, r.err
}

func (r *round) ask(ctx context.Context, c *check) reply {
	if c.spec.Reason != "" {
		return reply{Result: &Result{Verdict: verdict.Skipped, Reason: c.spec.Reason}}
	}
	q := r.request
	for _, name := range c.spec.Needs {
		<-r.finished[name]
	}
	if blocked := r.blockedBy(c, &q); blocked != nil {
		return reply{Result: blocked}
	}
	q.prepare = func() *Result {
		r.rebuild(ctx, c)
		return r.blockedBy(c, &request{})
	}
	result, err := c.ask(ctx, q)
	c.hasAnswered.Store(true)
	return reply{result, err}
}

// blockedBy returns a check's result if one that it needs has not passed. Otherwise it
// has the request look at the files after those checks, which may have written some.
func (r *round) blockedBy(c *check, q *request) (blocked *Result) {
	for _, name := range c.spec.Needs {
		switch needed := r.resultOf(name); needed.Verdict {
		case verdict.Passed:
			q.lookAfter = later(q.lookAfter, needed.Build.End)
		case verdict.Pending, "":
			blocked = &Result{Verdict: verdict.Pending, Reason: "It waits for " + name + "."}
		default:
			return &Result{Verdict: verdict.Skipped, Reason: "It needs " + name + ", which has not passed."}
		}
	}
	return blocked
}

// rebuild runs again the checks that c needs, where their pass is remembered from before a
// later run. What they build, and c is about to use, would otherwise be that later run's.
func (r *round) rebuild(ctx context.Context, c *check) {
	for _, needed := range r.checks {
		if !slices.Contains(c.spec.Needs, needed.spec.Name) || !r.resultOf(needed.spec.Name).Remembered {
			continue
		}
		r.rebuild(ctx, needed)
		if blocked := r.blockedBy(needed, &request{}); blocked != nil {
			r.note(needed, reply{Result: blocked})
			continue
		}
		if c.runner != nil && c.runner.keepsFailing() { // what it needs may have been removed from a folder that is no input
			needed.runner.forgetPasses()
		}
		w := r.runRequest
		w.latest, w.mayStart = true, true
		result, err := needed.runner.settle(ctx, w)
		r.note(needed, reply{result, err})
	}
}
