package watcher

import (
	"testing"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
)

func second(n float64) time.Time {
	return time.Unix(1000, 0).Add(time.Duration(n * float64(time.Second)))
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
