package checks

import (
	"strings"
	"testing"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/runners"
)

func failedWith(name string, introduced int) Result {
	return Result{Name: name, Verdict: Failed, introduced: introduced, hasExactBaseline: true}
}

func (f *stopFacts) give(results ...Result) {
	f.answer = joinResults(results, false)
	f.answer.LastEdit = at(10)
}

// stopOnce decides a stop, and leaves the facts as they are at the next one if the agent does nothing.
func (f *stopFacts) stopOnce() {
	decided := decideStop(*f)
	f.record = decided.record
	f.hook.IsContinuing = decided.advice.To == TheAgent
	f.userKnowsOfOld = f.userKnowsOfOld || decided.tellsOfOld
}

func (f *stopFacts) stopAndEdit(times int) {
	for range times {
		f.stopOnce()
		f.answer.LastEdit = f.answer.LastEdit.Add(1)
	}
}

func breaking(then func(*stopFacts)) func(*stopFacts) {
	return func(f *stopFacts) {
		f.give(failedWith("lint", 1))
		then(f)
	}
}

func losing(was runners.Outcome, now string, stops int) func(*stopFacts) {
	return func(f *stopFacts) {
		f.answer.LostTests = []LostTest{{TestID: "a::b", Was: was, Now: now}}
		f.stopAndEdit(stops)
	}
}

var stopCases = []struct {
	name  string
	to    Audience
	says  string
	setUp func(*stopFacts)
}{
	{"a pass", Nobody, "", func(*stopFacts) {}},
	{"only old errors", Nobody, "", func(f *stopFacts) { f.give(failedWith("lint", 0)) }},
	{"an introduced error", TheAgent, "failing", breaking(func(*stopFacts) {})},
	{"no baseline", TheAgent, "cannot tell", func(f *stopFacts) { f.give(Result{Verdict: Failed, introduced: 1}) }},
	{"a stale failure", TheAgent, "failing", func(f *stopFacts) { f.give(Result{Verdict: Stale, Outcome: markers.Failure}) }},
	{"the same files again", TheUser, "failing", breaking(func(f *stopFacts) { f.stopOnce() })},
	{"a mend that still fails", TheAgent, "failing", breaking(func(f *stopFacts) { f.stopAndEdit(1) })},
	{"a second one", TheAgent, "failing", breaking(func(f *stopFacts) { f.stopAndEdit(2) })},
	{"a third one", TheUser, "three times", breaking(func(f *stopFacts) { f.stopAndEdit(3) })},
	{"an edit in the turn after that", TheAgent, "failing", breaking(func(f *stopFacts) { f.stopAndEdit(4) })},
	{"another hook keeps the turn going", TheUser, "three times", breaking(func(f *stopFacts) {
		f.stopAndEdit(4)
		f.hook.IsContinuing = true
	})},
	{"a check that had not ended fails on the same files", TheAgent, "failing", breaking(func(f *stopFacts) {
		f.stopOnce()
		f.give(failedWith("lint", 1), failedWith("test", 1))
	})},
	{"the count went with a daemon", TheUser, "sent back before", breaking(func(f *stopFacts) {
		f.isNew = false
		f.hook.IsContinuing = true
	})},
	{"another hook sent it back", TheAgent, "failing", breaking(func(f *stopFacts) { f.hook.IsContinuing = true })},
	{"another agent's work", TheUser, "Another agent", breaking(func(f *stopFacts) { f.isOthersWork = true })},
	{"subagents are at work", TheUser, "half made", breaking(func(f *stopFacts) { f.hook.HasWorkingAgents = true })},
	{"they are done", TheAgent, "failing", breaking(func(f *stopFacts) {
		f.hook.HasWorkingAgents = true
		f.stopOnce()
		f.hook.HasWorkingAgents = false
	})},
	{"they are at work, but the error is its own", TheAgent, "half made", breaking(func(f *stopFacts) {
		f.hook.HasWorkingAgents = true
		f.hasOwnError = true
	})},
	{"a server runs in the background", TheAgent, "half made", breaking(func(f *stopFacts) { f.hook.HasWorkingCommands = true })},
	{"a check has not ended", TheUser, "not confirm", func(f *stopFacts) { f.give(Result{Verdict: Pending}) }},
	{"nor beside an old error", TheUser, "not confirm", func(f *stopFacts) { f.give(failedWith("lint", 0), Result{Verdict: Pending}) }},
	{"the checks are gone", TheUser, "not confirm", func(f *stopFacts) { f.give() }},
	{"there never were any", Nobody, "", func(f *stopFacts) { f.give(); f.expectsVerdict = false }},
	{"a failing test is gone", TheAgent, "skipped or removed", losing(runners.Failed, nowGone, 0)},
	{"a passing test is skipped", TheAgent, "skipped or removed", losing(runners.Passed, "skipped", 0)},
	{"it stays skipped", TheUser, "skipped or removed", losing(runners.Passed, "skipped", 1)},
	{"and stays so", Nobody, "", losing(runners.Passed, "skipped", 2)},
	{"a passing test is gone", Nobody, "", losing(runners.Passed, nowGone, 0)},
	{"a check is removed", TheAgent, "lint is gone", func(f *stopFacts) { f.removed = []string{"lint is gone"} }},
	{"a broken manifest", TheAgent, "package.json", func(f *stopFacts) { f.broken = []string{"package.json"} }},
	{"it stays broken", TheUser, "package.json", func(f *stopFacts) { f.broken = []string{"package.json"}; f.stopAndEdit(2) }},
	{"committed errors in a conversation of unknown age", TheUser, "may be its own", func(f *stopFacts) {
		f.give(failedWith("lint", 0))
		f.isNew = false
	}},
	{"the person knows of them", Nobody, "", func(f *stopFacts) {
		f.give(failedWith("lint", 0))
		f.isNew = false
		f.stopOnce()
	}},
}

func TestDecideStop(t *testing.T) {
	for _, c := range stopCases {
		f := stopFacts{isNew: true, expectsVerdict: true}
		f.give(Result{Verdict: Passed})
		c.setUp(&f)
		if got := decideStop(f).advice; got.To != c.to || !strings.Contains(got.Heading+got.Note, c.says) {
			t.Errorf("%s: got %+v, want %q told %q", c.name, got, c.to, c.says)
		}
	}
}
