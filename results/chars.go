package results

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

const highBits = 0x8080808080808080

// CountChars counts UTF-8 characters by their first bytes, so that the counts of a stream's pieces add up wherever
// the stream is split.
//
// Every byte that a child prints is counted while the child waits. A loop over single bytes would cost more than
// reading and storing them, so this takes eight at a time.
func CountChars(p []byte) int {
	count := len(p)
	for ; len(p) >= 32; p = p[32:] {
		a := binary.LittleEndian.Uint64(p)
		b := binary.LittleEndian.Uint64(p[8:])
		c := binary.LittleEndian.Uint64(p[16:])
		d := binary.LittleEndian.Uint64(p[24:])
		if (a|b|c|d)&highBits != 0 {
			count -= continuations(a) + continuations(b) + continuations(c) + continuations(d)
		}
	}
	for _, b := range p {
		if !utf8.RuneStart(b) {
			count--
		}
	}
	return count
}

// continuations counts the bytes of the form 10xxxxxx in a word.
func continuations(word uint64) int { return bits.OnesCount64(word &^ (word << 1) & highBits) }

// FirstChars returns at most count whole characters from the start of s.
func FirstChars(s string, count int) string {
	if len(s) <= count {
		return s
	}
	for at := range s {
		if count <= 0 {
			return s[:at]
		}
		count--
	}
	return s
}

// LastChars returns at most count whole characters from the end of s.
func LastChars(s string, count int) string {
	if len(s) <= count {
		return s
	}
	at := len(s)
	for ; count > 0 && at > 0; count-- {
		_, size := utf8.DecodeLastRuneInString(s[:at])
		at -= size
	}
	return s[at:]
}
