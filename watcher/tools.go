package watcher

import (
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/freshness"
	"marker-watch-mcp/watcher/verdict"
)

// joinTools assesses a command that may hold several tools. A failure of one stands at once; a pass needs all.
func joinTools(toolChecks []toolCheck, assessments []assessment) assessment {
	if toolChecks[0].label == "" {
		return assessments[0]
	}
	excuseUnconcerned(toolChecks, assessments)
	joined := slices.MinFunc(assessments, func(a, b assessment) int { return urgency(a) - urgency(b) })
	if joined.Action == freshness.Rerun {
		return assessments[0] // keys that the user named go to all the tools
	}
	for i, r := range assessments {
		switch {
		case joined.Action == freshness.Wait && r.Action == freshness.Wait && !r.Until.IsZero():
			if joined.Until.IsZero() || r.Until.Before(joined.Until) {
				joined.Until = r.Until
			}
		case isBelieved(joined) && isBelieved(r) && r.builds[0] != joined.builds[0]:
			joined.builds, joined.Action = slices.Concat(joined.builds, r.builds), max(joined.Action, r.Action)
		case joined.Action == freshness.Stale && len(joined.builds) == 0 && len(r.builds) == 0:
			joined.doubt = verdict.Doubt{Reason: verdict.OtherTool, Subject: toolChecks[i].label}
		}
	}
	// Until the tools have had time to start, there may be one that has printed nothing yet.
	allBegun := toolChecks[0].startedAt.Add(min(toolChecks[0].watch.TriggerWindow, defaultTriggerWindow))
	if joined.outcome == markers.Success && isBelieved(joined) && toolChecks[0].facts.Now.Before(allBegun) {
		joined.Decision = freshness.Decision{Action: freshness.Wait, Until: allBegun}
	}
	return joined
}

func isBelieved(r assessment) bool {
	return r.Action == freshness.Confirmed || r.Action == freshness.Assumed
}

// urgency is lowest for the assessment that speaks for all.
func urgency(r assessment) int {
	return slices.Index([]bool{
		isBelieved(r) && r.outcome == markers.Failure,
		r.doubt.NeedsRestart(),
		r.Action == freshness.Wait,
		r.Action == freshness.Rerun,
		r.Action == freshness.Stale,
		r.outcome != markers.Success,
		true,
	}, true)
}

// excuseUnconcerned lets a tool's last build stand after edits that it let pass and another tool
// built. A tool with state knows which files it reads, as each package's tsc does.
func excuseUnconcerned(toolChecks []toolCheck, assessments []assessment) {
	var builtFrom time.Time
	for _, t := range toolChecks {
		if t.newest != nil {
			builtFrom = later(builtFrom, t.newest.Start)
		}
	}
	for i, t := range toolChecks {
		r := &assessments[i]
		if r.doubt.Reason != verdict.NoBuild || t.newest == nil || t.watch.Follows == nil || t.watch.CanRun {
			continue
		}
		unconcerned := !slices.ContainsFunc(r.Missed, func(change inputs.Change) bool {
			return change.Earliest.After(builtFrom) || t.watch.DropsEdits && change.Earliest.Before(t.newest.End)
		})
		if review, err := t.newest.Review(); unconcerned && err == nil && !review.Partial {
			*r = assessment{Decision: freshness.Decision{Action: freshness.Assumed}, builds: r.builds, outcome: review.Outcome}
		}
	}
}
