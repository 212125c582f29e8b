package makefile

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPredictedPathsAreWhatTheShellPrints(t *testing.T) {
	dir, err := filepath.EvalSymlinks(project(t, "", "mk/é b.mk", "", "mk/a.mk", ""))
	must(t, err)
	must(t, os.Symlink("mk", filepath.Join(dir, "link")))
	for _, command := range []string{
		"pwd", "dirname Makefile", "dirname mk/a.mk", "dirname mk//", "dirname /a", "dirname /", "dirname ./a/../b/c",
		`dirname "mk/é b.mk"`, "cd mk && pwd", "cd mk/..; pwd", "realpath mk/a.mk", "readlink -f mk",
		"pwd -P", "pwd -L", "cd link && pwd", "cd link && pwd -P",
	} {
		shell := exec.Command("sh", "-c", command)
		shell.Dir = dir
		printed, err := shell.Output()
		must(t, err)
		if got, want := newParser(dir, nil).expand("$(shell "+command+")"), strings.TrimSpace(string(printed)); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestOtherCommandsStayUnknown(t *testing.T) {
	for _, command := range []string{
		"", "pwd | sed s/a/b/", "dirname $$HOME", "dirname `which go`", "dirname a b", "dirname $(shell which go)",
		"dirname --help", "pwd --help", "cd mk && ls", "realpath absent", "which a.exe", "dirname 'open",
	} {
		if got := newParser(t.TempDir(), nil).expand("$(shell " + command + ")"); got != unknown {
			t.Errorf("%s: got %q", command, got)
		}
	}
}

func TestARuleForAnAbsolutePathIsUnlistedButRuns(t *testing.T) {
	file := read(t, project(t, "/opt/tool: ## Fetch\n/opt/secret: ## @internal\na: /opt/tool ## A\n"))
	if got := listNames(Selection{All: true}.Exposed(file)); got != "a" {
		t.Errorf("listed: %s", got)
	}
	if got := listNames(Selection{Allowed: []string{"/opt/tool", "/opt/secret"}}.Exposed(file)); got != "/opt/tool" {
		t.Errorf("listed on request: %s", got)
	}
	if _, err := (Selection{}).Lookup(file, "/opt/tool"); err != nil {
		t.Error(err)
	}
}

func TestAnIncludeUnderThePhysicalFolderIsRead(t *testing.T) {
	file := read(t, project(t, "ROOT := ${shell pwd -P}\ninclude ${ROOT}/mk/a.mk\n", "mk/a.mk", "a: ## A\n"))
	if got := strings.Join(summary(file.Targets), "|"); got != "a=A" || len(file.Warnings) > 0 {
		t.Errorf("got %q, with warnings %q", got, file.Warnings)
	}
}
