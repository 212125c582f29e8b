package markers

import (
	"bytes"
	"encoding/binary"
	"slices"

	"marker-watch-mcp/results/literals"
)

const (
	gramLength = 4
	gramBits   = 14
	// minSampled is the shortest literal that is worth sampling for.
	minSampled = gramLength + 2
)

// A filter tests quickly whether any of many rules matches a line of some text.
//
// A gram is four bytes of a literal that a rule needs. The filter hashes one gram of the text every stride bytes,
// and runs a rule's regexp only on a line where the rule's literal stands. The stride is short enough to hit every
// literal, and the cost hardly depends on the number of rules.
type filter struct {
	unsampled []*rule // their literals are too short, or they need none
	stride    int
	slots     [1 << gramBits]uint16 // an index into grams, plus one
	grams     [][]gram
}

type gram struct {
	literals.Literal
	offset int
	rule   *rule
}

// startsText reports whether text starts with the gram's whole literal.
func (g *gram) startsText(text []byte) bool {
	if g.AnyCase {
		return len(text) >= len(g.Text) && bytes.EqualFold(text[:len(g.Text)], g.Text)
	}
	return bytes.HasPrefix(text, g.Text)
}

func newFilter(rules []*rule) *filter {
	f := &filter{stride: 16}
	var sampled []gram
	for _, r := range rules {
		needed := r.needs()
		if len(needed) == 0 || needed[0].Shortest() < minSampled {
			f.unsampled = append(f.unsampled, r)
			continue
		}
		f.stride = min(f.stride, needed[0].Shortest()-gramLength+1)
		for _, l := range needed[0] {
			sampled = append(sampled, gram{Literal: l, rule: r})
		}
	}
	for _, g := range sampled {
		for g.offset = range f.stride {
			slot := &f.slots[gramHash(g.Text[g.offset:])]
			if *slot == 0 {
				f.grams = append(f.grams, nil)
				*slot = uint16(len(f.grams))
			}
			f.grams[*slot-1] = append(f.grams[*slot-1], g)
		}
	}
	return f
}

// gramHash is the same in either letter case.
func gramHash(p []byte) uint32 {
	return (binary.LittleEndian.Uint32(p) | 0x20202020) * 0x9e3779b1 >> (32 - gramBits)
}

func (f *filter) matches(text []byte) bool {
	for _, r := range f.unsampled {
		if r.matchesALine(text) {
			return true
		}
	}
	if len(f.grams) == 0 {
		return false
	}
	var line []byte
	lineEnd := 0
	tried := make([]*rule, 0, 8) // trying a rule twice on one line would make a long line take quadratic time
	for at := f.nextGram(text, 0); at >= 0; at = f.nextGram(text, at+f.stride) {
		grams := f.grams[f.slots[gramHash(text[at:])]-1]
		for i := range grams {
			g := &grams[i]
			if at < g.offset || !g.startsText(text[at-g.offset:]) {
				continue
			}
			if at >= lineEnd {
				line, lineEnd = lineAround(text, at)
				tried = tried[:0]
			}
			if !slices.Contains(tried, g.rule) {
				tried = append(tried, g.rule)
				if g.rule.locate(line) != nil {
					return true
				}
			}
		}
	}
	return false
}

// nextGram finds the next sample that may belong to a literal, or returns -1.
func (f *filter) nextGram(text []byte, at int) int {
	for ; at+gramLength <= len(text); at += f.stride {
		if f.slots[gramHash(text[at:])] != 0 {
			return at
		}
	}
	return -1
}

// lineAround returns the line that holds an offset, without its line break, and the offset after the break.
func lineAround(text []byte, at int) (line []byte, end int) {
	from := at
	for from > 0 && text[from-1] != '\n' && text[from-1] != '\r' {
		from--
	}
	end = at + lineLength(text[at:])
	if end == at {
		end = len(text)
	}
	return withoutBreak(text[from:end]), end
}

func withoutBreak(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
}

func (r *rule) matchesALine(text []byte) bool {
	if !r.mayBeIn(text) {
		return false
	}
	for {
		line, end := lineAround(text, 0)
		if r.locate(line) != nil {
			return true
		}
		text = text[end:]
		if len(text) == 0 {
			return false
		}
	}
}
