package markers

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	vitestStart = " DEV  v3.2.7 /project\n"
	vitestEnd   = " PASS  Waiting for file changes...\n"
	tscStart    = "[10:00:00] Starting compilation in watch mode...\n"
	tscEnd0     = "[10:00:00] Found 0 errors. Watching for file changes.\n"
	jestStart   = "Determining test suites to run...\n"
)

func TestEveryPresetIsDocumentedAndRecorded(t *testing.T) {
	manual, all := string(readFile(t, "../docs/watchers.md")), recordings(t)
	for _, name := range PresetNames() {
		if !strings.Contains(manual, "\n| `"+name+"` |") {
			t.Errorf("%s has no row in docs/watchers.md", name)
		}
		if !slices.ContainsFunc(all, func(r recording) bool { return r.Tool == name }) {
			t.Errorf("%s has no recording", name)
		}
	}
}

func TestEveryPatternInTheTableCompiles(t *testing.T) {
	for _, preset := range presets {
		for _, l := range preset.lines {
			if _, err := regexp.Compile(l.pattern); err != nil {
				t.Errorf("%s: %v", preset.Name, err)
			}
		}
	}
}

func TestOutcomeNeedsEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		config Config
		output string
		want   Outcome
	}{
		"bare markers":              {Config{}, startLine + "no errors, all passed\n" + endLine, Unknown},
		"exit 0":                    {Config{}, startLine + DefaultEnd + " exit=0\n", Success},
		"exit 130":                  {Config{}, startLine + DefaultEnd + " exit=130\n", Failure},
		"an exit code in the text":  {Config{}, startLine + "exit=0\n" + endLine, Unknown},
		"success pattern":           {Config{SuccessPattern: "^OK$"}, startLine + "\x1b[32mOK\x1b[0m\r\n" + endLine, Success},
		"success pattern, erased":   {Config{SuccessPattern: "OK"}, startLine + "OK\r\x1b[K\n" + endLine, Unknown},
		"success pattern, unseen":   {Config{SuccessPattern: "OK"}, startLine + DefaultEnd + " exit=0\n", Unknown},
		"success pattern, exit 1":   {Config{SuccessPattern: "OK"}, startLine + "OK\n" + DefaultEnd + " exit=1\n", Failure},
		"failure beats success":     {Config{SuccessPattern: "OK", FailurePattern: "(?i)broken"}, startLine + "BROKEN\nOK\n" + endLine, Failure},
		"failure pattern, unseen":   {Config{FailurePattern: "broken"}, startLine + endLine, Unknown},
		"failure pattern on preset": {Config{FailurePattern: "Leak"}, tscStart + "Leak\n" + tscEnd0, Failure},
		"vitest, no summary":        {Config{}, vitestStart + vitestEnd, Unknown},
		"vitest, one file failed":   {Config{}, vitestStart + " Test Files  1 failed | 1 passed (2)\n" + vitestEnd, Failure},
		"vitest, coverage":          {Config{}, vitestStart + " Test Files  1 passed (1)\nERROR: Coverage for lines (5%) is low\n" + vitestEnd, Failure},
		"vitest, cancelled":         {Config{}, vitestStart + " Test Files  1 passed (3)\n CANCELLED  Test run cancelled. Watching\n", Unknown},
		"jest, interrupted":         {Config{}, jestStart + "Test Suites: 1 passed, 1 of 2 total\nTest run was interrupted.\n", Unknown},
		"tsc, ten errors":           {Config{}, tscStart + "[10:00:00] Found 10 errors. Watching for file changes.\n", Failure},
		"tsc, a count in words":     {Config{Preset: "TSC"}, tscStart + "[0:00:00] Найдена одна ошибка. Отслеживаются изменения в файлах.\n", Failure},
		"rollup, first of two":      {Config{}, "bundles a → b...\n[!] Error\nbundles c → d...\ncreated d in 5ms\n[now] waiting for changes...\n", Failure},
		"nodemon, exit 2":           {Config{}, "[nodemon] starting `a`\n[nodemon] process failed, unhandled exit code (2)\n", Failure},
	} {
		if got := newFeed(t, c.config).send(c.output).wait(time.Second).outcomes(); !slices.Equal(got, []Outcome{c.want}) {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}

func TestErrorsOrLostTextForbidSuccess(t *testing.T) {
	claimed := newFeed(t, Config{}).send(startLine, DefaultEnd+" exit=0\n").builds[0].judge()
	silent := newFeed(t, Config{}).send("[watch] build finished\n").builds[0].judge()
	got := []Outcome{claimed.Outcome(true, true), silent.Outcome(true, true), silent.Outcome(false, false), silent.Outcome(false, true)}
	if want := []Outcome{Unknown, Failure, Unknown, Success}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPartialRunsAreMarked(t *testing.T) {
	for name, want := range map[string][]bool{
		"vitest-1":         {false, true, true, true, true, true, false},
		"node-22-test":     {false, true, true, true},
		"gotestsum-errors": {false, true, true, true, true, true, true},
		"webpack-5-multi":  {false, false, true, false, false, false},
	} {
		var got []bool
		for _, b := range replayNamed(t, name).builds {
			got = append(got, b.judge().Partial())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: partial %v, want %v", name, got, want)
		}
	}
	if folder := replayNamed(t, "gotestsum").builds[0].judge().Folder(); folder != "./calc" {
		t.Errorf("folder %q", folder)
	}
}

func replayNamed(t *testing.T, name string) *feed {
	all := recordings(t)
	return replay(newFeed(t, Config{}), all[slices.IndexFunc(all, func(r recording) bool { return r.name == name })].reads, whole)
}

func TestTheOutermostToolWins(t *testing.T) {
	inner := tscStart + tscEnd0 + jestStart + "Ran all test suites.\n"
	for name, output := range map[string]string{
		"nodemon":   "[nodemon] starting `a`\n" + inner + "[nodemon] app crashed - waiting\n",
		"watchexec": "[Running: mark -- a]\n" + startLine + inner + endLine + "[Command exited with 1]\n",
		"markers":   startLine + inner + DefaultEnd + " exit=1\n",
	} {
		f := newFeed(t, Config{}).send(output)
		if f.wantOutputs(output); f.Preset().Name != name || f.Rival() != "" {
			t.Errorf("%s was taken for %s, with rival %q", name, f.Preset().Name, f.Rival())
		}
	}
}

func TestASecondWatcherIsNamedAsARival(t *testing.T) {
	if f := newFeed(t, Config{}).send(tscStart, vitestStart, tscEnd0); f.Preset().Name != "tsc" || f.Rival() != "vitest" {
		t.Errorf("preset %s, rival %q", f.Preset().Name, f.Rival())
	}
}

func TestOutputJustAheadOfWatchexecsStartLineIsKept(t *testing.T) {
	const run = "[Running: a]\n[Command was successful]\n"
	f := newFeed(t, Config{}).send("early\n", run, "late\n").wait(time.Second).send(run)
	f.wantOutputs("early\n"+run, run)
}

func TestDiagnosticsAfterTheEndLineAreWaitedForButNotForEver(t *testing.T) {
	const head = "[1] Starting linter in watch mode...\n[1] Found 1 error. Watching for file changes.\n"
	f := newFeed(t, Config{}).send(head).wait(trailingSilence / 2).send("a.py:1:1: F401\n")
	f.wantOutputs()
	f.wait(trailingSilence).wantOutputs(head + "a.py:1:1: F401\n")

	f = newFeed(t, Config{}).send(head)
	for range 3 * maxTrailingTime / trailingSilence {
		f.wait(trailingSilence / 2).send("more\n")
	}
	f.wantOutcomes(Failure)
}

func TestAPrintedDurationDatesABuildWithNoStartLine(t *testing.T) {
	for _, report := range []string{
		"a (webpack 5.1.0) compiled successfully in 10 ms\n\nb (webpack 5.1.0) compiled successfully in 1500 ms\n",
		"Hash: 6424e7b99c8528c1029c\nVersion: webpack 4.47.0\nTime: 1500ms\n",
	} {
		b := newFeed(t, Config{}).send(report).wait(time.Minute).send(report).wait(time.Second).builds[1]
		if took := b.End.Sub(b.Start); !b.StartKnown || took != 1500*ms || b.ReadsFrom.After(b.Start) {
			t.Errorf("known %v, took %v, for %q", b.StartKnown, took, report)
		}
	}
}

func TestCompileNamesTheFlagAtFault(t *testing.T) {
	for want, config := range map[string]Config{
		"--preset":                          {Preset: "gulp"},
		"--end-pattern":                     {EndPattern: "("},
		"--failure-pattern":                 {FailurePattern: "a**"},
		"--start-marker or --start-pattern": {StartMarker: "a", StartPattern: "b"},
		"--end-marker must be one line":     {EndMarker: "a\nb"},
	} {
		if _, err := Compile(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
