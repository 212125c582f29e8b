package watcher

import (
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/freshness"
	"marker-watch-mcp/watcher/verdict"
)

// A toolCheck gathers the facts about one tool for one call, and has them decided.
type toolCheck struct {
	tool
	startedAt time.Time
	watch     verdict.Watch
	facts     freshness.Facts
}

// An assessment is what one tool's builds come to.
type assessment struct {
	freshness.Decision
	// doubt is set with the action Stale.
	doubt verdict.Doubt
	// builds are those that the assessment rests on. The first gives the outcome.
	builds  []*Build
	outcome markers.Outcome
}

func newToolCheck(t tool, habits markers.Habits, changes []inputs.Change, m sessionState, call call) toolCheck {
	h := toolCheck{tool: t, startedAt: call.startedAt}
	h.watch = verdict.Watch{
		Habits: habits, Changes: changes, CheckedAt: call.startedAt, CanRun: call.Run != nil,
		Exited: m.exit != nil, Contradicted: m.contradicted,
	}
	for _, build := range t.periods {
		h.watch.Starts = append(h.watch.Starts, build.start)
		h.watch.Periods = append(h.watch.Periods, verdict.Period{From: build.readsFrom, To: build.end})
	}
	if t.open != nil {
		h.watch.Starts = append(h.watch.Starts, t.open.Start)
	}
	if call.Run != nil && call.Run.CheckedAt.After(call.startedAt) {
		h.watch.CheckedAt = call.Run.CheckedAt
	}
	h.facts = freshness.Facts{
		Tool: freshness.Tool{
			Window: habits.TriggerWindow, FollowUp: habits.FollowUp, IndexAhead: habits.IndexAhead,
			ListsLate: habits.ListsLate, Takes: min(t.firstTook, defaultTriggerWindow),
			HasKeys: habits.RerunKeys != "", DropsEdits: habits.DropsEdits, IgnoresSameBytes: habits.IgnoresSameBytes,
		},
		Now: m.now, CalledAt: call.calledAt, Changes: changes, Running: t.running, Exited: m.exit != nil,
		RerunAt: t.rerunAt, RerunOpen: t.rerunOpen, WantsRerun: call.Rerun, FirstDue: h.firstDue(call),
	}
	if b := t.newest; b != nil {
		from := b // a script's steps are one build, which began with the first
		if b.Step != "" {
			from = t.steps.round()[0].build
		}
		h.facts.Build = &freshness.Build{
			ReadsFrom: from.ReadsFrom, Start: from.Start, End: b.End,
			StartKnown: from.StartKnown, First: from.first, Rerun: from.rerun,
		}
		if t.preset.StartsSilently(false) && call.settings.TriggerWindow == 0 {
			h.facts.Window += b.End.Sub(b.Start) // the window has to hold a whole build
		}
	}
	return h
}

// firstDue is when a first build should have begun. Zero means that one may be running unseen, or is sure to come.
func (t toolCheck) firstDue(call call) time.Time {
	switch preset := t.preset; {
	case t.watch.NoFirstBuild:
		return call.startedAt
	case preset == nil && t.label != "":
	case call.Run != nil, preset != nil && t.watch.Follows != nil:
		return time.Time{}
	case preset == nil && call.settings.TriggerWindow == 0 && call.settings.RerunKeys == "":
		return time.Time{}
	case preset != nil && preset.StartsSilently(true) && t.watch.RerunKeys == "":
		return time.Time{}
	}
	return call.startedAt.Add(t.watch.TriggerWindow)
}

func (t toolCheck) assess() (assessment, error) {
	buildFacts, err := t.readBuilds()
	if err != nil {
		return assessment{}, err
	}
	// With no run, a whole build of a test runner does as well.
	afresh := t.watch
	if afresh.CheckedAt = later(afresh.CheckedAt, buildFacts.wholeAt); !t.watch.CanRun {
		t.watch = afresh
	}
	doubt := verdict.OfWatcher(t.watch)
	keysMayHelp := doubt.Reason == verdict.NotFollowed && !t.watch.CanRun
	if doubt.Reason != verdict.NoDoubt && !keysMayHelp {
		return t.doubted(freshness.Decision{Missed: freshness.Missed(t.facts)}, doubt), nil
	}
	if doubt.Reason == verdict.NoDoubt && t.newest != nil {
		doubt = verdict.OfBuild(afresh, buildFacts.Build)
	}
	t.facts.WantsRerun = t.facts.WantsRerun || doubt.Reason != verdict.NoDoubt
	decision := freshness.Decide(t.facts)
	covered := len(freshness.Missed(t.facts)) == 0 && t.newest != nil
	switch {
	case decision.Action == freshness.Wait, decision.Action == freshness.Rerun && !t.watch.CanRun:
		return assessment{Decision: decision}, nil
	case t.cutShort:
		return t.doubted(decision, verdict.Doubt{Reason: verdict.Exited}), nil
	case decision.Action == freshness.Stale, !covered:
		return t.doubted(freshness.Decision{Missed: freshness.Missed(t.facts)}, verdict.Doubt{Reason: verdict.NoBuild}), nil
	case doubt.Reason != verdict.NoDoubt:
		return t.doubted(decision, doubt), nil
	}
	return t.withSteps(assessment{Decision: decision, builds: []*Build{t.newest}, outcome: buildFacts.Outcome})
}

func (t toolCheck) doubted(decision freshness.Decision, doubt verdict.Doubt) assessment {
	decision.Action = freshness.Stale
	r := assessment{Decision: decision, doubt: doubt}
	if t.newest != nil {
		r.builds = []*Build{t.newest}
	}
	return r
}

// buildFacts are what the newest build and those before it say.
type buildFacts struct {
	verdict.Build
	// wholeAt is when the last build began that ran everything, if it is still kept.
	wholeAt time.Time
}

func (t toolCheck) readBuilds() (p buildFacts, err error) {
	b := t.newest
	// Reading a long build takes time, which is wasted if it is about to be replaced.
	if b == nil || t.watch.Follows == nil && len(freshness.Missed(t.facts)) > 0 {
		return p, nil
	}
	review, err := b.Review()
	if err != nil {
		return p, err
	}
	p.Outcome, p.Partial, p.Interrupts = review.Outcome, review.Partial, b.Interrupts
	p.Unaccounted = !t.watch.CanRun && (review.unexplained || slices.ContainsFunc(review.Carried, isError))
	if t.watch.CanRun && t.watch.Follows != nil {
		p.BlamesMissingFile = slices.ContainsFunc(review.Findings, t.blamesMissingFile)
	}
	if !p.Partial {
		p.wholeAt, p.Flipped = b.ReadsFrom, t.watch.CanRun && t.flipped(b)
		return p, nil
	}
	for partial := true; partial && b.ReadsFrom.After(t.watch.CheckedAt); {
		var kept bool
		var analysis *Analysis
		if b, kept = b.store.Get(b.previous); kept {
			analysis, _ = b.Analyse()
		}
		if analysis == nil {
			p.FailedBefore = true
			break
		}
		if partial = analysis.Partial; !partial {
			p.wholeAt = b.ReadsFrom
		}
		p.FailedBefore = p.FailedBefore || analysis.Outcome != markers.Success && b.End.After(t.watch.CheckedAt)
	}
	return p, nil
}

func (t toolCheck) blamesMissingFile(f Finding) bool {
	hasNoPlace := f.File == "" && f.Test == ""
	notFound := slices.Contains(t.watch.Follows.NotFoundCodes, f.Code)
	return isError(f) && (hasNoPlace || notFound || !t.newest.hasFile(f.File))
}

func (t toolCheck) flipped(b *Build) bool {
	previous, kept := b.store.Get(b.previous)
	if !kept || b.first || len(t.watch.Changes) > 0 && t.watch.Changes[0].Latest.After(previous.ReadsFrom) {
		return false
	}
	analysis, err := previous.Analyse()
	return err != nil || analysis.Outcome == markers.Failure
}

// withSteps widens the assessment on a script's last step to all its steps, and waits for what is still to come.
func (t toolCheck) withSteps(r assessment) (assessment, error) {
	for _, s := range slices.Backward(t.steps) {
		if s.build == t.newest {
			continue
		}
		review, err := s.build.Review()
		if err != nil {
			return r, err
		}
		current := !s.build.Start.Before(t.facts.Build.Start) || len(t.watch.Changes) == 0 ||
			t.watch.Changes[0].Latest.Before(s.build.ReadsFrom)
		switch passed := review.Outcome == markers.Success; {
		case current && !passed && r.outcome != markers.Failure:
			r.builds, r.outcome = slices.Insert(r.builds, 0, s.build), review.Outcome
		case current:
			r.builds = append(r.builds, s.build)
		case !passed && r.outcome == markers.Success && !t.facts.Now.Before(t.settledAt()):
			return t.doubted(r.Decision, verdict.Doubt{Reason: verdict.OtherTool, Subject: "an earlier step"}), nil
		}
	}
	if until := t.settledAt(); r.outcome == markers.Success && !t.facts.Exited {
		switch {
		case t.overlapping, t.runsFurtherStep(r.builds):
			r.Decision = freshness.Decision{Action: freshness.Wait}
		case t.facts.Now.Before(until):
			r.Decision = freshness.Decision{Action: freshness.Wait, Until: until}
		}
	}
	return r, nil
}

func (t toolCheck) runsFurtherStep(done []*Build) bool {
	return t.open != nil && !slices.ContainsFunc(done, func(b *Build) bool { return b.Step == t.open.Step })
}

// settledAt is when neither a late error nor a further step is to be expected after the newest build.
func (t toolCheck) settledAt() time.Time {
	if t.newest.Step != "" {
		return t.newest.End.Add(t.steps.wait(t.watch.FollowUp))
	}
	return t.newest.End.Add(t.watch.Settles)
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
