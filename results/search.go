package results

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	// maxPattern also is the overlap between the pieces of a very long line.
	maxPattern = 1 << 10
	// MaxContextLines bounds Query.ContextLines.
	MaxContextLines = 50
	maxMatches      = 50
	// maxShownLine is how much of one line a match or a diff shows.
	maxShownLine = 500
	// lineOverhead is what a line's number and punctuation add to a reply.
	lineOverhead = 32
)

// ErrBadPattern is wrapped by Search when it cannot use the pattern.
var ErrBadPattern = errors.New("pattern")

// A Query is a search in any letter case.
type Query struct {
	Pattern      string
	Regex        bool
	ContextLines int
	StartLine    int
	MaxChars     int // for all lines shown; 0 = no cap
}

// A Line is a numbered line, cut to a few hundred characters.
type Line struct {
	Number  int    `json:"line_number"`
	Text    string `json:"text"`
	IsMatch bool   `json:"is_match,omitempty"`
}

// A Match is a matching line and the lines around it, itself included.
type Match struct {
	Line
	// Byte is where the shown text begins in a very long line.
	Byte    int    `json:"start_byte,omitempty"`
	Context []Line `json:"context"`
}

// Search returns the first matching lines from StartLine on, and how many there are.
func (t *Text) Search(ctx context.Context, q Query) (matches []Match, total int, err error) {
	find, err := newFinder(q)
	if err != nil {
		return nil, 0, err
	}
	begin, err := t.offset(q.StartLine)
	if err != nil {
		return nil, 0, err
	}
	var found []Position
	line, lineStart, lastMatched := q.StartLine, begin, -1
	err = t.eachBlock(begin, maxPattern, func(block []byte, offset int64) error {
		counted := 0
		count := func(upTo int) {
			if passed := bytes.Count(block[counted:upTo], newline); passed > 0 {
				line += passed
				lineStart = offset + int64(bytes.LastIndexByte(block[:upTo], '\n')+1)
			}
			counted = upTo
		}
		find(block, func(at int) {
			if count(at); line != lastMatched {
				lastMatched, total = line, total+1
				if len(found) < maxMatches {
					found = append(found, Position{line, int(offset + int64(at) - lineStart)})
				}
			}
		})
		count(len(block))
		return ctx.Err()
	})
	if err != nil {
		return nil, 0, err
	}
	matches, err = t.showMatches(found, q)
	return matches, total, err
}

func (t *Text) showMatches(found []Position, q Query) ([]Match, error) {
	matches, used := []Match{}, 0
	for _, at := range found {
		match, size, err := t.showMatch(at, q.ContextLines, maxShownLine)
		// The first match is always shown, with as much around it as fits.
		for lines := q.ContextLines / 2; err == nil && used == 0 && q.MaxChars > 0 && size > q.MaxChars; lines /= 2 {
			match, size, err = t.showMatch(at, lines, min(maxShownLine, max(1, q.MaxChars/2)))
			if lines == 0 {
				break
			}
		}
		if err != nil {
			return nil, err
		}
		if used += size; len(matches) > 0 && q.MaxChars > 0 && used > q.MaxChars {
			break
		}
		matches = append(matches, match)
	}
	return matches, nil
}

func (t *Text) showMatch(at Position, contextLines, width int) (match Match, size int, err error) {
	if at.Byte > width/2 {
		match.Byte = at.Byte - width/4
	}
	for number := max(0, at.Line-contextLines); number < min(t.lines, at.Line+contextLines+1); number++ {
		from, line := Position{Line: number}, Line{Number: number, IsMatch: number == at.Line}
		if line.IsMatch {
			from.Byte = match.Byte
		}
		if line.Text, err = t.shownLine(from, width); err != nil {
			return match, 0, err
		}
		if line.IsMatch {
			match.Line = Line{Number: number, Text: line.Text}
			size += len(line.Text) + lineOverhead
		}
		match.Context = append(match.Context, line)
		size += len(line.Text) + lineOverhead
	}
	return match, size, nil
}

// A finder reports the first match in each line of a block.
type finder func(block []byte, found func(at int))

func newFinder(q Query) (finder, error) {
	switch {
	case q.Pattern == "" || len(q.Pattern) > maxPattern:
		return nil, fmt.Errorf("%w must have 1 to %d bytes", ErrBadPattern, maxPattern)
	case !q.Regex && strings.Contains(q.Pattern, "\n"):
		return nil, fmt.Errorf("%w must be within one line", ErrBadPattern)
	case q.Regex:
		return regexpFinder(q.Pattern)
	case utf8.RuneCountInString(q.Pattern) < len(q.Pattern):
		return regexpFinder(regexp.QuoteMeta(q.Pattern))
	}
	needle, lowered := lowerASCII(nil, []byte(q.Pattern)), []byte(nil)
	return func(block []byte, found func(int)) {
		lowered = lowerASCII(lowered, block)
		for from := 0; ; {
			at := bytes.Index(lowered[from:], needle)
			if at < 0 {
				return
			}
			found(from + at)
			rest := bytes.IndexByte(lowered[from+at:], '\n')
			if rest < 0 {
				return
			}
			from += at + rest + 1
		}
	}, nil
}

func regexpFinder(pattern string) (finder, error) {
	re, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadPattern, err)
	}
	return func(block []byte, found func(int)) {
		from := 0
		for line := range bytes.Lines(block) {
			if at := re.FindIndex(bytes.TrimSuffix(line, newline)); at != nil {
				found(from + at[0])
			}
			from += len(line)
		}
	}, nil
}

// lowerASCII lowers A-Z eight bytes at a time, and unlike bytes.ToLower keeps every offset.
func lowerASCII(buffer, text []byte) []byte {
	const ones = 0x0101010101010101
	buffer = append(buffer[:0], text...)
	rest := buffer
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		low := word &^ highBits
		upper := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ word & highBits
		binary.LittleEndian.PutUint64(rest, word|upper>>2)
	}
	for i, b := range rest {
		if 'A' <= b && b <= 'Z' {
			rest[i] = b + 'a' - 'A'
		}
	}
	return buffer
}
