package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// shopOfTests passes. Its tests of the cart and of the price each import one module.
func shopOfTests(t *testing.T) *project {
	t.Parallel()
	return pytestProject(t,
		"cart.py", "TAX = 2\n",
		"price.py", "CENTS = 100\n",
		"tests/test_cart.py", "import cart\nclass TestCart:\n"+
			"    def test_tax(self) -> None:\n        assert cart.TAX == 2\n"+
			"    def test_empty(self) -> None:\n        pass\n",
		"tests/money/test_price.py", "import price\n"+pytestCase("test_cents", "assert price.CENTS == 100"),
		"tests/money/test_rate.py", pytestCase("test_rate", "pass"))
}

func TestOneOfFortyFilesRunsAlone(t *testing.T) {
	t.Parallel()
	p := pytestProject(t)
	for i := range 40 {
		p.write(fmt.Sprintf("test_%02d.py", i), pytestCase(fmt.Sprint("test_", i), "pass"))
	}
	a := p.connect()
	r := a.expectTests("partial", onlyTests("test_27.py"))
	sameAs(t, "tests that ran", p.testsRun(), []string{"test_27"})
	equal(t, "counts", r.row("test").Tests, testCounts{Passed: 1})

	r = a.expectTests("passed", everyTest)
	equal(t, "counts of the whole run", r.row("test").Tests, testCounts{Passed: 40})
	equal(t, "the subset was remembered", r.row("test").Remembered, false)
	equal(t, "the whole run is remembered", a.expectTests("passed", everyTest).row("test").Remembered, true)
}

func TestEachKindOfValueChoosesItsTests(t *testing.T) {
	p := shopOfTests(t)
	a := p.connect()
	for _, c := range []struct {
		name         string
		values, want []string
	}{
		{"a file", []string{"tests/test_cart.py"}, []string{"test_tax", "test_empty"}},
		{"an id", []string{"tests/test_cart.py::TestCart > test_tax"}, []string{"test_tax"}},
		{"a folder", []string{"tests/money"}, []string{"test_cents", "test_rate"}},
		{"a name and an absolute path", []string{"tests/test_cart.py::test_empty", p.path("tests/money/test_rate.py")}, []string{"test_rate", "test_empty"}},
	} {
		a.expectTests("partial", onlyTests(c.values...))
		sameAs(t, c.name, p.testsRun(), c.want)
	}
}

func TestAValueThatMatchesNoTestIsNamed(t *testing.T) {
	p := shopOfTests(t)
	a := p.connect()
	const typo = "tests/test_cart.py::test_typo"
	r := a.expectTests("unknown", onlyTests("tests/money/test_rate.py", typo))
	contains(t, r.Hint, typo)
	equal(t, "the hint names the value that matched", strings.Contains(r.Hint, "test_rate"), false)
	contains(t, a.expectTests("unknown", onlyTests("missing.rs")).Hint, "missing.rs")

	p.write("cart.py", "TAX = 3\n")
	contains(t, a.expectTests("failed", onlyTests("tests/test_cart.py", typo)).Hint, typo)
}

func TestAValueIsNeverAFlagOrShellCode(t *testing.T) {
	p := shopOfTests(t)
	r := p.connect().expectTests("unknown", onlyTests("--junitxml=made", "$(touch made)", "'; touch made; '", "tests/*"))
	contains(t, r.Hint, "--junitxml=made", "$(touch made)")
	sameAs(t, "tests that ran", p.testsRun(), nil)
	equal(t, "files made", p.sh("find . -name made"), "")
}

func TestChosenTestsRunOnlyTheChecksThatTheyNeed(t *testing.T) {
	p := shopOfTests(t)
	p.addToProjectFile(fmt.Sprintf("needs = ['build']\n[checks.build]\nrun = '%s'\n[checks.lint]\nrun = '%s'\n",
		countRun("build"), countRun("lint")))
	p.connect().expectTests("partial", onlyTests("tests/money"))
	equal(t, "runs of build", p.runs("build"), 1)
	equal(t, "runs of lint", p.runs("lint"), 0)
}

func TestQuickRunsTheFailedAndTheRelatedTests(t *testing.T) {
	p := shopOfTests(t)
	p.addToProjectFile(fmt.Sprintf("[checks.types]\nrun = 'true'\neager = true\n[checks.lint]\nrun = '%s'\n", countRun("lint")))
	p.commit()
	quick := testsQuestion{Quick: true}
	p.write("price.py", "CENTS = 10 * 10\n")
	a := p.connect()
	r := a.expectTests("partial", quick)
	sameAs(t, "related to a change since HEAD", p.testsRun(), []string{"test_cents"})
	equal(t, "the eager check", r.row("types").Verdict, "passed")
	equal(t, "runs of the other check", p.runs("lint"), 0)

	a.expectTests("passed", everyTest)
	p.testsRun()
	p.write("README.md", "A shop.\n")
	a.expectTests("partial", quick)
	sameAs(t, "with no related test", p.testsRun(), nil)

	p.write("tests/money/test_rate.py", pytestCase("test_rate", "assert False"))
	a.expectTests("failed", everyTest)
	a.expectTests("failed", everyTest) // waits for the run's end
	p.testsRun()
	p.write("cart.py", "TAX = 1 + 1\n")
	a.expectTests("failed", quick)
	var ran []string
	eventually(t, "the end of the quick run", func() bool {
		ran = append(ran, p.testsRun()...)
		return slices.Contains(ran, "test_empty")
	})
	equal(t, "the failed test ran", slices.Contains(ran, "test_rate"), true)
	equal(t, "an unrelated test ran", slices.Contains(ran, "test_cents"), false)
}

func TestRunTestsGetsTheValuesAsArguments(t *testing.T) {
	t.Parallel()
	p := testsProject(t, countRun("all"), "spec/a b.rb", "", "some.sh", `printf '%s\n' "$@" >"$E2E/arguments"`)
	p.addToProjectFile("run-tests = 'sh some.sh'\n")
	a := p.connect()
	a.expectTests("partial", onlyTests("spec/a b.rb", "spec/a b.rb::$(touch made)"))
	equal(t, "arguments", p.read("../arguments"), "spec/a b.rb\nspec/a b.rb::$(touch made)\n")
	equal(t, "runs of all tests", p.runs("all"), 0)

	must(a.try(t.Context(), request("check_build", `"tests":["--update"]`)))
	equal(t, "a value became a flag", strings.HasPrefix(p.read("../arguments"), "-"), false)
	a.expectTests("passed", everyTest)
	equal(t, "runs of all tests after a question with no argument", p.runs("all"), 1)
}

func TestACommandThatCannotBeSteeredRunsWholeAndSaysSo(t *testing.T) {
	p := shopOfTests(t)
	p.write(projectFile, `checks.test.run = 'env -u PYTHONPATH "$PYTEST"'`)
	r := p.with("PYTEST=" + checkout + "/.tools/runners/bin/pytest").connect().askTests(onlyTests("tests/test_cart.py"))
	equal(t, "verdict", r.Verdict, "passed")
	equal(t, "tests that ran", len(p.testsRun()), 4)
	contains(t, r.text, "could not be chosen")
	equal(t, "it denies that the file has tests", strings.Contains(r.text, "No test matches"), false)
}

func TestAWrongArgumentLeadsToTheRightOne(t *testing.T) {
	t.Parallel()
	a := testsProject(t, "true", "test_a.py", "").connect()
	contains(t, a.fault("INVALID_ARGUMENT", "check_build", `"test":"test_a.py"`).Error, "tests")
	contains(t, a.call("check_build", `"paths":["test_a.py"]`).Hint, "tests")
}

func TestCheckShowsAPersonTheCountsAndTheDetail(t *testing.T) {
	p := shopOfTests(t)
	p.commit()
	r := p.run("check", "--tests", "tests/money/test_rate.py", "--tests", "tests/test_cart.py::test_tax")
	equal(t, "exit code of --tests", r.code, 0)
	contains(t, r.stdout, "only some", "2 passed")
	sameAs(t, "tests of --tests", p.testsRun(), []string{"test_rate", "test_tax"})

	p.write("price.py", "CENTS = 10\n")
	r = p.run("check", "--quick")
	equal(t, "exit code of --quick", r.code, 1)
	contains(t, r.stdout, "1 failed", "tests/money/test_price.py::test_cents", "assert 10 == 100", "where 10 = price.CENTS")
	sameAs(t, "tests of --quick", p.testsRun(), []string{"test_cents"})
}
