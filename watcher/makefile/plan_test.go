package makefile

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"marker-watch-mcp/watcher/environ"
)

func planOf(t *testing.T, text, goal string) (Plan, error) {
	dir := t.TempDir()
	for name, content := range map[string]string{"Makefile": text, "a.c": "", "b.c": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	recipes, err := ReadRecipes(filepath.Join(dir, "Makefile"), environ.Current())
	if err != nil {
		return Plan{}, err
	}
	return recipes.Plan(goal, map[string]string{"GIVEN": "given"}), nil
}

const plannedMakefile = `
GIVEN = overridden
EARLY := $(shell early)
UNUSED = $(shell unused)
.PHONY: goal
goal: OWN += own
goal: a.o b ; -@echo $(OWN) $(GIVEN) $(shell late)
ifeq (1,2)
	untaken
endif
	$(foreach n,1 2,x$(n)) $(if $(GIVEN),yes,no) $^
.c.o:
	compile $< $@ $(OWN)
gaps: absent
	$(call f)
`

func TestPlan(t *testing.T) {
	got, err := planOf(t, plannedMakefile, "goal")
	want := Plan{
		Commands: []Command{
			{Text: "compile a.c a.o  own", File: "a.o"},
			{Text: "echo  own given " + Computed, MayFail: true},
			{Text: "x1 x2 yes a.o b"},
		},
		Queries: []string{"early", "late"}, Compiled: []string{"b"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	if got, _ := planOf(t, plannedMakefile, "gaps"); len(got.Gaps) != 2 {
		t.Errorf("want a gap for the prerequisite and one for the call, got %q", got.Gaps)
	}
}

func TestPlanGivesWhatIsExported(t *testing.T) {
	t.Setenv("FROM_SHELL", "old")
	const goal = "\ngoal: ; run\n"
	for text, want := range map[string][]string{
		"A = 1":                                  nil,
		"export A = $(B)\nB = 2":                 {"A=2"},
		"A = 1\nB = 2\nexport A B\nunexport B":   {"A=1"},
		"A = 1\nexport":                          {"A=1", "GIVEN=given"},
		"A = 1\nexport\nunexport":                nil,
		"A = 1\n.EXPORT_ALL_VARIABLES:":          {"A=1", "GIVEN=given"},
		"A = 1\nexport $(shell names)":           {"A=1", "GIVEN=given"},
		"override export A := $(shell x)":        {"A=" + Computed},
		"export define A\nx\nendef":              {"A=" + Computed},
		"goal: export A = 1\nb: export B = 1":    {"A=1"},
		"g%: export A = 1":                       {"A=1"},
		"export A = 1\ngoal: A = 2":              {"A=2"},
		"A = 1\ngoal: export A ?= 2":             {"A=1"},
		"export A = out/$@":                      {"A=out/" + Computed},
		"FROM_SHELL = new":                       {"FROM_SHELL=new"},
		"ifdef NOT_SET\nexport A = 1\nendif":     nil,
		"ifeq ($(shell x),y)\nexport A=1\nendif": {"A=1"},
	} {
		plan, err := planOf(t, text+goal, "goal")
		if err != nil || len(plan.Commands) != 1 || !reflect.DeepEqual(plan.Commands[0].Env, want) {
			t.Errorf("%q: got %+v, %v, want %q", text, plan.Commands, err, want)
		}
	}
}

func TestDoubts(t *testing.T) {
	for text, want := range map[string]int{
		"MAKEFLAGS += -i": 1, "MAKEFLAGS = -sn": 1, "MAKEFLAGS += --ignore-errors": 1,
		"MAKEFLAGS += -rR --no-print-directory -j4": 0, "$(eval goal: more)": 1, "include $(shell name)": 1,
		"-include absent.mk": 0, "SHELL = ./own.sh": 1, "SHELL = /usr/bin/env bash -e": 0, "SHELL := $(shell which bash)": 0,
	} {
		if plan, _ := planOf(t, text+"\ngoal: ; run\n", "goal"); len(plan.Doubts) != want {
			t.Errorf("%s: got the doubts %q, want %d", text, plan.Doubts, want)
		}
	}
}

func FuzzPlan(f *testing.F) {
	f.Add(plannedMakefile)
	f.Fuzz(func(t *testing.T, text string) {
		plan, _ := planOf(t, text, "goal")
		for _, command := range plan.Commands {
			if indexBare(command.Text, unknown) >= 0 {
				t.Errorf("%q holds the mark of an unknown value", command.Text)
			}
		}
	})
}
