package options

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"marker-watch-mcp/mcpapi/share"
)

const (
	// VariablePrefix and a flag's name make its environment variable.
	VariablePrefix = "MARKER_WATCH_MCP_"
	// TokenVariable has no flag, since other users can read a command line.
	TokenVariable = share.TokenVariable
)

// A Flag is one row of the table. It is also a cli.Flag.
type Flag struct {
	Name, Alias string
	// Takes names the value in the help. It is empty for a flag that needs none.
	Takes         string
	Help, Default string
	Value         flag.Value
	Sharing       Sharing
	// Typed are the values on the command line or else in the environment, as they were written.
	Typed []string

	section string
	// isCommon puts the flag among the few that the help shows first.
	isCommon    bool
	takes       Takes
	words       words
	oldVariable string
	mayBeEmpty  bool
	given       bool
}

// words says when a flag takes all the words that follow it.
type words int

const (
	one words = iota
	several
	beforeDashes // only if a -- shows where the command begins
)

// Names leaves out the alias, which Split has replaced.
func (f *Flag) Names() []string { return []string{f.Name} }

// TakesPath reports whether the value names a file or a folder.
func (f *Flag) TakesPath() bool { return f.Takes == "FILE" || f.Takes == "DIR" }

// IsSet reports whether the command line or the environment gave a value.
func (f *Flag) IsSet() bool { return f.given }

// String is the flag's line in the help.
func (f *Flag) String() string {
	help := f.Help
	if !slices.Contains([]string{"", "false", "0s", "0"}, f.Default) {
		help += " (" + f.Default + ")"
	}
	if len(f.Alias) == 1 {
		help += "; also -" + f.Alias
	} else if f.Alias != "" && f.Sharing != Private {
		help += "; also --" + f.Alias
	}
	return fmt.Sprintf("--%s %s\t%s", f.Name, f.Takes, help)
}

// Apply only notes what is typed. Resolve reads it, so that all errors have one form.
func (f *Flag) Apply(set *flag.FlagSet) error {
	note := func(text string) error {
		f.Typed = append(f.Typed, text)
		return nil
	}
	if f.Takes == "" {
		set.BoolFunc(f.Name, f.Help, note)
	} else {
		set.Func(f.Name, f.Help, note)
	}
	return nil
}

func variableOf(name string) string {
	return VariablePrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func (f *Flag) resolve() error {
	source := "--" + f.Name
	variables := []string{variableOf(f.Name), f.oldVariable}
	// A command's own aliases are other flags' names: --timeout is also a run's limit.
	if f.Alias != "" && f.Sharing != Private {
		variables = slices.Insert(variables, 1, variableOf(f.Alias))
	}
	for _, variable := range variables {
		if text, set := os.LookupEnv(variable); len(f.Typed) == 0 && set && (text != "" || f.mayBeEmpty) {
			source = variable
			f.Typed = []string{text}
		}
	}
	for _, text := range f.Typed {
		if err := f.Value.Set(text); err != nil {
			return fmt.Errorf("%s %w, not %.100q", source, err, text)
		}
		f.given = true
	}
	return nil
}
