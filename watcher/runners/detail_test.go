package runners

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestNothingOfAFailureIsLost(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command string
		files         files
		only          []string
		// want holds parts of each failure's detail, by its id, place and message.
		want map[string][]string
	}{
		{
			name: "vitest", command: vitestRun + " --dangerouslyIgnoreUnhandledErrors --no-isolate",
			files: files{
				"a.test.js": "import './lib.ts';", "b.test.js": "import './lib.ts';", "lib.ts": "\nconst = 1;",
				"c.test.js": "it('tax', () => { Promise.reject(new Error('ignored')); return new Promise((end) => setTimeout(end)); });\n" +
					"it('adds tax', () => { throw new Error('not chosen'); });",
			},
			only: []string{"a.test.js", "b.test.js", "c.test.js::tax"},
			want: map[string][]string{" lib.ts:2 Transform failed with 1 error: [PARSE_ERROR] Unexpected token": {"const = 1"}},
		},
		{
			name: "jest", command: "jest",
			files: files{
				"package.json": "{}",
				"a.test.js":    "afterAll(() => { throw new Error('late'); });\nit('a', () => require('assert').ok(false, 'no'));",
			},
			want: map[string][]string{
				" a.test.js:1 Error: late":                  {"late"},
				"a.test.js::a a.test.js:2 assert(received)": {"no"},
			},
		},
		{
			name: "mocha", command: "mocha a.js", files: files{"a.js": "require('./lib.js');", "lib.js": "\nconst = 1;"},
			want: map[string][]string{" lib.js:2 Unexpected token '='": {"Unexpected token"}},
		},
		{
			name: "node", command: "node --test",
			files: files{"a.test.js": nodeTest + "it('a', () => { throw new Error('boom', { cause: new AggregateError([Error('deep')]) }); });"},
			want:  map[string][]string{"a.test.js::a a.test.js:2 boom": {"Caused by: Error: deep"}},
		},
		{
			name: "pytest", command: "pytest -s --doctest-modules",
			files: files{
				"lib.py": "'''\n>>> 1\n2\n'''\n",
				"test_a.py": "def test_a():\n print('said')\n assert 0\n" +
					"def test_b(subtests):\n for i in 1, 2:\n  with subtests.test(i=i): assert i == 0\n",
			},
			want: map[string][]string{
				"lib.py::lib lib.py:2 Expected: 2 Got: 1":     {">>> 1"},
				"test_a.py::test_a test_a.py:3 assert 0":      {"Output:\nsaid"},
				"test_a.py::test_b test_a.py:6 assert 1 == 0": {"(i=1)", "(i=2)", "assert 2 == 0"},
			},
		},
		{
			name: "unittest", command: "python -m unittest",
			files: files{
				"test_a.py": unitHead + "class A(unittest.TestCase):\n def test_a(s):\n  for i in 1, 2:\n   with s.subTest(i): s.fail(print(i) or i)\n" +
					" def tearDown(s):\n  try: {}['key']\n  except KeyError: raise OSError('late')\n",
			},
			want: map[string][]string{
				"test_a.py::A > test_a test_a.py:5 AssertionError: 1": {"AssertionError: 2", "OSError: late", "KeyError: 'key'", "Output:\n1\n2"},
			},
		},
		{
			name: "go", command: "go test",
			files: files{
				"go.mod": goMod,
				"a_test.go": goHead + "func TestA(t *testing.T) {\n\tt.Error(\"own\")\n\tt.Run(\"x\", func(t *testing.T) { t.Error(\"sub\") })\n}\n" +
					"func TestB(t *testing.T) {\n\tt.Log(\"set up\")\n\tt.Run(\"x\", func(t *testing.T) { println(\"panic: text\"); t.Error(\"real\") })\n}\n",
				"b_test.go": "package shop\n\n/*\nfunc TestA(t *testing.T) {}\n*/\n",
			},
			want: map[string][]string{
				"a_test.go::TestA a_test.go:6 own":       {"own"},
				"a_test.go::TestA > x a_test.go:7 sub":   {"sub"},
				"a_test.go::TestB > x a_test.go:11 real": {"set up", "panic: text"},
			},
		},
		{
			name: "cargo", command: "cargo test --offline -- --test-threads 1",
			files: files{
				"Cargo.toml": cargoToml,
				"src/lib.rs": "#[test]\nfn a() { std::process::Command::new(\"echo\").arg(\"child\").status().unwrap(); panic!(\"boom\") }\n" +
					"#[test]\nfn b() { println!(\"failures:\\nmore\"); panic!(\"late\") }\n#[test]\n#[should_panic]\nfn c() {}\n",
			},
			want: map[string][]string{
				"src/lib.rs::a src/lib.rs:2 boom": {"child"},
				"src/lib.rs::b src/lib.rs:4 late": {"failures:\nmore"},
				"src/lib.rs::c src/lib.rs:7 note: test did not panic as expected at src/lib.rs:7:4": {"did not panic"},
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t, "")
			p.writeAll(c.files)
			got := p.run(c.command, Request{Only: c.only})
			var told []string
			for _, failure := range got.Failures {
				heading := fmt.Sprintf("%s %s:%d %s", failure.ID, failure.File, failure.Line, failure.Message)
				told = append(told, heading)
				expectIn(t, "detail of "+heading, failure.Detail, c.want[heading]...)
			}
			slices.Sort(told)
			expect(t, "failures", told, slices.Sorted(maps.Keys(c.want)))
			expect(t, "complete", got.Complete, true)
		})
	}
}

func TestATestThatExitsWithZeroCutsTheReportOff(t *testing.T) {
	t.Parallel()
	for command, files := range map[string]files{
		"node --test":          {"a.test.js": nodeTest + "it('exits', () => process.exit(0));\nit('fails', () => { throw new Error(); });"},
		"cargo test --offline": {"Cargo.toml": cargoToml, "src/lib.rs": "#[test]\nfn exits() { std::process::exit(0) }\n"},
	} {
		t.Run(command, func(t *testing.T) {
			p := newProject(t, "")
			p.writeAll(files)
			got := p.run(command, Request{})
			expect(t, "exit code", got.exitCode, 0)
			expect(t, "begun, and not complete", len(got.Runners) == 1 && !got.Complete, true)
		})
	}
}

func TestAMessageIsOneLineThatSaysSomething(t *testing.T) {
	for message, want := range map[string]string{
		"\n boom \nmore":                        "boom",
		"Expected equal values:\n\n1 !== 2\n":   "Expected equal values: 1 !== 2",
		"Expected equal values:\n+ 1\n- 2\n":    "Expected equal values:",
		"Expected equal values:\r\n\r\n1 < 2\r": "Expected equal values: 1 < 2",
		"Error:":                                "Error:",
	} {
		expect(t, message, oneLine(message), want)
	}
}
