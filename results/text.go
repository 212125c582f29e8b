package results

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	// indexBlock is how many bytes share one entry of the line index.
	indexBlock = 8 << 10
	// scanBlock is read at a time; it fits the CPU's cache.
	scanBlock = 128 << 10
	// maxScannedLine is how much of a line EachLine passes on.
	maxScannedLine = 64 << 10
)

var newline = []byte{'\n'}

// lineIndex holds the number of newlines up to the end of each whole block.
type lineIndex struct{ ends []int }

// text extends the index over a view. Only blocks that cannot change are remembered.
func (x *lineIndex) text(view View) (*Text, error) {
	ends := slices.Clip(x.ends)
	newlines := 0
	if len(ends) > 0 {
		newlines = ends[len(ends)-1]
	}
	var scratch []byte
	for offset := int64(len(ends)) * indexBlock; offset < view.size(); offset += scanBlock {
		p, err := view.read(&scratch, offset, scanBlock)
		if err != nil {
			return nil, err
		}
		for block := range slices.Chunk(p, indexBlock) {
			newlines += bytes.Count(block, newline)
			ends = append(ends, newlines)
		}
	}
	x.ends = ends[:view.stable/indexBlock]
	if view.size() > 0 {
		last, err := view.read(&scratch, view.size()-1, 1)
		if err != nil {
			return nil, err
		}
		if last[0] != '\n' {
			newlines++
		}
	}
	return &Text{View: view, ends: ends, lines: newlines}, nil
}

// A Text is the clean text of a stream at one moment. Lines count from 0.
type Text struct {
	View
	ends  []int
	lines int
	whole bool
}

// Lines counts the lines, an unfinished last one included.
func (t *Text) Lines() int { return t.lines }

// Whole reports whether nothing is missing from the middle.
func (t *Text) Whole() bool { return t.whole }

// offset finds where a line begins; past the last line, that is the end.
func (t *Text) offset(line int) (int64, error) {
	if line <= 0 {
		return 0, nil
	}
	block := sort.SearchInts(t.ends, line)
	if block == len(t.ends) {
		return t.size(), nil
	}
	if block > 0 {
		line -= t.ends[block-1]
	}
	var scratch []byte
	p, err := t.read(&scratch, int64(block)*indexBlock, indexBlock)
	if err != nil {
		return 0, err
	}
	at := 0
	for range line {
		at += bytes.IndexByte(p[at:], '\n') + 1
	}
	return int64(block)*indexBlock + int64(at), nil
}

// A Position is a place in a Text: a line, and a byte offset within it.
type Position struct{ Line, Byte int }

// Page returns the text from a position up to endLine, in at most maxChars
// (0 = no cap), and where it stopped. It cuts a line only if it holds no whole one.
func (t *Text) Page(from Position, endLine, maxChars int) (content string, next Position, err error) {
	endLine = min(endLine, t.lines)
	if from.Line >= endLine {
		return "", Position{Line: from.Line}, nil
	}
	begin, end, err := t.lineRange(from, endLine)
	if err != nil {
		return "", from, err
	}
	var scratch []byte
	p, err := t.read(&scratch, begin, int(min(end-begin, int64(t.span(maxChars)))))
	if err != nil {
		return "", from, err
	}
	if content = string(p); maxChars > 0 {
		content = FirstChars(content, maxChars)
	}
	if int64(len(content)) == end-begin {
		return content, Position{Line: endLine}, nil
	}
	if whole := strings.LastIndexByte(content, '\n') + 1; whole > 0 {
		return content[:whole], Position{Line: from.Line + strings.Count(content, "\n")}, nil
	}
	return content, Position{from.Line, from.Byte + len(content)}, nil
}

func (t *Text) lineRange(from Position, endLine int) (begin, end int64, err error) {
	if begin, err = t.offset(from.Line); err != nil {
		return 0, 0, err
	}
	if from.Byte > 0 {
		lineEnd, err := t.offset(from.Line + 1)
		if err != nil {
			return 0, 0, err
		}
		begin += min(int64(from.Byte), lineEnd-begin)
	}
	end, err = t.offset(endLine)
	return begin, end, err
}

// Tail returns the last lines (0 = all) in at most maxChars (0 = no cap).
func (t *Text) Tail(lines, maxChars int) (tail string, truncated bool, err error) {
	var begin int64
	if lines > 0 {
		if begin, err = t.offset(t.lines - lines); err != nil {
			return "", false, err
		}
	}
	begin = max(begin, t.size()-int64(t.span(maxChars)))
	var scratch []byte
	p, err := t.read(&scratch, begin, int(t.size()-begin))
	if err != nil {
		return "", false, err
	}
	if tail = string(p); maxChars > 0 {
		tail = LastChars(tail, maxChars)
	}
	return tail, int64(len(tail)) < t.size(), nil
}

// shownLine returns a line without its newline: at most maxChars from the given
// byte on, with each cut marked.
func (t *Text) shownLine(from Position, maxChars int) (string, error) {
	content, next, err := t.Page(from, from.Line+1, maxChars)
	content = strings.TrimSuffix(content, "\n")
	if from.Byte > 0 {
		for content != "" && !utf8.RuneStart(content[0]) {
			content = content[1:]
		}
		content = "…" + content
	}
	if next.Line == from.Line {
		content += "…"
	}
	return content, err
}

// eachBlock visits the text from offset on, in runs of whole lines. A line longer
// than a block comes in pieces, of which each repeats overlap bytes of the last.
func (t *Text) eachBlock(offset int64, overlap int, visit func(block []byte, offset int64) error) error {
	var scratch []byte
	for offset < t.size() {
		block, err := t.read(&scratch, offset, scanBlock)
		if err != nil {
			return err
		}
		step := len(block)
		if offset+int64(step) < t.size() {
			if whole := bytes.LastIndexByte(block, '\n') + 1; whole > 0 {
				block, step = block[:whole], whole
			} else {
				step -= overlap
			}
		}
		if err := visit(block, offset); err != nil {
			return err
		}
		offset += int64(step)
	}
	return nil
}

// EachLine passes on every line, without its newline and cut to 64 KiB. The
// bytes are valid during the call only.
func (t *Text) EachLine(visit func(line []byte)) error {
	inLongLine := false
	return t.eachBlock(0, 0, func(block []byte, _ int64) error {
		for len(block) > 0 {
			end := bytes.IndexByte(block, '\n')
			length := end
			if end < 0 {
				length = len(block)
			}
			if !inLongLine {
				visit(block[:min(length, maxScannedLine)])
			}
			inLongLine = end < 0
			block = block[min(length+1, len(block)):]
		}
		return nil
	})
}
