package diagnostics

import "strings"

// guess keeps what may be an unknown tool's error: a line that holds a place, or only
// a file's name. A report lists it only if that file exists.
func (f *Finder) guess(l line) {
	if f.unformatted && f.readUnformatted(l) || f.level == infoLevel || f.found.counts[loose] >= maxCandidates {
		return
	}
	if hasStart(l.text, "✓") || strings.IndexByte(l.text, '.') < 0 {
		return
	}
	if l.indent == 0 && !strings.Contains(l.text, " ") && isBareFile(l.text) {
		found := finding{place: place{file: l.text}, grade: loose, message: "listed with no message", outputLine: l.number}
		if strings.HasSuffix(l.text, ".go") { // gofmt -l, goimports -l
			found.grade, found.message = plain, notFormatted
		}
		f.add(found)
		return
	}
	p, before, after, ok := findPlace(l.text)
	if !ok || isRunnerLine(l) || looksPassed(l.text) {
		return
	}
	found := finding{place: p, grade: loose, message: l.text, outputLine: l.number}
	if !strings.Contains(strings.TrimSpace(before), " ") && strings.Trim(after, ":)] ") == "" && f.reach() > 0 {
		found.message = "" // a place by itself belongs to the line above
		found.say(f.back(1).text)
		found.say(l.text)
	}
	if strings.Contains(strings.ToLower(found.message), "warning") || f.level == warningLevel {
		return
	}
	f.add(found)
}

// placeTail matches the ways in which tools write a line, and perhaps a column, after a file's name.
var placeTail = pattern(`^(?::\[?(\d+)(?:[:,](\d+))?\]?|:? ?\((\d+)(?:[,:] ?(\d+)\)|\):)|["']?[,:]? ?(?:on |at |\()?line (\d+)| (\d+):(\d+)\b)`)

// findPlace finds the first place anywhere in text. Its path has an extension and no spaces.
func findPlace(text string) (p place, before, after string, ok bool) {
	for end := 0; ; {
		dot := strings.IndexByte(text[end:], '.')
		if dot < 0 {
			return place{}, "", "", false
		}
		dot += end
		for end = dot + 1; end < len(text) && (isLetter(text[end]) || end > dot+1 && isDigit(text[end])); {
			end++
		}
		if end == dot+1 || !mayStartTail(text[end:]) {
			continue
		}
		m := placeTail().FindStringSubmatch(text[end:min(len(text), end+maxTailBytes)])
		if m == nil {
			continue
		}
		start := pathStart(text[:dot])
		p = place{text[start:end], number(m[1] + m[3] + m[5] + m[6]), number(m[2] + m[4] + m[7])}
		isAddress := strings.HasPrefix(p.file, "//") || isHostName(p.file)
		return p, text[:start], text[end+len(m[0]):], p.line > 0 && !isAddress && isPath(p.file)
	}
}

// maxTailBytes is more than placeTail can need.
const maxTailBytes = 32

// mayStartTail spares most lines the pattern.
func mayStartTail(text string) bool {
	for i := range min(len(text), len(`", (`)) {
		switch text[i] {
		case ':', '[', '(', ' ', ',', '"', '\'':
		case 'l', 'o', 'a':
			return hasAnyPrefix(text[i:], "line ", "on line ", "at line ")
		default:
			return isDigit(text[i])
		}
	}
	return false
}

// pathStart returns where the path begins that text ends in. Brackets that close within it are part of it.
func pathStart(text string) int {
	closed := 0
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case ')', ']':
			closed++
		case '(', '[':
			if closed--; closed < 0 {
				return i + 1
			}
		case ':':
			if strings.HasSuffix(text[:i], "file") && strings.HasPrefix(text[i:], "://") {
				return i - len("file")
			}
			if i > 0 && hasDrive(text[i-1:]) && (i == 1 || !isLetter(text[i-2])) {
				return i - 1
			}
			return i + 1
		case ' ', '\t', '"', '\'', '`', '<', '=', ',':
			return i + 1
		}
	}
	return 0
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
