package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const crowdSize = 10

// faults holds the error in each agent's file, or "" where it has none.
type faults [crowdSize]string

// An editLog is the oracle for agents that edit at once. An edit is one renaming, made and logged under one lock, so
// the files are only ever in a logged state, and states[from:to+1] has every state between two calls of now.
type editLog struct {
	*project
	mu     sync.Mutex
	states []faults
}

func crowdFile(owner int) string {
	return fmt.Sprintf("%s/agent%d.c", []string{"left", "right"}[owner%2], owner)
}

// edit gives an agent's file a new text, in which a line that begins with BAD is an error.
func (l *editLog) edit(owner int, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	draft := l.outside + "/draft"
	if err := os.WriteFile(draft, []byte(text+"\n"), 0o644); err != nil {
		l.Error(err)
	} else if err := os.Rename(draft, l.path(crowdFile(owner))); err != nil {
		l.Error(err)
	}
	state := l.states[len(l.states)-1]
	state[owner] = ""
	if fault, isBad := strings.CutPrefix(text, "BAD "); isBad {
		state[owner] = fault
	}
	l.states = append(l.states, state)
}

func (l *editLog) now() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.states) - 1
}

// judge holds a reply against the states during its call. A pass needs one state with no fault at all, and each error
// of a failure has to have been there in one of them.
func (l *editLog) judge(r reply, from int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	during := l.states[from:]
	isTrue := false
	switch r.Verdict {
	case "passed":
		isTrue = !r.Partial && slices.Contains(during, faults{})
	case "failed":
		isTrue = len(r.Diagnostics) > 0 && !slices.ContainsFunc(r.Diagnostics, func(d diagnostic) bool {
			return !slices.ContainsFunc(during, func(state faults) bool { return slices.Contains(state[:], d.Message) })
		})
	case "stale":
		isTrue = true // it claims nothing of the files
	}
	if !isTrue {
		l.Errorf("%s\nis true of none of %q", r.text, during)
	}
}

// settle asks until the verdict is not stale. An agent that asks does not edit, so the files come to rest.
func (l *editLog) settle(a *agent) (verdict string, stale int) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); stale++ {
		from := l.now()
		r, err := a.try(l.Context(), request("check_build", `"timeoutMs":80000`))
		if err != nil {
			l.Errorf("no answer: %v", err)
			return "", stale
		}
		if l.judge(r, from); r.Verdict != "stale" {
			return r.Verdict, stale
		}
	}
	l.Error("the verdict stays stale")
	return "", stale
}

// readsSlowly reads a folder's files one by one, so that edits can show a run a state that never was.
const readsSlowly = `code=0
for file in "$1"/*.c; do
	read word fault <"$file"
	if [ "$word" = BAD ]; then echo "$file:1:1: error: $fault"; code=1; fi
	sleep 0.004
done
exit $code`

func TestTenAgentsThatEditAndAskAtOnceGetTrueVerdicts(t *testing.T) {
	t.Parallel()
	turns := 8
	if *full {
		turns = 600
	}
	p := sharedProject(t, "check.sh", readsSlowly, projectFile, `
		checks.left = { run = "sh check.sh left", inputs = ["left/**"] }
		checks.right.run = "sh check.sh right"
		checks.last = { run = "true", needs = ["left"] }`)
	for owner := range crowdSize {
		p.write(crowdFile(owner), "good 0\n")
	}
	p.sh("git init -q;" + commitAll)
	log := &editLog{project: p, states: []faults{{}}}
	var agents []*agent
	for range crowdSize {
		agents = append(agents, p.connect("--share", "--jobs", "2"))
	}
	var working sync.WaitGroup
	var counting sync.Mutex
	verdicts := map[string]int{}
	for owner, a := range agents {
		working.Go(func() {
			random := rand.New(rand.NewPCG(uint64(owner), 2))
			for turn := 0; turn < turns && !t.Failed(); turn++ {
				<-time.After(time.Duration(random.IntN(1<<random.IntN(9))) * time.Millisecond) // lands edits all over a run
				// Few good texts, so that states come back and their passes are remembered.
				text := fmt.Sprint("good ", random.IntN(2))
				if random.IntN(8) == 0 && turn < turns-1 {
					text = fmt.Sprintf("BAD agent%d-turn%d", owner, turn)
				}
				log.edit(owner, text)
				verdict, stale := log.settle(a)
				counting.Lock()
				verdicts[verdict]++
				verdicts["stale"] += stale
				counting.Unlock()
			}
		})
	}
	working.Wait()
	t.Logf("%d edits; verdicts: %v", log.now(), verdicts)
	equal(t, "some calls failed", verdicts["failed"] > 0, true)
	for _, a := range agents {
		a.verdict("passed")
	}
}
