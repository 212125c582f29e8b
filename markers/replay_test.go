package markers

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var transcripts = flag.String("transcripts", "../watcher/testdata/transcripts", "the folder of recordings to replay")

type recording struct {
	name   string
	reads  []read
	Tool   string
	Builds []struct{ Outcome Outcome }
}

type read struct {
	Seconds float64 `json:"t"`
	Out     string
}

func recordings(t testing.TB) (all []recording) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(*transcripts, "*.jsonl"))
	more, _ := filepath.Glob(filepath.Join(*transcripts, "outcomes", "*.jsonl"))
	if paths = append(paths, more...); len(paths) == 0 {
		t.Fatalf("no recordings in %s", *transcripts)
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".jsonl")
		r := recording{name: filepath.Base(stem)}
		if err := json.Unmarshal(readFile(t, stem+".expected.json"), &r); err != nil {
			t.Fatal(stem, err)
		}
		for line := range bytes.Lines(readFile(t, path)) {
			var next read
			if err := json.Unmarshal(line, &next); err != nil {
				t.Fatal(path, err)
			}
			if next.Out != "" {
				r.reads = append(r.reads, next)
			}
		}
		all = append(all, r)
	}
	return all
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func (r recording) outcomes() (outcomes []Outcome) {
	for _, b := range r.Builds {
		if r.Tool == markersPreset.Name {
			b.Outcome = Unknown // only diagnostics tell a failure between bare markers
		}
		outcomes = append(outcomes, b.Outcome)
	}
	return outcomes
}

func (r recording) atOnce() []read {
	var all strings.Builder
	for _, next := range r.reads {
		all.WriteString(next.Out)
	}
	return []read{{Out: all.String()}}
}

func replay(f *feed, reads []read, split func(string) []string) *feed {
	for _, next := range reads {
		f.wait(epoch.Add(time.Duration(next.Seconds * float64(time.Second))).Sub(f.clock))
		f.send(split(next.Out)...)
	}
	return f.wait(time.Minute)
}

func whole(text string) []string { return []string{text} }

var splits = map[string]func(string) []string{
	"whole":        whole,
	"by line":      func(text string) []string { return slices.Collect(strings.Lines(text)) },
	"two bytes":    func(text string) []string { return piecesOf(text, func() int { return 2 }) },
	"small random": func(text string) []string { return randomPieces(text, 1, 9) },
	"large random": func(text string) []string { return randomPieces(text, 2, 300) },
}

func TestRecordingsGiveTheirBuildsWithNoFlags(t *testing.T) {
	rules := newFeed(t, Config{}).rules
	for _, r := range recordings(t) {
		t.Run(r.name, func(t *testing.T) {
			for pace, reads := range map[string][]read{"recorded pace": r.reads, "at once": r.atOnce()} {
				// The recording terminal wrote CRLF; ours does not.
				for _, newline := range []string{"\r\n", "\n"} {
					var first []string
					for name, split := range splits {
						f := replay(feedFor(t, rules), reads, func(text string) []string {
							return split(strings.ReplaceAll(text, "\r\n", newline))
						})
						if first == nil {
							first = f.outputs()
						}
						f.wantOutputs(first...)
						f.wantOutcomes(r.outcomes()...)
						if preset := f.Preset(); preset == nil || preset.Name != r.Tool || f.Rival() != "" {
							t.Errorf("recognised %.1v with rival %q, want %s", preset, f.Rival(), r.Tool)
						}
						if t.Failed() {
							t.Fatalf("%s, %s, newline %q", pace, name, newline)
						}
					}
				}
			}
		})
	}
}

func TestRecordingsGiveTheirBuildsWithTheirPreset(t *testing.T) {
	for _, r := range recordings(t) {
		t.Run(r.name, func(t *testing.T) {
			replay(newFeed(t, Config{Preset: r.Tool}), r.reads, whole).wantOutcomes(r.outcomes()...)
		})
	}
}
