package watcher

import (
	"context"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/freshness"
)

// emptyRestart is how long a start line may stand alone before we take it that nothing runs.
const emptyRestart = 3 * time.Second

// A Question asks whether the files pass as they are now.
type Question struct {
	// Paths, if given, are the only inputs.
	Paths   []string
	Timeout time.Duration
	// Rerun has the rerun keys typed even if nothing has changed.
	Rerun bool
}

// Freshness says how an Answer's build stands to the files.
type Freshness string

// With Confirmed and Assumed the build's outcome is the verdict.
const (
	Confirmed Freshness = "confirmed"
	Assumed   Freshness = "assumed"
	Stale     Freshness = "stale"
	Pending   Freshness = "pending"
)

// An Answer is the result of Check.
type Answer struct {
	Freshness Freshness
	Build     *Build   // the newest finished one; nil if there is none
	Changed   []string // what a Stale or Pending build missed, newest first
	Hint      string
}

// A check is one call of Check.
type check struct {
	*Watcher
	Question
	facts   freshness.Facts
	session *session
	build   *Build
	preset  *markers.Preset
	habits  habits
	changed <-chan struct{}
}

// Check waits until it can say whether the newest build is true of the files on
// disk. It returns ErrExited if the command exited without any build.
func (w *Watcher) Check(ctx context.Context, question Question) (Answer, error) {
	c := &check{Watcher: w, Question: question}
	c.facts.CalledAt = time.Now()
	deadline := c.facts.CalledAt.Add(question.Timeout)
	timer := time.NewTimer(question.Timeout)
	defer timer.Stop()
	w.waiting.Add(1)
	defer w.waiting.Add(-1)
	w.catchUp()
	for lookAfter := c.facts.CalledAt; ; {
		if err := c.gather(ctx, lookAfter); err != nil {
			return Answer{}, err
		}
		decision := freshness.Decide(c.facts)
		switch {
		case decision.Action == freshness.Rerun:
			c.typeKeys()
			continue
		case decision.Action != freshness.Wait:
			if decision.Action != freshness.Confirmed && c.overtaken() {
				continue
			}
			return c.answer(ctx, decision)
		case !c.facts.Now.Before(deadline):
			return Answer{Freshness: Pending, Build: c.build, Changed: pathsOf(freshness.Missed(c.facts)), Hint: c.pendingHint()}, nil
		}
		wake := c.wakeTime(decision.Until, deadline)
		timer.Reset(time.Until(wake))
		select {
		case <-c.changed:
		case <-timer.C:
			lookAfter = wake
		case <-ctx.Done():
			return Answer{}, ctx.Err()
		}
	}
}

// catchUp takes in whatever the command has printed that we have not read yet.
func (w *Watcher) catchUp() {
	w.mu.Lock()
	child := w.session.child
	w.mu.Unlock()
	child.Drain()
}

// gather brings the facts up to date. The files are looked at after the build is
// chosen and after it has ended, so no edit can fall between the two.
func (c *check) gather(ctx context.Context, lookAfter time.Time) error {
	previous, first := c.build, c.session == nil
	f := &c.facts
	c.mu.Lock()
	s := c.Watcher.session
	c.session, c.build, c.preset, c.changed = s, s.newest, s.cutter.Preset(), c.Watcher.changed.next()
	f.Now, f.Exited, f.RerunAt, f.RerunOpen = time.Now(), s.exited(), s.rerunAt, s.rerunOpen
	f.Running = s.replaced || s.open != nil && !s.restartedForNothing(f.Now)
	firstTook, completeFrom := s.firstTook, s.completeFrom
	c.mu.Unlock()

	c.habits = c.habitsOf(c.preset, s.commands(c.build, first))
	h := c.habits
	f.Tool = freshness.Tool{
		Window: h.TriggerWindow, FollowUp: h.FollowUp, IndexAhead: h.IndexAhead, ListsLate: h.ListsLate, Takes: min(firstTook, defaultTriggerWindow),
		HasKeys: h.RerunKeys != "", DropsEdits: h.DropsEdits, IgnoresSameBytes: h.IgnoresSameBytes,
	}
	f.Build, f.FirstDue, f.WantsRerun = nil, c.firstDue(), c.Rerun
	since := s.startedAt
	if b := c.build; b != nil {
		f.Build = &freshness.Build{ReadsFrom: b.ReadsFrom, Start: b.Start, End: b.End, StartKnown: b.StartKnown, First: b.first, Rerun: b.rerun}
		if from := b.ReadsFrom.Add(-h.IndexAhead); from.Before(since) || !h.lagsBehind() {
			since = from
		}
		if c.preset.StartsSilently(false) && c.config.TriggerWindow == 0 {
			f.Window += b.End.Sub(b.Start) // the window has to hold a whole build
		}
		if b.End.After(lookAfter) {
			lookAfter = b.End
		}
	}
	if f.Running && !first && c.build == previous && (previous == nil || !previous.End.After(f.CalledAt)) {
		return nil // nothing on disk could change the decision to wait
	}
	err := c.lookAtFiles(ctx, since, lookAfter)
	f.WantsRerun = f.WantsRerun || c.passedTooLittle(completeFrom)
	return err
}

// passedTooLittle reports whether the build is a partial run that may have skipped a failure.
func (c *check) passedTooLittle(completeFrom time.Time) bool {
	dataChanged := c.habits.CachesModules && slices.ContainsFunc(c.facts.Changes, func(change inputs.Change) bool {
		return change.IsEdit() && change.Latest.After(completeFrom) && !inputs.IsModule(change.Path)
	})
	if c.build == nil || !c.habits.MissesDependents && !dataChanged {
		return false
	}
	analysis, err := c.build.Analyse()
	return err == nil && analysis.Partial && analysis.Outcome != markers.Failure
}

func (c *check) lookAtFiles(ctx context.Context, since, lookAfter time.Time) (err error) {
	h := c.habits
	c.facts.Changes, err = c.looker.look(ctx, inputs.Query{
		Paths: c.Paths, Since: since, Only: h.Inputs, Outputs: h.outputs, TypeScriptOutputs: h.EmitsTypeScript, NoteContents: filesToNote(h.Habits),
	}, lookAfter)
	if h.SkipsProse && len(c.Paths) == 0 && len(c.config.Inputs) == 0 {
		c.facts.Changes = slices.DeleteFunc(slices.Clone(c.facts.Changes), func(change inputs.Change) bool { return isProse(change.Path) })
	}
	return err
}

// firstDue is when a first build should have begun. Zero means that one may be running unseen.
func (c *check) firstDue() time.Time {
	switch {
	case c.habits.NoFirstBuild:
		return c.session.startedAt
	case c.preset == nil && c.config.TriggerWindow == 0 && c.config.RerunKeys == "":
		return time.Time{}
	case c.preset != nil && c.preset.StartsSilently(true) && c.habits.RerunKeys == "":
		return time.Time{}
	}
	return c.session.startedAt.Add(c.habits.TriggerWindow)
}

// overtaken reports whether a build began or ended while we looked at the files.
func (c *check) overtaken() bool {
	select {
	case <-c.changed:
		return true
	default:
		return false
	}
}

func (c *check) wakeTime(until, deadline time.Time) time.Time {
	if c.facts.Running && c.habits.EmptyRestarts {
		until = c.facts.Now.Add(emptyRestart / 4)
	}
	if until.IsZero() || deadline.Before(until) {
		return deadline
	}
	return until
}

// typeKeys types the rerun keys, unless another caller or the watcher got there first.
func (c *check) typeKeys() {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.session
	if s.rerunAt.Equal(c.facts.RerunAt) && s.newest == c.build && (s.open == nil || s.restartedForNothing(time.Now())) {
		s.rerunAt, s.rerunOpen = time.Now(), true
		s.child.Type([]byte(c.habits.RerunKeys))
	}
}

func (c *check) answer(ctx context.Context, decision freshness.Decision) (Answer, error) {
	if c.facts.Exited && c.build == nil {
		return Answer{}, ErrExited
	}
	answer := Answer{Freshness: Confirmed, Build: c.build}
	switch missed, err := c.overlooked(ctx, decision.Action != freshness.Stale); {
	case err != nil:
		return Answer{}, err
	case missed != nil:
		return Answer{Freshness: Stale, Build: c.build, Changed: []string{missed.path}, Hint: missed.hint}, nil
	case decision.Action == freshness.Stale, c.facts.Exited && c.session.cutShort:
		answer.Freshness, answer.Changed, answer.Hint = Stale, pathsOf(decision.Missed), c.staleHint(decision.Missed)
		return answer, nil
	case decision.Action == freshness.Assumed:
		answer.Freshness = Assumed
	}
	switch {
	case c.facts.Exited:
		answer.Hint = "The watcher has exited; no later edit will be built."
	case c.Rerun && !c.facts.HasKeys:
		answer.Hint = "Not rerun: this watcher has no keys (--rerun-keys)."
	case c.Rerun && c.facts.RerunOpen:
		answer.Hint = "Not rerun: the watcher ignored the rerun keys."
	}
	return answer, nil
}

func pathsOf(changes []inputs.Change) (paths []string) {
	listed := map[string]bool{}
	for _, change := range changes {
		if !listed[change.Path] {
			paths, listed[change.Path] = append(paths, change.Path), true
		}
	}
	return paths
}

// restartedForNothing reports whether the open build is a start line that nothing follows.
func (s *session) restartedForNothing(now time.Time) bool {
	return s.open.Preset.EmptyRestarts && !s.printed && now.Sub(s.open.Start) > emptyRestart
}

// commands lists the session's processes. Listing takes a millisecond or two, so it
// is done once per build, and only as a call arrives rather than before its answer.
func (s *session) commands(newest *Build, mayRefresh bool) [][]string {
	s.listing.Lock()
	defer s.listing.Unlock()
	if s.listedAt == nil || mayRefresh && s.listedAt != newest {
		s.listed, s.listedAt = s.child.Commands(), newest
	}
	return s.listed
}
