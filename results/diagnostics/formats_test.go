package diagnostics

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func expect(t *testing.T, name string, r Report, want ...string) {
	t.Helper()
	if got := describeAll(r); !slices.Equal(got, want) || r.Errors+r.Warnings != len(want) {
		t.Errorf("%s: %d errors and %d warnings in\n%q, want\n%q", name, r.Errors, r.Warnings, got, want)
	}
}

func TestPathsKeepTheirPartsAndLoseTheirLabels(t *testing.T) {
	for output, want := range map[string]string{
		"[WARNING] /src/A.scala:4: old":                `warning /src/A.scala:4:0 "old"`,
		"e: file:///src/A.kt:3:7 Unresolved reference": `error /src/A.kt:3:7 "Unresolved reference"`,
		`C:\src\A.cs(4,9): error CS1002: ; expected`:   `error C:\src\A.cs:4:9 "; expected" code=CS1002`,
		`D:/my src/a.c:4:9: error: no`:                 `error D:/my src/a.c:4:9 "no"`,
		"src/a.php:12:No such method":                  `error src/a.php:12:0 "No such method"`,
		"  src/a.js:3:1: no semicolon":                 `error src/a.js:3:1 "no semicolon"`,
		"[12:30:45] a.c:1:2: error: no":                `error a.c:1:2 "no"`,
		"[id]/a.ts(1,2): error TS1: no":                `error [id]/a.ts:1:2 "no" code=TS1`,
		"[@shop/api]: a.ts(1,2): error TS1: no":        `error a.ts:1:2 "no" code=TS1`,
		"@shop/api: a.ts(1,2): error TS1: no":          `error a.ts:1:2 "no" code=TS1`,
		"api:test:unit: a.ts(1,2): error TS1: no":      `error a.ts:1:2 "no" code=TS1`,
		"apps/web lint: a.ts(1,2): error TS1: no":      `error apps/web/a.ts:1:2 "no" code=TS1`,
		"a.o:a.c:3: undefined reference to `f'":        "error a.c:3:0 \"undefined reference to `f'\"",
	} {
		expect(t, output, find(output).Report(false), want)
	}
}

func TestInterleavedTasksAreReadApart(t *testing.T) {
	var mixed strings.Builder
	for l := range strings.Lines(readFile(t, "testdata/cargo-test.txt")) {
		mixed.WriteString("api:test: " + l + "web:test: " + l)
	}
	alone := find(readFile(t, "testdata/cargo-test.txt")).Report(false)
	var want []string
	for _, d := range describeAll(alone) {
		want = append(want, d, d)
	}
	expect(t, "two tasks", find(mixed.String()).Report(false), want...)
}

func TestTasksAndFoldersStopGrowing(t *testing.T) {
	const many = 3 * maxTasks
	f := find(numbered(many, "make[1]: Entering directory '/project/%[1]d'\np%[1]d:build: a.c:1:1: error: x\n"))
	if r := f.Report(false); len(f.top.tasks) > maxTasks || len(f.top.readers.folders.entered) > maxEntered || r.Errors != many {
		t.Errorf("%d tasks, %d folders, %d errors", len(f.top.tasks), len(f.top.readers.folders.entered), r.Errors)
	}
}

func TestAPackageThatRunsAgainRepeatsItsErrors(t *testing.T) {
	const failure = "--- FAIL: TestA (0.00s)\n    a_test.go:5: no\n"
	const want = `error a_test.go:5:0 "no" test=TestA`
	output := failure + "FAIL\ta\t1s\n" + failure + "FAIL\tb\t1s\n" + failure + "FAIL\ta\t1s\n"
	expect(t, "a, b, a", find(output).Report(false), want, want)
}

func TestRunnersVerdictsAreNoErrors(t *testing.T) {
	expect(t, "banners", find(`[WARN] server.go:12 a slow request
[INFO] server.go:13: started
error: script "test" exited with code 1
error: Recipe `+"`test`"+` failed on line 3 with exit code 1
error: test run failed
Pending: (Failures listed here are expected and do not affect your suite's status)
  1) Cart ships
     # ./spec/cart_spec.rb:9
`).Report(false))
}

func TestAProjectsPatterns(t *testing.T) {
	patterns := []*regexp.Regexp{
		regexp.MustCompile(`^(?P<severity>\w+) @ (?P<file>\S+) #(?P<line>\d+)(?:\.(?P<column>\d+))? (?P<message>.+)$`),
		regexp.MustCompile(`^BAD (?P<file>\S+)$|^(?P<file>\S+) IS BAD$`),
		regexp.MustCompile(`^\[lint\] !(?P<message>.*)`),
	}
	const output = "\ufeffFatal @ /project/é.x #3.4 no\r\nWarn @ b.x #5 old\nBAD c.x\nd.x IS BAD\n" +
		"apps/web lint: BAD e.x\n[lint] !whole\nfine\nf.c:1:1: error: built in"
	f := NewFinder("/project")
	f.Use(patterns)
	expect(t, "patterns", feed(f, output).Report(true),
		`error é.x:3:4 "no"`, `error c.x:0:0 "BAD c.x"`, `error d.x:0:0 "d.x IS BAD"`,
		`error apps/web/e.x:0:0 "BAD e.x"`,
		`error :0:0 "whole"`, `error f.c:1:1 "built in"`, `warning b.x:5:0 "old"`)
}

func TestANoteDoesNotMakeAnErrorNew(t *testing.T) {
	noted := find("a.c:1:1: error: x\nb.h:2:1: note: declared here").Report(false)
	expect(t, "note", noted, `error a.c:1:1 "x\nnote: declared here (b.h:2)"`)
	if Unmatched(noted.Diagnostics, find("a.c:5:1: error: x").Report(false).Diagnostics)[0] {
		t.Error("the error counts as another one")
	}
}

func TestAnExcerptShowsWhatTheTailDoesNot(t *testing.T) {
	passes := numbered(20, "ok %d handles an error\n")
	const end = "1 of 21 tests failed\nmake: *** [Makefile:2: test] Error 1\n"
	for _, c := range []struct{ name, output, want string }{
		{"far up", "cc -Werror error.c\ncase 7\nFAILED: wanted 1\n  but got 2\n" + passes + end,
			"case 7\nFAILED: wanted 1\n  but got 2"},
		{"in the tail", "cannot load the cache\n" + passes + "Segmentation fault\n" + end, ""},
		{"nowhere", passes + end, ""},
	} {
		if got := Excerpt(c.output, 10, 15); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add("a\nfatal: é\r\n" + harmless)
	f.Fuzz(func(t *testing.T, output string) {
		const lines = 3
		got := Excerpt(output, lines, 1)
		if strings.Count(got, "\n") >= lines || len(got) > lines*(maxExcerptLineBytes+1) {
			t.Fatalf("too long: %q", got)
		}
	})
}

func FuzzPatterns(f *testing.F) {
	f.Add(`^(?P<file>\S+) at (?P<line>\d+)(?:/(?P<column>\d+))? (?P<severity>\w+): (?P<message>.*)`, "a.x at 3 warn: no\nweb:lint: b.x at 99999999999999999999 E: é")
	f.Add(`(?P<test>.*)(?P<code>)`, "\n\xff\r\n")
	f.Fuzz(func(t *testing.T, expression, output string) {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return
		}
		finder := NewFinder("/project")
		finder.Use([]*regexp.Regexp{pattern})
		for line := range strings.Lines(output) {
			finder.Line([]byte(line))
		}
		for _, d := range finder.Report(false).Diagnostics {
			if d.Line < 0 || d.Column < 0 || len(d.Message) > 2*maxMessageBytes || len(d.File) > 2*maxPathBytes {
				t.Errorf("out of bounds: %+v", d)
			}
		}
	})
}

func TestCountsOfFailedTests(t *testing.T) {
	for text, want := range map[string]bool{
		"  2 tests failed": true, "3 specs, 1 failure": true, "Tests run: 4, Failures: 1": true, "# fail  2": true,
		"Tests:  1 failed, 2 passed": true, "  1 failing": true,
		"3 specs, 0 failures": false, "Test Suites: 1 failed, 1 total": false, "FAIL\tshop [build failed]": false,
		"error: could not compile `shop` due to 1 previous error": false,
	} {
		if got := CountsFailedTests("first\n" + text + "\n"); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestFormatsBesideTheirLookalikes(t *testing.T) {
	for name, c := range map[string]struct {
		output string
		want   []string
	}{
		"a wrapped message above a box": {
			"  x a(b): one\n  | two\n   ,-[a.ts:3:1]\n 3 | x.c:1:1: error: quoted\n   `----", []string{`error a.ts:3:1 "one two" code=a(b)`},
		},
		"a service that failed":     {"  [FAILED] Failed to start cron\n  [  OK  ] Started", nil},
		"a timed file after a pass": {"Checking formatting...\nAll matched files use the correct format.\na.js (2ms)", nil},
		"a crash of Python": {
			"Fatal Python error: Aborted\n\nThread 0x1 (most recent call first):\n  File \"/project/b.py\", line 9 in g\n\n" +
				"Current thread 0x2 (most recent call first):\n  File \"/project/a.py\", line 3 in f",
			[]string{`error a.py:3:0 "Fatal Python error: Aborted"`},
		},
		"an exception after a group": {
			readFile(t, "testdata/python-group.txt") + "\nThe above exception was the direct cause of the following exception:\n\n" +
				"Traceback (most recent call last):\n  File \"/project/a.py\", line 3, in f\nOSError: last",
			[]string{`error a.py:3:0 "OSError: last"`},
		},
	} {
		expect(t, name, find(c.output).Report(false), c.want...)
	}
}

func TestAnotherSpecOfOneTestIsAnotherProblem(t *testing.T) {
	spec := func(name string) Diagnostic {
		return Diagnostic{Severity: Error, TestID: "a_test.go::TestShop", Test: name}
	}
	got := Unmatched([]Diagnostic{spec("ships"), spec("adds")}, []Diagnostic{spec("adds")})
	if want := []bool{true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
