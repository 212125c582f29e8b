package diagnostics

import "strings"

var nodeTestLine = pattern(`^\S+ (.+) \([\d.]+ms\)( # .*)?$`)

// readNodeTest reads a failure in the spec reporter of node's test runner. It
// comes once as it happens, and again after "test at" in the closing list.
func (f *Finder) readNodeTest(l line) bool {
	m := nodeTestLine().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	if m[2] != "" { // a TODO test may fail
		return f.skipUnder(l)
	}
	t := &nodeTest{jsError: f.newJSError(sure, l), indent: l.indent}
	t.test = m[1]
	if where, ok := strings.CutPrefix(f.above(1).text, "test at "); ok {
		t.place, _ = wholePlace(where)
	}
	return f.begin(t)
}

type nodeTest struct {
	jsError
	indent int
}

func (t *nodeTest) accept(l line) bool {
	if !l.isUnder(t.indent) || hasAnyPrefix(l.text, "✖ ", "✔ ", "▶ ") {
		return false
	}
	t.read(l)
	return true
}

func (t *nodeTest) findings() []finding {
	found := t.finding
	if len(found.message) > 1 && found.message[0] == '\'' {
		found.message = strings.Trim(found.message, "'")
	}
	// A file that crashed fails as a whole, after printing why.
	if found.file == "" || found.message == "test failed" && t.finder.js.crashed {
		found.grade = lastResort
	}
	return []finding{found}
}

var tapFailureLine = pattern(`^not ok \d+(?: -)? ?(.*?)( # (?i:todo|skip).*)?$`)

func (f *Finder) readTAP(l line) bool {
	if strings.HasPrefix(l.text, "TAP") {
		f.js.tap = true
		return true
	}
	m := tapFailureLine().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	if m[2] != "" {
		return f.skipUnder(l)
	}
	t := &tapFailure{nodeTest: nodeTest{jsError: f.newJSError(sure, l), indent: l.indent}}
	t.test, f.found.failed = m[1], true
	return f.begin(t)
}

// withoutTAPComment uncovers what a test file printed, which TAP turns into comments.
func withoutTAPComment(l line) line {
	if text, ok := strings.CutPrefix(l.text, "#"); ok && l.indent == 0 {
		return newLine(strings.TrimPrefix(text, " "), l.number)
	}
	return l
}

// A tapFailure reads the YAML under a "not ok".
type tapFailure struct {
	nodeTest
	key      string
	isParent bool
}

func (t *tapFailure) accept(l line) bool {
	const keyIndent = 2
	switch {
	case !l.isUnder(t.indent) || t.key == "...":
		return false
	case l.indent == t.indent+keyIndent:
		var value string
		t.key, value, _ = strings.Cut(l.text, ":")
		t.acceptValue(strings.Trim(value, ` '"`))
	case t.key == "error" || t.key == "message":
		t.read(l)
	case t.key == "stack":
		if frame, _ := framePlace(strings.TrimPrefix(l.text, "at ")); frame.file != "" {
			t.outerFrame(frame)
		}
	}
	return true
}

func (t *tapFailure) acceptValue(value string) {
	switch t.key {
	case "location", "at":
		t.place, _ = framePlace(value)
	case "failureType":
		t.isParent = value == "subtestsFailed"
	case "error", "message":
		if !strings.HasPrefix(value, "|") {
			t.addMessageLine(value)
		}
	}
}

func (t *tapFailure) findings() []finding {
	if t.isParent {
		return nil
	}
	return t.nodeTest.findings()
}
