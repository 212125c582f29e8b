package checks

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/renew"
)

// at is a time in a scene, in seconds. The watcher starts at 0, and the question comes at 100.
func at(seconds float64) time.Time {
	return time.Unix(1e9, 0).Add(time.Duration(seconds * float64(time.Second)))
}

// A scene is one check of one question. A case changes it, and says what is then decided.
type scene struct {
	facts   facts
	watcher watcherFacts
}

func newScene() *scene {
	s := &scene{}
	s.facts = facts{now: at(100), calledAt: at(100), hasTheirProducts: true}
	s.facts.definition.spec.Run = discover.Shell("check")
	s.facts.progress.result.Verdict = Pending
	s.facts.check.tests = newTestHistory()
	return s
}

// ran adds a valid run with the question's key.
func (s *scene) ran(verdict Verdict) *run {
	r := &run{key: s.facts.key, start: at(50), end: at(51), result: Result{Verdict: verdict}}
	s.facts.check.valid = append(s.facts.check.valid, r)
	s.facts.check.previous = r
	return r
}

// running adds a run under way, of this check or of another.
func (s *scene) running(isOwn bool, spoiledBy ...inputs.Change) *run {
	r := &run{check: &check{}, start: at(40), spoiledBy: spoiledBy, wasAsked: true}
	s.facts.running = append(s.facts.running, r)
	if isOwn {
		s.facts.check.current = r
	}
	return r
}

func edit(path string, seconds float64) inputs.Change {
	return inputs.Change{Path: path, Tracked: true, SameAt: at(seconds - 0.5), Earliest: at(seconds), Latest: at(seconds), ModTime: at(seconds)}
}

// watched gives the check a watcher of one tool, whose first build has passed.
func (s *scene) watched(behavior markers.Behavior) *scene {
	s.facts.definition.spec.Watch = discover.Shell("watch")
	s.facts.check.watch = &watch{}
	s.watcher.seen = &sighting{reviews: map[*watcher.Build]*watcher.Review{}}
	s.watcher.seen.record.StartedAt = at(0)
	s.watcher.renewals = &renew.Queue{Boundary: "/"}
	s.addTool("", behavior)
	s.built(1, 2, markers.Success).First = true
	return s
}

func (s *scene) addTool(label string, behavior markers.Behavior) {
	behavior.TriggerWindow = 2 * time.Second
	behavior.FollowUp = 300 * time.Millisecond
	record := &s.watcher.seen.record
	record.Tools = append(record.Tools, watcher.Tool{Label: label, Behavior: behavior, Preset: &markers.Preset{}})
}

// tool is the tool that was added last.
func (s *scene) tool() *watcher.Tool {
	return &s.watcher.seen.record.Tools[len(s.watcher.seen.record.Tools)-1]
}

func (s *scene) built(start, end float64, outcome markers.Outcome) *watcher.Build {
	tool := s.tool()
	build := &watcher.Build{Version: len(s.watcher.seen.reviews) + 1}
	build.Span = markers.Span{Preset: tool.Preset, ReadsFrom: at(start - 0.01), Start: at(start), StartKnown: true, End: at(end)}
	tool.Builds = []*watcher.Build{build}
	tool.RoundStart = build
	tool.Periods = append(tool.Periods, watcher.Period{ReadsFrom: build.ReadsFrom, Start: build.Start, End: build.End})
	s.watcher.seen.reviews[build] = &watcher.Review{Analysis: &watcher.Analysis{Outcome: outcome}}
	return build
}

func (s *scene) review() *watcher.Review { return s.watcher.seen.reviews[s.tool().Newest()] }

// quickAfterFailure returns the review of a partial pass that follows a failure and an edit.
func (s *scene) quickAfterFailure() *watcher.Review {
	s.facts.question.Quick = true
	s.watched(stateless).change("a.c", 90)
	s.built(91, 92, markers.Success)
	s.review().Partial = true
	s.review().FailedAt = at(80)
	return s.review()
}

func (s *scene) unbuilt() *scene {
	s.tool().Builds = nil
	s.tool().Periods = nil
	return s
}

func (s *scene) withoutRun() *scene {
	s.facts.definition.spec.Run = discover.Command{}
	return s
}

// change adds a change, and returns it to be filled in.
func (s *scene) change(path string, seconds float64) *inputs.Change {
	s.watcher.changes = append(s.watcher.changes, edit(path, seconds))
	return &s.watcher.changes[len(s.watcher.changes)-1]
}

// decide gives the action's name or, for an answer, its verdict, its marks and its words.
func (s *scene) decide() string {
	if s.facts.definition.spec.Watch.IsSet() {
		s.watcher.now = s.facts.now
		s.watcher.calledAt = s.facts.calledAt
		s.watcher.question = s.facts.question
		s.watcher.hasRun = s.facts.hasRun()
		s.watcher.watch = s.facts.check.watch
		s.facts.watched.decision = believe(s.watcher)
		s.facts.watched.keepsState = s.watcher.keepsState()
	}
	decided := decide(s.facts)
	if decided.action != answer {
		return strings.Fields("wait answer join run stop rebuild start restart keys renew doubt")[decided.action]
	}
	result := decided.result
	text := string(result.Verdict)
	for mark, isSet := range map[string]bool{" remembered": result.Remembered, " assumed": result.Freshness == Assumed, " contradicts": decided.contradicts} {
		if isSet {
			text += mark
		}
	}
	return text + ": " + result.Reason + result.Hint
}

var (
	stateless = markers.Behavior{}
	withKeys  = markers.Behavior{RerunKeys: "a"}
	compiler  = markers.Behavior{Reads: []string{"*.ts", "*.json"}, Memory: &markers.Memory{
		Follows: []string{"*.ts", "*.json"}, Setup: []string{"*.config.*"}, LosesReplaced: true,
	}}
)

// A case's want is the decision up to a colon, and then words that the answer has to hold.
var decisionCases = []struct {
	name, want string
	set        func(s *scene)
}{
	{"nothing is known", "run", func(*scene) {}},
	{"not installed", "skipped: missing", func(s *scene) { s.facts.definition.spec.Reason = "missing" }},
	{"a need failed", "skipped: types", func(s *scene) { s.facts.needs = []Result{{Name: "types", Verdict: Failed}} }},
	{"a need is pending", "wait", func(s *scene) { s.facts.needs = []Result{{Name: "types", Verdict: Pending}} }},
	{"a need's products are another state's", "rebuild", func(s *scene) { s.facts.hasTheirProducts = false }},
	{"a pass of this key", "passed remembered", func(s *scene) { s.ran(Passed) }},
	{"a pass of other sources", "run", func(s *scene) { s.ran(Passed).key.files.sources++ }},
	{"a pass of other packages", "run", func(s *scene) { s.ran(Passed).key.files.packages++ }},
	{"a pass of other ignored files", "run", func(s *scene) { s.ran(Passed).key.files.ignored++ }},
	{"a pass of other programs", "run", func(s *scene) { s.ran(Passed).key.tools++ }},
	{"a pass in another environment", "run", func(s *scene) { s.ran(Passed).key.env++ }},
	{"a pass, and something unreadable", "run", func(s *scene) { s.ran(Passed); s.facts.unreadable = "lib" }},
	{"a pass, and then a failure", "run", func(s *scene) { s.ran(Passed); s.ran(Failed).delivered = true }},
	{"a failure that nobody has had", "failed", func(s *scene) { s.ran(Failed) }},
	{"an ignored file changed under the awaited run", "passed", func(s *scene) {
		s.facts.progress.joined = s.ran(Passed)
		s.facts.progress.joined.end = at(101)
		s.facts.key.files.ignored++
	}},
	{"a pass whose products a later run replaced", "run", func(s *scene) {
		s.ran(Passed)
		s.ran(Passed).key.files.sources++
		s.facts.progress.needsProducts = true
	}},
	{"found tests, a hook and a database", "skipped: hook", func(s *scene) {
		s.facts.definition.spec.Kind = "test"
		s.facts.question = Question{occasion: atBeginning, Env: environ.Env{"A=postgres://db"}}
	}},
	{"found tests, a caller and a database", "run", func(s *scene) {
		s.facts.definition.spec.Kind = "test"
		s.facts.question.Env = environ.Env{"A=postgres://db"}
	}},
	{"a pass of some tests, when all are wanted", "run", func(s *scene) { s.ran(Passed).key.selection++ }},
	{"a pass of some tests that has been told", "run", func(s *scene) { s.facts.key.selection++; s.ran(Passed).delivered = true }},
	{"the failed tests now pass", "run", func(s *scene) { s.ran(Passed).selection.part = failedTests }},
	{"the first tests have failed", "run", func(s *scene) { s.ran(Failed).selection.part = firstTests }},
	{"a pass, and then a failure of some tests", "run", func(s *scene) {
		s.ran(Passed).delivered = true
		some := s.ran(Failed)
		some.key.selection++
		some.start = at(60)
	}},
	{"quick, and nothing has changed", "passed: no test", func(s *scene) {
		s.facts.definition.part = relatedTests
		s.facts.sinceHead.isKnown = true
	}},
	{"quick, and what changed is not known", "run", func(s *scene) { s.facts.definition.part = relatedTests }},
	{"other tests run for nobody", "stop", func(s *scene) { s.running(true).key.selection++ }},
	{"other tests run for a caller", "join", func(s *scene) { s.running(true).key.selection++; s.facts.currentIsAwaited = true }},
	{"a hook's run in another environment", "stop", func(s *scene) { *s.running(true) = run{key: key{env: 1}} }},
	{"a hook wants other tests", "join", func(s *scene) { s.running(true).key.selection++; s.facts.question.occasion = afterEdit }},
	{"a failure that has been told, beside one that has not", "failed", func(s *scene) {
		s.ran(Failed).delivered = true
		s.facts.anotherOwesFailure = true
	}},
	{"a failure that has been told, and a stop", "failed", func(s *scene) {
		s.ran(Failed).delivered = true
		s.facts.question.occasion = beforeStop
	}},
	{"a passive question", "unknown", func(s *scene) { s.facts.question.Passive = true }},
	{"a run is under way", "join", func(s *scene) { s.running(true) }},
	{"an edit from before the question overtook it", "stop", func(s *scene) { s.running(true, edit("a.c", 99)) }},
	{"an edit since the question did", "join", func(s *scene) { s.running(true, edit("a.c", 101)) }},
	{"the run before changed that file too", "join", func(s *scene) { s.running(true, edit("a.c", 99)).changedBefore = places{"a.c": true} }},
	{"three were stopped in a row", "join", func(s *scene) { s.running(true, edit("a.c", 99)).check.stopped = maxStopped }},
	{"but only a hook wants the fourth", "stop", func(s *scene) {
		r := s.running(true, edit("a.c", 99))
		r.check.stopped = maxStopped
		r.wasAsked = false
	}},
	{"another check's run is being stopped", "wait", func(s *scene) { s.running(false).isStopped = true }},
	{"the check that spoiled the last run still works", "wait", func(s *scene) {
		s.facts.check.previous = &run{end: at(99), spoiledBy: []inputs.Change{edit("a.c", 98)}}
		s.running(false)
	}},
	{"another check is reading its products", "wait", func(s *scene) { s.running(false).needs = []string{""} }},
	{"three runs were spoiled before the question", "run", func(s *scene) { s.facts.check.spoiled = maxSpoiled }},
	{"files wait for their new times", "wait", func(s *scene) { s.facts.renewalDue = at(101) }},
	{"the caller has gone, and two runs were spoiled", "unknown", func(s *scene) {
		s.facts.inBackground = true
		s.facts.progress.started = maxBackgroundStarts
	}},
	{"three runs were spoiled", "stale: a.c", func(s *scene) {
		s.facts.check.spoiled = maxSpoiled
		s.facts.progress.joined = &run{}
		s.facts.check.previous = &run{spoiledBy: []inputs.Change{edit("a.c", 98)}}
	}},

	{"a watcher that nobody has asked", "start", func(s *scene) { s.watched(stateless).facts.check.watch = nil; s.watcher.seen = nil }},
	{"a watcher that did not start", "unknown: no such program", func(s *scene) {
		s.watched(stateless).withoutRun().facts.check.watch.refusal = errors.New("no such program")
		s.watcher.seen = nil
	}},
	{"a watcher that is restarting", "wait", func(s *scene) { s.watched(stateless).watcher.seen = nil }},
	{"its build follows the edit", "passed", func(s *scene) { s.watched(stateless).change("a.c", 90); s.built(91, 92, markers.Success) }},
	{"its build failed", "failed", func(s *scene) { s.watched(stateless).built(91, 92, markers.Failure) }},
	{"a rerun takes no watcher's word", "run", func(s *scene) { s.watched(stateless).facts.question.Rerun = true }},
	{"a run would build beside it", "wait", func(s *scene) {
		s.watched(stateless).facts.question.occasion = beforeStop
		s.tool().OpenSince = at(99)
		s.watcher.seen.record.LastOutput = at(99)
	}},
	{"it passes what the last run failed", "run", func(s *scene) { s.watched(stateless).ran(Failed).delivered = true }},
	{"a run shows a compiler wrong", "failed contradicts", func(s *scene) { s.watched(compiler).ran(Failed) }},
	{"it fails on a file that came and went", "run", func(s *scene) {
		s.watched(compiler).built(91, 92, markers.Failure)
		s.watcher.seen.failsOnNoFile = true
	}},
	{"a contradicted watcher", "run", func(s *scene) { s.watched(compiler).facts.check.watch.contradicted = true }},
	{"another environment", "run", func(s *scene) { s.watched(stateless).watcher.envKey++; s.facts.watched.mayRestart = true }},
	{"an environment in which nobody has asked", "restart", func(s *scene) {
		s.watched(stateless).watcher.envKey++
		s.watcher.isSpare = true
		s.facts.watched.mayRestart = true
	}},
	{"another environment, and no run", "stale: PATH", func(s *scene) {
		s.watched(stateless).withoutRun().watcher.envKey++
		s.facts.question.Env = environ.Env{"PATH=/other"}
	}},
	{"it exited with no build", "unknown: belongs under run", func(s *scene) {
		s.watched(stateless).unbuilt().withoutRun().watcher.seen.record.Exit = &watcher.Exit{}
	}},
	{"it exited", "run", func(s *scene) { s.watched(stateless).watcher.seen.record.Exit = &watcher.Exit{} }},
	{"it exited, and nothing has changed", "passed: exited", func(s *scene) {
		s.watched(stateless).withoutRun().watcher.seen.record.Exit = &watcher.Exit{}
	}},
	{"its folder was replaced", "stale: replaced", func(s *scene) { s.watched(stateless).withoutRun().watcher.seen.record.FolderReplaced = true }},
	{"something is unreadable", "stale: lib cannot be read", func(s *scene) { s.watched(stateless).withoutRun().watcher.unreadable = "lib" }},
	{"it is suspended", "stale: SIGCONT", func(s *scene) {
		s.watched(stateless).withoutRun().change("a.c", 99.9)
		s.watcher.seen.activity.Suspended = true
	}},
	{"it has shown no build for long", "run", func(s *scene) { s.watched(stateless).unbuilt() }},
	{"the same with no run", "wait", func(s *scene) { s.watched(stateless).unbuilt().withoutRun().tool().Preset = nil }},
	{"a file keeps changing", "stale: a.log keeps changing", func(s *scene) {
		s.watched(stateless).withoutRun().facts.now = at(104)
		for i := range restlessTimes {
			s.change("a.log", 101+float64(i))
		}
	}},
	{"its builds keep beginning again", "stale: ends none", func(s *scene) {
		s.watched(stateless).withoutRun().facts.now = at(105)
		s.tool().OpenSince = at(104)
		for i := range restlessTimes {
			s.tool().Periods = append(s.tool().Periods, watcher.Period{Start: at(101 + float64(i)), End: at(102 + float64(i))})
		}
	}},
	{"a second tool is not followed", "unknown: vite", func(s *scene) { s.watched(stateless).withoutRun().watcher.seen.record.Unfollowed = "vite" }},
	{"a task runner has only just started", "wait", func(s *scene) { s.watched(stateless).tool().Label = "a"; s.facts.now = at(1.9) }},
	{"a labelled tool shows no build", "unknown: tests", func(s *scene) {
		s.watched(stateless).withoutRun().addTool("tests", stateless)
		s.tool().Preset = nil
	}},
	{"one of two tools failed", "failed", func(s *scene) {
		s.watched(stateless).withoutRun().tool().OpenSince = at(99)
		s.addTool("b", stateless)
		s.built(1, 2, markers.Failure)
	}},
	{"one of two compilers built the edit", "passed assumed", func(s *scene) {
		s.watched(compiler).withoutRun().addTool("b", compiler)
		s.change("b/a.ts", 90)
		s.built(91, 92, markers.Success)
	}},
	{"a build began since the look", "wait", func(s *scene) { s.watched(stateless).change("a.c", 90); s.watcher.hasMovedOn = true }},

	{"a build is under way", "wait", func(s *scene) { s.watched(stateless).withoutRun().tool().OpenSince = at(99) }},
	{"its build may yet begin", "wait", func(s *scene) { s.watched(stateless).change("a.c", 99) }},
	{"no build came", "run", func(s *scene) { s.watched(stateless).change("a.c", 90) }},
	{"no build came, and there is no run", "stale: a.c", func(s *scene) { s.watched(stateless).withoutRun().change("a.c", 90) }},
	{"no build came, and there are keys", "keys", func(s *scene) { s.watched(withKeys).withoutRun().change("a.c", 90) }},
	{"the keys were typed", "wait", func(s *scene) {
		s.watched(withKeys).withoutRun().tool().KeysAt = at(100)
		s.tool().KeysOpen = true
	}},
	{"a rerun, and there are keys", "keys", func(s *scene) { s.watched(withKeys).withoutRun().facts.question.Rerun = true }},
	{"an edit too close to the start to tell", "wait", func(s *scene) { s.watched(stateless).change("a.c", 99.795); s.built(99.8, 99.9, markers.Success) }},
	{"and no further build came", "passed assumed", func(s *scene) { s.watched(stateless).change("a.c", 89.995); s.built(90, 91, markers.Success) }},
	{"the same bytes, saved between builds", "passed", func(s *scene) { s.watched(stateless).change("a.c", 90).Kind = inputs.Rewritten }},
	{"an edit that was taken back after its build", "run", func(s *scene) {
		s.watched(stateless).built(89.6, 89.8, markers.Success)
		s.change("a.c", 90).Kind = inputs.Rewritten
	}},
	{"an edit under a build", "renew", func(s *scene) {
		s.watched(stateless).built(90, 92, markers.Success)
		s.change("a.c", 91)
		s.built(93, 94, markers.Success)
	}},
	{"and it waits for its new time", "wait", func(s *scene) { s.watched(stateless).watcher.renewals.Add(edit("a.c", 99), at(100)) }},
	{"an edit that it may have dropped, just before its start line", "renew", func(s *scene) {
		s.watched(markers.Behavior{DropsEdits: true}).built(90, 92, markers.Success)
		s.change("a.c", 89.995)
	}},
	{"a removal that the tool dropped", "renew", func(s *scene) {
		s.watched(markers.Behavior{DropsEdits: true}).built(90, 92, markers.Success)
		s.change("a.c", 92.1).Kind = inputs.Removed
	}},
	{"a build with no outcome", "run", func(s *scene) { s.watched(stateless).built(90, 92, markers.Unknown) }},
	{"overlapping builds", "run", func(s *scene) { s.watched(stateless).built(90, 92, markers.Success).Interrupts = true }},
	{"a pass of the files that failed", "run", func(s *scene) { s.watched(stateless).review().FailedAt = at(0.5) }},
	{"a partial pass", "passed", func(s *scene) { s.watched(stateless).review().Partial = true }},
	{"a partial pass after a failure", "run", func(s *scene) {
		s.watched(stateless).change("a.c", 90)
		s.built(91, 92, markers.Success)
		s.review().Partial = true
		s.review().FailedAt = at(80)
	}},
	{"quick, and a partial pass of what failed", "passed", func(s *scene) { s.quickAfterFailure() }},
	{"quick, and a partial pass that left a failure out", "run", func(s *scene) {
		s.quickAfterFailure().Carried = []watcher.Finding{{Diagnostic: diagnostics.Diagnostic{Severity: diagnostics.Error}}}
	}},
	{"a partial pass that may skip a dependent", "unknown: only some", func(s *scene) {
		s.watched(markers.Behavior{MissesDependents: true}).withoutRun().review().Partial = true
	}},
	{"an error may still come", "wait", func(s *scene) { s.watched(stateless).tool().QuietAt = at(101) }},
	{"an earlier step failed, and did not run again", "unknown: earlier step", func(s *scene) {
		failed := s.watched(stateless).withoutRun().built(10, 11, markers.Failure)
		s.change("a.c", 90)
		passed := s.built(91, 92, markers.Success)
		s.tool().Builds = []*watcher.Build{failed, passed}
	}},

	{"a compiler built a plain edit", "passed", func(s *scene) { s.watched(compiler).change("a.ts", 90); s.built(91, 92, markers.Success) }},
	{"a new file", "run", func(s *scene) {
		s.watched(compiler).change("a.ts", 90).Kind = inputs.Added
		s.built(91, 92, markers.Success)
	}},
	{"a new file, and it may be restarted", "restart", func(s *scene) {
		s.watched(compiler).change("a.ts", 90).Kind = inputs.Added
		s.facts.watched.mayRestart = true
	}},
	{"configuration", "stale: tsconfig.json", func(s *scene) {
		s.watched(compiler).withoutRun().change("tsconfig.json", 90)
		s.built(91, 92, markers.Success)
	}},
	{"an install", "stale: node_modules", func(s *scene) {
		s.watched(compiler).withoutRun().change("node_modules", 90).Class = inputs.Packages
		s.built(91, 92, markers.Success)
	}},
	{"a file that declared globals", "run", func(s *scene) {
		s.watched(compiler).change("a.ts", 90).DeclaredGlobal = true
		s.built(91, 92, markers.Success)
	}},
	{"a file that it does not read", "passed", func(s *scene) { s.watched(compiler).change("a.txt", 90) }},
	{"the same, and the run may read it", "run", func(s *scene) { s.watched(compiler).change("a.txt", 90); s.watcher.runReadsMore = true }},
	{"a replaced file with a build of its own", "passed", func(s *scene) {
		s.watched(compiler).change("a.ts", 90).Replaced = true
		s.built(91, 92, markers.Success)
	}},
	{"a replaced file that later shared a build", "stale: a.ts was replaced", func(s *scene) {
		s.watched(compiler).withoutRun().change("a.ts", 80).Replaced = true
		s.built(81, 82, markers.Success)
		s.change("a.ts", 90)
		s.change("b.ts", 90.1)
		s.built(91, 92, markers.Success)
	}},
	{"a file that was away under a build", "run", func(s *scene) {
		s.watched(compiler).built(89.6, 89.8, markers.Failure)
		s.change("a.ts", 90).Replaced = true
		s.built(91, 92, markers.Failure)
	}},
}

// wrongDecisions describes the cases that do not get what they want.
func wrongDecisions() (wrong []string) {
	for _, c := range decisionCases {
		got := func() (text string) {
			defer func() {
				if fault := recover(); fault != nil {
					text = fmt.Sprint("panic: ", fault)
				}
			}()
			s := newScene()
			c.set(s)
			return s.decide()
		}()
		gotDecision, gotWords, _ := strings.Cut(got, ": ")
		wantDecision, wantWords, _ := strings.Cut(c.want, ": ")
		if gotDecision != wantDecision || !strings.Contains(gotWords, wantWords) {
			wrong = append(wrong, fmt.Sprintf("%s: got %q, want %q", c.name, got, c.want))
		}
	}
	return wrong
}

func TestDecide(t *testing.T) {
	for _, wrong := range wrongDecisions() {
		t.Error(wrong)
	}
}

func switchOffEach[Facts any](t *testing.T, name string, rules *[]rule[Facts]) {
	all := *rules
	defer func() { *rules = all }()
	for i := range all {
		*rules = slices.Delete(slices.Clone(all), i, i+1)
		if len(wrongDecisions()) == 0 {
			t.Errorf("no case needs %s[%d]", name, i)
		}
	}
}

func TestTheTableFailsWithoutAnyOneRule(t *testing.T) {
	switchOffEach(t, "checkRules", &checkRules)
	switchOffEach(t, "watcherRules", &watcherRules)
	switchOffEach(t, "toolRules", &toolRules)
}
