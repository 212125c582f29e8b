package makefile

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"marker-watch-mcp/watcher/environ"
)

// dryProject has the sub-makes that the cases call. In a Makefile's text, > stands for the tab, and
// HARM for a command that leaves the file $(RAN).
func dryProject(t testing.TB, makefile string) (dir string, env environ.Env) {
	spell := strings.NewReplacer("\n>", "\n\t", "HARM", "touch $(RAN)").Replace
	dir = project(t, spell(makefile), "a.c", "", "old.mk", "",
		"safe/Makefile", spell("all:\n>HARM\nforced:\n>+HARM\nifdef LOUD\nall: forced\nendif\n"),
		"risky/Makefile", spell("all:\n>+HARM\nquiet:\n>HARM\n"))
	return dir, environ.Current().With("RAN=" + filepath.Join(dir, "ran"))
}

func hasRun(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "ran"))
	return err == nil
}

var harmfulDryRuns = map[string]string{
	"more beside a sub-make":      "a:\n>HARM && $(MAKE) -C safe",
	"more after a sub-make":       "a:\n>${MAKE} -C safe; HARM",
	"a continued line":            "a:\n>HARM; \\\n>$(MAKE) -C safe",
	"a plus":                      "a:\n>@-+HARM",
	"a plus beside the rule":      "a: ; +HARM",
	"CRLF":                        "a:\r\n>+HARM #\r\n",
	"a plus from a variable":      "P = +\na:\n>$(P)HARM",
	"a plus from a doubtful one":  "ifeq ($(shell echo 1),1)\nP = +\nelse\nP = @\nendif\na:\n>$(P)HARM",
	"a plus in a canned recipe":   "define steps\necho one\n+HARM\nendef\na:\n>$(steps)",
	"a plus from call":            "run = +$(1)\na:\n>$(call run,HARM)",
	"a plus through a function":   "P = $(if $(shell echo 1),+)\na:\n>$(strip $(P))HARM",
	"a plus from if":              "a:\n>$(if $(shell echo 1),+)HARM",
	"a target's own variable":     "a: P = +\na: b\nb:\n>$(P)HARM",
	"a computed variable":         "P_1 = +\na:\n>$(P_$(shell echo 1))HARM",
	"a prerequisite":              "a: b\nb: | c\nc:\n>+HARM",
	"a computed prerequisite":     "a: $(shell echo b)\nb:\n>+HARM",
	"a computed target":           "a: b\n$(shell echo b):\n>+HARM",
	"a second expansion":          ".SECONDEXPANSION:\na_needs = b\na: $$($$@_needs)\nb:\n>+HARM",
	"a pattern rule":              "a: x/liby.z\nlib%.z:\n>+HARM",
	"a suffix rule":               "a: a.o\n>true\n.c.o:\n>+HARM",
	"a static pattern":            "a: %: %.gen\n>true\na.gen:\n>+HARM",
	"a built-in rule's source":    "a: b.o\n>true\nb.c:\n>+HARM",
	"the default rule":            "a: b\n.DEFAULT:\n>+HARM",
	"a double colon":              "a::\n>true\na::\n>+HARM",
	"extra prerequisites":         ".EXTRA_PREREQS = b\na:\n>true\nb:\n>+HARM",
	"one shell":                   ".ONESHELL:\na:\n>HARM\n>$(MAKE) -C safe",
	"a rule from eval":            "define rule\n$(1):\n>HARM && $$(MAKE) -C safe\nendef\n$(foreach n,b a,$(eval $(call rule,$(n))))",
	"a rule from a variable":      "R = a: b\n$(R)\nb:\n>+HARM",
	"a rule from a shell":         "$(eval $(shell echo 'a: b'))\na:\nb:\n>+HARM",
	"a line after endif":          "ifeq ($(shell echo 1),1)\na:\nelse\nb:\nendif\n>+HARM",
	"a line after a skipped one":  "a:\nifdef NOT_SET\nX = 1\nendif\n>+HARM",
	"ifdef of an empty expansion": "X = $(EMPTY)\na:\nifdef X\n>+HARM\nendif",
	"the goal's name":             "a:\nifeq ($(MAKECMDGOALS),a)\n>+HARM\nendif",
	"a substitution":              "a:\n>$(MAKE) -C safe X=`HARM`",
	"a redirection":               "a:\n>$(MAKE) -C safe >$(RAN)",
	"a pipe":                      "a:\n>$(MAKE) -C safe | tee $(RAN)",
	"a sub-make's line":           "a:\n>$(MAKE) -C risky",
	"a sub-make's goal":           "a:\n>cd safe && $(MAKE) forced",
	"a sub-make's file":           "a:\n>$(MAKE) -sf risky/Makefile",
	"a sub-make's variable":       "a:\n>$(MAKE) -C safe LOUD=1",
	"an exported variable":        "export LOUD = 1\na:\n>$(MAKE) -C safe",
	"a variable before make":      "a:\n>LOUD=1 $(MAKE) -C safe",
	"the same Makefile":           "a:\n>$(MAKE) b\nb:\n>+HARM",
	"a loop":                      "a:\n>for d in safe risky; do $(MAKE) -C $$d; done",
	"a computed folder":           "a:\n>$(MAKE) -C $(shell echo risky)",
	"a cd that fails":             "a:\n>cd nowhere; $(MAKE) b\nb:\n>+HARM",
	"a cd that is passed over":    "a:\n>false && cd safe; $(MAKE) all\nall:\n>+HARM",
	"cleared flags":               "a:\n>MAKEFLAGS= $(MAKE) -C safe",
	"unexported flags":            "unexport MAKEFLAGS\na:\n>$(MAKE) -C safe",
	"another MAKE":                "MAKE = HARM\na:\n>$(MAKE)",
	"a file in a recipe":          "a:\n>$(file >$(RAN),x)",
	"a file through a variable":   "save = $(file >>$(1),x)\na:\n>echo $(call save,$(RAN))",
	"a file while reading":        "X := $(file >$(RAN),x)\na:",
	"a missing include":           "-include new.mk\na:\nnew.mk:\n>HARM",
	"an old include":              "include old.mk\na:\nold.mk: force\n>HARM\nforce:",
	"an include by pattern":       "-include a.d\na:\n%.d: %.c\n>HARM",
	"an include's prerequisite":   "a:\nMakefile: b\nb:\n>HARM",
	"a computed include":          "include $(shell echo risky/Makefile)\na: all",
}

func TestADryRunThatWouldRunARecipeIsRefused(t *testing.T) {
	for name, makefile := range harmfulDryRuns {
		t.Run(name, func(t *testing.T) {
			dir, env := dryProject(t, makefile)
			runner := newRunner(t, dir, RunnerConfig{})
			for _, request := range []Request{{DryRun: true}, {AdditionalArgs: "-kn"}, {AdditionalArgs: "--just-print"}} {
				request.Target = "a"
				request.Env = env
				if _, err := runner.Start(request); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "Makefile:") {
					t.Fatalf("%+v: %v", request.AdditionalArgs, err)
				}
			}
			plain := exec.Command("make", "-n", "a")
			plain.Dir = dir
			plain.Env = env.ForRun()
			if printed, _ := plain.CombinedOutput(); !hasRun(dir) {
				t.Errorf("make -n does no harm here, so the case proves nothing: %s", printed)
			}
		})
	}
}

func TestAnOrdinaryMakefileGetsItsDryRun(t *testing.T) {
	const unrelated = "\nrelease:\n>HARM && $(MAKE) -C risky\n"
	for name, makefile := range map[string]string{
		"a plain recipe":        "a:\n>@HARM",
		"a sub-make":            "a:\n>+@$(MAKE) --no-print-directory -j$(shell echo 2) -C safe V=$(shell echo 1)",
		"cd and a sub-make":     "a:\n>cd risky && $(MAKE) quiet >/dev/null 2>&1",
		"a loop":                "a:\n>set -e; for d in safe safe; do (cd $$d; $(MAKE)) || exit $$?; done",
		"folders as targets":    "DIRS = safe\n.PHONY: $(DIRS)\na: $(DIRS)\n$(DIRS):\n>$(MAKE) -C $@",
		"the same Makefile":     "a:\n>$(MAKE) b\n>$(MAKE) b\nb:\n>HARM",
		"make in a variable":    "SUB = HARM && $(MAKE) -C risky\na:\n>$(SUB)",
		"a plus inside a line":  "FORMAT = +%F\na:\n>date $(FORMAT); HARM",
		"a computed program":    "GO := $(shell echo go)\nifeq ($(shell uname),Darwin)\nQ = @\nendif\na:\n>$(Q)$(GO) build; HARM",
		"an untaken branch":     "a:\nifdef NOT_SET\n>+HARM\nendif",
		"rules from eval":       "define rule\n$(1): a.c\n>HARM\nendef\n$(foreach n,a b,$(eval $(call rule,$(n))))",
		"eval in a recipe":      "a:\n>$(eval TAG := $(shell echo 1))\n>echo $(TAG); HARM",
		"dependency files":      "OBJECTS := $(patsubst %.c,%.o,$(wildcard *.c))\n-include $(OBJECTS:.o=.d)\na: $(OBJECTS)\n>HARM\n%.o: %.c\n>HARM",
		"a current include":     "include old.mk\na:\nold.mk:\n>HARM",
		"a rule for any goal":   "-include .env\na:\n>HARM\n%:\n>@:",
		"flags":                 "MAKEFLAGS += --no-builtin-rules -s\nexport\na:\n>$(MAKE) -C safe",
		"a file that is read":   "X := $(file <a.c)\nsave = $(file >$(RAN),x)\na:\n>HARM",
		"a shell on its own":    "$(shell true)\n$(if $(shell echo 1),,$(error no))\na:\n>HARM",
		"a computed target":     "a: a.c\n>HARM\n$(shell echo b): c\n>HARM\nc:",
		"computed source files": "a: $(shell echo a).c\n>HARM",
	} {
		t.Run(name, func(t *testing.T) {
			dir, env := dryProject(t, makefile+unrelated)
			run, err := newRunner(t, dir, RunnerConfig{}).Start(Request{Target: "a", DryRun: true, Env: env})
			must(t, err)
			finish(t, run, Success)
			if hasRun(dir) {
				t.Error("a recipe ran")
			}
		})
	}
}

func TestADryRunIsExaminedWithItsVariablesAndNamesTheLine(t *testing.T) {
	dir, env := dryProject(t, "DIR = safe\na:\n>$(MAKE) -C $(DIR)")
	must(t, checkDryRun(dir, []string{"a"}, env))
	for _, err := range []error{
		checkDryRun(dir, []string{"DIR=risky", "a"}, env), checkDryRun(dir, []string{"a"}, env.With("LOUD=1")),
	} {
		if err == nil || !strings.HasSuffix(err.Error(), ": +touch $(RAN)") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzCheckDryRun(f *testing.F) {
	for _, makefile := range harmfulDryRuns {
		f.Add(makefile)
	}
	f.Fuzz(func(t *testing.T, makefile string) {
		dir, env := dryProject(t, makefile)
		if err := checkDryRun(dir, []string{"a"}, env); err != nil && !errors.Is(err, ErrRefused) {
			t.Error(err)
		}
	})
}
