package finding

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/environ"
)

const workflowPath = "/.github/workflows/ci.yml"

func TestACheckNamesItsLineAndIsFoundAgainAfterAnEdit(t *testing.T) {
	root := isolate(t, usualPrograms)
	write(t, root+workflowPath, "on: push\njobs:\n  a:\n    steps:\n      - run: |\n          cd .\n          go vet ./...\n")
	before := Find(root, environ.Current())
	if len(before.Checks) != 1 || before.Checks[0].Source != ".github/workflows/ci.yml:7" || !before.Checks[0].IsQuick {
		t.Fatalf("found %+v", before.Checks)
	}
	write(t, root+"/.github/workflows/new.yml", "on: push")
	if !before.Seen.Changed(environ.Current()) {
		t.Error("a new workflow is not noticed")
	}
}

func TestUVsOwnEnvironmentIsUsed(t *testing.T) {
	root := isolate(t, "uv")
	for _, name := range []string{"uv.lock", "pytest.ini", "test_a.py", "../env/bin/pytest"} {
		write(t, root+"/"+name, "")
	}
	result := Find(root, environ.Current().With("UV_PROJECT_ENVIRONMENT=../env"))
	if got, want := describe(result), "test = uv run --no-sync pytest\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWorkflowPastALimitIsNamed(t *testing.T) {
	aliases := "a0: &a0 [x, x]\n"
	for i := range 30 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, text := range map[string]string{
		"size":    "# " + strings.Repeat("x", 1<<20),
		"nesting": "a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"aliases": aliases,
		"steps":   "on: push\njobs: {a: {steps: [" + strings.Repeat("run: ls, ", 6000) + "]}}",
	} {
		root := isolate(t, usualPrograms)
		write(t, root+workflowPath, text)
		if got := Find(root, environ.Current()).Problems; len(got) != 1 || !strings.Contains(got[0], "than") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// FuzzCI covers the readers of workflows, their expressions, GitLab CI, tox, nox, pre-commit, poe, deno, nx,
// cargo's aliases, MkDocs and Sphinx.
func FuzzCI(f *testing.F) {
	names := []string{
		workflowPath[1:], ".gitlab-ci.yml", "tox.ini", "pyproject.toml", "noxfile.py", tree.PreCommitFile, "deno.jsonc", "nx.json",
		".cargo/config.toml", "mkdocs.yml", "docs/conf.py",
	}
	for _, file := range []string{"github", "gitlab", "pythontasks", "deno", "enforcing", "following", "hatch", "otherwork"} {
		for _, fixture := range readFixtures(f, "testdata/"+file+".txt") {
			for name, text := range fixture.sections {
				if at := slices.Index(names, name); at >= 0 {
					f.Add(uint8(at), text)
				}
			}
		}
	}
	root := isolate(f, usualPrograms)
	write(f, root+"/.github/workflows/all.yml", "jobs: {a: {steps: [run: tox; nox; pre-commit run; nx lint; deno task test; poe check; cargo lint, "+
		"run: mkdocs build; sphinx-build docs out]}}")
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		path := root + "/" + names[int(which)%len(names)]
		write(t, path, text)
		defer write(t, path, "")
		var earlier []string
		for _, check := range Find(root, environ.Current()).Checks {
			if slices.Contains(earlier, check.Name) || !list.IsSubset(check.Needs, earlier) || list.Mentions(check.Run, computed+" \x00") {
				t.Errorf("bad check %+v", check)
			}
			earlier = append(earlier, check.Name)
		}
	})
}
