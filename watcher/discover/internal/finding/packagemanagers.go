package finding

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// nodeRunners are the programs that run a package's scripts and tools.
func nodeRunners() []tool {
	return []tool{
		{name: "npm,pnpm,yarn,bun", follow: followPackageManager},
		{name: "npx,bunx", follow: followNpx},
		{name: "node,tsx,ts-node", follow: followNode},
		{name: "run-s,run-p,npm-run-all,npm-run-all2", follow: followRunAll},
		{name: "concurrently", follow: followConcurrently},
		{name: "c8,nyc", follow: followCoverage},
		{name: "dotenv", follow: followDotenv},
		{name: "turbo", follow: followTurbo},
		{name: "nx", follow: followNx},
		{name: "lerna run", follow: followLerna},
	}
}

// packageManager goes by the nearest packageManager field, and then by the lock file.
func (f *finder) packageManager(dir string) string {
	return remember(f, "manager of "+dir, func() string { return f.findPackageManager(dir) })
}

func (f *finder) findPackageManager(dir string) string {
	lockFiles := [][2]string{
		{"pnpm-lock.yaml", "pnpm"}, {"pnpm-workspace.yaml", "pnpm"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"},
		{"yarn.lock", "yarn"}, {"package-lock.json", "npm"},
	}
	for at := range f.upwards(dir) {
		if name, _, _ := strings.Cut(f.packageAt(at).PackageManager, "@"); inList("npm pnpm yarn bun", name) {
			return name
		}
		for _, lock := range lockFiles {
			if f.Exists(at, lock[0]) {
				return lock[1]
			}
		}
	}
	return "npm"
}

func (f *finder) usesPlugAndPlay(dir string) bool { return f.nearest(dir, ".pnp.cjs", ".pnp.js") != "" }

func locateNodeTool(f *finder, c call) location {
	program, manager := c.args[0], f.packageManager(c.dir)
	if inList("node bun", program) {
		return location{command: program, missing: f.notOnPath(program)}
	}
	found := location{command: "npx --no-install " + program}
	switch {
	case manager == "pnpm":
		found.command = "pnpm exec " + program
	case manager == "bun":
		found.command = "bunx --no-install " + program
	case manager == "yarn" && f.usesPlugAndPlay(c.dir):
		return location{command: "yarn exec " + program}
	}
	switch {
	case f.nearest(c.dir, "node_modules/.bin/"+program) != "":
	case c.via == "npx" || !f.OnPath(program):
		// A script also finds a global tool; npx and its like would download one instead.
		found.missing = program + " is not installed: run `" + manager + " install`"
	case !f.packageAt(c.dir).hasDependencies():
		found.command = program
	}
	return found
}

// useManager notes what a package manager needs, and keeps it from installing anything, itself included.
func (t *trace) useManager(c call) {
	manager := map[string]string{"npx": "npm", "bunx": "bun"}[c.args[0]]
	if manager == "" {
		manager = c.args[0]
	}
	t.require(t.notOnPath(c.args[0]))
	if manager == "pnpm" || manager == "yarn" {
		t.setEnv("COREPACK_ENABLE_NETWORK=0", "COREPACK_ENABLE_AUTO_PIN=0")
	}
	if manager == "pnpm" {
		// The prefix depends on pnpm's version. pnpm empties the last one for its scripts unless it is in capitals.
		t.setEnv("pnpm_config_verify_deps_before_run=false", "npm_config_verify_deps_before_run=false",
			"NPM_CONFIG_MANAGE_PACKAGE_MANAGER_VERSIONS=false")
	}
}

const (
	managerValued = "-C --dir --prefix --cwd -F --filter -w --workspace --include --exclude --from -j --jobs --reporter"
	managerFlags  = managerValued + ` -r --recursive --workspaces -ws --if-present -s --silent --parallel --stream
		--sequential --aggregate-output --no-bail --workspace-concurrency --color --bun --include-workspace-root
		-A --all -p -t -pt -Ap -Apt -v --verbose --topological --topological-dev -T --top-level --workspace-root`
	// managerCommands are the package managers' own, which go before a script of the same name.
	managerCommands = `install i add ci update up upgrade remove publish pack link dlx x create init audit version
		deploy dedupe prune rebuild`
)

// A managerCall is a command of npm, pnpm, yarn or bun.
type managerCall struct {
	manager string
	// flags are the manager's own. verb is run, run-script, exec or "".
	flags []string
	verb  string
	// rest is the name of a script or a program, and its arguments.
	rest []string
}

func parseManagerCall(manager string, args []string) managerCall {
	valued := managerValued
	if manager == "pnpm" {
		valued = strings.Replace(valued, " -w ", " ", 1)
	}
	flags, rest := cutFlags(args, valued)
	switch {
	case manager != "yarn" || len(rest) <= 2:
	case rest[0] == "workspace":
		flags = append(flags, "--filter", rest[1])
		rest = rest[2:]
	case rest[0] == "workspaces":
		flags = append(flags, "-r")
		rest = rest[1:]
		if rest[0] == "foreach" {
			_, rest = cutFlags(rest[1:], valued)
		}
	}
	verb := ""
	if len(rest) > 0 && inList("run run-script exec", rest[0]) {
		verb = rest[0]
		more, after := cutFlags(rest[1:], valued)
		flags = append(flags, more...)
		rest = after
	}
	if manager == "npm" && len(rest) > 0 && inList("t tst", rest[0]) && verb == "" {
		rest = append([]string{"test"}, rest[1:]...)
	}
	if manager == "npm" && len(rest) > 0 && verb != "exec" {
		// npm takes the flags after a script's name as its own, as far as a --.
		more, after := cutFlags(rest[1:], valued)
		flags = append(flags, more...)
		rest = append(rest[:1:1], after...)
	}
	return managerCall{manager: manager, flags: flags, verb: verb, rest: rest}
}

// isOwnCommand reports whether the call is one of the manager's own, such as install, and runs no script.
func (m managerCall) isOwnCommand() bool {
	if len(m.rest) == 0 {
		return true
	}
	needsRun := m.manager == "npm" && !inList("test start", m.rest[0])
	return m.verb == "" && (needsRun || inList(managerCommands, m.rest[0]))
}

func (m managerCall) isBunCommand() bool {
	return m.manager == "bun" && m.verb == "" && inList("test build", m.rest[0])
}

func followPackageManager(t *trace, c call) {
	manager := filepath.Base(c.args[0])
	t.useManager(c)
	parsed := parseManagerCall(manager, c.args[1:])
	flags := parsed.flags
	rest := parsed.rest
	t.onlyFlags(manager, flags, managerFlags)
	c.dir = resolve(c.dir, flagValue(flags, "-C --dir --prefix --cwd"))
	switch {
	case parsed.isOwnCommand():
		t.refuse("it may install or publish")
	case parsed.isBunCommand():
		t.runBunCommand(c.with(append([]string{"bun"}, rest...)))
	default:
		dirs, several := t.selectedPackages(c, flags)
		for _, dir := range dirs {
			inner := c.with(rest)
			inner.dir = dir
			inner.via = "npx"
			inner.findsPackages = true
			switch {
			case parsed.verb == "exec":
				t.run(inner)
			case t.runScripts(inner, manager) || several || slices.Contains(flags, "--if-present"):
			case manager == "npm" || (manager == "pnpm" && parsed.verb != ""):
				t.refuse("there is no script %s", rest[0])
			default:
				t.run(inner)
			}
		}
	}
}

func (t *trace) runBunCommand(c call) {
	if c.args[1] != "test" {
		t.refuse("bun %s is not known to be safe", c.args[1])
		return
	}
	t.use(t.builtInTest("bun test", tool{
		drops: "-u", env: "CI=true", inspect: inspectBunTest,
		config: configuration{files: "bunfig.toml", flags: "-c --config"},
		writes: []output{
			{
				flags: "--coverage-dir", keys: "coverage-dir", usual: "coverage",
				when: "--coverage-reporter=lcov", whenSet: "lcov",
			},
			{keys: "junit"},
		},
	}), c)
}

// builtInTest describes the test runner of a runtime, which its table entry only follows.
func (t *trace) builtInTest(name string, runner tool) *tool {
	runner.same = filepath.Base(name)
	runner.kind = test
	runner.words = strings.Fields(name)
	runner.ecosystem = t.toolFor(runner.words).ecosystem
	return &runner
}

// runScripts follows the script that c names, or those that pnpm's /pattern/ does. It reports whether there was any.
func (t *trace) runScripts(c call, manager string) (found bool) {
	name := c.args[0]
	if manager != "pnpm" || len(name) < 3 || name[0] != '/' || name[len(name)-1] != '/' {
		return t.runScript(c, name, c.args[1:])
	}
	pattern, err := regexp.Compile(name[1 : len(name)-1])
	if err != nil {
		return false
	}
	for _, script := range slices.Sorted(maps.Keys(t.packageAt(c.dir).Scripts)) {
		found = pattern.MatchString(script) && t.runScript(c, script, c.args[1:]) || found
	}
	return found
}

// runScript follows a script with its pre and post scripts, and reports whether the package has it.
func (t *trace) runScript(c call, name string, arguments []string) bool {
	manifest := t.packageAt(c.dir)
	if manifest.Scripts[name] == nil {
		return false
	}
	c.args = nil
	c.via = ""
	c.findsPackages = true
	t.shell(c, strings.Join(manifest.Scripts["pre"+name], " "))
	t.shell(c, strings.Join(manifest.Scripts[name], " ")+t.spell(withoutDashes(arguments)))
	t.shell(c, strings.Join(manifest.Scripts["post"+name], " "))
	if manifest.hasDependencies() && t.nearest(c.dir, "node_modules") == "" && !t.usesPlugAndPlay(c.dir) {
		t.require("the dependencies are not installed: run `" + t.packageManager(c.dir) + " install`")
	}
	return true
}

func followNpx(t *trace, c call) {
	t.useManager(c)
	flags, rest := cutFlags(c.args[1:], "")
	t.onlyFlags(c.args[0], flags, "--no-install --no --offline --bun")
	c.via = "npx"
	c.findsPackages = true
	t.run(c.with(rest))
}
