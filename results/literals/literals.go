// Package literals finds the plain text that every match of a regular expression holds.
// Searching for that text first spares most lines the much slower regexp.
package literals

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A Literal is a piece of plain text in a pattern.
type Literal struct {
	Text []byte
	// AnyCase is set under (?i).
	AnyCase bool
}

// A Choice is met by text that holds any one of its literals. It is never empty.
type Choice []Literal

// Shortest returns the length of the shortest literal, in bytes.
func (c Choice) Shortest() int {
	return len(slices.MinFunc(c, func(a, b Literal) int { return len(a.Text) - len(b.Text) }).Text)
}

// Required returns choices that every match of re meets, those with the longest literals first.
// For `\d+ (failed|skipped) in` they are {"failed", "skipped"}, {" in"} and {" "}. For `\w+` there is none.
func Required(re *syntax.Regexp) []Choice {
	switch re.Op {
	case syntax.OpLiteral:
		// U+FFFD also matches bytes that are not UTF-8, so a match need not hold that character.
		if !slices.Contains(re.Rune, utf8.RuneError) {
			return []Choice{{{Text: []byte(string(re.Rune)), AnyCase: re.Flags&syntax.FoldCase != 0}}}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return Required(re.Sub[0])
	case syntax.OpConcat:
		var all []Choice
		for _, part := range re.Sub {
			all = append(all, Required(part)...)
		}
		slices.SortStableFunc(all, func(a, b Choice) int { return b.Shortest() - a.Shortest() })
		return all
	case syntax.OpAlternate:
		var either Choice
		for _, branch := range re.Sub {
			required := Required(branch)
			if len(required) == 0 {
				return nil
			}
			either = append(either, required[0]...)
		}
		return []Choice{either}
	}
	return nil
}
