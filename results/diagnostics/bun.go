package diagnostics

import "strings"

// A bunReader reads bun's test runner, which prints an error under a code frame, and names the failed test only
// after the stack.
type bunReader struct {
	inRun bool
	file  string // the test file that is running
}

// readBanner reads the first and the last line of a run. Its other lines are too plain to be known without them.
func (r *bunReader) readBanner(_ *output, l line) bool {
	r.inRun = strings.HasPrefix(l.text, "bun ")
	return false
}

// readFile reads the "file:" above a file's tests.
func (r *bunReader) readFile(_ *output, l line) bool {
	if !r.inRun || l.indent > 0 {
		return false
	}
	file := strings.TrimSuffix(l.text, ":")
	r.inRun = !strings.HasSuffix(file, " failed") // the list at the end repeats the failures
	if !hasExtension(file) {
		return false
	}
	r.file = file
	return true
}

// readFailure reads a code frame's caret, the heading of an error outside a test, or a failed test's name.
func (r *bunReader) readFailure(out *output, l line) bool {
	if !r.inRun {
		return false
	}
	failure := &bunFailure{jsError: out.newJSError(likely, l)}
	failure.file = r.file
	failure.testFile = r.file
	if strings.HasPrefix(l.text, "#") {
		failure.grade = sure
	} else if name := bunFailedTest(l); name != "" {
		failure.name(name)
		if out.unclaimedAbove() > 0 && !hasAnyPrefix(out.above(1).text, "(", "✓") {
			failure.addMessageLine(out.above(1).text) // a thrown value that is no Error has no frame
		}
	}
	return out.begin(failure)
}

var bunFailedLine = pattern(`^(?:\(fail\)|✗) (.+?)(?: \[[\d.]+m?s\])?$`)

// bunFailedTest returns the name in a failed test's line, or "" for another line.
func bunFailedTest(l line) string {
	if m := bunFailedLine().FindStringSubmatch(l.text); m != nil {
		return m[1]
	}
	return ""
}

type bunFailure struct {
	jsError
	// ended is set by the test's name, or by the rule under an error outside a test.
	ended bool
}

func (b *bunFailure) name(test string) {
	b.test = test
	b.grade = sure
	b.ended = true
}

func (b *bunFailure) accept(l line) bool {
	if b.ended {
		reason, ok := strings.CutPrefix(l.text, "^ ") // as for a timeout
		if ok {
			b.message = reason
		}
		return ok
	}
	switch name := bunFailedTest(l); {
	case name != "":
		b.name(name)
	case strings.HasPrefix(l.text, "-----"):
		b.ended = b.message != ""
	case b.messageEnded && l.text != "" && !strings.HasPrefix(l.text, "at "):
		return false // an error that was only logged
	case strings.HasPrefix(l.text, "error: "):
		b.read(l.with(strings.TrimPrefix(l.text, "error: ")))
	default:
		b.inDiff = b.inDiff || (b.message != "" && l.text != "" && (l.indent > 0 || hasAnyPrefix(l.text, "- ", "+ ")))
		b.read(l)
	}
	return true
}

func (b *bunFailure) findings() []finding {
	found := b.finding
	if found.grade != sure {
		found.grade = lastResort
	}
	return []finding{found}
}
