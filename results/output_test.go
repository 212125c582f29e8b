package results

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

// lineTerminal holds back the unfinished line, as a real one does.
type lineTerminal struct {
	out  io.Writer
	rest []byte
}

func (l *lineTerminal) Write(p []byte) (int, error) {
	l.rest = append(l.rest, p...)
	whole := bytes.LastIndexByte(l.rest, '\n') + 1
	_, _ = l.out.Write(l.rest[:whole])
	l.rest = l.rest[:copy(l.rest, l.rest[whole:])]
	return len(p), nil
}

func (l *lineTerminal) Rest() []byte { return bytes.Clone(l.rest) }

func newOutput(t testing.TB) *Output {
	output := NewOutput(func(w io.Writer) *lineTerminal { return &lineTerminal{out: w} })
	t.Cleanup(output.Release)
	return output
}

func outputOf(t testing.TB, content string) *Output {
	output := newOutput(t)
	_, _ = io.WriteString(output, content)
	output.Close()
	return output
}

func textOf(t testing.TB, content string) *Text { return must(outputOf(t, content).Text()) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func contentOf(t *testing.T, view View) string {
	t.Helper()
	content, truncated, err := view.Excerpt(0)
	if err != nil || truncated {
		t.Fatalf("truncated %v, error %v", truncated, err)
	}
	return content
}

func numberedLines(count int) string {
	var lines []byte
	for n := range count {
		lines = fmt.Appendf(lines, "line %d of a log in which é is common\n", n)
	}
	return string(lines)
}

func TestOutputReadsBackAsWrittenWhileItGrows(t *testing.T) {
	content := numberedLines(20_000)
	for seed := range uint64(10) {
		random, output := rand.New(rand.NewPCG(seed, 0)), newOutput(t)
		earlier := map[*Text]string{}
		for at := 0; at < len(content); {
			piece := []byte(content[at:min(len(content), at+1+random.IntN(2<<random.IntN(18)))])
			_, _ = output.Write(piece)
			clear(piece)
			if at += len(piece); random.IntN(4) == 0 {
				earlier[must(output.Text())] = content[:at]
			}
		}
		output.Close()
		earlier[must(output.Text())] = content
		for text, want := range earlier {
			if contentOf(t, text.View) != want || text.Lines() != strings.Count(want[:len(want)-1], "\n")+1 || !text.Whole() {
				t.Fatalf("seed %d: the text after %d bytes is wrong", seed, len(want))
			}
		}
		if contentOf(t, output.Raw()) != content || output.Chars() != int64(utf8.RuneCountInString(content)) {
			t.Fatalf("seed %d: the raw output is wrong", seed)
		}
	}
}

func TestLargeOutputSpillsToAFileWithNoName(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	small, large := outputOf(t, "small\n").footprint(), outputOf(t, numberedLines(100_000)).footprint()
	if small.disk != 0 || large.disk < 3<<20 || large.memory > 4*bufferSize {
		t.Errorf("small weighs %+v, large %+v", small, large)
	}
	if names := must(os.ReadDir(folder)); len(names) > 0 {
		t.Errorf("left behind: %v", names)
	}
}

func TestLostOutputKeepsHeadAndTailAndSaysWhy(t *testing.T) {
	content := numberedLines(100_000)
	for cause, hinder := range map[string]func(*testing.T, *Output){
		"over the limit of 1 MiB": func(_ *testing.T, o *Output) { o.raw.limit = 1 << 20 },
		"no such file":            func(t *testing.T, _ *Output) { t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "gone")) },
		"temporary file: write":   func(t *testing.T, o *Output) { refuseWrites(t, &o.raw) },
	} {
		t.Run(cause, func(t *testing.T) {
			output := newOutput(t)
			_, _ = io.WriteString(output, content[:100])
			hinder(t, output)
			for at := 100; at < len(content); at += 500_000 {
				if _, err := io.WriteString(output, content[at:min(len(content), at+500_000)]); err != nil {
					t.Fatal(err)
				}
				must(output.Text())
			}
			running := must(output.Text())
			output.Close()
			for _, text := range []*Text{running, must(output.Text())} {
				for _, got := range []string{contentOf(t, text.View), contentOf(t, output.Raw())} {
					if !strings.HasPrefix(got, content[:30_000]) || !strings.HasSuffix(got, content[len(content)-30_000:]) || !strings.Contains(got, cause) {
						t.Errorf("head, tail or cause is missing from %d bytes", len(got))
					}
				}
				if text.Whole() || !strings.Contains(output.Loss(), cause) {
					t.Errorf("whole %v, loss %q", text.Whole(), output.Loss())
				}
			}
		})
	}
}

// refuseWrites stands in for a full disk.
func refuseWrites(t *testing.T, s *spool) {
	path := filepath.Join(t.TempDir(), "full")
	s.file = must(os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600))
}

func TestOutputWithinTheTailSurvivesAFullDisk(t *testing.T) {
	content, output := numberedLines(5000), newOutput(t)
	refuseWrites(t, &output.raw)
	refuseWrites(t, &output.clean)
	_, _ = io.WriteString(output, content)
	if text := must(output.Text()); contentOf(t, text.View) != content || !text.Whole() {
		t.Errorf("lost %q", output.Loss())
	}
}

func TestExcerptKeepsHeadAndTailWithinTheCap(t *testing.T) {
	view := outputOf(t, "α"+strings.Repeat("日本", 100_000)+"ω").Raw()
	for _, limit := range []int{1, 3, 50, 1000, 200_001, 200_002} {
		got, truncated, err := view.Excerpt(limit)
		if err != nil || truncated != (limit < 200_002) || !utf8.ValidString(got) || utf8.RuneCountInString(got) != limit {
			t.Errorf("cap %d: %d characters, truncated %v, error %v", limit, utf8.RuneCountInString(got), truncated, err)
		}
		if limit >= 3 && (!strings.HasPrefix(got, "α") || !strings.HasSuffix(got, "ω")) {
			t.Errorf("cap %d: an end is missing", limit)
		}
	}
}

func TestReadersGetTextOrErrEvictedDuringRelease(t *testing.T) {
	output, lines := newOutput(t), numberedLines(3000)
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for {
				text, err := output.Text()
				if err == nil {
					_, _, err = text.Page(Position{}, 10, 0)
				}
				if err != nil {
					if !errors.Is(err, ErrEvicted) {
						t.Error(err)
					}
					return
				}
			}
		})
	}
	for range 20 {
		_, _ = io.WriteString(output, lines)
	}
	output.Release()
	readers.Wait()
}

func TestRingKeepsTheLastBytes(t *testing.T) {
	random, ring, all := rand.New(rand.NewPCG(1, 0)), NewRing(50), ""
	for range 500 {
		piece := numberedLines(3)[:random.IntN(70)]
		_, _ = io.WriteString(ring, piece)
		all += piece
		count := random.IntN(60)
		if got, want := string(ring.Last(count)), all[max(0, len(all)-min(count, 50)):]; got != want || ring.Total() != int64(len(all)) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}
