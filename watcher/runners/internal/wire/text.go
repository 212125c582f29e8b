package wire

import (
	"bytes"
	"strings"
)

// The limits of one failure, in bytes. MaxDetail is four times what a reply can show.
const (
	MaxMessage = 1000
	MaxDetail  = 32 << 10
)

// CutMark stands where the middle of a text was left out.
const CutMark = "\n[… cut …]\n"

// Shorten leaves out the middle of a text that is over a limit, since both ends of a failure matter.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len(CutMark)) / 2
	return strings.ToValidUTF8(text[:half]+CutMark+text[len(text)-half:], "")
}

// A Text gathers output, and keeps about Limit bytes of it: the beginning and the end.
type Text struct {
	Limit int
	kept  []byte
}

// Add appends to the text.
func (t *Text) Add(more string) {
	t.kept = append(t.kept, more...)
	if len(t.kept) > 2*t.Limit {
		t.kept = append(t.kept[:0], t.String()...)
	}
}

func (t *Text) String() string { return Shorten(string(t.kept), t.Limit) }

// Len returns how many bytes are held.
func (t *Text) Len() int { return len(t.kept) }

// Take returns the text, and empties it.
func (t *Text) Take() string {
	text := t.String()
	t.kept = t.kept[:0]
	return text
}

// maxLine is the longest line that Lines passes on whole. It holds the largest event, even if JSON escapes all of it.
const maxLine = 1 << 20

// Lines is a writer that calls Take with each line and its line end. A longer line than maxLine comes in pieces.
// Take must not keep the slice.
type Lines struct {
	Take    func(line []byte)
	pending []byte
}

func (l *Lines) Write(chunk []byte) (int, error) {
	for piece := range bytes.Lines(chunk) {
		l.pending = append(l.pending, piece...)
		if piece[len(piece)-1] == '\n' || len(l.pending) >= maxLine {
			l.Flush()
		}
	}
	return len(chunk), nil
}

// Flush passes on a last line that has no end.
func (l *Lines) Flush() {
	if len(l.pending) > 0 {
		l.Take(l.pending)
		l.pending = l.pending[:0]
	}
}
