package results

import (
	"bytes"
	"hash/fnv"
	"regexp"
	"strings"
	"sync"
)

// timeText matches a date, a clock time or a duration at the start of its input.
var timeText = sync.OnceValue(func() *regexp.Regexp {
	const (
		date     = `\d{4}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{4}`
		clock    = `\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?(?:[ \x{202f}\x{a0}]?[AaPp]\.?[Mm]\b\.?)?`
		duration = `(?:\d+[hm] ?)*\d+(?:[.,]\d+)? ?(?:[nuµμm]s|s|secs?|seconds?|milliseconds?|mins?|minutes?)\b`
	)
	return regexp.MustCompile(`^(?:(?:` + date + `)(?:T` + clock + `)?|` + clock + `|` + duration + `)`)
})

// withoutTimes returns line with its clock times and durations blanked, reusing buffer.
func withoutTimes(buffer, line []byte) []byte {
	masked := buffer[:0]
	copied := 0
	for at := 0; at < len(line); at++ {
		if !isDigit(line[at]) {
			continue
		}
		end := at
		for end < len(line) && isDigit(line[end]) {
			end++
		}
		if !continuesWord(line[:at]) {
			if length := timeLength(line, at, end); length > 0 {
				masked = append(append(masked, line[copied:at]...), '#')
				copied = at + length
				end = at + length
			}
		}
		at = end - 1
	}
	masked = append(masked, line[copied:]...)
	if copied > 0 {
		// pytest pads its summary to a width, and jest adds an estimate to some runs.
		masked = bytes.TrimSuffix(bytes.Trim(masked, "= "), []byte(", estimated #"))
	}
	return masked
}

// continuesWord reports whether a number after this text is part of a name or of file:line.
func continuesWord(before []byte) bool {
	if name, isPlace := bytes.CutSuffix(before, []byte{':'}); isPlace {
		return bytes.IndexByte(name[max(0, len(name)-5):], '.') >= 0 || (len(name) > 0 && isDigit(name[len(name)-1]))
	}
	return len(before) > 0 && isWordByte(before[len(before)-1])
}

// timeLength measures the date, clock time or duration that begins with the digits line[at:end], or returns 0.
func timeLength(line []byte, at, end int) int {
	if bytes.HasSuffix(line[:at], []byte("duration_ms ")) || bytes.HasSuffix(line[:at], []byte("duration_ms: ")) {
		return len(line) - at
	}
	next := bytes.TrimPrefix(line[end:], []byte{' '})
	if len(next) == 0 || strings.IndexByte(":.,-/hmsnu\xc2\xce", next[0]) < 0 {
		return 0 // most numbers end here, without the regexp
	}
	return len(timeText().Find(line[at:min(len(line), at+64)]))
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool { return b == '_' || ('a' <= b|0x20 && b|0x20 <= 'z') }

// Fingerprint returns a hash of the text without its clock times and durations. The hash is never 0.
func (t *Text) Fingerprint() (uint64, error) {
	sum := fnv.New64a()
	var buffer []byte
	err := t.EachLine(func(line []byte) {
		buffer = append(append(buffer[:0], withoutTimes(nil, line)...), '\n')
		_, _ = sum.Write(buffer)
	})
	return sum.Sum64() | 1, err
}
