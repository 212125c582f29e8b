package diagnostics

import "strings"

// placeTail matches the ways, other than ":3:7", to write a line and a column after a file's name: "(3,7)", `",
// line 3`, " at line 3" and " 3:7".
var placeTail = pattern(`^(?::? ?[(\[](\d+)(?:[,:] ?(\d+)[)\]]|[)\]]:)|` +
	`["']?[,:]? ?(?:on |at |\()?line (\d+)(?:, col(?:umn)? (\d+))?| (\d+):(\d+)\b)`)

// findPlace finds the first place anywhere in text. Its path has an extension and no spaces.
func findPlace(text string) (p place, before, after string, ok bool) {
	for end := 0; ; {
		dot := strings.IndexByte(text[end:], '.')
		if dot < 0 {
			return place{}, "", "", false
		}
		dot += end
		for end = dot + 1; end < len(text) && (isLetter(text[end]) || (end > dot+1 && isDigit(text[end]))); {
			end++
		}
		if end == dot+1 {
			continue
		}
		p, after, ok = cutPosition(text[end:])
		if !ok {
			continue
		}
		start := pathStart(text[:dot])
		p.file = text[start:end]
		isAddress := strings.HasPrefix(p.file, "//") || isHostName(p.file)
		return p, text[:start], after, p.line > 0 && !isAddress && isPath(p.file)
	}
}

// cutPosition reads the line and column that follow a file's name.
func cutPosition(text string) (p place, rest string, ok bool) {
	if !mayStartTail(text) {
		return place{}, text, false
	}
	p, rest, ok = cutLineAndColumn(text)
	if ok {
		return p, rest, true
	}
	m := placeTail().FindStringSubmatch(text[:min(len(text), maxTailBytes)])
	if m == nil {
		return place{}, text, false
	}
	return place{line: number(m[1] + m[3] + m[5]), column: number(m[2] + m[4] + m[6])}, text[len(m[0]):], true
}

// maxTailBytes is more than placeTail can need.
const maxTailBytes = 32

// mayStartTail is a quick test that spares most lines the placeTail regexp.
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

// pathStart returns the start of the path at the end of text. Balanced brackets, as in app/(shop)/page.js, are part
// of the path.
func pathStart(text string) int {
	closed := 0
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case ')', ']':
			closed++
		case '(', '[':
			closed--
			if closed < 0 {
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

var scatteredPlace = pattern(`(?:^|[\s='"])(?P<file>[^\s='"]*/[^\s='":]+\.[a-zA-Z]\w*)['"]?\s` +
	`.*?\bline[ =:]+(?P<line>\d+)`)

// findScatteredPlace finds a path with a folder in it, and "line 3" further on.
func findScatteredPlace(text string) (place, bool) {
	var found finding
	ok := strings.Contains(text, " line") && found.fillFrom(scatteredPlace(), text)
	return found.place, ok
}
