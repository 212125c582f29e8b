package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
)

// completion prints a script that holds all the names, since asking the program at
// each Tab would risk running the command that is being typed.
func completion(line *options.Line) error {
	switch strings.Join(line.Arguments, " ") {
	case "bash":
		fmt.Print(bashCompletion(line))
	case "zsh":
		fmt.Print("autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion(line))
	case "fish":
		script, err := appForFish(line).ToFishCompletion()
		fmt.Print(script)
		return err
	default:
		return usageError(errors.New("usage: " + program + " completion bash|zsh|fish"))
	}
	return nil
}

func bashCompletion(line *options.Line) string {
	var names []string
	var cases strings.Builder
	flagsOf := func(c command) string {
		words := "--help"
		for _, f := range line.FlagsOf(c.form) {
			words += " --" + f.Name
		}
		return words
	}
	for _, c := range commands() {
		if c.does != "" {
			names = append(names, c.name)
			fmt.Fprintf(&cases, "    %s) offered=%q ;;\n", c.name, flagsOf(c))
		}
	}
	return fmt.Sprintf(`_marker_watch_mcp() {
  local current="${COMP_WORDS[COMP_CWORD]}" offered
  COMPREPLY=()
  case " ${COMP_WORDS[*]:1:$((COMP_CWORD-1))} " in *" -- "*) return ;; esac
  case "${COMP_WORDS[1]}" in
%s    *) offered=%q ;;
  esac
  case "$current" in
    -*) ;;
    *) if [ "$COMP_CWORD" -eq 1 ]; then offered=%q; else return; fi ;;
  esac
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
}
complete -o default -F _marker_watch_mcp %s
`, cases.String(), flagsOf(commands()[0])+" --version", strings.Join(names, " "), program)
}

// appForFish has every command's flags, where the app that parses a line has only those of its command.
func appForFish(line *options.Line) *cli.App {
	flagsOf := func(c command) (flags []cli.Flag) {
		for _, f := range line.FlagsOf(c.form) {
			if f.Takes == "" {
				flags = append(flags, &cli.BoolFlag{Name: f.Name, Usage: f.Help})
			} else {
				flags = append(flags, &cli.StringFlag{Name: f.Name, Usage: f.Help, TakesFile: f.TakesPath()})
			}
		}
		return flags
	}
	app := &cli.App{Name: program, Flags: flagsOf(commands()[0])}
	for _, c := range commands() {
		sub := &cli.Command{Name: c.name, Usage: c.does, Hidden: c.does == "", Flags: flagsOf(c)}
		app.Commands = append(app.Commands, sub)
	}
	return app
}
