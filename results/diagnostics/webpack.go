package diagnostics

import "strings"

var (
	webpackHeading = pattern(`^(ERROR|WARNING)(?:\[(\w+)\])? in(?: (.*))?$`)
	// webpackModule matches "file (loaders) line:column-column", with either part left out.
	webpackModule = pattern(`^(.+?)(?:\?\S*)?(?: \(.*!.*\)| \+ \d+ modules?)?(?: (\d+):(\d+)[-:\d]*)?$`)
	cssError      = pattern(`^\((\d+):(\d+)\) (?:.*\.\w*css )?(.+)`)
)

func readWebpack(out *output, l line) bool {
	if !strings.Contains(l.text, " in") {
		return false
	}
	m := webpackHeading().FindStringSubmatch(l.text)
	if m == nil {
		return false
	}
	w := &webpackMessage{jsError: out.newJSError(severityWords[m[1]], l)}
	w.code = m[2]
	if p, ok := webpackPlace(m[3]); ok {
		w.place = p
		if p.line > 0 {
			w.relevance = namedAsFault
		}
		return out.begin(w)
	}
	// An entry point, a plugin or some other program's log.
	if w.grade == sure {
		w.grade = likely
	}
	if m[3] == "[eslint]" {
		return true
	}
	w.addMessageLine(m[3])
	return out.begin(w)
}

func webpackPlace(text string) (place, bool) {
	if p, ok := wholePlace(text); ok {
		return p, true
	}
	if strings.Contains(text, ": ") { // a message, which the pattern would be slow to refuse
		return place{}, false
	}
	m := webpackModule().FindStringSubmatch(text)
	if m == nil || !isBareFile(m[1]) {
		return place{}, false
	}
	return place{m[1], number(m[2]), number(m[3])}, true
}

type webpackMessage struct{ jsError }

func (w *webpackMessage) accept(l line) bool {
	if l.text == "" || isRunnerLine(l) {
		// The CSS loaders leave blank lines before they say anything.
		return l.text == "" && !w.heldCompilerErrors && !strings.Contains(w.message, " ")
	}
	if strings.HasPrefix(l.text, "webpack ") && strings.Contains(l.text, " compiled ") {
		return false
	}
	if m := cssError().FindStringSubmatch(l.text); m != nil && w.line == 0 {
		w.line = number(m[1])
		w.column = number(m[2])
		w.message = m[3]
		w.messageEnded = true
		return true
	}
	heading := strings.TrimPrefix(l.text, "[tsl] ")
	if hasAnyPrefix(heading, "ERROR", "WARNING") && webpackHeading().MatchString(heading) {
		_, where, _ := strings.Cut(heading, " in ")
		// ts-loader repeats the heading with the exact place.
		p, _ := webpackPlace(where)
		if !w.isOwnFile(p) || w.message != "" {
			return false
		}
		w.place = p
		w.relevance = namedAsFault
		return true
	}
	where, isImporter := strings.CutPrefix(l.text, "@ ")
	if isImporter || w.message == "" {
		if p, _ := webpackPlace(where); w.isOwnFile(p) {
			if w.line == 0 {
				w.place = p
			}
			return true
		}
	}
	if !isImporter && !strings.HasPrefix(l.text, "ts-loader-") {
		w.read(l)
	}
	return true
}

func (w *webpackMessage) isOwnFile(p place) bool {
	own := w.roots.relative(w.file)
	other := w.roots.relative(p.file)
	return other != "" && (own == other || strings.HasSuffix(own, "/"+other))
}
