package diagnostics

import "strings"

// A ginkgoReader reads Ginkgo 2, which runs all the specs of a package inside one Go test.
type ginkgoReader struct {
	// spec is the failed spec that is being shown.
	spec        string
	hasFailures bool
}

// ginkgoNode matches the "[It] " or "[BeforeEach] " that shows in a spec's name where it failed.
var ginkgoNode = pattern(`\[(?:It|(?:Just)?(?:Before|After)(?:Each|All)|DeferCleanup[^\]]*)\] `)

// readHeading reads "• [FAILED] [0.001 seconds]", which the spec's name follows.
func (r *ginkgoReader) readHeading(out *output, _ line) bool {
	r.spec = ""
	return out.begin(skippedBlock(func(l line) bool {
		if r.spec == "" {
			r.spec = ginkgoNode().ReplaceAllString(l.text, "")
		}
		return false
	}))
}

// readFailure reads "[FAILED] message".
func (r *ginkgoReader) readFailure(out *output, l line) bool {
	if l.indent == 0 {
		return false
	}
	_, message, _ := strings.Cut(l.text, "] ")
	if strings.HasPrefix(message, "in [") { // the timeline names the failure before it is shown
		return true
	}
	failure := &ginkgoFailure{trace: out.newTrace(likely, l), reader: r, indent: l.indent}
	failure.test = r.spec
	failure.message = message
	failure.isPanic = strings.HasPrefix(l.text, "[PANICKED]")
	return out.begin(failure)
}

// readSuiteEnd takes the failure of the Go test that ran the specs, which is no further problem.
func (r *ginkgoReader) readSuiteEnd(*output, line) bool {
	isExplained := r.hasFailures
	*r = ginkgoReader{}
	return isExplained
}

// A ginkgoFailure is a message, and then "In [It] at: place @ time". A panic's value and stack come after that.
type ginkgoFailure struct {
	trace
	reader                   *ginkgoReader
	indent                   int
	isPanic, placed, inStack bool
}

var ginkgoPlace = pattern(`^In \[.+?\] at: (.+?):(\d+)(?: @ .*)?$`)

func (g *ginkgoFailure) accept(l line) bool {
	if !l.isUnder(g.indent-1) || (g.placed && !g.isPanic) {
		return false
	}
	switch m := ginkgoPlace().FindStringSubmatch(l.text); {
	case m != nil:
		g.outerFrame(place{file: m[1], line: number(m[2])})
		g.placed = true
		g.reader.hasFailures = true
	case l.text == "Full Stack Trace":
		g.inStack = true
	case g.inStack:
		if frame, _, isFrame := cutPlace(l.text); isFrame {
			g.outerFrame(frame)
		}
	default:
		g.addMessageLine(l.text)
	}
	return true
}

func (g *ginkgoFailure) findings() []finding {
	if !g.placed {
		return nil
	}
	return g.trace.findings()
}
