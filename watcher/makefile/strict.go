package makefile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// A listing of targets may guess; a dry run may not. A strict reading differs from the ordinary one in three ways:
//
//   - It expands at the moments when make does, and follows define, $(call), $(foreach) and $(eval).
//   - Where only running make could choose, as between a conditional's arms, it takes every choice.
//     A value that differs between them is unknown, and a name with an unknown part stands for all that fit it.
//   - It notes a function that does something when it is expanded, as $(file >...) does.
type strictReading struct {
	*parser
	// place is the line that is being read or expanded.
	place recipeLine
	// objection is the first reason to refuse a dry run.
	objection error
	// overrides are the variables of make's command line, and overridden those that the Makefile sets all the same.
	overrides  map[string]string
	overridden map[string]bool
	exported   map[string]bool
	exportsAll bool
	// hidesFlags says that a sub-make may not hear of -n.
	hidesFlags bool
	// doubts counts the functions, around what is being expanded, that may not expand it.
	doubts int
	// evals counts the calls of $(eval), and openEvals those that are being read.
	evals, openEvals int
	// unknownNames are the variables whose names have an unknown part.
	unknownNames []string
	expanding    map[string]bool
	// firstGoals may each be the first target of the Makefile. The last is sure to be there if hasSureGoal.
	firstGoals  []string
	hasSureGoal bool
	// searchPath holds the folders that vpath and VPATH name.
	searchPath []string
}

func (s *strictReading) object(why string) {
	if s.objection == nil && s.untaken() == nil {
		s.objection = s.place.refusal(why)
	}
}

func (s *strictReading) isInDoubt() bool { return s.doubts > 0 || s.inDoubt() }

// mayMatch reports whether two names can be the same, whatever their unknown parts are.
func mayMatch(a, b string) bool {
	if !strings.Contains(a, unknown) {
		a, b = b, a
	}
	start, _, hasUnknown := strings.Cut(a, unknown)
	if !hasUnknown {
		return a == b
	}
	end := a[strings.LastIndex(a, unknown)+1:]
	otherStart, _, isOpen := strings.Cut(b, unknown)
	otherEnd := b[strings.LastIndex(b, unknown)+1:]
	startsFit := strings.HasPrefix(otherStart, start) || (isOpen && strings.HasPrefix(start, otherStart))
	endsFit := strings.HasSuffix(otherEnd, end) || (isOpen && strings.HasSuffix(end, otherEnd))
	return startsFit && endsFit
}

// forcedLine matches a line that make runs even under -n.
var forcedLine = lazy.Regexp(`(?m)^[-@ \t\x00]*\+`)

// either is a value that may be a or b. It keeps a + that would force a recipe's line.
func either(a, b string) string {
	switch {
	case a == b:
		return a
	case forcedLine().MatchString(a) || forcedLine().MatchString(b):
		return "+" + unknown
	}
	return unknown
}

// assign records an assignment, and expands it now if make would.
func (s *strictReading) assign(a assignment) {
	if s.untaken() != nil {
		return
	}
	v := s.variables
	history := v.history[a.name]
	isDoubtful := s.isInDoubt() || strings.Contains(a.name, unknown)
	isSimple := len(history) > 0 && history[len(history)-1].isSimple
	switch a.operator {
	case "?=":
		_, isInherited := s.sources.view.LookupEnv(a.name)
		if isInherited || slices.ContainsFunc(history, func(d definition) bool { return !d.isDoubtful }) {
			return
		}
		isDoubtful = isDoubtful || len(history) > 0
		isSimple = false
	case "!=":
		a.value = "$(shell " + a.value + ")"
		isSimple = true
	case ":=", "=":
		isSimple = a.operator == ":="
	}
	if isSimple {
		a.value = literal(s.expand(a.value))
	}
	if strings.HasSuffix(a.name, "MAKEFLAGS") && !areHarmlessFlags(s.expand(a.value)) {
		s.object("it may change what -n means")
	}
	if strings.Contains(a.name, unknown) && len(history) == 0 {
		s.unknownNames = append(s.unknownNames, a.name)
	}
	added := definition{operator: a.operator, text: a.value, isSimple: isSimple, isDoubtful: isDoubtful}
	v.history[a.name] = append(v.history[a.name], added)
}

// noteModifiers reads the export, unexport and override that begin a line.
func (s *strictReading) noteModifiers(code string, names ...string) {
	if s.untaken() != nil {
		return
	}
	modifiers := fields(strings.TrimSuffix(code, withoutModifiers(code)))
	if code == "export" || code == "unexport" {
		s.exportsAll = true
		s.hidesFlags = s.hidesFlags || code == "unexport"
	}
	for _, name := range names {
		s.exported[name] = s.exported[name] || slices.Contains(modifiers, "export")
		s.overridden[name] = s.overridden[name] || slices.Contains(modifiers, "override")
		if name == "MAKEFLAGS" && (s.overridden[name] || slices.Contains(modifiers, "unexport")) {
			s.hidesFlags = true
		}
	}
}

// value returns what a variable holds now.
func (s *strictReading) value(name string) string {
	if !strings.Contains(name, unknown) {
		value := s.ownValue(name)
		for _, other := range s.unknownNames {
			if mayMatch(other, name) {
				value = either(value, s.ownValue(other))
			}
		}
		return value
	}
	value := unknown
	for _, other := range slices.Collect(maps.Keys(s.variables.history)) {
		if s.variables.spend(0) && mayMatch(other, name) && !s.expanding[other] {
			s.expanding[other] = true
			value = either(value, s.ownValue(other))
			delete(s.expanding, other)
		}
	}
	return value
}

func (s *strictReading) ownValue(name string) string {
	given, isGiven := s.overrides[name]
	if isGiven && !s.overridden[name] {
		return s.variables.expandPart(given, 0)
	}
	history := s.variables.history[name]
	first := 0
	for i, d := range history {
		if d.operator != "+=" && !d.isDoubtful {
			first = i
		}
	}
	value, isInherited := s.sources.view.LookupEnv(name)
	if !isInherited && isBuiltIn(name) {
		value = unknown
	}
	for _, d := range history[first:] {
		text := s.variables.expandPart(d.text, 0)
		if !s.variables.spend(len(text)) {
			return unknown
		}
		switch {
		case d.operator == "+=" && d.isDoubtful:
			value = joinWords(value, either("", text))
		case d.operator == "+=":
			value = joinWords(value, text)
		case d.isDoubtful:
			value = either(value, text)
		default:
			value = text
		}
	}
	if isGiven {
		return either(value, given)
	}
	return value
}

func joinWords(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + " " + b
}

// readReferences reads a line that is no rule or assignment until it is expanded.
func (r *fileReader) readReferences(code string) {
	if r.untaken() != nil {
		return
	}
	expanded := trim(r.expand(code))
	// A $(shell ...) on a line of its own is there for what it does, and prints nothing.
	isShell := strings.HasPrefix(code[min(2, len(code)):], "shell ")
	switch _, isRule := parseRule(literal(expanded)); {
	case isRule:
		r.readRule(literal(expanded), comments{})
	case strings.Contains(expanded, unknown) && !isShell:
		r.strict.object("only running make could tell which rules this line adds")
	}
}

func readStrictly(call makeCall, env environ.Env) *strictReading {
	p := newParser(call.dir, env)
	p.book = newRecipeBook()
	s := &strictReading{
		parser: p, overrides: call.overrides,
		overridden: map[string]bool{}, exported: map[string]bool{}, expanding: map[string]bool{},
	}
	p.strict = s
	p.variables.strict = s
	for name, value := range map[string]string{
		"MAKE": "make", "MFLAGS": "-n", "MAKECMDGOALS": strings.Join(call.goals, " "), "MAKELEVEL": strconv.Itoa(call.level),
	} {
		s.assign(assignment{name, ":=", literal(value)})
	}
	for name, value := range call.exported {
		p.variables.history[name] = slices.Insert(p.variables.history[name], 0,
			definition{operator: "=", text: literal(value), isDoubtful: true})
	}
	makefiles := call.makefiles
	if found, err := Find(call.dir); err == nil && len(makefiles) == 0 {
		makefiles = []string{nameFrom(call.dir, found)}
	}
	for _, name := range makefiles {
		s.include(name, p.readFile)
	}
	return s
}

// include reads a makefile. One that is missing is no danger, unless a rule makes it.
func (s *strictReading) include(name string, read func(string) error) {
	if s.untaken() != nil {
		return
	}
	s.book.included = append(s.book.included, name)
	place := s.place
	if err := read(name); err != nil && s.exists(name) {
		s.place = cmp.Or(place, recipeLine{file: name, number: 1})
		s.object(fmt.Sprintf("%.200s cannot be examined (%v)", name, err))
	}
}

func (s *strictReading) addSearchPath(folders string) {
	s.searchPath = append(s.searchPath, fields(strings.ReplaceAll(s.expand(folders), ":", " "))...)
}

// mayFind reports whether make may find a file, here or on its search path.
func (s *strictReading) mayFind(name string) bool {
	return s.exists(name) || slices.ContainsFunc(s.searchPath, func(folder string) bool {
		return strings.Contains(folder, unknown) || s.exists(folder+"/"+name)
	})
}

func (s *strictReading) exists(name string) bool {
	_, err := disk.StampOf(s.sources.locate(name))
	return err == nil
}
