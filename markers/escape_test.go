package markers

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/acarl005/stripansi"
)

func TestStripRemovesWhatStripansiGarbles(t *testing.T) {
	for raw, want := range map[string]string{
		"[\x1b]8;;https://example.com/a?b=c\x07-Wall\x1b]8;;\x07]": "[-Wall]",
		"\x1b]0;my title\x1b\\text":                                "text",
		"a\x1b[4:3mb\x1b[1Xc\x1b[2 qd":                             "abcd",
		"\x1b(B\x1b[m\x1b7bold\x1b8":                               "bold",
		"\x1bc\x1b[3J RERUN":                                       " RERUN",
		"\x1b]never closed\nnext":                                  "never closed\nnext",
		"\x1b[12\nnext":                                            "\nnext",
		"a\u009b31mb":                                              "ab",
	} {
		if got := string(new(stripper).strip([]byte(raw))); got != want {
			t.Errorf("strip(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestStripAgreesWithStripansi(t *testing.T) {
	parts := []string{
		"a", "m", "[", "1;", " ", "\n", "é", "✓", "a longer run of text than one word holds",
		"\x1b[m", "\x1b[0m", "\x1b[1;31m", "\x1b[38;5;204m", "\x1b[38;2;255;128;100m", "\x1b[K", "\x1b[2J", "\x1b[1A", "\x1b[?25l", "\x1bc", "\x1b(B",
	}
	var s stripper
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var raw string
		for range random.IntN(40) {
			raw += parts[random.IntN(len(parts))]
		}
		if got, want := string(s.strip([]byte(raw))), stripansi.Strip(raw); got != want {
			t.Fatalf("strip(%q) = %q, stripansi gives %q", raw, got, want)
		}
	}
}

func TestAStrayEscapeSwallowsABoundedAmount(t *testing.T) {
	for _, opening := range []string{"\x1b[", "\x1b]", "\x1b"} {
		raw := opening + strings.Repeat(" ", 3*maxEscape) + "end"
		if got := new(stripper).strip([]byte(raw)); len(got) < 2*maxEscape || !bytes.HasSuffix(got, []byte("end")) {
			t.Errorf("after %q, %d bytes are left", opening, len(got))
		}
	}
}

// The cutter strips many lines at once to decide whether any needs a look.
func FuzzStrip(f *testing.F) {
	f.Add([]byte("\x1b[1;31ma\x1b]8;;b\x1b\\c\n\x1bc\x1b[2 q and some more text\x1b[0m"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if !bytes.HasSuffix(raw, []byte("\n")) {
			raw = append(bytes.Clone(raw), '\n')
		}
		var byLine []byte
		for line := range bytes.Lines(raw) {
			byLine = append(byLine, new(stripper).strip(line)...)
		}
		if together := new(stripper).strip(raw); !bytes.Equal(together, byLine) {
			t.Errorf("together %q, by line %q", together, byLine)
		}
		if bytes.Count(byLine, []byte("\n")) != bytes.Count(raw, []byte("\n")) {
			t.Errorf("lines were lost: %q", byLine)
		}
	})
}
