package watcher

import (
	"testing"
	"time"

	"marker-watch-mcp/markers"
)

func TestBeingHeldUpMovesOnlyTheStartOfAToolWithoutState(t *testing.T) {
	now := time.Now()
	heldUp := lag{most: time.Second, overdue: time.Second / 2}
	for memory, want := range map[*markers.Memory]time.Duration{nil: heldUp.overdue, {}: 0} {
		preset := &markers.Preset{Behavior: markers.Behavior{Memory: memory}}
		got := heldUp.applyTo(markers.Span{Preset: preset, Start: now, ReadsFrom: now})
		if now.Sub(got.Start) != want || now.Sub(got.ReadsFrom) != heldUp.most {
			t.Errorf("with the memory %v: got %+v", memory, got)
		}
	}
}

func TestOnlyALagPastTheIntervalIsOverdue(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct{ quietFor, waited, overdue time.Duration }{
		"on time":          {time.Second, 8 * ms, 0},
		"held up":          {time.Second, 150 * ms, 130 * ms},
		"on time, at rest": {time.Hour, 150 * ms, 0},
		"held up, at rest": {time.Hour, time.Second, 790 * ms},
	} {
		now := time.Now()
		s := &session{lastOutput: now.Add(-c.quietFor), caughtUpAt: now.Add(-c.waited)}
		s.chooseInterval()
		s.lastOutput = now
		if got, want := s.lastLag(), (lag{most: c.waited, overdue: c.overdue}); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
