package e2e

import (
	"os"
	"syscall"
	"testing"
)

// addVirtualenv gives a project an environment that is not active, with Python and some of its tools.
func (p *project) addVirtualenv(tools ...string) {
	runners := checkout + "/.tools/runners/bin/"
	p.sh("mkdir -p .venv/bin; echo '*' >.venv/.gitignore")
	for _, tool := range append(tools, "python") {
		need(p, runners+tool)
		p.ok(os.Symlink(runners+tool, p.path(".venv/bin/"+tool)))
	}
}

func (p *project) addPrettier() {
	need(p, "prettier", "npm")
	p.sh("mkdir -p node_modules/.bin; ln -s " + nodeModules() + "/.bin/prettier node_modules/.bin/")
}

func TestAFormatterOfCIFailsWithItsFix(t *testing.T) {
	t.Parallel()
	p := projectWithCI(t, []string{"black --check one", "ruff format --check two", "npx prettier --check web"},
		".gitignore", "node_modules\n", "package.json", "{}\n",
		"one/a.py", "a = 1\n", "two/b.py", "b = 1\n", "web/c.js", "c = 1;\n")
	p.addVirtualenv("black", "ruff")
	p.addPrettier()
	a := p.connect()
	a.expectTests("passed", everyTest)

	for _, c := range []struct{ check, file, fix string }{
		{"lint", "one/a.py", ".venv/bin/black one"},
		{"lint:ruff-format", "two/b.py", ".venv/bin/ruff format two"},
		{"lint:prettier", "web/c.js", "npx --no-install prettier --write web"},
	} {
		p.replace(c.file, " = ", "=")
		equal(t, "the fix", a.expectTests("failed", everyTest).row(c.check).Fix, c.fix)
		equal(t, "what asking left", p.sh("git diff --name-only"), c.file+"\n")
		p.sh(c.fix)
	}
	a.expectTests("passed", everyTest)
}

func TestAFormatterThatNothingEnforcesIsNoCheck(t *testing.T) {
	t.Parallel()
	p := projectWithCI(t, []string{"npm test"}, ".gitignore", "node_modules\n",
		"package.json", `{"scripts": {"test": "node --test", "format": "prettier --write ."}}`,
		"a.test.js", "require('node:test')('a',   () => {})")
	p.addPrettier()
	p.connect().expectTests("passed", everyTest)
	equal(t, "what asking left", p.sh("git status --short"), "")
}

// A shop has two modules, each with a test of its own. Its tests pass only with the variable SHOP.
func shopFiles(folder, testCase string) []string {
	test := func(module string) string {
		return "import os\n" + testCase + "\nfrom shop import " + module + "\n\n\nclass Shop(Case):\n    def test_" + module +
			"(self):\n        self.assertEqual(" + module + ".VALUE, int(os.environ['SHOP']))\n"
	}
	return []string{
		folder + "shop/__init__.py", "", folder + "shop/cart.py", "VALUE = 3\n", folder + "shop/price.py", "VALUE = 3\n",
		folder + "tests/__init__.py", "", folder + "tests/test_cart.py", test("cart"), folder + "tests/test_price.py", test("price"),
		folder + "settings.py", "SECRET_KEY = 'a'\n", ".gitignore", "__pycache__\n.coverage\n",
	}
}

const (
	djangoCase   = "from django.test import SimpleTestCase as Case"
	unittestCase = "from unittest import TestCase as Case"
	managePy     = "import os\nimport sys\n\nfrom django.core.management import execute_from_command_line\n\n" +
		"os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nos.environ['SHOP'] = '3'\nexecute_from_command_line(sys.argv)\n"
)

func TestPythonsRunnersAreTheCheckAndRunChosenTests(t *testing.T) {
	for _, c := range []struct {
		name, folder, testCase string
		ci, files              []string
	}{
		{
			name: "manage.py beside ruff", testCase: djangoCase, ci: []string{"true"},
			files: []string{"manage.py", managePy, "ruff.toml", "lint.select = ['F']\n"},
		},
		{
			name: "Django under tox", testCase: djangoCase, ci: []string{"pip install tox", "tox"},
			files: []string{"tox.ini", "[testenv]\nsetenv =\n  SHOP = 3\n  PYTHONPATH = {toxinidir}\n" +
				"commands = python -m django test --settings settings\n"},
		},
		{
			name: "unittest in a folder", testCase: unittestCase, folder: "api/",
			ci: []string{"cd api && SHOP=3 python -W error -m unittest discover"},
		},
		{
			name: "pytest with coverage", testCase: unittestCase, ci: []string{"SHOP=3 pytest --cov shop"},
			files: []string{"pytest.toml", "[pytest]\ntestpaths = ['tests']\n"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := projectWithCI(t, c.ci, append(shopFiles(c.folder, c.testCase), c.files...)...)
			p.addVirtualenv("ruff", "pytest")
			a := p.connect()
			counts := func(r testsReply) testCounts { return r.Checks[len(r.Checks)-1].Tests }
			equal(t, "all", counts(a.expectTests("passed", everyTest)), testCounts{Passed: 2})

			p.write(c.folder+"shop/cart.py", "VALUE = 40\n")
			chosen := a.expectTests("partial", onlyTests(c.folder+"tests/test_price.py"))
			equal(t, "chosen", counts(chosen), testCounts{Passed: 1})
			quick := a.expectTests("failed", testsQuestion{Quick: true})
			equal(t, "quick", counts(quick), testCounts{Failed: 1})
			sameAs(t, "ids", quick.failedIDs(), []string{c.folder + "tests/test_cart.py::Shop > test_cart"})
			a.expectTests("failed", everyTest)
		})
	}
}

func TestChosenGoTestsKeepTheFlagsOfCI(t *testing.T) {
	t.Parallel()
	test := func(name string) string {
		return "//go:build extra\n\npackage a\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\n" +
			"func Test" + name + "(t *testing.T) {\n\tif os.Getenv(\"SHOP\") != Value {\n\t\tt.Fail()\n\t}\n}\n"
	}
	p := projectWithCI(t, []string{"cd api && SHOP=3 go test -tags extra ./..."}, "api/go.mod", "module a\n\ngo 1.22\n",
		"api/a/a.go", "package a\n\nconst Value = \"3\"\n", "api/a/a_test.go", test("A"),
		"api/b/b.go", "package a\n\nconst Value = \"3\"\n", "api/b/b_test.go", test("B"))
	p.write("api/a/a.go", "package a\n\nconst Value = \"4\"\n")
	a := p.connect()
	equal(t, "chosen", a.expectTests("partial", onlyTests("api/b")).row("api:test").Tests, testCounts{Passed: 1})
	sameAs(t, "quick", a.expectTests("failed", testsQuestion{Quick: true}).failedIDs(), []string{"api/a/a_test.go::TestA"})
}

func TestGolangCIRunsBesideVetAndBesideAnotherRun(t *testing.T) {
	t.Parallel()
	need(t, "golangci-lint", "make")
	p := projectWithCI(t, []string{"true"}, "go.mod", "module a\n\ngo 1.22\n", "a.go", "package a\n",
		"Makefile", ".PHONY: vet\nvet:\n\tgo vet ./...\n", ".golangci.yml", "version: '2'\n", "../tmp/golangci-lint.lock", "")
	// A run in another worktree holds this lock.
	lock := must(os.Open(p.outside + "/tmp/golangci-lint.lock"))
	defer lock.Close()
	p.ok(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	a := p.with("TMPDIR="+p.outside+"/tmp", "GOLANGCI_LINT_CACHE="+p.outside+"/cache").connect()
	equal(t, "make vet", a.expectTests("passed", everyTest).row("lint").Verdict, "passed")
	p.write("a.go", "package a\n\nfunc unused() {}\n")
	equal(t, "golangci-lint", a.expectTests("failed", everyTest).row("lint:golangci-lint").Verdict, "failed")
}

func TestCMakeIsConfiguredInANewClone(t *testing.T) {
	t.Parallel()
	runners := checkout + "/.tools/runners/bin"
	need(t, runners+"/cmake", "cc", "make")
	p := projectWithCI(t, []string{"cmake -B build && cmake --build build"}, ".gitignore", "build\n",
		"CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nadd_library(a a.c)\n", "a.c", "int a;\n")
	a := p.with("PATH=" + os.Getenv("PATH") + ":" + runners).connect()
	a.expectTests("passed", everyTest)
	p.write("a.c", "int a = b;\n")
	contains(t, a.expectTests("failed", everyTest).text, "a.c")
}

func TestABrokenWorkflowMakesAPassPartial(t *testing.T) {
	t.Parallel()
	p := projectWithCI(t, []string{"go vet ./..."}, "go.mod", "module a\n\ngo 1.22\n", "a.go", "package a\n",
		".github/workflows/more.yml", "jobs: [")
	contains(t, p.connect().expectTests("partial", everyTest).text, ".github/workflows/more.yml")
}
