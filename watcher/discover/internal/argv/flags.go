// Package argv reads the words of one command: its flags, its operands and its purpose. It reads no file.
package argv

import (
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/list"
)

// Find returns the first of the listed flags that is there and not turned off, as --watch=false is.
// Many tools take --updateSnapshot and --update-snapshot as one flag.
func Find(args []string, flags string) string {
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		if value != "false" && (list.Has(flags, name) || list.Has(flags, otherSpelling(name))) {
			return name
		}
	}
	return ""
}

// otherSpelling turns --watch-all into --watchAll, and the other way round. It leaves other words as they are.
func otherSpelling(flag string) string {
	name, isLong := strings.CutPrefix(flag, "--")
	switch {
	case !isLong:
		return flag
	case strings.ToLower(name) != name:
		return "--" + strings.Join(list.WordsOf(name), "-")
	}
	for {
		before, after, found := strings.Cut(name, "-")
		if !found || after == "" {
			return "--" + name
		}
		name = before + strings.ToUpper(after[:1]) + after[1:]
	}
}

// Value returns the value of the first of the listed flags that is there, or "".
func Value(args []string, flags string) string {
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); list.Has(flags, name) {
			if !joined && i+1 < len(args) {
				return args[i+1]
			}
			return value
		}
	}
	return ""
}

// Values returns the value of each use of the listed flags, in any spelling: --out-dir, --outDir, -outdir.
func Values(args []string, flags string) (values []string) {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			continue
		}
		name, value, isJoined := strings.Cut(arg, "=")
		switch {
		case IsIn(flags, name) && !isJoined && i+1 < len(args):
			values = append(values, args[i+1])
		case IsIn(flags, name):
			values = append(values, value)
		case len(arg) > 2 && list.Has(flags, arg[:2]) && (joinsShortFlags(args[0]) || strings.ContainsAny(arg[2:3], "./~")):
			values = append(values, arg[2:])
		}
	}
	return values
}

// joinsShortFlags reports whether a program takes -oNAME. Go's tools have long flags that begin with one hyphen.
func joinsShortFlags(program string) bool { return !list.Has("go gotestsum", program) }

// IsIn reports whether a flag is among the listed ones, in any spelling.
func IsIn(flags, name string) bool {
	if !strings.HasPrefix(name, "-") {
		return false
	}
	bare := func(flag string) string { return strings.ReplaceAll(flag, "-", "") }
	for flag := range strings.FieldsSeq(flags) {
		isLong := len(bare(flag)) > 1
		if flag == name || (isLong && strings.HasPrefix(flag, "-") && strings.EqualFold(bare(flag), bare(name))) {
			return true
		}
	}
	return false
}

// CutFlags splits off the leading flags. Those listed in valued take the next word as their value.
func CutFlags(args []string, valued string) (flags, rest []string) {
	i := 0
	for ; i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		if args[i] == "--" {
			return args[:i:i], args[i+1:]
		}
		if list.Has(valued, args[i]) && i+1 < len(args) {
			i++
		}
	}
	return args[:i:i], args[i:]
}

// Operands returns the words that are neither flags nor their values.
func Operands(args []string, valued string) (words []string) {
	for {
		_, args = CutFlags(args, valued)
		if len(args) == 0 {
			return words
		}
		words = append(words, args[0])
		args = args[1:]
	}
}

// WithoutDashes removes the -- that may come before a script's arguments.
func WithoutDashes(arguments []string) []string {
	if len(arguments) > 0 && arguments[0] == "--" {
		return arguments[1:]
	}
	return arguments
}

// CutArguments splits a runner's own words from those after --, which it hands on.
func CutArguments(args []string) (own, handed []string) {
	if at := slices.Index(args, "--"); at >= 0 {
		return args[:at], args[at+1:]
	}
	return args, nil
}
