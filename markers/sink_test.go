package markers

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var epoch = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

type build struct {
	Span
	output []byte
}

func (b *build) judge() *Judge {
	judge := b.NewJudge()
	for line := range strings.Lines(Render(b.output)) {
		judge.Line([]byte(strings.TrimSuffix(line, "\n")))
	}
	return judge
}

// outcome is what the markers alone say, with no diagnostics to weigh.
func (b *build) outcome() Outcome { return b.judge().Outcome(false, true) }

// A feed drives a Cutter on a made-up clock, and collects its builds as a server does.
type feed struct {
	*Cutter
	t        testing.TB
	clock    time.Time
	builds   []*build
	segment  []byte
	all      []byte // everything passed on, inside a build or not
	trailing *build
	running  bool
}

func newFeed(t testing.TB, config Config) *feed {
	t.Helper()
	rules, err := Compile(config)
	if err != nil {
		t.Fatal(err)
	}
	return feedFor(t, rules)
}

func feedFor(t testing.TB, rules *Rules) *feed {
	f := &feed{t: t, clock: epoch}
	f.Cutter = rules.NewCutter(f, epoch)
	return f
}

func (f *feed) Output(p []byte) {
	f.all = append(f.all, p...)
	if f.trailing != nil {
		f.trailing.output = append(f.trailing.output, p...)
	} else {
		f.segment = append(f.segment, p...)
	}
}

func (f *feed) Begin(_ Span, keepPrior bool) {
	if f.trailing, f.running = nil, true; !keepPrior {
		f.segment = nil
	}
}

func (f *feed) Finish(span Span) {
	if !f.running {
		f.t.Error("Finish without Begin")
	}
	finished := &build{span, f.segment}
	f.builds, f.segment, f.running = append(f.builds, finished), nil, false
	if span.Trails {
		f.trailing = finished
	}
}

// send overwrites each piece afterwards, to expose a slice that was kept.
func (f *feed) send(pieces ...string) *feed {
	for _, piece := range pieces {
		p := []byte(piece)
		f.Write(p, f.clock)
		copy(p, bytes.Repeat([]byte{'#'}, len(p)))
	}
	return f
}

func (f *feed) wait(silence time.Duration) *feed {
	f.clock = f.clock.Add(silence)
	for due := f.Deadline(); !due.IsZero() && !due.After(f.clock); due = f.Deadline() {
		if f.Silence(due); f.Deadline().Equal(due) {
			f.t.Fatal("a silence left its deadline standing")
		}
	}
	return f
}

func (f *feed) outputs() (outputs []string) {
	for _, b := range f.builds {
		outputs = append(outputs, string(b.output))
	}
	return outputs
}

func (f *feed) outcomes() (outcomes []Outcome) {
	for _, b := range f.builds {
		outcomes = append(outcomes, b.outcome())
	}
	return outcomes
}

func (f *feed) wantOutputs(want ...string) {
	f.t.Helper()
	if got := f.outputs(); !slices.Equal(got, want) {
		f.t.Errorf("builds = %.300q, want %.300q", got, want)
	}
}

func (f *feed) wantOutcomes(want ...Outcome) {
	f.t.Helper()
	if got := f.outcomes(); !slices.Equal(got, want) {
		f.t.Errorf("outcomes = %v, want %v", got, want)
	}
}

func piecesOf(text string, size func() int) (pieces []string) {
	for text != "" {
		length := min(size(), len(text))
		pieces, text = append(pieces, text[:length]), text[length:]
	}
	return pieces
}

func randomPieces(text string, seed uint64, largest int) []string {
	random := rand.New(rand.NewPCG(seed, 1))
	return piecesOf(text, func() int { return 1 + random.IntN(largest) })
}
