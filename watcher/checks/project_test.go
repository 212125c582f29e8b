package checks

import (
	"fmt"
	"testing"
	"time"

	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/inputs"
)

func TestTheOldestRunIsForgotten(t *testing.T) {
	var c check
	for i := range uint64(maxValidRuns + 1) {
		c.remember(&run{key: key{env: i}})
	}
	if len(c.valid) != maxValidRuns || c.valid[0].key.env != 1 {
		t.Errorf("%d runs, from %d", len(c.valid), c.valid[0].key.env)
	}
}

func TestTheConversationThatWasIdleLongestGoes(t *testing.T) {
	c := newConversations()
	named := func(n int) Question { return Question{Conversation: fmt.Sprint(n)} }
	isFirst := func(n int) bool {
		_, isFirst := c.meet(named(n), "/", beginning{})
		return isFirst
	}
	for n := range maxConversations {
		isFirst(n)
	}
	isFirst(0)
	isFirst(maxConversations)
	if isFirst(0) || !isFirst(1) {
		t.Error("the one that asked again has gone, or the idle one has stayed")
	}
}

func TestQuestionsInTheBackgroundAndTheirWaitsAreBounded(t *testing.T) {
	p := Project{turns: newTurns(1)}
	first := inputs.Change{Latest: time.Now().Add(-time.Hour)}
	calledAt := first.Latest.Add(-time.Second)
	for asked := 1; asked <= maxWaits+1; asked++ {
		q := &inquiry{question: Question{Timeout: time.Second}, calledAt: calledAt, reply: make(chan reply, 1)}
		p.questions = append(p.questions, q)
		p.send(q, reply{})
		calledAt = time.Now()
		if got := p.wasAwaited(first); got != (asked <= maxWaits) {
			t.Fatalf("after %d waits, the first counts: %v", asked, got)
		}
	}
	if len(p.questions) != maxBackground {
		t.Errorf("%d are going on", len(p.questions))
	}
}

func TestAWatchersOldChangesCountAsUnknown(t *testing.T) {
	var w watch
	for range maxWatchedChanges + 1 {
		w.note(inputs.Change{})
	}
	if len(w.changes) > maxWatchedChanges || w.changes[0].Kind != inputs.Unknown {
		t.Errorf("%d changes, the first of kind %d", len(w.changes), w.changes[0].Kind)
	}
}

func TestEachReasonComesOnce(t *testing.T) {
	var c conversation
	var steps []discover.NotChecked
	for i := range maxReasons + 1 {
		steps = append(steps, discover.NotChecked{What: fmt.Sprint(i), Why: "?"})
	}
	for _, want := range []string{
		"0? 1? 2? 3? 4 ", "4? 0 1 2 3 ", "0 1 2 3 4 ",
	} {
		answer := Answer{NotChecked: steps}
		c.explainOnce(&answer)
		got := ""
		for _, step := range answer.NotChecked {
			got += step.What + step.Why + " "
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestJoinResults(t *testing.T) {
	for want, verdicts := range map[string][]Verdict{
		"failed":         {Passed, Pending, Failed, Stale, Unknown},
		"stale":          {Unknown, Pending, Stale},
		"pending":        {Unknown, Pending, Skipped},
		"unknown":        {Skipped, Skipped},
		"passed partial": {Skipped, Passed},
		"passed":         {Passed, Passed},
	} {
		var results []Result
		for _, verdict := range verdicts {
			results = append(results, Result{Verdict: verdict})
		}
		joined := joinResults(results, false)
		got := string(joined.Verdict)
		if joined.Partial {
			got += " partial"
		}
		if got != want {
			t.Errorf("%v: got %s, want %s", verdicts, got, want)
		}
	}
}
