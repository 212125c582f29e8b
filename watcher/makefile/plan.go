package makefile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/environ"
)

// Computed stands in a planned command for what a $(shell ...) prints.
const Computed = "\x01"

const (
	// maxPlanned bounds the targets of one plan, and maxPlanDepth a chain of prerequisites.
	maxPlanned   = 5000
	maxPlanDepth = 64
)

// Recipes tells what a Makefile's targets would run. It is not safe for concurrent use, except for Changed.
type Recipes struct {
	File   *File
	parser *parser
}

// A Plan is what make runs for a goal when nothing is up to date.
type Plan struct {
	Commands []Command
	// Queries are the $(shell ...) commands that make runs on the way.
	Queries []string
	// Compiled names the files that make's built-in rules compile or link.
	Compiled []string
	// Gaps say what could not be worked out. With any, Commands is not the whole.
	Gaps []string
	// Doubts say why make may do more than Commands, or pass where one of them fails.
	Doubts []string
}

// A Command is one expanded line of a recipe.
type Command struct {
	Text string
	// File is the target whose being up to date would skip the line, or "" if the line always runs.
	File string
	// MayFail is set where make goes on after the line fails.
	MayFail bool
	// Env holds the variables that the Makefile exports to it, each as NAME=value.
	Env []string
}

// ReadRecipes reads a Makefile as Read does in the Makefile's own folder, and keeps its recipes.
func ReadRecipes(path string, env environ.Env) (*Recipes, error) {
	file, p, err := readKeeping(path, "", env, newRecipeBook())
	if err != nil {
		return nil, err
	}
	p.variables.offline = false
	return &Recipes{File: file, parser: p}, nil
}

// Files returns the names of the Makefile and of those that it includes.
func (r *Recipes) Files() []string { return r.parser.book.included }

// IsPhony reports whether .PHONY lists the target.
func (r *Recipes) IsPhony(target string) bool { return slices.Contains(r.parser.book.phony, target) }

// Plan works out what `make goal NAME=value...` runs.
func (r *Recipes) Plan(goal string, overrides map[string]string) Plan {
	book := r.parser.book
	v := r.parser.variables
	p := &planner{parser: r.parser, seen: map[string]bool{}, overrides: overrides}
	v.queries = &p.Queries
	defer func() {
		v.queries = nil
		v.bound = nil
	}()
	for _, early := range book.expandedEarly {
		v.expand(early.text, early.at)
	}
	// Make first brings the files that it reads up to date.
	for _, name := range book.included {
		if len(book.explicit[name]) > 0 {
			p.visit(name, scope{}, 0)
		}
	}
	p.visit(goal, scope{}, 0)
	if book.explicit[".ONESHELL"] != nil || book.explicit[".IGNORE"] != nil {
		p.gap(".ONESHELL and .IGNORE can hide a line's failure")
	}
	v.bound = nil
	p.Doubts = p.doubts()
	return p.Plan
}

func (p *planner) doubts() (doubts []string) {
	if p.variables.incomplete {
		doubts = append(doubts, "an $(eval ...) or an include that cannot be read may add to what make runs")
	}
	if slices.ContainsFunc(fields(p.expand("$(MAKEFLAGS)")), hidesFailures) {
		doubts = append(doubts, "a flag in MAKEFLAGS can hide a line's failure")
	}
	if p.variables.isSet("SHELL") {
		// A shell that is looked up, as with $(shell which bash), is taken to be one.
		isShell := func(word string) bool { return strings.HasSuffix(word, "sh") && path.Ext(word) == "" }
		shell := p.expand("$(SHELL)")
		if !slices.ContainsFunc(fields(shell), isShell) && !strings.Contains(shell, Computed) {
			doubts = append(doubts, "its recipes are not run by a known shell")
		}
	}
	return doubts
}

// hidesFailures reports whether a word of MAKEFLAGS has make ignore failures, or run no recipes.
func hidesFailures(word string) bool {
	long := []string{"--ignore-errors", "--dry-run", "--just-print", "--recon", "--touch"}
	letters := strings.TrimPrefix(word, "-")
	isShort := strings.Trim(letters, "BeiknrRstw") == ""
	return slices.Contains(long, word) || (isShort && strings.ContainsAny(letters, "int"))
}

type planner struct {
	Plan
	*parser
	seen      map[string]bool
	overrides map[string]string
	// lastEnv holds what was exported to the last target, whose scope was lastScope.
	lastScope *scope
	lastEnv   []string
}

func (p *planner) gap(format string, arguments ...any) {
	p.Gaps = append(p.Gaps, fmt.Sprintf(format, arguments...))
}

func (p *planner) isPhony(name string) bool { return slices.Contains(p.book.phony, name) }

func (p *planner) exists(name string) bool {
	found, _ := p.sources.glob(name)
	return len(found) > 0
}

func (p *planner) names(r *recipe, stem string) []string {
	text := p.variables.expand(r.prerequisites, r.at)
	return fileNames(strings.NewReplacer("|", " ", "%", stem).Replace(text))
}

// visit plans a target. Inherited holds the variables that the targets above it set.
func (p *planner) visit(name string, inherited scope, depth int) {
	switch {
	case p.seen[name]:
		return
	case len(p.seen) >= maxPlanned || depth > maxPlanDepth:
		p.gap("the goal has too many prerequisites")
		return
	case strings.ContainsAny(name, unknown):
		p.gap("only running make could tell a prerequisite's name")
		return
	}
	p.seen[name] = true
	bound := p.bind(name, inherited)
	lines, prerequisites, stem := p.ruleFor(name)
	for _, prerequisite := range prerequisites {
		p.visit(prerequisite, bound, depth+1)
	}
	if len(lines) == 0 {
		p.useBuiltInRule(name)
		return
	}
	env := p.environment(bound)
	all := strings.Join(prerequisites, " ")
	first, _ := firstWord(all)
	p.variables.bound = maps.Clone(bound.values)
	maps.Copy(p.variables.bound, map[string]string{
		"@": name, "@D": path.Dir(name), "@F": path.Base(name), "<": first, "^": all, "+": all, "?": all, "*": stem,
	})
	file := name
	if p.isPhony(name) || slices.ContainsFunc(prerequisites, p.isPhony) {
		file = ""
	}
	for _, line := range lines {
		text := p.expand(line.text)
		command := strings.TrimLeft(text, "@+-"+blanks)
		if strings.Contains(command, unknown) {
			p.gap("only running make could tell what %.60q runs", trim(line.text))
			command = strings.ReplaceAll(command, unknown, Computed)
		}
		mayFail := strings.Contains(text[:len(text)-len(command)], "-")
		p.Commands = append(p.Commands, Command{Text: command, File: file, MayFail: mayFail, Env: env})
	}
}

// A scope holds the variables that a target and those above it set.
type scope struct {
	values  map[string]string
	exports exports
}

func (p *planner) bind(name string, inherited scope) scope {
	bound := scope{values: map[string]string{}, exports: exports{named: map[string]bool{}}}
	maps.Copy(bound.values, inherited.values)
	maps.Copy(bound.values, p.overrides)
	maps.Copy(bound.exports.named, inherited.exports.named)
	p.variables.bound = bound.values
	patterns := slices.DeleteFunc(slices.Clone(p.book.patternsWithSettings), func(pattern string) bool {
		_, matches := matchStem(pattern, name)
		return !matches
	})
	for _, target := range append(patterns, name) {
		for i, a := range p.book.settings[target] {
			bound.exports.note(p.book.ownExports[target][i], a.name)
			switch {
			case a.operator == "+=":
				a.value = "$(" + a.name + ") " + a.value
			case a.operator == "?=" && trim(p.expand("$("+a.name+")")) != "":
				a.value = "$(" + a.name + ")"
			}
			bound.values[a.name] = p.expand(a.value)
		}
	}
	maps.Copy(bound.values, p.overrides)
	return bound
}

// ruleFor returns a target's own recipe, or else that of the first pattern rule that fits.
func (p *planner) ruleFor(name string) (lines []recipeLine, prerequisites []string, stem string) {
	for _, r := range p.book.explicit[name] {
		if own := r.stemOf(name); len(r.lines) > 0 {
			lines = append(lines, r.lines...)
			stem = own
			prerequisites = append(p.names(r, own), prerequisites...)
		} else {
			prerequisites = append(prerequisites, p.names(r, own)...)
		}
	}
	if len(lines) > 0 || p.isPhony(name) {
		return lines, prerequisites, stem
	}
	for _, r := range p.book.patterns {
		stem, matches := matchStem(r.pattern, name)
		if !matches || len(r.lines) == 0 {
			continue
		}
		if needed := p.names(r, stem); !slices.ContainsFunc(needed, p.cannotBeMade) {
			return r.lines, append(needed, prerequisites...), stem
		}
	}
	return nil, prerequisites, ""
}

func (p *planner) cannotBeMade(name string) bool {
	return len(p.book.explicit[name]) == 0 && !p.isPhony(name) && !p.exists(name) && !p.hasSource(name)
}

// hasSource reports whether a built-in rule can compile the file.
func (p *planner) hasSource(name string) bool {
	extension := path.Ext(name)
	return (extension == "" || extension == ".o") && slices.ContainsFunc([]string{".c", ".cc", ".cpp"},
		func(suffix string) bool { return p.exists(strings.TrimSuffix(name, extension) + suffix) })
}

func (p *planner) useBuiltInRule(name string) {
	switch {
	case p.isPhony(name):
	case p.hasSource(name):
		p.Compiled = append(p.Compiled, name)
	case p.cannotBeMade(name) && !strings.Contains(name, Computed):
		p.gap("no rule is known to make %s", name)
	}
}
