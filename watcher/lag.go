package watcher

import (
	"time"

	"marker-watch-mcp/markers"
)

// Output is dated when we read it, and on a busy machine that can be long after it was written. An edit in between
// would seem to come before the build's start. So a session keeps noting when it last had all of the output.

const (
	catchUpInterval = 10 * time.Millisecond
	// usualLag is the most that is counted on a machine that keeps up.
	usualLag = 2 * catchUpInterval
)

// allowForLag moves a build's start back. An edit within the usual lag is too close to tell, and one within a
// longer lag counts as made under the build.
func allowForLag(span markers.Span, lag time.Duration) markers.Span {
	span.ReadsFrom = span.ReadsFrom.Add(-lag)
	span.Start = span.Start.Add(-max(0, lag-usualLag))
	return span
}

// keepCatchingUp returns when the command has ended.
func (s *session) keepCatchingUp() {
	ticker := time.NewTicker(catchUpInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.catchUp()
		case <-s.done:
			return
		}
	}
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

// lag is the longest that the output which was read last can have waited for that. Hold the lock.
func (s *session) lag() time.Duration { return max(0, s.lastOutput.Sub(s.caughtUpAt)) }
