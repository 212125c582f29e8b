package markers

import (
	"bytes"
	"regexp"
	"sync"
)

// maxLabelled is how much of a line can be a label, escapes included.
const maxLabelled = 256

// labelStyles match the labels that task runners put before each line, such as "[web] " or "api:test: ". The first
// group is the label's name.
var labelStyles = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^\[ *([\pL\pN@][\pL\pN@_./:# -]{0,60}?) *\](?: |$)`), // concurrently, npm-run-all
		regexp.MustCompile(`^([\pL\pN@_./-]+:\pL[\w:.-]*):(?: |$)`),              // turbo
		regexp.MustCompile(`^([\pL\pN@_./-]+ [a-z][\w:.-]*)[:$](?: |$)`),         // pnpm --stream
		regexp.MustCompile(`^(?:[\d:]{8} )?(\pL[\w.-]*) +\|(?: |$)`),             // foreman, docker compose
	}
})

// notALabel matches the clocks, counters and log levels that stand where labels do.
var notALabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\d:\d\d|\d/\d|^\d{4}|^(trace|debug|info|warn|warning|error|fatal)$`)
})

// cutLabel takes a label of the given style off a raw line. The name is empty if there is none.
func (s *stripper) cutLabel(style *regexp.Regexp, raw []byte) (name string, rest []byte) {
	head := raw[:min(len(raw), maxLabelled)]
	text := withoutBreak(s.strip(head))
	// A runner may first go back to the line's start, to draw over its own status line.
	returns := len(text) - len(bytes.TrimLeft(text, "\r"))
	text = text[returns:]
	at := style.FindSubmatchIndex(text)
	if at == nil || notALabel().Match(text[at[2]:at[3]]) {
		return "", raw
	}
	return string(text[at[2]:at[3]]), raw[rawOffset(head, returns+at[1]):]
}
