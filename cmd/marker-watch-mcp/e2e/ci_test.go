package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// projectWithCI is a checkout whose one job runs some commands.
func projectWithCI(t *testing.T, commands []string, files ...string) *project {
	workflow := "on: push\njobs:\n  ci:\n    runs-on: ubuntu-latest\n    steps:\n"
	for _, command := range commands {
		workflow += fmt.Sprintf("      - run: %q\n", command)
	}
	p := sharedProject(t, append(files, ".github/workflows/ci.yml", workflow)...)
	p.sh("git init -q;" + commitAll)
	return p
}

func (p *project) wantVerdict(want string) (printed string) {
	p.Helper()
	printed = p.run("check", "--json").stdout
	if got := decode[reply](p, printed).Verdict; got != want {
		p.Fatalf("got %s, want %s:\n%s", got, want, printed)
	}
	return printed
}

func TestARaceAndAMisformattedFileFailAsInCI(t *testing.T) {
	const test = "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tdone := make(chan bool)\n\tn := 0\n" +
		"\tgo func() { n++; close(done) }()\n\t<-done\n\tn++\n}\n"
	// With a GORACE of its own, the project's race is not reported as one of ours.
	p := projectWithCI(t, []string{"GORACE=log_path=stderr go test -race ./...", `test -z "$(gofmt -l .)"`},
		"go.mod", "module a\n\ngo 1.22\n", "a.go", "package a\n", "a_test.go", test)
	p.wantVerdict("passed")
	p.write("a.go", "package   a\n")
	contains(t, p.wantVerdict("failed"), "a.go")
	contains(t, p.run("checks").stdout, "gofmt -w .", ".github/workflows/ci.yml:7")
	equal(t, "the file", p.read("a.go"), "package   a\n")
	p.write("a.go", "package a\n")
	p.replace("a_test.go", "\t<-done\n\tn++\n", "\tn++\n\t<-done\n")
	contains(t, p.wantVerdict("failed"), "TestA")
}

func TestCodeBehindAFeatureIsChecked(t *testing.T) {
	need(t, "cargo")
	p := projectWithCI(t, []string{"cargo test --all-features"}, ".gitignore", "target\nCargo.lock\n",
		"Cargo.toml", "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n[features]\nextra = []\n",
		"src/lib.rs", "#[cfg(feature = \"extra\")]\npub fn one() -> u8 { 1 }\n#[test]\nfn runs() {}\n")
	p.wantVerdict("passed")
	p.replace("src/lib.rs", "{ 1 }", "{ true }")
	contains(t, p.wantVerdict("failed"), "src/lib.rs")
}

func TestAWorkspaceIsBuiltBeforeItsTypesAreChecked(t *testing.T) {
	need(t, "tsc", "npm")
	p := projectWithCI(t, []string{"npm ci", "npm run build", "npm run typecheck"}, ".gitignore", "dist\nnode_modules\n",
		"package.json", `{"workspaces": ["lib", "app"], "scripts": {"build": "tsc -p lib", "typecheck": "tsc -p app"}}`,
		"lib/package.json", `{"name": "lib", "types": "dist/index.d.ts"}`,
		"lib/tsconfig.json", `{"compilerOptions": {"outDir": "dist", "declaration": true, "lib": ["es5"], "types": []}}`,
		"lib/index.ts", "export type Old = number\n",
		"app/package.json", `{"name": "app", "dependencies": {"lib": "*"}}`,
		"app/tsconfig.json", `{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": []}}`,
		"app/index.ts", "import type { Old as Count } from 'lib'\nexport const n: Count = 1\n")
	p.sh("mkdir -p node_modules/.bin; ln -s ../lib node_modules/lib; ln -s " + nodeModules() + "/.bin/tsc node_modules/.bin/")
	p.wantVerdict("passed")
	p.replace("lib/index.ts", "Old", "New")
	contains(t, p.wantVerdict("failed"), "app/index.ts")
	p.replace("app/index.ts", "Old", "New")
	p.wantVerdict("passed")
}

func TestUnittestNeedsNoPytest(t *testing.T) {
	need(t, "python3")
	p := sharedProject(t, "pyproject.toml", "", "shop.py", "PRICE = 3\n", "tests/test_shop.py",
		"import unittest, shop\n\nclass Shop(unittest.TestCase):\n    def test_price(self):\n        self.assertEqual(shop.PRICE, 3)\n")
	// Only Python is on this PATH, whatever else the machine has.
	python := strings.TrimSpace(p.sh("python3 -c 'import sys; print(sys.executable)'"))
	p.sh("mkdir ../bin; ln -s " + python + " ../bin/python3; ln -s $(command -v sh) $(command -v git) ../bin/")
	p = p.with("PATH=" + filepath.Join(p.outside, "bin"))
	p.wantVerdict("passed")
	p.write("shop.py", "PRICE = 40\n")
	contains(t, p.wantVerdict("failed"), "test_price")
}

func TestAFoundCheckHasItsVirtualenvActive(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	p := sharedProject(t, "pyproject.toml", "", ".gitignore", ".venv\n", "tests/test_shop.py",
		"import subprocess, unittest\n\nclass Shop(unittest.TestCase):\n"+
			"    def test_command(self) -> None:\n        subprocess.run(['shop'], check=True)\n")
	p.sh("python3 -m venv --without-pip .venv; echo '#!/bin/sh' >.venv/bin/shop; chmod +x .venv/bin/shop")
	p.wantVerdict("passed")
}

func TestAStepThatIsLeftOutIsSettledInOneLine(t *testing.T) {
	need(t, "node", "npm")
	p := projectWithCI(t, []string{"npm test", "npx playwright test", "node own.js"},
		"package.json", `{"scripts": {"test": "node --test", "format": "prettier --write ."}}`,
		"a.test.js", "require('node:test')('a',   () => {})", "own.js", "")
	contains(t, p.wantVerdict("passed"), `"partial"`, "playwright test", "node own.js")

	p.write(projectFile, "found = true\nskip = ['playwright test']\n[checks.test]\nrun = 'node own.js'\n")
	type listed struct{ Checks, NotChecked []struct{ Name, Run string } }
	equal(t, "listed", fmt.Sprint(decode[listed](t, p.run("checks", "--json").stdout)),
		"{[{test node own.js} {test:node npm test}] []}")
	equal(t, "partial", decode[reply](t, p.wantVerdict("passed")).Partial, false)
	p.write("own.js", "process.exit(1)")
	p.wantVerdict("failed")

	p.write(projectFile, "found = true\nskip = ['playwrite test']\n")
	contains(t, p.run("checks").stderr, "skip", "playwrite test")

	p.write(projectFile, "[checks.mine]\nrun = 'true'\n")
	equal(t, "a file by itself", fmt.Sprint(decode[listed](t, p.run("checks", "--json").stdout)), "{[{mine true}] []}")
}
