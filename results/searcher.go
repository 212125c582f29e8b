package results

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"marker-watch-mcp/results/literals"
)

// maxNeedles bounds the passes over a block. With more needles, the regexp reads every line.
const maxNeedles = 16

// A searcher looks for literal needles in a lower-case copy of the text. The regexp is far slower, so it sees only
// the lines that hold a needle.
type searcher struct {
	needles [][]byte
	folds   map[rune]rune  // the other cases of the needles' letters beyond ASCII
	re      *regexp.Regexp // nil when the needle is the whole pattern
	folded  []byte
}

func newSearcher(q Query) (*searcher, error) {
	s := &searcher{folds: map[rune]rune{}}
	needles := []string{q.Pattern}
	switch {
	case q.Pattern == "" || len(q.Pattern) > maxPattern:
		return nil, fmt.Errorf("%w must have 1 to %d bytes", ErrBadPattern, maxPattern)
	case !q.Regex && strings.Contains(q.Pattern, "\n"):
		return nil, fmt.Errorf("%w must be within one line", ErrBadPattern)
	case q.Regex:
		parsed, err := syntax.Parse(q.Pattern, syntax.Perl|syntax.FoldCase)
		if err == nil {
			s.re, err = regexp.Compile("(?i)" + q.Pattern)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrBadPattern, err)
		}
		needles = needlesOf(parsed)
	}
	for _, needle := range needles {
		for _, letter := range needle {
			s.learnCases(letter)
		}
	}
	for _, needle := range needles {
		s.needles = append(s.needles, bytes.Clone(s.fold([]byte(needle))))
	}
	return s, nil
}

// needlesOf returns strings of which every match of re holds one. The empty needle is in every line.
func needlesOf(re *syntax.Regexp) (needles []string) {
	required := literals.Required(re)
	if len(required) == 0 || len(required[0]) > maxNeedles {
		return []string{""}
	}
	for _, literal := range required[0] {
		needles = append(needles, string(literal.Text))
	}
	return needles
}

// learnCases adds the other cases of a letter to folds. Rare cases of another length, such as the Kelvin sign, are
// left out so that folding keeps every offset.
func (s *searcher) learnCases(letter rune) {
	if _, known := s.folds[letter]; known || letter < utf8.RuneSelf {
		return
	}
	lower := unicode.ToLower(letter)
	if utf8.RuneLen(lower) != utf8.RuneLen(letter) {
		lower = letter
	}
	if _, known := s.folds[lower]; known {
		return
	}
	for other := unicode.SimpleFold(lower); other != lower; other = unicode.SimpleFold(other) {
		if utf8.RuneLen(other) == utf8.RuneLen(lower) {
			s.folds[other] = lower
		}
	}
}

// fold returns text in the needles' case, valid until the next call.
func (s *searcher) fold(text []byte) []byte {
	s.folded = lowerASCII(s.folded, text)
	for other, lower := range s.folds {
		rest := s.folded
		for at := bytes.IndexRune(rest, other); at >= 0; at = bytes.IndexRune(rest, other) {
			rest = rest[at+utf8.EncodeRune(rest[at:], lower):]
		}
	}
	return s.folded
}

// find reports the first match in each line of a block.
func (s *searcher) find(block []byte, found func(at int)) {
	folded := s.fold(block)
	next := slices.Repeat([]int{-1}, len(s.needles)) // where each needle is found next
	for from := 0; from < len(block); {
		for i, needle := range s.needles {
			if next[i] < from {
				next[i] = from + indexOrEnd(folded[from:], needle)
			}
		}
		at := slices.Min(next)
		if at == len(block) {
			return
		}
		end := at + indexOrEnd(block[at:], newline)
		if s.re == nil {
			found(at)
		} else {
			begin := from + bytes.LastIndexByte(block[from:at], '\n') + 1
			if match := s.re.FindIndex(block[begin:end]); match != nil {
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

// lowerASCII lowers A-Z into buffer. Unlike bytes.ToLower, it keeps every offset.
func lowerASCII(buffer, text []byte) []byte {
	buffer = slices.Grow(buffer[:0], len(text))[:len(text)]
	for i, b := range text {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		buffer[i] = b
	}
	return buffer
}
