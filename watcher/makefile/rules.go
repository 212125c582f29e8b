package makefile

import (
	"slices"
	"strings"
)

// defaultSuffixes are those for which make takes `.c.o:` as a suffix rule.
const defaultSuffixes = ".out .a .ln .o .c .cc .C .cpp .p .f .F .m .r .y .l .ym .yl .s .S .mod .sym " +
	".def .h .info .dvi .tex .texinfo .texi .txinfo .w .ch .web .sh .elc .el"

// A rule is one line's `targets: prerequisites ## text`.
type rule struct {
	targets, prerequisites string
	comment                string
	// setsVariable marks `target: NAME = value`, which alone makes no target.
	setsVariable bool
}

func parseRule(line string) (parsed rule, found bool) {
	code, rest := cutBare(line, "#;")
	targets, prerequisites := cutBare(code, ":")
	if prerequisites == "" {
		return rule{}, false
	}
	parsed = rule{
		targets: strings.TrimSuffix(trim(targets), "&"), prerequisites: strings.TrimLeft(prerequisites, ":"), comment: rest,
	}
	if strings.HasPrefix(rest, ";") {
		parsed.comment = commentAfterRecipe(rest)
	}
	parsed.setsVariable = indexBare(parsed.prerequisites, "=") >= 0
	if parsed.setsVariable {
		parsed.prerequisites = ""
	} else if _, patterns := cutBare(parsed.prerequisites, ":"); patterns != "" {
		parsed.prerequisites = patterns[1:] // a static pattern rule
	}
	return parsed, true
}

// commentAfterRecipe finds the comment that the shell would see in `; command ## text`.
func commentAfterRecipe(recipe string) string {
	for {
		before, rest := cutBare(recipe, `#"'`)
		switch {
		case rest == "" || (rest[0] == '#' && strings.TrimRight(before, blanks+";") != before):
			return rest
		case rest[0] == '#':
			recipe = rest[1:]
		default:
			_, recipe, _ = strings.Cut(rest[1:], rest[:1])
		}
	}
}

func (r *fileReader) readRule(line string, above comments) {
	parsed, found := parseRule(line)
	if !found && r.strict != nil {
		code, _ := cutBare(line, "#")
		r.readReferences(trim(code))
		return
	}
	if !found {
		if !strings.Contains(line, "$") {
			earlier := len(r.warnings)
			r.warn("%.60q is no rule, assignment or comment, and make will refuse it (a recipe line starts with a tab)", line)
			r.fatal = append(r.fatal, r.warnings[earlier:]...)
		}
		// What $(eval ...) defines is out of our sight.
		r.variables.incomplete = r.variables.incomplete || strings.Contains(line, "$(eval ")
		return
	}
	r.inRule = !parsed.setsVariable
	r.keepRule(line, parsed)
	if r.strict != nil && trim(parsed.targets) != ".SUFFIXES" {
		return // the rest is for the list of targets
	}
	documentation, plain := trailingText(parsed.comment)
	switch trim(parsed.targets) {
	case ".PHONY":
		r.above = above
		if documentation != "" {
			if names := fileNames(r.expand(parsed.prerequisites)); len(names) == 1 {
				r.catalog.entry(names[0]).describe(documentation, onPhony)
			}
		}
		return
	case ".SUFFIXES":
		r.addSuffixes(fileNames(r.expand(parsed.prerequisites)))
		return
	}
	names := fileNames(r.sources.mask(r.expand(parsed.targets)))
	if (documentation != "" || len(above.documentation) > 0) && strings.Contains(strings.Join(names, ""), unknown) {
		r.warn("target %.200s is skipped: only running make could tell its name", trim(parsed.targets))
	}
	for _, name := range slices.DeleteFunc(names, r.isNoTarget) {
		name = r.sources.unmask(name)
		if r.firstGoal == "" && r.inRule && r.untaken() == nil && (name[0] != '.' || strings.Contains(name, "/")) {
			r.firstGoal = name
		}
		if !strings.Contains(name, unknown) {
			r.catalog.add(name, mention{
				rule: parsed, documentation: documentation, plain: plain, above: above, category: r.category, at: r.variables.now,
			})
		}
	}
}

func (p *parser) addSuffixes(suffixes []string) {
	for _, suffix := range suffixes {
		p.suffixes[suffix] = true
	}
}

// isNoTarget reports whether a name is a pattern, a special target or a suffix rule.
func (p *parser) isNoTarget(name string) bool {
	if strings.ContainsAny(name, "%*?") {
		return true
	}
	if name[0] != '.' {
		return false
	}
	second := strings.LastIndexByte(name, '.')
	return strings.Trim(name[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" ||
		(p.suffixes[name[second:]] && (second == 0 || p.suffixes[name[:second]]))
}
