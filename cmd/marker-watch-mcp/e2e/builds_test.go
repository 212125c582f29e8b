package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestBuildsAreNumberedAndKeptByteForByte(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	a, w := p.withPuppet("--max-results", "2", "--log-file", "raw.txt")
	equal(t, "state", a.call("get_build_status", "").State, "starting")
	a.fault("INVALID_ARGUMENT", "get_build", "")

	first := "go @@build:start@@\n\x1b[31m10%\r\x1b[Kdone <é>\x1b[0m\n@@build:end@@\n"
	w.print("banner\n" + first + "after\n")
	build := a.build(1)
	equal(t, "raw", build.Output, first)
	equal(t, "outcome without evidence", build.Outcome, "unknown")
	contains(t, build.text, "<é>")
	contains(t, a.call("get_build", `"format":"text"`).Output, "\ndone <é>\n")
	if !regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`).MatchString(build.CompletedAt) {
		t.Errorf("completedAt %q", build.CompletedAt)
	}
	a.awaitOutput("after\n")
	equal(t, "late output", a.call("get_build", "").LateOutput, "after")
	equal(t, "log", p.read("raw.txt"), "banner\n"+first+"after\n")

	w.print("@@build:start@@\ndropped\n")
	a.awaitState("running")
	equal(t, "active", a.call("get_build_status", "").ActiveVersion, 2)
	equal(t, "superseded", a.call("get_build", "").Superseded, true)
	w.build("two\n", 0)
	w.build("three\n", 1)
	equal(t, "third", a.build(3).Outcome, "failure")
	equal(t, "first kept above 0", a.build(1).Output, "@@build:start@@\ntwo\n@@build:end@@ exit=0\n")
	evicted := a.fault("INVALID_ARGUMENT", "get_build", `"version":1`)
	equal(t, "range", [2]int{evicted.OldestAvailableVersion, evicted.LatestCompletedVersion}, [2]int{2, 3})
}

func TestTimeoutShowsTheLastLinesAndTheMarker(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet("--start-marker", "BEGIN", "--end-marker", "FINISH")
	w.print("BEGIN\nworking\n")
	a.awaitOutput("working\n")
	contains(t, a.fault("TIMEOUT", "await_build", `"timeoutMs":1`).text, "FINISH", "working", `"state":"running"`)
	a.fault("INVALID_ARGUMENT", "await_build", `"timeoutMs":120001`)
	w.print("FINISH")
	equal(t, "an end marker with no newline", a.build(1).Output, "BEGIN\nworking\nFINISH")
}

func TestBackgroundWaits(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet("--max-results", "1")
	wait, brief := a.call("start_build_wait", `"afterVersion":0`), a.call("start_build_wait", `"afterVersion":9,"timeoutMs":1`)
	equal(t, "at first", a.call("get_build_wait", `"id":%q`, wait.ID).Status, "pending")
	w.build("one\n", 0)
	eventually(t, "completed", func() bool { return a.call("get_build_wait", `"id":%q`, wait.ID).Status == "completed" })
	w.build("two\n", 0)
	a.build(2)
	contains(t, a.call("get_build_wait", `"id":%q`, wait.ID).Result.Output, "one")
	eventually(t, "timed out", func() bool {
		return must(a.try(t.Context(), request("get_build_wait", `"id":%q`, brief.ID))).Code == "TIMEOUT"
	})
	a.fault("INVALID_ARGUMENT", "get_build_wait", `"id":"none"`)
}

func TestExitAndRestart(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--no-pty=false", "--no-pty"} {
		a := newProject(t).connect(mode, "--allow-restart", "--", "sh", "-c", `echo @@build:start@@; seq 20000; printf @@build:end@@ >&2; exit 3`)
		if build := a.build(1); !build.Truncated || !strings.HasSuffix(build.Output, "20000\n@@build:end@@") || !strings.Contains(build.Note, "get_output") {
			t.Errorf("%s: %.300s", mode, build.text)
		}
		exited := a.fault("EXITED", "await_build", `"afterVersion":1`)
		equal(t, "exit code", *exited.ExitCode, 3)
		contains(t, exited.FinalOutput, "20000")
		a.call("restart_command", "")
		equal(t, "version after a restart", a.build(2).Version, 2)
	}
}

func TestTheChildHasATerminal(t *testing.T) {
	t.Parallel()
	script := `echo @@build:start@@; test -t 0 -a -t 1 && echo "tty $TERM ci=$CI $(stty size </dev/tty)"
		stty -icanon; printf '\033[6n'; echo "answer $(head -c 6 | tr -d '\033')"; echo @@build:end@@; cat`
	output := newProject(t).with("TERM=", "CI=true").connect("--", "sh", "-c", script).build(1).Output
	if !regexp.MustCompile(`tty xterm-256color ci= \d+ \d{3,}\n.*answer \[1;1R\n`).MatchString(output) {
		t.Errorf("%q", output)
	}
}

func TestAnUnwritableLogIsReportedAndStallsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	a, w := p.withPuppet("--log-file", p.pipe("unread").Name())
	w.build(strings.Repeat("filler\n", 100_000), 0)
	equal(t, "outcome", a.build(1).Outcome, "success")
	contains(t, a.call("get_build_status", "").Warning, "--log-file")
}

func TestOutputRepliesAreBounded(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet()
	long := strings.Repeat("é0123456", 250_000)
	w.build(long+"\n"+strings.Repeat("needle\n", 50_000), 1)
	a.build(1)
	page, search := a.call("get_output", `"start_line":1`), a.call("search_output", `"pattern":"NEEDLE"`)
	equal(t, "matches", search.TotalMatches, 50_000)
	for _, r := range []reply{page, search, a.call("search_output", `"pattern":"0.2","regex":true`), a.call("check_build", "")} {
		if len(r.text) > 30_000 {
			t.Errorf("%d bytes: %.200s", len(r.text), r.text)
		}
	}
	next := a.call("get_output", `"start_line":%d,"start_byte":%d`, page.NextStartLine, page.NextStartByte)
	if !page.Truncated || !search.Truncated || next.Content == "" || !strings.HasPrefix(long, page.Content+next.Content) {
		t.Errorf("the pages do not join: %.80q, %.80q", page.Content, next.Content)
	}
}

func TestADiffPastItsLimitSaysSo(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet()
	for _, last := range []string{"one\n", "two\n"} {
		w.build(strings.Repeat("\n.", 2_000_000)+last, 0)
	}
	eventually(t, "both builds", func() bool { return a.call("get_build_status", "").LatestCompletedVersion == 2 })
	contains(t, a.call("diff_output", "").text, `"truncated":true`, "not compared")
}

func TestALongBuildReadsTheSameWhetherAwaitedOrNot(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet()
	var text strings.Builder
	for n := 1; n <= 40; n++ {
		fmt.Fprintf(&text, "--- FAIL: Test%d (0.00s)\n    a_test.go:%[1]d: wrong\n%s", n, strings.Repeat("\x1b[32mok\x1b[0m filler\n", 5000))
	}
	w.build(text.String(), 1)
	eventually(t, "the first build", func() bool { return a.call("get_build_status", "").LatestCompletedVersion == 1 })
	answered := a.begin(t.Context(), request("await_build", `"timeoutMs":80000`))
	w.build(text.String(), 1)
	awaited, unawaited := receive(t, "the second build", answered), a.build(1)
	equal(t, "errors", awaited.ErrorCount, 40)
	equal(t, "diagnostics", fmt.Sprint(awaited.Diagnostics), fmt.Sprint(unawaited.Diagnostics))
}

func TestSubscribersHearOfBuilds(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	a, w := p.withPuppet()
	p.ok(a.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "build://latest"}))
	w.build("hello\n", 0)
	receive(t, "the update", a.newBuild)
	contains(t, must(a.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "build://latest"})).Contents[0].Text, "hello")
}

func TestTheToolListIsShort(t *testing.T) {
	t.Parallel()
	for _, version := range []string{handshakeVersion, newestVersion} {
		a := newProject(t).connectAs(version, "cat")
		equal(t, "tools", fmt.Sprint(a.toolNames()),
			"[await_build check_build debug_get_live_output diff_output get_build get_build_status get_build_wait get_output search_output start_build_wait]")
		if size := len(must(json.Marshal(must(a.ListTools(t.Context(), nil))))); size >= 8000 {
			t.Errorf("the list is %d bytes", size)
		}
	}
}
