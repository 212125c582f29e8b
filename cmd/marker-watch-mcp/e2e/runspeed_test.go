package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// largeProject is a committed checkout of files of 4 KB.
func largeProject(b *testing.B, files int) *project {
	p := sharedProject(b, ".gitignore", "*.gen\ndist/\n", "dist/out.js", "")
	for i := range files {
		p.write(fmt.Sprintf("src/%d/%d/file%d.ts", i/400, i/20, i), fmt.Sprintf("%-4095d\n", i))
	}
	// The pause keeps git from distrusting file times that are as new as its index.
	p.sh("git init -q; sleep 1.1; git config gc.auto 0;" + commitAll)
	return p
}

func (p *project) gitStatus() time.Duration {
	return timed(func() { p.finish(p.command("git", "status", "--porcelain")) })
}

func BenchmarkRuns(b *testing.B) {
	const check = "sleep 1"
	for _, files := range []int{3000, 30_000} {
		p := largeProject(b, files)
		plain := func() time.Duration { return timed(func() { p.sh(check) }) }
		passes := func(w *wire) time.Duration {
			return timed(func() { equal(b, "verdict", w.call("check_build").Verdict, "passed") })
		}
		b.Run(fmt.Sprint(files, "/FirstAnswer"), func(b *testing.B) {
			compare(b, func() time.Duration {
				return timed(func() {
					w := p.dial("--run", check)
					passes(w)
					_ = w.in.Close()
				})
			}, plain)
		})
		w, edits := p.dial("--run", check), 0
		passes(w)
		b.Run(fmt.Sprint(files, "/AfterAnEdit"), func(b *testing.B) {
			compare(b, func() time.Duration {
				edits++
				p.write("src/0/0/file0.ts", strings.Repeat("x", edits))
				return passes(w)
			}, plain)
		})
		b.Run(fmt.Sprint(files, "/RememberedAgainstGitStatus"), func(b *testing.B) {
			compare(b, func() time.Duration { return passes(w) }, p.gitStatus)
		})
		b.Run(fmt.Sprint(files, "/ListingAgainstGitStatus"), func(b *testing.B) {
			p.write("package.json", `{"scripts":{"test":"vitest run","lint":"eslint ."}}`)
			compare(b, func() time.Duration { return timed(func() { p.run("checks") }) }, p.gitStatus)
		})
	}
}

func BenchmarkPackages(b *testing.B) {
	const check = "sleep 1"
	p := largeProject(b, 30_000)
	p.write(".gitignore", "dist/\nnode_modules\n")
	for i := range 22_500 {
		p.write(fmt.Sprintf("node_modules/package%d/file%d.js", i/9, i), "")
	}
	w := p.dial("--run", check)
	passes := func() time.Duration {
		return timed(func() { equal(b, "verdict", w.call("check_build").Verdict, "passed") })
	}
	passes()
	edits := 0
	b.Run("AfterAnEdit", func(b *testing.B) {
		compare(b, func() time.Duration {
			edits++
			p.write("src/0/0/file0.ts", strings.Repeat("x", edits))
			return passes()
		}, func() time.Duration { return timed(func() { p.sh(check) }) })
	})
	b.Run("RememberedAgainstGitStatusAndFind", func(b *testing.B) {
		compare(b, passes, func() time.Duration {
			return p.gitStatus() + timed(func() { p.sh("find node_modules -cnewer .gitignore -name none") })
		})
	})
}
