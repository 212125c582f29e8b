package discover

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"marker-watch-mcp/markers"
)

// launchers run a package's program. They may come before the tool's name.
var launchers = [][]string{
	{"npx", "--no-install"}, {"npx", "--no"}, {"npx", "-y"}, {"npx", "--yes"}, {"npx"}, {"npm", "exec", "--"},
	{"pnpm", "exec"}, {"pnpm"}, {"yarn", "exec"}, {"yarn", "run"}, {"yarn"}, {"bunx"}, {"bun", "x"},
}

var assignment = lazyPattern(`^[A-Za-z_]\w*=`)

// DeriveRun returns the command that checks once what a watcher's command keeps checking, and
// variables for it. There is one only where the watcher is plainly a known tool, directly or
// through one package script; otherwise the Command is not set.
func DeriveRun(watch []string, dir string) (run Command, env []string) {
	command, launcher, env := unwrap(watch, dir)
	if once := markers.WithoutWatch(command); once != nil {
		return Words(slices.Concat(launcher, once)), env
	}
	return Command{}, nil
}

// unwrap returns the one tool that a command starts, with its arguments, and the launcher and variables that it gets.
func unwrap(words []string, dir string) (command, launcher, env []string) {
	if len(words) == 3 && words[0] == "sh" && words[1] == "-c" {
		words = plainWords(words[2])
	}
	if script := scriptOf(words, dir); script != nil {
		words, env = script, []string{"PATH=" + scriptPath(dir)}
	}
	for ; len(words) > 0; words = words[1:] {
		if assignment().MatchString(words[0]) {
			env = append(env, words[0])
		} else if !slices.Contains([]string{"env", "cross-env", "exec"}, words[0]) {
			break
		}
	}
	for _, launcher := range launchers {
		if len(words) > len(launcher) && slices.Equal(words[:len(launcher)], launcher) {
			return words[len(launcher):], launcher, env
		}
	}
	return words, nil, env
}

// plainWords splits a shell line that is one command with nothing to expand, or returns nil.
func plainWords(line string) []string {
	parser := shellwords.NewParser()
	words, err := parser.Parse(line)
	if err != nil || parser.Position >= 0 || strings.ContainsAny(line, "$`\n~#") || hasBareGlob(line) {
		return nil
	}
	return words
}

var quoted = lazyPattern(`"[^"]*"|'[^']*'`)

func hasBareGlob(line string) bool {
	return strings.ContainsAny(quoted().ReplaceAllString(line, ""), "*?[{")
}

// scriptOf returns the words of the package script that a command runs, with its further
// arguments. They are empty, not nil, for a script that is not plain.
func scriptOf(command []string, dir string) (words []string) {
	if len(command) < 2 || !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, filepath.Base(command[0])) {
		return nil
	}
	isSilent := func(word string) bool { return word == "-s" || word == "--silent" }
	rest := slices.DeleteFunc(slices.Clone(command[1:]), isSilent)
	isNPM := filepath.Base(command[0]) == "npm"
	if len(rest) > 1 && (rest[0] == "run" || rest[0] == "run-script") {
		rest = rest[1:]
	} else if len(rest) == 0 || filepath.Base(command[0]) == "bun" || isNPM && rest[0] != "test" && rest[0] != "start" {
		return nil
	}
	var manifest struct{ Scripts map[string]string }
	text, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	_ = json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &manifest) // a broken one has no scripts
	name, arguments := rest[0], rest[1:]
	body, found := manifest.Scripts[name]
	if !found {
		return nil
	}
	dashes := len(arguments) > 0 && arguments[0] == "--"
	if dashes {
		arguments = arguments[1:]
	}
	// What runs before the script may be part of the check, and npm keeps flags before -- for itself.
	npmKeepsFlags := isNPM && !dashes && len(arguments) > 0
	if words = plainWords(body); words == nil || manifest.Scripts["pre"+name] != "" || npmKeepsFlags {
		return []string{}
	}
	return slices.Concat(words, arguments)
}

// scriptPath is the PATH that package managers give to scripts.
func scriptPath(dir string) string {
	var folders []string
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, "node_modules", ".bin"))
	}
	return strings.Join(append(folders, os.Getenv("PATH")), string(filepath.ListSeparator))
}
