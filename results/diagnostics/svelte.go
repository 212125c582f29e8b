package diagnostics

import (
	"encoding/json"
	"strings"
)

// svelteRules starts the line with which Svelte links to a rule.
const svelteRules = "https://svelte.dev/e/"

// readSvelteMessage reads the "Error: text" or "Warn: text" that svelte-check prints under a place.
func readSvelteMessage(out *output, l line) bool {
	above := out.above(1)
	p, isPlace := wholePlace(above.text)
	if !isPlace || p.column == 0 || out.unclaimedAbove() == 0 || l.indent != above.indent {
		return false
	}
	severity, text, _ := strings.Cut(l.text, ": ")
	m := &svelteMessage{finding: finding{place: p, grade: likely, outputLine: above.number}}
	if severity != "Error" {
		m.grade = warning
	}
	m.addText(text)
	return out.begin(m)
}

// A svelteMessage ends with the name of the checker that it comes from. Quoted source follows.
type svelteMessage struct {
	finding
	messageEnded bool
}

var svelteChecker = pattern(` \((?:ts|js|svelte|s?css|less)\)$`)

func (m *svelteMessage) addText(text string) {
	checker := svelteChecker().FindString(text)
	text = strings.TrimSuffix(text, checker)
	m.messageEnded = checker != ""
	if rule, isLink := strings.CutPrefix(text, svelteRules); isLink {
		m.code = rule
	} else {
		m.addMessageLine(text)
	}
}

func (m *svelteMessage) accept(l line) bool {
	_, isError := compilerError(l)
	if l.text == "" || isError || isRunnerLine(l) {
		return false
	}
	if !m.messageEnded {
		m.addText(l.text)
	}
	return true
}

func (m *svelteMessage) findings() []finding { return []finding{m.finding} }

var svelteRecord = pattern(`^\d+ (ERROR|WARNING) (".+?") (\d+):(\d+) (".*")$`)

// readSvelteRecord reads svelte-check's output for machines, which it also chooses when an agent runs it.
func readSvelteRecord(out *output, l line) bool {
	if !isDigit(l.text[0]) || !containsAny(l.text, ` ERROR "`, ` WARNING "`) {
		return false
	}
	match := svelteRecord().FindStringSubmatch(l.text)
	if match == nil {
		return false
	}
	m := svelteMessage{finding: finding{grade: severityWords[match[1]], outputLine: l.number}}
	m.line = number(match[3])
	m.column = number(match[4])
	var text string
	if json.Unmarshal([]byte(match[2]), &m.file) != nil || json.Unmarshal([]byte(match[5]), &text) != nil {
		return false
	}
	for part := range strings.Lines(text) {
		m.addText(strings.TrimSpace(part))
	}
	return out.add(m.finding)
}
