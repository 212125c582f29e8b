package checks

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/git"
)

// The model of a checkout knows who made each error, which the daemon in it never does.

type madeError struct {
	message, check string
	// by is the zero author for the person.
	by author
}

type checkout struct {
	*rand.Rand
	t    *testing.T
	seed uint64
	now  time.Time
	// files hold at most one error each. isDirty says that some has changed since the commit.
	files    map[string]madeError
	lastEdit time.Time
	commit   int
	isDirty  bool
	sessions []string
	// known holds, by message, the errors that their author or the person was told of.
	known map[string]bool

	daemon *conversations
	edits  editLog
}

var modelChecks = []string{"lint", "test"}

func (c *checkout) tick() time.Time {
	c.now = c.now.Add(time.Second)
	return c.now
}

func (c *checkout) restart() {
	c.daemon = newConversations()
	c.edits = editLog{}
	c.edits.noteUnknown(c.lastEdit)
}

func (c *checkout) meet(by author, isNew bool) Question {
	question := Question{Conversation: by.conversation, Hook: Hook{Agent: by.agent}, occasion: beforeStop}
	if met, isFirst := c.daemon.meet(question, "/", beginning{at: c.tick(), isNew: isNew}); isFirst {
		c.daemon.noteHead(met, git.Head{Commit: fmt.Sprint(c.commit), IsClean: !c.isDirty}, c.tick())
	}
	return question
}

// edit breaks or mends a file. An agent does that with its tool for edits, or through the shell.
func (c *checkout) edit(by author) {
	file := fmt.Sprint("file", c.IntN(4))
	c.lastEdit = c.tick()
	c.isDirty = true
	delete(c.files, file)
	if c.IntN(3) > 0 {
		c.files[file] = madeError{fmt.Sprint("error ", c.now.Unix()), modelChecks[c.IntN(2)], by}
	}
	c.edits.note(inputs.Change{Path: file, Earliest: c.lastEdit, Latest: c.lastEdit})
	if by != (author{}) && c.IntN(2) == 0 {
		c.meet(by, false)
		c.edits.name(file, by, c.tick())
	}
}

func (c *checkout) runChecks() (results []Result) {
	for _, name := range modelChecks {
		result := Result{Name: name, Verdict: Passed, Freshness: Confirmed, lastEdit: c.lastEdit, showsFixes: true}
		for _, file := range slices.Sorted(maps.Keys(c.files)) {
			if made := c.files[file]; made.check == name {
				found := diagnostics.Diagnostic{File: file, Severity: diagnostics.Error, Message: made.message}
				result.Findings = append(result.Findings, watcher.Finding{Diagnostic: found})
				result.Errors++
				result.Verdict = Failed
			}
		}
		c.daemon.offer(checkKey{"/", name}, Question{}.Env.Key(), result, c.tick())
		results = append(results, result)
	}
	return results
}

func (c *checkout) stopOnce(by author, isContinuing bool) (advice Advice) {
	question := c.meet(by, false)
	question.Hook.IsContinuing = isContinuing
	results := c.runChecks()
	for i := range results {
		c.daemon.excuse(question, checkKey{"/", results[i].Name}, &results[i])
	}
	answer := joinResults(results, false)
	c.daemon.compare(question, "/", &answer)
	c.daemon.with(question, func(one *conversation) { advice = one.adviseStop(question, "/", &c.edits, &answer) })
	hasOwn := false
	for _, finding := range answer.Findings {
		made := c.files[finding.File]
		hasOwn = hasOwn || made.by.conversation == by.conversation
		isShown := !finding.Preexisting || answer.Introduced == 0 || strings.Contains(advice.Note, committedNote)
		if isShown && (advice.To == TheUser || (advice.To == TheAgent && made.by == by)) {
			c.known[made.message] = true
		}
	}
	if advice.To == TheAgent && answer.Introduced == 0 {
		c.t.Fatalf("seed %d: %v is sent back for old errors", c.seed, by)
	}
	if advice.To == TheAgent && !hasOwn && !mayBeOld(results) && c.lastEdit.Before(c.beganOf(question)) {
		c.t.Fatalf("seed %d: %v is blamed, though nothing has changed", c.seed, by)
	}
	return advice
}

func (c *checkout) beganOf(question Question) (began time.Time) {
	c.daemon.with(question, func(one *conversation) { began = one.beginning.at })
	return began
}

// stop has an agent try until it is let go. Between tries it may edit, and the daemon may be restarted.
func (c *checkout) stop(by author) {
	for sentBack := 0; c.stopOnce(by, sentBack > 0).To == TheAgent; sentBack++ {
		if sentBack == maxSendBacks {
			c.t.Fatalf("seed %d: %v is sent back once more", c.seed, by)
		}
		if c.IntN(5) > 0 {
			c.edit(by)
		}
		if c.IntN(6) == 0 {
			c.restart()
		}
	}
	for file, made := range c.files {
		if made.by == by && !c.known[made.message] {
			c.t.Fatalf("seed %d: %v stops on its error in %s, and nobody was told", c.seed, by, file)
		}
	}
}

func (c *checkout) step() {
	by := author{conversation: c.sessions[c.IntN(len(c.sessions))], agent: []string{"", "", "helper"}[c.IntN(3)]}
	switch c.IntN(14) {
	case 0:
		c.begin()
	case 1:
		c.restart()
	case 2: // resumed
		c.meet(by, false)
		c.runChecks()
	case 3:
		c.commit++
		c.isDirty = false
	case 4:
		c.edit(author{})
	case 5, 6, 7, 8, 9:
		c.edit(by)
	default:
		c.stop(by)
	}
}

// begin starts a conversation, whose first run may not end before the next edit.
func (c *checkout) begin() {
	name := fmt.Sprint("session ", len(c.sessions))
	c.sessions = append(c.sessions, name)
	c.meet(author{conversation: name}, true)
	if c.IntN(3) > 0 {
		c.runChecks()
	}
}

func TestNoAgentStopsOnItsOwnErrorsUntoldOrIsSentBackForEver(t *testing.T) {
	for seed := range uint64(400) {
		c := &checkout{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, seed: seed, now: at(0)}
		c.files = map[string]madeError{}
		c.known = map[string]bool{}
		c.edit(author{})
		c.isDirty = c.IntN(2) == 0
		c.restart()
		c.begin()
		for range 40 {
			c.step()
		}
	}
}
