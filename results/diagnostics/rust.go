package diagnostics

import (
	"cmp"
	"strings"
)

// maxHeadlineLines is how far above its place a message may start.
const maxHeadlineLines = 4

// A rustReader follows the sections at the end of cargo test's output.
type rustReader struct {
	passing bool   // under "successes:"
	failing string // the test whose output is being shown under "failures:"
}

// readArrow reads the " --> file:line:column" that rustc and ruff put under a message, and its like in other tools.
func (r *rustReader) readArrow(out *output, l line) bool {
	_, where, _ := strings.Cut(l.text, " ")
	p, rest, ok := cutPlace(where)
	if strings.HasPrefix(l.text, "└") { // Elixir quotes the source first, and names the function
		return ok && placeHeadline(out, p, maxGapLines+maxHeadlineLines, "")
	}
	return ok && (rest == "" || rest == ":") && placeHeadline(out, p, maxHeadlineLines, r.failing)
}

// placeHeadline gives a place to the "error: message" that is at most distance lines above.
func placeHeadline(out *output, p place, distance int, subject string) bool {
	for n := 1; n <= min(out.unclaimedAbove(), distance); n++ {
		headline := out.above(n)
		found, ok := cutSeverity(headline.text)
		if !ok {
			found.grade = sure
			found.code, found.message, ok = cutLintCode(headline.text)
		}
		if message, is := strings.CutPrefix(headline.text, "unformatted: "); is { // ruff format
			found = finding{grade: likely, message: message}
			ok = true
		}
		if ok && found.grade != noteOnly {
			found.place = p
			found.outputLine = headline.number
			found.subject = subject
			return out.begin(&snippet{finding: found})
		}
		if ok || headline.text == "" {
			break
		}
	}
	return false
}

// A snippet is the annotated source under an arrow. The label on its carets
// often holds the useful half of the message.
type snippet struct {
	finding
	labelled bool
	notes    int
}

func (s *snippet) accept(l line) bool {
	const maxNotes = 2
	if note := strings.TrimLeft(l.text, "=| "); hasAnyPrefix(note, "note: ", "help: ") {
		s.labelled = true
		if s.notes < maxNotes && !hasAnyPrefix(note[len("note: "):], unhelpfulNotes...) {
			s.notes++
			s.addMessageLine(note)
		}
		return true
	}
	if l.indent > 0 && s.notes > 0 && hasAnyPrefix(l.text, "found ", "but ") { // the second half of "expected ..."
		s.addMessageLine(l.text)
		return true
	}
	if l.text == "" || (!isDigit(l.text[0]) && !hasAnyPrefix(l.text, "|", "= ", "...", "--> ", "::: ", "- ", "+ ")) {
		return false
	}
	if caret := strings.IndexByte(l.text, '^'); !s.labelled && l.text[0] == '|' && caret >= 0 {
		s.labelled = true
		s.addMessageLine(strings.TrimLeft(l.text[caret:], "^-_| "))
	}
	return true
}

func (s *snippet) findings() []finding { return []finding{s.finding} }

func (r *rustReader) readSection(_ *output, l line) bool {
	if l.text == "failures:" || l.text == "successes:" {
		*r = rustReader{passing: l.text == "successes:"}
		return true
	}
	title, _ := ruleTitle(l.text, "-")
	name, ok := strings.CutSuffix(title, " stdout")
	if ok && !r.passing {
		r.failing = name
	}
	return ok
}

func (r *rustReader) readResult(out *output, l line) bool {
	if strings.HasPrefix(l.text, "test result: ") {
		*r = rustReader{}
	}
	name, failed := strings.CutSuffix(l.text[len("test "):], " ... FAILED")
	if !failed {
		return false
	}
	name = strings.TrimSuffix(name, " - should panic")
	fence, _ := rustDoctestPlace(name)
	return out.add(finding{
		place: fence, grade: testNameOnly, test: name, subject: name, message: testFailed, outputLine: l.number,
	})
}

// readError reads the ways to fail a test without a panic.
func (r *rustReader) readError(out *output, l line) bool {
	name := r.failing
	if name == "" {
		return false
	}
	found := finding{test: name, subject: name, message: l.text, outputLine: l.number}
	if note, ok := strings.CutPrefix(l.text, "note: "); ok {
		message, where, _ := strings.Cut(note, " at ")
		found.message = message
		found.place, _ = wholePlace(where)
	}
	return out.add(found)
}

var rustPanicLine = pattern(`^thread '(.*?)' (?:\(\d+\) )?panicked at (.*)`)

func (r *rustReader) readPanic(out *output, l line) bool {
	m := rustPanicLine().FindStringSubmatch(l.text)
	if m == nil || r.passing {
		return false
	}
	p := &rustPanic{trace: out.newTrace(likely, l)}
	if r.failing != "" {
		p.grade = sure
	}
	p.test = cmp.Or(r.failing, m[1])
	if p.test == "main" || p.test == "<unnamed>" {
		p.test = ""
	}
	p.subject = p.test
	p.accept(line{text: m[2]})
	return out.begin(p)
}

// A rustPanic is a place, a message and perhaps a backtrace.
type rustPanic struct {
	trace
	inBacktrace bool
}

func (p *rustPanic) accept(l line) bool {
	switch {
	case l.text == "stack backtrace:":
		p.inBacktrace = true
	case p.inBacktrace:
		if frame, ok := wholePlace(strings.TrimPrefix(l.text, "at ")); ok {
			p.outerFrame(frame)
		}
		return l.indent > 0
	case l.text == "", l.text == "FAILED", isRunnerLine(l),
		hasAnyPrefix(l.text, "note: run with", "---- ", "test ", "thread '"):
		return false
	default:
		p.addMessageLine(p.cutPanicPlace(l.text))
	}
	return true
}

func (p *rustPanic) findings() []finding {
	found := p.finding
	fence, isDoctest := rustDoctestPlace(p.test)
	switch {
	case !isDoctest:
	case strings.Contains(p.file, "/doctest_"): // the file that rustdoc merges doctests into
		found.place = fence
		found.fence = fence.line
	case p.file == fence.file:
		// The panic's line is in generated code, unless the crate's own code panicked. The crate's code never
		// panics in column 1.
		found.fence = fence.line
		found.generatedLine = p.line
		if p.column == 1 {
			found.place = fence
		}
	}
	return []finding{found}
}

// cutPanicPlace takes the place from the first line or, before Rust 1.73, from
// the end of the quoted message.
func (p *rustPanic) cutPanicPlace(text string) (message string) {
	if p.file != "" {
		return text
	}
	where := text
	if i := strings.LastIndex(text, "', "); i >= 0 {
		message = text[:i]
		where = text[i+len("', "):]
	}
	at, ok := wholePlace(where)
	if !ok {
		return strings.TrimPrefix(text, "'")
	}
	p.place = at
	p.relevance = p.roots.relevance(at.file)
	return strings.TrimPrefix(message, "'")
}
