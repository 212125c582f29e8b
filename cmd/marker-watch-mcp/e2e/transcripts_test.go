package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The cutter's own tests split the recordings in awkward pieces; this one runs the whole program.
func TestRecordingsWithNoFlags(t *testing.T) {
	t.Parallel()
	for _, path := range must(filepath.Glob(checkout + "/watcher/testdata/transcripts/*.jsonl")) {
		stem := strings.TrimSuffix(path, ".jsonl")
		t.Run(filepath.Base(stem), func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			a, w := p.withPuppet()
			want := decode[struct {
				Tool   string
				Builds []reply
			}](t, string(must(os.ReadFile(stem+".expected.json"))))
			for line := range strings.Lines(string(must(os.ReadFile(path)))) {
				event := decode[struct{ Out string }](t, line)
				if event.Out != "" {
					w.print(strings.ReplaceAll(event.Out, "/project", p.dir))
				} else if want.Tool == "node" {
					<-time.After(time.Second / 2) // only the pause parts one run's failures from the next run
				}
			}
			a.build(len(want.Builds))
			p.ok(w.Close())
			a.fault("EXITED", "await_build", `"afterVersion":%d`, len(want.Builds))
			equal(t, "preset", a.call("get_build_status", "").Preset, want.Tool)
			for i, build := range want.Builds {
				got := a.build(i + 1)
				if want.Tool == "markers" && build.Outcome == "success" {
					build.Outcome = "unknown" // bare markers show no success
				}
				equal(t, "outcome", got.Outcome, build.Outcome)
				equal(t, "diagnostics", len(got.Diagnostics), len(build.Diagnostics))
				for _, d := range build.Diagnostics {
					if !slices.ContainsFunc(got.Diagnostics, func(g diagnostic) bool {
						return g.File == d.File && g.Line == d.Line && g.Severity == d.Severity && strings.Contains(squeeze(g.Message+g.Code+g.Test), squeeze(d.Contains))
					}) {
						t.Errorf("build %d lacks %+v in %+v", i+1, d, got.Diagnostics)
					}
				}
			}
		})
	}
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
