package markers

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

const (
	gramLength = 4
	gramBits   = 13
)

// A filter says quickly whether text could match any of many patterns, by
// looking for literals that they need. It samples a four-byte gram every few
// bytes, so its cost hardly depends on the number of patterns.
type filter struct {
	always bool     // some pattern needs no literal
	short  [][]byte // literals too short to sample
	stride int
	slots  [1 << gramBits]uint16 // an index into grams, plus one
	grams  [][]gram
}

type gram struct {
	literal []byte
	offset  int
}

func newFilter(rules []*rule) *filter {
	f := &filter{stride: 16}
	var sampled [][]byte
	for _, r := range rules {
		f.always = f.always || len(r.literals) == 0
		for _, literal := range r.literals {
			if len(literal) < gramLength+2 {
				f.short = append(f.short, literal)
			} else {
				sampled = append(sampled, literal)
				f.stride = min(f.stride, len(literal)-gramLength+1)
			}
		}
	}
	for _, literal := range sampled {
		for offset := range f.stride {
			slot := &f.slots[gramHash(literal[offset:])]
			if *slot == 0 {
				f.grams = append(f.grams, nil)
				*slot = uint16(len(f.grams))
			}
			f.grams[*slot-1] = append(f.grams[*slot-1], gram{literal, offset})
		}
	}
	return f
}

func gramHash(p []byte) uint32 {
	return binary.LittleEndian.Uint32(p) * 0x9e3779b1 >> (32 - gramBits)
}

func (f *filter) mayMatch(text []byte) bool {
	if f.always || containsAny(text, f.short) {
		return true
	}
	if len(f.grams) == 0 {
		return false
	}
	for at, stride := 0, f.stride; at+gramLength <= len(text); at += stride {
		if slot := f.slots[gramHash(text[at:at+gramLength])]; slot != 0 {
			for _, g := range f.grams[slot-1] {
				if at >= g.offset && bytes.HasPrefix(text[at-g.offset:], g.literal) {
					return true
				}
			}
		}
	}
	return false
}

func containsAny(text []byte, literals [][]byte) bool {
	return slices.ContainsFunc(literals, func(literal []byte) bool { return bytes.Contains(text, literal) })
}

// neededLiterals returns strings of which every match of re holds at least one,
// as long as it can find, or none.
func neededLiterals(re *syntax.Regexp) [][]byte {
	var best [][]byte
	switch re.Op {
	case syntax.OpLiteral:
		// U+FFFD in a pattern also matches bytes that are not UTF-8.
		if re.Flags&syntax.FoldCase == 0 && !slices.Contains(re.Rune, '\uFFFD') {
			best = [][]byte{[]byte(string(re.Rune))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		best = neededLiterals(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if literals := neededLiterals(part); shortest(literals) > shortest(best) {
				best = literals
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			literals := neededLiterals(choice)
			if len(literals) == 0 {
				return nil
			}
			best = append(best, literals...)
		}
	}
	return best
}

func shortest(literals [][]byte) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b []byte) int { return len(a) - len(b) }))
}
