package e2e

import (
	"fmt"
	"testing"
	"time"
)

const slowFiles = 24

// A slowSuite has modules that each hold a value, and for each a test file that takes half a second to find it even.
// Its texts are formats. Paths and tests take the module's number, and source takes the value.
type slowSuite struct {
	name, command          string
	settingsFile, settings string
	sourceFile, source     string
	testFile, test         string
	// oneFile runs the last test file in the shell.
	oneFile string
}

func slowSuites() []slowSuite {
	return []slowSuite{
		{
			name: "vitest", command: "vitest run", oneFile: "vitest run test/m23.test.js",
			settingsFile: "vitest.config.mjs", settings: "export default { cacheDir: '.cache', test: { globals: true } };\n",
			sourceFile: "src/m%02d.js", source: "export const value = %d;\n",
			testFile: "test/m%02d.test.js",
			test: "import { value } from '../src/m%02d.js';\nit('is even', async () => {\n" +
				"  await new Promise((resolve) => setTimeout(resolve, 500));\n  expect(value %% 2).toBe(0);\n});\n",
		},
		{
			name: "pytest", command: "pytest", oneFile: "pytest tests/test_m23.py",
			settingsFile: "pytest.ini", settings: "[pytest]\npythonpath = src\n",
			sourceFile: "src/m%02d.py", source: "VALUE = %d\n",
			testFile: "tests/test_m%02d.py",
			test:     "import time\nfrom m%02d import VALUE\n\ndef test_is_even() -> None:\n    time.sleep(0.5)\n    assert VALUE %% 2 == 0\n",
		},
		{
			name: "Go", command: "go test -count=1 ./...", oneFile: "go test -count=1 ./m23",
			settingsFile: "go.mod", settings: shopModule,
			sourceFile: "m%02d/m.go", source: "package m\n\nvar value = %d\n",
			testFile: "m%02d/m_test.go",
			test: "package m\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestIsEven%02d(t *testing.T) {\n" +
				"\ttime.Sleep(500 * time.Millisecond)\n\tif value%%2 != 0 {\n\t\tt.Error(\"odd\")\n\t}\n}\n",
		},
	}
}

func (s slowSuite) create(b *testing.B) *project {
	p := testsProject(b, s.command, s.settingsFile, s.settings)
	for i := range slowFiles {
		p.write(fmt.Sprintf(s.sourceFile, i), fmt.Sprintf(s.source, 0))
		p.write(fmt.Sprintf(s.testFile, i), fmt.Sprintf(s.test, i))
	}
	p.commit()
	return p
}

// BenchmarkTests edits the last module each turn. It times check_build in one copy of a project, and in another the
// command that an agent would run instead.
func BenchmarkTests(b *testing.B) {
	for _, suite := range slowSuites() {
		b.Run(suite.name, suite.benchmark)
	}
}

func (s slowSuite) benchmark(b *testing.B) {
	const last = slowFiles - 1
	ours := s.create(b)
	theirs := s.create(b)
	a := ours.connect()
	a.expectTests("passed", everyTest)
	theirs.sh(s.command) // fills whatever cache the tool keeps

	even := 0
	edit := func(p *project, breaks bool) {
		even += 2
		p.write(fmt.Sprintf(s.sourceFile, last), fmt.Sprintf(s.source, even+count(breaks)))
	}
	for _, row := range []struct {
		name        string
		question    testsQuestion
		want, shell string
	}{
		{"OneFile", onlyTests(fmt.Sprintf(s.testFile, last)), "partial", s.oneFile},
		{"Quick", testsQuestion{Quick: true}, "partial", s.oneFile},
		{"FirstFailure", everyTest, "failed", s.oneFile},
		{"WholePass", everyTest, "passed", s.command},
	} {
		breaks := row.want == "failed"
		ask := func() time.Duration {
			edit(ours, breaks)
			took := timed(func() { a.expectTests(row.want, row.question) })
			if breaks {
				// The next turn then has no run beside it, and no failed test to put first.
				edit(ours, false)
				a.expectTests("passed", everyTest)
			}
			return took
		}
		runInShell := func() time.Duration {
			edit(theirs, breaks)
			return timed(func() {
				r := theirs.finish(theirs.command("sh", "-c", row.shell))
				equal(b, "the shell's command fails", r.code != 0, breaks)
			})
		}
		b.Run(row.name, func(b *testing.B) { compare(b, ask, runInShell) })
	}
}
