package finding

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

const (
	// maxNesting bounds entries that call entries, and so ends a cycle.
	maxNesting = 24
	// maxSteps bounds the commands that one search follows, and maxTraceSteps those of one entry.
	maxSteps      = 200_000
	maxTraceSteps = 5000
)

// A trace is what one entry turned out to call.
type trace struct {
	*finder
	// steps holds all that it comes down to, and works those that check and can be run.
	steps []step
	works []work
	// isUsual marks an ecosystem's usual command, after which there is nothing else to try.
	isUsual bool
	// followsCI marks one of CI's commands. What it covers is CI's choice, and is neither widened nor refused.
	followsCI bool
	// standIn is a command that does the work of a runner which cannot be taken as it is.
	standIn string
	// measures is set once the entry has measured coverage.
	measures bool
	// refusal is the first cause for which the entry cannot be taken. Tracing goes on
	// after it, since a command inside the entry may still serve.
	refusal  cause
	refusals int
	// causes holds the cause of each refusal.
	causes []cause
	// unfollowed counts the loops, conditions and pipes around the command that is being followed.
	unfollowed int
	mended     bool
	// needsService is set once the entry is seen to use a browser, a container or a service.
	// No later work is recorded, since it may rely on that.
	needsService bool
	missing      string
	env          []string
	// calls counts the calls of known tools, whether they check or not.
	calls  int
	builds bool
	// verdicts counts the calls whose exit code matters: those that check, a C compiler aside.
	verdicts int
	// compiled holds the paths of the programs that the entry builds.
	compiled []string
	// inherited holds the values that the entry takes from the environment.
	inherited []string
	// programs holds those that the entry starts.
	programs []string
	// patterns holds the words that the shell would expand as globs.
	patterns map[string]bool
	// substitutions holds the command for which a word stands.
	substitutions  map[string]string
	nesting, taken int
}

func (f *finder) newTrace(e entry) *trace {
	return &trace{
		finder: f, patterns: map[string]bool{}, substitutions: map[string]string{},
		isUsual: e.name == "", followsCI: e.inCI,
	}
}

func (f *finder) trace(dir string, e entry) *trace {
	t := f.newTrace(e)
	t.shell(call{dir: dir, env: e.given, failsOnChange: e.isEnforced}, e.line)
	return t
}

func (t *trace) isSafe() bool { return t.refusals == 0 && !t.mended }

func (t *trace) refuse(format string, arguments ...any) {
	t.refuseFor(cause{text: fmt.Sprintf(format, arguments...)})
}

func (t *trace) refuseFor(why cause) {
	t.refusals++
	t.causes = append(t.causes, why)
	t.refusal = cmp.Or(t.refusal, why)
}

// causeSince returns the first cause of a refusal after so many, if there was one.
func (t *trace) causeSince(refusals int) cause {
	if t.refusals == refusals {
		return cause{}
	}
	return t.causes[refusals]
}

// leaveOut records a command that cannot be followed as a step.
func (t *trace) leaveOut(c call, why cause) {
	// What is generated and then compared is checked.
	isCompared := (c.failsOnChange || c.failsOnOutput) && c.args[0] == "go" && hasAny(c.args, "generate fmt fix")
	needsNoName := isQuiet(c.args) && !isCompared
	t.steps = append(t.steps, step{work: work{call: c}, written: c.args, cause: why, isQuiet: needsNoName})
}

func (t *trace) require(missing string) { t.missing = cmp.Or(t.missing, missing) }

func (t *trace) setEnv(variables ...string) {
	for _, variable := range variables {
		if !slices.Contains(t.env, variable) {
			t.env = append(t.env, variable)
		}
	}
}

var (
	notKnown     = cause{text: "it is not known to be safe"}
	needsService = cause{text: "it needs a browser, a container or a service"}
)

// servicePrograms drive a browser, a container or a service.
const servicePrograms = `docker docker-compose podman podman-compose kubectl kind minikube helm vagrant playwright
	cypress karma wdio nightwatch testcafe web-test-runner wtr test-storybook start-server-and-test start-test
	wait-on psql createdb pg_ctl mysql redis-server redis-cli mongod supabase firebase alembic xvfb-run knex
	sequelize dbmate goose migrate`

// run follows one command.
func (t *trace) run(c call) {
	if len(c.args) == 0 {
		return
	}
	t.followed++
	t.taken++
	if t.nesting >= maxNesting || t.taken > maxTraceSteps || t.followed > maxSteps {
		t.refuse("it calls itself, or too many commands")
		return
	}
	refusals := t.refusals
	steps := len(t.steps)
	t.starts(c)
	t.nesting++
	t.dispatch(c)
	t.nesting--
	if t.refusals > refusals && len(t.steps) == steps {
		t.leaveOut(c, t.causeSince(refusals))
	}
}

func (t *trace) dispatch(c call) {
	program := c.args[0]
	known := t.toolFor(c.args)
	switch path := resolve(c.dir, program); {
	case !disk.Contains(t.top, c.dir):
		t.refuse("it leaves the project")
	case inList(servicePrograms, filepath.Base(program)) || hasAny(c.args[1:], "migrate db:migrate ecto.create"):
		t.needsService = true
		t.refuseFor(needsService)
	case slices.Contains(t.compiled, path):
		t.runCompiled(c)
	case filepath.Base(program) == "manage.py" && t.IsProgram(path):
		t.run(c.with(append([]string{"python"}, c.args...)))
		t.mended = true
	case strings.Contains(program, "/") && (known == nil || !isInstalledPath(program)):
		t.script(c, false)
	case known == nil:
		t.refuseFor(notKnown)
	case known.follow != nil:
		known.follow(t, c)
	default:
		t.use(known, c)
	}
}

// isInstalledPath tells a tool that is named by its path from a project's own script of the same name.
func isInstalledPath(program string) bool {
	return inList("gradlew mvnw", filepath.Base(program)) || strings.HasPrefix(program, "/usr/") ||
		slices.ContainsFunc([]string{"node_modules/", "vendor/bin/", "venv/bin/"},
			func(folder string) bool { return strings.Contains(program, folder) })
}

// script follows a shell script of the project's.
func (t *trace) script(c call, givenToShell bool) {
	path := resolve(c.dir, c.args[0])
	if !disk.Contains(t.top, path) {
		t.refuse("%s is outside the project", c.args[0])
		return
	}
	text, err := t.Read(path)
	first, _, _ := strings.Cut(text, "\n")
	interpreter := strings.Fields(strings.ReplaceAll(first, "/", " "))
	isShell := strings.HasPrefix(first, "#!") && hasAny(interpreter, "sh bash dash")
	if err != nil || !givenToShell && (!isShell || !t.IsProgram(path)) {
		t.refuseFor(notKnown)
		return
	}
	if isShell && slices.ContainsFunc(interpreter, setsErrExit) {
		text = "set -e\n" + text
	}
	t.shell(c.with(c.args[1:]), text)
}

// shellBasics holds the commands that belong to no ecosystem.
func shellBasics() *ecosystem {
	return &ecosystem{name: "sh", tools: append(fileCommands(), []tool{
		{name: "echo,printf,true,:,pwd", follow: func(*trace, call) {}},
		{name: "env,cross-env,time,exec,nice,nohup", follow: followEnv},
		{name: "timeout", follow: followTimeout},
		{name: "sh,bash", follow: followShell},
		{name: "shellcheck", kind: lint},
		{name: "yamllint", kind: lint},
		{name: "actionlint", kind: lint},
		{name: "hadolint", kind: lint},
		{name: "dprint check", kind: lint},
		{name: "codespell", kind: lint, drops: "-w --write-changes", refuses: "-i --interactive",
			config:  configuration{files: ".codespellrc", flags: "--config --toml", sections: "codespell"},
			forbids: "write-changes"},
		{name: "typos", kind: lint, drops: "-w --write-changes", refuses: "--dump-config"},
	}...)}
}

func followTimeout(t *trace, c call) {
	if _, rest := cutFlags(c.args[1:], "-k -s"); len(rest) > 0 {
		t.run(c.with(rest[1:]))
	}
}

func followEnv(t *trace, c call) {
	c.args = c.args[1:]
	for len(c.args) > 0 && strings.Contains(c.args[0], "=") && c.args[0][0] != '-' {
		t.assign(&c, c.args[0])
		c.args = c.args[1:]
	}
	t.run(c)
}

// assign sets a variable, unless its name asks tests to rewrite what they expect.
func (t *trace) assign(c *call, variable string) {
	name, value, _ := strings.Cut(variable, "=")
	rewrites := hasAny(strings.Split(name, "_"), "UPDATE OVERWRITE BLESS REGENERATE RECORD FIX PWDEBUG") ||
		inList(snapshotVariables, name)
	if rewrites && isTurnedOn(value) {
		t.refuse("%s can make it rewrite files", name)
		return
	}
	c.env = append(slices.Clip(c.env), variable)
}

func isTurnedOn(value string) bool { return value != "" && !inList("0 no none false", value) }

func followShell(t *trace, c call) {
	flags, rest := cutFlags(c.args[1:], "-o")
	switch t.onlyFlags(c.args[0], flags, "-c -e -x -u -eu -ex -eux -o"); {
	case len(rest) == 0:
		t.refuse("it starts a shell")
	case slices.Contains(flags, "-c"):
		t.shell(c.with(rest[min(2, len(rest)):]), rest[0])
	default:
		t.script(c.with(rest), true)
	}
}
