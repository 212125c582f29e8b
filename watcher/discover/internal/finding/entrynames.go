package finding

import (
	"slices"
	"strings"
)

// checkWords are the words of entries' names that promise a check, the best first.
const checkWords = `typecheck types type test tests lint check unit spec tsc mypy pyright vet clippy eslint ruff pytest
	jest vitest mocha phpunit phpstan psalm phpcs analyse analyze stan cs style prettier format fmt formatting
	typing checks verify validate ci compile coverage cov build all`

// plainWords say nothing of what an entry covers.
const plainWords = "run js ts go py python rust code src once only no race short golangci typescript packages"

// formatWords name an entry that formats.
const formatWords = "format fmt prettier style cs black isort oxfmt pint"

// apartWords name tests that a project keeps apart, since they need more than the files. They are named, and never run.
const apartWords = "e2e integration acceptance functional system smoke live browser db"

// otherWords mark an entry as something other than a check of the files.
const otherWords = apartWords + ` watch dev debug ui fix write update
	bench benchmark perf fuzz release publish deploy install setup clean docs doc example examples staged docker
	pre post commit generate gen report html open serve`

// rankOf orders the names of entries. Names that promise no check get 0.
func (f *finder) rankOf(name string) (rank int, isNarrow bool) {
	words := wordsOf(name)
	for _, word := range words {
		switch at := slices.Index(strings.Fields(checkWords), word); {
		case inList(otherWords, word):
			return 0, false
		case at >= 0:
			rank = max(rank, at+1)
		case len(f.tools[word]) > 0 && f.tools[word][0].kind != "" && !inList(plainWords, word):
			// The name of any tool that checks promises a check too.
			rank = max(rank, 99)
		case !inList(plainWords, word):
			isNarrow = true
		}
	}
	if rank == 0 || isNarrow && hasAny(words, "build all ci") {
		return 0, false
	}
	// A build does more than check, so any other name goes before it.
	if hasAny(words, "build") {
		rank += 1000
	}
	return rank + 100*len(words), isNarrow
}

// isApartTest reports whether a name is that of tests that are kept apart, such as test:e2e.
func isApartTest(name string) bool {
	words := wordsOf(name)
	rest := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return inList(apartWords, word) })
	isTest := hasAny(rest, "test tests") || hasAny(words, "e2e integration acceptance")
	return isTest && len(rest) < len(words) && !hasAny(rest, otherWords+" build start stop up down headed")
}

// wordsOf splits a name such as test:unit or typeCheck.
func wordsOf(name string) []string {
	var spaced strings.Builder
	for i, r := range name {
		if i > 0 && 'A' <= r && r <= 'Z' && 'a' <= name[i-1] && name[i-1] <= 'z' {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
	}
	return strings.FieldsFunc(strings.ToLower(spaced.String()), func(r rune) bool {
		return strings.ContainsRune(" :-_./,", r)
	})
}
