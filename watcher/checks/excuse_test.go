package checks

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/runners"
)

type someFiles string

func (f someFiles) Has(path string) bool { return slices.Contains(strings.Fields(string(f)), path) }

func errorAt(file string, line int, message string, source uint64) watcher.Finding {
	found := diagnostics.Diagnostic{File: file, Line: line, Severity: diagnostics.Error, Message: message}
	return watcher.Finding{Diagnostic: found, Source: source}
}

func failedTest(id, message string) watcher.Finding {
	finding := errorAt("lib.ts", 1, message, 0)
	finding.TestID = id
	_, finding.Test = runners.SplitID(id)
	return finding
}

func TestOnlyWhatFailedBeforeIsExcused(t *testing.T) {
	type findings = []watcher.Finding
	old := Result{Findings: findings{errorAt("a.ts", 3, "a.ts is wrong", 7), failedTest("t.ts::adds", "3 is not 4")}}
	old.files = someFiles("a.ts b.ts t.ts")
	for _, c := range []struct {
		name       string
		now        findings
		files      someFiles
		crash      string
		unlisted   int
		exitCode   int
		introduced int
	}{
		{name: "the line has moved", now: findings{errorAt("a.ts", 9, "a.ts is wrong", 7)}},
		{name: "the same message for another line", now: findings{errorAt("a.ts", 3, "a.ts is wrong", 8)}, introduced: 1},
		{name: "the test has other values", now: findings{failedTest("t.ts::adds", "5 is not 4")}},
		{name: "another test fails in the same place", now: findings{failedTest("t.ts::takes", "3 is not 4")}, introduced: 1},
		{name: "the file is renamed", now: findings{errorAt("src/c.ts", 3, "c.ts is wrong", 7)}, files: "src/c.ts b.ts"},
		{name: "the file is copied", now: findings{errorAt("c.ts", 3, "c.ts is wrong", 7)}, files: "a.ts c.ts", introduced: 1},
		{name: "the file goes, and an old one gets its error", now: findings{errorAt("b.ts", 3, "b.ts is wrong", 7)}, files: "b.ts", introduced: 1},
		{name: "the test's file is renamed", now: findings{failedTest("u.ts::adds", "3 is not 4")}, files: "u.ts"},
		{name: "a crash beside the old errors", now: old.Findings, crash: "It exited with 139.", introduced: 1},
		{name: "a graver exit code", now: old.Findings, exitCode: 3, introduced: 1},
		{name: "errors past every limit", now: old.Findings, unlisted: 2, introduced: 2},
	} {
		now := Result{Findings: slices.Clone(c.now), Errors: len(c.now) + c.unlisted, crash: c.crash, exitCode: c.exitCode}
		now.files = cmp.Or(c.files, "a.ts b.ts t.ts")
		baselineOf(old).excuse(&now)
		if now.introduced != c.introduced {
			t.Errorf("%s: %d introduced, want %d", c.name, now.introduced, c.introduced)
		}
	}
}

func TestWhatCountsAsACrash(t *testing.T) {
	whole := runners.Report{Runners: []string{"mocha"}, Complete: true, Counts: runners.Counts{Failed: 130}}
	for _, c := range []struct {
		ended  watcher.RunResult
		report runners.Report
		want   string
	}{
		{ended: watcher.RunResult{ExitCode: 2}},
		{ended: watcher.RunResult{ExitCode: 130}, report: whole},
		{ended: watcher.RunResult{ExitCode: 139}, report: whole, want: "It exited with 139."},
		{ended: watcher.RunResult{ExitCode: 2}, report: runners.Report{Runners: whole.Runners}, want: "Its tests did not come to their end."},
		{ended: watcher.RunResult{Trouble: "Too slow."}, report: runners.Report{Running: []string{"b", "a"}}, want: "Too slow. Under way: a, b."},
	} {
		if got := crashOf(&c.ended, c.report); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.ended, got, c.want)
		}
	}
}

func TestWhoseChangesTheyAre(t *testing.T) {
	me := author{conversation: "me"}
	other := author{conversation: "me", agent: "helper"}
	named := func(l *editLog, path string, by author, seconds float64) {
		l.note(edit(path, seconds))
		l.name(path, by, at(seconds+0.1))
	}
	for _, c := range []struct {
		name     string
		mayBeOwn bool
		then     func(*editLog)
	}{
		{"nothing more", false, func(*editLog) {}},
		{"my own edit, before the time", false, func(l *editLog) { named(l, "b", me, 1) }},
		{"my own edit", true, func(l *editLog) { named(l, "b", me, 30) }},
		{"both edited one file", true, func(l *editLog) { named(l, "b", me, 30); named(l, "b", other, 31) }},
		{"a file that nobody named", true, func(l *editLog) { l.note(edit("b", 30)) }},
		{"the other's file changed again", true, func(l *editLog) { l.note(edit("a", 30)) }},
		{"an install", true, func(l *editLog) { l.note(inputs.Change{Class: inputs.Packages, IsFolder: true, Latest: at(30)}) }},
		{"more files than are kept", true, func(l *editLog) {
			for i := range maxEdited {
				named(l, string(rune('b'+i)), other, 30)
			}
		}},
	} {
		var log editLog
		named(&log, "a", other, 20)
		c.then(&log)
		if mayBeOwn, hasOthers := log.changesSince(at(10), me); mayBeOwn != c.mayBeOwn || (!mayBeOwn && !hasOthers) {
			t.Errorf("%s: may be mine %t, has others' %t", c.name, mayBeOwn, hasOthers)
		}
	}
}
