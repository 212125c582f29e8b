package diagnostics

import "strings"

// A jsError reads the body that every JavaScript tool gives an error: a
// message, perhaps a diff, then a code frame and a stack. Each tool's block
// decides where the body ends.
type jsError struct {
	trace
	out *output
	// messageEnded is set by the first code frame or stack frame.
	messageEnded, inDiff bool
	// heldCompilerErrors is set when the body quoted a compiler's errors, which are listed in place of this one.
	heldCompilerErrors bool
	frameRow           int
	// testFile is the failed test's file. In a frame, it shows where the function's name ends and a path with
	// spaces begins.
	testFile string
}

func (out *output) newJSError(g grade, l line) jsError {
	return jsError{trace: out.newTrace(g, l), out: out}
}

var (
	babelError = pattern(`^(\w*Error: )(.+?): (.*) \((\d+):(\d+)\):?$`)
	// errorHeadline matches "TypeError: ", "Error [CODE]: " and Java's exceptions.
	errorHeadline = pattern(`^(?:Uncaught |Exception in thread ".*" )?[\w.$]*(?:Error|Exception)(?: \[(\w+)\])?(?::|$)`)
)

// boilerplate starts advice that would crowd out the message; nothing useful follows it.
var boilerplate = []string{
	"Require stack:", "You may need an ", "File was parsed as ", "resolve '", "This is most likely unintended",
	"If this is a long-running test", "Add a timeout value", "Use jest.setTimeout", "Plugin: ", "Caused by: ",
	"Jest failed to parse a file", "(Use `node ",
}

func (e *jsError) read(l line) {
	text := l.text
	if text == "" {
		return
	}
	if frame, isFrame := stackFrame(text); isFrame {
		e.messageEnded = true
		if e.testFile != "" && strings.Contains(text, " "+e.testFile+":") {
			frame.file = e.testFile
		}
		if frame.file != "" {
			e.outerFrame(frame)
		}
		return
	}
	if e.readCodeFrame(text) || (!e.inDiff && e.readStatedPlace(l)) {
		return
	}
	switch {
	case text == "Details:": // jest, after a page of advice
		e.message = ""
		e.messageEnded = false
	case strings.HasPrefix(text, "SyntaxError: ") && e.relevance != inProject:
		e.message = text
		e.messageEnded = true
	case e.messageEnded || hasAnyPrefix(text, "https://", "Module build failed (from"):
	case hasAnyPrefix(text, boilerplate...):
		e.messageEnded = true
	case hasAnyPrefix(text, "- Expected", "+ Received", "+ actual - expected", "+ expected - actual", "- Snapshot"):
		e.inDiff = true
		counted, _, _ := strings.Cut(text, "  ")
		e.addMessageLine(counted)
	case !e.inDiff:
		e.addMessageLine(text)
	case text[0] == '-' || text[0] == '+': // unchanged lines would crowd these out
		e.addMessageLine(text[:1] + " " + strings.TrimSpace(text[1:]))
	}
}

// readCodeFrame takes "> 3 | source", "3: source" and the caret under them.
func (e *jsError) readCodeFrame(text string) bool {
	row, rest, numbered := cutNumber(strings.TrimLeft(text, "> "))
	switch {
	case numbered && hasAnyPrefix(strings.TrimLeft(rest, " "), "|", "│"),
		numbered && !e.inDiff && strings.HasPrefix(rest, ": "):
		e.frameRow = row
	case strings.Trim(text, "|^~ ") == "":
		if e.file != "" && e.line == 0 && strings.Contains(text, "^") {
			e.line = e.frameRow
		}
	case !hasAnyPrefix(text, "| ", "│"):
		return false
	}
	if e.message != "" && (numbered || !e.inDiff) {
		e.messageEnded = true
	}
	return true
}

// readStatedPlace takes the lines in which a parser or a compiler names the fault's place.
func (e *jsError) readStatedPlace(l line) bool {
	if !strings.Contains(l.text, ":") {
		return false
	}
	if found, ok := compilerError(l); ok && e.test == "" {
		found.subject = e.subject
		found.scope = e.scope
		e.heldCompilerErrors = true
		if found.grade == sure && e.grade != sure {
			found.grade = likely
		}
		return e.out.add(found)
	}
	if strings.Contains(l.text, "Error: ") && strings.HasSuffix(strings.TrimSuffix(l.text, ":"), ")") {
		if m := babelError().FindStringSubmatch(l.text); m != nil && hasExtension(m[2]) {
			e.setFaultPlace(place{m[2], number(m[4]), number(m[5])})
			e.message = m[1] + m[3]
			e.messageEnded = true
			return true
		}
	}
	where, labelled := cutAnyPrefix(l.text, "File: ", "file: ", "At file: ", "╭─[")
	if strings.HasPrefix(l.text, "╭") {
		where = strings.Trim(where, " ]")
	}
	p, ok := wholePlace(where)
	if labelled && !ok {
		p = place{file: where}
	}
	// In a test's message, or after the code frame, a bare place is only text.
	bare := ok && e.test == "" && !e.messageEnded
	if (!labelled && !bare) || !hasExtension(p.file) {
		return false
	}
	e.setFaultPlace(p)
	e.messageEnded = e.message != ""
	return true
}

// setFaultPlace sets the place that the tool itself names, unless the tool has already named one with a line.
func (e *jsError) setFaultPlace(p place) {
	if e.relevance == namedAsFault && e.line > 0 {
		return
	}
	if p.file == "/"+e.file { // vite's paths may start at the project's root
		p.file = e.file
	}
	e.place = p
	e.relevance = namedAsFault
	e.outerFrames = nil
}

func (e *jsError) findings() []finding {
	if e.heldCompilerErrors {
		return nil
	}
	found := e.finding
	if _, importer, ok := strings.Cut(found.message, " imported from "); ok && found.file == "" {
		importer, _, _ = strings.Cut(importer, "\n")
		found.file = strings.Trim(importer, `'"`)
	}
	return []finding{found}
}

// stackFrame reads "at name (place)", "at place" and vitest's "❯ name place".
// The place is empty for a frame of the runtime.
func stackFrame(text string) (p place, isFrame bool) {
	if rest, ok := strings.CutPrefix(text, "❯ "); ok {
		p, _ = wholePlace(withoutFunctionName(rest))
		return p, true
	}
	rest, ok := strings.CutPrefix(text, "at ")
	if !ok {
		return place{}, false
	}
	return framePlace(rest)
}

// jestDetour matches the ")../../" that jest prints inside a path with a bracket, such as app/(shop)/page.js. jest
// mistakes the text after the bracket for an absolute path, and makes that relative.
var jestDetour = pattern(`\)(?:\.\./)+`)

func framePlace(text string) (p place, isFrame bool) {
	text = strings.TrimPrefix(strings.TrimSuffix(text, " {"), "async ")
	if p, ok := javaFrame(text); ok {
		return p, true
	}
	if strings.Contains(text, ")../") {
		text = jestDetour().ReplaceAllString(text, ")/")
	}
	inner, named := strings.CutSuffix(text, ")")
	if named {
		var ok bool
		_, text, ok = strings.Cut(inner, " (")
		if !ok {
			_, text, _ = strings.Cut(inner, "(")
		}
	}
	if hasAnyPrefix(text, "node:", "internal/") {
		return place{}, true
	}
	if p, ok := wholePlace(text); ok {
		return p, true
	}
	return place{}, named
}

// withoutFunctionName turns vitest's "name place" into the place. A path may hold spaces, so this is a guess: a
// first word without a slash is taken for a name.
func withoutFunctionName(text string) string {
	text = strings.TrimPrefix(text, "new ")
	name, rest, ok := strings.Cut(text, " ")
	if ok && !strings.Contains(name, "/") {
		return rest
	}
	return text
}
