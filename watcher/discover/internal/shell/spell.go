package shell

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/environ"
)

// A Spelling remembers what the words of an entry stood for, so that they can be written as shell text again.
type Spelling struct {
	checkout string
	// patterns holds the words that the shell would expand as globs.
	patterns map[string]bool
	// substitutions holds the command for which a word stands.
	substitutions map[string]string
	// inherited holds the values that were taken from the environment.
	inherited []string
}

// NewSpelling is for an entry of the checkout at top.
func NewSpelling(top string) *Spelling {
	return &Spelling{checkout: top, patterns: map[string]bool{}, substitutions: map[string]string{}}
}

// IsPattern reports whether the shell would expand a word as a glob.
func (s *Spelling) IsPattern(word string) bool { return s.patterns[word] }

// Quote spells a word so that sh takes it as text.
func Quote(word string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:=,@+%", r)
	}
	if word != "" && !strings.ContainsFunc(word, isSpecial) {
		// The library would also quote a flag such as --name=value.
		return word
	}
	quoted, err := syntax.Quote(word, syntax.LangPOSIX)
	if err != nil || quoted == word {
		// The library has no spelling for a control character, such as a line break, that sh knows.
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return quoted
}

// Spell returns words as shell text, each after a space. Globs stay globs, and so do commands that need no variable.
func (s *Spelling) Spell(words []string) (text string) {
	for _, word := range words {
		command := s.substitutions[word]
		switch {
		case command != "" && strings.Count(command, "$") <= 1:
			word = command
		case !s.patterns[word]:
			word = Quote(word)
		}
		text += " " + word
	}
	return text
}

// MayShow reports whether text holds nothing of this machine, such as a token from the environment,
// and nothing unknown.
func (s *Spelling) MayShow(text string) bool {
	return !slices.ContainsFunc(append([]string{computed, s.checkout}, s.inherited...), func(private string) bool {
		return strings.Contains(text, private)
	})
}

// SpellVariables returns variables as the assignments before a command.
func SpellVariables(env environ.Env) (text string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		text += name + "=" + Quote(value) + " "
	}
	return text
}

// Shorten makes text one line of at most limit characters.
func Shorten(text string, limit int) string {
	letters := []rune(strings.Join(strings.Fields(strings.ReplaceAll(text, computed, "")), " "))
	if len(letters) > limit {
		return string(letters[:limit-len("...")]) + "..."
	}
	return string(letters)
}
