package finding

import (
	"slices"
	"strings"
)

// findFlag returns the first of the listed flags that is there and not turned off, as --watch=false is.
func findFlag(args []string, flags string) string {
	for _, arg := range args {
		if name, value, _ := strings.Cut(arg, "="); value != "false" && inList(flags, name) {
			return name
		}
	}
	return ""
}

// hasAny reports whether one of the listed words is there, spelt as listed.
func hasAny(args []string, words string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return inList(words, arg) })
}

// flagValue returns the value of the first of the listed flags that is there, or "".
func flagValue(args []string, flags string) string {
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); inList(flags, name) {
			if !joined && i+1 < len(args) {
				return args[i+1]
			}
			return value
		}
	}
	return ""
}

// flagValues returns the value of each use of the listed flags, in any spelling: --out-dir, --outDir, -outdir.
func flagValues(args []string, flags string) (values []string) {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			continue
		}
		name, value, isJoined := strings.Cut(arg, "=")
		switch {
		case isFlagIn(flags, name) && !isJoined && i+1 < len(args):
			values = append(values, args[i+1])
		case isFlagIn(flags, name):
			values = append(values, value)
		case len(arg) > 2 && inList(flags, arg[:2]) && (joinsShortFlags(args[0]) || strings.ContainsAny(arg[2:3], "./~")):
			values = append(values, arg[2:])
		}
	}
	return values
}

// joinsShortFlags reports whether a program takes -oNAME. Go's tools have long flags that begin with one hyphen.
func joinsShortFlags(program string) bool { return !inList("go gotestsum", program) }

func isFlagIn(flags, name string) bool {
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

// cutFlags splits off the leading flags. Those listed in valued take the next word as their value.
func cutFlags(args []string, valued string) (flags, rest []string) {
	i := 0
	for ; i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		if args[i] == "--" {
			return args[:i:i], args[i+1:]
		}
		if inList(valued, args[i]) && i+1 < len(args) {
			i++
		}
	}
	return args[:i:i], args[i:]
}

// operands returns the words that are neither flags nor their values.
func operands(args []string, valued string) (words []string) {
	for {
		if _, args = cutFlags(args, valued); len(args) == 0 {
			return words
		}
		words, args = append(words, args[0]), args[1:]
	}
}

// onlyFlags refuses the trace if a runner has a flag that is not listed, since it might change what runs.
func (t *trace) onlyFlags(program string, flags []string, known string) {
	for _, flag := range flags {
		if name, _, _ := strings.Cut(flag, "="); strings.HasPrefix(flag, "-") && !inList(known, name) {
			t.refuse("%s %s is not known", program, name)
		}
	}
}
