package checks

import (
	"fmt"
	"testing"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

func TestThePassThatWasUnusedLongestGoes(t *testing.T) {
	var p pool
	for digest := range uint64(maxPasses) {
		p.remember(soundRun{definition: "test", digest: digest})
	}
	p.recall("test", 0)
	p.remember(soundRun{definition: "test", digest: maxPasses})
	for digest, want := range map[uint64]bool{0: true, 1: false, 2: true, maxPasses: true} {
		if _, known := p.recall("test", digest); known != want {
			t.Errorf("digest %d is remembered: %v", digest, known)
		}
	}
	if _, known := p.recall("lint", 2); known {
		t.Error("one check got another's pass")
	}
}

func TestTheConversationThatWasIdleLongestGoes(t *testing.T) {
	var c conversations
	for n := range maxConversations {
		c.begin(fmt.Sprint(n), time.Now())
	}
	c.use("0")
	c.begin("one more", time.Now())
	if len(c.all) != maxConversations || c.find("0") < 0 || c.find("1") >= 0 {
		t.Errorf("%d conversations, with 0 at %d and 1 at %d", len(c.all), c.find("0"), c.find("1"))
	}
}

func TestARunThatIsGoingOnIsNeverForgotten(t *testing.T) {
	var p pool
	running := &attempt{}
	p.begin(running)
	for range maxAttempts {
		p.begin(&attempt{concluded: true})
	}
	if len(p.attempts) != maxAttempts || p.attempts[0] != running {
		t.Errorf("%d attempts; the running one is kept: %v", len(p.attempts), p.attempts[0] == running)
	}
}

func TestAForgottenWaitCountsAsNoWait(t *testing.T) {
	start := time.Now().Add(-time.Hour)
	a := attempt{awaited: []interval{{start, start.Add(time.Minute)}}}
	change := inputs.Change{Latest: start.Add(time.Second)}
	for waits := 1; waits <= maxAwaited+1; waits++ {
		if got := a.wasAwaitedAt(change); got != (waits <= maxAwaited) {
			t.Fatalf("after %d waits, the first counts: %v", waits, got)
		}
		a.addWaiter()
		a.dropWaiter()
	}
}

func TestBackgroundWorkPastTheLimitIsNotBegun(t *testing.T) {
	var p Project
	release := make(chan struct{})
	defer close(release)
	for range maxBackground + 1 {
		p.inBackground(func() { <-release })
	}
	if got := p.background.Load(); got != maxBackground {
		t.Errorf("%d are going on", got)
	}
}
