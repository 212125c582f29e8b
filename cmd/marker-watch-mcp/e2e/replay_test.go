package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// A spellStep is an edit, if any, and the question after it.
type spellStep struct {
	name string
	edit func(*project)
	// blames is the module whose file a failure has to name. It is empty where the step passes.
	blames string
	isStop bool
}

// spell is an agent's work on one task. A mend leads to new files, not back to earlier ones; only the undo does that.
func (c codebase) spell() []spellStep {
	set := func(n int, limit string, rate int) func(*project) {
		return func(p *project) { p.write(c.source(n, limit, rate)) }
	}
	const core, middle, outer = 3, 10, 20
	return []spellStep{
		{name: "first check"},
		{name: "edit an outer module", edit: set(outer, "110", 2)},
		{name: "edit a core module", edit: set(core, "120", 2)},
		{name: "break the types", edit: set(middle, `"130"`, 2), blames: fmt.Sprint("m", middle)},
		{name: "mend the types", edit: set(middle, "130", 2)},
		{name: "break a test", edit: set(outer, "140", 3), blames: fmt.Sprint("m", outer)},
		{name: "mend the test", edit: set(outer, "140", 2)},
		{name: "check again"},
		{name: "try an idea", edit: set(middle, "150", 2)},
		{name: "undo it", edit: set(middle, "130", 2)},
		{name: "edit the README", edit: func(p *project) { p.write("README.md", "# Shop\n\nLimits are higher.\n") }},
		{name: "stop hook", isStop: true},
	}
}

// A cost is what an agent pays for an answer.
type cost struct {
	wait  time.Duration
	bytes int
}

func (c cost) plus(other cost) cost { return cost{c.wait + other.wait, c.bytes + other.bytes} }

// A score sets the server's answers beside the shell's, for one step or for several.
type score struct {
	ours, shell cost
	wrong       int
}

func (s score) plus(other score) score {
	return score{s.ours.plus(other.ours), s.shell.plus(other.shell), s.wrong + other.wrong}
}

func (s score) waitRatio() float64 { return s.ours.wait.Seconds() / s.shell.wait.Seconds() }

func (s score) bytesRatio() float64 { return float64(s.ours.bytes) / float64(s.shell.bytes) }

func (s score) row(name, note string) string {
	return fmt.Sprintf("%s\t%d\t%d\t%.2f\t%d\t%d\t%.2f\t%s\n", name, s.ours.wait.Milliseconds(),
		s.shell.wait.Milliseconds(), s.waitRatio(), s.ours.bytes, s.shell.bytes, s.bytesRatio(), note)
}

// A replay plays the spell in two copies of a project: one with the server, and one with a shell.
type replay struct {
	*testing.B
	codebase
	served, plain *project
	agent         *agent
}

// askServer starts the server at the first question, so that its start is a part of the wait.
func (r *replay) askServer(step spellStep) (verdict, read, note string) {
	if step.isStop {
		said := r.served.hook("Stop")
		if read = said.stdout + said.stderr; said.code == 2 {
			return "failed", read, ""
		} else if said != (ran{}) {
			return "unknown", read, ""
		}
		return "passed", read, ""
	}
	if r.agent == nil {
		r.agent = r.served.connect("--share")
	}
	for {
		answer := r.agent.call("check_build", "")
		if read += answer.text; answer.Verdict != "pending" {
			return answer.Verdict, read, answer.rows()
		}
	}
}

// play asks at once after the edit, with no time to think in which a watcher could get ahead.
func (r *replay) play(step spellStep) (s score, note string) {
	editAndTime := func(p *project, ask func()) time.Duration {
		if step.edit != nil {
			step.edit(p)
		}
		return timed(ask)
	}
	var printed, verdict, read string
	var passed bool
	s.shell.wait = editAndTime(r.plain, func() { printed, passed = r.runIn(r.plain) })
	s.ours.wait = editAndTime(r.served, func() { verdict, read, note = r.askServer(step) })
	s.shell.bytes, s.ours.bytes = len(printed), len(read)
	if passed != (step.blames == "") {
		r.Fatalf("%s does not do what it says:\n%s", step.name, printed)
	}
	if passed && verdict != "passed" || !passed && verdict != "failed" {
		s.wrong++
		r.Errorf("%s: the verdict is wrong: %s", step.name, read)
	}
	// A short reply is worth nothing unless it says where the fault is.
	contains(r, read, step.blames)
	// Runs that go on after an early failure must not slow the shell's next turn.
	eventually(r, "the runs end", func() bool {
		checks := r.agent.call("get_build_status", "").Checks
		return !slices.ContainsFunc(checks, func(check reply) bool { return check.State == "running" })
	})
	return s, note
}

// benchmarkReplay gives the server's copy the files, as its set-up. Use -v to see the whole table.
func benchmarkReplay(b *testing.B, c codebase, files ...string) {
	var total score
	for b.Loop() {
		r := &replay{B: b, codebase: c, served: c.checkout(b, files...), plain: c.checkout(b)}
		var spell score
		var text strings.Builder
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprint(table, "step\tours-ms\tshell-ms\tratio\tours-B\tshell-B\tratio\tchecks\n")
		for _, step := range c.spell() {
			s, note := r.play(step)
			spell = spell.plus(s)
			fmt.Fprint(table, s.row(step.name, note))
		}
		fmt.Fprint(table, spell.row("total", ""))
		r.served.ok(table.Flush())
		tools := must(json.Marshal(must(r.agent.ListTools(b.Context(), nil)).Tools))
		b.Logf("against %s\n%sThe list of tools, not counted, is %d bytes.", c.command, &text, len(tools))
		r.served.run("stop")
		total = total.plus(spell)
	}
	spells := float64(b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.ours.wait.Seconds()/spells, "ours-s")
	b.ReportMetric(total.shell.wait.Seconds()/spells, "shell-s")
	b.ReportMetric(total.waitRatio(), "wait-ratio")
	b.ReportMetric(float64(total.ours.bytes)/spells, "ours-B")
	b.ReportMetric(float64(total.shell.bytes)/spells, "shell-B")
	b.ReportMetric(total.bytesRatio(), "bytes-ratio")
	b.ReportMetric(float64(total.wrong), "wrong")
}

func BenchmarkReplayTypeScript(b *testing.B) {
	need(b, "npm", "tsc", "vitest")
	b.Run("NoSetUp", func(b *testing.B) { benchmarkReplay(b, typeScriptCodebase) })
	b.Run("TestWatcher", func(b *testing.B) {
		benchmarkReplay(b, typeScriptCodebase, ".marker-watch.toml",
			"[checks.types]\nwatch = 'npx tsc --watch'\n[checks.test]\nwatch = 'npx vitest --watch'\n")
	})
}

func BenchmarkReplayGo(b *testing.B) { benchmarkReplay(b, goCodebase) }
