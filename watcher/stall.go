package watcher

import (
	"math"
	"slices"
	"time"

	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/freshness"
	"marker-watch-mcp/watcher/internal/renew"
	"marker-watch-mcp/watcher/verdict"
)

const (
	// stallPoll is how often a waiting call looks whether the watcher still works.
	stallPoll = time.Second
	// A run takes over from a watcher that has shown no build after unrecognisedWait, or printed
	// nothing within a build for silenceWait, if it is idle; if it is busy, after six times as long.
	unrecognisedWait, silenceWait = 5 * time.Second, 20 * time.Second
	// restlessWait is how long a call waits for a file that keeps changing.
	restlessWait = 3 * time.Second
	// After someRestarts of a build, a call looks for a scratch file that causes them, at first every
	// restartPoll. After maxRestarts it gives up without one.
	someRestarts, maxRestarts, restartPoll = 2, 5, 50 * time.Millisecond
)

// doubtIfStalled turns a wait that would not end into doubt.
func (c *inquiry) doubtIfStalled(wait assessment) assessment {
	doubted := func(reason verdict.Reason, subject string) assessment {
		h := c.toolChecks[0]
		missed := freshness.Decision{Missed: freshness.Missed(h.facts)}
		return h.doubted(missed, verdict.Doubt{Reason: reason, Subject: subject})
	}
	if path := restlessPath(c.changes, c.calledAt); path != "" && c.now.Sub(c.calledAt) > restlessWait {
		return doubted(verdict.Restless, path)
	}
	if restarts, last := c.restarts(); restarts >= someRestarts {
		switch long := last.Sub(c.calledAt) > restlessWait; {
		case long && c.rewritten != "":
			return doubted(verdict.Restless, c.rewritten)
		case long && restarts >= maxRestarts:
			return doubted(verdict.NeverEnds, "")
		}
		wait.Until = c.now.Add(max(restartPoll, c.now.Sub(last)/4))
	}
	// A call with a short limit looks when its time is up, or a caller that polls would never learn of a stall.
	if c.now.Sub(c.calledAt) < min(stallPoll, c.Timeout) || c.restarting {
		return wait
	}
	activity, quiet, patience := c.session.child.Activity(), c.now.Sub(c.startedAt), unrecognisedWait
	if c.running() {
		quiet, patience = c.now.Sub(c.lastOutput), max(silenceWait, 2*c.tools[0].firstTook)
	} else if c.newest() != nil {
		quiet = 0
	}
	switch {
	case activity.Suspended:
		return doubted(verdict.Suspended, "")
	case c.Run != nil && (quiet > patience && !activity.Busy || quiet > 6*patience):
		return doubted(verdict.Silent, "")
	}
	return wait
}

// restarts counts the builds that one tool has begun since the call, and left for the next with no
// end line. It also says when the last was left.
func (c *inquiry) restarts() (most int, last time.Time) {
	for _, t := range c.tools {
		since := c.calledAt
		if t.newest != nil {
			since = later(since, t.newest.End)
		}
		if left := t.periods[t.buildsBefore(since):]; len(left) > most && !t.overlapping {
			most, last = len(left), left[len(left)-1].end
		}
	}
	return most, last
}

// buildsSince counts the builds that every tool has begun and left since a time.
func (c *inquiry) buildsSince(at time.Time) int {
	fewest := math.MaxInt
	for _, t := range c.tools {
		fewest = min(fewest, (len(t.periods)-t.buildsBefore(at))/max(1, len(t.steps)))
	}
	return fewest
}

// restlessFile is restlessPath without the folders in which files came and went.
func restlessFile(changes []inputs.Change, calledAt time.Time) string {
	isFolder := func(change inputs.Change) bool { return change.Kind == inputs.Shuffled }
	return restlessPath(slices.DeleteFunc(slices.Clone(changes), isFolder), calledAt)
}

// restlessPath returns a path that has changed three times since a call began, or "".
func restlessPath(changes []inputs.Change, calledAt time.Time) string {
	counts := map[string]int{}
	for _, change := range changes {
		if change.Earliest.After(calledAt) && !renew.IsRenewal(change) {
			if counts[change.Path]++; counts[change.Path] == 3 {
				return change.Path
			}
		}
	}
	return ""
}
