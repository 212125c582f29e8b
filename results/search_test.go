package results

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func search(t testing.TB, text *Text, query Query) (matches []Match, total int) {
	t.Helper()
	matches, total, err := text.Search(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	return matches, total
}

func numbersOf(matches []Match) (numbers []int) {
	for _, match := range matches {
		numbers = append(numbers, match.Number)
	}
	return numbers
}

func TestSearchIgnoresCaseInAnyScript(t *testing.T) {
	text := textOf(t, "ok\nERROR: error\nÉchec ОШИБКА\nΟΔΟΣ 失敗\n\na.b [x]\naxb {x}\nlast Error")
	for query, want := range map[Query][]int{
		{Pattern: "eRRor"}:                     {1, 7},
		{Pattern: "error", StartLine: 2}:       {7},
		{Pattern: "error", StartLine: 99}:      nil,
		{Pattern: "échec"}:                     {2},
		{Pattern: "ошибка"}:                    {2},
		{Pattern: "οδος"}:                      {3},
		{Pattern: "失敗"}:                        {3},
		{Pattern: "a.b"}:                       {5},
		{Pattern: "[x]"}:                       {5},
		{Pattern: "A.B", Regex: true}:          {5, 6},
		{Pattern: "^error|^ok$", Regex: true}:  {0, 1},
		{Pattern: `(?-i)Error$`, Regex: true}:  {7},
		{Pattern: `^$`, Regex: true}:           {4},
		{Pattern: `ok\s+error`, Regex: true}:   nil,
		{Pattern: `\w+ error$`, Regex: true}:   {7},
		{Pattern: `(last )?erro`, Regex: true}: {1, 7},
	} {
		if matches, total := search(t, text, query); !slices.Equal(numbersOf(matches), want) || total != len(want) {
			t.Errorf("%+v: lines %v of %d, want %v", query, numbersOf(matches), total, want)
		}
	}
}

func TestSearchShowsContext(t *testing.T) {
	matches, _ := search(t, textOf(t, "a\nb\nc\nd\ne\n"), Query{Pattern: "b", ContextLines: 2})
	if want := []Line{{0, "a", false}, {1, "b", true}, {2, "c", false}, {3, "d", false}}; !slices.Equal(matches[0].Context, want) {
		t.Errorf("context %v", matches[0].Context)
	}
}

func TestSearchShowsTheMatchInAHugeLine(t *testing.T) {
	for _, at := range []int{0, scanBlock - maxPattern - 2, scanBlock - 4, 1 << 20} {
		text := textOf(t, "first\n"+strings.Repeat("é", at/2)+"NÉEDLE"+strings.Repeat("é", 1<<20)+"néedle\nlast\n")
		for _, query := range []Query{{Pattern: "edle"}, {Pattern: "néedle"}, {Pattern: "né+dle|née", Regex: true}} {
			matches, total := search(t, text, query)
			if total != 1 || matches[0].Number != 1 {
				t.Fatalf("at %d, %+v: %d matches", at, query, total)
			}
			if got := matches[0].Text; !strings.Contains(got, "NÉEDLE") || !utf8.ValidString(got) || utf8.RuneCountInString(got) > maxShownLine+2 {
				t.Errorf("at %d, %+v: %q", at, query, got)
			}
		}
	}
}

func TestSearchIsBoundedWhenEveryLineMatches(t *testing.T) {
	text := textOf(t, numberedLines(20_000))
	for _, limit := range []int{0, 300, 2000} {
		matches, total := search(t, text, Query{Pattern: "LINE", ContextLines: MaxContextLines, StartLine: 500, MaxChars: limit})
		shown := 0
		for _, match := range matches {
			for _, line := range match.Context {
				shown += len(line.Text)
			}
		}
		if total != 19_500 || matches[0].Number != 500 || len(matches) > maxMatches || limit > 0 && shown > limit {
			t.Errorf("cap %d: %d of %d matches in %d bytes", limit, len(matches), total, shown)
		}
	}
}

func TestSearchRefusesBadPatternsAndStopsWhenCancelled(t *testing.T) {
	text := textOf(t, "a\n")
	for _, query := range []Query{{}, {Pattern: "(", Regex: true}, {Pattern: "a\nb"}, {Pattern: strings.Repeat("a", maxPattern+1)}} {
		if _, _, err := text.Search(t.Context(), query); !errors.Is(err, ErrBadPattern) {
			t.Errorf("%.20q: %v", query.Pattern, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := text.Search(ctx, Query{Pattern: "a"}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

// isOddCase names the letters, such as the Kelvin sign, that search and regexp fold differently.
func isOddCase(letter rune) bool {
	for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
		if letter >= utf8.RuneSelf && utf8.RuneLen(other) < utf8.RuneLen(letter) {
			return true
		}
	}
	return false
}

func FuzzSearchAgreesWithRegexp(f *testing.F) {
	f.Add("An Error\n@`[{ ERROR error\n\nÉé", "error", false)
	f.Add("Ошибка\nошибка", "ОШ", false)
	f.Add("a failure\nFAILED\nerror 12", `fail(ed)?|err.r \d+`, true)
	f.Fuzz(func(t *testing.T, content, pattern string, regex bool) {
		matches, total, err := textOf(t, content).Search(t.Context(), Query{Pattern: pattern, Regex: regex})
		if err != nil || strings.ContainsFunc(content+pattern, isOddCase) || !utf8.ValidString(content) || !utf8.ValidString(pattern) {
			return
		}
		if !regex {
			pattern = regexp.QuoteMeta(pattern)
		}
		re, want := regexp.MustCompile("(?i)"+pattern), []int(nil)
		for number, line := range slices.Collect(strings.Lines(content)) {
			if re.MatchString(strings.TrimSuffix(line, "\n")) {
				want = append(want, number)
			}
		}
		if total != len(want) || !slices.Equal(numbersOf(matches), want[:min(total, maxMatches)]) {
			t.Errorf("lines %v, want %v", numbersOf(matches), want)
		}
	})
}
