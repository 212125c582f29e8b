// Package list looks words up in lists, which are words separated by spaces, and splits names into words.
package list

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Has reports whether a list of words, separated by spaces, holds the word.
func Has(list, word string) bool {
	if word == "" || strings.ContainsAny(word, " \t\n") {
		return false
	}
	// Searching is much quicker than splitting the list.
	for from := 0; ; from++ {
		at := strings.Index(list[from:], word)
		if at < 0 {
			return false
		}
		from += at
		if isGap(list, from-1) && isGap(list, from+len(word)) {
			return true
		}
	}
}

func isGap(list string, at int) bool { return at < 0 || at == len(list) || list[at] <= ' ' }

// HasAny reports whether one of the listed words is there, spelt as listed.
func HasAny(args []string, words string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return Has(words, arg) })
}

// Mentions reports whether the text holds one of the listed words.
func Mentions(text, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(text, word) })
}

// HasPrefixOf reports whether the text begins with one of the listed words.
func HasPrefixOf(list, text string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// IsSubset reports whether every word of some is among all.
func IsSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(word string) bool { return !slices.Contains(all, word) })
}

// WordsOf splits a name such as test:unit or typeCheck.
func WordsOf(name string) []string {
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

// MatchesGlob reports whether a name matches a pattern, in which ** spans folders.
func MatchesGlob(pattern, name string) bool {
	matched, _ := doublestar.Match(pattern, name)
	return matched
}

// Union adds to a list the words that it lacks.
func Union(words, more []string) []string {
	for _, word := range more {
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// ApartWords name tests that a project keeps apart, since they need more than the files. They are named, and never run.
const ApartWords = "e2e integration acceptance functional system smoke live browser db"

// OtherWords mark an entry as something other than a check of the files.
const OtherWords = ApartWords + ` watch dev debug ui fix write update
	bench benchmark perf fuzz release publish deploy install setup clean docs doc example examples staged docker
	pre post commit generate gen report html open serve`
