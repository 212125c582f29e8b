package e2e

import "testing"

func TestATestWhoseRunnerIsGoneIsLostAndNotFixed(t *testing.T) {
	t.Parallel()
	p := testsProject(t, "sh test.sh", "test.sh", "pytest", "test_a.py", pytestCase("test_a", "assert False"))
	a := p.connect()
	a.expectTests("failed", everyTest)
	p.write("test.sh", "false")
	equal(t, "fixed by a step that fails first", a.expectTests("failed", everyTest).FixedCount, 0)
	p.write("test.sh", "true")
	contains(t, a.expectTests("partial", everyTest).text, `{"testId":"test_a.py::test_a","was":"failed","now":"gone"}`)
}

func TestAFailureOfARunThatIsStoppedCanProveFlaky(t *testing.T) {
	t.Parallel()
	const failsOnce = "import os; first = not os.path.exists('../ran'); open('../ran', 'w'); assert not first"
	p := testsProject(t, "pytest",
		"test_a.py", pytestCase("test_a", failsOnce), "test_b.py", pytestCase("test_b", "import signal; signal.pause()"))
	a := p.connect()
	a.expectTests("failed", everyTest)
	r := a.expectTests("partial", testsQuestion{Tests: []string{"test_a.py"}})
	contains(t, r.text, `"flaky":["test_a.py::test_a"]`)
	equal(t, "fixed", r.FixedCount, 0)
}
