package diagnostics

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestShapes(t *testing.T) {
	for _, c := range []struct{ name, output, want string }{
		{"plain", "./my dir/файл.zig:3:4: bad thing", `error my dir/файл.zig:3:4 "bad thing"`},
		{"no column", "a.rb:3: syntax error", `error a.rb:3:0 "syntax error"`},
		{"outside", "/projector/a.c:1:2: error: x", `error /projector/a.c:1:2 "x"`},
		{"route group", "app/(shop)/[id]/page.tsx(2,9): error TS2304: No.", `error app/(shop)/[id]/page.tsx:2:9 "No." code=TS2304`},
		{"starts with a digit", "01 intro.c:1:2: warning: x", `warning 01 intro.c:1:2 "x"`},
		{"no line", "app/a.py: error: Duplicate module", `error app/a.py:0:0 "Duplicate module"`},
		{"maven", "[ERROR] /project/A.java:[2,17] cannot find symbol\n  symbol:   class B\n[ERROR] /project/A.java:[2,17] cannot find symbol",
			`error A.java:2:17 "cannot find symbol\nsymbol: class B"`},
		{"cross linker", "/usr/bin/arm-none-eabi-ld: cannot find -lm", `error :0:0 "cannot find -lm"`},
		{"apple linker", "Undefined symbols for architecture arm64:\n  \"_f\", referenced from:\n      _main in a.o\nld: symbol(s) not found",
			`error :0:0 "undefined symbol \"_f\""`},
		{"missing program", "/bin/sh: 1: tsc: not found", `error :0:0 "/bin/sh: 1: tsc: not found"`},
		{"wrapped advice", "  x No\n   ,-[a.ts:1:2]\n   `----\n  help: Remove\n        it", `error a.ts:1:2 "No\nhelp: Remove\nit"`},
		{"oxfmt route", "Checking formatting...\napp/(shop)/[id]/+page.ts (1ms)", `error app/(shop)/[id]/+page.ts:0:0 "not formatted"`},
		{"old rust panic", "thread 'main' panicked at 'no disk', src/main.rs:2:5", `error src/main.rs:2:5 "no disk"`},
		{"stale vitest file", " ❯ test/a.test.js (1 test | 1 failed) 3ms\n   × adds 2ms", `error test/a.test.js:0:0 "test failed" test=adds`},
		{"vitest project", " FAIL  |web| my a.test.js > adds\nError: no\n ❯ my a.test.js:3:1", `error my a.test.js:3:1 "Error: no" test=adds`},
		{"logged stack", "Error: retrying\n    at f (/project/node_modules/x/i.js:1:1)\n    at g (/project/a.js:2:3)", `error a.js:2:3 "Error: retrying"`},
		{"java stack", "Exception in thread \"main\" java.lang.IllegalStateException: no\n\tat A.main(A.java:3)",
			`error A.java:3:0 "Exception in thread \"main\" java.lang.IllegalStateException: no"`},
	} {
		if got := describeAll(find(c.output).Report(false)); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %s", c.name, got, c.want)
		}
	}
}

const harmless = `12:30:45: started
Dec 25 12:30:45: error: none
2030/01/02 03:04:05 main.go:12: listening
127.0.0.1:8080: connected
example.com:443: connected
http://localhost:3000/a.js:1:2: served
{"caller":"a.go:1:2: x"}
a.c:1:2: note: declared here
a.cpp:4:42:   required from here
In file included from a.c:1:
● cron.service - Regular background program
=== RUN   TestA
    a_test.go:3: error: expected by this test
--- PASS: TestA (0.00s)
make: [Makefile:2: a] Error 1 (ignored)
Found 0 errors. Watching for file changes.
Found 2 errors (2 fixed, 0 remaining).
0 errors, 0 warnings, 0 informations
✖ 1 problem (0 errors, 1 warning)
Tests:       1 skipped, 2 passed, 3 total
===== 1 passed, 2 xfailed in 0.10s =====
ℹ fail 0
# FAIL:  0
DONE 3 tests, 1 skipped in 0.1s
not ok 3 - later # TODO
successes:
---- panics stdout ----
thread 'panics' panicked at src/lib.rs:1:1:
`

func TestHarmlessLinesAreNoDiagnostics(t *testing.T) {
	if r := find(harmless).Report(false); r.Failed || len(r.Diagnostics) > 0 {
		t.Errorf("failed=%t with %q", r.Failed, describeAll(r))
	}
}

func TestSummariesAloneProveFailure(t *testing.T) {
	for _, summary := range []string{
		"FAIL\texample.com/a\t0.1s", "--- FAIL: TestA (0.00s)", "DONE 2 tests, 1 failure in 0.1s",
		"Tests:       1 failed, 1 total", " Test Files  1 failed | 1 passed (2)", "     Errors  1 error", "ℹ fail 10", "# cancelled 1",
		"make[2]: *** [Makefile:3: a] Error 1", "test result: FAILED. 0 passed", "error: could not compile `a`",
		"=== 1 passed, 1 error in 0.1s ===", "1 failed, 2 passed in 0.1s", "  2 failing", "1 error generated.",
		"Found 2 errors.", "✖ 1 problem (1 error, 0 warnings)", "webpack 5.1.0 compiled with 1 error in 9 ms", "FAILED (errors=1)",
	} {
		if !find(summary).Report(true).Failed {
			t.Errorf("%q is not a failure", summary)
		}
	}
}

func TestPassingDropsOnlyGuesses(t *testing.T) {
	f := find("a.txt:1:2: guessed\nb.c:1:2: warning: kept\nError: logged\n    at f (a.js:1:1)\n")
	if r := f.Report(true); r.Failed || r.Errors != 0 || !slices.Equal(describeAll(r), []string{`warning b.c:1:2 "kept"`}) {
		t.Errorf("got %+v", r)
	}
	if r := feed(f, "c.c:1:2: error: sure").Report(true); !r.Failed || r.Errors != 1 || *r.Diagnostics[0].OutputLine != 4 {
		t.Errorf("got %+v", r)
	}
}

func TestAPanicInTheNextPackageBelongsToNoTest(t *testing.T) {
	r := find("--- FAIL: TestA (0.00s)\nFAIL\ta\t0.1s\npanic: no\n\ngoroutine 1 [running]:\nb.init()\n\t/project/b.go:3 +0x1").Report(false)
	if want := []string{`error :0:0 "test failed" test=TestA`, `error b.go:3:0 "panic: no"`}; !slices.Equal(describeAll(r), want) {
		t.Errorf("got %q", describeAll(r))
	}
}

func TestEverySpellingOfTheDirectoryIsRemoved(t *testing.T) {
	r := feed(NewFinder("/tmp/a b/", "/private/tmp/a b", ""), "/tmp/a b/x.c:1:1: error: x\n/private/tmp/a b/x.c:1:1: error: x\n"+
		"Error: y\n    at file:///tmp/a%20b/%C3%A9.js:2:1\n\nNode.js v22.0.0").Report(false)
	if want := []string{`error x.c:1:1 "x"`, `error é.js:2:1 "Error: y"`}; !slices.Equal(describeAll(r), want) {
		t.Errorf("got %q", describeAll(r))
	}
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func TestCountsAreTruePastTheLimit(t *testing.T) {
	const many = 3000
	for name, output := range map[string]string{
		"repeated":     strings.Repeat(numbered(many, "a.c:%d:1: error: x\n"), 2),
		"held":         "=== RUN   TestA\n" + numbered(many, "    a_test.go:%d: x\n") + "--- FAIL: TestA (0.00s)\n",
		"silent tests": numbered(many, "--- FAIL: Test%d (0.00s)\n"),
		"explained":    numbered(many, "--- FAIL: Test%d (0.00s)\n    a_test.go:1: x\n"),
	} {
		r := find(numbered(300, "w.c:%d:1: warning: x\n") + output).Report(false)
		if r.Errors != many || r.Warnings != 300 || len(r.Diagnostics) != Listed || r.Diagnostics[Listed-1].Severity != Error {
			t.Errorf("%s: %d errors, %d warnings, %d listed", name, r.Errors, r.Warnings, len(r.Diagnostics))
		}
	}
}

func TestTablesStopGrowing(t *testing.T) {
	const many = maxRemembered + 10
	f := find(numbered(many, "=== RUN   TestA/%[1]d\n    a_test.go:1: x\n--- FAIL: TestB%[1]d (0.00s)\n"))
	if len(f.found.seen) > maxRemembered || len(f.found.unexplained) > maxRemembered || len(f.top.readers.goTests.tests.held) > 2*maxHeldLogs {
		t.Errorf("%d seen, %d unexplained, %d held", len(f.found.seen), len(f.found.unexplained), len(f.top.readers.goTests.tests.held))
	}
	if got := f.Report(false).Errors; got != many {
		t.Errorf("%d errors, want %d", got, many)
	}
}

func TestTwoLongFailuresFitAShortReply(t *testing.T) {
	failure := "  ● adds %d\n\n    Expected: " + strings.Repeat(`"<é>"`, 100_000) + "\n      at f (test/math.test.js:4:17)\n"
	r := find(" FAIL  test/math.test.js\n" + numbered(2, failure)).Report(false)
	encoded, err := json.Marshal(r.Diagnostics)
	if err != nil || r.Errors != 2 || len(encoded) > 850 || !strings.HasSuffix(r.Diagnostics[0].Message, cutMark) {
		t.Errorf("%d bytes, %v: %s", len(encoded), err, encoded)
	}
}

func FuzzFinder(f *testing.F) {
	f.Add(harmless)
	for _, path := range glob(f, "testdata/*.txt") {
		output := readFile(f, path)
		f.Add(output[:min(len(output), 1500)])
	}
	f.Fuzz(func(t *testing.T, output string) {
		finder := find(output)
		r, passed := finder.Report(false), finder.Report(true)
		if len(r.Diagnostics) > min(Listed, r.Errors+r.Warnings) || passed.Errors > r.Errors || passed.Errors < 0 || passed.Errors > 0 && !r.Failed {
			t.Fatalf("counts disagree: %+v and, if passed, %+v", r, passed)
		}
		for _, d := range r.Diagnostics {
			if d.Message == "" || len(d.Message) > maxMessageBytes || !utf8.ValidString(describe(d)) || *d.OutputLine >= finder.lines {
				t.Fatalf("malformed: %+v", d)
			}
		}
	})
}

// Cutting real lines short at every byte reaches the edges that a short fuzz run misses.
func TestTruncatedLinesAreSafe(t *testing.T) {
	for _, path := range glob(t, "testdata/*.txt") {
		lines := slices.Collect(strings.Lines(readFile(t, path)))
		for length := range 60 {
			f := NewFinder("/project")
			for i, l := range lines {
				if (i+length)%2 == 0 {
					l = l[:min(len(l), length)]
				}
				f.Line([]byte(l))
			}
			if r := f.Report(false); len(r.Diagnostics) != r.Errors+r.Warnings {
				t.Errorf("%s cut at %d: %+v", path, length, r)
			}
		}
	}
}
