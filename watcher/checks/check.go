package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/verdict"
)

// A check is a watcher, a runner or both.
type check struct {
	spec       discover.Spec
	definition string
	runner     *runner   // nil without a run
	watch      *watching // nil without a watcher
	// derived says that the run is the watcher's own tool, with its watch mode off.
	derived     bool
	hasAnswered atomic.Bool
}

// watching holds a check's watcher.
type watching struct {
	// start is nil for a watcher that the command line gave, which runs already and is not ours to end.
	start      func() (*watcher.Watcher, error)
	mayRestart bool

	mu      sync.Mutex
	watcher *watcher.Watcher
	closed  bool
}

// running returns the watcher, or nil if nobody has asked for it yet.
func (w *watching) running() *watcher.Watcher {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.watcher
}

func (w *watching) get() (_ *watcher.Watcher, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, errReplaced
	}
	if w.watcher == nil {
		w.watcher, err = w.start()
	}
	return w.watcher, err
}

func (w *watching) close(reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed = w.start != nil; w.closed && w.watcher != nil {
		w.watcher.Close(reason)
	}
}

// A request is one asker's question to one check.
type request struct {
	runRequest
	needsRun, rerun bool
	deadline        time.Time
	// prepare is called before a run starts. If it returns a result, there is no run.
	prepare func() *Result
}

// ask returns the check's result, or Pending when ctx ends.
func (c *check) ask(ctx context.Context, q request) (result *Result, err error) {
	mayBeKnown := c.runner != nil && (c.watch == nil || q.needsRun || c.runner.hasRun())
	if mayBeKnown {
		if result, err = c.runner.settle(ctx, q.runRequest); result != nil || err != nil {
			return result, err
		}
	}
	takesWatchersWord := c.runner == nil || !q.needsRun
	// A watcher without state builds where the run will, so it has to be done, and its edits renewed, first.
	if w := c.watch.running(); c.watch != nil && (takesWatchersWord || w != nil && !w.KeepsState()) {
		result, err = c.askWatcher(ctx, q)
		if err != nil || result != nil && (takesWatchersWord || result.Verdict == verdict.Pending) {
			return result, err
		}
		q.lookAfter = time.Now()
	}
	if result = q.prepare(); result != nil {
		return result, nil
	}
	q.mayStart = true
	before := c.fallback()
	if result, err = c.runner.settle(ctx, q.runRequest); err == nil && result.hasFindings() {
		c.compareWithWatcher(ctx, *result, before)
	}
	return result, err
}

// askWatcher returns nil if the run has to settle it.
func (c *check) askWatcher(ctx context.Context, q request) (*Result, error) {
	w, err := c.watch.get()
	switch {
	case errors.Is(err, errReplaced):
		return nil, err
	case err != nil && c.runner != nil:
		return nil, nil
	case err != nil:
		return &Result{Verdict: verdict.Unknown, Reason: "Its watcher did not start: " + err.Error()}, nil
	}
	for restarted := false; ; restarted = true {
		exitedBefore := w.HasExited()
		answer, err := c.checkWith(ctx, w, q)
		noBuild := errors.Is(err, watcher.ErrExited)
		// A command that ends with no build is no watcher, and gets another chance only if there is no run.
		worthRestarting := c.watch.start != nil && (!noBuild || c.runner == nil)
		dead := exitedBefore && worthRestarting || answer.Doubt.Reason == verdict.Exited
		if c.watch.mayRestart && !restarted && (answer.Doubt.NeedsRestart() || dead) && w.RestartAfter(answer) == nil {
			continue
		}
		switch {
		case noBuild && c.watch.start == nil && (c.runner == nil || c.derived):
			return nil, err
		case noBuild && c.runner == nil:
			reason := fmt.Sprintf("Its watch command exited (%s) with no build. A command that ends belongs under run.",
				w.Status().Exit)
			return &Result{Verdict: verdict.Unknown, Reason: reason, Recent: w.Recent(RecentLines, RecentChars)}, nil
		case noBuild:
			return nil, nil
		case err != nil && ctx.Err() != nil, answer.Freshness == watcher.Pending:
			recent := w.Recent(RecentLines, RecentChars)
			return &Result{Verdict: verdict.Pending, Since: w.Status().ActiveSince, Recent: recent, Hint: answer.Hint}, nil
		case err != nil:
			return nil, err
		}
		result, err := c.resultOf(answer)
		if result != nil && result.Verdict == verdict.Passed && c.runner != nil && len(q.paths) > 0 {
			result.Partial = true // a whole run would also see the changes outside those paths
		}
		return result, err
	}
}

// checkWith lets the watcher finish its first look at the files even if the asker has left,
// so that the next finds it done.
func (c *check) checkWith(asker context.Context, w *watcher.Watcher, q request) (watcher.Answer, error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(asker))
	defer cancel()
	stop := func() bool { return false }
	defer func() { stop() }()
	question := watcher.Question{
		Paths: q.paths, Timeout: time.Until(q.deadline), Rerun: q.rerun && c.runner == nil, Run: c.fallback(),
	}
	question.OnWait = sync.OnceFunc(func() {
		q.onWait()
		stop = context.AfterFunc(asker, func() {
			if !errors.Is(asker.Err(), context.DeadlineExceeded) { // the watcher keeps that time itself
				cancel()
			}
		})
	})
	return w.Check(ctx, question)
}

func (c *check) fallback() *watcher.Fallback {
	if c.runner == nil {
		return nil
	}
	checkedAt, _ := c.runner.lastOutcome()
	return &watcher.Fallback{CheckedAt: checkedAt, SameTool: c.derived}
}

func (c *check) resultOf(answer watcher.Answer) (*Result, error) {
	if c.runner != nil && answer.Doubt.Reason != verdict.NoDoubt {
		return nil, nil
	}
	result := &Result{lastEdit: answer.LastEdit, Changed: answer.Changed, Hint: answer.Hint, Command: c.spec.Watch.Line}
	if answer.Build != nil {
		if err := result.describe(append([]*watcher.Build{answer.Build}, answer.Others...)...); err != nil {
			return nil, err
		}
	}
	result.Verdict = verdict.Of(result.Outcome, answer.Doubt)
	switch {
	case c.runner != nil:
		if _, failed := c.runner.lastOutcome(); !verdict.StandsWithoutRun(result.Verdict, failed) {
			return nil, nil
		}
	case result.Verdict == verdict.Stale || answer.Build == nil:
		return &Result{
			Verdict: result.Verdict, Build: answer.Build, Outcome: result.Outcome,
			Changed: answer.Changed, Hint: answer.Hint, lastEdit: answer.LastEdit,
		}, nil
	}
	if result.Freshness = answer.Freshness; answer.Freshness == watcher.Stale {
		result.Freshness = watcher.Assumed
	}
	return result, nil
}

// compareWithWatcher has a watcher with state doubted from now on, if a run has shown it to be
// wrong. It asks as it would have before that run.
func (c *check) compareWithWatcher(ctx context.Context, run Result, before *watcher.Fallback) {
	w := c.watch.running()
	if w == nil || run.Remembered || !w.KeepsState() {
		return
	}
	answer, err := w.Check(ctx, watcher.Question{Run: before, Passive: true})
	if err != nil || answer.Build == nil || answer.Freshness == watcher.Pending {
		return
	}
	said := markers.Unknown
	if review, err := answer.Build.Review(); err == nil {
		said = review.Outcome
	}
	if verdict.Contradicts(run.Outcome, said, answer.Doubt) {
		w.Contradict(answer)
	}
}

// known returns the result for the files as they are if nothing has to be started for it, or nil.
// It waits up to the given time for a watcher's build.
func (c *check) known(ctx context.Context, wait time.Duration) *Result {
	if c.runner != nil && c.runner.hasRun() {
		// With no calledAt the last run counts, even if it is a failure that an asker has had.
		if result, err := c.runner.settle(ctx, runRequest{lookAfter: time.Now()}); result != nil && err == nil {
			return result
		}
	}
	w := c.watch.running()
	if w == nil {
		return nil
	}
	answer, err := w.Check(ctx, watcher.Question{Timeout: wait, Run: c.fallback(), Passive: true})
	if err != nil || answer.Freshness == watcher.Pending {
		return nil
	}
	result, _ := c.resultOf(answer)
	return result
}

func (c *check) command() string { return cmp.Or(c.spec.Run.Line, c.spec.Watch.Line) }
