package markers

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"unicode/utf8"
)

const (
	// Columns and Rows are the size of the terminal that a watcher is given.
	Columns, Rows = 200, 50
	// redrawRows is how far up a redraw can reach, at least.
	redrawRows = 128
	// longRow is the length past which a finished row is final at once.
	longRow = 4 << 10
	// maxRow is how much of an unfinished row can still be overwritten.
	maxRow = 64 << 10
)

// A Screen applies carriage returns, erasures and cursor movement as a terminal
// does, and writes out each row once no redraw can reach it. Unlike a terminal
// it never wraps a row, and clearing the screen loses nothing.
type Screen struct {
	out  io.Writer
	rows [][]byte

	// The cursor is in rows[row], at a byte offset. Past the row's end, padding counts the blank columns.
	row, offset, padding int

	saved           struct{ row, column int }
	lastAbsoluteRow int
	incomplete      []byte // an escape or a character that the last Write cut short
	scratch         []byte
}

// NewScreen returns a Screen that writes final text to out, which must not fail.
func NewScreen(out io.Writer) *Screen {
	return &Screen{out: out, rows: make([][]byte, 1)}
}

// Render returns the text that a terminal would show for raw.
func Render(raw []byte) string {
	var text bytes.Buffer
	screen := NewScreen(&text)
	_, _ = screen.Write(raw)
	return text.String() + string(screen.Rest())
}

// Write takes the next bytes, split anywhere. It never fails.
func (s *Screen) Write(p []byte) (int, error) {
	written := len(p)
	if len(s.incomplete) > 0 {
		p = append(s.incomplete, p...)
		s.incomplete = nil
	}
	for len(p) > 0 {
		p = p[s.appendColoured(p):]
		length, complete := s.step(p)
		if !complete {
			s.incomplete = bytes.Clone(p[length:])
			break
		}
		p = p[length:]
	}
	return written, nil
}

// Rest returns the rows not yet written out, as they stand now. Blank rows that a redraw left below the cursor are
// dropped.
func (s *Screen) Rest() []byte {
	last := len(s.rows) - 1
	for last > s.row && len(s.rows[last]) == 0 && len(s.rows[last-1]) == 0 {
		last--
	}
	if last > s.row && len(s.rows[last]) == 0 && len(s.rows[s.row]) == 0 && last == s.row+1 {
		last--
	}
	return bytes.Join(s.rows[:last+1], []byte{'\n'})
}

// appendColoured takes the usual case in one loop: text and colours at the end of a row. It returns how much of p it
// took, and leaves at least a byte for step.
func (s *Screen) appendColoured(p []byte) (taken int) {
	row := s.rows[s.row]
	if s.offset != len(row) || s.padding > 0 {
		return 0
	}
	for {
		end := taken + textLength(p[taken:])
		if end+len("\x1b[m") >= len(p) || len(row)+end-taken > maxRow {
			break
		}
		row = append(row, p[taken:end]...)
		taken = end
		if p[end] != esc || p[end+1] != '[' {
			break
		}
		final := end + len("\x1b[")
		for final < min(len(p), end+maxEscape)-2 && '0' <= p[final] && p[final] <= ';' {
			final++
		}
		if p[final] != 'm' {
			break
		}
		taken = final + 1
	}
	s.rows[s.row] = row
	s.offset = len(row)
	return taken
}

// step applies the run of text, control or escape that opens p.
func (s *Screen) step(p []byte) (length int, complete bool) {
	switch p[0] {
	case '\n':
		s.newline()
	case '\r':
		s.offset = 0
		s.padding = 0
	case '\b':
		s.moveTo(s.row, s.column()-1)
	case esc:
		length, complete = escapeLength(p)
		if !complete {
			return 0, false
		}
		s.escape(p[:length])
		return length, true
	default:
		length = textLength(p)
		if length == 0 {
			break
		}
		complete = true
		if length == len(p) {
			length = wholeRunes(p)
			complete = length == len(p)
		}
		s.print(p[:length])
		return length, complete
	}
	return 1, true
}

// textLength counts the bytes before the first control character other than a tab.
func textLength(p []byte) int {
	at := 0
	for ; at+wordSize <= len(p); at += wordSize {
		if hasByteBelow(binary.LittleEndian.Uint64(p[at:]), ' ') {
			break
		}
	}
	for at < len(p) && (p[at] >= ' ' || p[at] == '\t') {
		at++
	}
	return at
}

// wholeRunes is the length of p without a character cut short at its end.
func wholeRunes(p []byte) int {
	for at := len(p) - 1; at >= max(0, len(p)-utf8.UTFMax+1); at-- {
		if utf8.RuneStart(p[at]) {
			if !utf8.FullRune(p[at:]) {
				return at
			}
			break
		}
	}
	return len(p)
}

func (s *Screen) print(text []byte) {
	if len(text) == 0 {
		return
	}
	row := s.rows[s.row]
	for ; s.padding > 0; s.padding-- {
		row = append(row, ' ')
		s.offset++
	}
	if s.offset == len(row) {
		row = append(row, text...)
	} else {
		covered, _ := advance(row[s.offset:], utf8.RuneCount(text))
		row = slices.Replace(row, s.offset, s.offset+covered, text...)
	}
	s.rows[s.row] = row
	s.offset += len(text)
	if s.offset > maxRow {
		s.commit(s.row)
		_, _ = s.out.Write(row[:s.offset])
		s.rows[0] = row[:copy(row, row[s.offset:])]
		s.offset = 0
	}
}

// advance returns the byte offset of a column in row, and how many columns lie past the row's end.
func advance(row []byte, columns int) (offset, beyond int) {
	for ; columns > 0 && offset < len(row); columns-- {
		_, size := utf8.DecodeRune(row[offset:])
		offset += size
	}
	return offset, columns
}

func (s *Screen) column() int {
	return utf8.RuneCount(s.rows[s.row][:s.offset]) + s.padding
}

func (s *Screen) moveTo(row, column int) {
	s.row = max(0, min(row, len(s.rows)-1))
	s.offset, s.padding = advance(s.rows[s.row], max(0, column))
	s.padding = max(0, min(s.padding, Columns-1-s.offset))
}

func (s *Screen) newline() {
	long := len(s.rows[s.row]) > longRow
	s.row++
	s.offset = 0
	s.padding = 0
	if s.row == len(s.rows) {
		s.rows = slices.Grow(s.rows, 1)[:s.row+1]
		s.rows[s.row] = s.rows[s.row][:0]
	}
	if long {
		s.commit(s.row)
	} else if s.row >= 2*redrawRows {
		s.commit(redrawRows)
	}
}

// commit writes out the top rows, and keeps their buffers for later ones.
func (s *Screen) commit(count int) {
	if count == 0 {
		return
	}
	s.scratch = s.scratch[:0]
	for i, row := range s.rows[:count] {
		s.scratch = append(append(s.scratch, row...), '\n')
		if cap(row) > longRow {
			s.rows[i] = nil
		}
	}
	_, _ = s.out.Write(s.scratch)
	kept := len(s.rows) - count
	for i := range kept {
		s.rows[i], s.rows[i+count] = s.rows[i+count], s.rows[i]
	}
	s.rows = s.rows[:kept]
	s.row -= count
	s.saved.row -= count
}
