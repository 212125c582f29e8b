package judge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

func golangTools() []Tool {
	const refusals = "-exec -toolexec -n"
	return []Tool{
		{name: "go build", kind: Types, refuses: refusals, writes: []output{{flags: "-o", instead: "-o /dev/null"}},
			inspect: inspectGo, moreArgs: goFlags},
		{name: "go vet", kind: Lint, refuses: refusals + " -fix -vettool", inspect: inspectGo, moreArgs: goFlags},
		{name: "go test,gotestsum", kind: Test, inspect: inspectGoTest, moreArgs: goFlags,
			refuses: refusals + " -c -u -w -list -bench -fuzz -outputdir -artifacts --post-run-command --raw-command",
			writes: []output{
				{flags: "-coverprofile -trace -o -test.coverprofile -test.trace -test.cpuprofile -test.memprofile"},
				{flags: "-cpuprofile -memprofile -blockprofile -mutexprofile"},
				{usual: "*.test", when: "-cpuprofile -memprofile -blockprofile -mutexprofile"},
				{flags: "--junitfile", variable: "GOTESTSUM_JUNITFILE"},
				{flags: "--jsonfile --jsonfile-timing-events --rerun-fails-report", variable: "GOTESTSUM_JSONFILE"},
			}},
		{name: "golangci-lint run", kind: Lint, same: "golangci-lint", includes: "go vet", inspect: inspectGolangCI,
			refuses: "-n --new --new-from-rev --new-from-merge-base",
			config:  configuration{files: ".golangci.", flags: "-c --config"},
			writes: []output{
				{flags: "--out-format", after: ":"},
				{flags: `--output.text.path --output.json.path --output.tab.path --output.html.path --output.checkstyle.path
						--output.code-climate.path --output.junit-xml.path --output.teamcity.path --output.sarif.path`},
			}},
		{name: "golangci-lint fmt", kind: Lint, needs: "--diff -d", formats: &formatter{isChore: true}},
		{name: "staticcheck", kind: Lint, refuses: "-fail"},
		{name: strings.ReplaceAll(shell.Listers, " ", ","), kind: Lint, needs: "-l", drops: "-w -d", refuses: "-cpuprofile",
			inspect: inspectLister, formats: &formatter{writeFlag: "-w", onlyLists: true, isChore: true}},
		{name: "go mod tidy", kind: Lint, needs: "-diff", isSlow: true, formats: &formatter{isChore: true}},
	}
}

func inspectGo(j *judging, w *Work) {
	coversAll := slices.ContainsFunc(w.Args, func(arg string) bool {
		return strings.HasSuffix(arg, "/...") || strings.HasPrefix(arg, computed)
	})
	switch {
	case w.Kind == Test:
		// The project's own entry decides which tests run.
	case !coversAll:
		j.coversPart(w, "it covers only some packages")
	case slices.Contains(w.Args, "./...") && j.Exists(w.Dir, "go.work") && j.leavesModulesOut(w):
		j.coversPart(w, "./... leaves out the other modules of go.work")
	}
	// Without -o, go build may leave a binary.
	if w.Kind == Types && argv.Find(w.Args, "-o") == "" {
		j.add(w, "-o", "/dev/null")
	}
	args := slices.Concat(goFlags(j, w), w.Args)
	if list.HasAny(list.WordsOf(strings.Join(argv.Values(args, "-tags"), " ")), list.OtherWords) {
		j.refuse("its build tags ask for more than unit tests")
	}
	// With -mod=mod, go rewrites go.mod and go.sum.
	if modes := argv.Values(args, "-mod"); len(modes) > 0 && modes[len(modes)-1] == "mod" {
		j.mendOutput(w, output{flags: "-mod", instead: "-mod=readonly"})
	}
}

func inspectGoTest(j *judging, w *Work) {
	inspectGo(j, w)
	if list.HasAny(argv.Values(w.Args, "-run"), "^$ NONE XXX xxx") {
		j.refuse("it runs no test")
	}
	// The call's own GOFLAGS hides the one by which we turn off the cache.
	_, hasFlags := w.Env.Lookup("GOFLAGS")
	hidesOurs := hasFlags && w.Args[0] == "go"
	switch {
	case argv.Find(w.Args, "-count") != "":
	case j.GoTestsStartPrograms(w.Dir) && hidesOurs:
		j.add(w, "-count=1")
	case j.GoTestsStartPrograms(w.Dir):
		j.setEnv("GOFLAGS=" + tree.UncachedGoFlags(j.View))
	case hidesOurs:
		w.Uncached = []string{"-count=1"}
	}
}

func goFlags(j *judging, w *Work) []string {
	return strings.Fields(cmp.Or(j.variable(w.Call, "GOFLAGS"), tree.SavedGoFlags(j.View)))
}

func (j *judging) leavesModulesOut(w *Work) bool {
	modules := tree.Parse(j.Project, filepath.Join(w.Dir, "go.work"), tree.DecodeGoWork)
	patterns := slices.DeleteFunc(slices.Clone(w.Args), func(arg string) bool { return !strings.HasSuffix(arg, "/...") })
	return modules != nil && len(patterns) == 1 && slices.ContainsFunc(*modules, func(module string) bool {
		path := shell.Resolve(w.Dir, module)
		return path != w.Dir && disk.Contains(w.Dir, path)
	})
}

// fixSetting matches a configuration, in YAML, TOML or JSON, that turns on fix or fix-only.
var fixSetting = lazy.Regexp(`(?im)(^|[\s{,."'])fix(-only)?["']?\s*[:=]\s*true`)

// outputSection matches the part of golangci-lint's configuration that names its reports, in YAML or TOML.
var outputSection = lazy.Regexp(`(?m)^output:.*(?:\n+[ \t]+.*)*|^\[+output.*(?:\n+[^\[\n].*)*`)

func inspectGolangCI(j *judging, w *Work) {
	files := j.configFiles(w)
	for _, file := range files {
		if fixSetting().MatchString(file.Text) && !slices.Contains(w.Args, "--fix=false") {
			j.add(w, "--fix=false")
		}
		reports := tree.ConfigFile{Path: file.Path, Text: strings.Join(outputSection().FindAllString(file.Text, -1), "\n")}
		for _, path := range slices.DeleteFunc(j.ValuesOf(reports, "path"), isStream) {
			j.writes(w.Call, path)
		}
	}
	// A run in another worktree or module holds a lock, for which golangci-lint would fail.
	if !list.Mentions(strings.Join(w.Args, " ")+tree.SettingsOf(files), "allow-parallel-runners allow-serial-runners") {
		j.add(w, "--allow-parallel-runners")
	}
	codes := argv.Values(w.Args, "--issues-exit-code")
	isSetToPass := codes == nil && strings.Contains(tree.SettingsOf(files), "issues-exit-code:0")
	if isSetToPass || slices.Contains(codes, "0") {
		j.mendOutput(w, output{flags: "--issues-exit-code", instead: "--issues-exit-code=1"})
	}
}
