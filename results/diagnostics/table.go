package diagnostics

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// A shortFormat is a format that patterns describe in full. Their groups are
// file, line, column, severity, message, code and test.
type shortFormat struct {
	// starts are the ways in which the text can begin, with | between them.
	starts string
	grade  grade
	// pattern matches the first line. If then is set, it must match one of the next maxGapLines lines, which
	// completes the finding.
	pattern, then string
	// message stands in where the tool prints none.
	message string
	// indented says that the indented lines below carry the message on.
	indented bool
}

const (
	fileLine       = `(?P<file>\S.*?):(?P<line>\d+)`
	fileLineColumn = fileLine + `(?::(?P<column>\d+))?`
	elixirPlace    = `(?P<file>\S+\.exs?):(?P<line>\d+)(?::(?P<column>\d+))?`
	anyMessage     = `(?P<message>.+)`
	notFormatted   = "not formatted"
	// maxGapLines is how far below its first line a short format may end.
	maxGapLines = 8
)

// shortFormats are known by the start of their line.
var shortFormats = []shortFormat{
	{starts: "CMake ", grade: sure, indented: true,
		pattern: `^CMake (?P<severity>Error|(?:Deprecation )?Warning)(?: \(\w+\))?` +
			`(?: (?:at|in) (?P<file>.+?)(?::(?P<line>\d+))?(?: \(\w+\))?)?:(?P<message> .*)?$`},
	{starts: "PHP |Parse error: |Fatal error: |Warning: |Deprecated: |Notice: ", grade: likely,
		pattern: `^(?:PHP )?(?P<severity>[\w ]+): +` + anyMessage +
			` in (?P<file>.+?\.php)(?: on line |:)(?P<line>\d+)$`},
	{starts: "ERROR: |INFO: ", grade: likely, // Psalm
		pattern: `^(?P<severity>\w+): (?P<code>\w+) - ` + fileLineColumn + ` - ` + anyMessage},
	{starts: "error - |warning - |info - ", grade: likely, // dart analyze
		pattern: `^(?P<severity>\w+) - ` + fileLineColumn + ` - ` + anyMessage + ` - (?P<code>\w+)$`},
	{starts: "error • |warning • |info • ", grade: likely, // flutter analyze
		pattern: `^(?P<severity>\w+) • ` + anyMessage + ` • ` + fileLineColumn + ` • (?P<code>\w+)$`},
	{starts: "** (", grade: likely, // Elixir
		pattern: `^\*\* \((?P<code>\w+)\) (?:(?P<message>.+) on )?` + elixirPlace + `:(?P<message> .+)?$`},
	{starts: "┃ [", grade: likely, // Credo
		pattern: `^┃ \[[A-Z]\] \S+ ` + anyMessage, then: `^┃ +` + elixirPlace},
	{starts: "-- [E|-- Error|-- Warning", grade: likely, indented: true, // Scala 3
		pattern: `^-- (?:\[(?P<code>E\d+)\] )?(?P<message>.*?)(?P<severity>Error|Warning): ` +
			fileLineColumn + `[ -]*$`},
	{starts: "Build file '|Settings file '|Script '", grade: likely, // Gradle
		pattern: `^[\w ]+'(?P<file>.+)' line: (?P<line>\d+)$`, then: `^> ` + anyMessage},
	{starts: "In ", grade: likely, // ShellCheck
		pattern: `^In (?P<file>.+) line (?P<line>\d+):$`, then: `\^ ?-* ?(?P<code>SC\d+)(?: \(\w+\))?: ` + anyMessage},
	{starts: `File "`, grade: likely, // OCaml
		pattern: `^File "(?P<file>.+)", lines? (?P<line>\d+)[-\d]*, characters (?P<column>\d+)-\d+:$`,
		then:    `^(?P<severity>Error|Warning)[^:]*: ` + anyMessage},

	{starts: "would reformat |Would reformat: ", grade: likely, message: notFormatted, // black, ruff
		pattern: `^\w+ reformat:? (?P<file>.+)`},
	{starts: "error: cannot format ", grade: likely, // black
		pattern: `^error: cannot format (?P<file>.+?): (?P<message>.+?)(?:: (?P<line>\d+):(?P<column>\d+).*)?$`},
	{starts: "ERROR: ", grade: likely, // isort
		pattern: `^ERROR: (?P<file>.+) (?P<message>Imports are incorrectly sorted.*)`},
	{starts: "Changed ", grade: likely, message: notFormatted, pattern: `^Changed (?P<file>.+\.dart)$`},
	{starts: "Diff in ", grade: likely, message: notFormatted, // rustfmt
		pattern: `^Diff in (?P<file>.+?)(?::| at line )(?P<line>\d+):$`},
	{starts: "diff ", grade: likely, message: notFormatted, // gofmt -d
		pattern: `^diff (?:-u )?.+\.orig (?P<file>.+)`},
}

// afterPlace are known by what follows "file:line" or "file:line:column", and their patterns see only that.
var afterPlace = []shortFormat{
	{starts: ": C: |: R: |: W: |: E: |: F: ", grade: likely, // RuboCop fails on each of these
		pattern: `^: .: (?:\[\w+\] )?(?:(?P<code>\w+/[\w/]+): )?` + anyMessage},
	{starts: ":in ", grade: lastResort, pattern: "^:in [`'].*?': " + anyMessage},           // Ruby's crash
	{starts: ":", grade: sure, pattern: `^:(?P<test>[^: ].*?):FAIL(?::(?P<message>.*))?$`}, // Unity
	{starts: " lint/| assist/| parse | suppressions/", grade: likely, // Biome
		pattern: `^ (?P<code>\S+) .*━$`, then: `^(?P<severity>[×✖!]) ` + anyMessage},
}

// A placedFormat reads what follows a place.
type placedFormat struct {
	starts []string
	read   func(out *output, rest line, known place) bool
}

var placedFormats = sync.OnceValue(func() (all []placedFormat) {
	for _, short := range afterPlace {
		all = append(all, placedFormat{alternatives(short.starts), short.reader()})
	}
	return all
})

func (s shortFormat) format() format {
	read := s.reader()
	return starting(func(out *output, l line) bool { return read(out, l, place{}) }, alternatives(s.starts)...)
}

// reader returns the function that reads this format from part of a line, given what is known already.
func (s shortFormat) reader() func(out *output, l line, known place) bool {
	first := pattern(s.pattern)
	then := pattern(s.then)
	return func(out *output, l line, known place) bool {
		found := finding{place: known, grade: s.grade, outputLine: l.number}
		if !found.fillFrom(first(), l.text) {
			return false
		}
		found.message = cmp.Or(found.message, s.message)
		switch {
		case s.then != "":
			return out.begin(&twoParts{finding: found, then: then()})
		case s.indented:
			return out.begin(&paragraph{finding: found, indent: l.indent})
		}
		return out.add(found)
	}
}

// twoParts waits for the line that completes a finding.
type twoParts struct {
	finding
	then   *regexp.Regexp
	waited int
	done   bool
}

func (t *twoParts) accept(l line) bool {
	if _, isError := compilerError(l); t.done || t.waited == maxGapLines || isError {
		return false
	}
	t.waited++
	t.done = t.fillFrom(t.then, l.text)
	return true
}

func (t *twoParts) findings() []finding {
	if !t.done {
		return nil
	}
	return []finding{t.finding}
}

// A paragraph is a message in the indented lines under its place. Quoted source, behind a line number, is left out.
type paragraph struct {
	finding
	indent int
}

func (p *paragraph) accept(l line) bool {
	if _, rest, numbered := cutNumber(l.text); numbered && strings.HasPrefix(rest, " |") {
		return true
	}
	if !l.isUnder(p.indent) {
		return false
	}
	p.addMessageLine(strings.TrimLeft(l.text, "|^ "))
	return true
}

func (p *paragraph) findings() []finding { return []finding{p.finding} }
