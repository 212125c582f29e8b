package markers

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// escape applies one whole sequence. Colours, modes and strings change no text.
func (s *Screen) escape(sequence []byte) {
	if len(sequence) < 2 {
		return
	}
	final := sequence[len(sequence)-1]
	if sequence[1] == '[' {
		if final != 'm' && len(sequence) > 2 {
			s.control(final, sequence[2:len(sequence)-1])
		}
		return
	}
	switch sequence[1] {
	case 'c':
		s.freshPage()
	case 'M':
		s.control('A', nil)
	case '7':
		s.control('s', nil)
	case '8':
		s.control('u', nil)
	}
}

// control applies a control sequence, ESC [ parameters final: cursor movement or erasure.
func (s *Screen) control(final byte, parameters []byte) {
	if len(parameters) > 0 && (parameters[0] > ';' || parameters[len(parameters)-1] < '0') {
		return // a private mode
	}
	first, rest, _ := bytes.Cut(parameters, []byte{';'})
	mode := number(first)
	count := max(1, mode)
	switch final {
	case 'A':
		s.moveTo(s.row-count, s.column())
	case 'B':
		s.moveTo(s.row+count, s.column())
	case 'C':
		s.moveTo(s.row, s.column()+count)
	case 'D':
		s.moveTo(s.row, s.column()-count)
	case 'E':
		for range min(count, Rows) {
			s.newline()
		}
	case 'F':
		s.moveTo(s.row-count, 0)
	case 'G':
		s.moveTo(s.row, count-1)
	case 'H', 'f':
		// An absolute row number depends on how much has scrolled by, which is not known. Starting a new page
		// overwrites nothing.
		if count != s.lastAbsoluteRow || count == 1 {
			s.freshPage()
		}
		s.lastAbsoluteRow = count
		s.moveTo(s.row, number(rest)-1)
	case 'J':
		s.eraseDisplay(mode)
	case 'K':
		s.eraseRow(mode)
	case 'X':
		s.blank(s.column(), count)
	case 's':
		s.saved.row, s.saved.column = s.row, s.column()
	case 'u':
		if s.saved.row >= 0 {
			s.moveTo(s.saved.row, s.saved.column)
		}
	}
}

func number(digits []byte) int {
	value := 0
	for _, digit := range digits {
		if digit < '0' || digit > '9' || value > maxRow {
			break
		}
		value = value*10 + int(digit-'0')
	}
	return value
}

func (s *Screen) eraseRow(mode int) {
	switch mode {
	case 0:
		s.rows[s.row] = s.rows[s.row][:s.offset]
	case 1:
		s.blank(0, s.column()+1)
	case 2:
		column := s.column()
		s.rows[s.row] = s.rows[s.row][:0]
		s.moveTo(s.row, column)
	}
}

// blank erases count columns from the given one, leaving the cursor where it is.
func (s *Screen) blank(from, count int) {
	column := s.column()
	row := s.rows[s.row]
	begin, _ := advance(row, from)
	length, _ := advance(row[begin:], count)
	if begin+length == len(row) {
		s.rows[s.row] = row[:begin]
	} else {
		spaces := bytes.Repeat([]byte{' '}, utf8.RuneCount(row[begin:begin+length]))
		s.rows[s.row] = slices.Replace(row, begin, begin+length, spaces...)
	}
	s.moveTo(s.row, column)
}

func (s *Screen) eraseDisplay(mode int) {
	if mode != 0 {
		s.freshPage()
		return
	}
	s.eraseRow(0)
	s.rows = s.rows[:s.row+1]
}

// freshPage makes all text so far final and puts the cursor on an empty row.
func (s *Screen) freshPage() {
	s.moveTo(len(s.rows)-1, 0)
	if len(s.rows[s.row]) > 0 {
		s.newline()
	}
	s.commit(s.row)
}
