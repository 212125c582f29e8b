package makefile

import (
	"slices"
	"strings"
	"unicode"

	"marker-watch-mcp/results/lazy"
)

// maxCommentBytes is how much of the lines above a rule describes it, before a "...".
const maxCommentBytes = 2 << 10

// ruleCharacters are what the line in `## --- Testing ---` or `## Testing ######` is drawn with.
const ruleCharacters = `-=#*_~—─━═`

// ruledHeading matches text with three rule characters at either end, or a pair set off at both.
var ruledHeading = lazy.Regexp(
	strings.ReplaceAll(`^R{3,}(\s|$)|\sR{3,}$|^R{2}\s.*\sR{2}$|^R{3}.*R{3}$`, "R", "["+ruleCharacters+"]"))

// comments are the lines directly above the current one.
type comments struct {
	documentation []string // the `##` lines
	plain         []string
	hides         bool
	// opensBox says that a ruled line is above the documentation, and isBoxed that another is below it.
	opensBox, isBoxed bool
}

func (r *fileReader) readComment(comment string, above comments) {
	text, hashes := commentText(comment)
	if category, found := categoryHeader(comment); found {
		r.category = category
		return
	}
	if above.isBoxed {
		above = comments{hides: above.hides} // more follows the box, so that was a heading
	}
	isEdge := hashes > 1 && isBoxEdge(comment)
	switch {
	case isEdge && above.opensBox && isSentence(strings.Join(above.documentation, " ")):
		above.isBoxed = true
	case isRuled(text) && !isHiding(text):
		above = comments{hides: above.hides && hashes == 2, opensBox: isEdge}
	case hashes == 2:
		above.plain = nil
		above.hides = above.hides || isHiding(text)
		above.documentation = appendLine(above.documentation, text)
		if name, description := namedText(text); description != "" {
			r.catalog.entry(name).describe(description, byName)
		}
	case !hasWords(text) && hashes > 1:
		above = comments{opensBox: isEdge} // the edge of a banner
	default:
		above = comments{plain: appendLine(above.plain, text)}
	}
	r.above = above
}

// isBoxEdge reports whether a comment is only a ruled line, such as `## -----` or `########`.
func isBoxEdge(comment string) bool {
	return len(comment) >= len("#####") && strings.Trim(comment, blanks+ruleCharacters) == ""
}

// isSentence tells a description from a heading, which is a word or two, or has capitals throughout.
func isSentence(text string) bool {
	words := strings.Fields(text)
	hasPlainWord := slices.ContainsFunc(words, func(word string) bool {
		return word == strings.ToLower(word) && hasWords(word)
	})
	return strings.HasSuffix(text, ".") || (len(words) > 2 && hasPlainWord)
}

func isRuled(text string) bool {
	// Most comments start and end with a word, and are spared the pattern.
	inner := strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return len(text)-len(inner) >= len("---") && ruledHeading().MatchString(text)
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
	return strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
	})
}

// commentText splits a comment into its text and the number of hashes before it. `#?` counts as `##`.
func commentText(comment string) (text string, hashes int) {
	if strings.HasPrefix(comment, "#?") && !strings.HasPrefix(comment, "#??") {
		comment = "##" + comment[len("#?"):]
	}
	text = strings.TrimLeft(comment, "#")
	hashes = len(comment) - len(text)
	return strings.ToValidUTF8(strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")), "\ufffd"), hashes
}

// trailingText reads the comment at the end of a rule's line.
func trailingText(comment string) (documentation, plain string) {
	if at := strings.Index(comment, " ## "); at >= 0 && !strings.HasPrefix(comment, "##") {
		comment = comment[at+1:]
	}
	text, hashes := commentText(spellOutTag(comment))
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
