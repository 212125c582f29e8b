package markers

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A literal is text that a pattern needs.
type literal struct {
	text    []byte
	anyCase bool
}

// A choice is met by any one of its literals.
type choice []literal

// needs returns the choices that every match of re meets, the most telling first.
func needs(re *syntax.Regexp) []choice {
	var all []choice
	switch re.Op {
	case syntax.OpLiteral:
		text, anyCase := []byte(string(re.Rune)), re.Flags&syntax.FoldCase != 0
		// U+FFFD also matches bytes that are not UTF-8, and only ASCII is folded here.
		if !slices.Contains(re.Rune, utf8.RuneError) && (!anyCase || len(text) == len(re.Rune)) {
			all = []choice{{{text, anyCase}}}
		}
	case syntax.OpCapture, syntax.OpPlus:
		all = needs(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			all = append(all, needs(part)...)
		}
		slices.SortStableFunc(all, func(a, b choice) int { return b.shortest() - a.shortest() })
	case syntax.OpAlternate:
		var either choice
		for _, branch := range re.Sub {
			needed := needs(branch)
			if len(needed) == 0 {
				return nil
			}
			either = append(either, needed[0]...)
		}
		all = []choice{either}
	}
	return all
}

func (c choice) shortest() int {
	return len(slices.MinFunc(c, func(a, b literal) int { return len(a.text) - len(b.text) }).text)
}

// mayBeIn is false only if text cannot meet the choice.
func (c choice) mayBeIn(text []byte) bool {
	for _, l := range c {
		if l.anyCase || bytes.Contains(text, l.text) {
			return true
		}
	}
	return false
}

func (l *literal) opens(text []byte) bool {
	if l.anyCase {
		return len(text) >= len(l.text) && bytes.EqualFold(text[:len(l.text)], l.text)
	}
	return bytes.HasPrefix(text, l.text)
}
