package finding

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/makefile"
)

var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

func makeRunner() *ecosystem {
	return &ecosystem{
		name: "make", manifests: makefileNames, runsTasks: true, entries: makeTargets,
		tools: []tool{{name: "make,gmake", follow: followMake}},
	}
}

// makefileAt returns nil for a folder with no Makefile, or with one that cannot be read.
func (f *finder) makefileAt(dir string) *makefile.Recipes {
	return remember(f, "Makefile in "+dir, func() *makefile.Recipes {
		// Listing gives the true spelling on a file system that ignores case.
		at := slices.IndexFunc(makefileNames, func(name string) bool { return slices.Contains(f.List(dir), name) })
		if at < 0 {
			return nil
		}
		path := filepath.Join(dir, makefileNames[at])
		_, err := f.Read(path)
		var recipes *makefile.Recipes
		if err == nil {
			recipes, err = makefile.ReadRecipes(path, f.Env())
		}
		if err != nil {
			f.problem(path, err)
			return nil
		}
		f.Track(recipes.File.Changed)
		for _, warning := range recipes.File.Fatal {
			f.problem(path, errors.New(warning))
		}
		return recipes
	})
}

func makeTargets(f *finder, dir string) (entries []entry) {
	recipes := f.makefileAt(dir)
	if recipes == nil {
		return nil
	}
	file := filepath.Base(recipes.File.Path)
	for _, target := range recipes.File.Targets {
		name := target.Name
		if target.Hidden || strings.ContainsAny(name, "/.") {
			continue
		}
		entries = append(entries, entry{name: name, line: "make " + Quote(name), source: file + ": " + name})
		if !recipes.IsPhony(name) {
			// This one is taken where make could find the target up to date, and so check nothing.
			entries = append(entries, entry{name: name, line: "make -B " + Quote(name), source: file + ": " + name})
		}
	}
	// A C project's default goal is its build, whatever it is called.
	if goal := recipes.File.DefaultGoal; goal != "" {
		if rank, _ := f.rankOf(goal); rank == 0 && !hasAny(wordsOf(goal), otherWords) {
			entries = append(entries, entry{name: "build", line: "make", source: file + ": " + goal})
		}
	}
	return entries
}

func followMake(t *trace, c call) {
	t.require(t.notOnPath(c.args[0]))
	t.onlyFlags("make", c.args, "-C -s --silent --no-print-directory -j -k -B")
	c.dir = resolve(c.dir, flagValue(c.args, "-C"))
	recipes := t.makefileAt(c.dir)
	if recipes == nil || !disk.Contains(t.top, c.dir) {
		t.refuse("there is no Makefile to follow")
		return
	}
	var goals []string
	overrides := map[string]string{}
	for _, word := range operands(c.args[1:], "-C") {
		if name, value, assigns := strings.Cut(word, "="); assigns {
			overrides[name] = value
			t.assign(&c, word)
		} else {
			goals = append(goals, word)
		}
	}
	if goals == nil {
		goals = []string{recipes.File.DefaultGoal}
	}
	for _, goal := range goals {
		plan := recipes.Plan(goal, overrides)
		t.followPlan(c.with(nil), plan, slices.Contains(c.args, "-B"))
		if len(plan.Gaps) > 0 {
			t.leaveOut(c.with([]string{"make", goal}), cause{text: plan.Gaps[0]})
		}
	}
}

func (t *trace) followPlan(c call, plan makefile.Plan, isForced bool) {
	for _, gap := range plan.Gaps {
		t.refuse("%s", gap)
	}
	slices.Sort(plan.Queries)
	for _, query := range slices.Compact(plan.Queries) {
		if file := t.parseShell(query); file != nil {
			t.query(file)
		}
	}
	for _, product := range plan.Compiled {
		t.run(c.with([]string{"cc", "-o", product}))
	}
	for _, command := range plan.Commands {
		before := t.verdicts
		t.recipeLine(c, command.Text, command.MayFail)
		// A compiler's product exists only if it passed. Any other check must run every time.
		if file := resolve(c.dir, command.File); t.verdicts > before && command.File != "" && !isForced &&
			(t.Exists(file) || slices.Contains(t.compiled, file) || strings.Contains(command.File, ".")) {
			t.refuse("make may find %s up to date", command.File)
		}
	}
}

// recipeLine follows one line of a task runner's recipe.
func (t *trace) recipeLine(c call, text string, mayFail bool) {
	before := t.verdicts
	if t.shell(c, text); mayFail && t.verdicts > before {
		t.refuse("it ignores a failure")
	}
}
