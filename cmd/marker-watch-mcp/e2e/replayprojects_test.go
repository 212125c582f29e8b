package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A codebase generates the project that a replay works on. Module n imports module n/2, so that an edit to a low
// number reaches many others. No test depends on a module's limit, and one test fails unless its rate is 2.
type codebase struct {
	// command is what an agent would type to check the project.
	command  string
	modules  int
	scaffold func(p *project)
	// source returns the file that a replay edits.
	source func(n int, limit string, rate int) (name, text string)
	// rest writes a module's tests, and its other files.
	rest func(p *project, n int)
}

// checkout returns a committed copy, in which the command has been run once to fill the tools' own caches.
func (c codebase) checkout(b *testing.B, files ...string) *project {
	p := sharedProject(b, append([]string{"README.md", "# Shop\n"}, files...)...)
	c.scaffold(p)
	for n := range c.modules {
		p.write(c.source(n, "100", 2))
		c.rest(p, n)
	}
	p.sh("git init -q; git config gc.auto 0;" + commitAll)
	if printed, passed := c.runIn(p); !passed {
		b.Fatal(printed)
	}
	return p
}

// runIn runs the command with no time limit, since a first run on a busy machine can outlast patience.
func (c codebase) runIn(p *project) (printed string, passed bool) {
	output, err := p.command("sh", "-c", c.command).CombinedOutput()
	return string(output), err == nil
}

// numbered repeats a format whose verbs are all %[1]d.
func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// typeScriptCodebase has 300 modules of 20,000 lines in all, and 330 tests in 30 files.
var typeScriptCodebase = codebase{
	command: "npm run typecheck && npm test", modules: 300,
	scaffold: scaffoldTypeScript, source: typeScriptSource, rest: writeTypeScriptTests,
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

func typeScriptSource(n int, limit string, rate int) (name, text string) {
	text = fmt.Sprintf("import { step0 as before } from \"./m%d\";\n", n/2)
	if n == 0 {
		text = "const before = (_: Item[]): string[] => [];\n"
	}
	text += fmt.Sprintf(`export interface Item { id: number; tags: string[] }
const limit: number = %s;
export function price(count: number): number {
  return count * %d;
}
`, limit, rate)
	return fmt.Sprintf("src/m%d.ts", n), text + numbered(20, `export function step%[1]d(items: Item[]): string[] {
  return items.filter((item) => item.id < limit + %[1]d).flatMap((item) => item.tags).concat(before(items));
}
`)
}

func writeTypeScriptTests(p *project, n int) {
	if n%10 != 0 {
		return
	}
	p.write(fmt.Sprintf("src/m%d.test.ts", n), fmt.Sprintf(`import { expect, test } from "vitest";
import * as m from "./m%d";
test("price", () => {
  expect(m.price(5)).toBe(10);
});
`, n)+numbered(10, `test("step%[1]d", () => {
  expect(m.step%[1]d([{ id: 1, tags: ["a"] }])).toContain("a");
});
`))
}

// goCodebase has 31 packages of 22,000 lines in all, and 620 tests.
var goCodebase = codebase{
	command: "go build ./... && go vet ./... && go test ./...", modules: 31,
	scaffold: func(p *project) { p.write("go.mod", "module shop\n\ngo 1.22\n") },
	source:   goSource, rest: writeGoPackage,
}

func goSource(n int, limit string, rate int) (name, text string) {
	imports, before := fmt.Sprintf("import \"shop/m%d\"\n", n/2), fmt.Sprintf("m%d.Step0x0(ids)", n/2)
	if n == 0 {
		imports, before = "", "nil"
	}
	return fmt.Sprintf("m%d/m%[1]d.go", n), fmt.Sprintf(`package m%d

%s
var limit int = %s

func Price(count int) int { return count * %d }

func before(ids []int) []string { return %s }
`, n, imports, limit, rate, before)
}

func writeGoPackage(p *project, n int) {
	for file := range 4 {
		functions := strings.ReplaceAll(numbered(19, `
func StepFILEx%[1]d(ids []int) (tags []string) {
	for _, id := range ids {
		if id < limit+%[1]d {
			tags = append(tags, fmt.Sprint("tag", id))
		}
	}
	return append(tags, before(ids)...)
}
`), "FILE", fmt.Sprint(file))
		p.write(fmt.Sprintf("m%d/steps%d.go", n, file), fmt.Sprintf("package m%d\n\nimport \"fmt\"\n%s", n, functions))
	}
	p.write(fmt.Sprintf("m%d/m%[1]d_test.go", n), fmt.Sprintf(`package m%d

import "testing"

func TestPrice(t *testing.T) {
	if got := Price(5); got != 10 {
		t.Errorf("Price(5) = %%d, want 10", got)
	}
}
`, n)+numbered(19, `
func TestStep%[1]d(t *testing.T) {
	if got := Step1x%[1]d([]int{1}); got[0] != "tag1" {
		t.Errorf("got %%q", got)
	}
}
`))
}
