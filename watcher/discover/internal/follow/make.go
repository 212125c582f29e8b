package follow

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/makefile"
)

func followMake(f *follower, c shell.Call) {
	f.require(f.NotOnPath(c.Args[0]))
	f.onlyFlags("make", c.Args, "-C -s --silent --no-print-directory -j -k -B")
	c.Dir = shell.Resolve(c.Dir, argv.Value(c.Args, "-C"))
	recipes := f.MakefileAt(c.Dir)
	if recipes == nil || !disk.Contains(f.Top, c.Dir) {
		f.refuse("there is no Makefile to follow")
		return
	}
	var goals []string
	overrides := map[string]string{}
	for _, word := range argv.Operands(c.Args[1:], "-C") {
		if name, value, assigns := strings.Cut(word, "="); assigns {
			overrides[name] = value
			f.assign(&c, word)
		} else {
			goals = append(goals, word)
		}
	}
	if goals == nil {
		goals = []string{recipes.File.DefaultGoal}
	}
	for _, goal := range goals {
		plan := recipes.Plan(goal, overrides)
		f.followPlan(c.With(nil), plan, slices.Contains(c.Args, "-B"))
		if len(plan.Gaps) > 0 {
			f.leaveOut(c.With([]string{"make", goal}), shell.Cause{Text: plan.Gaps[0]})
		}
	}
}

func (f *follower) followPlan(c shell.Call, plan makefile.Plan, isForced bool) {
	for _, gap := range plan.Gaps {
		f.refuse("%s", gap)
	}
	slices.Sort(plan.Queries)
	for _, query := range slices.Compact(plan.Queries) {
		f.queryText(query)
	}
	for _, product := range plan.Compiled {
		f.run(c.With([]string{"cc", "-o", product}))
	}
	for _, command := range plan.Commands {
		if command.File == "" || isForced {
			f.recipeLine(c, command.Text, command.MayFail)
			continue
		}
		f.group(Step{Kind: Target, Call: c, Path: command.File}, func() { f.recipeLine(c, command.Text, command.MayFail) })
	}
}

// recipeLine follows one line of a task runner's recipe.
func (f *follower) recipeLine(c shell.Call, text string, mayFail bool) {
	f.mayIgnoreFailure(mayFail, func() { f.shell(c, text) })
}
