package results

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// indexBlock is how many bytes share one entry of the line index.
	indexBlock = 2 << 10
	// scanBlock is read at a time; it fits the CPU's cache.
	scanBlock = 128 << 10
	// maxScannedLine is how much of a line EachLine passes on.
	maxScannedLine = 64 << 10
)

var newline = []byte{'\n'}

var pageBuffers = sync.Pool{New: func() any { return new([]byte) }}

// lineIndex holds the number of newlines up to the end of each whole block.
type lineIndex struct{ newlineCounts []int }

// text extends the index to cover a view, and returns the view as a Text. The index keeps only the blocks that
// cannot change.
func (x *lineIndex) text(view View) (*Text, error) {
	ends := slices.Clip(x.newlineCounts)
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
	x.newlineCounts = ends[:view.stable/indexBlock]
	if view.size() > 0 {
		last, err := view.read(&scratch, view.size()-1, 1)
		if err != nil {
			return nil, err
		}
		if last[0] != '\n' {
			newlines++
		}
	}
	return &Text{View: view, newlineCounts: ends, lines: newlines}, nil
}

// A Text is the clean text of a stream at one moment. Lines count from 0.
type Text struct {
	View
	newlineCounts []int
	lines         int
	whole         bool
}

// Lines counts the lines, an unfinished last one included.
func (t *Text) Lines() int { return t.lines }

// Whole reports whether nothing is missing from the middle.
func (t *Text) Whole() bool { return t.whole }

// locate finds the index block in which a line begins, and how many newlines of
// that block come before it. Past the last line, it gives the end.
func (t *Text) locate(line int) (offset int64, newlines int) {
	block := sort.SearchInts(t.newlineCounts, line)
	switch block {
	case len(t.newlineCounts):
		return t.size(), 0
	case 0:
		return 0, line
	}
	return int64(block) * indexBlock, line - t.newlineCounts[block-1]
}

// offset finds where a line begins; past the last line, that is the end.
func (t *Text) offset(line int) (int64, error) {
	begin, newlines := t.locate(line)
	scratch := pageBuffers.Get().(*[]byte)
	defer pageBuffers.Put(scratch)
	p, err := t.read(scratch, begin, indexBlock)
	length, _ := linesLength(p, newlines)
	return begin + int64(length), err
}

// linesLength measures the first count lines of p, or all of p if it ends fewer.
func linesLength(p []byte, count int) (length int, enough bool) {
	for range count {
		end := bytes.IndexByte(p[length:], '\n')
		if end < 0 {
			return len(p), false
		}
		length += end + 1
	}
	return length, true
}

// A Position is a place in a Text: a line, and a byte offset within it.
type Position struct{ Line, Byte int }

// Page returns the text from a position up to endLine, in at most maxChars (0 = no cap), and where the next page
// begins. A line is cut only if not even one whole line fits.
func (t *Text) Page(from Position, endLine, maxChars int) (content string, next Position, err error) {
	endLine = min(endLine, t.lines)
	if from.Line >= endLine {
		return "", Position{Line: from.Line}, nil
	}
	begin, skipped := t.locate(from.Line)
	if from.Byte > 0 {
		begin, err = t.offsetWithin(from)
		if err != nil {
			return "", from, err
		}
		skipped = 0
	}
	// One read holds the page and the index blocks at both its ends.
	lastBlock, _ := t.locate(endLine)
	scratch := pageBuffers.Get().(*[]byte)
	defer pageBuffers.Put(scratch)
	p, err := t.read(scratch, begin, int(min(lastBlock-begin, int64(t.bytesForChars(maxChars))))+indexBlock)
	if err != nil {
		return "", from, err
	}
	first, _ := linesLength(p, skipped)
	length, enough := linesLength(p[first:], endLine-from.Line)
	content = string(p[first:][:length])
	if maxChars > 0 {
		content = FirstChars(content, maxChars)
	}
	if len(content) == length && (enough || begin+int64(len(p)) == t.size()) {
		return content, Position{Line: endLine}, nil
	}
	if whole := strings.LastIndexByte(content, '\n') + 1; whole > 0 {
		return content[:whole], Position{Line: from.Line + strings.Count(content, "\n")}, nil
	}
	return content, Position{from.Line, from.Byte + len(content)}, nil
}

// offsetWithin finds a position; past the end of its line, that is the line's last byte.
func (t *Text) offsetWithin(at Position) (int64, error) {
	begin, err := t.offset(at.Line)
	if err != nil {
		return 0, err
	}
	end, err := t.offset(at.Line + 1)
	return begin + min(int64(at.Byte), end-1-begin), err
}

// Tail returns the last lines (0 = all) in at most maxChars (0 = no cap).
func (t *Text) Tail(lines, maxChars int) (tail string, truncated bool, err error) {
	var begin int64
	if lines > 0 {
		begin, err = t.offset(t.lines - lines)
		if err != nil {
			return "", false, err
		}
	}
	begin = max(begin, t.size()-int64(t.bytesForChars(maxChars)))
	var scratch []byte
	p, err := t.read(&scratch, begin, int(t.size()-begin))
	if err != nil {
		return "", false, err
	}
	tail = string(p)
	if maxChars > 0 {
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

// eachBlock visits the text from offset on, in runs of whole lines. A line longer than a block comes in pieces,
// each of which repeats the last overlap bytes of the piece before.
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
				block = block[:whole]
				step = whole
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
func (t *Text) EachLine(visit func(line []byte)) error { return t.eachLine(0, t.lines, visit) }

// EachFinalLine is EachLine from a line on, for a stream that is still being written. It
// stops short of any line that may yet change, and returns the line to go on from.
func (t *Text) EachFinalLine(from int, visit func(line []byte)) (next int, err error) {
	blocks := t.stable / indexBlock
	if blocks == 0 || t.newlineCounts[blocks-1] <= from {
		return from, nil
	}
	return t.newlineCounts[blocks-1], t.eachLine(from, t.newlineCounts[blocks-1], visit)
}

func (t *Text) eachLine(from, end int, visit func(line []byte)) error {
	begin, err := t.offset(from)
	if err != nil {
		return err
	}
	inLongLine := false
	left := end - from
	return t.eachBlock(begin, 0, func(block []byte, _ int64) error {
		for len(block) > 0 && left > 0 {
			end := bytes.IndexByte(block, '\n')
			length := end
			if end < 0 {
				length = len(block)
			}
			if !inLongLine {
				visit(block[:min(length, maxScannedLine)])
				left--
			}
			inLongLine = end < 0
			block = block[min(length+1, len(block)):]
		}
		return nil
	})
}
