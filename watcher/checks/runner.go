package checks

import (
	"context"
	"maps"
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks/internal/writes"
	"marker-watch-mcp/watcher/internal/renew"
)

const (
	// maxSpoilt is how many runs in a row may be spoilt by changes before the answer is stale.
	maxSpoilt, maxSpoiltUnattended = 5, 2
	// maxStops is how many runs in a row are stopped for a newer one. The next goes on to
	// its end, since what looked like an edit may be the check's own doing.
	maxStops = 3
	// A run that follows two spoilt by one file waits as long as the last took, within these
	// bounds. A file that changes meanwhile is no check's output.
	minPause, maxPause = 500 * time.Millisecond, 2 * time.Second
)

// A runner makes the runs of one check, one at a time. The pool's lock guards it.
type runner struct {
	*pool
	name, definition string
	config           watcher.Config
	timeout          time.Duration
	files            *files
	// reads says whether another check's outputs are inputs of this one.
	reads func(writer string) bool

	// ended is given each sound run, and when its files were last edited.
	ended func(soundRun, time.Time)

	current *attempt // nil while there is none
	// previous is an attempt of the check's earlier definition, which has to end first.
	previous *attempt
	last     *latestRun // the last sound run; nil if one has been spoilt since
	// failed says that the last sound run did, and checkedAt is when it ended.
	failed    bool
	checkedAt time.Time
	// failedAgain says that so did the one before it, with the same digest.
	failedAgain bool
	lastDigest  uint64
	stops       int
	spoiltRuns  int
	spoiltBy    []string
	pause       time.Duration
	err         error // of the last attempt's look at the files
	closed      bool
	// rerunning lasts from a caller's rerun to the next sound run.
	rerunning bool
}

// A latestRun is a check's newest sound run, and whether an asker has had its result.
type latestRun struct {
	soundRun
	delivered bool
}

func (r *runner) digest() uint64 { return r.files.tree.Digest(r.ledger.Outputs(r.reads)) }

// editedAt is no earlier than the last edit that a scan has seen. Hold the lock.
func (r *runner) editedAt() time.Time {
	edited := later(r.files.tree.FirstSeenAfter(), r.ledger.LastEdit())
	for _, a := range r.attempts {
		// What changed under a run that is going on has not been told from the check's own writing yet.
		for _, change := range a.changes {
			if !a.concluded && change.IsEdit() && !change.LikelyOutput {
				edited = later(edited, change.Latest)
			}
		}
	}
	return edited
}

// perform carries an attempt through. It needs no asker.
func (r *runner) perform(ctx context.Context, a *attempt, pause time.Duration, alone bool) {
	var err error
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		a.cancel()
		r.err = err
		a.concluded, a.changes, a.run, r.current = true, nil, nil, nil
		close(a.done)
	}()
	queuedAt, turns := time.Now(), int64(1)
	if alone { // only then is it plain which check writes what
		turns = r.jobs
	}
	if !r.awaitTurn(ctx, pause, turns) {
		return
	}
	defer r.turns.Release(turns)
	r.renewing.Lock()
	lookAfter := time.Time{}
	if r.renewFiles() || time.Since(queuedAt) > freshEnough {
		lookAfter = time.Now()
	}
	r.renewing.Unlock()
	if err = r.start(a, lookAfter); err != nil {
		return
	}
	defer context.AfterFunc(ctx, a.run.Cancel)()
	r.working.Go(func() { r.files.readOnce(r.lifetime) })
	build := a.run.Wait()
	r.mu.Lock()
	a.end = time.Now()
	r.mu.Unlock()
	if build != nil {
		r.working.Go(func() { _, _ = build.Analyse() }) // now, since a remembered pass can outlive its output
	}
	r.files.readOnce(r.lifetime)
	r.renewing.Lock()
	defer r.renewing.Unlock()
	// Even a server that is ending renews the edits under its run, or make would miss them afterwards.
	err = r.files.at(context.WithoutCancel(r.lifetime), a.end, func() { r.conclude(a, build) })
	r.renewFiles()
	r.mu.Lock()
	last, edited := r.last, r.editedAt()
	r.mu.Unlock()
	if last != nil {
		r.ended(last.soundRun, edited)
	}
}

// freshEnough is how long after the asker's scan a run may start without another.
const freshEnough = 20 * time.Millisecond

func (r *runner) awaitTurn(ctx context.Context, pause time.Duration, turns int64) bool {
	if r.previous != nil {
		<-r.previous.done
	}
	if pause > 0 {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return r.turns.Acquire(ctx, turns) == nil
}

func (r *runner) start(a *attempt, lookAfter time.Time) error {
	for !lookAfter.IsZero() {
		if err := r.files.at(r.lifetime, lookAfter, func() {}); err != nil {
			return err
		}
		r.renewing.Lock()
		if lookAfter = (time.Time{}); r.renewFiles() {
			lookAfter = time.Now()
		}
		r.renewing.Unlock()
	}
	r.mu.Lock()
	r.begin(a)
	r.last = nil
	r.mu.Unlock()
	run := r.history.StartRun(r.processes, r.config, r.timeout)
	r.mu.Lock()
	defer r.mu.Unlock()
	a.run = run
	return nil
}

// conclude decides whether a run is true of the files as they are after it. A run that was stopped has no build.
func (r *runner) conclude(a *attempt, build *watcher.Build) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a.concluded = true
	slices.Reverse(a.changes)
	var doubtful []writes.Doubtful
	if build != nil {
		alone := !slices.ContainsFunc(r.attempts, a.overlaps)
		doubtful, r.stops = r.ledger.Learn(writes.Run{
			Check: r.name, Changes: a.changes, Alone: alone, Awaited: a.wasAwaitedAt, Reads: r.reads,
		}), 0
	} else {
		doubtful = r.ledger.Unexplained(a.changes)
	}
	var paths []string
	r.pause = 0
	for _, d := range doubtful {
		paths = append(paths, d.Path)
		r.toRenew[d.Path] = renew.File{Change: d.Change, BuildEnd: a.end, Edited: r.ledger.Edited(d.Path)}
		if d.Repeated {
			r.pause = min(max(a.end.Sub(a.start), minPause), maxPause)
		}
	}
	switch {
	case build == nil, a.discarded:
	case len(paths) > 0:
		r.spoiltRuns, r.spoiltBy = r.spoiltRuns+1, paths
	case a.overtaken != "":
		r.spoiltRuns, r.spoiltBy = r.spoiltRuns+1, []string{a.overtaken}
	default:
		r.accept(build)
	}
}

func (r *runner) accept(build *watcher.Build) {
	run := soundRun{definition: r.definition, digest: r.digest(), build: build}
	if path := r.files.unreadable; path != "" {
		run.assumed = path + " cannot be read, so nothing is remembered, and an edit there during the run would not be seen."
	} else if len(r.unrenewed) > 0 {
		path := slices.Min(slices.Collect(maps.Keys(r.unrenewed)))
		run.assumed = path + " changed under a run, and its time was not renewed: " +
			"a tool that goes by times may have missed that. Save it again."
	}
	r.failedAgain = build.Run.ExitCode != 0 && r.failed && run.digest == r.lastDigest
	r.lastDigest, r.rerunning = run.digest, false
	r.last, r.spoiltRuns = &latestRun{soundRun: run}, 0
	r.failed, r.checkedAt = build.Run.ExitCode != 0, time.Now()
	if r.forget(r.definition, &run.digest); !r.failed && r.files.unreadable == "" {
		r.remember(run)
	}
}
