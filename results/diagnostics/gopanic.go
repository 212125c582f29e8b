package diagnostics

import "strings"

// readPanic reads a panic, a fatal error of the runtime or a race report.
func (r *goTestReader) readPanic(out *output, l line) bool {
	if l.indent > 0 {
		return false
	}
	p := &goPanic{trace: out.newTrace(lastResort, l)}
	p.scope = r.packageScope(out, l)
	p.message, _, _ = strings.Cut(strings.TrimPrefix(l.text, "WARNING: "), " [recovered")
	p.race = p.message == "DATA RACE"
	if !p.race {
		p.test = r.tests.lastFailed
	}
	return out.begin(p)
}

// A goPanic is a "panic: " line and its stacks. Any program can print that word, so the grade becomes sure only
// when a stack follows.
type goPanic struct {
	trace
	race, listsTests bool
	headLines        int
}

func (p *goPanic) accept(l line) bool {
	switch {
	case l.text == "":
	case hasAnyPrefix(l.text, "goroutine ", "runtime stack:"):
		p.grade = sure
	case hasAnyPrefix(l.text, "FAIL", "===", "--- ", "DONE ") || isRunnerLine(l):
		return false
	case p.grade != sure && !p.race:
		return p.acceptHead(l)
	case l.indent > 0:
		if frame, _, ok := cutPlace(l.text); ok {
			p.grade = sure
			p.outerFrame(frame)
		}
	case p.race:
		if access, _, ok := strings.Cut(l.text, " at 0x"); ok {
			p.addMessageLine(access)
		}
	default:
		isFunctionCall := strings.HasSuffix(l.text, ")") && !strings.Contains(l.text, ": ")
		return isFunctionCall || hasAnyPrefix(l.text, "created by ", "...")
	}
	return true
}

// acceptHead reads the lines between the message and the first stack.
func (p *goPanic) acceptHead(l line) bool {
	switch {
	case l.text == "running tests:":
		p.listsTests = true
	case p.listsTests && l.indent > 0:
		p.test, _, _ = strings.Cut(l.text, " ")
	case hasAnyPrefix(l.text, "[signal ", "panic: "):
	default:
		p.headLines++
		if _, _, placed := cutPlace(l.text); placed || p.headLines > maxHeadlineLines {
			return false
		}
		p.addMessageLine(l.text)
	}
	return true
}

func (p *goPanic) findings() []finding {
	found := p.finding
	if found.grade == sure {
		found.subject = found.test
	}
	return []finding{found}
}
