package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// These are the ways in which a watcher's last build can be untrue, whatever the tool.

func (a *agent) neverPasses(hinted ...string) reply {
	a.Helper()
	r := a.call("check_build", `"timeoutMs":80000`)
	if r.Verdict == "passed" || r.Verdict == "pending" {
		a.Errorf("got %s", r.text)
	}
	contains(a, r.Hint, hinted...)
	return r
}

const tscBuild = "Starting compilation in watch mode...\nFound 0 errors. Watching for file changes.\n"

func TestASoundWatcherCausesNoRunAndDoubtDoes(t *testing.T) {
	p, a, w := checkedProject(t, "--trigger-window", "300ms", "--run", countRun("c")+"grep -q 1 src/b.c")
	p.write("src/a.c", "22")
	pastTheClocks()
	w.build("", 0)
	a.build(2)
	equal(t, "the watcher's build", fmt.Sprint(a.verdict("passed").Version, p.runs("c")), "2 0")
	p.write("src/b.c", "no build follows")
	a.verdict("failed")
	p.write("src/b.c", "1 again")
	pastTheClocks()
	w.build("", 0)
	a.verdict("passed")
	equal(t, "runs: only a run shows a run's failure mended", p.runs("c"), 2)
	for _, doubtful := range []string{
		"@@build:start@@\n@@build:start@@\n@@build:end@@ exit=0\n",
		"@@build:start@@\n@@build:end@@\n",
		"@@build:start@@\n@@build:end@@ exit=1\n@@build:start@@\n@@build:end@@ exit=0\nlast\n",
	} {
		before := p.runs("c")
		p.write("src/a.c", doubtful)
		pastTheClocks()
		w.print(doubtful)
		a.awaitOutput(doubtful)
		a.verdict("passed")
		equal(t, doubtful, p.runs("c"), before+1)
	}
	p.write("src/b.c", "")
	p.ok(w.Close())
	a.verdict("failed")
}

func TestAWatcherWithStateIsDoubtedUntilItIsRestarted(t *testing.T) {
	t.Parallel()
	watcher := []string{"--", "sh", "-c", countRun("starts") + `printf "` + tscBuild + `"; cat`}
	p := newProject(t, "a.ts", "", "package.json", "{}")
	stuck, restarting := p.connect(watcher...), p.connect(append([]string{"--allow-restart"}, watcher...)...)
	stuck.verdict("passed")
	restarting.verdict("passed")
	p.write("package.json", `{"type":"module"}`)
	contains(t, stuck.verdict("stale").Hint, "package.json", "--allow-restart", "--run")
	equal(t, "after the restart", fmt.Sprint(restarting.verdict("passed").Version, p.runs("starts")), "2 3")
}

func TestAProjectFilesWatcherStartsWhenAskedAndIsRestarted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a.ts", "", "build.txt", tscBuild, projectFile,
		fmt.Sprintf("[checks.types]\nrun = '%s'\nwatch = '%scat build.txt -'", countRun("c"), countRun("starts")))
	a := p.connect()
	a.call("get_build_status", "")
	equal(t, "starts before anyone asks", p.runs("starts"), 0)
	a.verdict("passed")
	p.write("package.json", "{}")
	a.verdict("passed")
	equal(t, "starts and runs", fmt.Sprint(p.runs("starts"), p.runs("c")), "2 0")
	p.write(".env", "A=1")
	a.verdict("passed")
	equal(t, "after a file that tsc does not read", fmt.Sprint(p.runs("starts"), p.runs("c")), "2 1")
}

func TestARunTakesOverFromAWatcherThatCannotAnswer(t *testing.T) {
	t.Parallel()
	for name, watcher := range map[string]string{
		"nothing recognised": "echo ready on http://localhost:3000; cat",
		"suspended":          "echo @@build:start@@; kill -STOP $$",
		"exited":             "true",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newProject(t).connect("--run", "false", "--", "sh", "-c", watcher).verdict("failed")
		})
	}
}

func TestASuspendedWatcherIsNamed(t *testing.T) {
	p, a, _ := checkedProject(t, "--trigger-window", "50ms")
	p.ok(syscall.Kill(a.call("get_build_status", "").PID, syscall.SIGSTOP))
	p.write("src/a.c", "22")
	contains(t, a.verdict("stale").Hint, "suspended")
}

func TestOverlappingBuildsPassOnlyTogether(t *testing.T) {
	t.Parallel()
	for name, labels := range map[string][2]string{"labelled": {"[a] ", "[b] "}, "bare": {}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "a.c", "1")
			a, w := p.withPuppet()
			firstHalf := fmt.Sprintf("%s@@build:start@@\n%s@@build:start@@\n%[1]s@@build:end@@ exit=0\n", labels[0], labels[1])
			a.awaitState("starting")
			pastTheClocks()
			w.print(firstHalf + labels[1] + "@@build:end@@ exit=0\nover\n")
			a.awaitOutput("over\n")
			a.verdict("passed")
			p.write("a.c", "22")
			pastTheClocks()
			w.print(firstHalf)
			a.awaitOutput(firstHalf)
			answer := a.ask()
			w.print("a.c:1:1: error: bad\n" + labels[1] + "@@build:end@@ exit=1\n")
			if r := receive(t, "the verdict", answer); r.Verdict == "passed" || !strings.Contains(r.text, "bad") {
				t.Error(r.text)
			}
		})
	}
}

func TestAToolThatShowsNoBuildKeepsTheOthersFromPassing(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet("--trigger-window", "50ms")
	w.print("[tests] warming up\n[types] " + strings.Replace(tscBuild, "\n", "\n[types] ", 1))
	a.build(1)
	contains(t, a.verdict("unknown").Hint, "tests", "--run")
}

func TestErrorsAfterTheEndLineAreNoPass(t *testing.T) {
	_, a, w := checkedProject(t)
	a.verdict("passed")
	w.print("an error page was requested\n")
	a.awaitOutput("requested\n")
	a.verdict("passed")
	w.print("a.c:1:1: error: bad\n" + strings.Repeat("and more\n", 2000) + "last\n")
	a.awaitOutput("last\n")
	contains(t, a.neverPasses().text, "bad")
	equal(t, "get_build agrees", a.call("get_build", "").Outcome, "unknown")
}

func TestAPanicAfterAirHasStartedTheProgramIsNoPass(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet("--preset", "air")
	w.print("building...\n")
	answer := a.ask()
	w.print("running...\n")
	a.build(1)
	w.print("panic: boom\n\ngoroutine 1 [running]:\nmain.main()\n\tmain.go:4 +0x25\n")
	if r := receive(t, "the verdict", answer); r.Verdict == "passed" || !strings.Contains(r.text, "boom") {
		t.Error(r.text)
	}
}

func TestEveryStepOfAScriptHasToPass(t *testing.T) {
	t.Parallel()
	const steps = "marker-watch-mcp mark -- grep good lint; marker-watch-mcp mark -- grep good test"
	for name, watcher := range map[string][]string{
		"by itself":       {"--rerun-keys", `\n`, "--trigger-window", "500ms", "--", "sh", "-c", "while :; do " + steps + "; read keys; done"},
		"under watchexec": {"--", "watchexec", "--", steps},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, "watchexec")
			p := newProject(t, "lint", "bad", "test", "good")
			a := p.connect(watcher...)
			a.verdict("failed")
			for _, step := range [][3]string{
				{"test", "good!", "failed"}, {"lint", "good", "passed"}, {"test", "bad", "failed"},
				{"test", "good", "passed"}, {"lint", "bad", "failed"},
			} {
				p.write(step[0], step[1])
				a.verdict(step[2])
			}
		})
	}
}

func TestAFailureBehindAPipeIsNoPass(t *testing.T) {
	p := newProject(t, "go.mod", "module m\n", "a_test.go", "package m\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Fail() }\n")
	p.connect("--", "sh", "-c", "marker-watch-mcp mark -- sh -c 'go test -json ./... | tee test.log'; cat").neverPasses()
}

func TestAPassWithOutputLostIsNone(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("filler\n", 150_000)
	a, w := newProject(t).with("TMPDIR=/no/such/folder").withPuppet("--success-pattern", "all good", "--failure-pattern", "^FAILED")
	w.build(filler+"FAILED\n"+filler+"all good\n", 0)
	a.build(1)
	a.neverPasses()
}

func TestARemovalJustAfterTheFirstBuildIsSeen(t *testing.T) {
	p := newProject(t)
	p.sh("for d in $(seq 30); do mkdir $d; (cd $d; seq 1000 | xargs touch); done")
	a := p.connect("--trigger-window", "50ms", "--", "sh", "-c", "echo @@build:start@@; echo @@build:end@@ exit=0; sleep 0.03; rm 9/9; echo gone; cat")
	a.awaitOutput("gone\n")
	a.verdict("stale")
}

func TestABuildWhoseLinesAreReadLateCoversNoEditSince(t *testing.T) {
	p, a, w := checkedProject(t, "--trigger-window", "50ms")
	p.ok(a.server.Process.Signal(syscall.SIGSTOP))
	w.build("", 0)
	pastTheClocks()
	p.write("src/a.c", "broken")
	pastTheClocks()
	p.ok(a.server.Process.Signal(syscall.SIGCONT))
	a.build(2)
	a.verdict("stale")
}

func TestWhatCannotBeReadIsNotUnchanged(t *testing.T) {
	t.Parallel()
	p := newProject(t, "lib/a.c", "1")
	asUser := func(arguments ...string) *agent {
		command := p.command(binary, arguments...)
		if os.Getuid() == 0 { // root reads everything
			p.sh(`chmod o+rx "$E2E" "$E2E/.." ` + filepath.Dir(binary))
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		return p.connectTo(command, handshakeVersion)
	}
	watched, run := asUser("--", "sh", "-c", "echo @@build:start@@; echo @@build:end@@ exit=0; cat"), asUser("--run", "true")
	watched.verdict("passed")
	run.verdict("passed")
	p.sh("chmod 0 lib")
	defer p.sh("chmod 755 lib")
	watched.neverPasses("lib cannot be read")
	r := run.verdict("passed")
	equal(t, "a run is not remembered", r.rows()+" "+r.Freshness, "default passed assumed")
}

func TestAFileThatKeepsChangingIsNamed(t *testing.T) {
	p, a, _ := checkedProject(t)
	p.write("logs/app.log", "")
	writer := p.command("sh", "-c", "while :; do date >>logs/app.log; sleep 0.5; done")
	p.ok(writer.Start())
	defer func() { _, _ = writer.Process.Kill(), writer.Wait() }()
	eventually(t, "two writes", func() bool { return strings.Count(p.read("logs/app.log"), "\n") > 1 })
	contains(t, a.verdict("stale").Hint, "logs/app.log")
}

func TestAWatcherThatKeepsBeginningAgainGetsAnAnswer(t *testing.T) {
	t.Parallel()
	const scratch = "touch scratch.txt; sleep 0.1; rm scratch.txt"
	for name, c := range map[string]struct{ build, flags, want, shows string }{
		"a scratch file": {scratch, "", "stale", "scratch.txt keeps changing"},
		"no file":        {"sleep 0.1", "", "stale", "ends none"},
		"a run":          {"sleep 0.1", "--run false", "failed", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			watcher := "while :; do echo @@build:start@@; " + c.build + "; done"
			a := newProject(t, "a.c", "").connect(append(words(c.flags), "--", "sh", "-c", watcher)...)
			contains(t, a.verdict(c.want).text, c.shows)
		})
	}
}

// tsc's own race is too rare to wait for, so the watcher here is as deaf to a.ts as tsc then is.
func TestABuildDoesNotCoverAFileThatTscMayHaveLost(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src/a.ts", "good", "src/b.ts", "good")
	a, w := p.withPuppet("--run", "grep -q good src/a.ts")
	w.print(tscBuild)
	a.verdict("passed")
	p.sh("rm src/a.ts; printf good >src/a.ts")
	a.verdict("passed")
	p.write("src/a.ts", "bad")
	p.write("src/b.ts", "good again")
	pastTheClocks()
	w.print("File change detected. Starting incremental compilation...\nFound 0 errors. Watching for file changes.\n")
	a.verdict("failed")
}

// An edit's own build begins 250 ms after it, so one that begins at once may have read the files before.
func TestABuildOfTscThatBeginsJustAfterAnEditIsNotConfirmed(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a.ts", "")
	a, w := p.withPuppet()
	w.print(tscBuild)
	a.verdict("passed")
	p.write("a.ts", "edited")
	edited := time.Now()
	pastTheClocks()
	w.print("File change detected. Starting incremental compilation...\nFound 0 errors. Watching for file changes.\n")
	a.build(2)
	beganAtOnce := time.Since(edited) < 150*time.Millisecond // a busy machine may hold the line up
	if r := a.verdict("passed"); beganAtOnce && r.Freshness != "assumed" {
		t.Errorf("got %s", r.text)
	}
}

func TestAFileIsRenewedUnderAWatcherThatNeverRests(t *testing.T) {
	t.Parallel()
	// A build that sees the word makes the edit, and then a product that is newer.
	p := newProject(t, ".gitignore", "out\n", "a.c", "good\n", "Makefile", "out: a.c\n\t@grep -q good a.c && touch out\n", "watch.sh", `
		while :; do
			echo '[Running: make]'
			make -s && end='was successful' || end='exited with 2'
			if rm "$E2E/word" 2>/dev/null; then sleep 0.05; echo bad >a.c; sleep 0.05; touch out; fi
			sleep 0.05; echo "[Command $end]"
		done`)
	p.sh("git init -q; git add .")
	a := p.connect("--", "sh", "watch.sh")
	a.verdict("passed")
	p.sh(`touch "$E2E/word"`)
	eventually(t, "the edit", func() bool { return p.read("a.c") == "bad\n" })
	a.verdict("failed")
}

func TestAWarningIsNewToWhoeverHasNotSeenIt(t *testing.T) {
	_, a, w := checkedProject(t)
	a.verdict("passed")
	w.build("src/a.c:1:1: warning: mild\n", 0)
	w.build("src/a.c:2:1: warning: mild\n", 0)
	a.build(3)
	contains(t, a.verdict("passed").text, `"mild"`, `"new":true`)
}

func TestKeysAreNotTypedIntoASlowStart(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	w := p.puppet()
	a := p.connect("--preset", "vitest", "--trigger-window", "50ms", "--",
		"sh", "-c", `stty -icanon; exec 3<&0; : >"$E2E/typed"; head -c1 <&3 >"$E2E/typed" & cat "$E2E/script"`)
	answer := a.ask()
	<-time.After(300 * time.Millisecond) // well past the window
	w.print(" DEV  v3.2.7 /project\n Test Files  1 passed (1)\n PASS  Waiting for file changes...\n")
	equal(t, "verdict", receive(t, "the verdict", answer).Verdict, "passed")
	equal(t, "keys", p.read("../typed"), "")
}

func TestAnEditThatIsTakenBackAfterItsBuildIsNoPass(t *testing.T) {
	p, a, w := checkedProject(t, "--trigger-window", "50ms")
	a.verdict("passed")
	p.write("src/a.c", "2")
	pastTheClocks()
	w.build("", 0)
	a.build(2)
	pastTheClocks()
	p.write("src/a.c", "1")
	contains(t, a.verdict("stale").Hint, "src/a.c")
}

func TestAReplacedFolderDoesNotGetTheOldOnesVerdict(t *testing.T) {
	t.Parallel()
	p := newProject(t, "code", "0")
	a := p.connect("--rerun-keys", `\n`, "--trigger-window", "100ms", "--",
		"sh", "-c", `while :; do echo @@build:start@@; echo "@@build:end@@ exit=$(cat code)"; read keys; done`)
	a.verdict("passed")
	p.in("..").sh("mv project old; mkdir project; echo 1 >project/code")
	contains(t, a.verdict("stale").Hint, "replaced")
}

func TestTwoCompilersWithNoLabelsAreNoPass(t *testing.T) {
	t.Parallel()
	a, w := newProject(t).withPuppet()
	start, end, _ := strings.Cut(tscBuild, "\n")
	w.print(start + "\n" + tscBuild + end + "over\n")
	a.awaitOutput("over\n")
	a.neverPasses("a second tsc")
}

func TestJavaScriptWithATypeScriptFilesNameIsNoOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "index.ts", "", "scripts/index.js", "")
	p.sh("git init -q;" + commitAll)
	a, w := p.withPuppet("--no-touch", "--trigger-window", "50ms")
	pastTheClocks()
	w.build("", 0)
	a.verdict("passed")
	w.print("@@build:start@@\n")
	a.awaitState("running")
	pastTheClocks()
	p.write("scripts/index.js", "edited")
	w.print("@@build:end@@ exit=0\n")
	contains(t, a.verdict("stale").Hint, "scripts/index.js")
}
