package checks

import (
	"testing"
	"time"

	"marker-watch-mcp/watcher/discover"
)

func TestAnEditWaitsOnlyForChecksThatCanAnswerInTime(t *testing.T) {
	tsc := discover.Spec{Programs: []string{"npm", "node_modules/.bin/tsc"}}
	watched := tsc
	watched.Watch = discover.Shell("tsc --watch")
	for name, one := range map[string]struct {
		spec     discover.Spec
		seconds  []float64
		occasion occasion
		waits    bool
	}{
		"tsc has always been slow":       {tsc, []float64{6, 5}, afterEdit, false},
		"tsc has not run yet":            {tsc, nil, afterEdit, true},
		"tsc was once quick":             {tsc, []float64{6, 1, 5}, afterEdit, true},
		"tsc has a watcher":              {watched, []float64{6}, afterEdit, true},
		"go may stop at its first error": {discover.Spec{Programs: []string{"go"}}, []float64{6}, afterEdit, true},
		"an agent asks":                  {tsc, []float64{6}, asked, true},
		"the hook is in the background":  {tsc, []float64{6}, inTheBackground, true},
		"the agent stops":                {tsc, []float64{6}, beforeStop, true},
	} {
		t.Run(name, func(t *testing.T) {
			c := &check{}
			for _, seconds := range one.seconds {
				c.remember(&run{start: at(0), end: at(seconds)})
			}
			p := Project{turns: newTurns(1), checks: map[string]*check{"": c}}
			replies := make(chan reply, 1)
			q := &inquiry{
				question: Question{Timeout: 2 * time.Second, occasion: one.occasion},
				deadline: time.Now().Add(time.Hour),
				reply:    replies,
				listing:  &listing{},
				asked:    []definition{{spec: one.spec}},
				progress: map[string]*progress{"": {result: Result{Verdict: Pending}}},
			}
			p.questions = []*inquiry{q}
			p.answerIfDue(q)
			if waits := len(replies) == 0; waits != one.waits {
				t.Errorf("the caller waits: %v", waits)
			}
			if len(p.questions) != 1 {
				t.Error("the question does not go on")
			}
		})
	}
}
