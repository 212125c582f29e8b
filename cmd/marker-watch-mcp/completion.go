package main

import (
	"errors"
	"fmt"
	"strings"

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
		fmt.Print(fishCompletion(line))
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

func fishCompletion(line *options.Line) string {
	var script strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	for i, c := range commands() {
		if c.does == "" {
			continue
		}
		fmt.Fprintf(&script, "complete -c %s -n __fish_use_subcommand -a %s -d '%s'\n", program, c.name, quote(c.does))
		when := "__fish_seen_subcommand_from " + c.name
		if i == 0 {
			when += "; or __fish_use_subcommand"
		}
		for _, f := range line.FlagsOf(c.form) {
			fmt.Fprintf(&script, "complete -c %s -n '%s' -l %s -d '%s'\n", program, when, f.Name, quote(f.Help))
		}
	}
	return script.String()
}
