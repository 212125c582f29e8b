package runners

import (
	"maps"
	"slices"
	"testing"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

func TestOddNamesChooseTheirTests(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command string
		files         files
		// only holds the values to ask for. If ran is empty, the same ids must run.
		only, ran []string
	}{
		{
			name: "node", command: "node --test",
			files: files{
				"a.test.js": nodeTest + "describe('s', () => { for (const n of ['a\\nb', ' c ', 'other']) it(n, () => /x/.test(n)); });",
				"b.test.js": nodeTest + "test('loop', async (t) => { for (const n of [1]) await t.test(String(n), () => {}); });",
				"c.test.js": nodeTest + "test('outer', (context) => context.test('inner', () => {}));",
				"d.test.js": "require('assert').ok(true);",
			},
			only: []string{"a.test.js::s > a\nb", "a.test.js::s >  c ", "b.test.js::loop > 1", "c.test.js::inner", "d.test.js"},
			ran: []string{
				"a.test.js::s >  c ", "a.test.js::s > a\nb", "b.test.js::loop", "b.test.js::loop > 1",
				"c.test.js::outer", "c.test.js::outer > inner",
			},
		},
		{
			name: "pytest", command: "pytest",
			files: files{
				"test_a.py": "import pytest\nclass TestA:\n @pytest.mark.parametrize('v', ['a > b', 'c'])\n def test_p(s, v): pass\n",
				"test_b.py": "import pytest\npytest.importorskip('missing')\ndef test_b(): pass\n",
			},
			only: []string{"test_a.py::TestA::test_p[a > b]", "test_b.py::test_b"},
			ran:  []string{"test_a.py::TestA > test_p[a > b]"},
		},
		{
			name: "unittest", command: "python -m unittest",
			files: files{
				"test_a.py": unitHead + "def check(): pass\ndef other(): pass\n" +
					"def load_tests(*_): return unittest.TestSuite(map(unittest.FunctionTestCase, [check, other]))\n",
			},
			only: []string{"test_a.py::check"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t, "")
			p.writeAll(c.files)
			got := p.run(c.command, Request{Only: c.only})
			if c.ran == nil {
				c.ran = c.only
			}
			expect(t, "tests that ran", slices.Sorted(maps.Keys(got.Outcomes())), c.ran)
			expect(t, "unmatched", got.Unmatched, nil)
			expect(t, "complete and passed", got.Complete && got.exitCode == 0, true)
		})
	}
}

func TestAValueIsSpelledAsAnID(t *testing.T) {
	for value, want := range map[string]string{
		"./cart/...":                       "cart",
		"./...":                            ".",
		"/shop/a_test.go::TestA/b c[d/e]":  "a_test.go::TestA > b_c[d > e]",
		"a_test.go::TestA > b":             "a_test.go::TestA > b",
		"test_a.py::A::test_b[c::d > e]":   "test_a.py::A > test_b[c::d > e]",
		"test_a.py::A > test_b[c::d]":      "test_a.py::A > test_b[c::d]",
		"src/lib.rs::tests::adds":          "src/lib.rs::tests > adds",
		"test/a.test.js::std::vec > a / b": "test/a.test.js::std::vec > a / b",
	} {
		expect(t, value, normalize(value, "/shop"), want)
	}
}

func TestATestThatCrashesIsNotUnmatched(t *testing.T) {
	only := []string{"a.js::crashes", "a.js::missing"}
	c := newCollector(wire.Plan{Root: "/shop", Mode: wire.Only, Wanted: only}, Request{Root: "/shop", Only: only})
	c.takeLine([]byte(beginLine))
	c.takeLine([]byte(`{"kind":"start","run":"1","file":"a.js","name":"crashes"}` + "\n"))
	expect(t, "unmatched", c.snapshot().Unmatched, only[1:])
}

func TestPytestsLastRunLeavesNoTestOut(t *testing.T) {
	p := newProject(t, "")
	p.writeAll(files{
		"pytest.ini":                       "[pytest]\naddopts = --lf --sw\n",
		"test_a.py":                        "def test_broken(): assert 0\ndef test_mended(): pass\n",
		".pytest_cache/v/cache/lastfailed": `{"test_a.py::test_mended": true}`,
	})
	expect(t, "counts", p.run("pytest", Request{}).Counts, Counts{Passed: 1, Failed: 1})
}
