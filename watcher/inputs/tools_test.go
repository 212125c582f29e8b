package inputs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/environ"
)

func TestWhatChangesTheToolsOfACheck(t *testing.T) {
	const setUp = `cd ..; mkdir bin real; w site-packages/a.py venv/lib/b.py; echo 1 >version
		script() { printf '#!%s\n%s\n' "$2" "$3" >"$1"; chmod +x "$1"; }
		script real/lint '/usr/bin/env -S A=1 node' ''; ln -s ../real/lint bin/lint
		script bin/node /bin/sh "cat '$PWD/version'"
		script bin/python3 /bin/sh "echo '$PWD/site-packages'"
		script bin/pytest /bin/sh ''
		script "$OLDPWD/built" /bin/sh ''`
	for edit, want := range map[string]string{
		":":                            "",
		"w built":                      "",
		"w ../site-packages/x/a.log":   "",
		"w ../real/lint":               "bin/lint",
		"rm ../bin/pytest":             "bin/pytest",
		"w ../bin/node":                "bin/node",
		"echo 2 >../version":           "the version of bin/node",
		"rm ../site-packages/a.py":     "site-packages",
		"w ../venv/lib/new/package.py": "venv",
	} {
		p := newProject(t, setUp, nil, nil)
		above := filepath.Dir(p.dir) + "/"
		env := environ.Env{"PATH=" + above + "bin:/usr/bin:/bin", "VIRTUAL_ENV=" + above + "venv"}
		look := func() Tools {
			return (&Probe{}).Tools(t.Context(), p.scope, []string{"lint", "pytest", "./built"}, p.dir, env)
		}
		before := look()
		p.sh(edit)
		after := look()
		got := strings.ReplaceAll(after.Changed(before), above, "")
		if isSame := before.Sum() == after.Sum(); isSame != (want == "") || got != want {
			t.Errorf("%s: got %q, want %q", edit, got, want)
		}
	}
}

func TestAFolderThatPythonImportsFromCountsUnlessItIsTheProjects(t *testing.T) {
	for edit, want := range map[string]string{
		"w ../library/a.py":              "library",
		"w ../library/__pycache__/a.pyc": "",
		"w ../library/.git/index":        "",
		"w src/a.py":                     "",
		"w ../other.txt":                 "",
	} {
		p := newProject(t, "w src/a.py ../library/a.py", []string{"*.txt"}, nil)
		above := filepath.Dir(p.dir) + "/"
		env := environ.Current().With("PYTHONPATH=" + above + "library:" + above + ":" + p.dir + "/src")
		look := func() Tools { return (&Probe{}).Tools(t.Context(), p.scope, []string{"python3"}, p.dir, env) }
		before := look()
		p.sh(edit)
		if got := strings.TrimPrefix(look().Changed(before), above); got != want {
			t.Errorf("%s: got %q, want %q", edit, got, want)
		}
	}
}

func FuzzInterpreterOf(f *testing.F) {
	f.Add("#!/usr/bin/env -S A=1 node --flag\r\nrest")
	path := filepath.Join(f.TempDir(), "script")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		first, _, _ := strings.Cut(text, "\n")
		if got := interpreterOf(path); !strings.Contains(first, got) || strings.ContainsAny(got, " \r") {
			t.Errorf("%q gives %q", text, got)
		}
	})
}
