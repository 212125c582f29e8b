package makefile

import (
	"path/filepath"
	"slices"
	"strings"
)

// arities lists the functions that we work out: those that paths and names are built with.
var arities = map[string]int{
	"wildcard": 1, "abspath": 1, "realpath": 1, "dir": 1, "notdir": 1, "basename": 1,
	"firstword": 1, "lastword": 1, "strip": 1, "sort": 1,
	"addprefix": 2, "addsuffix": 2, "filter": 2, "filter-out": 2, "findstring": 2, "subst": 3, "patsubst": 3,
}

func (v *variables) call(name, text string, at int) string {
	arity, known := arities[name]
	switch {
	case name == "shell":
		return v.shell(v.expandPart(text, at))
	case name == "if":
		return v.choose(text, at)
	case !known && v.strict != nil:
		return v.strict.call(name, text)
	case !known && v.queries != nil:
		return v.callInPlan(name, text, at)
	case !known:
		return unknown
	}
	arguments := make([]string, arity)
	for i := range arity - 1 {
		argument, rest := cutBare(text, ",")
		if rest == "" {
			return unknown
		}
		arguments[i] = v.expandPart(argument, at)
		text = rest[1:]
	}
	arguments[arity-1] = v.expandPart(text, at)
	return v.apply(name, arguments)
}

// choose works out $(if CONDITION,YES,NO).
func (v *variables) choose(text string, at int) string {
	condition, rest := cutBare(text, ",")
	yes, no := cutBare(strings.TrimPrefix(rest, ","), ",")
	no = strings.TrimPrefix(no, ",")
	condition = trim(v.expandPart(condition, at))
	switch {
	case condition == "":
		return v.expandPart(no, at)
	case !strings.ContainsAny(condition, unknown+Computed):
		return v.expandPart(yes, at)
	case v.strict != nil:
		return either(v.strict.inDoubtOf(yes), v.strict.inDoubtOf(no))
	}
	// Both are expanded, since a plan needs the $(shell ...) in either.
	yes = v.expandPart(yes, at)
	no = v.expandPart(no, at)
	switch {
	case hasWindowsSuffix(yes):
		return no
	case hasWindowsSuffix(no):
		return yes
	}
	return unknown
}

func (v *variables) apply(name string, arguments []string) string {
	first := arguments[0]
	last := arguments[len(arguments)-1]
	words := fields(last)
	// The cost is paid first, since the result can be far longer than the arguments.
	repeats := len(words)
	if name == "subst" {
		repeats = strings.Count(last, first)
	}
	others := strings.Join(arguments[:len(arguments)-1], "")
	if !v.spend(repeats*(len(others)+stepCost)) || strings.Contains(others+last, unknown) {
		if v.strict != nil {
			return either(unknown, strings.Join(arguments, "\n"))
		}
		return unknown
	}
	switch name {
	case "subst":
		if first == "" {
			return last + arguments[1]
		}
		return strings.ReplaceAll(last, first, arguments[1])
	case "findstring":
		switch {
		case strings.Contains(last, first):
			return first
		case strings.Contains(first+last, Computed):
			return unknown
		}
		return ""
	case "firstword":
		words = words[:min(1, len(words))]
	case "lastword":
		words = words[max(0, len(words)-1):]
	case "sort":
		slices.Sort(words)
		words = slices.Compact(words)
	default:
		for i, word := range words {
			words[i] = v.applyToWord(name, arguments, word)
			if !v.spend(len(words[i])) {
				return unknown
			}
		}
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func (v *variables) applyToWord(name string, arguments []string, word string) string {
	dir, base := filepath.Split(word)
	switch name {
	case "wildcard", "realpath":
		return v.lookOnDisk(name, word)
	case "abspath":
		return filepath.Clean(v.sources.locate(word))
	case "dir":
		if dir == "" {
			return "./"
		}
		return dir
	case "notdir":
		return base
	case "basename":
		return strings.TrimSuffix(word, filepath.Ext(word))
	case "addprefix":
		return arguments[0] + word
	case "addsuffix":
		return word + arguments[0]
	case "patsubst":
		if stem, matches := matchStem(arguments[0], word); matches {
			return strings.Replace(arguments[1], "%", stem, 1)
		}
	case "filter", "filter-out":
		listed := slices.ContainsFunc(fields(arguments[0]), func(pattern string) bool {
			_, matches := matchStem(pattern, word)
			return matches
		})
		if listed != (name == "filter") {
			return ""
		}
	}
	return word
}

func (v *variables) lookOnDisk(function, word string) string {
	if v.offline {
		return unknown
	}
	names, complete := v.sources.glob(v.sources.expandHome(word))
	if !complete {
		return unknown
	}
	if function == "realpath" && len(names) > 0 {
		path, _ := filepath.EvalSymlinks(v.sources.locate(word))
		return path
	}
	return strings.Join(names, " ")
}

func matchStem(pattern, word string) (stem string, matches bool) {
	prefix, suffix, hasStem := strings.Cut(pattern, "%")
	if !hasStem {
		return "%", pattern == word
	}
	stem, begins := strings.CutPrefix(word, prefix)
	stem, ends := strings.CutSuffix(stem, suffix)
	return stem, begins && ends
}
