package diagnostics

import (
	"strings"
	"sync"
)

// A testHeading is the line above a failed test's message and stack.
type testHeading struct {
	// starts, or else ends, are the ways in which the line can begin or end, with | between them.
	starts, ends string
	// numbered says that the line can also begin as in "1) ".
	numbered bool
	// pattern has the group test, unless the name is on the next line.
	pattern string
	// flat says that the lines below are not indented. They end at the first blank one after a place.
	flat bool
	// listed says that the heading counts only in a list of failures, since skipped tests look the same.
	listed bool
}

var testHeadings = []testHeading{
	// ExUnit
	{numbered: true, pattern: `^\d+\) (?P<test>(?:test|doctest|property) .+ \([\w.]+\))$`},
	// Minitest
	{numbered: true, starts: "Failure:|Error:", flat: true, pattern: `^(?:\d+\) )?(?:Failure|Error):$`},
	// RSpec, PHPUnit, JUnit
	{numbered: true, listed: true, flat: true, pattern: `^\d+\) (?P<test>.+)`},
	// dotnet test
	{starts: "Failed ", flat: true, pattern: `^Failed (?P<test>.+) \[[<\d][^\]]*\]$`},
	// Pest
	{starts: "FAILED  ", flat: true, pattern: `^FAILED  (?P<test>\S+ > .+?)(?:  .*)?$`},
	// Gradle
	{ends: " FAILED", pattern: `^(?P<test>\S.* > .+) FAILED$`},
	// dart test
	{ends: " [E]", pattern: `^[\d:]+ \+\d+[^:]*: (?P<test>.+) \[E\]$`},
	// ScalaTest
	{ends: " FAILED ***", pattern: `^- (?P<test>.+) \*\*\* FAILED \*\*\*$`},
	// Surefire
	{ends: "<<< FAILURE!|<<< ERROR!", flat: true, pattern: `^(?P<test>[^:]+?) +(?:-- )?Time elapsed: `},
}

func (h testHeading) format() format {
	heading := pattern(h.pattern)
	read := func(out *output, l line) bool {
		t := &testFailure{trace: out.newTrace(likely, l), indent: l.indent, flat: h.flat}
		return t.fillFrom(heading(), l.text) && out.begin(t)
	}
	return format{read: read, starts: alternatives(h.starts), ends: alternatives(h.ends)}
}

// A testListReader reads numbered tests.
type testListReader struct {
	listsFailures bool // the numbered entries are failed tests, and not skipped ones
}

var failureList = pattern(`^(?:Failures:|There w\w+ \d+ (?:error|failure)s?:)$`)

// readHeading reads the line above numbered tests, which says whether they failed.
func (r *testListReader) readHeading(out *output, l line) bool {
	r.listsFailures = out.level == noLevel && failureList().MatchString(l.text)
	return false
}

// headingFormats holds the format of each of testHeadings.
var headingFormats = sync.OnceValue(func() (all []format) {
	for _, heading := range testHeadings {
		all = append(all, heading.format())
	}
	return all
})

func (r *testListReader) readNumbered(out *output, l line) bool {
	for i, heading := range testHeadings {
		applies := heading.numbered && (r.listsFailures || !heading.listed)
		if applies && headingFormats()[i].read(out, l) {
			return true
		}
	}
	return false
}

// maxFlatLines ends a failure that is not indented and shows no place.
const maxFlatLines = 60

// A testFailure is a message and a stack, innermost frame first, in any language.
type testFailure struct {
	trace
	indent, lines int
	flat          bool
	// placed is set once any line has held a place. inStack is set by the first stack frame, which ends the
	// message.
	placed, inStack bool
}

var (
	minitestName = pattern(`^(\S+#.+?)(?: \[.*\])?:$`)
	// nextFailure matches the headings that follow a flat failure with no blank line between.
	nextFailure = pattern(`^\d+\) |^(?:Failed|Passed|Skipped) \S.*\]$|Time elapsed: `)
)

func (t *testFailure) accept(l line) bool {
	t.lines++
	if l.text == "" {
		return !t.flat || !t.placed
	}
	if t.endsAt(l) {
		return false
	}
	p, message, isFrame := anyFrame(l.text)
	if t.test == "" {
		m := minitestName().FindStringSubmatch(l.text)
		if m == nil {
			return false
		}
		t.test = m[1]
		message = ""
	}
	if isFrame && t.lines == 1 && !t.flat { // ExUnit begins with the place of the test itself
		t.place = p
		return true
	}
	if p.file != "" {
		t.placed = true
		t.outerFrame(p)
	}
	t.inStack = t.inStack || isFrame
	if !t.inStack && !isLabelOnly(message) {
		t.addMessageLine(message)
	}
	return true
}

func (t *testFailure) endsAt(l line) bool {
	if _, isError := compilerError(l); (isError && l.indent <= t.indent) || isRunnerLine(l) {
		return true
	}
	if !t.flat {
		return l.indent <= t.indent
	}
	return (t.lines > maxFlatLines && !t.placed) ||
		(l.indent <= t.indent && (nextFailure().MatchString(l.text) || isFailureSummary(l)))
}

// isLabelOnly reports whether a line of a message would only take room.
func isLabelOnly(text string) bool {
	switch text {
	case "Error Message:", "Stack Trace:", "stacktrace:", "@@ @@", "(compared using ==)":
		return true
	}
	return strings.Trim(text, "^~") == ""
}

func (t *testFailure) findings() []finding {
	if t.test == "" {
		return nil
	}
	return t.trace.findings()
}

// frameStart matches what Ruby, PHP, Elixir and .NET put before the place of a frame.
var frameStart = pattern(`^(?:at .+ in |at |from |#\d* +|\d+ {2,}|\(\w+ [\d.]+\S*\) )`)

// anyFrame finds the place in a stack frame of any language, or at the end of a message. For a message, it also
// returns the text before the place.
func anyFrame(text string) (p place, message string, isFrame bool) {
	if p, ok := javaFrame(strings.TrimPrefix(text, "at ")); ok {
		return p, "", true
	}
	start := frameStart().FindString(text)
	p, before, after, ok := findPlace(text[len(start):])
	if !ok {
		return place{}, text, hasAnyPrefix(text, "at ", "package:")
	}
	if before == "" || before == "package:" {
		return p, "", true
	}
	if (isAbsolute(before) || strings.HasPrefix(before, "./")) && !strings.Contains(before, ": ") {
		p.file = before + p.file // a path with spaces
		return p, "", true
	}
	if strings.Trim(after, ")]:") != "" {
		return place{}, text, false
	}
	return p, strings.TrimSuffix(strings.TrimRight(before, "([ "), " at"), start != ""
}

var javaFrameText = pattern(`^(?:\S*/)?((?:[\w$]+\.)*)[\w$]+\.[^.(]+\(([\w$-]+\.(?:java|kt|kts|scala|groovy)):(\d+)\)`)

// javaFrame reads "shop.Cart.total(Cart.java:3)" as shop/Cart.java.
// The place is empty for the runtime and test libraries.
func javaFrame(text string) (place, bool) {
	if strings.Count(text, ":") != 1 { // JavaScript's frames have a column too
		return place{}, false
	}
	m := javaFrameText().FindStringSubmatch(text)
	if m == nil || hasAnyPrefix(m[1], javaLibraries...) {
		return place{}, m != nil
	}
	return place{file: strings.ReplaceAll(m[1], ".", "/") + m[2], line: number(m[3])}, true
}

var javaLibraries = []string{
	"java.", "jdk.", "sun.", "kotlin.", "scala.", "junit.", "org.junit.", "org.opentest4j.", "org.assertj.",
	"org.hamcrest.", "org.testng.", "org.mockito.", "org.scalatest.",
}
