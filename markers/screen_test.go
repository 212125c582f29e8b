package markers

import (
	"fmt"
	"strings"
	"testing"
)

func renderPieces(pieces []string) string {
	var text strings.Builder
	screen := NewScreen(&text)
	for _, piece := range pieces {
		p := []byte(piece)
		_, _ = screen.Write(p)
		clear(p)
	}
	return text.String() + string(screen.Rest())
}

var redraws = map[string][2]string{
	"colours and links":   {"\x1b[1;31mé\x1b(B\x1b[m \x1b]8;;file:///a\x07a\x1b]8;;\x1b\\\n", "é a\n"},
	"CRLF":                {"a\r\n\r\nb\r\n", "a\n\nb\n"},
	"carriage return":     {"10%\r50%\r100%\n", "100%\n"},
	"partial overwrite":   {"日本語です\rab\n", "ab語です\n"},
	"erase line":          {"Building [==>]\r\x1b[Kerror\n", "error\n"},
	"erase whole line":    {"working\x1b[2K\x1b[1Gdone\n", "done\n"},
	"erase to the cursor": {"abcdef\x1b[3D\x1b[1K\n", "    ef\n"},
	"erase characters":    {"abcdef\r\x1b[2X\n", "  cdef\n"},
	"gcc's erases":        {"\x1b[01m\x1b[Ka.c:1:\x1b[m\x1b[K error\n", "a.c:1: error\n"},
	"cursor up":           {"keep\n1 of 2\nbusy\n\x1b[1A\x1b[K\x1b[1A\x1b[Kdone\n", "keep\ndone\n"},
	"erase below":         {"keep\na\nb\n\x1b[2A\x1b[Jc\n", "keep\nc\n"},
	"up past the top":     {"a\n\x1b[99Ab\n", "b\n"},
	"forward":             {"a\x1b[3Cb\n", "a   b\n"},
	"backspace":           {"ab\b\bc\n", "cb\n"},
	"save and restore":    {"a\x1b7 busy\x1b8\x1b[K done\n", "a done\n"},
	"clear":               {"error\n\x1b[2J\x1b[3J\x1b[Hnext\n", "error\nnext\n"},
	"home, then clear":    {"error\x1b[H\x1b[2Jnext\n", "error\nnext\n"},
	"home, erase below":   {"error\n\x1b[1;1H\x1b[0Jnext\n", "error\nnext\n"},
	"reset":               {"error\n\x1bcnext\n", "error\nnext\n"},
	"controls":            {"a\x00\x07\tb\x1b[?25l\n", "a\tb\n"},
	"no final newline":    {"a\nb", "a\nb"},
	"not UTF-8":           {"caf\xe9\n", "caf\xe9\n"},
}

func TestRenderShowsWhatATerminalWould(t *testing.T) {
	for name, c := range redraws {
		if got := Render([]byte(c[0])); got != c[1] {
			t.Errorf("%s: got %q, want %q", name, got, c[1])
		}
		if got := renderPieces(piecesOf(c[0], func() int { return 1 })); got != c[1] {
			t.Errorf("%s, byte by byte: got %q, want %q", name, got, c[1])
		}
	}
}

func TestScreenKeepsLongOutputWholeWithoutHoldingIt(t *testing.T) {
	var raw, want strings.Builder
	for n := range 2000 {
		line := fmt.Sprintln("line", n, strings.Repeat("é", n%500/499*maxRow))
		want.WriteString(line)
		raw.WriteString(line + "status\nblock\n\x1b[1A\x1b[K\x1b[1A\x1b[K")
	}
	if got := renderPieces(randomPieces(raw.String(), 1, 9000)); got != want.String() {
		t.Errorf("got %d bytes, want %d", len(got), want.Len())
	}
	screen := NewScreen(new(strings.Builder))
	if _, _ = screen.Write([]byte(raw.String())); len(screen.Rest()) > maxRow {
		t.Errorf("%d bytes are still held", len(screen.Rest()))
	}
}

func FuzzScreen(f *testing.F) {
	for _, c := range redraws {
		f.Add(c[0], uint64(1))
	}
	f.Fuzz(func(t *testing.T, raw string, seed uint64) {
		want := Render([]byte(raw))
		if got := renderPieces(randomPieces(raw, seed, 5)); got != want && len(raw) < longRow {
			t.Errorf("in pieces %q, at once %q", got, want)
		}
		if strings.ContainsAny(want, "\x1b\r\b") {
			t.Errorf("controls are left in %q", want)
		}
	})
}
