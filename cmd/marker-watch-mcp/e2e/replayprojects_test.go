package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Every generated project has this shape. A module is a folder with one file that the replay edits, stepFiles files of
// stepsInFile functions, and one test file. That makes 21 test files and 441 tests.
const (
	modules     = 21
	stepFiles   = 4
	stepsInFile = 19
)

// A codebase generates the project that a replay works on. Module n imports module n/2, so that an edit to a low
// number reaches many others.
type codebase struct {
	// everything is what an agent would type to check the project, and warmUp fills the tools' own caches.
	everything string
	warmUp     string
	// ownTests runs the tests of one module, and testFile names them. Both are formats that take its number.
	ownTests string
	testFile string
	// typeCheck is set where running a test does not check types.
	typeCheck string

	scaffold func(p *project)
	// source returns the file that a replay edits.
	source func(n int, v moduleValues) (name, text string)
	// rest writes a module's tests, and its other files.
	rest func(p *project, n int)
}

// moduleValues are what a replay edits.
type moduleValues struct {
	// limit is source code. Any number above 1 passes.
	limit string
	// The module's own test wants a rate of 2. Only the tests of its importers want the unit "kg".
	rate int
	unit string
}

func withLimit(limit string) moduleValues { return moduleValues{limit: limit, rate: 2, unit: "kg"} }

// checkout returns a committed copy that has been worked in before. The files are its set-up.
func (c codebase) checkout(b *testing.B, files ...string) *project {
	p := sharedProject(b, append([]string{"README.md", "# Shop\n"}, files...)...)
	c.scaffold(p)
	for n := range modules {
		p.write(c.source(n, withLimit("100")))
		c.rest(p, n)
	}
	p.sh("git init -q; git config gc.auto 0;" + commitAll)
	printed, passed := p.runUnhurried(c.warmUp)
	if !passed {
		b.Fatal(printed)
	}
	return p
}

// runUnhurried has no time limit, since a first run on a busy machine can outlast patience.
func (p *project) runUnhurried(line string) (printed string, passed bool) {
	output, err := p.command("sh", "-c", line).CombinedOutput()
	return string(output), err == nil
}

// eachStep repeats a format for the functions of one file. %[1]d is the file's number, and %[2]d the function's.
func eachStep(file int, format string) string {
	var text strings.Builder
	for i := range stepsInFile {
		fmt.Fprintf(&text, format, file, i)
	}
	return text.String()
}

var typeScriptCodebase = codebase{
	everything: "npm run typecheck && npm test",
	warmUp:     "npm test -- src/m0/",
	ownTests:   "npx vitest run src/m%d/m%[1]d.test.ts",
	testFile:   "src/m%d/m%[1]d.test.ts",
	typeCheck:  "npm run typecheck",
	scaffold:   scaffoldTypeScript,
	source:     typeScriptSource,
	rest:       writeTypeScriptModule,
}

func scaffoldTypeScript(p *project) {
	p.write(".gitignore", "node_modules\n")
	p.write("package.json", `{"name":"shop","version":"1.0.0","type":"module",
		"scripts":{"typecheck":"tsc --noEmit","test":"vitest run"},"devDependencies":{"typescript":"*","vitest":"*"}}`)
	p.write("tsconfig.json", `{"include":["src"],"compilerOptions":{"strict":true,"noEmit":true,"target":"ES2022",
		"module":"ESNext","moduleResolution":"bundler","types":[],"skipLibCheck":true}}`)
	// Each copy has a node_modules of its own, because vitest keeps its cache there.
	p.ok(os.Mkdir(p.path("node_modules"), 0o755))
	for _, name := range []string{".bin", "typescript", "vitest"} {
		p.ok(os.Symlink(filepath.Join(nodeModules(), name), p.path("node_modules/"+name)))
	}
}

func typeScriptSource(n int, v moduleValues) (name, text string) {
	imports := fmt.Sprintf(`import { unit as parentUnit } from "../m%d/m%[1]d";
export { step0x0 as before } from "../m%[1]d/steps0";`, n/2)
	if n == 0 {
		imports = "const parentUnit = \"kg\";\nexport const before = (_: Item[]): string[] => [];"
	}
	return fmt.Sprintf("src/m%d/m%[1]d.ts", n), fmt.Sprintf(`%s
export interface Item { id: number; tags: string[] }
export const limit: number = %s;
export const unit: string = %q;
export function price(count: number): number {
  return count * %d;
}
export function label(): string {
  return "per " + parentUnit;
}
`, imports, v.limit, v.unit, v.rate)
}

func writeTypeScriptModule(p *project, n int) {
	for file := range stepFiles {
		imports := fmt.Sprintf("import { before, limit, type Item } from \"./m%d\";\n", n)
		p.write(fmt.Sprintf("src/m%d/steps%d.ts", n, file), imports+eachStep(file, `
export function step%[1]dx%[2]d(items: Item[]): string[] {
  return items
    .filter((item) => item.id < limit + %[2]d)
    .flatMap((item) => item.tags)
    .concat(before(items));
}
`))
	}
	p.write(fmt.Sprintf("src/m%d/m%[1]d.test.ts", n), fmt.Sprintf(`import { expect, test } from "vitest";
import { label, price } from "./m%d";
import * as steps from "./steps1";

test("price", () => {
  expect(price(5)).toBe(10);
});

test("label", () => {
  expect(label()).toBe("per kg");
});
`, n)+eachStep(1, `
test("step%[2]d", () => {
  expect(steps.step%[1]dx%[2]d([{ id: 1, tags: ["a"] }])).toContain("a");
});
`))
}

const checkAllOfGo = "go build ./... && go vet ./... && go test ./..."

var goCodebase = codebase{
	everything: checkAllOfGo,
	warmUp:     checkAllOfGo,
	ownTests:   "go test ./m%d",
	testFile:   "m%d",
	scaffold:   func(p *project) { p.write("go.mod", "module shop\n\ngo 1.22\n") },
	source:     goSource,
	rest:       writeGoModule,
}

func goSource(n int, v moduleValues) (name, text string) {
	imports := fmt.Sprintf(`import "shop/m%d"

const parentUnit = m%[1]d.Unit

func before(ids []int) []string { return m%[1]d.Step0x0(ids) }`, n/2)
	if n == 0 {
		imports = "const parentUnit = \"kg\"\n\nfunc before([]int) []string { return nil }"
	}
	return fmt.Sprintf("m%d/m%[1]d.go", n), fmt.Sprintf(`package m%d

%s

var limit int = %s

const Unit = %q

func Price(count int) int { return count * %d }

func Label() string { return "per " + parentUnit }
`, n, imports, v.limit, v.unit, v.rate)
}

func writeGoModule(p *project, n int) {
	for file := range stepFiles {
		head := fmt.Sprintf("package m%d\n\nimport \"fmt\"\n", n)
		p.write(fmt.Sprintf("m%d/steps%d.go", n, file), head+eachStep(file, `
func Step%[1]dx%[2]d(ids []int) (tags []string) {
	for _, id := range ids {
		if id < limit+%[2]d {
			tags = append(tags, fmt.Sprint("tag", id))
		}
	}
	return append(tags, before(ids)...)
}
`))
	}
	p.write(fmt.Sprintf("m%d/m%[1]d_test.go", n), fmt.Sprintf(`package m%d

import "testing"

func TestPrice(t *testing.T) {
	if got := Price(5); got != 10 {
		t.Errorf("Price(5) = %%d, want 10", got)
	}
}

func TestLabel(t *testing.T) {
	if got := Label(); got != "per kg" {
		t.Errorf("got %%q", got)
	}
}
`, n)+eachStep(1, `
func TestStep%[2]d(t *testing.T) {
	if got := Step%[1]dx%[2]d([]int{1}); got[0] != "tag1" {
		t.Errorf("got %%q", got)
	}
}
`))
}

var pythonCodebase = codebase{
	everything: "pytest -q",
	warmUp:     "pytest -q --collect-only",
	ownTests:   "pytest -q tests/test_m%d.py",
	testFile:   "tests/test_m%d.py",
	scaffold:   scaffoldPython,
	source:     pythonSource,
	rest:       writePythonModule,
}

// scaffoldPython gives each test a new database, as the tests of an application have.
func scaffoldPython(p *project) {
	runners := checkout + "/.tools/runners/bin"
	need(p, runners+"/pytest")
	p.env = append(p.env, "PATH="+runners+":"+os.Getenv("PATH"), "PYTHONDONTWRITEBYTECODE=")
	p.write(".gitignore", "__pycache__\n.pytest_cache\n")
	p.write("pyproject.toml", `[project]
name = "shop"
version = "1.0.0"

[tool.pytest.ini_options]
pythonpath = ["."]
testpaths = ["tests"]
`)
	p.write("shop/__init__.py", "")
	p.write("tests/conftest.py", `import sqlite3
from collections.abc import Iterator

import pytest


@pytest.fixture
def ids() -> Iterator[list[int]]:
    database = sqlite3.connect(":memory:")
    database.execute("create table items (id integer primary key, name text unique)")
    database.executemany("insert into items values (?, ?)", ((n, f"item {n}") for n in range(1, 2001)))
    yield [row[0] for row in database.execute("select id from items order by id limit 3")]
    database.close()
`)
}

func pythonSource(n int, v moduleValues) (name, text string) {
	imports := fmt.Sprintf(`from shop.m%d.m%[1]d import UNIT as PARENT_UNIT
from shop.m%[1]d.steps0 import step0x0 as before`, n/2)
	if n == 0 {
		imports = "PARENT_UNIT = \"kg\"\n\n\ndef before(ids: list[int]) -> list[str]:\n    return []\n"
	}
	return fmt.Sprintf("shop/m%d/m%[1]d.py", n), fmt.Sprintf(`%s

LIMIT: int = %s
UNIT = %q


def price(count: int) -> int:
    return count * %d


def label() -> str:
    return "per " + PARENT_UNIT
`, imports, v.limit, v.unit, v.rate)
}

func writePythonModule(p *project, n int) {
	p.write(fmt.Sprintf("shop/m%d/__init__.py", n), "")
	for file := range stepFiles {
		imports := fmt.Sprintf("from shop.m%d.m%[1]d import LIMIT, before\n", n)
		p.write(fmt.Sprintf("shop/m%d/steps%d.py", n, file), imports+eachStep(file, `

def step%[1]dx%[2]d(ids: list[int]) -> list[str]:
    tags = [f"tag{one}" for one in ids if one < LIMIT + %[2]d]
    return tags + before(ids)
`))
	}
	p.write(fmt.Sprintf("tests/test_m%d.py", n), fmt.Sprintf(`from shop.m%d import steps1
from shop.m%[1]d.m%[1]d import label, price


def test_price() -> None:
    assert price(5) == 10


def test_label() -> None:
    assert label() == "per kg"
`, n)+eachStep(1, `

def test_step%[2]d(ids: list[int]) -> None:
    assert steps1.step%[1]dx%[2]d(ids)[0] == "tag1"
`))
}
