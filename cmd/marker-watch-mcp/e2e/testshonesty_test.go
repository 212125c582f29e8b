package e2e

import (
	"os"
	"testing"
)

const taxTests = `const { tax } = require('./tax.js');
it('adds tax', () => expect(tax).toBe(2));
it('is a number', () => expect(typeof tax).toBe('number'));
`

// brokenTax was committed as it passed, and then had one of its two tests broken.
func brokenTax(t *testing.T) *project {
	p := jestProject(t, "tax.js", "exports.tax = 2;\n", "tax.test.js", taxTests)
	p.commit()
	p.write("tax.js", "exports.tax = 3;\n")
	return p
}

func TestAFailingTestThatIsLostIsNotFixed(t *testing.T) {
	p := brokenTax(t)
	a := p.connect()
	a.expectTests("failed", everyTest)
	p.replace("tax.test.js", "it('is a number'", "it.only('is a number'")
	r := a.expectTests("partial", everyTest)
	sameAs(t, "lost to .only", r.LostTests, []lostTest{{"tax.test.js::adds tax", "failed", "skipped"}})
	equal(t, "fixed by .only", r.FixedCount, 0)

	p.write("tax.test.js", "it('is a number', () => {});\n")
	r = a.expectTests("partial", everyTest)
	sameAs(t, "deleted", r.LostTests, []lostTest{{"tax.test.js::adds tax", "failed", "gone"}})
	equal(t, "fixed by deleting", r.FixedCount, 0)

	p.write("tax.test.js", taxTests)
	p.write("tax.js", "exports.tax = 2;\n")
	sameAs(t, "lost after the mend", a.expectTests("passed", everyTest).LostTests, nil)
}

func TestTheStopHookSendsAnAgentBackForALostTest(t *testing.T) {
	p := brokenTax(t)
	stop := func() ran {
		return p.runHook("marker-watch-mcp check --hook claude", `"session_id":"s","cwd":%q,"hook_event_name":"Stop"`, p.dir)
	}
	r := stop()
	equal(t, "exit code with a failure", r.code, 2)
	contains(t, r.stderr, "adds tax")

	p.replace("tax.test.js", "it('is a number'", "it.only('is a number'")
	r = stop()
	equal(t, "exit code after .only", r.code, 2)
	contains(t, r.stderr, "tax.test.js::adds tax", "skipped")
	equal(t, "exit code of the next stop", stop().code, 0)
}

func TestAskingAgainRunsOnlyTheFailedTestsAndFindsFlakyOnes(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, "../outage", "", "test_a.py", "import os\n"+
		pytestCase("test_steady", "pass")+
		pytestCase("test_service", `assert not os.path.exists(os.environ["E2E"] + "/outage")`))
	a := p.connect()
	a.expectTests("failed", everyTest)
	r := a.expectTests("failed", everyTest)
	sameAs(t, "tests of two questions", p.testsRun(), []string{"test_steady", "test_service", "test_service"})
	equal(t, "counts", r.row("test").Tests, testCounts{Passed: 1, Failed: 1})

	p.ok(os.Remove(p.outside + "/outage"))
	r = a.expectTests("passed", everyTest)
	sameAs(t, "tests once the failed one passes", p.testsRun(), []string{"test_service", "test_steady", "test_service"})
	sameAs(t, "flaky", r.Flaky, []string{"test_a.py::test_service"})
	equal(t, "fixed", r.FixedCount, 0)
}

func TestAnEarlyAnswerOfTheFailedTestsKeepsTheRest(t *testing.T) {
	t.Parallel()
	p := testsProject(t, "go test ./... || { "+passGate+"false; }", "go.mod", shopModule, "a_test.go",
		"package a\nimport \"testing\"\nfunc TestGood(t *testing.T) {}\nfunc TestBad(t *testing.T) { t.Fail() }\n")
	g := p.gate()
	a := p.connect()
	for a.expectTests("failed", everyTest).row("test").Unfinished {
		continue
	}
	g.close()
	row := a.expectTests("failed", everyTest).row("test")
	equal(t, "unfinished", row.Unfinished, true)
	equal(t, "counts", row.Tests, testCounts{Passed: 1, Failed: 1})
}

func TestRerunRunsEveryTestAfterAFailure(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, "test_a.py", pytestCase("test_passes", "pass")+pytestCase("test_fails", "assert False"))
	a := p.connect()
	a.expectTests("failed", everyTest)
	p.testsRun()
	a.expectTests("failed", testsQuestion{Rerun: true})
	sameAs(t, "tests that ran", p.testsRun(), []string{"test_passes", "test_fails"})
}

// orderedPair has two files that share a process. The first adds to a list, of which the second asserts something.
func orderedPair(t *testing.T, assertion string) *project {
	t.Parallel()
	p := pytestProject(t, "state.py", "SEEN: list[int] = []\n",
		"test_a.py", "import state\n"+pytestCase("test_adds", "state.SEEN.append(1)"),
		"test_b.py", "import state\n"+pytestCase("test_reads", assertion))
	p.commit()
	return p
}

func TestATestThatPassesOnlyWhenItGoesFirstGivesNoPass(t *testing.T) {
	p := orderedPair(t, "assert not state.SEEN")
	p.write("test_b.py", p.read("test_b.py")+"# edited\n")
	a := p.connect()
	a.expectTests("failed", everyTest)
	sameAs(t, "the preview and the whole run", p.testsRun(), []string{"test_reads", "test_adds", "test_reads"})
	a.expectTests("failed", everyTest)
	a.expectTests("partial", onlyTests("test_b.py"))
	a.expectTests("failed", everyTest)
}

func TestATestThatFailsOnlyWhenItGoesFirstPassesInTheEnd(t *testing.T) {
	p := orderedPair(t, "assert state.SEEN")
	p.write("test_b.py", p.read("test_b.py")+"# edited\n")
	a := p.connect()
	a.askTests(everyTest) // may tell of the preview's failure
	a.expectTests("passed", everyTest)
}

func TestAStampThatASubsetLeftGivesNoPass(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]testsQuestion{
		"tests":   onlyTests("test_b.py"),
		"quick":   {Quick: true},
		"preview": everyTest,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testsProject(t, "make .tested", "Makefile", ".tested: ; pytest && touch $@\n",
				"test_a.py", pytestCase("test_fails", "assert False"))
			p.commit()
			p.write("test_b.py", pytestCase("test_passes", "pass"))
			a := p.connect()
			for _, question := range []testsQuestion{first, everyTest, everyTest} {
				r := a.askTests(question)
				if r.outcome() == "passed" {
					t.Errorf("%+v gave a whole pass: %s", question, r.text)
				}
			}
		})
	}
}

func TestAStampThatASubsetLeftMisleadsNoLaterMake(t *testing.T) {
	t.Parallel()
	p := testsProject(t, "make .tested", "Makefile", ".tested: test_a.py ; pytest && touch $@\n",
		"test_a.py", pytestCase("test_passes", "pass")+pytestCase("test_fails", "assert False"))
	p.commit()
	a := p.connect()
	a.expectTests("partial", onlyTests("test_a.py::test_passes"))
	p.ok(a.Close())
	equal(t, "exit code of make -q", p.finish(p.command("make", "-q", ".tested")).code, 1)
	p.connect().expectTests("failed", everyTest)
}

func TestAStampFromAnEarlierServerGivesNoWholePass(t *testing.T) {
	t.Parallel()
	p := testsProject(t, "make .tested", "Makefile", ".tested: ; pytest -v >$@\n",
		"test_a.py", pytestCase("test_passes", "pass")+pytestCase("test_fails", "assert False"))
	p.commit()
	a := p.connect()
	a.expectTests("partial", onlyTests("test_a.py::test_passes"))
	p.ok(a.Close())
	contains(t, p.connect().expectTests("partial", everyTest).row("test").Reason, "no test ran")
}

func TestATestThatEndsItsProcessWithZeroGivesNoPass(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ command, file, text string }{
		{"pytest", "test_a.py", "import os\n" + pytestCase("test_exits", "os._exit(0)") + pytestCase("test_fails", "assert False")},
		{"mocha", "test/a.js", "it('exits', () => process.exit(0));\nit('fails', () => { throw new Error(); });\n"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			a := testsProject(t, c.command, c.file, c.text).connect()
			for _, question := range []testsQuestion{everyTest, everyTest, onlyTests(c.file)} {
				r := a.askTests(question)
				if r.Verdict == "passed" {
					t.Errorf("%+v gave a pass: %s", question, r.text)
				}
			}
		})
	}
}

func TestAPassWithNoTestIsPartial(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, "test_a.py", "import pytest\n"+pytestCase("test_later", "pytest.skip()"))
	r := p.connect().expectTests("partial", everyTest)
	equal(t, "counts", r.row("test").Tests, testCounts{Skipped: 1})
}
