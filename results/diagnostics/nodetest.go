package diagnostics

import "strings"

var nodeTestLine = pattern(`^\S+ (.+) \([\d.]+ms\)( # .*)?$`)

// readTest reads a failure in the spec reporter of node's test runner. It
// comes once as it happens, and again after "test at" in the closing list.
func (r *nodeReader) readTest(out *output, l line) bool {
	m := nodeTestLine().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	if m[2] != "" { // a TODO test may fail
		return out.skipUnder(l)
	}
	t := &nodeTest{jsError: out.newJSError(sure, l), indent: l.indent, followsCrash: r.crashed}
	t.test = m[1]
	if where, ok := strings.CutPrefix(out.above(1).text, "test at "); ok {
		t.place, _ = wholePlace(where)
	}
	return out.begin(t)
}

type nodeTest struct {
	jsError
	indent       int
	followsCrash bool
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
	if found.file == "" || (found.message == testFailed && t.followsCrash) {
		found.grade = lastResort
	}
	return []finding{found}
}

var tapFailureLine = pattern(`^not ok \d+(?: -)? ?(.*?)( # (?i:todo|skip).*)?$`)

func (r *nodeReader) readTAP(out *output, l line) bool {
	if strings.HasPrefix(l.text, "TAP") {
		r.inTAP = true
		return true
	}
	m := tapFailureLine().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	if m[2] != "" {
		return out.skipUnder(l)
	}
	t := &tapFailure{nodeTest: nodeTest{jsError: out.newJSError(sure, l), indent: l.indent, followsCrash: r.crashed}}
	t.test = m[1]
	out.found.failed = true
	return out.begin(t)
}

// withoutTAPComment uncovers what a test file printed, which TAP turns into comments.
func withoutTAPComment(l line) line {
	if l.indent == 0 && strings.HasPrefix(l.text, "#") {
		return newLine(strings.TrimPrefix(l.text[1:], " "), l.number)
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
