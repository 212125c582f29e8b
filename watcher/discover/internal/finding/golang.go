package finding

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

func golang() *ecosystem {
	const refusals = "-exec -toolexec -n"
	return &ecosystem{
		name: "go", manifests: []string{"go.mod", "go.work"}, usual: usualGo,
		needsService: goTestsNeedService, nested: nestedModules,
		tools: []tool{
			{name: "go build", kind: types, refuses: refusals, writes: []output{{flags: "-o", instead: "-o /dev/null"}},
				inspect: inspectGo, moreArgs: goFlags},
			{name: "go vet", kind: lint, refuses: refusals + " -fix -vettool", inspect: inspectGo, moreArgs: goFlags},
			{name: "go test,gotestsum", kind: test, inspect: inspectGoTest, moreArgs: goFlags,
				refuses: refusals + " -c -list -bench -fuzz -outputdir -artifacts --post-run-command --raw-command",
				writes: []output{
					{flags: "-coverprofile -trace -o"},
					{flags: "-cpuprofile -memprofile -blockprofile -mutexprofile"},
					{usual: "*.test", when: "-cpuprofile -memprofile -blockprofile -mutexprofile"},
					{flags: "--junitfile", variable: "GOTESTSUM_JUNITFILE"},
					{flags: "--jsonfile --jsonfile-timing-events --rerun-fails-report", variable: "GOTESTSUM_JSONFILE"},
				}},
			{name: "golangci-lint run", kind: lint, same: "golangci-lint", includes: "go vet", inspect: inspectGolangCI,
				refuses: "-n --new --new-from-rev --new-from-merge-base",
				config:  configuration{files: ".golangci.", flags: "-c --config"},
				writes: []output{
					{flags: "--out-format", after: ":"},
					{flags: `--output.text.path --output.json.path --output.tab.path --output.html.path --output.checkstyle.path
						--output.code-climate.path --output.junit-xml.path --output.teamcity.path --output.sarif.path`},
				}},
			{name: "staticcheck", kind: lint, refuses: "-fail"},
			{name: "gofmt,gofumpt,goimports", kind: lint, needs: "-l", drops: "-w -d", refuses: "-cpuprofile",
				inspect: inspectLister, formats: &formatter{writeFlag: "-w", onlyLists: true, isChore: true}},
			{name: "go fmt", follow: followGoFmt},
			{name: "go mod tidy", kind: lint, needs: "-diff", isSlow: true, formats: &formatter{isChore: true}},
			{name: "go mod verify,go version", follow: func(*trace, call) {}},
		},
	}
}

var golangCIConfigs = []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}

func decodeGoWork(text []byte, modules *[]string) error {
	parsed, err := modfile.ParseWork("go.work", text, nil)
	if err == nil {
		for _, use := range parsed.Use {
			*modules = append(*modules, use.Path)
		}
	}
	return err
}

func decodeGoMod(text []byte, _ *struct{}) error {
	_, err := modfile.ParseLax("go.mod", text, nil)
	return err
}

func usualGo(f *finder, dir string) []entry {
	source, packages := "go.mod", " ./..."
	parse(f, filepath.Join(dir, "go.mod"), decodeGoMod)
	// In a workspace, ./... covers at most the module at its root.
	if modules := parse(f, filepath.Join(dir, "go.work"), decodeGoWork); modules != nil {
		source, packages = "go.work", ""
		for _, module := range *modules {
			if path := resolve(dir, module); disk.Contains(dir, path) {
				packages += " " + Quote("."+path[len(dir):]+"/...")
			}
		}
	}
	if packages == "" || !f.holds(dir, func(name string) bool { return strings.HasSuffix(name, ".go") }) {
		return nil
	}
	entries := []entry{{line: "go build -o /dev/null" + packages, source: source}}
	if at := f.nearest(dir, golangCIConfigs...); at != "" {
		config, _ := filepath.Rel(dir, filepath.Join(at, f.first(at, golangCIConfigs...)))
		line := "golangci-lint run"
		entries = append(entries, entry{line: line + packages, source: config})
	}
	entries = append(entries, entry{line: "go vet" + packages, source: source})
	if f.holds(dir, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		entries = append(entries, entry{line: "go test" + packages, source: source})
	}
	return entries
}

// nestedModules returns the modules below dir, unless go.work says which count.
func nestedModules(f *finder, dir string) []string {
	if f.Exists(dir, "go.work") {
		return nil
	}
	return slices.DeleteFunc(f.withParts(dir)[1:], func(sub string) bool {
		return !f.Exists(sub, "go.mod") || f.Exists(sub, ".git")
	})
}

// followGoFmt takes gofmt in its place, where that would read no file that go fmt leaves out.
func followGoFmt(t *trace, c call) {
	leavesSomeOut := t.holds(c.dir, func(name string) bool { return inList("testdata/ vendor/", name) })
	c.failsOnChange = c.failsOnChange || c.failsOnOutput
	if !c.failsOnChange || leavesSomeOut || !slices.Contains(c.args, "./...") {
		t.refuse("it rewrites files")
		return
	}
	t.mended = true
	t.run(c.with([]string{"gofmt", "-l", "-w", "."}))
}

func goTestsNeedService(f *finder, dir string) bool {
	modules := f.text(dir, "go.mod")
	if f.Exists(dir, "go.work") {
		modules = f.textOfParts(dir, "go.mod")
	}
	for line := range strings.Lines(modules) {
		if mentions(line, "testcontainers ory/dockertest chromedp playwright-go") && !mentions(line, "indirect") {
			return true
		}
	}
	return false
}

func inspectGo(t *trace, w *work) {
	coversAll := slices.ContainsFunc(w.args, func(arg string) bool {
		return strings.HasSuffix(arg, "/...") || strings.HasPrefix(arg, computed)
	})
	switch {
	case w.kind == test:
		// The project's own entry decides which tests run.
	case !coversAll:
		t.coversPart(w, "it covers only some packages")
	case slices.Contains(w.args, "./...") && t.Exists(w.dir, "go.work") && t.leavesModulesOut(w):
		t.coversPart(w, "./... leaves out the other modules of go.work")
	}
	// Without -o, go build may leave a binary.
	if w.kind == types && findFlag(w.args, "-o") == "" {
		t.add(w, "-o", "/dev/null")
	}
	args := slices.Concat(goFlags(t, w), w.args)
	if hasAny(wordsOf(strings.Join(flagValues(args, "-tags"), " ")), otherWords) {
		t.refuse("its build tags ask for more than unit tests")
	}
	// With -mod=mod, go rewrites go.mod and go.sum.
	if modes := flagValues(args, "-mod"); len(modes) > 0 && modes[len(modes)-1] == "mod" {
		t.mendOutput(w, output{flags: "-mod", instead: "-mod=readonly"})
	}
}

func inspectGoTest(t *trace, w *work) {
	inspectGo(t, w)
	if hasAny(flagValues(w.args, "-run"), "^$ NONE XXX xxx") {
		t.refuse("it runs no test")
	}
	if findFlag(w.args, "-count") != "" || !t.goTestsStartPrograms(w.dir) {
		return
	}
	if _, isSet := w.env.Lookup("GOFLAGS"); isSet && w.args[0] == "go" {
		t.add(w, "-count=1")
		return
	}
	t.setEnv("GOFLAGS=" + UncachedGoFlags(t.View))
}

// goTestsStartPrograms reports whether a test, or a helper of tests, can start a program. go test's
// cache does not see what that program reads, nor the sources that it is built from.
func (f *finder) goTestsStartPrograms(dir string) bool {
	return remember(f, "programs of tests in "+dir, func() bool {
		isForTests := func(path string) bool { return strings.HasSuffix(path, ".go") && strings.Contains(path, "test") }
		return f.holdsText(dir, isForTests, func(text string) bool {
			return mentions(text, `"os/exec" /testscript" /icmd" /gexec" /execabs" os.StartProcess`)
		})
	})
}

func goFlags(t *trace, w *work) []string {
	return strings.Fields(cmp.Or(t.variable(w.call, "GOFLAGS"), savedGoFlags(t.View)))
}

// UncachedGoFlags returns the asker's GOFLAGS with a -count. Only go test heeds that flag, and then caches no result.
func UncachedGoFlags(view *disk.View) string {
	flags := cmp.Or(view.Getenv("GOFLAGS"), savedGoFlags(view))
	if strings.Contains(flags, "-count=") {
		return flags
	}
	return strings.TrimSpace(flags + " -count=1")
}

// savedGoFlags returns what `go env -w GOFLAGS=...` has saved. A variable of that name hides it.
func savedGoFlags(view *disk.View) string {
	configs := cmp.Or(view.Getenv("XDG_CONFIG_HOME"), filepath.Join(view.Getenv("HOME"), ".config"))
	if runtime.GOOS == "darwin" {
		configs = filepath.Join(view.Getenv("HOME"), "Library/Application Support")
	}
	path := cmp.Or(view.Getenv("GOENV"), filepath.Join(configs, "go/env"))
	if !filepath.IsAbs(path) {
		return ""
	}
	text, _ := view.Read(path)
	return strings.TrimSpace(environ.Env(strings.Split(text, "\n")).Get("GOFLAGS"))
}

func (t *trace) leavesModulesOut(w *work) bool {
	modules := parse(t.finder, filepath.Join(w.dir, "go.work"), decodeGoWork)
	patterns := slices.DeleteFunc(slices.Clone(w.args), func(arg string) bool { return !strings.HasSuffix(arg, "/...") })
	return modules != nil && len(patterns) == 1 && slices.ContainsFunc(*modules, func(module string) bool {
		path := resolve(w.dir, module)
		return path != w.dir && disk.Contains(w.dir, path)
	})
}

// fixSetting matches a configuration, in YAML, TOML or JSON, that turns on fix or fix-only.
var fixSetting = lazyPattern(`(?im)(^|[\s{,."'])fix(-only)?["']?\s*[:=]\s*true`)

// outputSection matches the part of golangci-lint's configuration that names its reports, in YAML or TOML.
var outputSection = lazyPattern(`(?m)^output:.*(?:\n+[ \t]+.*)*|^\[+output.*(?:\n+[^\[\n].*)*`)

func inspectGolangCI(t *trace, w *work) {
	files := t.configFiles(w)
	for _, file := range files {
		if fixSetting().MatchString(file.text) && !slices.Contains(w.args, "--fix=false") {
			t.add(w, "--fix=false")
		}
		reports := configFile{path: file.path, text: strings.Join(outputSection().FindAllString(file.text, -1), "\n")}
		for _, path := range slices.DeleteFunc(t.valuesOf(reports, "path"), isStream) {
			t.writes(w.call, path)
		}
	}
	// A run in another worktree or module holds a lock, for which golangci-lint would fail.
	if !mentions(strings.Join(w.args, " ")+settingsOf(files), "allow-parallel-runners allow-serial-runners") {
		t.add(w, "--allow-parallel-runners")
	}
	codes := flagValues(w.args, "--issues-exit-code")
	isSetToPass := codes == nil && strings.Contains(settingsOf(files), "issues-exit-code:0")
	if isSetToPass || slices.Contains(codes, "0") {
		t.mendOutput(w, output{flags: "--issues-exit-code", instead: "--issues-exit-code=1"})
	}
}
