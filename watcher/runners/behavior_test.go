package runners

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type files map[string]string

func (p *project) writeAll(files files) {
	p.t.Helper()
	for file, text := range files {
		p.write(file, text)
	}
}

const (
	goMod      = "module example.com/shop\n\ngo 1.22\n"
	goHead     = "package shop\n\nimport \"testing\"\n\n"
	vitestRun  = "vitest run --globals"
	nodeTest   = "const { describe, it, test, before } = require('node:test');\n"
	cargoToml  = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n"
	unitHead   = "import unittest\n"
	jsFailHang = "it('fails', () => { throw new Error('boom'); });\nit('hangs', () => new Promise(() => setInterval(() => {}, 1000))"
)

// awaitReport waits for news until a report is as wanted.
func awaitReport(t *testing.T, session *Session, isWanted func(Report) bool) Report {
	t.Helper()
	limit := time.After(2 * time.Minute)
	for {
		select {
		case <-session.News():
			report := session.Report()
			if isWanted(report) {
				return report
			}
		case <-limit:
			t.Fatalf("no such news came: %+v", session.Report())
		}
	}
}

func TestAFailureIsToldWhileAnotherTestHangs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command, hanging string
		files                  files
	}{
		{"vitest", vitestRun, "a.test.js::hangs", files{"a.test.js": jsFailHang + ", 1e6);"}},
		{"jest", "jest", "a.test.js::hangs", files{"package.json": "{}", "a.test.js": jsFailHang + ", 1e6);"}},
		{"mocha", "mocha --no-timeout a.test.js", "a.test.js::hangs", files{"a.test.js": jsFailHang + ");"}},
		{"node", "node --test", "a.test.js::hangs", files{"a.test.js": nodeTest + jsFailHang + ");"}},
		{"pytest", "pytest -x", "test_a.py::test_hangs", files{
			"test_a.py": "import time\ndef test_fails(): raise ValueError('boom')\ndef test_hangs(): time.sleep(999)\n",
		}},
		{"unittest", "python -m unittest -f", "test_a.py::A > test_hangs", files{
			"test_a.py": "import time, unittest\nclass A(unittest.TestCase):\n def test_fails(s): s.fail('boom')\n def test_hangs(s): time.sleep(999)\n",
		}},
		{"go", "go test -failfast ./...", "a_test.go::TestHangs", files{
			"go.mod":    goMod,
			"a_test.go": goHead + "func TestFails(t *testing.T) { t.Error(\"boom\") }\nfunc TestHangs(t *testing.T) { select {} }\n",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t, "")
			p.writeAll(c.files)
			session := p.prepare(c.command, Request{})
			started := p.start(session.Argv, session.Env)
			report := awaitReport(t, session, func(r Report) bool { return len(r.Failures) > 0 })
			expectIn(t, "message", onlyFailure(t, report).Message, "boom")
			expect(t, "running", report.Running, []string{c.hanging})
			p.check(started.kill())
			started.wait()
			report = session.Close()
			expect(t, "complete after a kill", report.Complete, false)
			expect(t, "running after a kill", report.Running, []string{c.hanging})
		})
	}
}

func TestTotalsAreToldThoughJestNeverExits(t *testing.T) {
	p := newProject(t, "")
	p.writeAll(files{
		"package.json": "{}",
		"a.test.js":    "it('listens', () => { require('net').createServer().listen(0, '127.0.0.1'); console.log('open'); expect(1).toBe(2); });",
	})
	session := p.prepare("jest", Request{})
	started := p.start(session.Argv, session.Env)
	report := awaitReport(t, session, func(r Report) bool { return r.Complete })
	p.check(started.kill())
	started.wait()
	failure := onlyFailure(t, report)
	expect(t, "message", failure.Message, "expect(received).toBe(expected); Expected: 2; Received: 1")
	expectIn(t, "detail", failure.Detail, "open")
}

// A told is a failure without its long texts.
type told struct {
	ID, File string
	Line     int
}

const raisesGroup = "def load():\n try: raise ValueError('boom')\n except ValueError as e: inner = e\n raise ExceptionGroup('all', [inner])\n"

func TestFailuresOfOtherKinds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command string
		files         files
		want          []told
		// message is part of the first failure's.
		message    string
		counts     Counts
		unfinished []string
	}{
		{
			name: "vitest: an import, a hook, a retry and an expected failure", command: vitestRun + " --bail=1",
			files: files{
				"a.test.js": "import './lib.js';\nit('a', () => {});", "lib.js": "\nthrow new Error('boom');",
				"b.test.js": "describe('s', () => {\n  beforeAll(() => { throw new Error('boom'); });\n  it('b', () => {});\n});\n" +
					"let n = 0;\nit('retried', { retry: 1 }, () => expect(n++).toBe(1));\nit.fails('fails', () => expect(1).toBe(2));\nit.todo('later');",
			},
			want: []told{{"", "b.test.js", 2}, {"", "lib.js", 2}}, message: "boom",
			counts: Counts{Passed: 2, Skipped: 1}, unfinished: []string{"a.test.js", "b.test.js"},
		},
		{
			name: "jest: bad syntax, a retry and a name that is used twice", command: "jest --bail -i",
			files: files{
				"package.json": "{}", "a.test.js": "require('./lib.js');\nit('a', () => {});", "lib.js": "\nconst = 1;",
				"b.test.js": "jest.retryTimes(1);\nlet n = 0;\nit('retried', () => expect(n++).toBe(1));",
				"c.test.js": "it('twice', () => {});\nit('twice', () => { throw 'text'; });",
			},
			want:   []told{{"", "lib.js", 2}, {"c.test.js::twice", "c.test.js", 2}},
			counts: Counts{Passed: 2, Failed: 1}, unfinished: []string{"a.test.js"},
		},
		{
			name: "mocha: a hook", command: "mocha --bail a.js",
			files: files{"a.js": "describe('s', () => {\n  before(() => { throw new Error('boom'); });\n  it('a', () => {});\n});\ndescribe('t', () => { it('b', () => {}); });"},
			want:  []told{{"", "a.js", 2}}, message: "boom", counts: Counts{Passed: 1}, unfinished: []string{"a.js"},
		},
		{
			name: "mocha: in parallel", command: "mocha --parallel --jobs 2 a.js b.js",
			files: files{"a.js": "describe('s', () => {\n  it('a', () => { throw new Error('boom'); });\n});", "b.js": "it('b', () => {});"},
			want:  []told{{"a.js::s > a", "a.js", 2}}, message: "boom", counts: Counts{Passed: 1, Failed: 1},
		},
		{
			name: "node: an import and a signal", command: "node --test",
			files: files{
				"a.test.js": "require('./lib.js');", "lib.js": "\nthrow new Error('boom');",
				"b.test.js": "process.kill(process.pid, 'SIGKILL');",
			},
			want: []told{{"", "b.test.js", 0}, {"", "lib.js", 2}}, message: "SIGKILL", unfinished: []string{"a.test.js", "b.test.js"},
		},
		{
			name: "pytest: an import, a teardown and an expected failure", command: "pytest",
			files: files{
				"test_a.py": "import lib\n", "lib.py": "\nraise ValueError('boom')\n",
				"test_b.py": "import pytest\n@pytest.fixture\ndef f():\n yield\n raise OSError('late')\ndef test_b(f): pass\n" +
					"@pytest.mark.xfail\ndef test_x(): assert 0\ndef test_ok(): pass\n",
			},
			want: []told{{"", "lib.py", 2}, {"test_b.py::test_b", "test_b.py", 5}}, message: "ValueError: boom",
			counts: Counts{Passed: 1, Failed: 1, Skipped: 1}, unfinished: []string{"test_a.py"},
		},
		{
			name: "pytest: a worker crashes", command: "pytest -n 1",
			files: files{"test_a.py": "import os\ndef test_a(): os._exit(1)\ndef test_b(): pass\n"},
			want:  []told{{"test_a.py::test_a", "test_a.py", 0}}, message: "crashed", counts: Counts{Passed: 1, Failed: 1},
		},
		{
			name: "pytest: an exception group", command: "pytest",
			files: files{"lib.py": raisesGroup, "test_a.py": "import lib\ndef test_a(): lib.load()\n"},
			want:  []told{{"test_a.py::test_a", "lib.py", 2}}, message: "ValueError: boom", counts: Counts{Failed: 1},
		},
		{
			name: "unittest: an exception group", command: "python -m unittest",
			files: files{"lib.py": raisesGroup, "test_a.py": unitHead + "import lib\nclass A(unittest.TestCase):\n def test_a(s): lib.load()\n"},
			want:  []told{{"test_a.py::A > test_a", "lib.py", 2}}, message: "ValueError: boom", counts: Counts{Failed: 1},
		},
		{
			name: "unittest: an import, a class's fixture and a subtest", command: "python -m unittest",
			files: files{
				"test_a.py": "import lib\n", "lib.py": "\nraise ValueError('boom')\n",
				"test_b.py": unitHead + "class B(unittest.TestCase):\n @classmethod\n def setUpClass(c): raise OSError('no')\n def test_b(s): pass\n",
				"test_c.py": unitHead + "class C(unittest.TestCase):\n def test_c(s):\n  for i in 0, 1:\n   with s.subTest(i): s.assertFalse(i)\n",
			},
			want: []told{{"", "lib.py", 2}, {"", "test_b.py", 4}, {"test_c.py::C > test_c", "test_c.py", 5}}, message: "ValueError: boom",
			counts: Counts{Failed: 1}, unfinished: []string{"test_a.py", "test_b.py"},
		},
		{
			name: "go: a build, a panic, a timeout and an exit", command: "go test -timeout 1s ./...",
			files: files{
				"go.mod":      goMod,
				"a/a_test.go": goHead + "func TestA(t *testing.T) { missing() }\n",
				"b/b.go":      "package shop\n\nfunc crash() { panic(\"boom\") }\n",
				"b/b_test.go": goHead + "func TestB(t *testing.T) { crash() }\nfunc TestAfter(t *testing.T) {}\n",
				"c/c_test.go": goHead + "func TestC(t *testing.T) { select {} }\n",
				"d/d_test.go": goHead + "func TestMain(m *testing.M) { panic(\"early\") }\n",
				"e/e_test.go": goHead + "func TestE(t *testing.T) {\n\tt.Run(\"x\", func(t *testing.T) { panic(\"deep\") })\n}\n",
			},
			want:    []told{{"b/b_test.go::TestB", "b/b.go", 3}, {"c/c_test.go::TestC", "c/c_test.go", 5}, {"", "d/d_test.go", 5}, {"e/e_test.go::TestE > x", "e/e_test.go", 6}},
			message: "panic: boom", counts: Counts{Failed: 3}, unfinished: []string{"a", "b", "c", "d", "e"},
		},
		{
			name: "cargo: quiet by a variable", command: "CARGO_TERM_QUIET=true cargo test --offline",
			files: files{"Cargo.toml": cargoToml, "src/lib.rs": "#[test]\nfn a() { panic!(\"boom\") }\n"},
			want:  []told{{"src/lib.rs::a", "src/lib.rs", 2}}, message: "boom", counts: Counts{Failed: 1},
		},
		{
			name: "cargo: a failure and a crash, with -q", command: "cargo test -q --offline",
			files: files{
				"Cargo.toml": cargoToml, "src/lib.rs": "#[test]\nfn a() { println!(\"test result: ok. 9 passed; 0 failed; 0 ignored\"); panic!(\"boom\") }\n",
				"tests/b.rs": "#[test]\nfn b() { std::process::abort() }\n", "tests/c.rs": "#[test]\nfn c() {}\n",
			},
			want: []told{{"src/lib.rs::a", "src/lib.rs", 2}, {"", "tests/b.rs", 0}}, message: "boom",
			counts: Counts{Passed: 1, Failed: 1}, unfinished: []string{"tests", "tests/b.rs"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t, "")
			p.writeAll(c.files)
			got := p.run(c.command, Request{})
			failures := slices.SortedFunc(slices.Values(got.Failures), func(a, b Failure) int {
				return strings.Compare(a.File+a.ID, b.File+b.ID)
			})
			var tolds []told
			for _, failure := range failures {
				tolds = append(tolds, told{failure.ID, failure.File, failure.Line})
			}
			want := slices.SortedFunc(slices.Values(c.want), func(a, b told) int { return strings.Compare(a.File+a.ID, b.File+b.ID) })
			expect(t, "failures", tolds, want)
			if len(failures) > 0 {
				expectIn(t, "message", failures[0].Message, c.message)
			}
			expect(t, "a stack shows jest's reporter", strings.Contains(got.output, "jest.cjs"), false)
			expect(t, "counts", got.Counts, c.counts)
			expect(t, "unfinished", slices.Compact(slices.Sorted(slices.Values(got.Unfinished))), c.unfinished)
			expect(t, "complete and failed", got.Complete && got.exitCode != 0, true)
		})
	}
}

func TestARunnerThatATestStartsIsPlain(t *testing.T) {
	p := newProject(t, "")
	p.writeAll(files{
		"inner/go.mod":    goMod,
		"inner/a_test.go": goHead + "func TestInner(t *testing.T) { t.Fail() }\n",
		"inner/check.py":  "def test_inner(): assert 0\n",
		"test_outer.py": "import subprocess, pytest\ndef test_outer():\n" +
			" assert subprocess.run(['pytest', 'inner/check.py']).returncode == 1\n" +
			" assert subprocess.run(['go', 'test'], cwd='inner').returncode == 1\n" +
			" assert pytest.main(['inner/check.py']) == 1\n",
	})
	got := p.run("pytest", Request{Only: []string{"test_outer.py"}})
	expect(t, "outcomes", got.Outcomes(), map[string]Outcome{"test_outer.py::test_outer": Passed})
}

func TestSkippedAndDeletedTestsAreToldApart(t *testing.T) {
	p := newProject(t, "")
	p.writeAll(files{
		"package.json": "{}", "py/test_a.py": "", "broken.test.js": "throw new Error('boom');",
		"a.test.js": "it.only('focused', () => {});\nit('was failing', () => { throw new Error(); });",
	})
	got := p.run("jest -i", Request{})
	expect(t, "outcome beside .only", got.Outcomes()["a.test.js::was failing"], Skipped)
	earlier := []string{"a.test.js::focused", "a.test.js::deleted", "deleted.test.js::a", "broken.test.js::a", "py/test_a.py::a"}
	expect(t, "gone", got.Gone(earlier, false), []string{"a.test.js::deleted", "deleted.test.js::a"})
}

func TestTheTestsOfWhatIsSkippedWholeAreKnown(t *testing.T) {
	p := newProject(t, "")
	p.writeAll(files{
		"a.test.js": "const { describe, it } = require('node:test');\nit('runs', () => {});\n" +
			"describe.skip('cart', () => { it('adds', () => {}); });",
		"test_a.py": "import pytest\npytest.skip('later', allow_module_level=True)\ndef test_adds() -> None: pass\n",
		"test_b.py": "def test_runs() -> None: pass\n",
	})
	got := p.run("node --test && pytest", Request{})
	skipped := []string{"a.test.js::cart > adds", "test_a.py::test_adds"}
	earlier := append([]string{"a.test.js::deleted", "test_b.py::test_deleted"}, skipped...)
	expect(t, "skipped", got.SkippedWhole(got.Gone(earlier, true)), skipped)
}

func TestTheFixUpdatesSnapshots(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"jest --ci", vitestRun} {
		t.Run(command, func(t *testing.T) {
			p := newProject(t, "")
			p.writeAll(files{
				"my app/package.json": "{}",
				"my app/a.test.js":    "it('a', () => { expect(1).toMatchInlineSnapshot(`2`); });\n",
			})
			got := p.run("cd 'my app' && "+command, Request{})
			expect(t, "failed test", onlyFailure(t, got.Report).ID, "my app/a.test.js::a")
			fixed := p.runPlain(got.Fix)
			expectIn(t, "the file after "+got.Fix+fixed.output, string(must(os.ReadFile(p.root+"/my app/a.test.js"))), "(`1`)")
		})
	}
}

func TestASubsetReachesAWorkspaceAndStaysOutOfTurbosCache(t *testing.T) {
	p := newProject(t, "")
	p.writeAll(files{
		"package.json":        `{"name": "shop", "packageManager": "npm@10.0.0", "workspaces": ["a", "b"]}`,
		"package-lock.json":   `{"lockfileVersion": 3, "packages": {}}`,
		"turbo.json":          `{"tasks": {"test": {}}}`,
		"a/package.json":      `{"name": "a", "scripts": {"test": "mocha"}}`,
		"a/test/a.js":         "it('passes', () => {});\nit('fails', () => { throw new Error('boom'); });",
		"b/package.json":      `{"name": "b", "scripts": {"test": "node --test"}}`,
		"b/test/b.js":         nodeTest + "it('passes', () => {});",
		".gitignore":          ".turbo\nnode_modules\n",
		"pnpm-workspace.yaml": "packages: [a, b]\nverifyDepsBeforeRun: false\n",
	})
	only := Request{Only: []string{"a/test/a.js::passes"}}
	want := map[string]Outcome{"a/test/a.js::passes": Passed}
	got := p.run("turbo run test --force", only)
	expect(t, "outcomes under turbo", got.Outcomes(), want)
	expect(t, "exit code under turbo", got.exitCode, 0)
	expect(t, "exit code of the plain command afterwards", p.runPlain("turbo run test").exitCode, 1)

	p.write("package.json", `{"name": "shop"}`)
	got = p.run("pnpm -r test", only)
	expect(t, "outcomes under pnpm", got.Outcomes(), want)
}

func TestASubsetRunsNothingThatTheCommandLeavesOut(t *testing.T) {
	t.Parallel()
	javascript := "it('safe', () => {});\nit('harmful', () => {});"
	for _, c := range []struct {
		command, file string
		files         files
	}{
		{vitestRun + " -t safe", "a.test.js", files{"a.test.js": javascript}},
		{"jest -t safe", "a.test.js", files{"package.json": "{}", "a.test.js": javascript}},
		{"node --test --test-name-pattern=safe", "a.test.js", files{"a.test.js": nodeTest + javascript}},
		{"go test -run Safe .", "a_test.go", files{
			"go.mod":          goMod,
			"a_test.go":       goHead + "func TestSafe(t *testing.T) {}\nfunc TestHarmful(t *testing.T) {}\n",
			"e2e/e2e_test.go": goHead + "func TestSafeHarmful(t *testing.T) {}\n",
		}},
		{"cargo test --offline safe", "src/lib.rs", files{"Cargo.toml": cargoToml, "src/lib.rs": "#[test]\nfn safe() {}\n#[test]\nfn harmful() {}\n"}},
	} {
		t.Run(c.command, func(t *testing.T) {
			p := newProject(t, "")
			p.writeAll(c.files)
			only := []string{c.file + "::safe", c.file + "::TestSafe", c.file + "::harmful", c.file + "::TestHarmful", "e2e"}
			got := p.run(c.command, Request{Only: only})
			expect(t, "tests that ran", got.Counts.Passed+got.Counts.Failed, 1)
		})
	}
}

func TestOurReportersAreNotInTheProjectsCoverage(t *testing.T) {
	t.Parallel()
	for sample, command := range map[string]string{
		"unittest": "coverage run -m pytest -q >/dev/null; coverage report",
		"node":     "node --test --experimental-test-coverage --test-reporter=tap | grep '|'",
	} {
		t.Run(sample, func(t *testing.T) {
			p := newProject(t, sample)
			got := p.run(command, Request{})
			expect(t, "failed tests", got.Counts.Failed, 1)
			expectIn(t, "coverage", got.output, "money")
			expect(t, "coverage beside the plain command's", got.output, p.runPlain(command).output)
		})
	}
}

func TestGoPrintsWhatItWouldHave(t *testing.T) {
	p := newProject(t, "go")
	for _, command := range []string{"go test -count=1 -p 1 -v -cover ./...", "cd price && go test", "go -C cart test -count=1 -json . | grep -c '\"fail\"'", "go test ./missing"} {
		plain := p.runPlain(command)
		got := p.run(command, Request{})
		expect(t, "output of "+command, varying.ReplaceAllString(got.output, ""), varying.ReplaceAllString(plain.output, ""))
		expect(t, "exit code of "+command, got.exitCode, plain.exitCode)
	}
}

func TestAToolThatIsNamedByItsPathIsSteered(t *testing.T) {
	p := newProject(t, "go")
	p.write("tools/go", "#!/bin/sh\nexec go \"$@\"\n")
	only := []string{filepath.Join(p.root, "cart/cart_test.go::TestCart/adds tax (twice)")}
	for _, argv := range [][]string{{"tools/go", "test", "./..."}, shell("true && ./tools/go test ./...")} {
		got := p.run("", Request{Argv: argv, Only: only})
		expect(t, "counts", got.Counts, Counts{Passed: 1})
		expect(t, "unmatched", got.Unmatched, nil)
	}
}

func TestOtherCommandsRunAsTheyWere(t *testing.T) {
	p := newProject(t, "")
	p.writeAll(files{"package.json": "{}", "pyproject.toml": "", "own/sitecustomize.py": "print('own site')\n"})
	p.env = p.env.With("PYTHONPATH=own")
	command := `python -c 'import sys, unittest; print(sys.path)'; node -p 1+1; go env GOOS; go vet ./none; echo $?; command -v gradlew`
	plain := p.runPlain(command)
	got := p.run(command, Request{Only: []string{"a.py"}})
	expectIn(t, "output", got.output, "own site")
	expect(t, "output", got.output, plain.output)
	expect(t, "exit code", got.exitCode, plain.exitCode)
	expect(t, "any runner, selected or complete", len(got.Runners) > 0 || got.Selected || got.Complete, false)
}
