package markers

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFilterAgreesWithItsPatterns(t *testing.T) {
	words := []string{"build", " ", "done", "DONE", "finished", "Finished in", "échec total", "7", "x", "\n", "\r"}
	random := rand.New(rand.NewPCG(3, 4))
	for _, pattern := range []string{`build done`, `(?i)^finished`, `^x$`, `\d+ `, `(build)? done|finished$`, `(?i)ÉCHEC`, `échec total\d`, `finished.*build`} {
		f, re := newFilter([]*rule{newRule(linePattern{ends, pattern})}), regexp.MustCompile(pattern)
		for range 2000 {
			var text string
			for range random.IntN(15) {
				text += words[random.IntN(len(words))]
			}
			want := slices.ContainsFunc(strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n"), re.MatchString)
			if f.matches([]byte(text)) != want {
				t.Fatalf("%s in %q: want %v", pattern, text, want)
			}
		}
	}
}
