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
	printed := unknown
	unpredictable := unknown
	if v.queries != nil {
		*v.queries = append(*v.queries, strings.ReplaceAll(command, unknown, Computed))
		unpredictable = Computed
	}
	if printsWindowsSuffix().MatchString(command) {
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
	program := strings.Join(words[:len(words)-1], " ")
	path := words[len(words)-1]
	switch {
	case program == "cd" && (strings.HasPrefix(then, "&& ") || strings.HasPrefix(then, "; ")):
		_, next, _ := strings.Cut(then, " ")
		return v.printedByPwd(next, filepath.Clean(v.sources.locate(path)))
	case then != "":
		return unknown
	case words[0] == "pwd":
		return v.printedByPwd(strings.Join(words, " "), v.sources.dir)
	case strings.HasPrefix(path, "-"):
		return unknown
	case program == "dirname":
		return dirname(path)
	case program == "realpath" || program == "readlink -f":
		if resolved := v.lookOnDisk("realpath", path); resolved != "" {
			return resolved
		}
	}
	return unknown
}

// printedByPwd returns what a form of pwd prints in dir. Any other command gives unknown.
func (v *variables) printedByPwd(command, dir string) string {
	switch command {
	case "pwd", "pwd -L":
		return dir
	case "pwd -P":
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && !v.offline {
			return resolved
		}
	}
	return unknown
}

// dirname differs from filepath.Dir in not cleaning the path, as link/.. is not where link is.
func dirname(path string) string {
	dir, _ := filepath.Split(strings.TrimRight(path, "/"))
	dir = strings.TrimRight(dir, "/")
	if dir != "" {
		return dir
	}
	if filepath.IsAbs(path) {
		return "/"
	}
	return "."
}
