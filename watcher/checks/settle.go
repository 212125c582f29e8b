package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/verdict"
)

// errReplaced says that a check's definition changed, or the project was closed, while it was being asked.
var errReplaced = errors.New("the check no longer exists")

// A runRequest is what one asker wants of a runner.
type runRequest struct {
	calledAt time.Time
	// lookAfter is the time after which the files have to have been looked at.
	lookAfter time.Time
	paths     []string
	// latest refuses a pass if another run has come since, and so replaced what this one built.
	latest bool
	// mayStart is false to learn only what is known already.
	mayStart bool
	// unattended is a hook's request that goes on after the hook, while the agent edits.
	unattended bool
	onWait     func()
}

// settle returns the result for the files as they are, or Pending when ctx ends. Even then it
// has started the run. It returns nil only if nothing is known and the request may start nothing.
func (r *runner) settle(ctx context.Context, req runRequest) (*Result, error) {
	for {
		var result *Result
		var awaited *attempt
		var refusal error
		err := r.files.at(r.lifetime, req.lookAfter, func() { result, awaited, refusal = r.next(req) })
		switch {
		case err != nil:
			return nil, err
		case refusal != nil:
			return nil, refusal
		case result != nil && result.Build != nil && result.Verdict != verdict.Stale:
			return result, result.describeRun()
		case awaited == nil:
			return result, nil
		}
		req.onWait()
		if !r.await(ctx, awaited, req) {
			return new(r.pending()), nil
		}
		req.lookAfter = later(req.lookAfter, awaited.end)
	}
}

func (r *runner) await(ctx context.Context, a *attempt, req runRequest) (done bool) {
	if !req.unattended {
		r.mu.Lock()
		a.addWaiter()
		r.mu.Unlock()
		defer func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			a.dropWaiter()
		}()
	}
	select {
	case <-a.done:
		return true
	case <-ctx.Done():
		return false
	}
}

// next returns a result that is known, or else the attempt to wait for.
func (r *runner) next(req runRequest) (*Result, *attempt, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	mayStop := r.current != nil && !r.current.stopped && r.stops < maxStops
	if a := r.current; mayStop && slices.ContainsFunc(a.changes, r.ledger.SurelyEdited) {
		a.stopped, r.stops = true, r.stops+1
		a.cancel()
	}
	switch known := r.known(req); {
	case known != nil:
		known.lastEdit = r.editedAt()
		return known, nil, nil
	case !req.mayStart:
		return nil, nil, nil
	case r.current != nil:
		return nil, r.current, nil
	case r.closed || r.lifetime.Err() != nil:
		return nil, nil, errReplaced
	case r.err != nil:
		defer func() { r.err = nil }()
		return nil, nil, r.err
	case r.spoiltRuns >= maxSpoilt, req.unattended && r.spoiltRuns >= maxSpoiltUnattended:
		return r.restless(), nil, nil
	}
	ctx, cancel := context.WithCancel(r.lifetime)
	a := &attempt{files: r.files, done: make(chan struct{}), cancel: cancel, queued: true}
	r.current = a
	pause, alone := r.pause, r.spoiltRuns >= 2
	r.working.Go(func() { r.perform(ctx, a, pause, alone) })
	return nil, a, nil
}

func (r *runner) known(req runRequest) *Result {
	digest := r.digest()
	if last := r.last; last != nil && last.digest == digest {
		passed := last.build.Run.ExitCode == 0
		// A failure goes to those who waited for it, or else to the next asker.
		if last.build.End.After(req.calledAt) || !passed && !last.delivered && r.files.unreadable == "" {
			result := resultOf(last.soundRun)
			result.deliver = func() { r.markDelivered(last) }
			return result
		}
	}
	remembered, found := r.recall(r.definition, digest)
	switch {
	case !found || r.files.unreadable != "":
		return nil
	case req.latest && !r.hasOutputsOf(remembered):
		return nil
	case r.files.changedAside(r.lifetime, req.paths, remembered.build.Start):
		return nil
	}
	result := resultOf(remembered)
	result.Remembered = !remembered.build.End.After(req.calledAt)
	return result
}

// hasOutputsOf reports whether what a run built is still as that run left it.
func (r *runner) hasOutputsOf(run soundRun) bool {
	return r.current == nil && r.last != nil && r.last.build == run.build && !r.outputsEdited.After(r.checkedAt)
}

// lastEdit looks at the files, unless that has been done after a time, and returns editedAt.
func (r *runner) lastEdit(lookAfter time.Time) (edited time.Time, err error) {
	err = r.files.at(r.lifetime, lookAfter, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		edited = r.editedAt()
	})
	return edited, err
}

func (r *runner) markDelivered(last *latestRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last.delivered = true
}

func resultOf(run soundRun) *Result {
	result := &Result{Build: run.build, Freshness: watcher.Confirmed, Reason: run.build.Run.Trouble}
	if run.assumed != "" {
		result.Freshness, result.Hint = watcher.Assumed, run.assumed
	}
	return result
}

func (r *Result) describeRun() error {
	if err := r.describe(r.Build); err != nil {
		return err
	}
	r.Verdict = verdict.Of(r.Outcome, verdict.Doubt{})
	if analysis, err := r.Build.Analyse(); err == nil && analysis.Overruled > 0 && r.Hint == "" {
		r.Hint = fmt.Sprintf("Build %d exited with 0, though its output shows errors.", r.Build.Version)
	}
	return nil
}

func (r *runner) restless() *Result {
	const hint = "%s changed under each of %d runs. If it is being edited, call again. If the check or another " +
		"program writes it, and it is no source, add it to .gitignore or the check's ignore."
	result := &Result{Verdict: verdict.Stale, Changed: r.spoiltBy, Hint: fmt.Sprintf(hint, r.spoiltBy[0], r.spoiltRuns)}
	result.deliver = func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.spoiltRuns, r.pause = 0, 0
	}
	return result
}

func (r *runner) pending() Result {
	r.mu.Lock()
	a, result := r.current, Result{Verdict: verdict.Pending}
	var run *watcher.Run
	if a != nil {
		result.Queued, run = a.queued, a.run
	}
	r.mu.Unlock()
	if run != nil {
		result.Since, result.Recent = run.Start, run.Recent(RecentLines, RecentChars)
	}
	return result
}

// rerun makes the next asker run the check anew. A run that is under way may have read what has since been
// installed, so it is stopped, unless it is a rerun itself: else a caller who repeats the call would get no answer.
func (r *runner) rerun() {
	r.mu.Lock()
	if a := r.current; a != nil && !a.concluded && !a.queued && !r.rerunning {
		a.stopped, a.discarded = true, true
		a.cancel()
	}
	r.rerunning = true
	r.mu.Unlock()
	r.forgetPasses()
}

// forgetPasses makes the next asker run the check, or join the run that is under way.
func (r *runner) forgetPasses() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget(r.definition, nil)
	if r.last != nil {
		r.last.delivered = true
	}
}

// close stops the run that is under way, and returns its attempt, if any.
func (r *runner) close() *attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed = true; r.current == nil {
		return r.previous
	}
	r.current.cancel()
	return r.current
}

// lastOutcome says when the last sound run ended, and whether it failed.
func (r *runner) lastOutcome() (ended time.Time, failed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.checkedAt, r.failed
}

func (r *runner) hasRun() bool {
	ended, _ := r.lastOutcome()
	return !ended.IsZero()
}

func (r *runner) keepsFailing() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failedAgain
}
