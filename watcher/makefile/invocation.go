package makefile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// An Invocation is what a make command line asks for.
type Invocation struct {
	// Makefile is the first -f, or "". Like make, take a relative one from Dir.
	Makefile string
	// Dir is where the -C options lead from the working directory, or "".
	Dir string
	// Goals is empty when make would build the default goal.
	Goals []string
}

// longOptions are those that take a value, with their letters.
var longOptions = map[string]byte{
	"file": 'f', "makefile": 'f', "directory": 'C', "include-dir": 'I', "eval": 'E',
	"old-file": 'o', "assume-old": 'o', "what-if": 'W', "new-file": 'W', "assume-new": 'W',
	"jobs": 'j', "load-average": 'l', "max-load": 'l',
}

// ParseInvocation reads a command line, and reports whether it runs make.
func ParseInvocation(argv []string) (Invocation, bool) {
	var invocation Invocation
	if len(argv) == 0 || !isMake(argv[0]) {
		return invocation, false
	}
	optionsEnded := false
	for rest := argv[1:]; len(rest) > 0; rest = rest[1:] {
		switch word := rest[0]; {
		case word == "--" && !optionsEnded:
			optionsEnded = true
		case strings.HasPrefix(word, "-") && !optionsEnded:
			letter, value := valuedOption(word)
			if value == "" && len(rest) > 1 && takesValue(letter, rest[1]) {
				value = rest[1]
				rest = rest[1:]
			}
			invocation.set(letter, value)
		case !strings.Contains(word, "="):
			invocation.Goals = append(invocation.Goals, unescape(word))
		}
	}
	return invocation, true
}

func isMake(program string) bool {
	return slices.Contains([]string{"make", "gmake", "gnumake"}, filepath.Base(program))
}

// valuedOption returns the option in a word that can take a value, and any value joined to it.
func valuedOption(word string) (letter byte, value string) {
	if long, found := strings.CutPrefix(word, "--"); found {
		name, value, _ := strings.Cut(long, "=")
		return longOptions[name], value
	}
	if at := strings.IndexAny(word, "fCIEoWjlO"); at >= 0 {
		return word[at], word[at+1:]
	}
	return 0, ""
}

func takesValue(letter byte, next string) bool {
	if letter == 'j' || letter == 'l' {
		_, err := strconv.ParseFloat(next, 64)
		return err == nil
	}
	return letter != 0 && letter != 'O'
}

func (i *Invocation) set(letter byte, value string) {
	switch {
	case letter == 'f':
		i.Makefile = cmp.Or(i.Makefile, value)
	case letter == 'C' && filepath.IsAbs(value):
		i.Dir = value
	case letter == 'C':
		i.Dir = filepath.Join(i.Dir, value)
	}
}
