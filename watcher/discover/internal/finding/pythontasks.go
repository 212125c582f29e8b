package finding

// tox, nox and pre-commit install things. An entry that calls one is never taken whole; the commands inside it are.

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/ci"
	"marker-watch-mcp/watcher/discover/internal/tasks"
	"marker-watch-mcp/watcher/environ"
)

const preCommitFile = ".pre-commit-config.yaml"

func toxRunner() *ecosystem {
	return &ecosystem{
		name: "tox", manifests: toxFiles, runsTasks: true, entries: toxEntries,
		tools: []tool{{name: "tox", follow: followTox}},
	}
}

func noxRunner() *ecosystem {
	return &ecosystem{
		name: "nox", manifests: []string{"noxfile.py"}, runsTasks: true, entries: noxEntries,
		tools: []tool{{name: "nox", follow: followNox}},
	}
}

func preCommitRunner() *ecosystem {
	return &ecosystem{
		name: "pre-commit", manifests: []string{preCommitFile}, runsTasks: true, entries: preCommitEntries,
		tools: []tool{{name: "pre-commit run,prek run", follow: followPreCommit}},
	}
}

var toxFiles = []string{"tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"}

// toxAt returns the first of tox's files that has settings for it.
func (f *finder) toxAt(dir string) (name string, config tasks.Tox) {
	for _, name := range toxFiles {
		text := f.text(dir, name)
		switch {
		case filepath.Ext(name) != ".toml" && strings.Contains(text, "[testenv"):
			return name, remember(f, dir, func() tasks.Tox { return tasks.ParseToxINI(text) })
		case name == "tox.toml" || strings.Contains(text, "[tool.tox"):
			return name, remember(f, dir, func() tasks.Tox { return tasks.ParseToxTOML(text) })
		}
	}
	return "", nil
}

func toxEntries(f *finder, dir string) (entries []entry) {
	source, config := f.toxAt(dir)
	if config == nil {
		return nil
	}
	for _, env := range config.DefaultEnvs() {
		name := env
		if tasks.IsPythonEnv(env) {
			name = "test"
		}
		entries = append(entries, entry{name: name, line: "tox -e " + Quote(env), source: source + ": " + env})
	}
	return entries
}

// cutArguments splits a runner's own words from those after --, which it hands on.
func cutArguments(args []string) (own, handed []string) {
	if at := slices.Index(args, "--"); at >= 0 {
		return args[:at], args[at+1:]
	}
	return args, nil
}

func followTox(t *trace, c call) {
	t.mended = true
	own, handed := cutArguments(c.args)
	_, config := t.toxAt(c.dir)
	switch {
	case hasAny(own, "--notest --version --help -l -a list config --showconfig"):
		return
	case config == nil || findFlag(own, "-c --conf --root -x --override") != "" || hasAny(own, "exec devenv"):
		t.refuse("its settings cannot be read")
		return
	}
	var envs []string
	for _, list := range append(flagValues(own, "-e"), c.env.Get("TOXENV")) {
		envs = append(envs, strings.FieldsFunc(list, func(r rune) bool { return r == ',' })...)
	}
	for _, word := range flagValues(own, "-f -m") {
		matching := config.EnvsWith(word)
		if len(matching) == 0 || slices.ContainsFunc(matching, tasks.IsPythonEnv) {
			matching = append(matching, "py")[:1]
		}
		envs = append(envs, matching...)
	}
	if envs == nil {
		envs = config.DefaultEnvs()
	}
	c.env = c.env.Without("TOXENV")
	for _, env := range envs {
		if strings.Contains(env, computed) {
			// CI most often works out the name for its version of Python.
			env = "py"
		}
		if !ci.IsNoCheck(env) {
			t.followCommands(c, config.Commands(env, t.spell(handed)))
		}
	}
}

func (t *trace) followCommands(c call, commands []tasks.Command) {
	for _, command := range commands {
		inner := call{dir: resolve(c.dir, command.Dir), env: c.env, failsOnChange: c.failsOnChange}
		t.needsService = t.needsService || environ.Env(command.Env).Database() != ""
		for _, variable := range command.Env {
			if name, value, _ := strings.Cut(variable, "="); saysWhatIsChecked(name, value) {
				t.assign(&inner, variable)
			}
		}
		line := command.Line
		if command.IsConditional {
			line = "if true; then " + line + "; fi"
		}
		t.shell(inner, line)
	}
}

func (f *finder) sessionsAt(dir string) []tasks.Session {
	return remember(f, dir, func() []tasks.Session { return tasks.ParseNoxfile(f.text(dir, "noxfile.py")) })
}

func noxEntries(f *finder, dir string) (entries []entry) {
	for _, session := range f.sessionsAt(dir) {
		if name := session.Name; session.IsDefault {
			entries = append(entries, entry{name: name, line: "nox -s " + Quote(name), source: "noxfile.py: " + name})
		}
	}
	return entries
}

func followNox(t *trace, c call) {
	t.mended = true
	own, _ := cutArguments(c.args)
	if hasAny(own, "--install-only --version --help -l --list") {
		return
	}
	sessions := t.sessionsAt(c.dir)
	if len(sessions) == 0 || findFlag(own, "-f --noxfile -k --keywords -t --tags") != "" {
		t.refuse("its sessions cannot be worked out")
		return
	}
	names := strings.Fields(c.env.Get("NOXSESSION"))
	isName := false
	for _, word := range own {
		flag, joined, _ := strings.Cut(word, "=")
		switch {
		case strings.HasPrefix(word, "-"):
			isName = inList("-s -e --session --sessions", flag)
			if isName && joined != "" {
				names = append(names, joined)
			}
		case isName:
			names = append(names, word)
		}
	}
	c.env = c.env.Without("NOXSESSION")
	for _, name := range names {
		if !slices.ContainsFunc(sessions, func(s tasks.Session) bool { return namesSession(name, s) }) {
			t.refuse("the session %s cannot be worked out", name)
		}
	}
	for _, session := range sessions {
		isNamed := slices.ContainsFunc(names, func(name string) bool { return namesSession(name, session) })
		if (isNamed || (len(names) == 0 && session.IsDefault)) && !ci.IsNoCheck(session.Name) {
			t.followCommands(c, session.Commands)
		}
	}
}

var sessionSuffix = lazyPattern(`^(?:$|\(|-(?:\d|pypy|` + computed + `))`)

// namesSession also takes a name with a version of Python or with parameters, as in tests-3.12.
func namesSession(name string, session tasks.Session) bool {
	rest, found := strings.CutPrefix(name, session.Name)
	return found && sessionSuffix().MatchString(rest)
}

func (f *finder) preCommitAt(dir string) *tasks.PreCommit {
	return parse(f, filepath.Join(dir, preCommitFile), fromYAML[tasks.PreCommit])
}

// preCommitEntries offers the hooks only where CI says nothing, since at a commit they see only changed files.
func preCommitEntries(f *finder, dir string) []entry {
	if f.ci.checksCode || dir != f.top {
		return nil
	}
	return []entry{{name: "lint", line: "pre-commit run --all-files", source: preCommitFile}}
}

// hostedHooks returns the job of the service that runs pre-commit for each pull request, if the project uses it.
func (f *finder) hostedHooks() []ci.Job {
	config := f.preCommitAt(f.top)
	if config == nil || config.CI == nil {
		return nil
	}
	before, _, _ := strings.Cut("\n"+f.text(f.top, preCommitFile), "\nci:")
	return []ci.Job{{Steps: []ci.Step{{
		Place:  ci.Place{File: filepath.Join(f.top, preCommitFile), Line: 1 + strings.Count(before, "\n")},
		Script: "pre-commit run --all-files", Dir: f.top, Env: []string{"SKIP=" + strings.Join(config.CI.Skip, ",")},
	}}}}
}

func followPreCommit(t *trace, c call) {
	t.mended = true
	config := t.preCommitAt(t.top)
	files := t.trackedNames()
	if config == nil || findFlag(c.args, "-c --config") != "" {
		t.refuse("its settings cannot be read")
		return
	}
	named := operands(c.args[2:], "--hook-stage --color --from-ref --to-ref -s -o --source --origin --files")
	skipped := strings.Split(c.env.Get("SKIP"), ",")
	inner := call{dir: t.top, env: c.env.Without("SKIP"), failsOnChange: true}
	unknown := map[string]bool{}
	for _, hook := range config.Hooks(flagValue(c.args, "--hook-stage")) {
		if slices.Contains(skipped, hook.ID) || (len(named) > 0 && named[0] != hook.ID) {
			continue
		}
		line, isKnown := config.Line(hook, files)
		if isKnown {
			t.shell(inner, line)
		} else {
			unknown[cmp.Or(hook.ID, "?")] = true
		}
	}
	if len(unknown) > 0 {
		why := cause{text: "only pre-commit can run its hooks " + strings.Join(slices.Sorted(maps.Keys(unknown)), ", ")}
		t.refuseFor(why)
		t.leaveOut(inner.with([]string{"pre-commit", "run", "--all-files"}), why)
	}
}

// followFetchedTool takes the installed tool in place of the one that uvx or pipx would download.
func followFetchedTool(t *trace, c call) {
	t.mended = true
	words := c.args[1:]
	if c.args[0] != "uvx" {
		words = c.args[slices.Index(c.args, "run")+1:]
	}
	_, rest := cutFlags(words, "--with --from --python -p --spec")
	if len(rest) > 0 {
		name, _, _ := strings.Cut(strings.Replace(rest[0], "==", "@", 1), "@")
		t.run(c.with(append([]string{name}, rest[1:]...)))
	}
}
