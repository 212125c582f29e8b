package diagnostics

import "strings"

// guess records what may be an unknown tool's error: a stack, a line that holds a place, or a file's name alone. A
// report lists such a finding only if the file exists. Except for a stack, guess returns false, so that later
// formats can still look back at the line.
func guess(out *output, l line) bool {
	if out.level == infoLevel || strings.HasPrefix(l.text, "✓") || strings.IndexByte(l.text, '.') < 0 {
		return false
	}
	if l.indent == 0 && !strings.Contains(l.text, " ") && isBareFile(l.text) {
		found := finding{place: place{file: l.text}, grade: placeInText, outputLine: l.number}
		found.message = "listed with no message"
		if strings.HasSuffix(l.text, ".go") { // gofmt -l, goimports -l
			found.grade = placeAndText
			found.message = notFormatted
		}
		out.add(found)
		return false
	}
	if out.found.counts[placeInText] >= maxCandidates {
		return false
	}
	p, before, after, inOnePiece := findPlace(l.text)
	ok := inOnePiece
	if !ok {
		p, ok = findScatteredPlace(l.text)
	}
	switch {
	case !ok || isRunnerLine(l) || looksPassed(l.text):
		return false
	case frameStart().MatchString(l.text):
		return readUnknownStack(out, l)
	}
	found := finding{place: p, grade: placeInText, outputLine: l.number}
	if inOnePiece && strings.Trim(after, ":)] ") == "" && len(strings.Fields(before)) <= 1 {
		addFailureAbove(out, &found) // a place by itself belongs to the lines above
	}
	if out.level == warningLevel {
		found.addMessageLine("warning:")
	}
	found.addMessageLine(l.text)
	out.add(found)
	return false
}

// readUnknownStack reads a stack of any language as one error, if a line just above it tells of a failure.
func readUnknownStack(out *output, l line) bool {
	s := &unknownStack{out.newTrace(placeInText, l)}
	addFailureAbove(out, &s.finding)
	return s.message == "" || (s.accept(l) && out.begin(s))
}

// addFailureAbove adds the lines just above the current one, from the nearest that tells of a failure.
func addFailureAbove(out *output, found *finding) {
	for n := 1; n <= min(out.unclaimedAbove(), maxHeadlineLines); n++ {
		if tellsOfFailure(out.above(n).text) {
			for found.outputLine = out.above(n).number; n > 0; n-- {
				found.addMessageLine(strings.TrimLeft(out.above(n).text, "│| "))
			}
			return
		}
	}
}

type unknownStack struct{ trace }

func (s *unknownStack) accept(l line) bool {
	if !frameStart().MatchString(l.text) {
		return false
	}
	p, _, _, placed := findPlace(l.text)
	if placed {
		s.outerFrame(p)
	}
	return placed || l.text[0] != '#' || isDigit(l.text[1])
}

func (s *unknownStack) findings() []finding {
	if s.file == "" {
		return nil
	}
	return s.trace.findings()
}
