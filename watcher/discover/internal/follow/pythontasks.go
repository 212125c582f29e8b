package follow

// tox, nox, pre-commit and poe may install things.
// An entry that calls one is never taken whole; the commands inside it are.

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/ci"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tasks"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/environ"
)

func followTox(f *follower, c shell.Call) {
	f.trace.IsRespelt = true
	own, handed := argv.CutArguments(c.Args)
	_, config := f.ToxAt(c.Dir)
	switch {
	case list.HasAny(own, "--notest --version --help -l -a list config --showconfig"):
		return
	case config == nil || argv.Find(own, "-c --conf --root -x --override") != "" || list.HasAny(own, "exec devenv"):
		f.refuse("its settings cannot be read")
		return
	}
	var envs []string
	for _, list := range append(argv.Values(own, "-e"), c.Env.Get("TOXENV")) {
		envs = append(envs, strings.FieldsFunc(list, func(r rune) bool { return r == ',' })...)
	}
	for _, word := range argv.Values(own, "-f -m") {
		matching := config.EnvsWith(word)
		if len(matching) == 0 || slices.ContainsFunc(matching, tasks.IsPythonEnv) {
			matching = append(matching, "py")[:1]
		}
		envs = append(envs, matching...)
	}
	if envs == nil {
		envs = config.DefaultEnvs()
	}
	c.Env = c.Env.Without("TOXENV")
	for _, env := range envs {
		if strings.Contains(env, computed) {
			// CI most often works out the name for its version of Python.
			env = "py"
		}
		// A report may have a threshold of coverage.
		if !ci.IsNoCheck(env) || strings.Contains(env, "report") {
			f.followCommands(c, config.Commands(env, f.Spell(handed)))
		}
	}
}

func (f *follower) followCommands(c shell.Call, commands []tasks.Command) {
	for _, command := range commands {
		inner := shell.Call{Dir: shell.Resolve(c.Dir, command.Dir), Env: c.Env, FailsOnChange: c.FailsOnChange}
		if environ.Env(command.Env).Database() != "" {
			f.refuseFor(shell.NeedsService)
		}
		for _, variable := range command.Env {
			if name, value, _ := strings.Cut(variable, "="); shell.SaysWhatIsChecked(name, value) {
				f.assign(&inner, variable)
			}
		}
		line := command.Line
		if command.IsConditional {
			line = "if true; then " + line + "; fi"
		}
		f.shell(inner, line)
	}
}

func followNox(f *follower, c shell.Call) {
	f.trace.IsRespelt = true
	own, _ := argv.CutArguments(c.Args)
	if list.HasAny(own, "--install-only --version --help -l --list") {
		return
	}
	sessions := f.SessionsAt(c.Dir)
	if len(sessions) == 0 || argv.Find(own, "-f --noxfile -k --keywords -t --tags") != "" {
		f.refuse("its sessions cannot be worked out")
		return
	}
	names := strings.Fields(c.Env.Get("NOXSESSION"))
	isName := false
	for _, word := range own {
		flag, joined, _ := strings.Cut(word, "=")
		switch {
		case strings.HasPrefix(word, "-"):
			isName = list.Has("-s -e --session --sessions", flag)
			if isName && joined != "" {
				names = append(names, joined)
			}
		case isName:
			names = append(names, word)
		}
	}
	c.Env = c.Env.Without("NOXSESSION")
	for _, name := range names {
		if !slices.ContainsFunc(sessions, func(s tasks.Session) bool { return namesSession(name, s) }) {
			f.refuse("the session %s cannot be worked out", name)
		}
	}
	for _, session := range sessions {
		isNamed := slices.ContainsFunc(names, func(name string) bool { return namesSession(name, session) })
		if (isNamed || (len(names) == 0 && session.IsDefault)) && !ci.IsNoCheck(session.Name) {
			f.followCommands(c, session.Commands)
		}
	}
}

var sessionSuffix = lazy.Regexp(`^(?:$|\(|-(?:\d|pypy|` + computed + `))`)

// namesSession also takes a name with a version of Python or with parameters, as in tests-3.12.
func namesSession(name string, session tasks.Session) bool {
	rest, found := strings.CutPrefix(name, session.Name)
	return found && sessionSuffix().MatchString(rest)
}

func followPreCommit(f *follower, c shell.Call) {
	f.trace.IsRespelt = true
	config := f.PreCommitAt(f.Top)
	files := f.TrackedNames()
	if config == nil || argv.Find(c.Args, "-c --config") != "" {
		f.refuse("its settings cannot be read")
		return
	}
	named := argv.Operands(c.Args[2:], "--hook-stage --color --from-ref --to-ref -s -o --source --origin --files")
	skipped := strings.Split(c.Env.Get("SKIP"), ",")
	inner := shell.Call{Dir: f.Top, Env: c.Env.Without("SKIP"), FailsOnChange: true}
	unknown := map[string]bool{}
	for _, hook := range config.Hooks(argv.Value(c.Args, "--hook-stage")) {
		if slices.Contains(skipped, hook.ID) || (len(named) > 0 && named[0] != hook.ID) {
			continue
		}
		line, isKnown := config.Line(hook, files)
		if isKnown {
			f.shell(inner, line)
		} else {
			unknown[cmp.Or(hook.ID, "?")] = true
		}
	}
	if len(unknown) > 0 {
		why := shell.Cause{Text: "only pre-commit can run its hooks " + strings.Join(slices.Sorted(maps.Keys(unknown)), ", ")}
		f.leaveOut(inner.With([]string{"pre-commit", "run", "--all-files"}), why)
	}
}

func followPoe(f *follower, c shell.Call) {
	f.trace.IsRespelt = true
	config := tree.Parse(f.Project, filepath.Join(c.Dir, "pyproject.toml"), tree.FromTOML[tasks.Poe])
	if config == nil || len(c.Args) < 2 {
		f.refuseFor(shell.NotKnown)
		return
	}
	commands, isKnown := config.Commands(c.Args[1], f.Spell(c.Args[2:]))
	if !isKnown {
		f.refuse("its task %s is not followed", c.Args[1])
		return
	}
	f.followCommands(c, commands)
}
