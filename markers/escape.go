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

// escapeLength measures the ECMA-48 sequence that opens p. It reports false when
// p ends inside it. A sequence never spans a line break.
func escapeLength(p []byte) (int, bool) {
	if len(p) < 2 {
		return len(p), false
	}
	limit := min(len(p), maxEscape)
	at, lowestFinal := 1, byte('0')
	switch p[1] {
	case ']', 'P', 'X', '^', '_':
		return stringLength(p[:limit])
	case '[':
		at, lowestFinal = 2, '@'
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
// The forms that stripansi is too slow for, or garbles, are removed in front of it.
func (s *stripper) strip(p []byte) []byte {
	text, unusual := p, false
	if bytes.IndexByte(p, esc) >= 0 {
		s.buffer = slices.Grow(s.buffer[:0], len(p))
		for text = s.buffer; len(p) > 0; {
			read, written := stripColours(text[len(text):cap(text)], p)
			text, p = text[:len(text)+written], p[read:]
			plain := bytes.IndexByte(p, esc)
			if plain < 0 {
				plain = len(p)
			}
			text, p = append(text, p[:plain]...), p[plain:]
			length, _ := escapeLength(p)
			if length == 2 && leftToStripansi(p[1]) {
				text, unusual = append(text, p[:length]...), true
			}
			p = p[length:]
		}
	}
	if unusual || bytes.Contains(text, singleByteCSI) {
		return []byte(stripansi.Strip(string(text)))
	}
	return text
}

// stripColours copies src to dst, eight bytes at a time, without its short control
// sequences. It stops before any other escape, and near the end of src.
func stripColours(dst, src []byte) (read, written int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for read+24 <= len(src) {
		window := (*[24]byte)(src[read:])
		word := binary.LittleEndian.Uint64(window[:])
		binary.LittleEndian.PutUint64(dst[written:written+8], word)
		escapes := (word ^ ones*esc - ones) &^ word & highs
		if escapes == 0 {
			read, written = read+8, written+8
			continue
		}
		// Counting by branches lets the CPU run ahead, as a log's lines are much alike.
		at := 0
		for ; escapes&0x80 == 0; escapes >>= 8 {
			at++
		}
		final := at + 2
		for final < len(window)-1 && window[final]-'0' < '@'-'0' {
			final++
		}
		if window[at+1] != '[' || window[final]-'@' > '~'-'@' {
			return read + at, written + at
		}
		read, written = read+final+1, written+at
	}
	return read, written
}

// leftToStripansi names the two-byte escapes that it removes cleanly.
func leftToStripansi(final byte) bool {
	return final == 'c' || final == '=' || final == '>' || 'D' <= final && final <= 'O'
}

// rawOffset maps an offset in the stripped form of raw back to raw. Escapes just
// before that character stay with it.
func rawOffset(raw []byte, offset int) int {
	at := 0
	for offset > 0 && at < len(raw) {
		if raw[at] == esc {
			length, _ := escapeLength(raw[at:])
			at += length
		} else {
			at, offset = at+1, offset-1
		}
	}
	return at
}
