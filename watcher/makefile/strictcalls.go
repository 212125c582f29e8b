package makefile

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// inDoubtOf expands text that make may not expand.
func (s *strictReading) inDoubtOf(text string) string {
	s.doubts++
	defer func() { s.doubts-- }()
	return s.variables.expandPart(text, 0)
}

// call works out the functions that the ordinary reading leaves unknown.
func (s *strictReading) call(name, text string) string {
	expand := func(text string) string { return s.variables.expandPart(text, 0) }
	arguments := splitArguments(text)
	switch name {
	case "eval":
		s.eval(expand(text))
		return ""
	case "call":
		return s.callVariable(arguments)
	case "foreach":
		if len(arguments) >= 3 {
			return s.foreach(trim(expand(arguments[0])), expand(arguments[1]), strings.Join(arguments[2:], ","))
		}
	case "info", "warning", "error":
		expand(text)
		return ""
	case "value":
		if history := s.variables.history[trim(expand(text))]; len(history) == 1 && !history[0].isSimple {
			return history[0].text
		}
	case "file":
		if !strings.HasPrefix(trim(expand(text)), "<") {
			s.object("make writes the file of $(file ...) even then")
		}
	case "guile":
		s.object("make runs $(guile ...) even then")
	}
	value := unknown
	for _, argument := range arguments {
		value = either(value, s.inDoubtOf(argument))
	}
	return value
}

func splitArguments(text string) (arguments []string) {
	for {
		argument, rest := cutBare(text, ",")
		arguments = append(arguments, argument)
		if rest == "" {
			return arguments
		}
		text = rest[1:]
	}
}

func (s *strictReading) callVariable(arguments []string) string {
	v := s.variables
	bound := map[string]string{}
	for name, value := range v.bound {
		if _, err := strconv.Atoi(name); err != nil {
			bound[name] = value
		}
	}
	for i, argument := range arguments {
		bound[strconv.Itoa(i)] = v.expandPart(argument, 0)
	}
	name := trim(bound["0"])
	if slices.Contains([]string{"file", "eval", "guile"}, name) {
		s.object("what $(call " + name + ") does cannot be worked out")
	}
	if s.expanding[name] && s.doubts > 0 {
		return unknown // nothing would end the recursion, and the outer call sees all that this one could do
	}
	outer := v.bound
	wasExpanding := s.expanding[name]
	v.bound = bound
	s.expanding[name] = true
	defer func() {
		v.bound = outer
		s.expanding[name] = wasExpanding
	}()
	if _, isDefined := v.history[name]; !isDefined {
		return either(unknown, s.value(name)) // it may name a function
	}
	return s.value(name)
}

func (s *strictReading) foreach(name, list, body string) string {
	v := s.variables
	outer := v.bound
	defer func() { v.bound = outer }()
	v.bound = map[string]string{}
	maps.Copy(v.bound, outer)
	var results []string
	for _, word := range fields(list) {
		v.bound[name] = word
		if strings.Contains(word, unknown) {
			results = append(results, either(unknown, s.inDoubtOf(body)))
		} else {
			results = append(results, v.expandPart(body, 0))
		}
	}
	return strings.Join(results, " ")
}

// eval reads text as a part of the Makefile. Its lines count as the line that holds the call.
func (s *strictReading) eval(text string) {
	if !s.variables.spend(len(text)) {
		return
	}
	s.evals++
	s.openEvals++
	open := s.book.open
	s.readText("", text)
	s.book.open = open
	s.openEvals--
}
