package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// editToVerdict breaks a file in a new way each turn. It times check_build in one copy
// of the project, and in another the command that an agent would run instead.
func editToVerdict(b *testing.B, create func() *project, edit func(*project, int), watcher string, cold ...string) {
	warm, other := create(), create()
	a := warm.connect(strings.Fields("-- " + watcher)...)
	a.verdict("passed")
	other.finish(other.command(cold[0], cold[1:]...)) // fills whatever cache the tool keeps
	var edits, ourBytes, coldBytes int
	compare(b, func() time.Duration {
		return timed(func() {
			edit(warm, edits)
			ourBytes = len(a.verdict("failed").text)
		})
	}, func() time.Duration {
		edits++
		return timed(func() {
			edit(other, edits)
			r := other.finish(other.command(cold[0], cold[1:]...))
			equal(b, "the cold run fails", r.code != 0, true)
			coldBytes = len(r.stdout) + len(r.stderr)
		})
	})
	b.ReportMetric(float64(ourBytes), "ours-B")
	b.ReportMetric(float64(coldBytes), "base-B")
}

func BenchmarkEditToVerdictTypeScript(b *testing.B) {
	need(b, "tsc")
	module := func(n int, limit string) string {
		text := fmt.Sprintf("import { step0 as before } from \"./m%d\";\nconst limit: number = %s;\n", n/2, limit)
		for i := range 20 {
			text += fmt.Sprintf("export function step%d(items: { id: number; tags: string[] }[]): string[] {\n"+
				"  return items.filter((item) => item.id < limit).flatMap((item) => item.tags).concat(before(items));\n}\n", i)
		}
		return text
	}
	editToVerdict(b, func() *project {
		p := newProject(b, "tsconfig.json", `{"compilerOptions":{"strict":true,"noEmit":true,"target":"ES2022","moduleResolution":"bundler","types":[],"skipLibCheck":true}}`)
		for n := range 300 {
			p.write(fmt.Sprintf("src/m%d.ts", n), module(n, "1"))
		}
		return p
	}, func(p *project, turn int) { p.write("src/m100.ts", module(100, fmt.Sprintf(`"%d"`, turn))) }, "tsc --watch", "tsc")
}

func BenchmarkEditToVerdictGo(b *testing.B) {
	need(b, "watchexec")
	source := func(offset int) string {
		return fmt.Sprintf("package p\n\nfunc Double(n int) int { return 2*n + %d*(n/39) }\n", offset)
	}
	editToVerdict(b, func() *project {
		p, tests := newProject(b, "go.mod", "module suite\n"), "package p\n\nimport \"testing\"\n"
		for i := range 40 {
			tests += fmt.Sprintf("\nfunc Test%d(t *testing.T) {\n\tif got := Double(%[1]d); got != 2*%[1]d {\n\t\tt.Errorf(\"got %%d\", got)\n\t}\n}\n", i)
		}
		for n := range 20 {
			p.write(fmt.Sprintf("p%d/p.go", n), source(0))
			p.write(fmt.Sprintf("p%d/p_test.go", n), tests)
		}
		return p
	}, func(p *project, turn int) { p.write("p7/p.go", source(turn)) }, "watchexec --on-busy-update=queue -- go test ./...", "go", "test", "./...")
}
