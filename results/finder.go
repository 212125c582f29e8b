package results

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNeedles bounds the passes over a block; past it the regexp reads every line.
const maxNeedles = 16

// A finder looks for literal needles in a copy of the text that is all in one letter
// case. A regexp is a hundred times slower, so it sees only the lines that hold one.
type finder struct {
	needles [][]byte
	folds   map[rune]rune  // the other cases of the needles' letters beyond ASCII
	re      *regexp.Regexp // nil when the needle is the whole pattern
	folded  []byte
	// signs rule out most blocks of a mostly ASCII log before they are folded.
	signs []rune
}

func newFinder(q Query) (*finder, error) {
	f, needles := &finder{folds: map[rune]rune{}}, []string{q.Pattern}
	switch {
	case q.Pattern == "" || len(q.Pattern) > maxPattern:
		return nil, fmt.Errorf("%w must have 1 to %d bytes", ErrBadPattern, maxPattern)
	case !q.Regex && strings.Contains(q.Pattern, "\n"):
		return nil, fmt.Errorf("%w must be within one line", ErrBadPattern)
	case q.Regex:
		parsed, err := syntax.Parse(q.Pattern, syntax.Perl|syntax.FoldCase)
		if err == nil {
			f.re, err = regexp.Compile("(?i)" + q.Pattern)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrBadPattern, err)
		}
		if needles = neededText(parsed); len(needles) > maxNeedles {
			needles = []string{""}
		}
	}
	for _, needle := range needles {
		for _, letter := range needle {
			f.learnCases(letter)
		}
	}
	for _, needle := range needles {
		f.needles = append(f.needles, bytes.Clone(f.fold([]byte(needle))))
	}
	f.signs = f.signsOfNeedles()
	return f, nil
}

// signsOfNeedles returns one non-ASCII letter of each needle in all its cases, or nil if a needle has none.
func (f *finder) signsOfNeedles() (signs []rune) {
	for _, needle := range f.needles {
		at := bytes.IndexFunc(needle, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
		if at < 0 {
			return nil
		}
		letter, _ := utf8.DecodeRune(needle[at:])
		signs = append(signs, letter)
		for other, lower := range f.folds {
			if lower == letter {
				signs = append(signs, other)
			}
		}
	}
	return signs
}

// neededText returns strings of which every match of re holds one. They may be empty.
func neededText(re *syntax.Regexp) []string {
	shortest := func(texts []string) int {
		return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
	}
	best := []string{""}
	switch re.Op {
	case syntax.OpLiteral:
		// U+FFFD also matches bytes that are not UTF-8.
		if !slices.Contains(re.Rune, utf8.RuneError) {
			best[0] = string(re.Rune)
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range re.Sub {
			if texts := neededText(part); shortest(texts) > shortest(best) {
				best = texts
			}
		}
	case syntax.OpAlternate:
		best = nil
		for _, branch := range re.Sub {
			best = append(best, neededText(branch)...)
		}
	}
	return best
}

// learnCases leaves out the rare cases of another length, such as the Kelvin sign,
// so that folding keeps every offset.
func (f *finder) learnCases(letter rune) {
	if _, known := f.folds[letter]; known || letter < utf8.RuneSelf {
		return
	}
	lower := unicode.ToLower(letter)
	if utf8.RuneLen(lower) != utf8.RuneLen(letter) {
		lower = letter
	}
	if _, known := f.folds[lower]; known {
		return
	}
	for other := unicode.SimpleFold(lower); other != lower; other = unicode.SimpleFold(other) {
		if utf8.RuneLen(other) == utf8.RuneLen(lower) {
			f.folds[other] = lower
		}
	}
}

// fold returns text in the needles' case, valid until the next call.
func (f *finder) fold(text []byte) []byte {
	f.folded = lowerASCII(f.folded, text)
	for other, lower := range f.folds {
		rest := f.folded
		for at := bytes.IndexRune(rest, other); at >= 0; at = bytes.IndexRune(rest, other) {
			rest = rest[at+utf8.EncodeRune(rest[at:], lower):]
		}
	}
	return f.folded
}

// find reports the first match in each line of a block.
func (f *finder) find(block []byte, found func(at int)) {
	if f.signs != nil && !slices.ContainsFunc(f.signs, func(sign rune) bool { return bytes.ContainsRune(block, sign) }) {
		return
	}
	folded, next := f.fold(block), slices.Repeat([]int{-1}, len(f.needles))
	for from := 0; from < len(block); {
		for i, needle := range f.needles {
			if next[i] < from {
				next[i] = from + indexOrEnd(folded[from:], needle)
			}
		}
		at := slices.Min(next)
		if at == len(block) {
			return
		}
		end := at + indexOrEnd(block[at:], newline)
		if f.re == nil {
			found(at)
		} else {
			begin := from + bytes.LastIndexByte(block[from:at], '\n') + 1
			if match := f.re.FindIndex(block[begin:end]); match != nil {
				found(begin + match[0])
			}
		}
		from = end + 1
	}
}

func indexOrEnd(text, needle []byte) int {
	if at := bytes.Index(text, needle); at >= 0 {
		return at
	}
	return len(text)
}

// lowerASCII lowers A-Z eight bytes at a time, and unlike bytes.ToLower keeps every offset.
func lowerASCII(buffer, text []byte) []byte {
	buffer = slices.Grow(buffer[:0], len(text))[:len(text)]
	at := 0
	for ; at+16 <= len(text); at += 16 {
		from, to := (*[16]byte)(text[at:]), (*[16]byte)(buffer[at:])
		binary.LittleEndian.PutUint64(to[:], lowerWord(binary.LittleEndian.Uint64(from[:])))
		binary.LittleEndian.PutUint64(to[8:], lowerWord(binary.LittleEndian.Uint64(from[8:])))
	}
	for ; at < len(text); at++ {
		buffer[at] = byte(lowerWord(uint64(text[at])))
	}
	return buffer
}

func lowerWord(word uint64) uint64 {
	const ones = 0x0101010101010101
	low := word &^ highBits
	upper := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ word & highBits
	return word | upper>>2
}
