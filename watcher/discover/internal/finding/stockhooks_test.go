package finding

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/environ"
)

// fixer empties each file that holds "bad", and then fails, as a hook that mends files does.
const fixer = `#!/bin/sh
for f; do if grep -q '^bad' "$f"; then : > "$f"; code=1; fi; done
exit ${code:-0}
`

func TestAStockHookChecksCopies(t *testing.T) {
	shellPath := os.Getenv("PATH")
	for name, c := range map[string]struct {
		hook, badFile string
		passes        bool
	}{
		"a tracked file":   {"id: end-of-file-fixer", "src/a.py", false},
		"a new file":       {"id: end-of-file-fixer", "src/né w.py", false},
		"an ignored file":  {"id: end-of-file-fixer", "out/a.py", true},
		"an excluded file": {"id: end-of-file-fixer, exclude: ^src", "src/a.py", true},
		"its type":         {"id: check-ast", "src/b.py", false},
		"another type":     {"id: check-ast", "src/b.txt", true},
	} {
		t.Run(name, func(t *testing.T) {
			root := isolate(t, "sh")
			for _, program := range []string{"end-of-file-fixer", "check-ast"} {
				write(t, root+"/../.cache/pre-commit/repo1/py_env-python3/bin/"+program, fixer)
			}
			write(t, root+"/"+tree.PreCommitFile, "repos: [hooks: [{"+c.hook+"}, id: check-case-conflict]]")
			write(t, root+"/.gitignore", "out")
			write(t, root+"/src/a.py", "good")
			track(t, root, tree.PreCommitFile, "src/a.py")
			write(t, root+"/"+c.badFile, "bad")
			found := Find(root, environ.Current())
			if len(found.Checks) != 1 || len(found.NotChecked) != 0 {
				t.Fatalf("found:\n%s", describe(found))
			}
			command := exec.CommandContext(t.Context(), "/bin/sh", "-c", found.Checks[0].Run)
			command.Dir = root
			command.Env = append(os.Environ(), "PATH="+shellPath)
			output, err := command.CombinedOutput()
			if (err == nil) != c.passes {
				t.Errorf("got %v, %s", err, output)
			}
			if text, _ := os.ReadFile(root + "/" + c.badFile); string(text) != "bad" {
				t.Errorf("the file now holds %q", text)
			}
		})
	}
}

func TestAStockHookThatCannotRunIsNamed(t *testing.T) {
	for programs, hook := range map[string]string{"sh": "id: check-ast", "check-ast": "id: check-ast, args: [a.py]"} {
		root := isolate(t, programs)
		write(t, root+"/"+tree.PreCommitFile, "repos: [hooks: [{"+hook+"}]]")
		write(t, root+"/a.py", "")
		track(t, root, "a.py")
		if got := describe(Find(root, environ.Current())); !strings.HasPrefix(got, "not checked: pre-commit") {
			t.Errorf("%s: found:\n%s", hook, got)
		}
	}
}
