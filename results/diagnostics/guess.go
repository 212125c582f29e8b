package diagnostics

import "strings"

// guess keeps what may be an unknown tool's error: a stack, a line that holds a place, or only a
// file's name. A report lists it only if that file exists. A single line stays unclaimed.
func (f *Finder) guess(l line) bool {
	if f.unformatted && f.readUnformatted(l) {
		return true
	}
	if f.level == infoLevel || hasStart(l.text, "✓") || strings.IndexByte(l.text, '.') < 0 {
		return false
	}
	if l.indent == 0 && !strings.Contains(l.text, " ") && isBareFile(l.text) {
		found := finding{place: place{file: l.text}, grade: loose, outputLine: l.number}
		found.message = "listed with no message"
		if strings.HasSuffix(l.text, ".go") { // gofmt -l, goimports -l
			found.grade, found.message = plain, notFormatted
		}
		f.add(found)
		return false
	}
	if f.found.counts[loose] >= maxCandidates {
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
		return f.readLooseStack(l)
	}
	found := finding{place: p, grade: loose, outputLine: l.number}
	if inOnePiece && strings.Trim(after, ":)] ") == "" && len(strings.Fields(before)) <= 1 {
		f.sayWhatFailed(&found) // a place by itself belongs to the lines above
	}
	if f.level == warningLevel {
		found.say("warning:")
	}
	found.say(l.text)
	f.add(found)
	return false
}

// readLooseStack reads a stack of any language as one error, if a line just above it tells of a failure.
func (f *Finder) readLooseStack(l line) bool {
	s := &looseStack{f.newTrace(loose, l)}
	f.sayWhatFailed(&s.finding)
	return s.message == "" || s.take(l) && f.begin(s)
}

// sayWhatFailed adds the lines just above the current one, from the nearest that tells of a failure.
func (f *Finder) sayWhatFailed(found *finding) {
	for n := 1; n <= min(f.reach(), maxHeadlineLines); n++ {
		if tellsOfFailure(f.back(n).text) {
			for found.outputLine = f.back(n).number; n > 0; n-- {
				found.say(strings.TrimLeft(f.back(n).text, "│| "))
			}
			return
		}
	}
}

type looseStack struct{ trace }

func (s *looseStack) take(l line) bool {
	if !frameStart().MatchString(l.text) {
		return false
	}
	p, _, _, placed := findPlace(l.text)
	if placed {
		s.outerFrame(p)
	}
	return placed || l.text[0] != '#' || isDigit(l.text[1])
}

func (s *looseStack) findings() []finding {
	if s.file == "" {
		return nil
	}
	return s.trace.findings()
}

// readUnformattedHeading reads the line above the files that mix format or Spotless would change.
func (f *Finder) readUnformattedHeading(line) bool {
	f.unformatted = true
	return true
}

func (f *Finder) readUnformatted(l line) bool {
	if f.unformatted = !isRunnerLine(l) && !strings.HasPrefix(l.text, "Run '"); !f.unformatted {
		return false
	}
	file := strings.TrimPrefix(l.text, "* ")
	if !isBareFile(file) || strings.ContainsAny(file, " ;") || !isLetter(file[0]) && file[0] != '/' {
		return false
	}
	return f.add(finding{place: place{file: file}, grade: likely, message: notFormatted, outputLine: l.number})
}
