package makefile

import (
	"path/filepath"
	"slices"
	"strings"
)

// A recipeBook gathers what a plan needs. A listing of targets keeps none.
type recipeBook struct {
	explicit map[string][]*recipe
	patterns []*recipe
	// settings holds each target's own variables, as in `test: CFLAGS += -g`.
	settings map[string][]assignment
	// ownExports holds the text of those settings, by target, for the words such as export in it.
	ownExports map[string][]string
	exports    exports
	// patternsWithSettings lists the keys of settings that are patterns.
	patternsWithSettings []string
	phony                []string
	// surelyPhony leaves out those that are named in a doubtful branch.
	surelyPhony []string
	included    []string
	// expandedEarly holds the text with a $(shell ...) that make expands while it reads.
	expandedEarly []prerequisites
	// open holds the rules to which the next recipe line belongs.
	open []*recipe
}

// A recipe is one rule line and the commands under it.
type recipe struct {
	// pattern is the target of a pattern rule, or the middle part of a static one.
	pattern, prerequisites string
	at                     int
	lines                  []recipeLine
	place                  recipeLine
	// isDoubtful says that make may pass over the rule, or one of its lines.
	isDoubtful, isDoubleColon, isBuiltIn bool
}

// A recipeLine is a line as it was written, and where.
type recipeLine struct {
	text, file string
	number     int
}

func newRecipeBook() *recipeBook {
	return &recipeBook{
		explicit: map[string][]*recipe{}, settings: map[string][]assignment{}, ownExports: map[string][]string{},
		exports: exports{named: map[string]bool{}},
	}
}

// placeOf gives a line its place. One that $(eval) adds has that of the call.
func (r *fileReader) placeOf(text string) recipeLine {
	if r.strict != nil && r.strict.openEvals > 0 {
		return recipeLine{text: text, file: r.strict.place.file, number: r.strict.place.number}
	}
	return recipeLine{text: text, file: filepath.Clean(r.sources.locate(r.name)), number: r.line}
}

func (r *recipe) stemOf(name string) string {
	stem, _ := matchStem(r.pattern, name)
	return stem
}

func (r *fileReader) keeps() bool { return r.book != nil && r.untaken() == nil }

func (r *fileReader) keepRecipeLine(line string) {
	if r.keeps() {
		for _, open := range r.book.open {
			open.lines = append(open.lines, r.placeOf(line))
			open.isDoubtful = open.isDoubtful || r.inDoubt()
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
	shared := recipe{
		prerequisites: parsed.prerequisites, at: r.variables.now, place: r.placeOf(line),
		isDoubleColon: strings.HasPrefix(afterTargets, "::"),
	}
	afterTargets = strings.TrimLeft(afterTargets, ":")
	if r.strict != nil {
		shared.prerequisites = r.expand(parsed.prerequisites)
		shared.isDoubtful = r.strict.isInDoubt()
	}
	// The lines after an endif may belong to the last rule of any arm.
	book.open = slices.DeleteFunc(slices.Clone(book.open), func(open *recipe) bool {
		return !shared.isDoubtful || !open.isDoubtful || len(open.lines) > 0
	})
	for _, name := range fileNames(r.expand(parsed.targets)) {
		kept := new(shared)
		second := strings.LastIndexByte(name, '.')
		switch {
		case parsed.setsVariable:
			if a, found := parseAssignment(trim(afterTargets)); found {
				if r.strict != nil && a.operator == ":=" {
					a.value = literal(r.expand(a.value))
				}
				book.keepSetting(name, a, trim(afterTargets))
			}
			continue
		case name == ".PHONY":
			names := fileNames(r.expand(parsed.prerequisites))
			book.phony = append(book.phony, names...)
			if !kept.isDoubtful {
				book.surelyPhony = append(book.surelyPhony, names...)
			}
		case strings.Contains(name, "%"):
			kept.pattern = name
			book.patterns = append(book.patterns, kept)
		case second > 0 && r.suffixes[name[:second]] && r.suffixes[name[second:]]:
			kept.pattern = "%" + name[second:]
			kept.prerequisites = "%" + name[:second]
			book.patterns = append(book.patterns, kept)
		default:
			if pattern, static := cutBare(afterTargets, ":"); static != "" {
				kept.pattern = trim(r.expand(pattern))
			}
			book.explicit[name] = append(book.explicit[name], kept)
			if r.strict != nil && !r.strict.hasSureGoal && (name[0] != '.' || strings.Contains(name, "/")) {
				r.strict.firstGoals = append(r.strict.firstGoals, name)
				r.strict.hasSureGoal = !kept.isDoubtful && !strings.Contains(name, unknown)
			}
		}
		book.open = append(book.open, kept)
	}
	if command, inline := strings.CutPrefix(rest, ";"); inline {
		r.keepRecipeLine(command)
	}
}

func (b *recipeBook) keepSetting(target string, a assignment, code string) {
	if strings.Contains(target, "%") && b.settings[target] == nil {
		b.patternsWithSettings = append(b.patternsWithSettings, target)
	}
	b.settings[target] = append(b.settings[target], a)
	b.ownExports[target] = append(b.ownExports[target], code)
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
	case "file":
		// What it writes is judged as a $(shell ...) that does the same.
		if target := trim(v.expandPart(first, at)); strings.HasPrefix(target, ">") {
			*v.queries = append(*v.queries, "echo "+target)
		}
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
