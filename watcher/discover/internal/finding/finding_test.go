package finding

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/internal/git"
)

// usualPrograms are on a case's PATH unless it has a PATH section. They are empty files, and never run.
const usualPrograms = `npm npx pnpm yarn bun bunx node go golangci-lint cargo cargo-clippy cargo-fmt cmake ctest cc
	make just task mvn gradle java mix composer php`

// A fixture is one case of a file in testdata, and stands for a git checkout. It begins with "=== TITLE", and has
// sections that begin with "-- NAME --". A section is a file, or several with the same text, or one of these:
//
//	PATH     the installed programs
//	tracked  the files in git's index
//	links    symbolic links
//	env      variables that the last check must have or, after "!", must not
//	want     each check as "NAME [in DIR] = COMMAND", with any indented lines "watch:", "uncached:", "fix:",
//	         "needs:" and "skipped:"; and then the lines "not checked:"
type fixture struct {
	title    string
	sections map[string]string
}

func readFixtures(t testing.TB, path string) (fixtures []fixture) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	section := ""
	for line := range strings.Lines(string(text)) {
		if title, found := strings.CutPrefix(line, "=== "); found {
			fixtures = append(fixtures, fixture{strings.TrimSpace(title), map[string]string{}})
		} else if strings.HasPrefix(line, "-- ") && strings.HasSuffix(line, " --\n") {
			section = line[3 : len(line)-4]
			fixtures[len(fixtures)-1].sections[section] = ""
		} else {
			fixtures[len(fixtures)-1].sections[section] += line
		}
	}
	return fixtures
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

// isolate gives a test its own PATH and home, and returns the root of an empty checkout.
func isolate(t testing.TB, programs string) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for program := range strings.FieldsSeq(programs) {
		write(t, filepath.Join(home, "bin", program), "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	for name := range strings.FieldsSeq(`VIRTUAL_ENV CONDA_PREFIX PYTHONPATH CARGO_TARGET_DIR XDG_CACHE_HOME JAVA_HOME
		POETRY_VIRTUALENVS_PATH CC CFLAGS GOFLAGS GOENV XDG_CONFIG_HOME PYTEST_ADDOPTS UV_PROJECT_ENVIRONMENT`) {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	write(t, filepath.Join(home, "project/.git/HEAD"), "")
	return filepath.Join(home, "project")
}

func (f fixture) create(t testing.TB, save func(string) string) (root string) {
	programs, isSet := f.sections["PATH"]
	if !isSet {
		programs = usualPrograms
	}
	root = isolate(t, programs)
	for names, text := range f.sections {
		for name := range strings.SplitSeq(names, ", ") {
			if !list.Has("PATH want env tracked links", name) {
				write(t, filepath.Join(root, name), save(text))
			}
		}
	}
	for line := range strings.Lines(f.sections["links"]) {
		name, target, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	if names := strings.Fields(f.sections["tracked"]); len(names) > 0 {
		track(t, root, names...)
	}
	return root
}

// gitProgram is found before any test changes PATH.
var gitProgram, _ = exec.LookPath("git")

// track makes a real checkout of root, and adds files to its index.
func track(t testing.TB, root string, names ...string) {
	t.Helper()
	_ = os.Symlink(gitProgram, filepath.Join(root, "../bin/git"))
	write(t, root+"/.git/HEAD", "ref: refs/heads/main\n")
	for _, arguments := range [][]string{{"init", "-q"}, append([]string{"add", "-f"}, names...)} {
		if _, err := git.Output(t.Context(), root, arguments...); err != nil {
			t.Fatal(arguments, err)
		}
	}
}

func describe(result Result) (text string) {
	for _, check := range result.Checks {
		if text += check.Name; check.Dir != "" {
			text += " in " + check.Dir
		}
		text += " = " + check.Run + "\n"
		for _, detail := range [][2]string{
			{"watch", check.Watch}, {"uncached", check.Uncached}, {"fix", check.Fix},
			{"needs", strings.Join(check.Needs, " ")}, {"skipped", check.Reason},
		} {
			if detail[1] != "" {
				text += fmt.Sprintf("  %s: %s\n", detail[0], detail[1])
			}
		}
	}
	for _, step := range result.NotChecked {
		if step.Check == "" {
			text += "not checked: " + step.What + "\n"
		}
	}
	for _, problem := range result.Problems {
		name, _, _ := strings.Cut(problem, ":")
		text += "problem: " + name + "\n"
	}
	return text
}

func TestFixtures(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	savers := map[string]func(string) string{
		"plain":   func(text string) string { return text },
		"Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for _, path := range paths {
		for _, f := range readFixtures(t, path) {
			for saved, save := range savers {
				t.Run(filepath.Base(path)+"/"+f.title+"/"+saved, func(t *testing.T) {
					result := Find(f.create(t, save), environ.Current())
					if got, want := describe(result), strings.TrimSpace(f.sections["want"]); strings.TrimSpace(got) != want {
						t.Errorf("got:\n%swant:\n%s\nproblems: %q", got, want, result.Problems)
					}
					for line := range strings.Lines(f.sections["env"]) {
						last := result.Checks[len(result.Checks)-1]
						variable, isUnwanted := strings.CutPrefix(strings.TrimSpace(line), "!")
						if slices.Contains(last.Env, variable) == isUnwanted {
							t.Errorf("%s has %q, want %s", last.Name, last.Env, f.sections["env"])
						}
					}
					for _, step := range result.NotChecked {
						if len(step.Why) > 220 || !strings.Contains(step.Why, ": ") {
							t.Errorf("want a short cause and a remedy, got %q", step.Why)
						}
					}
				})
			}
		}
	}
}

func TestHomeAndPlainFoldersHaveNoChecks(t *testing.T) {
	home := filepath.Dir(isolate(t, "go"))
	for _, dir := range []string{home, home + "/code/a"} {
		write(t, dir+"/go.mod", "module a")
		write(t, dir+"/a.go", "")
	}
	write(t, home+"/.git/HEAD", "")
	for dir, want := range map[string]int{home: 0, home + "/code": 0, home + "/code/a": 2} {
		if got := Find(dir, environ.Current()).Checks; len(got) != want {
			t.Errorf("%s has %v, want %d checks", dir, got, want)
		}
	}
}

// TestUnsafeScripts gives each script a project in which nothing else could be found.
func TestUnsafeScripts(t *testing.T) {
	for _, script := range []string{
		"playwright test", "docker compose up -d && mocha",
		"npm publish", "npm install", "pnpm dlx mocha", "node scripts/test.js", "nodemon -x mocha",
		"jest --onlyChanged", "vitest --browser", "mocha --inspect-brk", "mocha &", "npm test",
		"mocha $(touch x)", "prettier -lw .",
		"cd .. && mocha", "prisma migrate reset && mocha", "mocha '",
		"if true; then mocha; fi", "./missing.sh", "sh", "tsc", "gofmt -l .", "next lint",
		"./pytest", "xargs mocha",
	} {
		t.Run(script, func(t *testing.T) {
			root := isolate(t, usualPrograms)
			write(t, root+"/package.json", fmt.Sprintf(`{"scripts": {"test": %q}}`, script))
			if got := Find(root, environ.Current()); len(got.Checks) > 0 || len(got.NotChecked) != 1 {
				t.Errorf("want no check, and one step that is not checked; found:\n%s", describe(got))
			}
		})
	}
}

func FuzzManifests(f *testing.F) {
	names := []string{
		"package.json", "Makefile", "justfile", "Taskfile.yml", "tsconfig.json", "pyproject.toml", "CMakeLists.txt",
		"composer.json", "mix.exs", "pom.xml", "turbo.json", "check.sh", "vite.config.js", "jest.config.js", "pytest.ini",
		".golangci.yml", "build.gradle",
	}
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		for _, fixture := range readFixtures(f, path) {
			for i, name := range names {
				if text, found := fixture.sections[name]; found {
					f.Add(uint8(i), text)
				}
			}
		}
	}
	root := isolate(f, usualPrograms)
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		write(t, root+"/package.json", `{"scripts": {"lint": "sh check.sh", "test": "turbo run test", "unit": "vite build && jest"}}`)
		write(t, root+"/a_test.py", "")
		path := filepath.Join(root, names[int(which)%len(names)])
		write(t, path, text)
		defer os.Remove(path)
		seen := map[string]bool{}
		for _, check := range Find(root, environ.Current()).Checks {
			if seen[check.Name] || check.Name != plainName(check.Name) || list.Mentions(check.Run, computed+" \x00") {
				t.Errorf("bad check %+v", check)
			}
			seen[check.Name] = true
		}
	})
}

// FuzzQuote checks that a quoted word comes back from the shell reader as it was.
func FuzzQuote(f *testing.F) {
	for _, word := range []string{"", "a b", "it's", "$(x)", `\"`, "*.js", "é"} {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) {
		file := shell.Parse("x " + shell.Quote(word))
		if file == nil || list.Mentions(word, "\x00") || strings.Contains(word, "\r") {
			return // No shell takes such text.
		}
		command := file.Stmts[0].Cmd.(*syntax.CallExpr)
		if got := (&shell.Expander{Spelling: shell.NewSpelling("/"), OnDoubt: func(shell.Cause) {}}).Fields(&shell.Call{}, command.Args[1]); len(command.Args) != 2 || len(got) != 1 || got[0] != word {
			t.Errorf("%q came back as %q", word, got)
		}
	})
}

// BenchmarkFind lists a pnpm workspace of 50 packages under turbo, with a Go module beside it.
func BenchmarkFind(b *testing.B) {
	root := isolate(b, usualPrograms)
	for name, text := range map[string]string{
		".gitignore": "node_modules\n.turbo\ndist", "pnpm-workspace.yaml": "packages: [packages/*]",
		"package.json": `{"scripts": {"lint": "turbo lint", "test": "turbo test", "typecheck": "turbo typecheck"}}`,
		"turbo.json":   `{"tasks": {"lint": {}, "test": {"dependsOn": ["^build"]}, "typecheck": {}, "build": {}}}`,
		"api/go.mod":   "module api", "api/a_test.go": "",
	} {
		write(b, filepath.Join(root, name), text)
	}
	for i := range 50 {
		dir := fmt.Sprintf("%s/packages/p%d", root, i)
		write(b, dir+"/tsconfig.json", "{}")
		write(b, dir+"/package.json", fmt.Sprintf(`{"name": "p%d", "dependencies": {"p%d": "*"}, "scripts":
			{"lint": "eslint .", "test": "vitest run", "typecheck": "tsc --noEmit", "build": "tsup"}}`, i, i+1))
	}
	result := Find(root, environ.Current())
	if len(result.Checks) != 6 {
		b.Fatalf("found:\n%s", describe(result))
	}
	b.Run("Find", func(b *testing.B) {
		for b.Loop() {
			Find(root, environ.Current())
		}
	})
	b.Run("Changed", func(b *testing.B) {
		for b.Loop() {
			result.Seen.Changed(environ.Current())
		}
	})
}
