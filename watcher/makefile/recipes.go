package makefile

import "strings"

// A recipeBook gathers what a plan needs. Only ReadRecipes keeps one.
type recipeBook struct {
	explicit map[string][]*recipe
	patterns []*recipe
	// settings holds each target's own variables, as in `test: CFLAGS += -g`.
	settings map[string][]assignment
	phony    []string
	included []string
	// expandedEarly holds the text with a $(shell ...) that make expands while it reads.
	expandedEarly []prerequisites
	oneShell      bool
	// open holds the rules to which the next recipe line belongs.
	open []*recipe
}

// A recipe is one rule line and the commands under it.
type recipe struct {
	// pattern is the target of a pattern rule, or the middle part of a static one.
	pattern, prerequisites string
	at                     int
	lines                  []string
}

func (r *recipe) stemOf(name string) string {
	stem, _ := matchStem(r.pattern, name)
	return stem
}

func (r *fileReader) keeps() bool { return r.book != nil && r.untaken() == nil }

func (r *fileReader) keepRecipeLine(line string) {
	if r.keeps() {
		for _, open := range r.book.open {
			open.lines = append(open.lines, line)
		}
	}
}

// keepQueries notes a line, other than a recipe's, if make runs a command while reading it.
func (r *fileReader) keepQueries(code string) {
	if !r.keeps() {
		return
	}
	a, assigns := parseAssignment(code)
	switch {
	case !assigns:
		code, _ = cutBare(code, ";")
	case a.operator == "!=":
		code = "$(shell " + a.value + ")"
	case a.operator == "=" || a.operator == "?=":
		return
	}
	if strings.Contains(code, "$") {
		r.book.expandedEarly = append(r.book.expandedEarly, prerequisites{code, r.variables.now})
	}
}

func (r *fileReader) keepRule(line string, parsed rule) {
	if !r.keeps() {
		return
	}
	book := r.book
	code, rest := cutBare(line, "#;")
	_, afterTargets := cutBare(code, ":")
	afterTargets = strings.TrimLeft(afterTargets, ":")
	book.open = nil
	for _, name := range fileNames(r.expand(parsed.targets)) {
		kept := &recipe{prerequisites: parsed.prerequisites, at: r.variables.now}
		second := strings.LastIndexByte(name, '.')
		switch {
		case parsed.setsVariable:
			if a, found := parseAssignment(trim(afterTargets)); found {
				book.settings[name] = append(book.settings[name], a)
			}
			continue
		case name == ".PHONY":
			book.phony = append(book.phony, fileNames(r.expand(parsed.prerequisites))...)
		case name == ".ONESHELL" || name == ".IGNORE":
			book.oneShell = true
		case strings.Contains(name, "%"):
			kept.pattern, book.patterns = name, append(book.patterns, kept)
		case second > 0 && r.suffixes[name[:second]] && r.suffixes[name[second:]]:
			kept.pattern, kept.prerequisites = "%"+name[second:], "%"+name[:second]
			book.patterns = append(book.patterns, kept)
		default:
			if pattern, static := cutBare(afterTargets, ":"); static != "" {
				kept.pattern = trim(r.expand(pattern))
			}
			book.explicit[name] = append(book.explicit[name], kept)
		}
		book.open = append(book.open, kept)
	}
	if command, inline := strings.CutPrefix(rest, ";"); inline {
		r.keepRecipeLine(command)
	}
}

// callInPlan works out the functions that matter only to recipes.
func (v *variables) callInPlan(name, text string, at int) string {
	first, rest := cutBare(text, ",")
	second, third := cutBare(strings.TrimPrefix(rest, ","), ",")
	third = strings.TrimPrefix(third, ",")
	switch name {
	case "info", "warning":
		v.expandPart(text, at)
		return ""
	case "foreach":
		if v.bound != nil {
			var results []string
			for _, word := range fields(v.expandPart(second, at)) {
				v.bound[trim(first)] = word
				results = append(results, v.expandPart(third, at))
			}
			delete(v.bound, trim(first))
			return strings.Join(results, " ")
		}
	}
	// The arguments may still hold a $(shell ...).
	v.expandPart(text, at)
	return unknown
}

// builtInProgram returns the value that make gives to a variable that names a program, or "".
func builtInProgram(name string) string {
	return map[string]string{"CC": "cc", "CXX": "c++", "AR": "ar", "RM": "rm -f", "MAKE": "make"}[name]
}
