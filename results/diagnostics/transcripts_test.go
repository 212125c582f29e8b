package diagnostics

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"marker-watch-mcp/markers"
)

// builds collects the output of each finished build, as a server does.
type builds struct {
	finished []string
	pending  string
	trailing bool
}

func (b *builds) Output(p []byte) {
	if b.trailing {
		b.finished[len(b.finished)-1] += string(p)
	} else {
		b.pending += string(p)
	}
}

func (b *builds) Begin(_ markers.Span, keepPrior bool) {
	if b.trailing = false; !keepPrior {
		b.pending = ""
	}
}

func (b *builds) Finish(span markers.Span) {
	b.finished, b.pending, b.trailing = append(b.finished, b.pending), "", span.Trails
}

func cutRecording(t *testing.T, path string) []string {
	rules, err := markers.Compile(markers.Config{})
	if err != nil {
		t.Fatal(err)
	}
	var sink builds
	start := time.Unix(1e9, 0)
	cutter := rules.NewCutter(&sink, start)
	advance := func(now time.Time) {
		if due := cutter.Deadline(); !due.IsZero() && due.Before(now) {
			cutter.Silence(due)
		}
	}
	for l := range strings.Lines(readFile(t, path)) {
		var read struct {
			T   float64
			Out string
		}
		if err := json.Unmarshal([]byte(l), &read); err != nil {
			t.Fatal(err)
		}
		now := start.Add(time.Duration(read.T * float64(time.Second)))
		advance(now)
		cutter.Write([]byte(read.Out), now)
	}
	advance(start.Add(time.Hour))
	return sink.finished
}

type expectedBuild struct {
	Outcome     string
	Diagnostics []struct {
		File, Contains string
		Line           int
		Severity       Severity
	}
}

func TestWatcherRecordingsGiveTheirDiagnostics(t *testing.T) {
	for _, path := range glob(t, "../../watcher/testdata/transcripts/*.jsonl") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var expected struct{ Builds []expectedBuild }
			if err := json.Unmarshal([]byte(readFile(t, strings.TrimSuffix(path, "jsonl")+"expected.json")), &expected); err != nil {
				t.Fatal(err)
			}
			outputs := cutRecording(t, path)
			if len(outputs) != len(expected.Builds) {
				t.Fatalf("%d builds, want %d", len(outputs), len(expected.Builds))
			}
			for i, want := range expected.Builds {
				// Without the hint that a build passed, it must still show no error.
				want.check(t, i+1, find(markers.Render([]byte(outputs[i]))).Report(false))
			}
		})
	}
}

func (want expectedBuild) check(t *testing.T, version int, got Report) {
	if got.Failed != (want.Outcome == "failure") || len(got.Diagnostics) != len(want.Diagnostics) {
		t.Errorf("build %d: failed=%t with %q, want %+v", version, got.Failed, describeAll(got), want)
	}
	for _, w := range want.Diagnostics {
		if !slices.ContainsFunc(got.Diagnostics, func(d Diagnostic) bool {
			return d.File == w.File && d.Line == w.Line && d.Severity == w.Severity && strings.Contains(d.Message, w.Contains)
		}) {
			t.Errorf("build %d: %+v is not in %q", version, w, describeAll(got))
		}
	}
}
