package watcher

import (
	"time"

	"marker-watch-mcp/markers"
)

// Output is dated when we read it, and on a busy machine that can be long after it was written. An edit in between
// would seem to come before the build's start. So a session keeps noting when it last had all of the output.

const (
	// A session catches up at busyInterval until it has had no output for restAfter, and then at restInterval.
	busyInterval = 10 * time.Millisecond
	restInterval = 200 * time.Millisecond
	restAfter    = 5 * time.Minute
	// timerSlack is how late a timer may fire on a machine that keeps up.
	timerSlack = 10 * time.Millisecond
)

// A lag is how long output may have waited to be read.
type lag struct {
	most time.Duration
	// overdue is the part for which we were held up.
	overdue time.Duration
}

// applyTo moves a build's start back. An edit within the lag is too close to tell, so a further build is awaited.
// A tool without state may go by its products' times, so an edit while we were held up counts as made under its build.
func (l lag) applyTo(span markers.Span) markers.Span {
	span.ReadsFrom = span.ReadsFrom.Add(-l.most)
	if span.Preset.Behavior.Memory == nil {
		span.Start = span.Start.Add(-l.overdue)
	}
	return span
}

// keepCatchingUp returns when the command has ended.
func (s *session) keepCatchingUp() {
	timer := time.NewTimer(busyInterval)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
			s.catchUp()
			timer.Reset(s.chooseInterval())
		case <-s.done:
			return
		}
	}
}

func (s *session) chooseInterval() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interval = busyInterval
	if time.Since(s.lastOutput) > restAfter && time.Since(s.startedAt) > restAfter {
		s.interval = restInterval
	}
	return s.interval
}

// catchUp takes in what the command has printed so far.
func (s *session) catchUp() {
	began := time.Now()
	s.child.Drain()
	s.mu.Lock()
	defer s.mu.Unlock()
	if began.After(s.caughtUpAt) {
		s.caughtUpAt = began
	}
}

// lastLag is that of the output which was read last. Hold the lock.
func (s *session) lastLag() lag {
	most := max(0, s.lastOutput.Sub(s.caughtUpAt))
	return lag{most: most, overdue: max(0, most-s.interval-timerSlack)}
}
