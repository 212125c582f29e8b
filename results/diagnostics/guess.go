package diagnostics

import "strings"

// guess records what may be an unknown tool's error: a stack, a line that holds a place, or a file's name alone. A
// report lists such a finding only if the file exists. Except for a stack, guess returns false, so that later
// formats can still look back at the line.
func (f *Finder) guess(l line) bool {
	if f.inUnformattedList && f.readUnformatted(l) {
		return true
	}
	if f.level == infoLevel || strings.HasPrefix(l.text, "✓") || strings.IndexByte(l.text, '.') < 0 {
		return false
	}
	if l.indent == 0 && !strings.Contains(l.text, " ") && isBareFile(l.text) {
		found := finding{place: place{file: l.text}, grade: placeInText, outputLine: l.number}
		found.message = "listed with no message"
		if strings.HasSuffix(l.text, ".go") { // gofmt -l, goimports -l
			found.grade, found.message = placeAndText, notFormatted
		}
		f.add(found)
		return false
	}
	if f.found.counts[placeInText] >= maxCandidates {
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
		return f.readUnknownStack(l)
	}
	found := finding{place: p, grade: placeInText, outputLine: l.number}
	if inOnePiece && strings.Trim(after, ":)] ") == "" && len(strings.Fields(before)) <= 1 {
		f.addFailureAbove(&found) // a place by itself belongs to the lines above
	}
	if f.level == warningLevel {
		found.addMessageLine("warning:")
	}
	found.addMessageLine(l.text)
	f.add(found)
	return false
}

// readUnknownStack reads a stack of any language as one error, if a line just above it tells of a failure.
func (f *Finder) readUnknownStack(l line) bool {
	s := &unknownStack{f.newTrace(placeInText, l)}
	f.addFailureAbove(&s.finding)
	return s.message == "" || s.accept(l) && f.begin(s)
}

// addFailureAbove adds the lines just above the current one, from the nearest that tells of a failure.
func (f *Finder) addFailureAbove(found *finding) {
	for n := 1; n <= min(f.unclaimedAbove(), maxHeadlineLines); n++ {
		if tellsOfFailure(f.above(n).text) {
			for found.outputLine = f.above(n).number; n > 0; n-- {
				found.addMessageLine(strings.TrimLeft(f.above(n).text, "│| "))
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

// readUnformattedHeading reads the line above the files that mix format or Spotless would change.
func (f *Finder) readUnformattedHeading(line) bool {
	f.inUnformattedList = true
	return true
}

func (f *Finder) readUnformatted(l line) bool {
	if isRunnerLine(l) || strings.HasPrefix(l.text, "Run '") {
		f.inUnformattedList = false
		return false
	}
	file := strings.TrimPrefix(l.text, "* ")
	if !isBareFile(file) || strings.ContainsAny(file, " ;") || !isLetter(file[0]) && file[0] != '/' {
		return false
	}
	return f.add(finding{place: place{file: file}, grade: likely, message: notFormatted, outputLine: l.number})
}
