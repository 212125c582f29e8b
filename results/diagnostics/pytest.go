package diagnostics

import (
	"cmp"
	"strings"
)

type pytestReader struct {
	inFailures bool // inside the section FAILURES or ERRORS
}

func (r *pytestReader) readSection(_ *output, l line) bool {
	if !strings.HasSuffix(l.text, "=") {
		return false
	}
	title, ok := ruleTitle(l.text, "=")
	if ok {
		r.inFailures = title == "FAILURES" || title == "ERRORS"
	}
	return ok
}

// pytestHeading reads "___ name ___", but not the "_ _ _" between frames.
func pytestHeading(l line) (string, bool) {
	title, ok := ruleTitle(l.text, "_")
	return title, ok && l.indent == 0 && !strings.HasPrefix(title, "_ ")
}

func (r *pytestReader) readCase(out *output, l line) bool {
	title, ok := pytestHeading(l)
	if !ok || !r.inFailures {
		return false
	}
	c := &pytestCase{trace: out.newTrace(sure, l)}
	if file, ok := strings.CutPrefix(title, "ERROR collecting "); ok {
		c.file = file
		c.subject = file
	} else {
		c.test, _ = cutAnyPrefix(title, "ERROR at setup of ", "ERROR at teardown of ", "[doctest] ")
		c.subject = c.test
		c.doctest = strings.HasPrefix(title, "[doctest] ")
	}
	return out.begin(c)
}

// readConftestError reads the failure that stops pytest before its first heading.
func readConftestError(out *output, l line) bool {
	return out.begin(&pytestCase{trace: out.newTrace(sure, l), endsWithMessage: true})
}

// A pytestCase is one test's traceback, in any --tb style, and its captured output.
type pytestCase struct {
	trace
	// first stands in for a message when no line is marked as the error.
	first                                      string
	native, captured, endsWithMessage, doctest bool
	group                                      exceptionGroup
}

func (c *pytestCase) accept(l line) bool {
	if l.text == "" {
		return true
	}
	_, isHeading := pytestHeading(l)
	if _, isSection := ruleTitle(l.text, "="); isHeading || isSection {
		return false
	}
	text, marked := strings.CutPrefix(l.text, "E  ")
	marked = l.indent == 0 && (marked || l.text == "E")
	if c.endsWithMessage && c.message != "" && !marked {
		return false
	}
	switch title, _ := ruleTitle(l.text, "-"); {
	case c.captured || strings.HasPrefix(title, "Captured "):
		c.captured = true
	case isChainNote(l.text):
		c.message = ""
		c.native = false
		c.group = exceptionGroup{}
	case c.group.accept(&c.trace, l):
	case strings.HasPrefix(l.text, "Traceback (most"):
		c.native = true
	case c.doctest && c.acceptExample(l):
	case marked:
		c.acceptMarked(strings.TrimSpace(text))
	case c.native:
		if frame, ok := pythonFrame(l.text); ok {
			c.innerFrame(frame)
		} else if l.indent == 0 || c.message != "" {
			c.acceptMarked(l.text)
		}
	case l.indent == 0:
		c.acceptFrame(l.text)
	}
	return true
}

// acceptExample reads a doctest, which pytest quotes with line numbers up to the example that failed.
func (c *pytestCase) acceptExample(l line) bool {
	if _, source, quoted := cutNumber(l.text); quoted && l.indent == 0 {
		if _, example, ok := strings.Cut(source, ">>> "); ok {
			c.message = "Failed example: " + example
		}
		return true
	}
	if exception, ok := strings.CutPrefix(l.text, "UNEXPECTED EXCEPTION: "); ok {
		c.addMessageLine(exception)
		return true
	}
	return !strings.HasPrefix(l.text, `File "`) && c.acceptDoctestLine(l)
}

func (c *pytestCase) acceptMarked(text string) {
	if frame, ok := pythonFrame(text); ok {
		c.innerFrame(frame)
		return
	}
	if hasAnyPrefix(text, "SyntaxError: ", "IndentationError: ", "TabError: ") {
		c.message = "" // drops the quoted source
	}
	if text != "E" && !hasAnyPrefix(text, "? ", "Use -v") {
		c.addMessageLine(text)
	}
}

var (
	// xdistWorker matches the line with which pytest-xdist names the worker that ran a test.
	xdistWorker = pattern(`^(?:\[gw\d+\] )?\w+ -- Python \d`)
	xdistCrash  = pattern(`^worker '.*' crashed while running ['"](.+?)::([^\[]+)(\[.*)?['"]$`)
)

func (c *pytestCase) acceptFrame(text string) {
	if c.first == "" && xdistWorker().MatchString(text) {
		return
	}
	if m := xdistCrash().FindStringSubmatch(text); m != nil { // the heading has only named the file
		c.file = m[1]
		c.test = pytestName(m[2], m[3])
		c.subject = c.test
	}
	frame, rest, ok := cutPlace(text)
	if !ok || text[0] == '>' || (rest != "" && rest[0] != ':') {
		c.first = cmp.Or(c.first, text)
		return
	}
	c.innerFrame(frame)
	if exception := strings.TrimLeft(rest, ": "); exception != "" && !strings.HasPrefix(exception, "in ") {
		c.first = exception
	}
}

func (c *pytestCase) findings() []finding {
	found := c.finding
	found.message = cmp.Or(found.message, c.first)
	return []finding{found}
}

// pytestName spells the parts of an id after its file as a heading does.
func pytestName(function, parameters string) string {
	return strings.ReplaceAll(function, "::", ".") + parameters
}

// The id of a test may hold " - " only inside its brackets.
var pytestSummaryLine = pattern(`^(?:FAILED|ERROR) (.+?\.py)(?:::([^ \[]+)(\[.*?\])?)?(?: - (.*))?$`)

// readPytestSummary reads "FAILED file::name - message", which is all that --tb=no leaves.
func readPytestSummary(out *output, l line) bool {
	if l.indent > 0 || !strings.Contains(l.text, ".py") {
		return false
	}
	m := pytestSummaryLine().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	name := pytestName(m[2], m[3])
	found := finding{
		place: place{file: m[1]}, grade: testNameOnly, test: name, subject: cmp.Or(name, m[1]),
		message: m[4], outputLine: l.number,
	}
	if name == "" && !out.found.failed {
		found.grade = lastResort
		found.subject = "" // a logger prints "ERROR file.py - text" too
	}
	return out.add(found)
}
