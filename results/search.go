package results

import (
	"bytes"
	"context"
	"errors"
)

const (
	// maxPattern bounds a pattern's bytes, and is the overlap between the pieces of a very long line.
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
	searcher, err := newSearcher(q)
	if err != nil {
		return nil, 0, err
	}
	begin, err := t.offset(q.StartLine)
	if err != nil {
		return nil, 0, err
	}
	var found []Position
	line := q.StartLine
	lineStart := begin
	lastMatched := -1
	err = t.eachBlock(begin, maxPattern, func(block []byte, offset int64) error {
		counted := 0
		count := func(upTo int) {
			if passed := bytes.Count(block[counted:upTo], newline); passed > 0 {
				line += passed
				lineStart = offset + int64(bytes.LastIndexByte(block[:upTo], '\n')+1)
			}
			counted = upTo
		}
		searcher.find(block, func(at int) {
			count(at)
			if line != lastMatched {
				lastMatched = line
				total++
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
	matches := []Match{}
	used := 0
	isTooLong := func(size int) bool { return q.MaxChars > 0 && size > q.MaxChars }
	for _, at := range found {
		match, size, err := t.showMatch(at, q.ContextLines, maxShownLine)
		// The first match is always shown, with as much context as fits.
		for lines := q.ContextLines / 2; err == nil && used == 0 && isTooLong(size); lines /= 2 {
			match, size, err = t.showMatch(at, lines, min(maxShownLine, max(1, q.MaxChars/2)))
			if lines == 0 {
				break
			}
		}
		if err != nil {
			return nil, err
		}
		used += size
		if len(matches) > 0 && isTooLong(used) {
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
		from := Position{Line: number}
		line := Line{Number: number, IsMatch: number == at.Line}
		if line.IsMatch {
			from.Byte = match.Byte
		}
		line.Text, err = t.shownLine(from, width)
		if err != nil {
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
