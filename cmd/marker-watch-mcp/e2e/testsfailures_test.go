package e2e

import (
	"slices"
	"strings"
	"testing"
)

const shopModule = "module shop\n\ngo 1.22\n"

func jestProject(t *testing.T, files ...string) *project {
	t.Parallel()
	p := testsProject(t, "jest --ci", files...)
	p.write("package.json", `{"jest": {"cacheDirectory": "../jest-cache", "transform": {}}}`)
	return p
}

func TestAFailedPackageIsToldWhileAnotherRuns(t *testing.T) {
	t.Parallel()
	p := testsProject(t, "go test -p 2 ./...", "go.mod", shopModule, "held/held_test.go", heldGoTest,
		"tax/tax_test.go", "package tax\n\nimport \"testing\"\n\nfunc TestTax(t *testing.T) { t.Error(\"got 1, want 2\") }\n")
	g := p.gate()
	a := p.connect()
	r := a.expectTests("failed", everyTest)
	sameAs(t, "failures", r.failedIDs(), []string{"tax/tax_test.go::TestTax"})
	equal(t, "unfinished", r.row("test").Unfinished, true)

	g.awaitRun()
	g.letOn()
	r = a.expectTests("failed", everyTest)
	equal(t, "counts once the run has ended", r.row("test").Tests, testCounts{Passed: 1, Failed: 1})
}

func TestAFailureHasItsWholeDiffAndWhatTheTestPrinted(t *testing.T) {
	t.Parallel()
	p := testsProject(t, "vitest run --globals", "vitest.config.mjs", "export default { cacheDir: '.cache' };",
		"cart.test.js", `describe('cart', () => {
  it('sorts', () => {
    console.log('sorted by name');
    expect([{ id: 2, name: 'jam' }, { id: 1, name: 'tea' }]).toEqual([{ id: 1, name: 'tea' }, { id: 2, name: 'jam' }]);
  });
});`)
	a := p.connect()
	r := a.expectTests("failed", everyTest)
	sameAs(t, "failures", r.failedIDs(), []string{"cart.test.js::cart > sorts"})
	failure := r.Diagnostics[0]
	equal(t, "file", failure.File, "cart.test.js")
	equal(t, "line", failure.Line, 4)
	equal(t, "test", failure.Test, "sorts")
	contains(t, failure.Detail, `"id": 1`, `"name": "tea"`, "sorted by name")

	p.replace("cart.test.js", "]).toEqual", "].reverse()).toEqual")
	equal(t, "fixed", a.expectTests("partial", onlyTests(failure.TestID)).FixedCount, 1)
}

func TestATestThatHangsIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ command, file, text, want string }{
		{"go test ./...", "held_test.go", heldGoTest, "held_test.go::TestHeld"},
		{"pytest", "test_held.py", heldPytest, "test_held.py::test_held"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			p := testsProject(t, c.command, "go.mod", shopModule, c.file, c.text)
			g := p.gate()
			a := p.connect()
			answer := a.ask()
			g.awaitRun()
			eventually(t, "the test's name", func() bool {
				r := a.expectTests("pending", testsQuestion{TimeoutMs: 20})
				return slices.Equal(r.row("test").Running, []string{c.want})
			})
			g.letOn()
			equal(t, "verdict", receive(t, "the verdict", answer).Verdict, "passed")
		})
	}
}

func TestAFailureIsToldThoughJestNeverExits(t *testing.T) {
	p := jestProject(t, "a.test.js", `it('listens', () => {
  const server = require('net').createServer().listen(0, '127.0.0.1');
  expect(1).toBe(2);
  server.close();
});`)
	a := p.connect()
	sameAs(t, "failures", a.expectTests("failed", everyTest).failedIDs(), []string{"a.test.js::listens"})
	sameAs(t, "failures when asked again", a.expectTests("failed", everyTest).failedIDs(), []string{"a.test.js::listens"})
	p.replace("a.test.js", "toBe(2)", "toBe(1)")
	a.expectTests("passed", everyTest)
}

// failuresInALibrary has files with a test of one name, which all fail in one line of another file.
func failuresInALibrary(t *testing.T, files ...string) testsReply {
	t.Parallel()
	p := pytestProject(t, "library.py", pytestCase("load", "raise ValueError('no settings')"))
	for _, file := range files {
		p.write(file, "import library\n"+pytestCase("test_loads", "library.load()"))
	}
	a := p.connect()
	a.expectTests("failed", everyTest)
	return a.expectTests("failed", everyTest) // waits for the run's end
}

func TestFailuresOfOneNameAndPlaceKeepTheirIDs(t *testing.T) {
	r := failuresInALibrary(t, "test_a.py", "test_b.py")
	sameAs(t, "failures", r.failedIDs(), []string{"test_a.py::test_loads", "test_b.py::test_loads"})
	equal(t, "errors", r.ErrorCount, 2)
}

func TestFourFailuresOfOneCauseAreListedOnce(t *testing.T) {
	r := failuresInALibrary(t, "test_a.py", "test_b.py", "test_c.py", "test_d.py")
	sameAs(t, "failures", r.failedIDs(), []string{"test_a.py::test_loads"})
	equal(t, "count", r.Diagnostics[0].Count, 4)
	equal(t, "place", r.Diagnostics[0].File, "library.py")
	equal(t, "errors", r.ErrorCount, 4)
}

func TestTheFixIsToldAndNeverRun(t *testing.T) {
	t.Parallel()
	const fix = `touch "$E2E/fixed"`
	p := testsProject(t, readsCode, "src/a.c", "bad")
	p.addToProjectFile("fix = '" + fix + "'\n")
	a := p.connect()
	equal(t, "fix of a failure", a.expectTests("failed", everyTest).row("test").Fix, fix)
	p.write("src/a.c", "good")
	equal(t, "fix of a pass", a.askTests(everyTest).row("test").Fix, "")
	equal(t, "the fix ran", strings.Contains(p.sh("ls .."), "fixed"), false)
}
