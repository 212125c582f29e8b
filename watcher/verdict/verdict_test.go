package verdict

import (
	"fmt"
	"testing"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
)

func TestJoin(t *testing.T) {
	for want, verdicts := range map[string][]Verdict{
		"failed false":  {Passed, Pending, Failed, Stale, Unknown},
		"stale false":   {Unknown, Pending, Stale},
		"pending false": {Unknown, Pending, Skipped},
		"unknown false": {Skipped, Skipped},
		"passed true":   {Skipped, Passed},
		"passed false":  {Passed, Passed},
	} {
		if joined, partial := Join(verdicts, false); fmt.Sprint(joined, " ", partial) != want {
			t.Errorf("%v: got %s %v, want %s", verdicts, joined, partial, want)
		}
	}
	if joined, _ := Join(nil, false); joined != Unknown {
		t.Errorf("no checks: %s", joined)
	}
	if _, partial := Join([]Verdict{Passed}, true); !partial {
		t.Error("a pass that leaves checks out is not partial")
	}
}

func TestNoDoubtEverPasses(t *testing.T) {
	for reason := NoBuild; reason <= NoOutcome; reason++ {
		for _, outcome := range []markers.Outcome{markers.Success, markers.Failure, markers.Unknown} {
			if got := Of(outcome, Doubt{Reason: reason}); got != Stale && got != Unknown {
				t.Errorf("reason %d, %s: %s", reason, outcome, got)
			}
		}
	}
}

func TestOutcome(t *testing.T) {
	for evidence, want := range map[Evidence]markers.Outcome{
		{Printed: markers.Success}:                      markers.Success,
		{Printed: markers.Success, LateErrors: true}:    markers.Unknown,
		{Printed: markers.Failure, LateErrors: true}:    markers.Failure,
		{Printed: markers.Success, CarriesErrors: true}: markers.Failure,
	} {
		if got := Outcome(evidence); got != want {
			t.Errorf("%+v: got %s", evidence, got)
		}
	}
}

func habitsOf(t *testing.T, preset string) markers.Habits {
	if preset == "runner" {
		return markers.Habits{Follows: &markers.Follows{RunsCode: true}}
	}
	rules, err := markers.Compile(markers.Config{Preset: preset})
	if err != nil {
		t.Fatal(err)
	}
	return rules.NewCutter(nil, time.Time{}).Preset().Habits
}

func at(second int) time.Time { return time.Unix(int64(second), 0) }

func change(kind inputs.Kind, path string, second int) inputs.Change {
	return inputs.Change{Kind: kind, Path: path, Earliest: at(second), Latest: at(second)}
}

func TestAToolWithStateIsBelievedOnlyForWhatItsPresetLists(t *testing.T) {
	const edit, add, remove = inputs.Modified, inputs.Added, inputs.Removed
	for _, c := range []struct {
		preset string
		change inputs.Change
		want   Reason
	}{
		{"tsc", change(edit, "src/A.TS", 9), NoDoubt},
		{"tsc", change(add, "src/a.ts", 9), NoDoubt},
		{"tsc", change(edit, "tsconfig.app.json", 9), NoDoubt},
		{"tsc", change(edit, "package.json", 1), OutOfDate},
		{"tsc", change(edit, "pnpm-lock.yaml", 9), OutOfDate},
		{"tsc", inputs.Change{Kind: remove, Path: "src/a.ts", WithFolder: true}, OutOfDate},
		{"tsc", inputs.Change{Kind: add, Path: "src/a.ts", Shadows: true}, OutOfDate},
		{"tsc", inputs.Change{Kind: edit, Path: "src/a.ts", Global: true}, OutOfDate},
		{"tsc", inputs.Change{Kind: edit, Path: "src/a.ts", Folded: true}, OutOfDate},
		{"tsc", change(edit, ".env", 9), NotFollowed},
		{"vitest", change(edit, "a.test.js", 9), NoDoubt},
		{"vitest", change(inputs.Rewritten, "vitest.config.ts", 9), NoDoubt},
		{"vitest", change(add, "a.test.js", 9), OutOfDate},
		{"vitest", change(remove, "a.js", 9), OutOfDate},
		{"vitest", change(edit, ".env.test", 9), OutOfDate},
		{"vitest", change(edit, "vite.shared.ts", 9), OutOfDate},
		{"jest", change(edit, "fixtures/price.json", 9), NotFollowed},
		{"jest", change(edit, "fixtures/price.json", 1), NoDoubt}, // a run has seen it
		{"esbuild", change(edit, "style.css", 9), NoDoubt},
		{"webpack", change(edit, "postcss.config.js", 9), OutOfDate},
		{"pyright", change(add, "a.py", 9), OutOfDate},
		{"watchexec", change(remove, "package.json", 9), NoDoubt},
		{"watchexec", change(inputs.Unreadable, "lib", 9), Unreadable},
	} {
		w := Watch{Habits: habitsOf(t, c.preset), Changes: []inputs.Change{c.change}, CheckedAt: at(5)}
		if got := OfWatcher(w); got.Reason != c.want {
			t.Errorf("%s, %+v: got %+v, want %d", c.preset, c.change, got, c.want)
		}
	}
}

func TestAnEditThatTheToolMayHaveLostIsDoubted(t *testing.T) {
	edit := func(path string, second int) inputs.Change { return change(inputs.Modified, path, second) }
	replaced := func(c inputs.Change) inputs.Change { c.Replaced = true; return c }
	checkedOut := replaced(change(inputs.Rewritten, "a.ts", 2))
	for name, c := range map[string]struct {
		changes   []inputs.Change
		checkedAt int
		want      Reason
	}{
		"written in place, together":  {[]inputs.Change{edit("b.ts", 15), edit("a.ts", 14)}, 0, NoDoubt},
		"replaced, then beside one":   {[]inputs.Change{edit("b.ts", 15), edit("a.ts", 14), checkedOut}, 0, OutOfDate},
		"replaced together":           {[]inputs.Change{replaced(edit("b.ts", 15)), edit("a.ts", 14)}, 0, OutOfDate},
		"replaced, then by itself":    {[]inputs.Change{edit("b.ts", 15), edit("a.ts", 5), checkedOut}, 0, NoDoubt},
		"replaced, and others edited": {[]inputs.Change{edit("b.ts", 15), edit("c.ts", 14), checkedOut}, 0, NoDoubt},
		"no build, a run, another":    {[]inputs.Change{edit("b.ts", 18), edit("a.ts", 11), checkedOut}, 15, OutOfDate},
		"settled by a run":            {[]inputs.Change{edit("b.ts", 15), edit("a.ts", 14), checkedOut}, 16, NoDoubt},
	} {
		for _, tool := range []string{"tsc", "vitest"} {
			w := Watch{Habits: habitsOf(t, tool), Changes: c.changes, CheckedAt: at(c.checkedAt), Starts: starts, CanRun: true}
			if got := OfWatcher(w); got.Reason != c.want {
				t.Errorf("%s, %s: got %+v, want %d", tool, name, got, c.want)
			}
		}
	}
}

func TestAMoveThatWasUndoneIsDoubtedIfABuildMayHaveSeenIt(t *testing.T) {
	for name, c := range map[string]struct {
		kind           inputs.Kind
		moved          bool
		seenAt, backAt int
		want           Reason
	}{
		"a build in between":      {inputs.Rewritten, true, 5, 15, NotFollowed},
		"a folder, under a build": {inputs.Shuffled, true, 11, 12, NotFollowed},
		"a build just after":      {inputs.Shuffled, true, 15, 20, NotFollowed},
		"between builds":          {inputs.Rewritten, true, 14, 15, NoDoubt},
		"a scratch file":          {inputs.Shuffled, false, 5, 15, NoDoubt},
	} {
		undone := change(c.kind, "src/a.ts", c.backAt)
		undone.SameAt, undone.Replaced = at(c.seenAt), c.moved
		w := Watch{Habits: habitsOf(t, "tsc"), Changes: []inputs.Change{undone}, CanRun: true, Periods: periods}
		if got := OfWatcher(w); got.Reason != c.want {
			t.Errorf("%s: got %+v, want %d", name, got, c.want)
		}
	}
}

var (
	starts  = []time.Time{at(0), at(10), at(20)}
	periods = []Period{{at(0), at(3)}, {at(10), at(13)}, {at(20), at(23)}}
)

func TestDoubtAboutABuild(t *testing.T) {
	pass := Build{Outcome: markers.Success, Partial: true}
	with := func(change func(*Build)) Build {
		b := pass
		change(&b)
		return b
	}
	apart := []inputs.Change{change(inputs.Modified, "a.js", 15), change(inputs.Modified, "b.js", 5)}
	writtenAnew := func(seenAt int) []inputs.Change {
		return []inputs.Change{{Path: "a.ts", Replaced: true, SameAt: at(seenAt), Earliest: at(15), Latest: at(15)}}
	}
	together := []inputs.Change{change(inputs.Modified, "a.js", 15), change(inputs.Modified, "b.js", 14)}
	for name, c := range map[string]struct {
		preset  string
		canRun  bool
		changes []inputs.Change
		build   Build
		want    Reason
	}{
		"each edit had its build":       {"runner", true, apart, pass, NoDoubt},
		"two edits shared one":          {"runner", true, together, pass, PartialPass},
		"an earlier failure":            {"runner", true, nil, with(func(b *Build) { b.FailedBefore = true }), PartialPass},
		"one that was revisited":        {"runner", false, nil, with(func(b *Build) { b.FailedBefore = true }), NoDoubt},
		"one that was not":              {"runner", false, nil, with(func(b *Build) { b.Unaccounted = true }), PartialPass},
		"a fresh failure stands":        {"runner", true, together, with(func(b *Build) { b.Outcome = markers.Failure }), NoDoubt},
		"tests picked by git":           {"jest", true, nil, pass, PartialPass},
		"a tool that misses dependents": {"gotestsum", false, nil, pass, PartialPass},
		"a second start, with a run":    {"markers", true, nil, Build{Outcome: markers.Success, Interrupts: true}, Overlap},
		"a second start, without":       {"markers", false, nil, Build{Outcome: markers.Success, Interrupts: true}, NoDoubt},
		"a file was away under a build": {"tsc", true, writtenAnew(5), Build{Outcome: markers.Failure}, NoOutcome},
		"a file was saved by renaming":  {"tsc", true, writtenAnew(14), Build{Outcome: markers.Failure}, NoDoubt},
		"no outcome":                    {"markers", true, nil, Build{Outcome: markers.Unknown}, NoOutcome},
	} {
		if got := OfBuild(Watch{Starts: starts, Periods: periods, Habits: habitsOf(t, c.preset), CanRun: c.canRun, Changes: c.changes}, c.build); got.Reason != c.want {
			t.Errorf("%s: got %+v, want %d", name, got, c.want)
		}
	}
}

func TestARunAgainstAWatcher(t *testing.T) {
	if StandsWithoutRun(Passed, true) || !StandsWithoutRun(Failed, true) || StandsWithoutRun(Unknown, false) {
		t.Error("only a failure, or a pass after no failed run, stands")
	}
	old, kept := Doubt{Reason: NotFollowed}, Doubt{Reason: NoBuild}
	if Contradicts(markers.Failure, markers.Success, old) || !Contradicts(markers.Failure, markers.Success, kept) ||
		!Contradicts(markers.Success, markers.Failure, old) {
		t.Error("a watcher is wrong if it missed what it follows, or keeps a failure")
	}
}
