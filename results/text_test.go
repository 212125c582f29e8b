package results

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPageGivesTheLinesAskedFor(t *testing.T) {
	content := numberedLines(10_000) + "\n\nunfinished"
	text, lines := textOf(t, content), slices.Collect(strings.Lines(content))
	random := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		from := random.IntN(len(lines) + 200)
		to := from + random.IntN(400)
		got, _, err := text.Page(Position{Line: from}, to, 0)
		if want := strings.Join(lines[min(from, len(lines)):min(to, len(lines))], ""); err != nil || got != want {
			t.Fatalf("lines %d to %d: %.80q, error %v", from, to, got, err)
		}
	}
}

func FuzzPagesJoinUp(f *testing.F) {
	f.Add("a\n\n日本語\xff\xe6\nlast", uint16(2))
	f.Add("", uint16(0))
	f.Add("short\n"+strings.Repeat("é", 1<<20)+"\n"+numberedLines(3000), uint16(20_000))
	f.Fuzz(func(t *testing.T, content string, limit uint16) {
		text, joined := textOf(t, content), []byte(nil)
		for at := (Position{}); at.Line < text.Lines(); {
			page, next, err := text.Page(at, math.MaxInt, int(limit))
			if err != nil || page == "" || limit > 0 && utf8.RuneCountInString(page) > int(limit) || utf8.ValidString(content) && !utf8.ValidString(page) {
				t.Fatalf("at %v: %.80q, error %v", at, page, err)
			}
			joined, at = append(joined, page...), next
		}
		if string(joined) != content {
			t.Errorf("pages give %.80q", joined)
		}
	})
}

func TestTailIsBoundedByLinesAndCharacters(t *testing.T) {
	text := textOf(t, "one\ntwo\nthré\n")
	for _, c := range []struct {
		lines, chars int
		want         string
	}{{0, 0, "one\ntwo\nthré\n"}, {9, 99, "one\ntwo\nthré\n"}, {2, 0, "two\nthré\n"}, {2, 3, "ré\n"}} {
		got, truncated, err := text.Tail(c.lines, c.chars)
		if err != nil || got != c.want || truncated == strings.HasPrefix(got, "one") {
			t.Errorf("%+v: %q, truncated %v, error %v", c, got, truncated, err)
		}
	}
}

func TestEachLineVisitsEveryLineOnce(t *testing.T) {
	want := []int{3, 0, maxScannedLine, 1, maxScannedLine, 2}
	var got []int
	text := textOf(t, "one\n\n"+strings.Repeat("x", 2<<20)+"\ny\n"+strings.Repeat("x", scanBlock)+"\nzz")
	if err := text.EachLine(func(line []byte) { got = append(got, len(line)) }); err != nil || !slices.Equal(got, want) {
		t.Errorf("lengths %v, want %v; error %v", got, want, err)
	}
}

func TestFinalLinesAreTheStartOfTheFinishedText(t *testing.T) {
	content := numberedLines(30_000) + strings.Repeat("x", 300_000) + "\n" + numberedLines(30_000) + "unfinished"
	var want, got []string
	_ = textOf(t, content).EachLine(func(line []byte) { want = append(want, string(line)) })
	output, random, next := newOutput(t), rand.New(rand.NewPCG(1, 0)), 0
	for len(content) > 0 {
		size := min(len(content), random.IntN(50_000))
		_, _ = output.Write([]byte(content[:size]))
		content = content[size:]
		next = must(must(output.Text()).EachFinalLine(next, func(line []byte) { got = append(got, string(line)) }))
		if next != len(got) {
			t.Fatalf("go on from %d, after %d lines", next, len(got))
		}
	}
	if len(got) < len(want)/2 || len(got) >= len(want) || !slices.Equal(got, want[:len(got)]) {
		t.Errorf("%d final lines of %d, or not the same ones", len(got), len(want))
	}
}
