package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/follow"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// A walk goes through a trace, judges each step by itself, and adds up what that shows.
type walk struct {
	origin Origin
	result *Judgement
	// causes holds each cause for which the entry cannot be taken.
	causes []shell.Cause
	// verdicts counts the calls whose exit code matters: those that check, a C compiler aside.
	verdicts int
	// compiled holds the paths of the programs that the entry has built so far.
	compiled []string
	// unfollowed is set inside a loop, a condition or a pipe.
	unfollowed shell.Cause
	// measures is set once the entry has measured coverage.
	measures bool
}

// Entry judges the steps of an entry.
func Entry(project *tree.Project, trace follow.Trace, origin Origin) *Judgement {
	w := &walk{origin: origin, result: &Judgement{
		Spelling: trace.Spelling, project: project, Mended: trace.IsRespelt, Env: slices.Clip(trace.Env),
		Calls: trace.Wrappers, Programs: trace.Programs, StandIn: trace.StandIn,
	}}
	w.all(trace.Steps)
	w.result.Refusal = w.causeSince(0)
	return w.result
}

func (w *walk) all(steps []follow.Step) {
	for _, one := range steps {
		w.one(one)
	}
}

func (w *walk) one(s follow.Step) {
	result := w.result
	switch s.Kind {
	case follow.Command:
		w.command(s)
	case follow.Runner:
		w.runner(s)
	case follow.Write:
		w.judge(func(j *judging) { j.writes(s.Call, s.Path) })
	case follow.Redirect:
		w.judge(func(j *judging) { j.replaces(s.Call, s.Path) })
	case follow.Gap:
		w.refuseFor(s.Cause)
		result.NeedsService = result.NeedsService || s.Cause == shell.NeedsService
	case follow.Missing:
		result.Missing = cmp.Or(result.Missing, s.Cause.Text)
	case follow.Unheeded, follow.Ignored:
		w.unheeded(s)
	case follow.Target:
		// A compiler's product exists only if it passed. Any other check must run every time.
		if w.checksIn(s.Inner) && w.mayBeUpToDate(s) {
			w.refuseFor(shell.Causef("make may find %s up to date", s.Path))
		}
	case follow.Unfollowed:
		outer := w.unfollowed
		w.unfollowed = s.Cause
		w.refuseFor(s.Cause)
		w.all(s.Inner)
		w.unfollowed = outer
	case follow.Needed:
		before := len(result.Works)
		w.all(s.Inner)
		result.Builds = result.Builds || len(result.Works) > before
		result.Works = result.Works[:min(before, len(result.Works))]
	}
}

// unheeded judges steps whose failure does not fail the entry. Where CI means it so, they are no checks.
func (w *walk) unheeded(s follow.Step) {
	result := w.result
	steps := len(result.Steps)
	works := len(result.Works)
	if w.checksIn(s.Inner) {
		w.refuseFor(s.Cause)
	}
	if s.Kind != follow.Ignored || !w.origin.InCI {
		return
	}
	result.Works = result.Works[:min(works, len(result.Works))]
	for i := steps; i < len(result.Steps); i++ {
		result.Steps[i].IsAdvice = !result.Steps[i].NeedsNoMention()
	}
}

func (w *walk) newJudging() *judging {
	return &judging{Project: w.result.project, Spelling: w.result.Spelling, Origin: w.origin}
}

// judge has a function look at one step, and takes over what it finds.
func (w *walk) judge(look func(j *judging)) {
	j := w.newJudging()
	look(j)
	w.takeOver(j)
}

func (w *walk) takeOver(j *judging) {
	result := w.result
	w.causes = append(w.causes, j.causes...)
	w.compiled = append(w.compiled, j.compiled...)
	result.Mended = result.Mended || j.mended
	result.Builds = result.Builds || j.builds
	result.NeedsService = result.NeedsService || j.usesBrowser
	result.Missing = cmp.Or(result.Missing, j.missing)
	result.Env = list.Union(result.Env, j.env)
}

func (w *walk) refuseFor(why shell.Cause) { w.causes = append(w.causes, why) }

// causeSince returns the first cause after so many, if there is one.
func (w *walk) causeSince(count int) shell.Cause {
	if len(w.causes) == count {
		return shell.Cause{}
	}
	return w.causes[count]
}

// checksIn judges some steps, and reports whether the exit code of one of them matters.
func (w *walk) checksIn(steps []follow.Step) bool {
	before := w.verdicts
	w.all(steps)
	return w.verdicts > before
}

func (w *walk) mayBeUpToDate(target follow.Step) bool {
	path := shell.Resolve(target.Call.Dir, target.Path)
	return w.result.project.Exists(path) || slices.Contains(w.compiled, path) || strings.Contains(target.Path, ".")
}

// runner names a call by its own words, if it is refused and no step inside it says why.
func (w *walk) runner(s follow.Step) {
	causes := len(w.causes)
	steps := len(w.result.Steps)
	w.all(s.Inner)
	if len(w.causes) == causes || len(w.result.Steps) > steps {
		return
	}
	c := s.Call
	// What is generated and then compared is checked.
	isCompared := (c.FailsOnChange || c.FailsOnOutput) && c.Args[0] == "go" && list.HasAny(c.Args, "generate fmt fix")
	needsNoName := argv.IsQuiet(c.Args) && !isCompared
	w.record(Step{Work: Work{Call: c}, Written: c.Args, Cause: w.causeSince(causes), IsQuiet: needsNoName})
}

func (w *walk) record(s Step) { w.result.Steps = append(w.result.Steps, s) }

func (w *walk) command(s follow.Step) {
	c := s.Call
	known := toolOf(s)
	switch {
	case slices.Contains(w.compiled, shell.Resolve(c.Dir, c.Args[0])):
		w.compiledProgram(c)
	case s.BuiltIn == "coverage report":
		w.coverageReport(c)
	case known == nil:
		w.refuseFor(shell.NotKnown)
	case known.changesFiles != nil:
		w.judge(func(j *judging) { known.changesFiles(j, c) })
	case known.measures:
		w.measures = true
		w.result.Calls++
		w.judge(func(j *judging) {
			j.judgeOutputs(&Work{Call: c, Tool: known})
			j.require(j.Locate(known.ecosystem, c).Missing)
		})
	default:
		w.judgeCall(known, c)
	}
}

// A judgedCall is what was found about a call of a tool.
type judgedCall struct {
	work                    Work
	found                   *judging
	isQuiet, losesThreshold bool
}

// judgeOnce judges a call once in a search, since many entries of a workspace come down to the same ones.
func (w *walk) judgeOnce(known *Tool, c shell.Call) *judgedCall {
	key := fmt.Sprintf("%t %t %s", w.origin.IsUsual, w.origin.InCI, c.Key())
	return tree.Remember(w.result.project, key, func() *judgedCall {
		call := &judgedCall{work: newWork(known, c), found: w.newJudging(), isQuiet: argv.IsQuiet(c.Args)}
		call.found.judgeWork(&call.work)
		call.work.Env = slices.DeleteFunc(slices.Clone(call.work.Env), func(variable string) bool {
			return slices.Contains(c.Incidental, variable)
		})
		call.losesThreshold = call.found.losesThreshold(c, &call.work)
		return call
	})
}

// judgeCall records a call of a tool as a step, and as a work if it checks and can be run.
func (w *walk) judgeCall(known *Tool, c shell.Call) {
	if w.origin.enforcesNothing(known, c) {
		w.refuseFor(shell.Causef("it enforces nothing"))
		w.record(Step{Work: newWork(known, c), Written: c.Args, IsQuiet: true, IsAdvice: w.origin.InCI})
		return
	}
	causes := len(w.causes)
	call := w.judgeOnce(known, c)
	judged := call.work
	w.takeOver(call.found)
	w.result.Calls++
	if judged.Kind != "" && !known.lastResort {
		w.verdicts++
	}
	why := w.causeSince(causes)
	switch {
	case w.result.NeedsService:
		why = shell.NeedsService
	case w.unfollowed.Text != "":
		why = w.unfollowed
	}
	w.record(Step{Work: judged, Written: c.Args, Cause: why, IsQuiet: call.isQuiet})
	if judged.Kind != "" && why.Text == "" {
		w.result.Works = append(w.result.Works, judged)
	}
	if call.losesThreshold && why.Text == "" {
		w.record(Step{Work: Work{Call: c}, Written: c.Args, Cause: unmeasured, IsThreshold: true})
	}
}

// compiledProgram takes a program that the entry has just built as its tests, if it is named so.
func (w *walk) compiledProgram(c shell.Call) {
	isTest := list.Mentions(strings.ToLower(c.Args[0]), "test check spec")
	if !isTest || list.HasAny(list.WordsOf(c.Args[0]), list.OtherWords) {
		w.refuseFor(shell.Causef("%s is not named as a test", c.Args[0]))
		return
	}
	// What was compiled on the way is a step towards the tests, and no check of its own.
	isCompiler := func(done Work) bool { return done.Tool.lastResort && done.Kind == Types }
	program := &Tool{same: "ctest", lastResort: true, ecosystem: tree.CMake}
	tests := Work{Call: c, Tool: program, Kind: Test, covers: []string{c.Dir}}
	w.verdicts++
	w.record(Step{Work: tests, Written: c.Args})
	w.result.Works = append(slices.DeleteFunc(w.result.Works, isCompiler), tests)
}

// coverageReport names a threshold that would be judged on the data of another command.
func (w *walk) coverageReport(c shell.Call) {
	if hasCoverageThreshold(w.result.project, c) && w.origin.InCI && (!w.measures || w.result.Mended) {
		why := shell.Cause{Text: "it judges the coverage that another step measures"}
		w.refuseFor(why)
		w.record(Step{Work: Work{Call: c}, Written: c.Args, Cause: why, IsThreshold: true})
	}
}
