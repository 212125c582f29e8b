package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// A liveWatcher is a real tool on a project of three modules, each of which can be broken.
type liveWatcher struct {
	name, preset string
	start        func(testing.TB) (*project, *agent)
	file         string
	// source has the edit's number, so that each edit is a change, and then what works or does not.
	source, good, bad string
}

const liveModules = 3

func (l liveWatcher) edit(p *project, module, number int, broken bool) {
	value := l.good
	if broken {
		value = l.bad
	}
	p.write(fmt.Sprintf(l.file, module), fmt.Sprintf(l.source, number, value, module))
}

const (
	moduleTests = "for (const n of [0, 1, 2]) test('module ' + n, async () => expect(%s).toBe(1));\n"
	cMakefile   = "watch:\n\tls *.c | entr marker-watch-mcp mark -- sh check.sh\n"
	// The pause after reading makes edits land in a run that has missed them.
	cCheck = "gcc -fsyntax-only m0.c m1.c m2.c; code=$?; sleep 0.15; exit $code\n"
)

func liveWatchers() []liveWatcher {
	c := liveWatcher{file: "m%d.c", source: "// %d\nint m%[3]d = %[2]s;\n", good: "1", bad: "missing"}
	all := []liveWatcher{
		{name: "tsc", preset: "tsc", file: "src/m%d.ts", source: "// %d\nexport const m%[3]d: number = %[2]s;\n", good: "1", bad: `"text"`},
		{name: "jest", preset: "jest", file: "m%d.js", source: "// %d\nexports.value = %s; // %d\n", good: "1", bad: "2"},
		{name: "vitest", preset: "vitest", file: "m%d.js", source: "// %d\nexport const value = %s; // %d\n", good: "1", bad: "2"},
		c, c,
	}
	all[3].name, all[3].preset, all[4].name, all[4].preset = "watchexec", "watchexec", "entr", "markers"
	for i, l := range all {
		all[i].start = func(t testing.TB) (*project, *agent) {
			need(t, l.name)
			p, command := newProject(t), ""
			switch l.name {
			case "tsc":
				p, command = fromExample(t, "tsc"), "npm run dev"
			case "jest":
				p.write("package.json", `{"jest":{"transform":{}}}`)
				p.write("all.test.js", fmt.Sprintf(moduleTests, "require('./m' + n).value"))
				command = "jest --watchAll --no-watchman --cacheDirectory " + p.outside
			case "vitest":
				p.linkNodeModules().write("package.json", `{"type":"module"}`)
				p.write("all.test.js", "import {test, expect} from 'vitest';\nimport * as m0 from './m0.js';\nimport * as m1 from './m1.js';\nimport * as m2 from './m2.js';\n"+
					fmt.Sprintf(moduleTests, "[m0, m1, m2][n].value"))
				command = "vitest --no-cache"
			case "watchexec":
				p.write("check.sh", cCheck)
				command = "watchexec -- sh check.sh"
			case "entr":
				p.write("check.sh", cCheck)
				p.write("Makefile", cMakefile)
				command = "make watch"
			}
			for module := range liveModules {
				l.edit(p, module, 0, false)
			}
			return p, p.with("CI=true").connect(strings.Fields("-- " + command)...)
		}
	}
	return all
}

type burstCounts struct{ wrong, stale, assumed int }

// bursts makes runs of edits whose last one flips the result, and checks after each.
func (l liveWatcher) bursts(p *project, a *agent, count int) (counts burstCounts) {
	random := rand.New(rand.NewPCG(1, 2))
	pause := func() { <-time.After(time.Duration(random.IntN(4)*random.IntN(130)) * time.Millisecond) }
	brokenModule, edits := -1, 100
	for range count {
		for range 1 + random.IntN(3) {
			module := random.IntN(liveModules)
			edits++
			l.edit(p, module, edits, module == brokenModule)
			pause()
		}
		want := "passed"
		if edits++; brokenModule < 0 {
			brokenModule, want = random.IntN(liveModules), "failed"
			l.edit(p, brokenModule, edits, true)
		} else {
			l.edit(p, brokenModule, edits, false)
			brokenModule = -1
		}
		if random.IntN(3) == 0 {
			pause()
		}
		switch r := a.call("check_build", `"timeoutMs":80000`); {
		case r.Verdict == "stale":
			counts.stale++
		case r.Verdict != want:
			counts.wrong++
			p.Errorf("want %s, got %s", want, r.text)
		case r.Freshness == "assumed":
			counts.assumed++
		}
	}
	return counts
}

func TestRealWatchers(t *testing.T) {
	for _, l := range liveWatchers() {
		t.Run(l.name, func(t *testing.T) {
			p, a := l.start(t)
			equal(t, "first build", a.build(1).Outcome, "success")
			equal(t, "preset", a.call("get_build_status", "").Preset, l.preset)
			version := a.verdict("passed").Version
			// Some tools print their last line before they listen again, so save until one is heard.
			for edit := 1; a.call("get_build", "").Outcome != "failure"; edit++ {
				l.edit(p, 1, edit, true)
				if r := must(a.try(t.Context(), request("await_build", `"afterVersion":%d,"timeoutMs":10000`, version))); !r.isError {
					version = r.Version
				} else if edit == 8 {
					t.Fatal(r.text)
				}
			}
			r := a.verdict("failed")
			if len(r.Diagnostics) != 1 || !strings.Contains(r.Diagnostics[0].File+r.Diagnostics[0].Test, "1") || r.Diagnostics[0].Line == 0 {
				t.Errorf("diagnostics: %s", r.text)
			}
			l.edit(p, 1, 99, false)
			// How long watchexec stays deaf after a build depends on the machine's load, and past our guess it is stale.
			if stale := l.bursts(p, a, 6).stale; stale > count(l.name == "watchexec") {
				t.Errorf("%d stale answers", stale)
			}
		})
	}
}

// Each operation is one burst: run it with -benchtime 200x.
func BenchmarkEditBursts(b *testing.B) {
	for _, l := range liveWatchers() {
		b.Run(l.name, func(b *testing.B) {
			p, a := l.start(b)
			a.verdict("passed")
			counts := l.bursts(p, a, b.N)
			b.ReportMetric(float64(counts.wrong), "wrong")
			b.ReportMetric(float64(counts.stale), "stale")
			b.ReportMetric(float64(counts.assumed), "assumed")
		})
	}
}

func TestExamples(t *testing.T) {
	for _, c := range [][5]string{
		{"make-watch", "watch", "make", "greet.go", "+ name"},
		{"file-watcher", "watch", "watchexec", "sum.go", "+= number"},
		{"file-watcher", "watch-entr", "entr", "sum.go", "+= number"},
	} {
		t.Run(c[2], func(t *testing.T) {
			need(t, c[2])
			p := fromExample(t, c[0])
			a := p.connect("--trigger-window", "10", "--", "make", c[1])
			a.verdict("passed")
			p.replace(c[3], c[4], c[4]+"Typo")
			contains(t, a.verdict("failed").text, c[3], "Typo")
			p.replace(c[3], "Typo", "")
			if r := a.verdict("passed"); r.FixedCount == 0 {
				t.Error(r.text)
			}
			a.fault("INVALID_ARGUMENT", "run_target", `"target":%q`, c[1])
		})
	}
}

func TestTwoFailuresInALongTestLogAreASmallReply(t *testing.T) {
	p := newProject(t, "go.mod", "module long\n", "long_test.go", `package long

import "testing"

func TestMany(t *testing.T) {
	for i := range [1700]int{} {
		t.Run("case", func(t *testing.T) {
			if i == 7 || i == 900 {
				t.Fatalf("got %d, want 0", i)
			}
			t.Log("fine")
		})
	}
}
`)
	a := p.connect("--", "sh", "-c", "marker-watch-mcp mark -- go test -v; cat")
	r := a.verdict("failed")
	if lines := a.call("get_output", "").TotalLines; len(r.Diagnostics) != 2 || len(r.text) > 1000 || lines < 5000 {
		t.Errorf("%d lines gave %d bytes: %s", lines, len(r.text), r.text)
	}
	t.Logf("%d bytes", len(r.text))
}
