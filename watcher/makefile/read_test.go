package makefile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/environ"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

// project makes a folder with a Makefile and other files, given as name, text, name, text.
func project(t testing.TB, makefile string, others ...string) string {
	dir := t.TempDir()
	write(t, dir, "Makefile", makefile)
	for pair := range slices.Chunk(others, 2) {
		write(t, dir, pair[0], pair[1])
	}
	return dir
}

func read(t testing.TB, dir string) *File {
	t.Helper()
	file, err := Read(filepath.Join(dir, "Makefile"), dir, environ.Current())
	must(t, err)
	return file
}

// summary spells targets as `name=description [category]`, `name!` if hidden and `name?` if undocumented.
func summary(targets []Target) (lines []string) {
	for _, target := range targets {
		switch {
		case target.Hidden:
			lines = append(lines, target.Name+"!")
		case !target.Documented:
			lines = append(lines, target.Name+"?")
		default:
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s=%s [%s]", target.Name, target.Description, target.Category), " []"))
		}
	}
	return lines
}

func fixtures(t testing.TB) []string {
	dirs, _ := filepath.Glob("testdata/makefiles/[0-9]*")
	if len(dirs) == 0 {
		t.Fatal("no fixtures")
	}
	return dirs
}

func expectedOf(t *testing.T, dir string) []string {
	var expected struct {
		Targets              []Target
		Hidden, Undocumented []string
	}
	content, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	must(t, err)
	must(t, json.Unmarshal(content, &expected))
	for i := range expected.Targets {
		expected.Targets[i].Documented = true
	}
	for _, name := range slices.Concat(expected.Hidden, expected.Undocumented) {
		expected.Targets = append(expected.Targets, Target{Name: name, Hidden: slices.Contains(expected.Hidden, name)})
	}
	return slices.Sorted(slices.Values(summary(expected.Targets)))
}

func TestFixturesHoweverTheyAreSaved(t *testing.T) {
	lines := func(text []byte, ending string) []byte {
		return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte(ending))
	}
	savings := map[string]func([]byte) []byte{
		"as it is":         func(text []byte) []byte { return text },
		"CRLF":             func(text []byte) []byte { return lines(text, "\r\n") },
		"BOM":              func(text []byte) []byte { return append([]byte("\ufeff"), bytes.TrimPrefix(text, []byte("\ufeff"))...) },
		"no final newline": func(text []byte) []byte { return bytes.TrimRight(text, "\r\n") },
	}
	for _, source := range fixtures(t) {
		for saving, save := range savings {
			t.Run(filepath.Base(source)+"/"+saving, func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "my [café] $1")
				must(t, fs.WalkDir(os.DirFS(source), ".", func(name string, _ fs.DirEntry, err error) error {
					if text, err := os.ReadFile(filepath.Join(source, name)); err == nil {
						write(t, dir, name, string(save(text)))
					}
					return err
				}))
				file := read(t, dir)
				got, want := slices.Sorted(slices.Values(summary(file.Targets))), expectedOf(t, source)
				if !slices.Equal(got, want) || len(file.Warnings) > 0 {
					t.Errorf("got  %q\nwant %q\nwarnings %q", got, want, file.Warnings)
				}
			})
		}
	}
}

func TestForms(t *testing.T) {
	t.Setenv("FROM_OUTSIDE", "outer")
	for _, test := range []struct{ name, text, want string }{
		{"any case", "## CATEGORY: Été\nvérifier: ## Ça\nb: ## @Internal x\nc: ## @SKIP", "vérifier=Ça [Été]|b!|c!"},
		{"Latin-1 text", "a: ## caf\xe9", "a=caf\ufffd"},
		{"no-break spaces", "##\u00a0a:\u00a0One\u00a0two\n\na:", "a=One two"},
		{"a mark that lost still hides", "## @internal\na: ## A\n.PHONY: b ## @skip\nb: ## B\nc: ## C\n./c: ## @skip", "a!|b!|c!"},
		{"a mark is no category", "##@internal\na:\n##@ Internal\nb: ## B", "a!|b=B [Internal]"},
		{"directives as names", "export: ## E\ninclude: a ## I\ndefine: ## D\nelse: ## L\nvpath: ## V", "export=E|include=I|define=D|else=L|vpath=V"},
		{"directives as variables", "define = 1\ninclude := x\na: ## A", "a=A"},
		{"inline recipes", "a: ; @echo x=1 ## A\nb: ; @echo \"x ## no\"\nc: ; @echo $${x##y}", "a=A|b?|c?"},
		{"variables of a target", "## A\na: X = 1\na: b\nb: Y := 2 ## B\nb:\nc: Z = 3 ## C", "a=A|b=B"},
		{"grouped and static", "a b &: c ## AB\nx.o y.o: %.o: %.c ## O", "a=AB|b=AB|x.o=O|y.o=O"},
		{"suffix rules", ".SUFFIXES: .md .html\n.c.o:\n.md.html:\n.sh:\n.env: ## E", ".env=E"},
		{"nested define", "override define A :=\ndefine B\nendef\nno: ## N\n\tendef\nendef # A\na: ## A", "a=A"},
		{"named and continued", "## a: One\n## two\n## b: Bee\na:\nb:", "a=One two|b=Bee"},
		{"named with colons", "## db:load: Load\n\ndb\\:load:", "db:load=Load"},
		{"banners", "########\na:\n### Part ###\nb:\n## ----\nc:\n##\n## D\n##\nd:", "a?|b?|c?|d=D"},
		{"escapes", "a\\ b c\\#d: ## X", "a b=X|c#d=X"},
		{"functions in a line", "$(info a: b)\n$(if $(X),a:b)\nX := $(shell a: # b)\na: ## A", "a=A"},
		{"flavours", "A = 1\nS := $(A)\nR = $(A)\nA = 2\nS += s$(A)\nR += r$(A)\nA = 3\n$(addprefix x,$(S)) $(R:%=y%):", "x1?|xs2?|y3?|yr3?"},
		{"environment", "FROM_OUTSIDE ?= inner\n$(FROM_OUTSIDE)$(UNSET_NAME):", "outer?"},
		{"untaken branch", "ifeq ($(UNSET_NAME),Windows_NT)\nEXE = .exe\nwin$(EXE):\nendif\napp$(EXE):", "win.exe?|app?"},
		{"else chain", "V = b\nifeq '$(V)' \"a\"\nN = 1\nelse ifneq ($(V), a)\nN = 2\nelse\nN = 3\nendif\nt$(N):", "t2?"},
		{"computed names", "X != date\n$(X) $(shell a b)-c known: ## K", "known=K"},
		{"question marks", "a: #? A\n#? B\nb:\n#??? no\nc:\n#? @internal\nd:", "a=A|b=B|c?|d!"},
		{"tag and header", "##@ H\n## @group Two words\n## A\na:\nb: ## B", "a=A [Two words]|b=B [H]"},
		{"tags beside a rule", "a: ## @category X A a\nb: ## B @Group Été\nc: ##@X", "a=A a [X]|b=B [Été]|c= [X]"},
		{"a tag in a named comment", "## b: B @group X\n## A\na:\nb:", "a=A|b=B [X]"},
		{"a mark is no tag", "a: ##@internal A\nb: ##@X @skip\nc: ## Ask @group x first", "a!|b!|c=Ask @group x first"},
		{"headings", "## == A ==\na:\n## ── B ────\n## Bee\nb:\n## ---\n## C\n## ---\nc:", "a?|b=Bee|c?"},
		{"a tag that is only a name", "site: ## @docs Build the site\nb: ## @shop/api is built\nc: ## @Été", "site=Build the site [docs]|b=@shop/api is built|c= [Été]"},
		{"a boxed sentence", "## -----\n## Build the\n## site\n## -----\n.PHONY: a\na:\n########\n## Tidy up.\n########\nb:", "a=Build the site|b=Tidy up."},
		{"boxed headings", "## =====\n## Build And Test\n## =====\na:\n## =====\n## Things to build\n## =====\n## Bee\nb:\n## ═══\n## Things to build\n## ═══\n\nc:", "a?|b=Bee|c?"},
		{"a box keeps a mark", "## -----\n## @internal Ship it all\n## -----\na:", "a!"},
		{"no headings", "## A ##\na:\n## --force it...\nb:\n## **C**\nc:", "a=A ##|b=--force it...|c=**C**"},
		{"a heading keeps a mark", "## @internal\n## --- A ---\na: ## A\n## @skip ---\nb: ## B", "a!|b!"},
		{"suffix in else", "ifneq ($(shell os),win)\nE =\nelse\nE = .exe\nendif\na$(E):", "a?"},
		{"nested suffix", "N := a\nifeq ($(shell os),w)\nifeq (,)\nN := $(N).exe\nendif\nendif\n$(N):", "a?"},
		{"suffix by if", "a$(if $(filter win,$(shell os)),.exe) $(if $(shell os),b,b.exe):", "a?|b?"},
		{"suffix by shell", "E != [ $(shell os) = win ] && echo .exe\na$(E):", "a?"},
		{"a suffix that is certain", "ifndef UNSET_NAME\nE = .exe\nendif\na$(E) b$(if x,.exe):", "a.exe?|b.exe?"},
		{"if", "$(if $(findstring b,abc),a,b) $(if $(findstring x,abc),c,d) $(if $(shell x),e,f):", "a?|d?"},
		{"word functions", "$(notdir $(basename a/b.c)) $(subst x,y,ax) $(filter-out %.h,c.h d) $(firstword $(sort f e)):", "b?|ay?|d?|e?"},
	} {
		if got := strings.Join(summary(read(t, project(t, test.text)).Targets), "|"); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestPlainCommentsAndDependencies(t *testing.T) {
	file := read(t, project(t, "T = x y\n# Put it\n# together\n.PHONY: a\na: b $(T) | c\na: b $(wildcard *.c)\nb: # Beside\n"))
	a, b := file.Targets[0], file.Targets[1]
	if a.Description != "Put it together" || b.Description != "Beside" || a.Documented || b.Documented {
		t.Errorf("got %+v", file.Targets)
	}
	if want := []string{"b", "x", "y", "c", "$(wildcard *.c)"}; !slices.Equal(a.Dependencies, want) {
		t.Errorf("dependencies %q, want %q", a.Dependencies, want)
	}
}

func TestDefaultGoal(t *testing.T) {
	for text, want := range map[string]string{
		".PHONY: b\n%.o:\n.x:\nb: V = 1\na b:": "a", "a:\nG = b\n.DEFAULT_GOAL := $(G)\nb:": "b",
		"ifdef UNSET_NAME\na:\nendif\nb:": "b", "$(shell x):\nb:": "", "": "",
	} {
		if got := read(t, project(t, text)).DefaultGoal; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestFindFollowsMakesOrder(t *testing.T) {
	dir := t.TempDir()
	if _, err := Find(dir); err == nil || !strings.Contains(err.Error(), "--makefile") {
		t.Errorf("in an empty folder: %v", err)
	}
	for _, name := range []string{"Makefile", "makefile", "GNUmakefile"} {
		write(t, dir, name, "")
		if path, err := Find(dir); err != nil || !strings.EqualFold(path, filepath.Join(dir, name)) {
			t.Errorf("got %q, %v, want %s", path, err, name)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, dir := range fixtures(f) {
		text, err := os.ReadFile(filepath.Join(dir, "Makefile"))
		must(f, err)
		f.Add(string(text))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		p := newParser(dir, nil)
		p.sources.attempts, p.sources.searched = maxFiles, maxGlobEntries // keeps it off the disk
		p.readText("Makefile", text)
		p.defaultGoal()
		seen := map[string]bool{}
		for _, target := range p.catalog.targets(p.variables) {
			isBare := target.Description+target.Category == ""
			if target.Name == "" || seen[target.Name] || strings.ContainsAny(target.Name, "%\n"+unknown) ||
				target.Documented && !target.Hidden && (isBare || isHiding(target.Description)) {
				t.Fatalf("bad target %+v", target)
			}
			seen[target.Name] = true
		}
	})
}

func TestLongCommentIsCutAndStillHides(t *testing.T) {
	lines := strings.Repeat("## Très long\n", 1000)
	file := read(t, project(t, lines+"a:\n"+lines+"## @internal\nb:\n"))
	if text := file.Targets[0].Description; len(text) > maxCommentBytes+4 || !strings.HasSuffix(text, "...") || !file.Targets[1].Hidden {
		t.Errorf("got %+v", file.Targets)
	}
}

func TestExampleWorks(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../examples/makefile")))
	exposed := Selection{}.Exposed(read(t, dir))
	if got := listNames(exposed); got != "build, greet, test, clean" {
		t.Errorf("exposed: %s", got)
	}
	runner := newRunner(t, dir, RunnerConfig{})
	for _, target := range exposed {
		run := succeed(t, runner, Request{Target: target.Name, Variables: map[string]string{"NAME": "Zoë"}})
		if text := textOf(t, run.Stdout); target.Name == "greet" && text != "Hello, Zoë!\n" {
			t.Errorf("greet printed %q", text)
		}
	}
}
