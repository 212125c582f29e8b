package makefile

import (
	"cmp"
	"regexp"
	"strings"

	"marker-watch-mcp/results/lazy"
)

// The tags that give one target its category. Each pattern's group is the category.
var (
	// tagLine is a whole line above a rule, so its category may have several words.
	tagLine = lazy.Regexp(`(?i)^@(?:group|category):?\s+([^@]+)$`)
	// tagInText starts or ends a description.
	tagInText = lazy.Regexp(`(?i)^@(?:group|category):?\s+(\S+)|\s@(?:group|category):?\s+(\S+)$`)
	// shortTag starts the comment beside a rule, as in `test: ##@Testing Run` and `site: ## @docs Build`.
	shortTag = lazy.Regexp(`^##@(\S+)|^##\s+@([\pL\d_-]+)(\s|$)`)
)

// categoryHeader reads `##@ X` and `## Category: X`.
func categoryHeader(comment string) (category string, found bool) {
	text, hashes := commentText(comment)
	if word, _ := firstWord(text); strings.HasPrefix(comment, "##@") && word != "@internal" && word != "@skip" {
		return strings.TrimSpace(text[1:]), true
	}
	label, category, found := strings.Cut(text, ":")
	return strings.TrimSpace(category), found && hashes == 2 && strings.EqualFold(strings.TrimSpace(label), "category")
}

// spellOutTag turns `##@X text` into `## @category X text`.
func spellOutTag(comment string) string {
	if !strings.Contains(comment, "@") {
		return comment
	}
	text, _ := commentText(comment)
	word, _ := firstWord(strings.ToLower(text))
	if isHiding(text) || word == "@group" || word == "@category" {
		return comment
	}
	return shortTag().ReplaceAllString(comment, "## @category $1$2$3")
}

// takeTag returns text without its tag. A target's first tag is its category.
func (e *entry) takeTag(tag func() *regexp.Regexp, text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	match := tag().FindStringSubmatchIndex(text)
	if match == nil {
		return text
	}
	e.tag = cmp.Or(e.tag, string(tag().ExpandString(nil, "$1$2", text, match)))
	return trim(text[:match[0]] + text[match[1]:])
}
