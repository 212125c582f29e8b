package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestShortCallsLearnThatAWatcherIsSuspended(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string][]string{"stale": nil, "failed": {"--run", "false"}} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			a, w := newProject(t, "a.c", "1").withPuppet(flags...)
			w.print("@@build:start@@\n")
			a.awaitState("running")
			if err := syscall.Kill(a.call("get_build_status", "").PID, syscall.SIGSTOP); err != nil {
				t.Fatal(err)
			}
			var r reply
			eventually(t, "a verdict", func() bool {
				r = a.call("check_build", `"timeoutMs":50`)
				return r.Verdict != "pending"
			})
			equal(t, "verdict", r.Verdict, want)
			if flags == nil {
				contains(t, r.Hint, "suspended", "SIGCONT")
			}
		})
	}
}

// Followed blindly, these links make 2^17 paths to the first package.
func TestPackagesThatLinkToEachOtherAreScannedOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for n := range 18 {
		p.write(fmt.Sprintf("p%d/a.c", n), "good")
		for earlier := range n {
			p.ok(os.Symlink(fmt.Sprint("../p", earlier), p.path(fmt.Sprintf("p%d/uses%d", n, earlier))))
		}
	}
	pastTheClocks()
	watched := p.connect("--trigger-window", "50ms", "--", "sh", "-c", "echo @@build:start@@; echo @@build:end@@ exit=0; cat")
	run := p.connect("--run", "grep -q good p17/uses9/a.c")
	watched.verdict("passed")
	run.verdict("passed")
	p.write("p2/a.c", "bad")
	equal(t, "changed", fmt.Sprint(watched.verdict("stale").ChangedFiles), "[p2/a.c]")
	run.verdict("passed")
	p.sh("ln -sfn ../p2 p17/uses9")
	run.verdict("failed")
}

// A git that does not answer holds the first scan open, as a very large tree does.
func TestAShortCallDoesNotWaitForTheFirstScan(t *testing.T) {
	t.Parallel()
	const watcher = "echo @@build:start@@; echo @@build:end@@ exit=0; cat"
	for name, c := range map[string]struct{ flags, files []string }{
		"watcher":                {flags: []string{"--", "sh", "-c", watcher}},
		"run":                    {flags: []string{"--run", "true"}},
		"project file's watcher": {files: []string{".marker-watch.toml", "[checks.w]\nwatch = '" + watcher + "'"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.files...)
			p.write(".git/HEAD", "ref: refs/heads/main\n")
			p.write("../bin/git", "#!/bin/sh\n"+passGate)
			p.ok(os.Chmod(p.path("../bin/git"), 0o755))
			g := p.gate()
			g.close()
			pastTheClocks()
			a := p.with("PATH=" + filepath.Join(p.outside, "bin") + ":" + os.Getenv("PATH")).connect(c.flags...)
			equal(t, "during the scan", a.call("check_build", `"timeoutMs":50`).Verdict, "pending")
			g.awaitRun()
			g.open()
			a.verdict("passed")
		})
	}
}
