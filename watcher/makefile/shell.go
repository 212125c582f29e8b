package makefile

import (
	"path/filepath"
	"strings"

	"github.com/mattn/go-shellwords"
)

// shellSpecials are the characters that have a shell expand a word.
const shellSpecials = "$`*?[~"

// shell gives the value of a $(shell ...), and runs nothing. In a plan it also notes the command.
func (v *variables) shell(command string) string {
	printed, unpredictable := unknown, unknown
	if v.queries != nil {
		*v.queries, unpredictable = append(*v.queries, strings.ReplaceAll(command, unknown, Computed)), Computed
	}
	if printsWindowsSuffix.MatchString(command) {
		return ""
	}
	if !strings.ContainsAny(command, unknown+Computed) {
		printed = v.sources.unmask(v.printedPath(v.sources.mask(command)))
	}
	if printed == unknown {
		return unpredictable
	}
	return printed
}

// printedPath works out the commands by which Makefiles find their own folder:
// `pwd`, `dirname PATH`, `realpath PATH` and `cd PATH && pwd`. Any other gives unknown.
func (v *variables) printedPath(command string) string {
	if strings.ContainsAny(command, shellSpecials) {
		return unknown
	}
	splitter := &shellwords.Parser{}
	words, err := splitter.Parse(command)
	if err != nil || len(words) == 0 {
		return unknown
	}
	then := ""
	if splitter.Position >= 0 {
		then = strings.Join(fields(string([]rune(command)[splitter.Position:])), " ")
	}
	program, path := strings.Join(words[:len(words)-1], " "), words[len(words)-1]
	switch {
	case program == "cd" && (then == "&& pwd" || then == "; pwd"):
		return filepath.Clean(v.sources.locate(path))
	case then != "" || strings.HasPrefix(path, "-"):
		return unknown
	case program == "" && path == "pwd":
		return v.sources.dir
	case program == "dirname":
		return dirname(path)
	case program == "realpath" || program == "readlink -f":
		if resolved := v.lookOnDisk("realpath", path); resolved != "" {
			return resolved
		}
	}
	return unknown
}

// dirname differs from filepath.Dir in not cleaning the path, as link/.. is not where link is.
func dirname(path string) string {
	dir, _ := filepath.Split(strings.TrimRight(path, "/"))
	if dir = strings.TrimRight(dir, "/"); dir != "" {
		return dir
	}
	if filepath.IsAbs(path) {
		return "/"
	}
	return "."
}
