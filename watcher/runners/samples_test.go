package runners

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// A sample is a project in testdata with its own reporter or settings. All have one shape: tests of a cart, of which
// one fails, one passes and one is skipped, and tests of a price, which pass and lead to the module money.
type sample struct {
	name, runner, folder, command string
	// failing, passing and skipped are the cart's tests, and price the others.
	failing, passing, skipped string
	price                     []string
	// unrelated holds the other tests that pass, and suites the outcomes of tests that are not counted.
	unrelated []string
	suites    map[string]Outcome

	// line is that of the failure, and message and detail are parts of it.
	line    int
	message string
	detail  []string
	// money is the file to change. If it is empty, the runner cannot tell related tests.
	money string
	// orders says that related tests go first, and previews that they then run alone.
	orders, previews bool
}

func javascriptSample(runner string, line int, message string, price ...string) sample {
	return sample{
		name: runner, runner: runner, folder: runner, command: "npm test",
		failing: "test/cart.test.js::cart > adds tax",
		passing: "test/cart.test.js::cart > adds tax (twice)",
		skipped: "test/cart.test.js::cart > ships",
		price:   []string{"test/price.test.js::" + price[0], "test/price.test.js::" + price[1]},
		line:    line, message: message, detail: []string{"rate is 20", "tax", "price"},
		money: "src/money.js", orders: true,
	}
}

func pytestSample(name, command string) sample {
	return sample{
		name: name, runner: "pytest", folder: "pytest", command: command,
		failing: "tests/test_cart.py::TestCart > test_adds_tax",
		passing: "tests/test_cart.py::TestCart > test_adds_tax_twice[a::b c]",
		skipped: "tests/test_cart.py::TestCart > test_ships",
		price:   []string{"tests/test_price.py::test_rounds", "tests/test_price.py::test_is_plain"},
		line:    8, message: "assert [{", detail: []string{"rate is 20", "At index 1 diff", "Whole diff"},
		money: "src/shop/money.py", orders: true, previews: true,
	}
}

func unittestSample(runner, command string, line int) sample {
	return sample{
		name: runner, runner: runner, folder: runner, command: command,
		failing: "tests/test_cart.py::Cart > test_adds_tax",
		passing: "tests/test_cart.py::Cart > test_adds_tax_twice",
		skipped: "tests/test_cart.py::Cart > test_ships",
		price:   []string{"tests/test_price.py::Price > test_rounds", "tests/test_price.py::Price > test_is_plain"},
		line:    line, message: "AssertionError: Lists differ", detail: []string{"rate is 20", "+ [{'name': 'tea'"},
		money: "shop/money.py", orders: true, previews: true,
	}
}

func goSample(name, command string) sample {
	return sample{
		name: name, runner: "go", folder: "go", command: command,
		failing: "cart/cart_test.go::TestCart > adds_tax",
		passing: "cart/cart_test.go::TestCart > adds_tax_(twice)",
		skipped: "cart/cart_test.go::TestShips",
		price:   []string{"price/price_test.go::TestRounds", "price/price_test.go::TestIsPlain"},
		suites:  map[string]Outcome{"cart/cart_test.go::TestCart": Failed},
		line:    13, message: "got 1, want 2", detail: []string{"rate is 20", "about to add", "+ tax 1"},
		money: "money/money.go", orders: true,
	}
}

func rustSample(runner, command string, unrelated ...string) sample {
	return sample{
		name: runner, runner: runner, folder: "cargo", command: command,
		failing:   "cart/src/tax.rs::tests > adds_tax",
		passing:   "cart/src/tax.rs::tests > adds_tax_twice",
		skipped:   "cart/src/tax.rs::tests > ships",
		price:     []string{"price/tests/price.rs::rounds", "price/tests/price.rs::is_plain"},
		unrelated: unrelated,
		line:      13, message: "left: 1; right: 2", detail: []string{"rate is 20", "right: 2"},
		money: "money/src/lib.rs", orders: runner == "nextest",
	}
}

func samples() []sample {
	node := javascriptSample("node", 8, "Expected values to be strictly deep-equal", "rounds > up", "is plain")
	node.suites = map[string]Outcome{"test/price.test.js::rounds": Passed}
	node.orders = false
	jest := javascriptSample("jest", 6, "toEqual", "rounds", "is plain")
	jest.orders = false // two workers run both files at once
	mocha := javascriptSample("mocha", 7, "Expected values to be strictly deep-equal", "price > rounds", "price > is plain")
	mocha.previews = true
	return []sample{
		javascriptSample("vitest", 7, "to deeply equal", "rounds", "is plain"),
		jest,
		mocha,
		node,
		pytestSample("pytest", "make test FLAGS='--cov=src --cov-fail-under=100'"),
		pytestSample("pytest-xdist", "make test FLAGS='-q -n 1'"),
		unittestSample("unittest", "python -m unittest --buffer", 11),
		unittestSample("django", "python manage.py test -v 1", 12),
		goSample("go", "make test"),
		rustSample("cargo", "cargo test --offline --no-fail-fast -- --test-threads 1", "cart/src/tax.rs::doc > tax > tax"),
		rustSample("nextest", "cargo nextest run --offline -E 'not test(=none)'"),
		{
			name: "ctest", runner: "ctest", folder: "ctest",
			command: "cmake -B build >/dev/null && ctest --test-dir build -E left --output-on-failure",
			failing: "CMakeLists.txt::adds tax", passing: "CMakeLists.txt::adds tax (twice)",
			skipped: "CMakeLists.txt::ships", price: []string{"CMakeLists.txt::rounds"},
			line: 5, message: "Failed", detail: []string{"rate is 20"},
		},
	}
}

func (s sample) priceOutcomes() map[string]Outcome {
	outcomes := map[string]Outcome{}
	for _, id := range s.price {
		outcomes[id] = Passed
	}
	for id, outcome := range s.suites {
		if outcome == Passed {
			outcomes[id] = outcome
		}
	}
	return outcomes
}

func TestEachRunnerIsSteered(t *testing.T) {
	t.Parallel()
	for _, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			p := newProject(t, s.folder)
			s.testWholeRun(t, p)
			s.testOnly(t, p)
			s.testQuick(t, p)
			if s.orders {
				s.testOrder(t, p)
			}
		})
	}
}

var (
	// varying matches times, ids of threads and runs, and the frames of stacks, among which are ours.
	varying = regexp.MustCompile(`(?m)[\d.]+ ?(ms|s|sec)\b|duration_ms.*|\(\d+\)|run ID \S+|, estimated.*|^\s*(at |async |Module\.|Test\w*\.).*\n`)
	// building matches what only a first run prints.
	building = regexp.MustCompile(`(?m)^ +(Compiling|Locking|Blocking) .*\n`)
)

// steady returns the lines of an output that do not differ from run to run. Files may run in any order.
func steady(output string) []string {
	output = varying.ReplaceAllString(building.ReplaceAllString(output, ""), "")
	output = regexp.MustCompile(`(?m)ok \d+| +$|\[ +|=+`).ReplaceAllString(output, "")
	return slices.DeleteFunc(slices.Sorted(strings.Lines(output)), func(line string) bool { return line == "\n" })
}

func (s sample) testWholeRun(t *testing.T, p *project) {
	plain := p.runPlain(s.command)
	files := p.files()
	got := p.run(s.command, Request{})
	expect(t, "exit code beside the plain command's", got.exitCode, plain.exitCode)
	expect(t, "output beside the plain command's", steady(got.output), steady(plain.output))
	expect(t, "files beside the plain command's", p.files(), files)

	want := s.priceOutcomes()
	maps.Copy(want, s.suites)
	maps.Copy(want, map[string]Outcome{s.failing: Failed, s.passing: Passed, s.skipped: Skipped})
	for _, id := range s.unrelated {
		want[id] = Passed
	}
	expect(t, "outcomes", got.Outcomes(), want)
	expect(t, "counts", got.Counts, Counts{Passed: 1 + len(s.price) + len(s.unrelated), Failed: 1, Skipped: 1})
	expect(t, "runners", got.Runners, []string{s.runner})
	expect(t, "complete", got.Complete, true)
	expect(t, "running", got.Running, nil)
	expect(t, "unfinished", got.Unfinished, nil)

	failure := onlyFailure(t, got.Report)
	file, name := wire.Split(s.failing)
	ownName := name[strings.LastIndex(name, ">")+1:]
	expectIn(t, "message", failure.Message, s.message)
	expectIn(t, "detail", failure.Detail, s.detail...)
	expect(t, "colours in the detail", strings.Contains(failure.Detail, "\x1b"), false)
	failure.Message = ""
	failure.Detail = ""
	expect(t, "failure", failure, Failure{ID: s.failing, Test: strings.TrimSpace(ownName), TestFile: file, File: file, Line: s.line})
}

// testOnly asks for a test by its id, for another by its own name, and for values that would do harm as anything
// but text.
func (s sample) testOnly(t *testing.T, p *project) {
	cartFile, _ := wire.Split(s.passing)
	priceFile, _ := wire.Split(s.price[0])
	last := s.price[len(s.price)-1]
	ownName := priceFile + "::" + strings.TrimSpace(last[max(strings.LastIndex(last, ">"), len(priceFile)+1)+1:])
	unmatched := []string{"--help", "$(touch harm); '\"", cartFile + "::.*", cartFile + "::Test)|(/", "no/such.file"}
	files := p.files()
	got := p.run(s.command, Request{Only: append([]string{s.passing, ownName}, unmatched...)})
	expect(t, "exit code of a subset that passes", got.exitCode, 0)
	expect(t, "counts of a subset", got.Counts, Counts{Passed: 2})
	expect(t, "unmatched", got.Unmatched, unmatched)
	expect(t, "selected and complete", got.Selected && got.Complete, true)
	expect(t, "files after a subset", p.files(), files)
}

func (s sample) testQuick(t *testing.T, p *project) {
	if s.money == "" {
		got := p.run(s.command, Request{Quick: true, Changed: []string{"README"}})
		expect(t, "selected", got.Selected, false)
		expect(t, "tests that ran", got.Counts.Failed, 1)
		return
	}
	got := p.run(s.command, Request{Quick: true, Changed: []string{s.money}, Failed: []string{s.failing}})
	want := s.priceOutcomes()
	maps.Copy(want, s.suites)
	want[s.failing] = Failed
	expect(t, "outcomes of a quick run", got.Outcomes(), want)

	got = p.run(s.command, Request{Quick: true})
	expect(t, "exit code with no related test", got.exitCode, 0)
	expect(t, "counts with no related test", got.Counts, Counts{})
	expect(t, "selected and complete with no related test", got.Selected && got.Complete, true)
}

func (s sample) testOrder(t *testing.T, p *project) {
	got := p.run(s.command, Request{Changed: []string{s.money}})
	expect(t, "preview", got.Preview, s.previews)
	if s.previews {
		expect(t, "outcomes of a preview", got.Outcomes(), s.priceOutcomes())
		expect(t, "a preview is complete and fails", got.Complete && got.exitCode != 0, true)
		expect(t, "gone after a preview", got.Gone([]string{s.failing, s.price[0] + " no more"}, true), nil)
		return
	}
	expect(t, "counts of an ordered run", got.Counts.Passed+got.Counts.Failed, 2+len(s.price)+len(s.unrelated))
	first := slices.IndexFunc(got.tests, func(test endedTest) bool { return test.outcome != Skipped })
	if first < 0 || !slices.Contains(s.price, got.tests[first].id) {
		t.Errorf("the related tests did not go first: %v", got.tests)
	}
}
