package shims

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// A Command is what a session is to start.
type Command struct {
	Dir  string
	Argv []string
	Env  environ.Env
	// Programs holds the names of programs that it may start.
	Programs []string
}

// Install makes the shims in a session's folder, and returns the arguments to start. A tool that is not installed
// gets no shim, so a script that asks for it gets the true answer.
func Install(folder string, command Command) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	bin := filepath.Join(folder, wire.ShimFolder)
	err = os.Mkdir(bin, 0o700)
	if err != nil {
		return nil, err
	}
	names := []string{launcher}
	for name, shimmed := range tools {
		if command.needs(name, shimmed) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		err = os.Symlink(self, filepath.Join(bin, name))
		if err != nil {
			return nil, err
		}
	}
	// The links lead nowhere if our program was removed. A search of PATH passes over them.
	launch := executableOrNone(bin, filepath.Join(bin, launcher))
	if launch == "" {
		return command.Argv, nil
	}
	return command.through(launch), nil
}

func (c Command) needs(name string, shimmed tool) bool {
	hasSign := func(sign string) bool {
		_, err := os.Lstat(filepath.Join(c.Dir, sign))
		return err == nil
	}
	// A runner that is started at once has lost no variable, and its shim would only cost a start of our program.
	if shimmed.isRunner && c.startsOnly(name) {
		return false
	}
	isNamed := slices.Contains(c.Programs, name)
	isLikely := len(shimmed.signs) == 0 || isNamed || slices.ContainsFunc(shimmed.signs, hasSign)
	return isLikely && findProgram(name, c.Dir, c.Env) != ""
}

// startsOnly reports whether the command is one call of a program, with no variable set for it.
func (c Command) startsOnly(program string) bool {
	line, isLine := c.shellLine()
	if !isLine {
		return len(c.Argv) > 0 && c.Argv[0] == program
	}
	return strings.HasPrefix(line+" ", program+" ") && !strings.ContainsAny(line, ";&|\n(`")
}

func (c Command) shellLine() (string, bool) {
	if len(c.Argv) < 3 || c.Argv[1] != "-c" {
		return "", false
	}
	return c.Argv[2], slices.Contains([]string{"sh", "bash"}, filepath.Base(c.Argv[0]))
}

// through puts the launcher before the tools that would not be looked for on the new PATH: the command's own
// program, and those that a line for the shell names by their path, such as ./gradlew.
func (c Command) through(launch string) []string {
	if len(c.Argv) == 0 {
		return nil
	}
	if isSteered(c.Argv[0]) && findProgram(c.Argv[0], c.Dir, c.Env) != "" {
		return append([]string{launch}, c.Argv...)
	}
	line, isLine := c.shellLine()
	if !isLine {
		return c.Argv
	}
	argv := slices.Clone(c.Argv)
	argv[2] = lineThrough(line, launch)
	return argv
}

func isSteered(program string) bool { return tools[filepath.Base(program)].steer != nil }

func lineThrough(line, launch string) string {
	quoted, err := syntax.Quote(launch, syntax.LangPOSIX)
	if err != nil {
		return line
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line
	}
	var offsets []uint
	for node := range syntax.Preorder(file) {
		command, isCommand := node.(*syntax.CallExpr)
		if !isCommand || len(command.Args) == 0 {
			continue
		}
		program := command.Args[0].Lit()
		mayLoseVariable := len(command.Assigns) > 0 && tools[filepath.Base(program)].restore != nil
		if strings.Contains(program, "/") && (isSteered(program) || mayLoseVariable) {
			offsets = append(offsets, command.Args[0].Pos().Offset())
		}
	}
	slices.Sort(offsets)
	for _, offset := range slices.Backward(offsets) {
		line = line[:offset] + quoted + " " + line[offset:]
	}
	return line
}
