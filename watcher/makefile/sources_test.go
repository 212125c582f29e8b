package makefile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"marker-watch-mcp/watcher/environ"
)

func TestIncludesBesideTheirMakefile(t *testing.T) {
	dir := project(t, "include mk/main.mk mk/parts/*.mk",
		"mk/main.mk", "HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))\ninclude $(CURDIR)/one.mk $(HERE)two.mk",
		"one.mk", "one:", "mk/two.mk", "two:", "mk/parts/three.mk", "three:", "mk/parts/.draft.mk", "draft:")
	if got := summary(read(t, dir).Targets); !slices.Equal(got, []string{"one?", "two?", "three?"}) {
		t.Errorf("got %q", got)
	}
}

func TestTroublesomeIncludesAreSkippedWithAWarning(t *testing.T) {
	dir := project(t, "", "loop.mk", "include link.mk", "huge.mk", "", "wide.mk", "\xff\xfea\x00:\x00", "folder/x", "")
	must(t, os.Symlink("loop.mk", dir+"/link.mk"))
	must(t, os.Truncate(dir+"/huge.mk", 1<<32))
	must(t, syscall.Mkfifo(dir+"/fifo.mk", 0o600))
	for line, want := range map[string]string{
		"include loop.mk":               "loop.mk:1: include link.mk is skipped: it includes itself",
		"include missing.mk":            "Makefile:2: include missing.mk is skipped: no such file",
		"-include huge.mk":              "larger than 8 MiB",
		"include fifo.mk":               "not a regular file",
		"include folder":                "not a regular file",
		"include wide.mk":               "UTF-16",
		"include $(shell touch ran).mk": "only running make",
		"$(shell touch ran): ## Text":   "only running make",
		"define OPEN":                   "no endef",
		"    echo spaces":               "starts with a tab",
	} {
		write(t, dir, "Makefile", "a: ## A\n"+line+"\n")
		file := read(t, dir)
		if len(file.Targets) != 1 || len(file.Warnings) != 1 || !strings.Contains(file.Warnings[0], want) || file.Changed(environ.Current()) {
			t.Errorf("%s: targets %v, warnings %q, want %q", line, file.Targets, file.Warnings, want)
		}
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("reading ran a command")
	}
}

func TestUnreadableMakefileNamesTheCause(t *testing.T) {
	var many strings.Builder
	for i := range maxTargets + 1 {
		fmt.Fprintf(&many, "t%d:\n", i)
	}
	dir := project(t, "", "wide", "\xff\xfea\x00", "mac", "a:\rb:\r", "many", many.String())
	must(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	for name, want := range map[string]string{
		"missing": "no such file", "wide": "UTF-16", "mac": "CR alone", "fifo": "not a regular file", "many": "more than 100000 targets",
	} {
		if _, err := Read(filepath.Join(dir, name), dir, environ.Current()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", name, err, want)
		}
	}
}

func TestWhatMultipliesComesToAnEnd(t *testing.T) {
	dir := project(t, "")
	doubling := "V0 = x\n"
	for i := range 60 {
		doubling += fmt.Sprintf("V%d = $(V%d)$(V%d)\n", i+1, i, i)
		write(t, dir, fmt.Sprint(i, ".mk"), fmt.Sprintf("-include %d.mk %d.mk", i+1, i+1))
	}
	for _, link := range []string{"p", "q", "r"} {
		must(t, os.Symlink(".", filepath.Join(dir, link)))
	}
	for _, text := range []string{
		doubling + "$(V60): ## Text", "A = $(A)$(A)\n$(A): ## Text", "include 0.mk", "include " + strings.Repeat("*/", 20) + "x",
		strings.Repeat("$(", 100_000) + strings.Repeat(")", 100_000) + ": ## Text",
	} {
		write(t, dir, "Makefile", text+"\nlast: ## Text\n")
		if file := read(t, dir); !slices.Equal(summary(file.Targets), []string{"last=Text"}) || len(file.Warnings) == 0 {
			t.Errorf("%.40q: %d targets, warnings %.200q", text, len(file.Targets), file.Warnings)
		}
	}
}

func TestChanged(t *testing.T) {
	for name, want := range map[string]bool{
		"Makefile": true, "one.mk": true, "optional.mk": true, "parts/new.mk": true, "plugins/new/rules.mk": true,
		"parts/notes.txt": false, "new.c": false,
	} {
		dir := project(t, "SOURCES := $(wildcard *.c)\ninclude one.mk parts/*.mk $(wildcard plugins/*/rules.mk)\n-include optional.mk\nall: $(SOURCES)", "one.mk", "a:")
		file := read(t, dir)
		if file.Changed(environ.Current()) {
			t.Fatal("changed before any edit")
		}
		if write(t, dir, name, "b:"); file.Changed(environ.Current()) != want {
			t.Errorf("after writing %s: want %v", name, want)
		}
	}
}

func TestChangedSeesARemoval(t *testing.T) {
	dir := project(t, "include one.mk", "one.mk", "a:")
	file := read(t, dir)
	if must(t, os.Remove(dir+"/one.mk")); !file.Changed(environ.Current()) {
		t.Error("not seen")
	}
}

func TestTheAskersVariablesAreRead(t *testing.T) {
	dir := project(t, "MODE ?= dev\ninclude $(MODE).mk", "dev.mk", "serve:", "ci.mk", "verify:")
	file, err := Read(filepath.Join(dir, "Makefile"), dir, environ.Env{"MODE=ci"})
	must(t, err)
	if got := summary(file.Targets); !slices.Equal(got, []string{"verify?"}) {
		t.Errorf("got %q", got)
	}
	if file.Changed(environ.Env{"MODE=ci", "OTHER=1"}) || !file.Changed(nil) {
		t.Error("only MODE decides")
	}
}
