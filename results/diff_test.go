package results

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func diffOf(t *testing.T, before, after string) string {
	return must(Compare(textOf(t, before), textOf(t, after), 0, 0)).Text
}

func TestDiffIsUnified(t *testing.T) {
	for _, c := range [][3]string{
		{"a\nb\nc\nd\ne\n", "a\nb\nc\nd\nE\nf\n", "@@ -2,4 +2,5 @@\n b\n c\n d\n-e\n+E\n+f\n"},
		{"", "a\n", "@@ -0,0 +1,1 @@\n+a\n"},
		{"a\n", "", "@@ -1,1 +0,0 @@\n-a\n"},
		{"a\n", "a", ""},
		{"", "", ""},
	} {
		if got := diffOf(t, c[0], c[1]); got != c[2] {
			t.Errorf("%q to %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestDiffIgnoresClockTimesAndDurations(t *testing.T) {
	for before, after := range map[string]string{
		"[9:59:58 AM] Found":            "[12:00:01\u202fPM] Found",
		"[2030-01-01 23:59:59] waiting": "[2030-01-02 00:00:00] waiting",
		"at 2030-01-01T10:00:00.123Z":   "at 2030-01-02T11:00:00.5+01:00",
		"at 12/31/2030, 5:06:35 PM":     "at 1/1/2031, 5:06:46 AM",
		"Tue Jan  1 10:00:00 UTC 2030":  "Tue Jan  1 10:00:07 UTC 2030",
		"built in 980ms.":               "built in 1.02s.",
		"took 59.1s":                    "took 1m 2.5s",
		"ok  demo 0.004s":               "ok  demo 12.310s",
		"(17.6µs)":                      "(2 ms)",
		"real\t0m0.003s":                "real\t0m1.200s",
		"ℹ duration_ms 1516.118678":     "ℹ duration_ms 92.1",
		"Time:        1.997 s":          "Time:        0.887 s, estimated 2 s",
		"===== 2 passed in 9.13s =====": "==== 2 passed in 10.01s =====",
	} {
		if got := diffOf(t, before, after); got != "" {
			t.Errorf("only times differ, but got %q", got)
		}
	}
}

func TestDiffKeepsOtherNumbers(t *testing.T) {
	for before, after := range map[string]string{
		"a.go:10:12: bad":    "a.go:11:12: bad",
		"a.go:10:12:13: bad": "a.go:11:12:13: bad",
		"3 skipped in 1s":    "4 skipped in 1s",
		"want 10, got 12":    "want 10, got 13",
		"test_10s failed":    "test_20s failed",
		"v1.2.3":             "v1.2.4",
	} {
		if diffOf(t, before, after) == "" {
			t.Errorf("%q and %q read as the same", before, after)
		}
	}
}

// patch applies a unified diff, checking every line that it quotes.
func patch(t *testing.T, before []string, diff string) (after []string) {
	at := 0
	for line := range strings.Lines(diff) {
		var start, count int
		if _, err := fmt.Sscanf(line, "@@ -%d,%d", &start, &count); err == nil {
			start -= min(count, 1)
			after, at = append(after, before[at:start]...), start
			continue
		}
		if line[0] != '+' {
			if at++; before[at-1] != line[1:] {
				t.Fatalf("line %d is %q, not %q", at, before[at-1], line)
			}
		}
		if line[0] != '-' {
			after = append(after, line[1:])
		}
	}
	return append(after, before[at:]...)
}

func TestDiffInPartsPatchesOneTextIntoTheOther(t *testing.T) {
	before := slices.Collect(strings.Lines(numberedLines(5000)))
	for seed, edits := range []int{1, 3, 40, 300, 2000} {
		random, after := rand.New(rand.NewPCG(uint64(seed), 0)), slices.Clone(before)
		for n := range edits {
			at := random.IntN(len(after))
			after = slices.Replace(after, at, at+random.IntN(2), []string{fmt.Sprintln("new", n)}[:random.IntN(2)]...)
		}
		old, current, diff := textOf(t, strings.Join(before, "")), textOf(t, strings.Join(after, "")), ""
		for part := (Diff{}); ; {
			part = must(Compare(old, current, part.Next, 20_000))
			if diff += part.Text; len(part.Text) > 20_000 {
				t.Fatalf("a part has %d bytes", len(part.Text))
			}
			if part.Next == 0 {
				break
			}
		}
		if !slices.Equal(patch(t, before, diff), after) {
			t.Errorf("%d edits: the patch gives another text", edits)
		}
		if changed := strings.Count(diff, "\n-") + strings.Count(diff, "\n+"); changed > 2*edits {
			t.Errorf("%d edits show as %d changed lines", edits, changed)
		}
	}
}

func TestDiffSeesAChangeAtTheEndOfAHugeLine(t *testing.T) {
	line := strings.Repeat("x", 2<<20)
	if got := diffOf(t, line+"a\n", line+"b\n"); got == "" || len(got) > 3*maxShownLine {
		t.Errorf("the diff has %d bytes", len(got))
	}
}

func FuzzWithoutTimes(f *testing.F) {
	f.Add("[10:00:01 AM] 2030-01-01 took 1m 2.5s, duration_ms 4")
	f.Fuzz(func(t *testing.T, line string) {
		masked := string(withoutTimes(nil, []byte(line)))
		if len(masked) > len(line) || !strings.ContainsAny(line, "0123456789") && masked != line {
			t.Errorf("%q became %q", line, masked)
		}
	})
}
