package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnOldFailureHidesNoOtherTest(t *testing.T) {
	t.Parallel()
	t.Run("cargo", func(t *testing.T) {
		need(t, "cargo")
		p := testsProject(t, "cargo test --offline",
			"Cargo.toml", "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"src/lib.rs", "#[test]\nfn old() { panic!() }\n", "tests/later.rs", "#[test]\nfn later() { assert!(true) }\n")
		p.write(".gitignore", "target\n")
		p.sh("cargo generate-lockfile --offline")
		p.commit()
		s := p.session("s").begin()
		p.replace("tests/later.rs", "true", "false")
		s.stop().sendsBack(t, "tests/later.rs::later")
		equal(t, "introduced", *s.call(p.connect("--share")).IntroducedCount, 1)
	})
	t.Run("pytest", func(t *testing.T) {
		p := pytestProject(t, "test_a.py", "import missing\n", "test_b.py", pytestCase("test_b", "assert 1"))
		p.commit()
		s := p.session("s").begin()
		p.write("notes.txt", "")
		s.stop().warns(t, "not checked: tests in test_a.py")
		equal(t, "the next stop", s.stop(), answer{})
		p.replace("test_b.py", "1", "0")
		s.stop().sendsBack(t, "test_b.py::test_b")
	})
}

func TestWhatAnOldFailureKeepsFromRunningIsNamed(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.write(projectFile, "checks.build.run = 'sh check.sh'\nchecks.test.run = 'sh check.sh && echo tests'\n"+
		"checks.e2e = { run = 'echo e2e', needs = ['build'] }\nchecks.lint.run = 'make lint'")
	p.write("Makefile", ".PHONY: lint a b\nlint: a b\na: ; cmp lib/old.txt src/a.txt\nb: ; grep -q first src/a.txt\n")
	p.commit()
	contains(t, p.run("check").stdout, "not checked: echo e2e", "not checked: tests of sh check.sh && echo tests",
		"not checked: any later step of make lint")
}

func TestACrashBesideAnOldErrorIsIntroduced(t *testing.T) {
	t.Parallel()
	for ending, want := range map[string]string{"exit 139": "139", "kill -SEGV $$": "SEGV", "sleep 600": "timed out"} {
		t.Run(ending, func(t *testing.T) {
			p := brokenCheckout(t)
			p.write("ending.sh", "exit 1")
			p.write(projectFile, "checks.c = { run = 'sh check.sh; . ./ending.sh', timeout = '3s' }")
			s := p.session("s").begin()
			p.write("ending.sh", "echo last words; "+ending)
			s.stop().sendsBack(t, want, "last words")
		})
	}
}

func TestOneNewErrorIsFoundAmongThousandsOfOldOnes(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	var old strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&old, "BAD old%d\n", i)
	}
	p.write("lib/old.txt", old.String())
	s := p.session("s").begin()
	p.replace("lib/old.txt", "BAD old7\n", "")
	equal(t, "one is mended", s.stop(), answer{})
	p.replace("lib/old.txt", "BAD old2900\n", "BAD old2900\nBAD own\n")
	told := s.stop()
	told.sendsBack(t, "found-own")
	equal(t, "errors that are shown", strings.Count(told.agent, "found-"), 1)
}

func TestAnOldErrorFollowsItsFileAndItsLine(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.write("check.sh", `! grep -rn BAD lib src | sed 's/: *BAD.*/:1: error: bad word/' | grep .`)
	s := p.session("s").begin()
	p.sh(`git mv lib/old.txt src/moved.txt; printf 'above\r\n  BAD old\r\n' >src/moved.txt; touch lib/none`)
	equal(t, "after a renaming", s.stop(), answer{})
	equal(t, "a call", s.call(p.connect("--share")).blame(), "src/moved.txt- 0")
	p.write("src/moved.txt", "above\nBAD own\n")
	s.stop().sendsBack(t, "src/moved.txt:2")
}

func TestAnAskerThatMayBeOldIsExcusedOnlyWhatIsCommitted(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	first := p.connectAs(newestVersion, "--share")
	equal(t, "at the start", first.verdict("failed").blame(), "lib/old.txt- 0")
	p.write("src/a.txt", "BAD own\n")
	pastTheClocks()
	const both = "src/a.txt lib/old.txt- 1"
	equal(t, "after reconnecting", p.connect("--share").verdict("failed").blame(), both)
	fork := p.session("fork")
	fork.send("", "SessionStart", `,"source":"fork"`)
	equal(t, "after forking", fork.call(first).blame(), both)
	equal(t, "a new conversation on the same connection", p.session("new").begin().call(first).blame(), "lib/old.txt- src/a.txt- 0")
	equal(t, "a call that names none", first.verdict("failed").blame(), both)
	p.run("stop")
	equal(t, "a plain check that starts the daemon", decode[reply](t, p.run("check", "--json").stdout).blame(),
		"lib/old.txt src/a.txt no baseline")
	fork.stop().sendsBack(t, "found-own", "cannot tell")
}

func TestAResumedConversationKeepsItsBaseline(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.write("lib/old.txt", "BAD old\nBAD uncommitted\n")
	pastTheClocks()
	s := p.session("s").begin()
	p.write("src/a.txt", "BAD own\n")
	pastTheClocks()
	s.send("", "SessionStart", `,"source":"resume"`)
	equal(t, "a call", s.call(p.connect("--share")).blame(), "src/a.txt lib/old.txt- lib/old.txt- 1")
	p.run("stop")
	s.send("", "SessionStart", `,"source":"resume"`)
	equal(t, "a command that changes nothing, with a new daemon", s.shell("ls"), answer{})
}

func TestAnotherBranchsErrorIsNotSurelyTheAgents(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	p.session("s").begin()
	p.sh("git worktree add -q ../tree; cd ../tree; echo BAD theirs >src/a.txt;" + commitAll)
	p.in("../tree").session("s").stop().sendsBack(t, "found-theirs", "cannot tell")
}

func TestAnEditUnderTheFirstRunIsNotBlamedForWhatIsCommitted(t *testing.T) {
	t.Parallel()
	p := brokenCheckout(t)
	g := p.gate()
	p.write("check.sh", passGate+findsBad)
	p.commit()
	g.close()
	s := p.session("s")
	s.send("", "SessionStart", "")
	g.awaitRun()
	p.write("src/a.txt", "harmless\n")
	g.open()
	s.stop().sendsBack(t, "found-old", "cannot tell")
}
