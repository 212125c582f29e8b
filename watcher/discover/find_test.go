package discover_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
)

func putFile(t *testing.T, root, name, text string) {
	t.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func typeScriptProject(t *testing.T) (root string) {
	root = t.TempDir()
	t.Setenv("PATH", filepath.Join(root, "bin"))
	for _, name := range []string{".git/HEAD", "bin/npm", "bin/npx", "node_modules/.bin/tsc", "src/a.ts"} {
		putFile(t, root, name, "")
	}
	putFile(t, root, "tsconfig.json", "{}")
	putFile(t, root, "package.json", `{"scripts": {"types": "tsc --noEmit", "test": "mocha"}}`)
	putFile(t, root, "Makefile", "-include more.mk\n")
	return root
}

func TestFindDescribesChecks(t *testing.T) {
	root := typeScriptProject(t)
	want := []discover.Spec{{
		Name: "types", Kind: "types", Eager: true, Source: "package.json: scripts.types",
		Run: discover.Shell("npm run types"), Watch: discover.Shell("npx --no-install tsc --noEmit --watch"),
		Programs: []string{"npm", root + "/node_modules/.bin/tsc"},
	}, {
		Name: "test", Kind: "test", Source: "package.json: scripts.test", Run: discover.Shell("npm test"),
		Reason: "mocha is not installed: run `npm install`", Programs: []string{"npm", "mocha"},
	}}
	if got := discover.Find(root, environ.Current()); !reflect.DeepEqual(got.Checks, want) || got.Problems != nil {
		t.Errorf("got %+v and %q, want %+v", got.Checks, got.Problems, want)
	}
}

func TestFindNamesTheCauseOfAProblem(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"scripts\": }": "package.json: line 2: invalid character",
		`{"scripts": 1}`:    "package.json: the value Scripts has the wrong type",
		"{\x00}\x00":        "package.json: it is not text",
	} {
		root := typeScriptProject(t)
		putFile(t, root, "package.json", text)
		got := discover.Find(root, environ.Current()).Problems
		if len(got) != 1 || !strings.HasPrefix(strings.ToLower(got[0]), strings.ToLower(want)) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestFoundChanged(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       bool
	}{
		{"src/a.ts", "let a", false},
		{"tsconfig.json", "{}", false},
		{"tsconfig.json", "[]", true},
		{"node_modules/.bin/mocha", "", true},
		{"bin/mocha", "", true},
		{"go.mod", "module a", true},
		{"more.mk", "lint:", true},
	} {
		root := typeScriptProject(t)
		found := discover.Find(root, environ.Current())
		if found.Changed(environ.Current()) {
			t.Fatal("changed before any edit")
		}
		if putFile(t, root, c.name, c.text); found.Changed(environ.Current()) != c.want {
			t.Errorf("after writing %q to %s, Changed is not %v", c.text, c.name, c.want)
		}
	}
}

func TestProgramsOf(t *testing.T) {
	root := typeScriptProject(t)
	putFile(t, root, ".venv/bin/pytest", "")
	putFile(t, root, "Makefile", "check:\n\tgo vet ./... | tee log\n")
	pytest := root + "/.venv/bin/pytest"
	for line, want := range map[string][]string{
		"npm run types && echo done":      {"npm", root + "/node_modules/.bin/tsc"},
		"make check":                      {"make", "go", "tee"},
		"sh -c 'if a; then ./b x; fi'":    {"sh", "a", root + "/b"},
		"uv run pytest":                   {"uv", pytest},
		". .venv/bin/activate && pytest":  {pytest},
		"PATH=.venv/bin:$PATH pytest":     {pytest},
		"$(which tool) || timeout 5 next": {"timeout", "next"},
	} {
		if got := discover.ProgramsOf(discover.Shell(line), root, environ.Current()); !reflect.DeepEqual(got, want) {
			t.Errorf("%s starts %q, want %q", line, got, want)
		}
	}
}

func TestCachesOffKeepsTheUsersGoFlags(t *testing.T) {
	saved := t.TempDir()
	putFile(t, saved, "env", "GOPROXY=off\nGOFLAGS=-tags=saved\n")
	for variable, want := range map[string]string{
		"GOFLAGS=":         "GOFLAGS=-tags=saved -count=1",
		"GOFLAGS=-race":    "GOFLAGS=-race -count=1",
		"GOFLAGS=-count=3": "GOFLAGS=-count=3",
		"GOENV=off":        "GOFLAGS=-count=1",
	} {
		env := environ.Env{"GOENV=" + saved + "/env"}.With(variable)
		if got := discover.CachesOff(env); !slices.Contains(got, want) {
			t.Errorf("with %s: got %q, want %s", variable, got, want)
		}
	}
}
