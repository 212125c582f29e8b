package diagnostics

import "strings"

var pythonDoctestPlace = pattern(`^File "(?P<file>.+)", line (?P<line>\d+), in (?P<test>\S+)$`)

// readPythonDoctest reads the place that Python's doctest prints under a row of stars.
func readPythonDoctest(out *output, l line) bool {
	if !strings.HasPrefix(out.above(1).text, "*****") {
		return false
	}
	d := &pythonDoctest{finding: finding{grade: sure, outputLine: l.number}}
	return d.fillFrom(pythonDoctestPlace(), l.text) && out.begin(d)
}

// A pythonDoctest is a failed example, with what it should have printed and what it did.
type pythonDoctest struct{ finding }

func (d *pythonDoctest) accept(l line) bool { return d.acceptDoctestLine(l) }

func (d *pythonDoctest) findings() []finding { return []finding{d.finding} }

// acceptDoctestLine adds a line of a failed example to the message, and reports whether the line belongs to the
// example. Traceback frames belong, but are not added.
func (f *finding) acceptDoctestLine(l line) bool {
	const valueIndent = 4
	isHeading := hasAnyPrefix(l.text, "Failed example:", "Expected", "Got", "Exception raised:", "Differences")
	switch {
	case l.indent == 0 && l.text != "" && !isHeading:
		return false
	case l.indent > valueIndent || strings.HasPrefix(l.text, "Traceback (most"):
	case l.indent > 0 && strings.HasSuffix(f.message, ":") && len(f.message) <= maxMessageBytes:
		f.message += " " + l.text
	default:
		f.addMessageLine(l.text)
	}
	return true
}

var rustDoctestName = pattern(`^(.+?\.(?:rs|md)) - .*\(line (\d+)\)`)

// rustDoctestPlace reads the place of a doctest's opening fence from its name.
func rustDoctestPlace(name string) (place, bool) {
	m := rustDoctestName().FindStringSubmatch(name)
	if m == nil {
		return place{}, false
	}
	return place{file: m[1], line: number(m[2])}, true
}

// maxDoctestLines is how far below its opening fence a failing line is looked for.
const maxDoctestLines = 200

// failingDoctestLine finds the source line of a Rust doctest that panicked. rustdoc prints a line number in its
// generated code, so the source is searched for the call that the message names. If several lines fit, the
// finding's own line is returned.
func (r locator) failingDoctestLine(f located) int {
	call, _, _ := strings.Cut(strings.TrimPrefix(f.message, "assertion failed: "), "\n")
	switch {
	case strings.Contains(call, "left == right"):
		call = "assert_eq!"
	case strings.Contains(call, "left != right"):
		call = "assert_ne!"
	case strings.Contains(call, "::unwrap()"):
		call = ".unwrap()"
	}
	var fitting, exact []int
	for n := 1; n <= maxDoctestLines; n++ {
		source := r.Line(f.path, f.fence+n)
		if strings.Contains(source, "```") {
			break
		}
		if !strings.Contains(source, call) {
			continue
		}
		fitting = append(fitting, n)
		// rustdoc puts two lines before a doctest, and two more if that uses the crate.
		if f.generatedLine == n+2 || f.generatedLine == n+4 {
			exact = append(exact, n)
		}
	}
	switch {
	case len(exact) == 1:
		return f.fence + exact[0]
	case len(fitting) == 1 && f.line == f.fence:
		return f.fence + fitting[0]
	}
	return f.line
}
