package markers

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/acarl005/stripansi"
)

const (
	esc = 0x1b
	bel = 0x07
	// maxEscape is far above any hyperlink or title. Past it, the rest of an
	// unterminated sequence is text, so a stray ESC cannot swallow a log.
	maxEscape = 4096
)

// escapeLength measures the ECMA-48 sequence that p starts with, and reports whether the sequence is complete. A
// sequence never spans a line break.
func escapeLength(p []byte) (int, bool) {
	if len(p) < 2 {
		return len(p), false
	}
	limit := min(len(p), maxEscape)
	at := 1
	lowestFinal := byte('0')
	switch p[1] {
	case ']', 'P', 'X', '^', '_':
		return stringLength(p[:limit])
	case '[':
		at = 2
		lowestFinal = '@'
	}
	for ; at < limit; at++ {
		if b := p[at]; b < ' ' || b > '~' {
			return at, true
		} else if b >= lowestFinal {
			return at + 1, true
		}
	}
	return limit, limit == maxEscape
}

// stringLength measures an OSC, DCS or similar string. One that is never closed
// counts as its two opening bytes only, which keeps the text after it.
func stringLength(p []byte) (int, bool) {
	for at := 2; at < len(p); at++ {
		switch p[at] {
		case bel:
			return at + 1, true
		case '\n', '\r':
			return 2, true
		case esc:
			if at+1 == len(p) {
				break
			}
			if p[at+1] == '\\' {
				return at + 2, true
			}
			return at, true
		}
	}
	if len(p) == maxEscape {
		return 2, true
	}
	return len(p), false
}

var singleByteCSI = []byte("\u009b")

// stripper removes escape sequences, reusing one buffer.
type stripper struct{ buffer []byte }

// strip returns p without escapes; the result is valid until the next call.
//
// Sequences that begin with ESC are removed here: stripansi garbles hyperlinks and titles, and is too slow for the
// goroutine that reads the child. Its one job is the rare sequence that begins with the single character CSI.
func (s *stripper) strip(p []byte) []byte {
	text := p
	if bytes.IndexByte(p, esc) >= 0 {
		s.buffer = slices.Grow(s.buffer[:0], len(p))[:len(p)]
		text = s.buffer[:copyWithoutEscapes(s.buffer, p)]
	}
	if bytes.Contains(text, singleByteCSI) {
		return []byte(stripansi.Strip(string(text)))
	}
	return text
}

const (
	wordSize = 8
	// eachByte, times a byte, is a word that holds that byte eight times.
	eachByte = 0x0101010101010101
)

// hasByteBelow reports whether any of a word's eight bytes is less than a limit of at most 128.
func hasByteBelow(word, limit uint64) bool { return (word-limit*eachByte)&^word&(0x80*eachByte) != 0 }

// copyWithoutEscapes copies raw to a slice that is as long, and returns the length of the text.
func copyWithoutEscapes(text, raw []byte) (length int) {
	for len(raw) > 0 {
		read, written := copyWithoutColours(text[length:], raw)
		raw = raw[read:]
		length += written
		plain, _, _ := bytes.Cut(raw, []byte{esc})
		length += copy(text[length:], plain)
		skipped, _ := escapeLength(raw[len(plain):])
		raw = raw[len(plain)+skipped:]
	}
	return length
}

// copyWithoutColours is copyWithoutEscapes for the common case. It stops before any other escape, and near the end.
//
// A child waits while this runs, and a coloured log has an escape every few bytes. A call to find each one and
// another to copy the text between would cost as much as reading and storing the log, so this copies whole words.
func copyWithoutColours(text, raw []byte) (read, written int) {
	for read+3*wordSize <= len(raw) {
		window := (*[3 * wordSize]byte)(raw[read:])
		word := binary.LittleEndian.Uint64(window[:])
		binary.LittleEndian.PutUint64(text[written:written+wordSize], word)
		hasEscape := hasByteBelow(word^(esc*eachByte), 1)
		if !hasEscape {
			read += wordSize
			written += wordSize
			continue
		}
		start := 0
		for start < wordSize-1 && window[start] != esc {
			start++
		}
		final := start + len("\x1b[")
		for final < len(window)-1 && '0' <= window[final] && window[final] <= ';' {
			final++
		}
		if window[start+1] != '[' || window[final] != 'm' {
			break
		}
		read += final + 1
		written += start
	}
	return read, written
}

// rawOffset maps an offset in the stripped form of raw back to raw. Escapes just before the character at that
// offset stay with the character.
func rawOffset(raw []byte, offset int) int {
	at := 0
	for offset > 0 && at < len(raw) {
		if raw[at] == esc {
			length, _ := escapeLength(raw[at:])
			at += length
		} else {
			at++
			offset--
		}
	}
	return at
}
