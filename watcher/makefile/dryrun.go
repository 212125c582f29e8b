package makefile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/environ"
)

// `make -n` prints most lines of a recipe, but runs those that start with + or hold $(MAKE), and
// it really remakes the files that it reads. So before a dry run we read the Makefile strictly,
// gather every rule that the goal may reach, and look at each line that would run. A line that only
// starts sub-makes is fine, since they inherit -n, and each is examined in the same way.

const (
	// maxSubMakes bounds the makes that one dry run is followed into, and maxDryTargets the targets of one.
	maxSubMakes   = 256
	maxDryTargets = 50_000
	// maxChain bounds a chain of pattern rules, each of which makes the next one's prerequisite.
	maxChain = 4
)

func (l recipeLine) refusal(why string) error {
	shown := strings.ReplaceAll(trim(l.text), unknown, "...")
	return refusef("a dry run may run no recipe, and at %s:%d %s: %.300s", l.file, l.number, why, shown)
}

// A makeCall is one start of make.
type makeCall struct {
	dir       string
	makefiles []string // none is make's own choice
	goals     []string
	overrides map[string]string
	// exported are the variables that the make above may pass on.
	exported   map[string]string
	alwaysMake bool
	level      int
}

// A dryCheck is the examination of one dry run.
type dryCheck struct {
	env  environ.Env
	seen map[string]bool
}

// checkDryRun returns an error, which wraps ErrRefused, unless `make -n` would run no more than sub-makes.
func checkDryRun(dir string, arguments []string, env environ.Env) error {
	call, err := makeCall{dir: dir}.with(arguments)
	if err != nil {
		return refusef("a dry run cannot be examined: %v", err)
	}
	return (&dryCheck{env: env, seen: map[string]bool{}}).examine(call)
}

func (c *dryCheck) examine(call makeCall) error {
	key := fmt.Sprint(call.dir, call.makefiles, call.goals, call.overrides, call.exported, call.alwaysMake,
		min(call.level, 2)) // a Makefile that calls itself would otherwise never repeat
	if c.seen[key] {
		return nil
	}
	c.seen[key] = true
	if len(c.seen) > maxSubMakes {
		return refusef("a dry run would start more than %d sub-makes, which is too many to examine", maxSubMakes)
	}
	m := &dryMake{
		strictReading: readStrictly(call, c.env), check: c, call: call,
		visited: map[string]int{}, current: map[string]bool{},
	}
	m.book.patterns = append(m.book.patterns, builtInRules()...)
	for name := range m.book.explicit {
		if strings.Contains(name, unknown) {
			m.unknownTargets = append(m.unknownTargets, name)
		}
	}
	m.addSearchPath("$(VPATH)")
	m.refuseRemaking()
	for _, goal := range slices.Concat(m.goals(), fileNames(m.expand("$(.EXTRA_PREREQS)"))) {
		m.visit(goal, nil)
	}
	m.examineRecipes()
	if m.variables.gaveUp || len(m.visited) > maxDryTargets {
		m.object("the Makefile is too large to examine")
	}
	return m.objection
}

// A dryMake is the examination of one makeCall.
type dryMake struct {
	*strictReading
	check          *dryCheck
	call           makeCall
	unknownTargets []string
	// visited holds the shortest chain by which each name was reached.
	visited map[string]int
	// current holds the files that were asked about, and whether each is up to date.
	current map[string]bool
	reached []match
}

// examineRecipes looks at the rules that were reached, in any order that make may take them.
func (m *dryMake) examineRecipes() {
	// A target's own variables also hold for its prerequisites.
	m.doubts++
	for _, target := range slices.Sorted(maps.Keys(m.book.settings)) {
		isReached := slices.ContainsFunc(m.reached, func(rule match) bool {
			return mayMatch(strings.Replace(target, "%", unknown, 1), rule.target)
		})
		for _, a := range m.book.settings[target] {
			if isReached {
				m.hidesFlags = m.hidesFlags || a.name == "MAKEFLAGS"
				m.exported[a.name] = true
				m.assign(a)
			}
		}
	}
	evals := m.evals
	for _, rule := range m.reached {
		m.examineRecipe(rule)
	}
	if m.evals == evals {
		return
	}
	// What one recipe sets with $(eval) may reach any other.
	for _, rule := range m.reached {
		m.examineRecipe(rule)
	}
}

func (m *dryMake) examineRecipe(rule match) {
	if m.objection != nil {
		return
	}
	bound := map[string]string{"@": rule.target, "*": rule.stem, "<": unknown}
	if len(rule.needs) > 0 {
		bound["<"] = rule.needs[0]
	}
	for _, name := range []string{"@", "*", "<"} {
		bound[name+"D"] = path.Dir(bound[name])
		bound[name+"F"] = path.Base(bound[name])
	}
	for _, name := range []string{"^", "+", "?", "|", "^D", "^F", "?D", "?F"} {
		bound[name] = unknown
	}
	commands := make([]string, len(rule.lines))
	isForced := make([]bool, len(rule.lines))
	for i, line := range rule.lines {
		m.place = line
		m.variables.bound = bound
		commands[i] = m.expand(line.text)
		isRecursive := strings.Contains(line.text, "$(MAKE)") || strings.Contains(line.text, "${MAKE}")
		isForced[i] = isRecursive || forcedLine().MatchString(commands[i])
	}
	if first := slices.Index(isForced, true); first >= 0 && m.book.explicit[".ONESHELL"] != nil {
		m.place = rule.lines[first]
		m.followScript(strings.Join(withoutPrefixes(strings.Join(commands, "\n")), "\n"))
		return
	}
	for i, line := range rule.lines {
		if isForced[i] {
			m.place = line
			for _, command := range withoutPrefixes(commands[i]) {
				m.followScript(command)
			}
		}
	}
}

// withoutPrefixes splits an expanded recipe into its lines, less the marks that are meant for make.
func withoutPrefixes(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimLeft(line, "@+-"+blanks)
	}
	return lines
}

// followScript examines the sub-makes of a script that would run, and objects if it holds anything else.
func (m *dryMake) followScript(script string) {
	if m.objection != nil {
		return
	}
	below := makeCall{
		dir: m.call.dir, overrides: m.call.overrides, exported: map[string]string{},
		alwaysMake: m.call.alwaysMake, level: m.call.level + 1,
	}
	maps.Copy(below.exported, m.call.exported)
	exportsAll := m.exportsAll || m.book.explicit[".EXPORT_ALL_VARIABLES"] != nil
	for _, name := range slices.Collect(maps.Keys(m.variables.history)) {
		_, isInherited := m.check.env.Lookup(name)
		_, wasExported := m.call.exported[name]
		isMakesOwn := strings.HasPrefix(name, "MAKE") || name == "CURDIR" || name == "PWD"
		if !isMakesOwn && (exportsAll || isInherited || wasExported || m.exported[name]) {
			below.exported[name] = m.expand("$(" + name + ")")
		}
	}
	calls, err := subMakes(script, below)
	switch {
	case err != nil:
		m.object("make would run this line, and " + err.Error())
	case len(calls) > 0 && m.hidesFlags:
		m.object("the Makefile may keep -n from this sub-make")
	}
	for _, call := range calls {
		if m.objection == nil {
			m.objection = m.check.examine(call)
		}
	}
}
