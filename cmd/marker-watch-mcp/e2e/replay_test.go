package e2e

import (
	"fmt"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// A replay plays one spell of an agent's work on each side, in a copy of its own: a shell that runs everything, an
// expert's shell, and agents that have the server. A side plays alone, and asks at once after each edit, with no time
// to think in which a check could get ahead.
//
// The one pause is before the first edit, where an agent reads the code. The hook at the beginning has started every
// check by then, and the replay lets them end. That first check counts as waiting beside the shell that runs
// everything, which waits for one too. It does not beside the expert, who makes none.

type stepKind int

const (
	beginning stepKind = iota
	codeEdit
	typesEdit
	proseEdit
	stopping
)

// A spellStep is an edit, if it has a file, and the question after it.
type spellStep struct {
	name       string
	kind       stepKind
	module     int
	file, text string
	// blames is the module that a failure has to name. It is empty where the step passes.
	blames string
	// breaksImporter says that the module's own tests still pass.
	breaksImporter bool
}

// spell is an agent's work on one task. A mend leads to new files, not back to earlier ones; only the undo does that.
// Each edit changes its file's size. Python keeps its bytecode if the size and the whole second are the same, and no
// agent edits as fast as a replay.
func (c codebase) spell() []spellStep {
	const (
		core   = 3
		middle = 10
		outer  = 20 // imports middle
	)
	edit := func(name string, kind stepKind, module int, values moduleValues, blames string) spellStep {
		file, text := c.source(module, values)
		return spellStep{name: name, kind: kind, module: module, file: file, text: text, blames: blames}
	}
	idea := edit("break an importer", codeEdit, middle, moduleValues{limit: "1300", rate: 2, unit: "g"}, "m20")
	idea.breaksImporter = true
	return []spellStep{
		{name: "begin", kind: beginning},
		edit("edit an outer module", codeEdit, outer, withLimit("1100"), ""),
		edit("edit a core module", codeEdit, core, withLimit("1200"), ""),
		edit("break the types", typesEdit, middle, withLimit(`"130"`), "m10"),
		edit("mend the types", typesEdit, middle, withLimit("1300"), ""),
		edit("break a test", codeEdit, outer, moduleValues{limit: "14000", rate: 3, unit: "kg"}, "m20"),
		edit("mend the test", codeEdit, outer, withLimit("1400"), ""),
		{name: "check again", kind: codeEdit, module: outer},
		idea,
		edit("undo it", codeEdit, middle, withLimit("1300"), ""),
		{name: "edit the README", kind: proseEdit, file: "README.md", text: "# Shop\n\nLimits are higher.\n"},
		{name: "stop", kind: stopping},
	}
}

// isWrong reports whether a side missed what the step broke, or failed a step that broke nothing.
// A failure is worth nothing unless it says where the fault is.
func (s spellStep) isWrong(found finding) bool {
	if s.blames == "" {
		return found.verdict != "passed" && found.verdict != ""
	}
	return found.verdict != "failed" || !strings.Contains(found.read, s.blames)
}

// A cost is what an agent pays for one step, or for several.
type cost struct {
	wait  time.Duration
	bytes int
	wrong int
}

func (c cost) String() string {
	return fmt.Sprintf("%d\t%d%s", c.wait.Milliseconds(), c.bytes, strings.Repeat(" wrong", c.wrong))
}

// A score is what a spell cost one side.
type score struct {
	side  string
	steps []cost
	total cost
	// firstCheck is how long the checks that the first hook started went on after it.
	firstCheck time.Duration
}

// A side is one way to learn whether a copy of the project passes.
type side struct {
	name string
	copy *project
	play func(spellStep) finding
	// runsOwnTestsOnly excuses a broken importer that was missed. It still counts as wrong.
	runsOwnTestsOnly bool
	hasServer        bool
}

func (s side) playSpell(steps []spellStep) score {
	result := score{side: s.name}
	for _, step := range steps {
		if step.file != "" {
			s.copy.write(step.file, step.text)
		}
		var found finding
		paid := cost{wait: timed(func() { found = s.play(step) })}
		paid.bytes = len(found.read)
		paid.wrong = count(step.isWrong(found))
		mayMiss := step.breaksImporter && s.runsOwnTestsOnly
		if paid.wrong > 0 && !mayMiss {
			s.copy.Errorf("%s, %s: the verdict %q is wrong:\n%s", s.name, step.name, found.verdict, found.read)
		}
		if step.kind == beginning && s.hasServer {
			result.firstCheck = timed(s.awaitFirstCheck)
		}
		result.steps = append(result.steps, paid)
		result.total.wait += paid.wait
		result.total.bytes += paid.bytes
		result.total.wrong += paid.wrong
	}
	return result
}

// awaitFirstCheck joins the runs as another asker, since polling would slow them.
func (s side) awaitFirstCheck() {
	printed, passed := s.copy.runUnhurried("marker-watch-mcp check")
	if !passed {
		s.copy.Fatal(printed)
	}
}

// A servedSide is an agent with the server. setUp holds names and contents of files in turn.
type servedSide struct {
	name             string
	habit            habit
	runsOwnTestsOnly bool
	setUp            []string
}

func (s servedSide) playSpell(b *testing.B, c codebase) score {
	p := c.checkout(b, s.setUp...)
	defer p.run("stop")
	served := &servedAgent{session: p.session("replay"), habit: s.habit}
	playing := side{name: s.name, copy: p, play: served.play, runsOwnTestsOnly: s.runsOwnTestsOnly, hasServer: true}
	result := playing.playSpell(c.spell())
	served.logToolList(b)
	return result
}

// benchmarkReplay plays each side once for a turn. Use -v to see the tables.
func benchmarkReplay(b *testing.B, c codebase, further ...servedSide) {
	served := append([]servedSide{
		{name: "tests", habit: c.namesTests, runsOwnTestsOnly: true},
		{name: "quick", habit: asksQuick},
	}, further...)
	inOwnShell := func(name string, lineFor func(spellStep) string, runsOwnTestsOnly bool) score {
		p := c.checkout(b)
		playing := side{name: name, copy: p, play: inShell(p, lineFor), runsOwnTestsOnly: runsOwnTestsOnly}
		return playing.playSpell(c.spell())
	}
	for b.Loop() {
		shell := inOwnShell("everything", c.everythingLine, false)
		expert := inOwnShell("expert", c.expertLine, true)
		var ours []score
		for _, s := range served {
			ours = append(ours, s.playSpell(b, c))
		}
		all := append([]score{shell, expert}, ours...)
		b.Logf("\n%s\n%s", stepsTable(c.spell(), all), ratiosTable(shell, expert, ours))
	}
	b.ReportMetric(0, "ns/op")
}

func aligned(rows []string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	must(fmt.Fprintln(table, strings.Join(rows, "\n")))
	_ = table.Flush() // a Builder takes every write
	return text.String()
}

func stepsTable(steps []spellStep, scores []score) string {
	row := func(name string, cell func(score) string) string {
		for _, s := range scores {
			name += "\t" + cell(s)
		}
		return name
	}
	rows := []string{row("step", func(s score) string { return s.side + " ms\tbytes" })}
	for i, step := range steps {
		rows = append(rows, row(step.name, func(s score) string { return s.steps[i].String() }))
	}
	return aligned(append(rows, row("total", func(s score) string { return s.total.String() })))
}

func ratiosTable(shell, expert score, ours []score) string {
	rows := []string{"side\tfirst check ms\twait/everything\twait/expert\tthe same with the first check\t" +
		"bytes/everything\tbytes/expert\twrong"}
	for _, s := range ours {
		withFirst := (s.total.wait + s.firstCheck).Seconds()
		bytes := float64(s.total.bytes)
		rows = append(rows, fmt.Sprintf("%s\t%d\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f\t%d", s.side, s.firstCheck.Milliseconds(),
			withFirst/shell.total.wait.Seconds(),
			s.total.wait.Seconds()/expert.total.wait.Seconds(),
			withFirst/expert.total.wait.Seconds(),
			bytes/float64(shell.total.bytes),
			bytes/float64(expert.total.bytes),
			s.total.wrong))
	}
	return aligned(rows)
}

func BenchmarkReplayTypeScript(b *testing.B) {
	need(b, "npm", "tsc", "vitest")
	const watchers = "[checks.types]\nwatch = 'npx tsc --watch'\neager = true\n" +
		"[checks.test]\nwatch = 'npx vitest --watch'\n"
	benchmarkReplay(b, typeScriptCodebase,
		servedSide{name: "watchers", habit: asksQuick, setUp: []string{projectFile, watchers}})
}

func BenchmarkReplayGo(b *testing.B) { benchmarkReplay(b, goCodebase) }

func BenchmarkReplayPython(b *testing.B) { benchmarkReplay(b, pythonCodebase) }
