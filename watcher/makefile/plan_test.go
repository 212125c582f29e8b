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
