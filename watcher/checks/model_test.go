package checks

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
)

// The model runs in steps of one millisecond. Unlike believe, it knows when each edit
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

type modelBuild struct {
	reads, startLine, end int
	rerun                 bool
}

type modelEdit struct {
	at      int
	watched bool
}

type world struct {
	*rand.Rand
	policy            policy
	debounce          int
	hasKeys, silent   bool
	now, due          int // due is when the next run begins, or 0
	edits             []modelEdit
	running, finished *modelBuild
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
		w.edits = append(w.edits, modelEdit{at: at, watched: w.IntN(12) > 0})
	}
	return w
}

func (w *world) step() {
	w.now++
	if slices.Contains(w.edits, modelEdit{w.now, true}) {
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
		w.running, w.keyed = &modelBuild{reads: w.now, startLine: line, end: line + 1 + w.IntN(1<<w.IntN(9)), rerun: w.keyed}, false
	}
}

func (w *world) typeKeys() {
	w.typedAt, w.rerunOpen, w.keyed = w.now, true, true
	if w.typings++; w.running == nil {
		w.due = w.now + 1
	}
}

// decide has the watcher judged by what a server could have observed by now.
func (w *world) decide(calledAt int) decision {
	behavior := markers.Behavior{DropsEdits: w.policy == drops}
	if w.hasKeys {
		behavior.RerunKeys = "a"
	}
	s := newScene().watched(behavior).unbuilt()
	f := s.watcher
	f.watch = &watch{}
	f.now = instant(w.now)
	f.calledAt = instant(calledAt)
	f.progress.renewals = maxRenewals // the model has no files to renew
	s.tool().Behavior.TriggerWindow = time.Second
	s.tool().KeysOpen = w.rerunOpen
	if w.running != nil && !w.silent && w.running.startLine <= w.now {
		s.tool().OpenSince = instant(w.running.startLine)
	}
	if w.typings > 0 {
		s.tool().KeysAt = instant(w.typedAt)
	}
	if r := w.finished; r != nil {
		build := s.built(float64(r.startLine)/1000, float64(r.end)/1000, markers.Success)
		build.ReadsFrom = instant(r.startLine - readAhead)
		build.AnswersKeys = r.rerun
		if w.silent {
			build.ReadsFrom = instant(0)
			build.Start = build.End
			build.StartKnown = false
		}
	}
	for i, e := range w.edits {
		if stamp := e.at / clockTick * clockTick; e.at <= w.now {
			f.changes = append(f.changes, inputs.Change{Path: fmt.Sprint(i), Earliest: instant(stamp), Latest: instant(min(stamp+clockTick, w.now))})
		}
	}
	return believe(f)
}

// missed lists the edits so far that the newest finished build did not read.
func (w *world) missed() []modelEdit {
	return slices.DeleteFunc(slices.Clone(w.edits), func(e modelEdit) bool { return e.at > w.now || e.at < w.finished.reads })
}

// ask makes one call at a random moment, before or after the last edit.
func (w *world) ask(t *testing.T) Freshness {
	calledAt := max(1, w.edits[len(w.edits)-1].at+w.IntN(3)*(w.IntN(500)-150))
	var waitsUntil time.Time
	for w.now < calledAt+20_000 {
		finished := w.finished
		w.step()
		if w.now < calledAt || (w.finished == finished && instant(w.now).Before(waitsUntil)) {
			continue
		}
		switch decided := w.decide(calledAt); decided.action {
		case wait:
			waitsUntil = decided.until
		case typeKeys:
			w.typeKeys()
		case answer:
			return decided.result.Freshness
		case doubt:
			return doubted
		}
	}
	t.Fatalf("no answer: %+v", w)
	return doubted
}

const doubted Freshness = "doubted"

func TestAModelOfEditsAndWatchers(t *testing.T) {
	answers := map[Freshness]int{}
	for seed := range uint64(2000) {
		w := newWorld(seed)
		action := w.ask(t)
		answers[action]++
		missed := w.missed()
		heard := w.policy != drops && !slices.ContainsFunc(w.edits, func(e modelEdit) bool { return !e.watched })
		var wrong string
		switch {
		case action == Confirmed && len(missed) > 0:
			wrong = "confirmed a build that missed an edit"
		case action == Assumed && !w.silent && slices.ContainsFunc(missed, func(e modelEdit) bool { return e.at > w.finished.startLine+clockTick }):
			wrong = "assumed what the clocks could order"
		case action == Assumed && heard && len(missed) > 0 && !w.silent:
			wrong = "did not wait for the build that followed"
		case action == doubted && heard:
			wrong = "gave up on a watcher that builds every edit"
		case action == doubted && w.hasKeys && w.typings == 0:
			wrong = "gave up without typing the keys"
		case w.typings > 1:
			wrong = "typed the keys twice"
		}
		if wrong != "" {
			t.Errorf("seed %d %s: build %+v in %+v", seed, wrong, *cmp.Or(w.finished, &modelBuild{}), *w)
		}
	}
	if min(answers[Confirmed], answers[Assumed], answers[doubted]) < 50 {
		t.Errorf("the model does not reach every answer: %v", answers)
	}
}
