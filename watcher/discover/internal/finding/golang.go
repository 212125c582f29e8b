package finding

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"marker-watch-mcp/watcher/disk"
)

func golang() *ecosystem {
	const products = "-coverprofile: -cpuprofile: -memprofile: -o: --junitfile: --jsonfile:"
	const refusals = "-mod -exec -toolexec -n"
	return &ecosystem{
		name: "go", manifests: []string{"go.mod", "go.work"}, usual: usualGo,
		needsService: goTestsNeedService,
		tools: []tool{
			{name: "go build", kind: types, refuses: refusals, leaves: "-o:", inspect: inspectGo},
			{name: "go vet", kind: lint, refuses: refusals + " -fix", inspect: inspectGo},
			{name: "go test,gotestsum", kind: test, leaves: products, inspect: inspectGo,
				refuses: refusals + " -c -run -list -bench -fuzz --post-run-command --raw-command"},
			{name: "golangci-lint run", kind: lint, same: "go vet", inspect: inspectGolangCI,
				refuses: "-n --new --new-from-rev --new-from-merge-base --issues-exit-code"},
			{name: "staticcheck", kind: lint},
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
				packages += " " + quote("."+path[len(dir):]+"/...")
			}
		}
	}
	if packages == "" || !f.holds(dir, func(name string) bool { return strings.HasSuffix(name, ".go") }) {
		return nil
	}
	// Without -o, go build leaves a binary where the pattern matches one main package.
	entries := []entry{{line: "go build -o /dev/null" + packages, source: source}}
	if at := f.nearest(dir, golangCIConfigs...); at != "" {
		config, _ := filepath.Rel(dir, filepath.Join(at, f.first(at, golangCIConfigs...)))
		line := "golangci-lint run"
		if dir != f.root {
			// Several modules' runs may overlap, which golangci-lint otherwise refuses.
			line += " --allow-parallel-runners"
		}
		entries = append(entries, entry{line: line + packages, source: config})
	}
	entries = append(entries, entry{line: "go vet" + packages, source: source})
	if f.holds(dir, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		entries = append(entries, entry{line: "go test" + packages, source: source})
	}
	return entries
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
		return strings.HasSuffix(arg, "/...") || arg == computed
	})
	switch {
	case !coversAll && (w.args[0] != "gotestsum" || slices.Contains(w.args, "--")):
		t.refuse("%s covers only some packages", w.tool.same)
	case slices.Contains(w.args, "./...") && t.Exists(w.dir, "go.work") && t.leavesModulesOut(w):
		t.refuse("./... leaves out the other modules of go.work")
	case w.kind == types && findFlag(w.args, "-o") == "":
		t.refuse("go build may leave a binary")
	case hasAny(wordsOf(flagValue(w.args, "-tags --tags")), otherWords):
		t.refuse("its build tags ask for more than unit tests")
	}
}

func (t *trace) leavesModulesOut(w *work) bool {
	modules := parse(t.finder, filepath.Join(w.dir, "go.work"), decodeGoWork)
	patterns := slices.DeleteFunc(slices.Clone(w.args), func(arg string) bool { return !strings.HasSuffix(arg, "/...") })
	return modules != nil && len(patterns) == 1 && slices.ContainsFunc(*modules, func(module string) bool {
		path := resolve(w.dir, module)
		return path != w.dir && disk.Contains(w.dir, path)
	})
}

// setsFix reports whether a configuration, in YAML, TOML or JSON, turns on fix or fix-only.
func (f *finder) setsFix(config string) bool {
	return remember(f, "fix pattern", func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)(^|[\s{,."'])fix(-only)?["']?\s*[:=]\s*true`)
	}).MatchString(config)
}

func inspectGolangCI(t *trace, w *work) {
	config := t.text(w.dir, flagValue(w.args, "-c --config"))
	if at := t.nearest(w.dir, golangCIConfigs...); at != "" {
		config += t.text(at, golangCIConfigs...)
	}
	if t.setsFix(config) && !slices.Contains(w.args, "--fix=false") {
		t.add(w, "--fix=false")
	}
	if t.notOnPath("golangci-lint") != "" {
		// go vet, which golangci-lint includes, is then no repeat of its work.
		alone := *w.tool
		alone.same, w.tool = "golangci-lint", &alone
	}
}
