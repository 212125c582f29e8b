package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/finding"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/environ"
)

// launchers run a package's program. They may come before the tool's name.
var launchers = [][]string{
	{"npx", "--no-install"}, {"npx", "--no"}, {"npx", "-y"}, {"npx", "--yes"}, {"npx"}, {"npm", "exec", "--"},
	{"pnpm", "exec"}, {"pnpm"}, {"yarn", "exec"}, {"yarn", "run"}, {"yarn"}, {"bunx"}, {"bun", "x"},
}

var assignment = lazy.Regexp(`^[A-Za-z_]\w*=`)

// DeriveRun returns the command that checks once what a watcher's command keeps checking, and
// variables for it. There is one only where the watcher is plainly a known tool, directly or
// through one package script; otherwise the Command is not set.
func DeriveRun(watch []string, dir string, asker environ.Env) (run Command, env []string) {
	command, launcher, env := unwrap(watch, dir, asker)
	if once := markers.WithoutWatch(command); once != nil {
		return Words(slices.Concat(launcher, once)), env
	}
	return Command{}, nil
}

// unwrap returns the one tool that a command starts, with its arguments, and the launcher and variables that it gets.
func unwrap(words []string, dir string, asker environ.Env) (command, launcher, env []string) {
	if len(words) == 3 && words[0] == "sh" && words[1] == "-c" {
		words = shell.PlainWords(words[2])
	}
	if script, isScript := finding.NewReader(dir, asker).Script(dir, words); isScript {
		words = script
		env = []string{"PATH=" + scriptPath(dir, asker)}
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

// scriptPath is the PATH that package managers give to scripts.
func scriptPath(dir string, asker environ.Env) string {
	var folders []string
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, "node_modules", ".bin"))
	}
	return strings.Join(append(folders, asker.Get("PATH")), string(filepath.ListSeparator))
}
