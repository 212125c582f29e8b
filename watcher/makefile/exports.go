package makefile

import (
	"maps"
	"slices"
	"strings"
)

// exports says which variables make hands to the commands of a recipe.
type exports struct {
	// named is true for a variable after export, and false after unexport.
	named map[string]bool
	all   bool
}

// note reads the words before the names of some variables, as in `override export NAME = value`.
func (e *exports) note(code string, names ...string) {
	modifiers := fields(strings.TrimSuffix(code, withoutModifiers(code)))
	if code == "export" || code == "unexport" {
		e.all = code == "export"
	}
	isExported := slices.Contains(modifiers, "export")
	if !isExported && !slices.Contains(modifiers, "unexport") {
		return
	}
	for _, name := range names {
		e.named[name] = isExported
		// A name that only a run could tell may be any.
		e.all = e.all || (isExported && strings.Contains(name, unknown))
	}
}

// noteModifiers takes in the words, such as export, before the names of some variables.
func (r *fileReader) noteModifiers(code string, names ...string) {
	switch {
	case r.strict != nil:
		r.strict.noteModifiers(code, names...)
	case r.keeps():
		r.book.exports.note(code, fields(r.expand(strings.Join(names, " ")))...)
	}
}

// environment returns the variables that the Makefile sets for a target's commands, each as NAME=value.
// Most targets have the same ones, so the last answer is kept, and an automatic variable counts as unknown.
func (p *planner) environment(target scope) []string {
	last := p.lastScope
	if last == nil || !maps.Equal(last.values, target.values) || !maps.Equal(last.exports.named, target.exports.named) {
		p.variables.bound = maps.Clone(target.values)
		for _, automatic := range fields("@ @D @F < ^ + ? *") {
			p.variables.bound[automatic] = unknown
		}
		p.lastScope = &target
		p.lastEnv = p.exportedTo(target)
	}
	return p.lastEnv
}

func (p *planner) exportedTo(target scope) (env []string) {
	named := maps.Clone(p.book.exports.named)
	maps.Copy(named, target.exports.named)
	exportsAll := p.book.exports.all || p.book.explicit[".EXPORT_ALL_VARIABLES"] != nil
	names := slices.AppendSeq(slices.Collect(maps.Keys(p.variables.history)), maps.Keys(target.values))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		isExported, isNamed := named[name]
		// Make hands on what came from its environment, with the value that the Makefile has given it.
		given, isInherited := p.sources.view.LookupEnv(name)
		if !isNamed {
			isExported = exportsAll || isInherited
		}
		if !isExported || !isUsersVariable(name) {
			continue
		}
		value := strings.ReplaceAll(p.expand("$("+name+")"), unknown, Computed)
		if value != given {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// isUsersVariable reports whether a name is one that a shell takes, and that make does not set by itself.
func isUsersVariable(name string) bool {
	isOther := func(r rune) bool {
		isLetter := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
		return !isLetter && r != '_' && (r < '0' || r > '9')
	}
	isMakes := slices.Contains([]string{"CURDIR", "PWD", "SHELL", "MAKEFILE_LIST", "MAKEFLAGS"}, name)
	return name != "" && name[0] > '9' && !isMakes && !strings.ContainsFunc(name, isOther)
}
