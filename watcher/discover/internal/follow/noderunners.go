package follow

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
)

// followNode takes node's test runner, a test file, or a tool that is named by its path.
func followNode(f *follower, c shell.Call) {
	const valued = "-r --require --import --loader --experimental-loader -C --conditions --test-reporter " +
		"--test-reporter-destination"
	flags, rest := argv.CutFlags(c.Args[1:], valued)
	switch {
	case argv.Find(flags, "-e --eval -p --print -i --watch-path") != "":
		f.refuse("%s %s is not known to be safe", c.Args[0], flags[0])
	case slices.Contains(flags, "--run") && len(rest) > 0:
		if !f.runScript(c, rest[0], rest[1:]) {
			f.refuse("there is no script %s", rest[0])
		}
	case len(rest) > 0 && strings.Contains(rest[0], "node_modules/"):
		// The flags go to NODE_OPTIONS so that the tool's command can stand alone.
		if len(flags) > 0 {
			f.assign(&c, "NODE_OPTIONS="+strings.Join(flags, " "))
		}
		f.run(c.With(append([]string{strings.TrimSuffix(filepath.Base(rest[0]), ".js")}, rest[1:]...)))
	case slices.Contains(flags, "--test") || (len(rest) == 1 && isTestFile(rest[0])):
		f.builtIn(c, filepath.Base(c.Args[0]), 1)
	default:
		f.refuseFor(shell.NotKnown)
	}
}

// isTestFile reports whether a path is named as a test is, and not as a script that prepares one.
func isTestFile(path string) bool {
	words := list.WordsOf(path)
	prepares := list.HasAny(words, list.OtherWords+" scripts script bin tools server build")
	return list.HasAny(words, "test tests spec") && !prepares
}

func followRunAll(f *follower, c shell.Call) {
	for _, pattern := range argv.Operands(c.Args[1:], "--max-parallel --npm-path") {
		words := strings.Fields(pattern)
		found := false
		for _, name := range slices.Sorted(maps.Keys(f.PackageAt(c.Dir).Scripts)) {
			if len(words) > 0 && list.MatchesGlob(strings.ReplaceAll(words[0], ":", "/"), strings.ReplaceAll(name, ":", "/")) {
				found = f.runScript(c, name, words[1:])
			}
		}
		if !found {
			f.refuse("there is no script %s", pattern)
		}
	}
	f.onlyFlags(c.Args[0], c.Args, `-s -p -l -c -n --serial --sequential --parallel --print-label --print-name --silent
		--continue-on-error --aggregate-output --max-parallel`)
	f.require(tree.LocateNodeTool(f.Project, c).Missing)
}

func followConcurrently(f *follower, c shell.Call) {
	const valued = "-n --names -c --prefix-colors -p --prefix -m --max-processes"
	f.onlyFlags(c.Args[0], c.Args, valued+" -g --group -r --raw --kill-others-on-fail --timings")
	for _, line := range argv.Operands(c.Args[1:], valued) {
		manager, script, isShort := strings.Cut(line, ":")
		if isShort && list.Has("npm pnpm yarn bun", manager) {
			followRunAll(f, c.With([]string{c.Args[0], script}))
		} else {
			f.shell(c.With(nil), line)
		}
	}
}

func followCoverage(f *follower, c shell.Call) {
	flags, rest := argv.CutFlags(c.Args[1:], `-r --reporter -x --exclude -n --include --lines --branches --functions
		--statements --require -e --extension -o --report-dir --reports-dir -t --temp-dir --temp-directory -c --config
		--nycrc-path --cwd --src`)
	onlyReports := len(rest) > 0 && list.Has("report check-coverage", rest[0])
	own := c.Args[:1+len(flags)]
	if onlyReports {
		own = c.Args
	}
	f.builtIn(c.With(own), filepath.Base(c.Args[0]), 1)
	if !onlyReports {
		f.run(c.With(rest))
	}
}

func followDotenv(f *follower, c shell.Call) {
	flags, rest := argv.CutFlags(c.Args[1:], "-e -v -c")
	flags = append([]string{"dotenv"}, flags...)
	files := argv.Values(flags, "-e")
	if files == nil {
		files = []string{".env"}
	}
	for _, name := range files {
		f.loadVariables(&c, name)
	}
	for _, variable := range argv.Values(flags, "-v") {
		f.assign(&c, variable)
	}
	f.trace.Wrappers++
	// Without its variables a test might reach the database of another environment.
	c.NeedsRunner = true
	f.run(c.With(rest))
}

// followPublint follows the scripts that run when it has the package packed. Up to version 10, npm runs prepare
// even when it is told to run none.
func followPublint(f *follower, c shell.Call) {
	if !list.IsSubset(argv.Operands(c.Args[1:], "--level --pack"), []string{"run", ".", "./"}) {
		f.refuse("it is for another folder, or a packed file")
		return
	}
	manager := argv.Value(c.Args, "--pack")
	if manager == "" || manager == "auto" {
		manager = f.PackageManager(c.Dir)
	}
	scripts := map[string]string{"npm": "prepare", "bun": "prepare", "yarn": "prepack prepare postpack"}[manager]
	f.useManager(c.With([]string{f.PackageManager(c.Dir)}))
	f.group(Step{Kind: Needed}, func() {
		for name := range strings.FieldsSeq(scripts) {
			f.runScript(c, name, nil)
		}
	})
	f.command(c)
}

func followLerna(f *follower, c shell.Call) {
	f.onlyFlags("lerna", c.Args, "--scope --stream --parallel --concurrency --no-bail --")
	f.require(tree.LocateNodeTool(f.Project, c).Missing)
	// Lerna keeps results in nx's cache, by inputs that are not read here.
	f.setEnv("NX_SKIP_NX_CACHE=true")
	words := argv.Operands(c.Args[2:], "--scope --concurrency")
	dirs, _ := f.selectedPackages(c, append([]string{"-r"}, c.Args...))
	if len(words) == 0 {
		return
	}
	if f.Exists(f.WorkspaceRoot(c.Dir), "nx.json") {
		// Lerna then runs what nx's targets depend on too.
		run := f.startNx(c)
		for _, dir := range dirs {
			run.follow(dir, words[0])
		}
		if len(words) == 1 {
			return
		}
	}
	for _, dir := range dirs {
		c.Dir = dir
		f.runScript(c, words[0], words[1:])
	}
}

func followDenoTask(f *follower, c shell.Call) {
	f.require(f.NotOnPath("deno"))
	flags, rest := argv.CutFlags(c.Args[2:], "")
	f.onlyFlags("deno task", flags, "-q --quiet")
	_, config := f.DenoAt(c.Dir)
	if len(rest) == 0 {
		return
	}
	task, isKnown := config.Tasks[rest[0]]
	if !isKnown && !f.runScript(c, rest[0], rest[1:]) {
		f.refuse("there is no task %s", rest[0])
	}
	for _, name := range task.Dependencies {
		f.run(c.With([]string{"deno", "task", name}))
	}
	if task.Command != "" {
		f.shell(c.With(nil), task.Command+f.Spell(rest[1:]))
	}
}
