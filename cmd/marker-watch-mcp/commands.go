package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
)

type command struct {
	name, words string
	// does is empty for a command that only this program runs.
	does         string
	form         options.Form
	hasArguments bool
	run          func(*options.Line) error
}

func commands() []command {
	form := func(takes options.Takes, words options.Words) options.Form {
		return options.Form{Takes: takes, Words: words}
	}
	server := form(options.Servers, options.MakefileThenCommand)
	return []command{
		{name: "serve", words: "[MAKEFILE] [flags] [-- COMMAND]", does: "Serve MCP on stdio (the default)",
			form: server, run: serve},
		{name: "check", words: "[flags] [PATH...]",
			does: "Say whether the files pass. Exits 0 passed, 1 failed, 2 no checks, 3 no verdict",
			form: form(options.Clients|options.Check, options.Plain), hasArguments: true, run: check},
		{name: "checks", words: "[flags]", does: "List the project's checks, and where each came from",
			form: form(options.Servers|options.Checks, options.MakefileThenCommand), run: showChecks},
		{name: "watch", words: "[flags] -- COMMAND", does: "Run the shared watcher in this terminal",
			form: server, run: watch},
		{name: "status", words: "[flags]", does: "Show the daemons and their checks",
			form: form(options.Clients|options.Status, options.Plain), run: status},
		{name: "tail", words: "[-f] [flags]", does: "Print their latest output",
			form: form(options.Clients|options.Tail, options.Plain), run: tail},
		{name: "stop", words: "[flags]", does: "End them", form: form(options.Clients, options.Plain), run: stop},
		{name: "init", words: "--client CLIENT [flags] [-- COMMAND]", does: "Add the server to a client's project file",
			form: form(options.Servers|options.Init, options.MakefileThenCommand), run: initClient},
		{name: "doctor", words: "[flags] [-- COMMAND]",
			does: "Show what would be checked, or which builds are found in a watcher's output",
			form: form(options.Servers|options.Doctor, options.MakefileThenCommand), run: doctor},
		{name: "mark", words: "-- COMMAND", does: "Run a command once between markers, with its exit code",
			form: form(0, options.OnlyCommand), run: mark},
		{name: "preview", words: "[MAKEFILE] [flags]", does: "Show a Makefile's targets by category",
			form: form(options.Servers|options.Preview, options.OnlyMakefile), run: preview},
		{name: "list", words: "[MAKEFILE] [flags]", does: "Print the names of the targets on offer",
			form: form(options.Servers, options.OnlyMakefile), run: listTargets},
		{name: "completion", words: "bash|zsh|fish",
			does: "Print a shell completion script", hasArguments: true, run: completion},
		{name: detachCommand, form: server, run: detach},
		{name: daemonCommand, form: server, run: runDaemon},
	}
}

const examples = `   marker-watch-mcp check                          do the files pass now?
   marker-watch-mcp init --client claude           let an agent ask that
   marker-watch-mcp checks --save                  keep the checks that were found, to edit them
   marker-watch-mcp --run 'make test'              serve one command as the check
   marker-watch-mcp -- npx tsc --watch             serve one watcher
   marker-watch-mcp ./Makefile                     serve a Makefile's targets`

const commandsTemplate = `
COMMANDS:{{range .VisibleCommands}}
   {{.Name}}{{"\t"}}{{.Usage}}{{end}}
`

func mainHelp(words, flags string) string {
	return program + ": tells coding agents whether the files on disk pass the project's checks\n\n" +
		"USAGE:\n   " + program + " [COMMAND] " + words + "\n\nEXAMPLES:\n" + examples + "\n" + commandsTemplate + flags +
		"\nEach flag also reads " + options.VariablePrefix + "<FLAG>. " +
		"--help after a command shows its flags; --version shows the version.\n"
}

func run(argv []string) error {
	all := commands()
	forms := map[string]options.Form{"": all[0].form}
	for _, c := range all {
		forms[c.name] = c.form
	}
	if len(argv) > 0 && argv[0] == "help" {
		argv = append(argv[1:len(argv):len(argv)], "--help")
	}
	line, err := options.Split(argv, forms)
	if err != nil {
		return usageError(err)
	}
	cli.VersionPrinter = func(*cli.Context) { fmt.Println(program, version) }
	flagHelp := options.Help(line.Flags())
	app := &cli.App{
		Name: program, Version: version, HideHelpCommand: true, CustomAppHelpTemplate: mainHelp(all[0].words, flagHelp),
		OnUsageError: explainUsage, ExitErrHandler: func(*cli.Context, error) {},
		Action: all[0].action(line),
	}
	var flags []cli.Flag
	for _, f := range line.Flags() {
		flags = append(flags, f)
	}
	for _, c := range all {
		sub := &cli.Command{
			Name: c.name, Usage: c.does, Hidden: c.does == "", HideHelpCommand: true,
			OnUsageError: explainUsage, Action: c.action(line),
			CustomHelpTemplate: fmt.Sprintf("%s %s %s\n\n%s.\n%s", program, c.name, c.words, c.does, flagHelp),
		}
		app.Commands = append(app.Commands, sub)
		if c.name == line.Subcommand {
			sub.Flags = flags
		}
	}
	if line.Subcommand == "" {
		app.Flags = flags
	}
	return app.Run(append([]string{program}, line.ForParser()...))
}

func (c command) action(line *options.Line) cli.ActionFunc {
	return func(*cli.Context) error {
		if err := line.Resolve(); err != nil {
			return usageError(err)
		}
		if len(line.Arguments) > 0 && !c.hasArguments {
			return usageError(fmt.Errorf("unexpected %q; usage: %s %s %s", line.Arguments[0], program, c.name, c.words))
		}
		if strings.HasSuffix(c.words, " COMMAND") && len(line.Watcher.Command) == 0 {
			return usageError(fmt.Errorf("no command; usage: %s %s %s", program, c.name, c.words))
		}
		logs.start(line.LogLevel)
		return c.run(line)
	}
}

func explainUsage(_ *cli.Context, err error, _ bool) error {
	message := strings.Replace(err.Error(), "flag provided but not defined: -", "unknown flag --", 1)
	return usageError(errors.New(message + "; see --help"))
}
