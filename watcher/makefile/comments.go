package makefile

import (
	"strings"
	"unicode"
)

// maxCommentBytes is how much of the lines above a rule describes it, before a "...".
const maxCommentBytes = 2 << 10

// comments are the lines directly above the current one.
type comments struct {
	documentation []string // the `##` lines
	plain         []string
	hides         bool
}

func (r *fileReader) readComment(comment string, above comments) {
	text, hashes := commentText(comment)
	if category, found := categoryHeader(comment); found {
		r.category = category
		return
	}
	switch {
	case hashes == 2:
		above.plain, above.hides = nil, above.hides || isHiding(text)
		above.documentation = appendLine(above.documentation, text)
		if name, description := namedText(text); description != "" {
			r.catalog.entry(name).describe(description, byName)
		}
	case !hasWords(text) && hashes > 1:
		above = comments{} // the edge of a banner
	default:
		above = comments{plain: appendLine(above.plain, text)}
	}
	r.above = above
}

func appendLine(lines []string, text string) []string {
	room := maxCommentBytes
	for _, line := range lines {
		room -= len(line) + len(" ")
	}
	if !hasWords(text) || room < 0 {
		return lines
	}
	if len(text) >= room {
		text = strings.ToValidUTF8(text[:room], "") + "..."
	}
	return append(lines, text)
}

func hasWords(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func commentText(comment string) (text string, hashes int) {
	text = strings.TrimLeft(comment, "#")
	hashes = len(comment) - len(text)
	return strings.ToValidUTF8(strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")), "\ufffd"), hashes
}

// categoryHeader reads `##@ X` and `## Category: X`.
func categoryHeader(comment string) (category string, found bool) {
	text, hashes := commentText(comment)
	if strings.HasPrefix(comment, "##@") && text != "@internal" && text != "@skip" && !strings.HasPrefix(text, "@internal ") && !strings.HasPrefix(text, "@skip ") {
		return strings.TrimSpace(text[1:]), true
	}
	label, category, found := strings.Cut(text, ":")
	return strings.TrimSpace(category), found && hashes == 2 && strings.EqualFold(strings.TrimSpace(label), "category")
}

// trailingText reads the comment at the end of a rule's line.
func trailingText(comment string) (documentation, plain string) {
	if at := strings.Index(comment, " ## "); at >= 0 && !strings.HasPrefix(comment, "##") {
		comment = comment[at+1:]
	}
	text, hashes := commentText(comment)
	if hashes > 1 {
		return text, ""
	}
	return "", text
}

// namedText reads `name: text`. The name may itself hold colons.
func namedText(text string) (name, description string) {
	name, description = firstWord(text)
	if before, found := strings.CutSuffix(name, ":"); found {
		name = before
	} else {
		name, description, _ = strings.Cut(text, ":")
	}
	return unescape(trim(name)), strings.TrimSpace(description)
}

func isHiding(text string) bool {
	start := strings.ToLower(text[:min(len(text), len("@internal"))])
	return start == "@internal" || strings.HasPrefix(start, "@skip")
}
