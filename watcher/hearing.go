package watcher

import (
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/freshness"
	"marker-watch-mcp/watcher/verdict"
)

// A hearing gathers the facts about one tool for one call, and has them decided.
type hearing struct {
	tool
	startedAt time.Time
	watch     verdict.Watch
	facts     freshness.Facts
}

// A ruling is what one tool's builds come to.
type ruling struct {
	freshness.Decision
	// doubt is set with the action Stale.
	doubt verdict.Doubt
	// builds are those that the ruling rests on. The first gives the outcome.
	builds  []*Build
	outcome markers.Outcome
}

func newHearing(t tool, habits markers.Habits, changes []inputs.Change, m moment, call call) hearing {
	h := hearing{tool: t, startedAt: call.startedAt}
	h.watch = verdict.Watch{
		Habits: habits, Changes: changes, CheckedAt: call.startedAt, CanRun: call.Run != nil,
		Exited: m.exit != nil, Contradicted: m.contradicted,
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
func (h hearing) firstDue(call call) time.Time {
	switch preset := h.preset; {
	case h.watch.NoFirstBuild:
		return call.startedAt
	case preset == nil && h.label != "":
	case call.Run != nil, preset != nil && h.watch.Follows != nil:
		return time.Time{}
	case preset == nil && call.settings.TriggerWindow == 0 && call.settings.RerunKeys == "":
		return time.Time{}
	case preset != nil && preset.StartsSilently(true) && h.watch.RerunKeys == "":
		return time.Time{}
	}
	return call.startedAt.Add(h.watch.TriggerWindow)
}

func (h hearing) rule() (ruling, error) {
	past, err := h.readPast()
	if err != nil {
		return ruling{}, err
	}
	// With no run, a whole build of a test runner does as well.
	afresh := h.watch
	if afresh.CheckedAt = later(afresh.CheckedAt, past.wholeAt); !h.watch.CanRun {
		h.watch = afresh
	}
	doubt := verdict.OfWatcher(h.watch)
	keysMayHelp := doubt.Reason == verdict.NotFollowed && !h.watch.CanRun
	if doubt.Reason != verdict.NoDoubt && !keysMayHelp {
		return h.doubted(freshness.Decision{Missed: freshness.Missed(h.facts)}, doubt), nil
	}
	if doubt.Reason == verdict.NoDoubt && h.newest != nil {
		doubt = verdict.OfBuild(afresh, past.Build)
	}
	h.facts.WantsRerun = h.facts.WantsRerun || doubt.Reason != verdict.NoDoubt
	decision := freshness.Decide(h.facts)
	covered := len(freshness.Missed(h.facts)) == 0 && h.newest != nil
	switch {
	case decision.Action == freshness.Wait, decision.Action == freshness.Rerun && !h.watch.CanRun:
		return ruling{Decision: decision}, nil
	case h.cutShort:
		return h.doubted(decision, verdict.Doubt{Reason: verdict.Exited}), nil
	case decision.Action == freshness.Stale, !covered:
		return h.doubted(freshness.Decision{Missed: freshness.Missed(h.facts)}, verdict.Doubt{Reason: verdict.NoBuild}), nil
	case doubt.Reason != verdict.NoDoubt:
		return h.doubted(decision, doubt), nil
	}
	return h.withSteps(ruling{Decision: decision, builds: []*Build{h.newest}, outcome: past.Outcome})
}

func (h hearing) doubted(decision freshness.Decision, doubt verdict.Doubt) ruling {
	decision.Action = freshness.Stale
	r := ruling{Decision: decision, doubt: doubt}
	if h.newest != nil {
		r.builds = []*Build{h.newest}
	}
	return r
}

// past is what the newest build and those before it say.
type past struct {
	verdict.Build
	// wholeAt is when the last build began that ran everything, if it is still kept.
	wholeAt time.Time
}

func (h hearing) readPast() (p past, err error) {
	b := h.newest
	// Reading a long build takes time, which is wasted if it is about to be replaced.
	if b == nil || h.watch.Follows == nil && len(freshness.Missed(h.facts)) > 0 {
		return p, nil
	}
	review, err := b.Review()
	if err != nil {
		return p, err
	}
	p.Outcome, p.Partial, p.Interrupts = review.Outcome, review.Partial, b.Interrupts
	p.Unaccounted = !h.watch.CanRun && (review.unexplained || slices.ContainsFunc(review.Carried, isError))
	p.BlamesMissingFile = h.watch.CanRun && h.watch.Follows != nil && slices.ContainsFunc(review.Findings, func(f Finding) bool {
		return isError(f) && f.File != "" && !b.hasFile(f.File)
	})
	if !p.Partial {
		p.wholeAt, p.Flipped = b.ReadsFrom, h.watch.CanRun && h.flipped(b)
		return p, nil
	}
	for _, build := range h.periods {
		p.Starts = append(p.Starts, build.start)
	}
	for partial := true; partial && b.ReadsFrom.After(h.watch.CheckedAt); {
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
		p.FailedBefore = p.FailedBefore || analysis.Outcome != markers.Success && b.End.After(h.watch.CheckedAt)
	}
	return p, nil
}

func (h hearing) flipped(b *Build) bool {
	previous, kept := b.store.Get(b.previous)
	if !kept || b.first || len(h.watch.Changes) > 0 && h.watch.Changes[0].Latest.After(previous.ReadsFrom) {
		return false
	}
	analysis, err := previous.Analyse()
	return err != nil || analysis.Outcome == markers.Failure
}

// withSteps widens the ruling on a script's last step to all its steps, and waits for what is still to come.
func (h hearing) withSteps(r ruling) (ruling, error) {
	for _, s := range slices.Backward(h.steps) {
		if s.build == h.newest {
			continue
		}
		review, err := s.build.Review()
		if err != nil {
			return r, err
		}
		current := !s.build.Start.Before(h.facts.Build.Start) || len(h.watch.Changes) == 0 ||
			h.watch.Changes[0].Latest.Before(s.build.ReadsFrom)
		switch passed := review.Outcome == markers.Success; {
		case current && !passed && r.outcome != markers.Failure:
			r.builds, r.outcome = slices.Insert(r.builds, 0, s.build), review.Outcome
		case current:
			r.builds = append(r.builds, s.build)
		case !passed && r.outcome == markers.Success && !h.facts.Now.Before(h.settledAt()):
			return h.doubted(r.Decision, verdict.Doubt{Reason: verdict.OtherTool, Subject: "an earlier step"}), nil
		}
	}
	if until := h.settledAt(); r.outcome == markers.Success && !h.facts.Exited {
		switch {
		case h.overlapping, h.runsFurtherStep(r.builds):
			r.Decision = freshness.Decision{Action: freshness.Wait}
		case h.facts.Now.Before(until):
			r.Decision = freshness.Decision{Action: freshness.Wait, Until: until}
		}
	}
	return r, nil
}

func (h hearing) runsFurtherStep(done []*Build) bool {
	return h.open != nil && !slices.ContainsFunc(done, func(b *Build) bool { return b.Step == h.open.Step })
}

// settledAt is when neither a late error nor a further step is to be expected after the newest build.
func (h hearing) settledAt() time.Time {
	if h.newest.Step != "" {
		return h.newest.End.Add(h.steps.wait(h.watch.FollowUp))
	}
	return h.newest.End.Add(h.watch.Settles)
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
