package freshness

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

// The model runs in steps of one millisecond. Unlike Decide, it knows when each edit
// really happened and when each build really read the files.

const (
	clockTick = 10 // file times are rounded down to this
	readAhead = 3  // the most by which a tool reads before its start line
)

type policy int

const (
	queues policy = iota
	restarts
	drops
	policies
)

type run struct {
	reads, startLine, end int
	rerun                 bool
}

type edit struct {
	at      int
	watched bool
}

type world struct {
	*rand.Rand
	policy            policy
	debounce          int
	hasKeys, silent   bool
	now, due          int // due is when the next run begins, or 0
	edits             []edit
	running, finished *run
	queued, keyed     bool
	typedAt, typings  int
	rerunOpen         bool
}

func instant(ms int) time.Time { return time.Unix(1e9, 0).Add(time.Duration(ms) * time.Millisecond) }

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), due: 1}
	w.policy, w.debounce = policy(w.IntN(int(policies))), w.IntN(3)*w.IntN(100)
	w.hasKeys, w.silent = w.IntN(2) == 0, w.IntN(5) == 0
	for at, count := 0, 1+w.IntN(5); count > 0; count-- {
		at += 1 + w.IntN(1<<w.IntN(10))
		w.edits = append(w.edits, edit{at: at, watched: w.IntN(12) > 0})
	}
	return w
}

func (w *world) step() {
	w.now++
	if slices.Contains(w.edits, edit{w.now, true}) {
		switch {
		case w.running == nil || w.policy == restarts:
			w.running, w.due = nil, w.now+1+w.debounce
		case w.policy == queues:
			w.queued = true
		}
	}
	if r := w.running; r != nil && r.end == w.now {
		w.finished, w.running, w.rerunOpen = r, nil, w.rerunOpen && r.startLine < w.typedAt
		if w.queued || w.keyed {
			w.due, w.queued = w.now+1+w.debounce, false
		}
	}
	if w.due == w.now {
		line := w.now + w.IntN(readAhead+1)
		w.running, w.keyed = &run{reads: w.now, startLine: line, end: line + 1 + w.IntN(1<<w.IntN(9)), rerun: w.keyed}, false
	}
}

func (w *world) typeKeys() {
	w.typedAt, w.rerunOpen, w.keyed = w.now, true, true
	if w.typings++; w.running == nil {
		w.due = w.now + 1
	}
}

// facts are what a server could have observed by now.
func (w *world) facts(calledAt int) Facts {
	f := Facts{
		Tool: Tool{Window: time.Second, FollowUp: 300 * time.Millisecond, HasKeys: w.hasKeys, DropsEdits: w.policy == drops},
		Now:  instant(w.now), CalledAt: instant(calledAt), RerunOpen: w.rerunOpen,
		Running: w.running != nil && !w.silent && w.running.startLine <= w.now,
	}
	if w.typings > 0 {
		f.RerunAt = instant(w.typedAt)
	}
	if r := w.finished; r != nil {
		f.Build = &Build{ReadsFrom: instant(r.startLine - readAhead), Start: instant(r.startLine), End: instant(r.end), StartKnown: true, Rerun: r.rerun}
		if w.silent {
			f.Build.ReadsFrom, f.Build.Start, f.Build.StartKnown = instant(0), instant(r.end), false
		}
	}
	for i, e := range w.edits {
		if stamp := e.at / clockTick * clockTick; e.at <= w.now {
			f.Changes = append(f.Changes, inputs.Change{Path: fmt.Sprint(i), Earliest: instant(stamp), Latest: instant(min(stamp+clockTick, w.now))})
		}
	}
	return f
}

// missed lists the edits so far that the newest finished build did not read.
func (w *world) missed() []edit {
	return slices.DeleteFunc(slices.Clone(w.edits), func(e edit) bool { return e.at > w.now || e.at < w.finished.reads })
}

// ask makes one call at a random moment, before or after the last edit.
func (w *world) ask(t *testing.T) Action {
	calledAt := max(1, w.edits[len(w.edits)-1].at+w.IntN(3)*(w.IntN(500)-150))
	for w.now < calledAt+20_000 {
		if w.step(); w.now < calledAt {
			continue
		}
		switch action := Decide(w.facts(calledAt)).Action; action {
		case Rerun:
			w.typeKeys()
		case Wait:
		default:
			return action
		}
	}
	t.Fatalf("no answer: %+v", w)
	return Wait
}

func TestAModelOfEditsAndWatchers(t *testing.T) {
	answers := map[Action]int{}
	for seed := range uint64(4000) {
		w := newWorld(seed)
		action := w.ask(t)
		answers[action]++
		missed := w.missed()
		heard := w.policy != drops && !slices.ContainsFunc(w.edits, func(e edit) bool { return !e.watched })
		var wrong string
		switch {
		case action == Confirmed && len(missed) > 0:
			wrong = "confirmed a build that missed an edit"
		case action == Assumed && !w.silent && slices.ContainsFunc(missed, func(e edit) bool { return e.at > w.finished.startLine+clockTick }):
			wrong = "assumed what the clocks could order"
		case action == Assumed && heard && len(missed) > 0 && !w.silent:
			wrong = "did not wait for the build that followed"
		case action == Stale && heard:
			wrong = "gave up on a watcher that builds every edit"
		case action == Stale && w.hasKeys && w.typings == 0:
			wrong = "gave up without typing the keys"
		case w.typings > 1:
			wrong = "typed the keys twice"
		}
		if wrong != "" {
			t.Errorf("seed %d %s: build %+v in %+v", seed, wrong, *cmp.Or(w.finished, &run{}), *w)
		}
	}
	if min(answers[Confirmed], answers[Assumed], answers[Stale]) < 100 {
		t.Errorf("the model does not reach every answer: %v", answers)
	}
}

func TestASilentToolIsGivenTimeForAWholeFurtherBuild(t *testing.T) {
	decision := Decide(Facts{
		Tool:    Tool{Window: 2 * time.Second, FollowUp: 300 * time.Millisecond, Takes: time.Second},
		Now:     instant(6000),
		Build:   &Build{ReadsFrom: instant(1000), Start: instant(6000), End: instant(6000)},
		Changes: []inputs.Change{{Earliest: instant(5900), Latest: instant(5910)}},
	})
	if decision.Action != Wait || !decision.Until.Equal(instant(7300)) {
		t.Errorf("%+v", decision)
	}
}

// The build follows an edit at 1,100 ms. Something came back just before that.
func TestAToolThatListsLateIsGivenTimeToSeeAMoveUndone(t *testing.T) {
	for name, c := range map[string]struct {
		undone inputs.Change
		want   Action
	}{
		"a folder":            {inputs.Change{Kind: inputs.Shuffled, Replaced: true}, Wait},
		"a scratch file":      {inputs.Change{Kind: inputs.Shuffled}, Confirmed},
		"a file":              {inputs.Change{Kind: inputs.Rewritten, Replaced: true}, Wait},
		"a file only written": {inputs.Change{Kind: inputs.Rewritten}, Confirmed},
	} {
		c.undone.SameAt, c.undone.Earliest, c.undone.Latest = instant(0), instant(990), instant(1000)
		decision := Decide(Facts{
			Tool:    Tool{Window: 2 * time.Second, FollowUp: 500 * time.Millisecond, ListsLate: time.Second},
			Now:     instant(1400),
			Build:   &Build{ReadsFrom: instant(1345), Start: instant(1350), End: instant(1400), StartKnown: true},
			Changes: []inputs.Change{{Earliest: instant(1090), Latest: instant(1100)}, c.undone},
		})
		if decision.Action != c.want || c.want == Wait && !decision.Until.Equal(instant(2600)) {
			t.Errorf("%s: %+v", name, decision)
		}
	}
}
