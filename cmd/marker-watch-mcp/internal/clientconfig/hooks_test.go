package clientconfig

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func addHooks(t *testing.T, c Client, h Hooks) Edit {
	t.Helper()
	edit, err := c.AddHooks(h, Edit{})
	if err != nil {
		t.Fatal(err)
	}
	put(t, edit.Path, string(edit.Text))
	return edit
}

const byteOrderMark = "\uFEFF"

const usersHooks = "{\n  // café\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"say done\"}]}]}\n}\n"

func TestHooksJoinTheUsersOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range clients {
		for _, before := range []string{usersHooks, byteOrderMark + strings.ReplaceAll(usersHooks, "\n", "\r\n")} {
			put(t, c.hooks.path, before)
			after := string(addHooks(t, c, Hooks{Program: "marker-watch-mcp"}).Text)
			mixed := strings.Contains(before, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n")
			if !onlyAddsTo(before, after) || mixed || strings.Count(after, "check --hook "+c.name) != len(c.hooks.slots(Hooks{})) {
				t.Errorf("%s:\n%s", c.name, after)
			}
			for _, step := range []struct {
				place   string
				changes bool
			}{{"", false}, {"--cwd web2", true}, {"--cwd web", true}, {"--cwd web", false}} {
				if next := addHooks(t, c, Hooks{Program: "other", Place: step.place}); next.Changes != step.changes {
					t.Errorf("%s, %+v:\n%s", c.name, step, next.Text)
				}
			}
		}
	}
}

func TestHooksOfAnEarlierReleaseAreUpdated(t *testing.T) {
	t.Chdir(t.TempDir())
	c := clients[0]
	put(t, c.hooks.path, `{"hooks": {
		"PostToolUse": [{"hooks": [{"command": "'/my tools/marker-watch-mcp' check --hook claude --name types"}]}],
		"Stop": [{"hooks": [{"command": "/opt/marker-watch-mcp check --hook claude"}]}]}}`)
	addHooks(t, c, Hooks{Program: "marker-watch-mcp"})
	var settings struct{ Hooks map[string][]hook }
	if err := json.Unmarshal(addHooks(t, c, Hooks{Program: "marker-watch-mcp", AwaitEntry: true}).Text, &settings); err != nil {
		t.Fatal(err)
	}
	for event, flags := range map[string]string{
		"PostToolUse": " --name types" + exitWithAnswer, "Stop": exitWithAnswer, "SessionStart": " --wait 3s" + exitQuietly,
	} {
		groups := settings.Hooks[event]
		if len(groups) != 1+strings.Count(event, "PostToolUse") || groups[0].Hooks[0].Command != "command -v marker-watch-mcp >/dev/null && marker-watch-mcp check --hook claude"+flags {
			t.Errorf("%s: %+v", event, groups)
		}
	}
}

func TestAHookForCommandsIsAddedUnlessOneCoversThem(t *testing.T) {
	t.Chdir(t.TempDir())
	codex := clients[slices.IndexFunc(clients, func(c Client) bool { return c.name == "codex" })]
	for matcher, want := range map[string]int{"Edit|Write": 2, "Edit|Write|Bash": 1, "*": 1, "": 1} {
		put(t, codex.hooks.path, `{"hooks": {"PostToolUse": [
			{"matcher": "`+matcher+`", "hooks": [{"command": "marker-watch-mcp check --hook codex"}]}]}}`)
		var settings struct{ Hooks map[string][]hook }
		err := json.Unmarshal(addHooks(t, codex, Hooks{Program: "marker-watch-mcp"}).Text, &settings)
		if groups := settings.Hooks["PostToolUse"]; err != nil || len(groups) != want {
			t.Errorf("%q: %+v, %v", matcher, groups, err)
		}
	}
}

func TestWhatAUserAddedToAHookStays(t *testing.T) {
	for before, want := range map[string]string{
		"A=1 mw check --hook codex 2>>log # mine": "command -v mw >/dev/null && A=1 mw check --hook codex 2>>log; exit 0 # mine",
		"cd web && mw check --hook codex;":        "cd web && mw check --hook codex; exit 0",
		"mw check --hook codex; exit 3":           "mw check --hook codex; exit 3",
		"mw check --hook codex &":                 "mw check --hook codex &",
	} {
		if got := harmless(before, exitQuietly); got != want {
			t.Errorf("%s: got %s", before, got)
		}
	}
}

func FuzzHarmless(f *testing.F) {
	f.Add("A=1 '/a b/marker-watch-mcp' check --hook codex 2>>log # mine")
	f.Fuzz(func(t *testing.T, before string) {
		once := harmless(before, exitWithAnswer)
		if twice := harmless(once, exitWithAnswer); twice != once {
			t.Errorf("%q, and then %q", once, twice)
		}
	})
}

func FuzzAddHooks(f *testing.F) {
	for i, sample := range append([]string{usersHooks}, jsonSamples...) {
		f.Add(uint(i), sample)
	}
	f.Fuzz(func(t *testing.T, client uint, before string) {
		c, h := clients[client%uint(len(clients))], Hooks{Program: "marker-watch-mcp", AwaitEntry: true}
		first, err := c.AddHooks(h, Edit{Path: c.hooks.path, Text: []byte(before)})
		if err != nil {
			return
		}
		if second, err := c.AddHooks(h, Edit{Path: first.Path, Text: first.Text}); err != nil || second.Changes {
			t.Errorf("%q the second time: %v\n%s", before, err, second.Text)
		}
	})
}
