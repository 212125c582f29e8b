package watcher

import (
	"fmt"
	"testing"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/inputs"
)

func second(n float64) time.Time {
	return time.Unix(1000, 0).Add(time.Duration(n * float64(time.Second)))
}

func changeAt(kind inputs.Kind, path string, at float64) inputs.Change {
	return inputs.Change{Kind: kind, Path: path, Earliest: second(at), Latest: second(at), ModTime: second(at)}
}

// twoBuilds ran from 1.1 to 1.5, and from 5 to 6.
var twoBuilds = tool{recorded: recorded{periods: []period{{second(1.1), second(1.1), second(1.5)}, {second(5), second(5), second(6)}}}}

func TestWhichFilesAreRenewed(t *testing.T) {
	for want, changes := range map[string][]inputs.Change{
		"[a.c] ":     {changeAt(inputs.Modified, "b.c", 4), changeAt(inputs.Modified, "a.c", 1.3)},
		"[] ":        {changeAt(inputs.Modified, "a.c", 4), changeAt(inputs.Modified, "a.c", 1.3)},
		"[calc.py] ": {changeAt(inputs.Modified, "calc.py", 1.8), changeAt(inputs.Modified, "a.c", 1.8)},
		"[b.c] a.c":  {changeAt(inputs.Modified, "b.c", 6.1), changeAt(inputs.Removed, "a.c", 5.5)},
	} {
		files, removed := twoBuilds.toRenew(changes, true)
		var paths []string
		for _, f := range files {
			paths = append(paths, f.Path)
		}
		if got := fmt.Sprint(paths, " ", removed); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatABuildWroteIsNoChange(t *testing.T) {
	output := func(path string, at float64) inputs.Change {
		change := changeAt(inputs.Modified, path, at)
		change.LikelyOutput = true
		return change
	}
	kept := twoBuilds.withoutOwnWrites(t.TempDir(), []inputs.Change{
		output("dist/edited.js", 7), output("coverage/once.go", 5.6), output("gen/twice.go", 5.5), changeAt(inputs.Shuffled, "scratch", 5.4),
		output("dist/a.js", 5.3), output("gen/twice.go", 1.3), changeAt(inputs.Shuffled, "scratch", 1.2),
	})
	if got := fmt.Sprint(pathsOf(kept), len(kept)); got != "[dist/edited.js coverage/once.go gen/twice.go scratch] 4" {
		t.Error(got)
	}
}

func TestTheStepsOfOneRound(t *testing.T) {
	var all steps
	for version, c := range []struct {
		step  string
		start float64
		round int
	}{{"lint", 0, 1}, {"test", 1.1, 2}, {"lint", 2.2, 1}, {"test", 6, 2}, {"other", 20, 1}} {
		all, _ = all.with(&Build{Version: version + 1, Span: markers.Span{Step: c.step, Start: second(c.start), End: second(c.start + 1)}})
		if got := len(all.round()); got != c.round {
			t.Errorf("after %+v: %d steps", c, got)
		}
	}
}

func TestAChecksNewestBuildOutlivesOthers(t *testing.T) {
	history := NewHistory(2, "")
	for _, check := range []string{"quiet", "busy", "busy", "busy"} {
		open := &OpenBuild{Check: check, Output: results.NewOutput(markers.NewScreen)}
		history.begin("", open)
		history.finish(open, &Build{Check: check, Output: open.Output})
	}
	quiet, kept := history.Build(1)
	_, evictedIsKept := history.Build(3)
	if summary := history.Summary(); !kept || quiet.Superseded() || evictedIsKept || summary.LatestVersion != 4 || len(summary.Open) > 0 {
		t.Errorf("kept %v and %v, %+v", kept, evictedIsKept, summary)
	}
}
