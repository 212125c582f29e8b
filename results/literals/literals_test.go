package literals

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

func TestRequired(t *testing.T) {
	for pattern, want := range map[string]string{
		`\d+ (failed|skipped) in`: "failed|skipped, in, ",
		`(ab)+c?d*`:               "ab",
		`\w+`:                     "",
		`error|\d`:                "",
		`\x{fffd}`:                "",
	} {
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		var choices []string
		for _, choice := range Required(parsed) {
			var texts []string
			for _, literal := range choice {
				texts = append(texts, string(literal.Text))
			}
			choices = append(choices, strings.Join(texts, "|"))
		}
		if got := strings.Join(choices, ","); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func FuzzEveryMatchMeetsEveryChoice(f *testing.F) {
	f.Add(`\d+ (failed|skipped) in`, []byte("2 failed in 3s"))
	f.Add(`(?i)é+(a|bc)?x{2}`, []byte("ÉbcXx"))
	f.Fuzz(func(t *testing.T, pattern string, text []byte) {
		re, err := regexp.Compile(pattern)
		if err != nil || !re.Match(text) {
			return
		}
		isInText := func(l Literal) bool {
			if l.AnyCase {
				return regexp.MustCompile("(?i)" + regexp.QuoteMeta(string(l.Text))).Match(text)
			}
			return bytes.Contains(text, l.Text)
		}
		parsed, _ := syntax.Parse(pattern, syntax.Perl)
		for _, choice := range Required(parsed) {
			if !slices.ContainsFunc(choice, isInText) {
				t.Errorf("%q matches %q, which holds none of %+v", pattern, text, choice)
			}
		}
	})
}
