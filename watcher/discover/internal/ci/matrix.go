package ci

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
)

// maxCombinations is GitHub's own limit for a matrix.
const maxCombinations = 256

// A combination is one entry of a matrix, as expressions name it: "matrix.os", "matrix.target.flags".
type combination map[string]string

func (c combination) set(name string, v value, s scope) {
	if v.fields == nil {
		c[strings.ToLower(name)] = s.fillIn(strings.Join(v.names(), " "))
	}
	for key, field := range v.fields {
		c.set(name+"."+key, field, s)
	}
}

func combinationOf(v value, s scope) combination {
	c := combination{}
	c.set("matrix", v, s)
	return c
}

// agreesWith reports whether no name of another combination has a different value here.
func (c combination) agreesWith(other combination) bool {
	for name, text := range other {
		if own, isSet := c[name]; isSet && own != text {
			return false
		}
	}
	return true
}

// combinations expands a matrix, in the order in which GitHub does.
func combinations(matrix value, s scope) []combination {
	if matrix.text != "" || matrix.at("include").text != "" {
		return []combination{{"matrix": Unknown}}
	}
	all := []combination{{}}
	for _, key := range matrix.keys() {
		if key != "include" && key != "exclude" {
			all = multiply(all, key, matrix.at(key), s)
		}
	}
	for _, item := range matrix.at("exclude").items {
		all = slices.DeleteFunc(all, combinationOf(item, s).agreesWith)
	}
	var originals []combination
	for _, c := range all {
		originals = append(originals, maps.Clone(c))
	}
	included := matrix.at("include").items
	for _, item := range included[:min(len(included), maxCombinations)] {
		added := combinationOf(item, s)
		isPlaced := false
		for i, original := range originals {
			if len(original) > 0 && original.agreesWith(added) {
				maps.Copy(all[i], added)
				isPlaced = true
			}
		}
		if !isPlaced {
			all = append(all, added)
		}
	}
	if len(all) > 1 && len(all[0]) == 0 {
		return all[1:]
	}
	return all
}

func multiply(all []combination, key string, choices value, s scope) (product []combination) {
	for _, c := range all {
		for _, choice := range choices.list() {
			if len(product) == maxCombinations {
				return product
			}
			next := maps.Clone(c)
			next.set("matrix."+key, choice, s)
			if choices.text != "" {
				// The list is an expression's.
				next["matrix."+strings.ToLower(key)] = Unknown
			}
			product = append(product, next)
		}
	}
	return product
}

// systemOf returns the system that a runner's labels name.
func systemOf(labels string) string {
	switch {
	case namesAny(labels, "windows win"):
		return "windows"
	case namesAny(labels, "macos osx darwin"):
		return "darwin"
	}
	return "linux"
}

// taskKeys are the names that a matrix gives to what a job does, however that reaches its command.
const taskKeys = "matrix.task matrix.command matrix.cmd matrix.script matrix.session matrix.check"

// taskChoice matches a value of the matrix that is a whole command, or names a script, a target or a session.
var taskChoice = lazy.Regexp(`(?m)(?:^|\b(?:run|make|just|task|poe|yarn|pnpm|cargo) +|\b[tn]ox\b.* -[es] *)` +
	`["']?\$\{\{\s*(matrix\.[\w.-]+)`)

// A jobRun is a job with one entry of its matrix. If onlySteps is set, only the steps with those numbers count.
type jobRun struct {
	entry     combination
	onlySteps []int
}

// runsOf returns the first entry for each folder or task. A further one counts for a linter that only it runs,
// since projects often lint with their newest version alone.
func (r *reader) runsOf(job value, f frame) (runs []jobRun) {
	tasks := strings.Fields(taskKeys)
	steps := job.at("steps").items
	var linters []int
	for i, step := range steps {
		for _, match := range taskChoice().FindAllStringSubmatch(step.at("run").text, -1) {
			tasks = append(tasks, strings.ToLower(match[1]))
		}
		words := step.at("name").text + " " + step.at("run").text + " " + step.at("uses").text
		if strings.Contains(step.at("if").text, "matrix.") && namesLinter(words) {
			linters = append(linters, i)
		}
	}
	seen := map[string]bool{}
	for _, c := range r.entriesForSystem(job, f.scope) {
		inner := f
		inner.scope = f.scope.with(c)
		enabled := slices.DeleteFunc(slices.Clone(linters), func(i int) bool { return !inner.allows(steps[i]) })
		linters = slices.DeleteFunc(linters, func(i int) bool { return slices.Contains(enabled, i) })
		work := r.workOf(c, tasks)
		switch {
		case !seen[work]:
			runs = append(runs, jobRun{entry: c})
		case len(enabled) > 0:
			runs = append(runs, jobRun{entry: c, onlySteps: enabled})
		}
		seen[work] = true
	}
	return runs
}

// entriesForSystem returns a matrix's entries for this system, or else for Linux.
func (r *reader) entriesForSystem(job value, s scope) (chosen []combination) {
	all := combinations(job.at("strategy", "matrix"), s)
	all = slices.DeleteFunc(all, func(c combination) bool { return s.with(c).isTrue(job.at("continue-on-error")) })
	for _, system := range []string{r.system, "linux"} {
		chosen = slices.DeleteFunc(slices.Clone(all), func(c combination) bool { return s.with(c).systemOf(job) != system })
		if len(chosen) > 0 {
			break
		}
	}
	released := slices.DeleteFunc(slices.Clone(chosen), combination.isUnreleased)
	if len(released) > 0 {
		return released
	}
	return chosen
}

// isUnreleased reports whether a combination is for a tool chain that a user is unlikely to have.
func (c combination) isUnreleased() bool {
	return namesAny(strings.Join(slices.Collect(maps.Values(c)), " "), "nightly beta tip gotip canary")
}

// workOf joins the values of a combination that name a folder of the project or a task.
func (r *reader) workOf(c combination, tasks []string) (work string) {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		text := c[name]
		if slices.Contains(tasks, name) || (filepath.IsLocal(text) && r.isFolderName(text)) {
			work += text + "\n"
		}
	}
	return work
}

// isFolderName also looks one level down, as for the `a` of packages/${{ matrix.package }}.
func (r *reader) isFolderName(name string) bool {
	return r.view.IsFolder(r.top, name) || slices.ContainsFunc(r.view.List(r.top), func(parent string) bool {
		return strings.HasSuffix(parent, "/") && parent[0] != '.' && parent != "node_modules/" &&
			r.view.IsFolder(r.top, parent, name)
	})
}
