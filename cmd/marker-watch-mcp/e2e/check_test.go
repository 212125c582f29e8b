package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// pastTheClocks lets a server, even a busy one, tell an edit from the build that comes next.
func pastTheClocks() { <-time.After(90 * time.Millisecond) }

func checkedProject(t *testing.T, flags ...string) (*project, *agent, puppet) {
	t.Parallel()
	p := newProject(t, "src/a.c", "1", "src/b.c", "1")
	a, w := p.withPuppet(flags...)
	pastTheClocks()
	w.build("", 0)
	a.build(1)
	pastTheClocks()
	return p, a, w
}

func TestABuildThatEndedBeforeTheCallIsASmallPass(t *testing.T) {
	p, a, _ := checkedProject(t)
	p.write("dist/a.js", "output")
	if r := a.verdict("passed"); r.Freshness != "confirmed" || len(r.text) > 200 {
		t.Error(r.text)
	}
}

func TestABuildThatBeganBeforeTheLastEditIsPassedOver(t *testing.T) {
	p, a, w := checkedProject(t, "--trigger-window", "80")
	p.write("src/a.c", "2")
	answer := a.begin(t.Context(), request("check_build", ""))
	w.print("@@build:start@@\n")
	a.awaitState("running")
	pastTheClocks()
	p.write("src/b.c", "broken while the call waits")
	saved := p.modTime("src/b.c")
	w.print("@@build:end@@ exit=0\n")
	eventually(t, "the file's new time", func() bool { return p.modTime("src/b.c").After(saved) })
	pastTheClocks()
	w.build("src/b.c:1:1: error: broken\n", 1)
	if r := receive(t, "the verdict", answer); r.Verdict != "failed" || r.Version != 3 || r.Freshness != "confirmed" {
		t.Error(r.text)
	}
}

func TestAnEditThatNoBuildCoversIsStale(t *testing.T) {
	p, a, w := checkedProject(t, "--trigger-window", "50ms")
	p.sh("rm src/a.c")
	r := a.verdict("stale")
	equal(t, "reply", fmt.Sprint(r.ChangedFiles, r.Version, " ", r.LastOutcome), "[src/a.c] 1 success")
	contains(t, r.Hint, "src/a.c", "--run")
	equal(t, "advice to ignore a source", strings.Contains(r.Hint, "--ignore"), false)
	equal(t, "other paths", a.call("check_build", `"paths":["src/b.c"]`).Verdict, "passed")
	w.print("@@build:start@@\nhalf way\n")
	a.awaitOutput("half way\n")
	r = a.call("check_build", `"timeoutMs":1`)
	equal(t, "while running", fmt.Sprint(r.Verdict, r.ActiveVersion), "pending2")
	contains(t, r.Tail, "half way")
	p.ok(w.Close())
	contains(t, a.verdict("stale").Hint, "exited")
}

func TestTheSameBytesDoNotLeaveItStale(t *testing.T) {
	p, a, _ := checkedProject(t, "--trigger-window", "50ms")
	a.verdict("passed")
	p.write("src/a.c", "1")
	a.verdict("passed")
}

func TestNewFixedAndMovedDiagnostics(t *testing.T) {
	_, a, w := checkedProject(t)
	w.build("src/a.c:1:1: error: moves\nsrc/a.c:2:1: error: goes\n", 1)
	w.build("src/a.c:3:1: warning: mild\n"+strings.Repeat("noise\n", 5000)+"src/a.c:9:1: error: moves\nsrc/b.c:1:1: error: comes\n", 1)
	a.build(3)
	r := a.verdict("failed")
	var got []string
	for _, d := range r.Diagnostics {
		got = append(got, fmt.Sprint(d.Message, " ", d.New))
	}
	equal(t, "diagnostics", fmt.Sprint(got, r.FixedCount), "[comes true moves false mild true] 1")
	contains(t, a.call("get_output", `"start_line":%d`, r.Diagnostics[0].OutputLine).Content, "error: comes")

	var many strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&many, "src/a.c:%d:1: error: %s %d\n", i+1, strings.Repeat(`"é`, 100), i)
	}
	w.build(many.String(), 1)
	a.build(4)
	if r = a.verdict("failed"); len(r.text) > 8000 || r.ErrorCount != 3000 || r.OmittedCount != 3000-len(r.Diagnostics) {
		t.Errorf("%d bytes, %d errors, %d omitted", len(r.text), r.ErrorCount, r.OmittedCount)
	}
	w.build("it just broke\n", 2)
	a.build(5)
	contains(t, a.verdict("failed").Tail, "it just broke")
}

func TestConcurrentCallsTypeTheRerunKeysOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, "code", "0")
	gate := p.pipe("gate")
	script := `while :; do echo @@build:start@@; read go <"$E2E/gate"; echo "@@build:end@@ exit=$(cat code)"; read keys; done`
	a := p.connect("--rerun-keys", `r\n`, "--trigger-window", "500ms", "--", "sh", "-c", script)
	must(gate.WriteString("\n"))
	a.build(1)
	p.write("code", "1")
	var answers []<-chan reply
	for range 10 {
		answers = append(answers, a.begin(t.Context(), request("check_build", "")))
	}
	must(gate.WriteString("\n\n"))
	for _, answer := range answers {
		r := receive(t, "a verdict", answer)
		equal(t, "verdict", fmt.Sprint(r.Verdict, r.Version), "failed2")
	}
	equal(t, "the version that a rerun gives", a.call("check_build", `"rerun":true`).Version, 3)
}

func TestWhatAPartialRunDidNotRevisitIsNotFixed(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a.test.js", "", "b.test.js", "")
	a, w := p.withPuppet("--preset", "jest")
	run := func(version int, report, suites, scope string) reply {
		w.print("Determining test suites to run...\n" + report + "\nTest Suites: " + suites + "\nRan all test suites" + scope + ".\n")
		a.build(version)
		return a.call("check_build", "")
	}
	failing := "FAIL ./%[1]s.test.js\n  ● %[1]s works\n\n    boom\n\n      at Object.<anonymous> (%[1]s.test.js:1:1)\n\n"
	equal(t, "errors", run(1, fmt.Sprintf(failing, "a")+fmt.Sprintf(failing, "b"), "2 failed, 2 total", "").ErrorCount, 2)
	r := run(2, "PASS ./a.test.js\n", "1 passed, 1 total", " related to changed files")
	equal(t, "after a partial run", fmt.Sprint(r.FixedCount, r.Partial), "1 true")
	r = run(3, "PASS ./a.test.js\nPASS ./b.test.js\n", "2 passed, 2 total", "")
	equal(t, "after a whole run", fmt.Sprint(r.FixedCount, r.Partial), "1 false")
}
