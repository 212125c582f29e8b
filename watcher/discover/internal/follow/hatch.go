package follow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tasks"
)

// hatchScripts are those that hatch's own environments have unless the project replaces them.
var hatchScripts = map[string]map[string]any{
	"hatch-test": {"run": "pytest{env:HATCH_TEST_ARGS:} {args}"},
	"hatch-static-analysis": {
		"lint-check": "ruff check {args:.}", "format-check": "ruff format --check --diff {args:.}",
	},
}

// followHatch takes the commands that hatch would run, since hatch itself installs their environment.
func followHatch(f *follower, c shell.Call) {
	f.trace.IsRespelt = true
	flags, words := argv.CutFlags(c.Args[1:], "-e --env")
	f.onlyFlags("hatch", flags, "-e --env -v -q --no-color")
	name := cmp.Or(argv.Value(flags, "-e --env"), c.Env.Get("HATCH_ENV"), "default")
	c.Env = c.Env.Without("HATCH_ENV")
	switch {
	case len(words) > 1 && words[0] == "run":
		f.hatchRun(c, name, words[1:])
	case len(words) > 0 && words[0] == "test":
		f.hatchTest(c, words[1:])
	case len(words) > 0 && words[0] == "fmt" && slices.Contains(words, "--check"):
		f.hatchFormat(c, words[1:])
	default:
		f.refuseFor(shell.NotKnown)
	}
}

func (f *follower) hatchEnv(dir, name string) tasks.HatchEnv {
	env := f.HatchAt(dir).Env(name)
	own := env.Scripts
	env.Scripts = map[string]any{}
	maps.Copy(env.Scripts, hatchScripts[name])
	maps.Copy(env.Scripts, own)
	return env
}

func (f *follower) hatchRun(c shell.Call, name string, words []string) {
	// A word such as +py=3.12 picks entries of a matrix.
	for len(words) > 1 && list.HasPrefixOf("+ -", words[0]) {
		words = words[1:]
	}
	script := words[0]
	if before, after, namesEnv := strings.Cut(script, ":"); namesEnv {
		name = cmp.Or(before, "default")
		script = after
	}
	env := f.hatchEnv(c.Dir, name)
	commands, isScript := env.Commands(script, f.Spell(words[1:]))
	if !isScript {
		commands = []tasks.Command{env.Command(shell.Quote(script) + f.Spell(words[1:]))}
	}
	for i, command := range commands {
		// A line may begin with the name of another script.
		if first, _, _ := strings.Cut(command.Line, " "); first != script && env.Scripts[first] != nil {
			commands[i].Line = "hatch run " + shell.Quote(name+":"+first) + strings.TrimPrefix(command.Line, first)
		}
	}
	f.followCommands(c, commands)
}

// hatchTest takes the tests without their coverage. A threshold of that is named.
func (f *follower) hatchTest(c shell.Call, words []string) {
	const valued = "-py --python -i --include -x --exclude --retries --retry-delay --cover-xml-output"
	const switches = "-a --all -r --randomize -p --parallel -c --cover --cover-quiet --cover-xml"
	var handed []string
	for i := 0; i < len(words); i++ {
		name, _, isJoined := strings.Cut(words[i], "=")
		switch {
		case list.Has(valued, name) && !isJoined:
			i++
		case !list.Has(valued+" "+switches+" --", name):
			handed = append(handed, words[i])
		}
	}
	if handed == nil {
		handed = f.hatchEnv(c.Dir, "hatch-test").DefaultArgs
	}
	if handed == nil {
		handed = []string{"tests"}
	}
	f.hatchRun(c, "hatch-test", append([]string{"run"}, handed...))
	if list.HasAny(words, "-c --cover") {
		f.run(c.With([]string{"coverage", "report"}))
	}
}

func (f *follower) hatchFormat(c shell.Call, words []string) {
	const name = "hatch-static-analysis"
	f.onlyFlags("hatch fmt", words, "--check -l --linter -f --formatter")
	own := f.HatchAt(c.Dir).Env(name)
	for _, part := range []struct{ script, leftOutBy string }{
		{"lint-check", "-f --formatter"}, {"format-check", "-l --linter"},
	} {
		switch {
		case list.HasAny(words, part.leftOutBy):
		case own.ConfigPath == "" && own.Scripts[part.script] == nil:
			f.leaveOut(c, shell.Cause{
				Text:   "ruff lacks the rules that hatch gives it",
				Remedy: "set config-path for hatch-static-analysis, and run `hatch fmt --sync`",
			})
		default:
			f.hatchRun(c, name, append([]string{part.script}, argv.Operands(words, "")...))
		}
	}
}
