package makefile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

// A match is a rule as it applies to one target.
type match struct {
	*recipe
	target, stem string
	needs        []string
	// chain holds the pattern rules that lead to the needs.
	chain []*recipe
}

func (m *dryMake) goals() []string {
	if len(m.call.goals) > 0 {
		return m.call.goals
	}
	if named := fileNames(m.expand("$(.DEFAULT_GOAL)")); len(named) > 0 {
		return named
	}
	return m.firstGoals
}

func (m *dryMake) visit(name string, chain []*recipe) {
	chain = m.chainTo(name, chain)
	if shortest, wasVisited := m.visited[name]; (wasVisited && shortest <= len(chain)) || len(m.visited) > maxDryTargets {
		return
	}
	m.visited[name] = len(chain)
	for _, rule := range m.rulesFor(name, chain) {
		m.reached = append(m.reached, rule)
		for _, needed := range rule.needs {
			m.visit(needed, rule.chain)
		}
	}
}

// chainTo ends a chain at a file that exists or has a rule, since make then looks for its rule afresh.
func (m *dryMake) chainTo(name string, chain []*recipe) []*recipe {
	if len(chain) > 0 && (m.book.explicit[name] != nil || m.exists(name)) {
		return nil
	}
	return chain
}

// rulesFor returns every rule that make may use for a name. chain holds the pattern rules that led to it.
func (m *dryMake) rulesFor(name string, chain []*recipe) (rules []match) {
	m.variables.allowWork()
	if !m.variables.spend(len(name) + len(m.book.patterns)) {
		return nil
	}
	targets := []string{name}
	others := m.unknownTargets
	if strings.Contains(name, unknown) {
		others = slices.Sorted(maps.Keys(m.book.explicit))
	}
	for _, other := range others {
		if other != name && mayMatch(other, name) {
			targets = append(targets, other)
		}
	}
	hasRecipe := false
	for _, target := range targets {
		for _, r := range m.book.explicit[target] {
			rules = append(rules, m.apply(r, target, r.stemOf(target)))
			hasRecipe = hasRecipe || (target == name && len(r.lines) > 0 && !r.isDoubtful)
		}
	}
	if (hasRecipe && !strings.Contains(name, unknown)) || slices.Contains(m.book.surelyPhony, name) {
		return rules
	}
	rules = append(rules, m.patternsFor(name, chain)...)
	if len(rules) == 0 && len(chain) == 0 && !m.exists(name) {
		for _, r := range m.book.explicit[".DEFAULT"] {
			rules = append(rules, m.apply(r, name, ""))
		}
	}
	return rules
}

func (m *dryMake) patternsFor(name string, chain []*recipe) (rules []match) {
	for _, r := range m.book.patterns {
		folder, stem, matches := matchPattern(r.pattern, name)
		// make uses a rule for any name only at the start of a chain.
		isPassedOver := slices.Contains(chain, r) || (r.pattern == "%" && len(chain) > 0 && !r.isDoubleColon)
		if !matches || isPassedOver || len(r.lines) == 0 || len(chain) == maxChain {
			continue
		}
		rule := m.apply(r, name, folder+stem)
		rule.chain = append(slices.Clip(chain), r)
		if folder != "" {
			rule.needs = m.needsOf(r, name, folder, stem)
		}
		canBeMade := func(needed string) bool {
			if r.isBuiltIn && r.isDoubleColon {
				return m.exists(needed) // an RCS file
			}
			if strings.Contains(needed, unknown) || m.mayFind(needed) {
				return true
			}
			return !r.isDoubleColon && len(m.rulesFor(needed, rule.chain)) > 0
		}
		if !slices.ContainsFunc(rule.needs, func(needed string) bool { return !canBeMade(needed) }) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// matchPattern matches as make does: a pattern with no slash sees only the last part of a name.
func matchPattern(pattern, name string) (folder, stem string, matches bool) {
	if strings.Contains(pattern+name, unknown) {
		return "", unknown, mayMatch(strings.Replace(unknown+pattern, "%", unknown, 1), name)
	}
	if !strings.Contains(pattern, "/") {
		folder, name = path.Split(name)
	}
	stem, matches = matchStem(pattern, name)
	return folder, stem, matches
}

func (m *dryMake) apply(r *recipe, target, stem string) match {
	return match{recipe: r, target: target, stem: stem, needs: m.needsOf(r, target, "", stem)}
}

func (m *dryMake) needsOf(r *recipe, target, folder, stem string) (needs []string) {
	text := r.prerequisites
	if strings.Contains(text, "$") { // .SECONDEXPANSION
		m.place = r.place
		m.variables.bound = map[string]string{
			"@": target, "@D": path.Dir(target), "@F": path.Base(target), "*": folder + stem, "<": unknown, "^": unknown,
		}
		text = m.expand(text)
	}
	for _, name := range fileNames(strings.ReplaceAll(text, "|", " ")) {
		if r.pattern != "" && strings.Contains(name, "%") {
			name = folder + strings.Replace(name, "%", stem, 1)
		}
		var found []string
		if hasWildcard(name) {
			found, _ = m.sources.glob(name)
		}
		if len(found) == 0 {
			found = []string{name}
		}
		needs = append(needs, found...)
	}
	return needs
}

// builtInRules are those of make's own that can lead to a rule of the Makefile, or that run under -n.
func builtInRules() (rules []*recipe) {
	add := func(pattern, line string, needs ...string) {
		for _, needed := range needs {
			place := recipeLine{file: "<builtin>", text: pattern + ": " + needed}
			rules = append(rules, &recipe{
				pattern: pattern, prerequisites: needed, place: place, isBuiltIn: true, isDoubleColon: line[0] == '+',
				lines: []recipeLine{{file: place.file, text: line}},
			})
		}
	}
	add("%", "cc $<", "%.o", "%.c", "%.cc", "%.cpp", "%.sh")
	add("%.o", "cc -c $<", "%.c", "%.cc", "%.cpp", "%.s", "%.S")
	add("%.c", "yacc $<", "%.y", "%.l")
	add("%", "+co $<", "%,v", "RCS/%,v")
	return rules
}

// refuseRemaking objects if a makefile may be out of date, since -n does not hold for its rule.
func (m *dryMake) refuseRemaking() {
	all := m.unknownTargets
	// A target such as $(shell basename $(CURDIR)) is not taken for a makefile that is already there.
	partlyKnown := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == unknown })
	for _, name := range m.book.included {
		m.unknownTargets = all
		if m.exists(name) {
			m.unknownTargets = partlyKnown
		}
		m.refuseUnlessCurrent(name, name, nil)
	}
	m.unknownTargets = all
}

// refuseUnlessCurrent objects to any recipe that may run for a file, and reports whether the file will stay as it is.
func (m *dryMake) refuseUnlessCurrent(name, makefile string, chain []*recipe) bool {
	if isCurrent, wasAsked := m.current[name]; wasAsked || len(m.current) > maxDryTargets {
		return isCurrent
	}
	m.current[name] = true // make drops a circular prerequisite
	stamp, missing := disk.StampOf(m.sources.locate(name))
	isCurrent := missing == nil && !slices.Contains(m.book.phony, name)
	rules := m.rulesFor(name, m.chainTo(name, chain))
	for _, rule := range rules {
		isCurrent = isCurrent && !m.call.alwaysMake && (!rule.isDoubleColon || len(rule.needs) > 0 || name == makefile)
		for _, needed := range rule.needs {
			theirs, _ := disk.StampOf(m.sources.locate(needed))
			isCurrent = m.refuseUnlessCurrent(needed, makefile, rule.chain) && isCurrent && theirs.Modified <= stamp.Modified
		}
	}
	for _, rule := range rules {
		for _, line := range rule.lines {
			if command := strings.Trim(line.text, "@+-"+blanks); !isCurrent && command != "" && command != ":" {
				m.place = line
				m.object(fmt.Sprintf("make would really run this line, to remake %.200s", makefile))
			}
		}
	}
	m.current[name] = isCurrent
	return isCurrent
}
