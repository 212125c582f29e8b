package makefile

import (
	"slices"
	"sort"
	"strings"
)

const (
	// unknown stands in expanded text for what only running make could tell.
	unknown = "\x00"
	// One expansion, and all of a reading's together, may handle this many bytes. A step
	// counts as stepCost of them. What is left then is unknown.
	maxExpansionWork = 4 << 20
	maxReadingWork   = 128 << 20
	stepCost         = 32
	maxNesting       = 200
)

// variables holds every assignment with its moment, so that a value is worked out only
// when a name or an include needs it. Most never are, and their wildcards cost nothing.
type variables struct {
	sources *sources
	history map[string][]definition
	now     int
	// incomplete is set once something was skipped that may have defined variables.
	incomplete bool
	// offline makes unknown whatever needs the file system.
	offline bool
	// While a plan is made, queries gathers the $(shell ...) commands, and bound holds
	// the automatic variables and those of the target.
	queries *[]string
	bound   map[string]string

	// strict is set for the reading that comes before a dry run.
	strict *strictReading

	work, workLimit, nesting int
	// gaveUp says that some expansion reached a limit.
	gaveUp bool
}

type definition struct {
	operator, text string
	at             int
	untaken        *branch // if set, it holds only until that branch ends
	// Only a strict reading sets these. A simple text was expanded already; make may pass over a doubtful one.
	isSimple, isDoubtful bool
}

func (v *variables) assign(a assignment, untaken *branch) {
	if v.strict != nil {
		v.strict.assign(a)
		return
	}
	switch a.operator {
	case "?=":
		if _, inherited := v.sources.view.LookupEnv(a.name); inherited || v.isSet(a.name) {
			return
		}
	case "!=":
		a.operator = ":="
		a.value = "$(shell " + a.value + ")"
	}
	added := definition{operator: a.operator, text: a.value, at: v.now, untaken: untaken}
	v.history[a.name] = append(v.history[a.name], added)
	v.now++
}

func (v *variables) isSet(name string) bool {
	v.allowWork()
	return len(v.definitions(name, v.now)) > 0
}

func (v *variables) allowWork() { v.workLimit = min(v.work+maxExpansionWork, maxReadingWork) }

// literal quotes text for use as a variable's value.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// expand expands text as make would have at a moment.
func (v *variables) expand(text string, at int) string {
	v.allowWork()
	return v.expandPart(text, at)
}

func (v *variables) spend(bytes int) bool {
	if cost := bytes + stepCost; cost <= v.workLimit-v.work {
		v.work += cost
		return true
	}
	v.work = v.workLimit
	v.gaveUp = true
	return false
}

func (v *variables) expandPart(text string, at int) string {
	if !strings.Contains(text, "$") {
		return text
	}
	if v.nesting >= maxNesting || !v.spend(len(text)) {
		v.gaveUp = true
		return unknown
	}
	v.nesting++
	defer func() { v.nesting-- }()
	var expanded strings.Builder
	for {
		start := strings.IndexByte(text, '$')
		if start < 0 {
			return expanded.String() + text
		}
		end := referenceEnd(text, start)
		value := v.reference(text[start+1:end], at)
		if !v.spend(len(value)) {
			value = unknown
		}
		expanded.WriteString(text[:start])
		expanded.WriteString(value)
		text = text[end:]
	}
}

// reference expands what follows a $.
func (v *variables) reference(text string, at int) string {
	switch {
	case text == "$" || text == "":
		return text
	case len(text) == 1:
		return v.value(text, at)
	}
	text = text[1 : len(text)-1]
	if name, arguments := cutBare(text, blanks+":"); arguments != "" && arguments[0] != ':' {
		return v.call(name, trim(arguments), at)
	}
	name, substitution, _ := strings.Cut(v.expandPart(text, at), ":")
	value := v.value(name, at)
	from, to, substitutes := strings.Cut(substitution, "=")
	if !substitutes {
		return value
	}
	if !strings.Contains(from, "%") {
		from = "%" + from
		to = "%" + to
	}
	return v.apply("patsubst", []string{from, to, value})
}

// definitions returns those that make up a value: an assignment, then its additions.
func (v *variables) definitions(name string, at int) (found []definition) {
	history := v.history[name]
	earlier := history[:sort.Search(len(history), func(i int) bool { return history[i].at >= at })]
	for _, d := range slices.Backward(earlier) {
		if !v.spend(0) {
			return []definition{{text: unknown}}
		}
		if d.untaken == nil || at <= d.untaken.end {
			found = append(found, d)
			if d.operator != "+=" {
				break
			}
		}
	}
	slices.Reverse(found)
	return found
}

func (v *variables) value(name string, at int) string {
	if value, isBound := v.bound[name]; isBound {
		return value
	}
	if v.strict != nil {
		return v.strict.value(name)
	}
	found := v.definitions(name, at)
	if len(found) == 0 {
		value, inherited := v.sources.view.LookupEnv(name)
		if program := builtInProgram(name); !inherited && v.queries != nil && program != "" {
			return program
		}
		if !inherited && (v.incomplete || strings.Contains(name, unknown) || isBuiltIn(name)) {
			return unknown
		}
		return value
	}
	var values []string
	for _, d := range found {
		if found[0].operator == ":=" {
			at = d.at
		}
		value := v.expandPart(d.text, at)
		if !v.spend(len(value)) {
			return unknown
		}
		if value != "" {
			values = append(values, value)
		}
	}
	return strings.Join(values, " ")
}

// isBuiltIn reports whether make itself gives the variable a value.
func isBuiltIn(name string) bool {
	return strings.HasPrefix(name, "MAKE") ||
		slices.Contains([]string{"CC", "CXX", "CPP", "AR", "AS", "LD", "RM", ".FEATURES"}, name)
}
