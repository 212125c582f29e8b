package markers

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	startLine = DefaultStart + "\n"
	endLine   = DefaultEnd + "\n"
)

func TestBuildsAreTheSameWhereverTheBytesAreSplit(t *testing.T) {
	const plain = startLine + "née 日本\n" + endLine
	const coloured = "\x1b[1m@@build:\x1b[0mstart@@\n\x1b]8;;file:///a\x07a\x1b]8;;\x07\n\x1b[38:5:9m@@build:\x1b(Bend@@\x1b[0m\n"
	crlf, bareCR := strings.ReplaceAll(plain, "\n", "\r\n"), strings.ReplaceAll(plain, "\n", "\r")
	echoed := "echo " + DefaultStart + "; cc a.c; echo " + DefaultEnd + "\n"
	for name, c := range map[string]struct {
		config Config
		input  string
		want   []string
	}{
		"text around a build":     {Config{}, "before\n" + plain + "after\n", []string{plain}},
		"two builds":              {Config{}, plain + "between\n" + plain, []string{plain, plain}},
		"escapes inside a marker": {Config{}, coloured, []string{coloured}},
		"CRLF":                    {Config{}, crlf + crlf, []string{crlf, crlf}},
		"bare CR":                 {Config{}, "50%\r" + bareCR + "after\r", []string{bareCR}},
		"markers inside lines":    {Config{}, "a " + startLine + "b " + DefaultEnd + " c\nd\n", []string{"a " + startLine + "b " + DefaultEnd + " c\n"}},
		"a second start":          {Config{}, startLine + "dropped\n" + plain, []string{plain}},
		"an end with no start":    {Config{}, endLine + plain + endLine, []string{plain}},
		"a start with no end":     {Config{}, plain + startLine + "working\n", []string{plain}},
		"no final newline":        {Config{}, startLine + DefaultEnd, []string{startLine + DefaultEnd}},
		"a build on one line":     {Config{}, DefaultStart + " x " + endLine, []string{DefaultStart + " x " + endLine}},
		"a start after an end":    {Config{}, startLine + DefaultEnd + plain, []string{startLine + DefaultEnd, plain}},
		"make echoing its recipe": {Config{}, echoed + plain, []string{plain}},
		"literal markers":         {Config{StartMarker: "[début]", EndMarker: "fin.*"}, plain + "[début]\nfinal\nfin.*\n", []string{"[début]\nfinal\nfin.*\n"}},
		"short markers":           {Config{StartMarker: "<", EndMarker: ">"}, "a\n<\nb\n>\nc\n", []string{"<\nb\n>\n"}},
		"one marker in the other": {Config{StartMarker: "BUILD", EndMarker: "BUILD DONE"}, "BUILD\na\nBUILD DONE\n", []string{"BUILD\na\nBUILD DONE\n"}},
		"the same marker twice":   {Config{StartMarker: "---", EndMarker: "---"}, "---\na\n---\nb\n---\nc\n---\n", []string{"---\na\n---\n", "---\nc\n---\n"}},
		"an end marker alone":     {Config{EndMarker: "done"}, "a\ndone\nb\ndone\n", []string{"a\ndone\n", "b\ndone\n"}},
		"anchored patterns":       {Config{StartPattern: `^run \d+$`, EndPattern: `(?i)^done$`}, "run 1\r\nrerun 2\nundone\nDONE\r\n", []string{"run 1\r\nrerun 2\nundone\nDONE\r\n"}},
		"a pattern's prefix":      {Config{StartPattern: `^go`, EndPattern: `^end`}, "go\nend going\n", []string{"go\nend going\n"}},
		"markers beat presets":    {Config{StartMarker: "go!", EndMarker: "stop!"}, "go!\nbuild started...\nbuilt in 3ms.\nstop!\n", []string{"go!\nbuild started...\nbuilt in 3ms.\nstop!\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			rules := newFeed(t, c.config).rules
			for at := range len(c.input) {
				feedFor(t, rules).send(c.input[:at], c.input[at:]).wait(time.Second).wantOutputs(c.want...)
				if t.Failed() {
					t.Fatalf("split at byte %d", at)
				}
			}
			feedFor(t, rules).send(piecesOf(c.input, func() int { return 1 })...).wait(time.Second).wantOutputs(c.want...)
		})
	}
}

func TestEndMarkerWithoutNewlineWaitsForSilenceOrExit(t *testing.T) {
	f := newFeed(t, Config{}).send(startLine, DefaultEnd).wait(lineSilence / 2)
	f.wantOutputs()
	f.send(" exit=3").wait(lineSilence).wantOutcomes(Failure)
	f.send("\n", startLine, DefaultEnd+" exit=0").Close()
	f.wantOutcomes(Failure, Success)
}

func TestSilenceAndExitFinishNoBuild(t *testing.T) {
	f := newFeed(t, Config{}).send(startLine, "all good\n@@build:e").wait(time.Hour)
	if got := string(f.pending); got != "@@build:e" || f.Awaited() != DefaultEnd {
		t.Errorf("unfinished %q, awaiting %q", got, f.Awaited())
	}
	f.Close()
	f.wantOutputs()
}

func TestStartIsDatedByItsTextNotItsNewline(t *testing.T) {
	f := newFeed(t, Config{}).wait(time.Second).send(DefaultStart).wait(lineSilence/2).send("\n", endLine)
	if got := f.builds[0].Start.Sub(epoch); got != time.Second {
		t.Errorf("started after %v, want 1s", got)
	}
}

func TestJestOnAPipeIsDatedByTheTimeThatItPrints(t *testing.T) {
	const summary = "Tests:       1 passed, 1 total\nTime:        1.25 s, estimated 2 s\nRan all test suites.\n"
	f := newFeed(t, Config{}).wait(2 * time.Second).send(summary)
	f.wait(9 * time.Second).send("PASS a.test.js\n").wait(time.Second).send(summary)
	if first := f.builds[0]; !first.ReadsFrom.Equal(epoch) {
		t.Errorf("the first build read from %v after the start", first.ReadsFrom.Sub(epoch))
	}
	second := f.builds[1]
	if got := second.ReadsFrom.Sub(epoch); got != 10750*time.Millisecond || !second.StartKnown {
		t.Errorf("the second build read from %v, and its start is known: %t", got, second.StartKnown)
	}
}

func TestMarkersAreFoundAnywhereInAVeryLongLine(t *testing.T) {
	rules := newFeed(t, Config{}).rules
	for _, edge := range []int{maxBatch, maxLine - lineOverlap, maxLine, 2*maxLine - lineOverlap} {
		for at := edge - 25; at <= edge+1; at++ {
			want := startLine + strings.Repeat("x", at) + DefaultEnd + " exit=10 " + strings.Repeat("y", maxLine) + "\n"
			f := feedFor(t, rules).send(randomPieces(want+"after\n", uint64(at), 50_000)...)
			f.wantOutputs(want)
			f.wantOutcomes(Failure)
			if t.Failed() {
				t.Fatalf("marker at byte %d", at)
			}
		}
	}
}

func TestOneHugeLineIsHeldInBoundedMemory(t *testing.T) {
	var sink countingSink
	cutter := newFeed(t, Config{}).rules.NewCutter(&sink, epoch)
	cutter.Write([]byte(startLine), epoch)
	piece := []byte(strings.Repeat("x", 50_000))
	for range 1000 {
		cutter.Write(piece, epoch)
	}
	cutter.Write([]byte(endLine), epoch)
	if want := 50_000_000 + len(startLine+endLine); sink.bytes != want || sink.builds != 1 || cap(cutter.pending) > 2*maxLine {
		t.Errorf("%+v, holding %d bytes; want one build of %d", sink, cap(cutter.pending), want)
	}
}

func TestRandomBuildsAreFoundWithNothingLost(t *testing.T) {
	noise := []string{"text", " ", "\n", "\r", "\r\n", "é", "日本", "\xff", "\x00", "\x1b[31m", "\x1b[2K", "\x1b]0;title\x07", "@@build:", "@@", strings.Repeat("long ", 5000)}
	rules := newFeed(t, Config{}).rules
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		lines := func() (text string) {
			for range random.IntN(20) {
				text += noise[random.IntN(len(noise))]
			}
			return text + "\n"
		}
		input, want := lines(), []string(nil)
		for range random.IntN(5) {
			want = append(want, startLine+lines()+endLine)
			input += want[len(want)-1] + lines()
		}
		f := feedFor(t, rules).send(randomPieces(input, seed, 2<<random.IntN(17))...)
		if !slices.Equal(f.outputs(), want) || string(f.all) != input {
			t.Fatalf("seed %d: %d builds in %d bytes, want %d in %d", seed, len(f.builds), len(f.all), len(want), len(input))
		}
	}
}

func FuzzCutter(f *testing.F) {
	f.Add(startLine+"a\r\x1b[1m"+DefaultEnd+" exit=1"+startLine+endLine, uint64(1))
	for _, r := range recordings(f) {
		if text := r.atOnce()[0].Out; len(text) < 3000 {
			f.Add(text, uint64(2))
		}
	}
	rules := newFeed(f, Config{}).rules
	f.Fuzz(func(t *testing.T, input string, seed uint64) {
		atOnce, split := feedFor(t, rules).send(input), feedFor(t, rules).send(randomPieces(input, seed, 20)...)
		atOnce.Close()
		split.Close()
		split.wantOutputs(atOnce.outputs()...)
		split.wantOutcomes(atOnce.outcomes()...)
	})
}

type countingSink struct{ bytes, builds int }

func (s *countingSink) Output(p []byte)  { s.bytes += len(p) }
func (s *countingSink) Begin(Span, bool) {}
func (s *countingSink) Finish(Span)      { s.builds++ }

func colouredLog(size int) []byte {
	var log []byte
	for n := 0; len(log) < size; n++ {
		log = fmt.Appendf(log, "\x1b[32m✓\x1b[0m \x1b[2m[%d]\x1b[0m compiled src/module_%d/file.ts with \x1b[1;33m%d\x1b[0m exports in %dms\n", n, n%97, n%13, n%400)
	}
	return log
}
