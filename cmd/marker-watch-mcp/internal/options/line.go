package options

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"marker-watch-mcp/watcher/discover"
)

// Words says what a command makes of the words that are not flags.
type Words int

const (
	// Plain words are the command's own arguments.
	Plain Words = iota
	// MakefileThenCommand is an optional Makefile, and then a command to run.
	MakefileThenCommand
	// OnlyMakefile is at most one Makefile, whether it exists or not.
	OnlyMakefile
	// OnlyCommand is a command to run.
	OnlyCommand
)

// A Form is how one subcommand's line reads.
type Form struct {
	Takes Takes
	Words Words
}

// A Line is one command line, taken apart.
type Line struct {
	Settings
	// Subcommand is empty if none was written.
	Subcommand string
	Arguments  []string

	table []*Flag
	form  Form
	flags []string // each as --name or --name=value
}

// Split takes a command line apart before urfave/cli sees it, which would run `-- list`
// as a subcommand, stop at the first plain word and give a flag only one word.
// forms has the subcommands, and under "" the form to use without one.
func Split(argv []string, forms map[string]Form) (*Line, error) {
	l := &Line{form: forms[""]}
	l.table = l.Settings.table()
	for first := true; len(argv) > 0; {
		word := argv[0]
		rest := argv[1:]
		form, isSubcommand := forms[word]
		runsCommand := l.form.Words == MakefileThenCommand || l.form.Words == OnlyCommand
		switch {
		case word == "--" && runsCommand:
			l.Watcher.Command = rest
			rest = nil
		case word == "--":
			l.Arguments = append(l.Arguments, rest...)
			rest = nil
		case len(word) > 1 && word[0] == '-':
			var err error
			if rest, err = l.takeFlag(word, rest); err != nil {
				return l, err
			}
			argv = rest
			continue
		case first && isSubcommand && word != "":
			l.Subcommand = word
			l.form = form
		case l.form.Words == OnlyMakefile && !l.has("makefile"),
			l.form.Words == MakefileThenCommand && !l.has("makefile") && isMakefile(word):
			l.flags = append(l.flags, "--makefile="+word)
		case runsCommand:
			l.Watcher.Command = argv
			rest = nil
		default:
			l.Arguments = append(l.Arguments, word)
		}
		first = false
		argv = rest
	}
	return l, nil
}

func (l *Line) has(name string) bool {
	return slices.ContainsFunc(l.flags, func(typed string) bool { return strings.HasPrefix(typed, "--"+name+"=") })
}

func (l *Line) takeFlag(word string, rest []string) ([]string, error) {
	name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
	f := cmp.Or(findFlag(l.Flags(), name), findFlag(l.table, name))
	switch {
	case f == nil:
		l.flags = append(l.flags, word)
		return rest, nil
	case !joined && f.Takes == "":
		l.flags = append(l.flags, "--"+f.Name)
		return rest, nil
	case !joined && len(rest) == 0, !joined && rest[0] == "--":
		return nil, fmt.Errorf("--%s needs a value (%s)", f.Name, f.Takes)
	case !joined:
		value = rest[0]
		rest = rest[1:]
	}
	l.flags = append(l.flags, "--"+f.Name+"="+value)
	takesMore := !joined && (f.words == several || (f.words == beforeDashes && slices.Contains(rest, "--")))
	isValue := func(word string) bool {
		return !strings.HasPrefix(word, "-") && (f.words != several || !isNamedLikeMakefile(word))
	}
	for ; takesMore && len(rest) > 0 && isValue(rest[0]); rest = rest[1:] {
		l.flags = append(l.flags, "--"+f.Name+"="+rest[0])
	}
	return rest, nil
}

func findFlag(flags []*Flag, name string) *Flag {
	for _, f := range flags {
		if name != "" && (f.Name == name || f.Alias == name) {
			return f
		}
	}
	return nil
}

func isMakefile(word string) bool {
	info, err := os.Stat(word)
	return isNamedLikeMakefile(word) || (err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0)
}

func isNamedLikeMakefile(word string) bool {
	name := strings.ToLower(filepath.Base(word))
	return name == "makefile" || name == "gnumakefile" || strings.HasSuffix(name, ".mk")
}

// Given reports whether the command line or the environment gave a flag.
func (l *Line) Given(name string) bool { return findFlag(l.table, name).given }

// MoveTo makes a folder the line's --cwd, as if that had been typed.
func (l *Line) MoveTo(dir string) {
	f := findFlag(l.table, "cwd")
	l.Watcher.Dir = dir
	f.Typed = []string{dir}
	f.given = true
}

// Flags returns the flags that the line's subcommand takes.
func (l *Line) Flags() []*Flag { return l.FlagsOf(l.form) }

// FlagsOf returns the flags of any subcommand.
func (l *Line) FlagsOf(form Form) []*Flag {
	return slices.DeleteFunc(slices.Clone(l.table), func(f *Flag) bool { return f.takes&form.Takes == 0 })
}

// ForParser returns the subcommand and the flags, in an order that urfave/cli reads rightly.
func (l *Line) ForParser() []string {
	if l.Subcommand == "" {
		return l.flags
	}
	return append([]string{l.Subcommand}, l.flags...)
}

// Resolve fills the Settings from what the parser has noted, and from the environment.
// It carries out --start-in first, since other flags' paths are from that folder.
func (l *Line) Resolve() error {
	if f := findFlag(l.Flags(), "start-in"); f != nil {
		if err := cmp.Or(f.resolve(), enter(l.startIn)); err != nil {
			return err
		}
	}
	for _, f := range l.Flags() {
		if err := f.resolve(); err != nil {
			return err
		}
	}
	switch {
	case len(l.Watcher.Command) > 0 && (l.has("command") || l.has("args")):
		return errors.New("give the command after --, or with --command and --args, not both")
	case len(l.Watcher.Command) > 0:
	case l.program != "":
		var arguments []*string
		err := json.Unmarshal([]byte(cmp.Or(l.arguments, "[]")), &arguments)
		if err != nil || arguments == nil || slices.Contains(arguments, nil) {
			return fmt.Errorf(`--args takes a JSON array of strings, such as ["run","dev"], not %.100q`, l.arguments)
		}
		l.Watcher.Command = []string{l.program}
		for _, argument := range arguments {
			l.Watcher.Command = append(l.Watcher.Command, *argument)
		}
	case l.arguments != "":
		return errors.New("--args needs --command")
	}
	return nil
}

// enter changes to a folder that is given from the top of the checkout or, outside one, from the current folder.
func enter(dir string) error {
	if dir == "" {
		return nil
	}
	here, _ := syscall.Getwd() // without symlinks
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(discover.Checkout(here), dir)
	}
	if err := os.Chdir(dir); err != nil {
		return fmt.Errorf("--start-in: %w", err)
	}
	// Children inherit the folder: make takes PWD on trust, and the daemon must not move again.
	here, _ = os.Getwd()
	return errors.Join(os.Setenv("PWD", here), os.Unsetenv(variableOf("start-in")))
}

// ServerFlags returns the given flags that describe a server, but not its command.
func (l *Line) ServerFlags() (words []string) {
	for _, f := range l.FlagsOf(Form{Takes: Servers}) {
		for _, typed := range f.Typed {
			switch {
			case f.Name == "command" || f.Name == "args" || f.Name == "share" || f.Name == "start-in":
			case f.Takes == "" && typed == "true":
				words = append(words, "--"+f.Name)
			case f.Takes == "" || strings.HasPrefix(typed, "-"):
				words = append(words, "--"+f.Name+"="+typed)
			default:
				words = append(words, "--"+f.Name, typed)
			}
		}
	}
	return words
}
