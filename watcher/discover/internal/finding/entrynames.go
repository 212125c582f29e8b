package finding

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
)

// checkWords are the words of entries' names that promise a check, the best first.
const checkWords = `typecheck types type test tests lint check unit spec tsc mypy pyright vet clippy eslint ruff pytest
	jest vitest mocha phpunit phpstan psalm phpcs analyse analyze stan cs style prettier format fmt formatting
	typing checks verify validate ci compile coverage cov build all`

// plainWords say nothing of what an entry covers.
const plainWords = "run js ts go py python rust code src once only no race short golangci typescript packages"

// formatWords name an entry that formats.
const formatWords = "format fmt prettier style cs black isort oxfmt pint"

// rankOf orders the names of entries. Names that promise no check get 0.
func rankOf(name string) (rank int, isNarrow bool) {
	words := list.WordsOf(name)
	for _, word := range words {
		switch at := slices.Index(strings.Fields(checkWords), word); {
		case list.Has(list.OtherWords, word):
			return 0, false
		case at >= 0:
			rank = max(rank, at+1)
		case judge.IsChecker(word) && !list.Has(plainWords, word):
			// The name of any tool that checks promises a check too.
			rank = max(rank, 99)
		case !list.Has(plainWords, word):
			isNarrow = true
		}
	}
	if rank == 0 || (isNarrow && list.HasAny(words, "build all ci")) {
		return 0, false
	}
	// A build does more than check, so any other name goes before it.
	if list.HasAny(words, "build") {
		rank += 1000
	}
	return rank + 100*len(words), isNarrow
}

// isApartTest reports whether a name is that of tests that are kept apart, such as test:e2e.
func isApartTest(name string) bool {
	words := list.WordsOf(name)
	rest := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return list.Has(list.ApartWords, word) })
	isTest := list.HasAny(rest, "test tests") || list.HasAny(words, "e2e integration acceptance")
	return isTest && len(rest) < len(words) && !list.HasAny(rest, list.OtherWords+" build start stop up down headed")
}
