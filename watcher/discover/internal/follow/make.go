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
	c.Args = withoutJobs(c.Args)
	if argv.Find(c.Args, "-f --file --makefile") != "" {
		f.refuse("only the usual Makefile is followed")
		return
	}
	const folderFlags = "-C --directory"
	f.onlyFlags("make", c.Args, folderFlags+" -s --silent --no-print-directory -k --keep-going -B")
	for _, folder := range argv.Values(c.Args, folderFlags) {
		c.Dir = shell.Resolve(c.Dir, folder)
	}
	recipes := f.MakefileAt(c.Dir, c.Env...)
	if recipes == nil || !disk.Contains(f.Top, c.Dir) {
		f.refuse("there is no Makefile to follow")
		return
	}
	var goals []string
	overrides := map[string]string{}
	for _, word := range argv.Operands(c.Args[1:], folderFlags) {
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
		// What an ignored file such as .env exports is the user's own, and must not be spelt out in a command.
		isPrivate := func(name string) bool { return f.Exists(c.Dir, name) && f.IsIgnored(shell.Resolve(c.Dir, name)) }
		exports := func(command makefile.Command) bool { return len(command.Env) > 0 }
		if slices.ContainsFunc(plan.Commands, exports) && slices.ContainsFunc(recipes.Files(), isPrivate) {
			c.NeedsRunner = true
		}
		f.followPlan(c.With(nil), plan, slices.Contains(c.Args, "-B"))
		if len(plan.Gaps) > 0 {
			f.leaveOut(c.With([]string{"make", goal}), shell.Cause{Text: plan.Gaps[0]})
		}
	}
}

// withoutJobs removes the flag that says how many recipes run at once, with its number.
func withoutJobs(args []string) (kept []string) {
	isNumber := func(word string) bool { return strings.Trim(word, "0123456789"+computed) == "" }
	for i, word := range args {
		joined, isFlag := strings.CutPrefix(strings.Replace(word, "--jobs", "-j", 1), "-j")
		isFlag = isFlag && isNumber(strings.TrimPrefix(joined, "="))
		isValue := i > 0 && (args[i-1] == "-j" || args[i-1] == "--jobs") && isNumber(word)
		if !isFlag && !isValue {
			kept = append(kept, word)
		}
	}
	return kept
}

func (f *follower) followPlan(c shell.Call, plan makefile.Plan, isForced bool) {
	for _, gap := range slices.Concat(plan.Gaps, plan.Doubts) {
		f.refuse("%s", gap)
	}
	slices.Sort(plan.Queries)
	for _, query := range slices.Compact(plan.Queries) {
		f.queryText(query)
	}
	for _, product := range plan.Compiled {
		f.run(c.With([]string{"cc", "-o", product}))
	}
	var inner shell.Call
	for i, command := range plan.Commands {
		if i == 0 || !slices.Equal(command.Env, plan.Commands[i-1].Env) {
			inner = f.export(c, command.Env)
		}
		line := func() { f.recipeLine(inner, command.Text, command.MayFail) }
		if command.File == "" || isForced {
			line()
			continue
		}
		f.group(Step{Kind: Target, Call: c, Path: command.File}, line)
	}
}

// recipeLine follows one line of a task runner's recipe.
func (f *follower) recipeLine(c shell.Call, text string, mayFail bool) {
	f.mayIgnoreFailure(mayFail, func() { f.shell(c, text) })
}
