package diagnostics

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"marker-watch-mcp/results/lazy"
)

// Limits on a diagnostic's fields, in bytes of JSON. Two failed tests fit in a
// reply of 1,000 bytes.
const (
	maxMessageBytes = 280
	maxTestBytes    = 120
	maxCodeBytes    = 64
	maxPathBytes    = 1024
)

const (
	cutMark = "…"
	digits  = "0123456789"
)

// addMessageLine adds a line to the message, unless the message is already longer than a report shows.
func (f *finding) addMessageLine(text string) { f.message = appendLine(f.message, text) }

func appendLine(message, text string) string {
	switch {
	case text == "" || len(message) > maxMessageBytes:
		return message
	case message == "":
		return text
	}
	return message + "\n" + text
}

// clip returns valid UTF-8 that takes at most limit bytes inside a JSON string.
func clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	size := 0
	fits := 0
	for i, r := range text {
		if size <= limit-len(cutMark) {
			fits = i
		}
		size += jsonSize(r)
		if size > limit {
			return text[:fits] + cutMark
		}
	}
	return text
}

func jsonSize(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\t':
		return len(`\n`)
	case r < ' ' || r == '<' || r == '>' || r == '&' || r == '\u2028' || r == '\u2029':
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}

func pattern(expression string) func() *regexp.Regexp { return lazy.Regexp(expression) }

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isUpper(c) || ('a' <= c && c <= 'z') }

// cutNumber reads the number that text starts with.
func cutNumber(text string) (n int, rest string, ok bool) {
	const maxDigits = 9
	i := 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		if i == maxDigits {
			return 0, text, false
		}
		n = n*10 + int(text[i]-'0')
	}
	return n, text[i:], i > 0
}

func number(text string) int {
	n, _, _ := cutNumber(text)
	return n
}

// cutAnyPrefix removes the first of the prefixes that text has.
func cutAnyPrefix(text string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return text[len(prefix):], true
		}
	}
	return text, false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	_, ok := cutAnyPrefix(text, prefixes...)
	return ok
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// cutCode splits "message [code]" at the given brackets, if they hold one word.
func cutCode(text, opening, closing string) (message, code string) {
	if inner, ok := strings.CutSuffix(text, closing); ok {
		if i := strings.LastIndex(inner, opening); i > 0 && !strings.Contains(inner[i+len(opening):], " ") {
			return strings.TrimSpace(inner[:i]), inner[i+len(opening):]
		}
	}
	return text, ""
}

// ruleTitle returns the title of a line such as "==== title ====".
func ruleTitle(text, fill string) (string, bool) {
	inner := strings.Trim(text, fill)
	if len(inner) < 3 || inner[0] != ' ' || inner[len(inner)-1] != ' ' {
		return "", false
	}
	return strings.TrimSpace(inner), true
}
