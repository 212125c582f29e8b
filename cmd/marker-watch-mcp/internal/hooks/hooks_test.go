package hooks

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func noVariables(string) string { return "" }

var steps = []struct {
	client, input string
	want          Step
}{
	{"claude", `{"hook_event_name":"SessionStart","source":"startup"}`, Begin},
	{"claude", `{"hook_event_name":"SessionStart","source":"compact"}`, Resume},
	{"claude", `{"hook_event_name":"SessionStart","source":"fork"}`, Resume},
	{"claude", `{"hook_event_name":"SubagentStop","agent_id":"a","agent_type":""}`, Nothing},
	{"claude", `{"hook_event_name":"SubagentStop","agent_id":"a","agent_type":"Plan"}`, BeforeStop},
	{"claude", `{"hook_event_name":"PostToolBatch","tool_calls":[{"tool_name":"Read"},{"tool_name":"Bash"}]}`, AfterCommand},
	{"claude", `{"hook_event_name":"PostToolBatch","tool_calls":[{"tool_name":"Read"}]}`, Nothing},
	{"gemini", `{"hook_event_name":"AfterTool","tool_name":"run_shell_command"}`, AfterCommand},
	{"copilot", `{"hook_event_name":"PostToolUse","tool_name":"write_bash"}`, AfterCommand},
	{"vscode", `{"hook_event_name":"PostToolUse","tool_name":"run_in_terminal"}`, AfterCommand},
	{"cursor", `{"hook_event_name":"afterShellExecution"}`, AfterCommand},
	{"claude", "\uFEFF{\r\n\"hook_event_name\":\"SubagentStop\"}\r\n", BeforeStop},
	{"claude", `{"hook_event_name":"Stop","stop_hook_active":true}`, BeforeStop},
	{"claude", `{"hook_event_name":"PostToolUse","tool_name":"Bash"}`, AfterCommand},
	{"claude", `{"hook_event_name":"PostToolUse","tool_name":"read_file","timestamp":"now"}`, Nothing},
	{"claude", `{"hook_event_name":"PreToolUse","tool_name":"mcp__plugin_marker-watch_marker-watch__check_build"}`, BeforeCheck},
	{"claude", `{"hook_event_name":"PreToolUse","tool_name":"mcp__other__check_build"}`, Nothing},
	{"codex", `{"hook_event_name":"PreToolUse","tool_name":"mcp__marker_watch_types__check_build"}`, BeforeCheck},
	{"codex", `{"hook_event_name":"PreToolUse","tool_name":"mcp__marker_watch__make_check_build"}`, Nothing},
	{"vscode", `{"hook_event_name":"PreToolUse","tool_name":"run_in_terminal"}`, Nothing},
	{"vscode", `{"hook_event_name":"PostToolUse","tool_name":"replace_string_in_file"}`, AfterEdit},
	{"cursor", `{"hook_event_name":"stop","status":"completed","loop_count":0}`, BeforeStop},
	{"cursor", `{"hook_event_name":"stop","status":"completed","loop_count":1}`, BeforeStop},
	{"cursor", `{"hook_event_name":"stop","status":"aborted"}`, Nothing},
}

func TestWhichEventsCallForAnAnswer(t *testing.T) {
	for _, c := range steps {
		if event, err := Read(c.client, false, strings.NewReader(c.input), noVariables); err != nil || event.Step != c.want {
			t.Errorf("%s %s: step %d, want %d: %v", c.client, c.input, event.Step, c.want, err)
		}
	}
}

func TestTheLateHookRunsOnlyWhereItCanWakeAnAgent(t *testing.T) {
	for fields, want := range map[string]Step{
		`"tool_name":"Edit"`:                   Later,
		`"tool_name":"Bash"`:                   Later,
		`"tool_name":"Edit","agent_id":"a"`:    Nothing,
		`"tool_name":"Edit","timestamp":"now"`: Nothing,
		`"tool_name":"Bash","timestamp":"now"`: AfterCommand,
	} {
		event, err := Read("claude", true, strings.NewReader(`{"hook_event_name":"PostToolUse",`+fields+"}"), noVariables)
		if err != nil || event.Step != want {
			t.Errorf("%s: step %d, want %d: %v", fields, event.Step, want, err)
		}
	}
}

func TestTheFilesThatAnEditNames(t *testing.T) {
	const patch = `"*** Begin Patch\r\n*** Update File: a b.ts\r\n*** Move to: é.ts\n+*** Add File: text\n*** End Patch"`
	for fields, want := range map[string][]string{
		`"tool_name":"Edit","tool_input":{"file_path":"/a"}`:                           {"/a"},
		`"tool_name":"multi_replace","tool_input":{"replacements":[{"filePath":"a"}]}`: {"a"},
		`"tool_name":"apply_patch","tool_input":{"command":` + patch + "}":             {"a b.ts", "é.ts"},
		`"tool_name":"apply_patch","tool_input":` + patch:                              {"a b.ts", "é.ts"},
		`"tool_calls":[{"tool_name":"Read","tool_input":{"file_path":"a"}}]`:           nil,
		`"tool_name":"Bash","tool_input":{"command":` + patch + "}":                    nil,
	} {
		event, err := Read("claude", false, strings.NewReader("{"+fields+"}"), noVariables)
		if err != nil || !slices.Equal(event.Edited, want) {
			t.Errorf("%s: got %q: %v", fields, event.Edited, err)
		}
	}
}

func TestFillDirKeepsWhatTheModelGave(t *testing.T) {
	for given, want := range map[string]string{
		`{"timeoutMs":12345678901234567890,"dir":""}`: `{"dir":"/é \"x\"","timeoutMs":12345678901234567890}`,
		`null`:           `{"dir":"/é \"x\""}`,
		`{"dir":"/own"}`: "",
		`[1]`:            "",
	} {
		text := `{"cwd":"/é \"x\"","tool_input":` + given + "}"
		event, err := Read("cursor", false, strings.NewReader(text), noVariables)
		if want != "" {
			want = `{"updated_input":` + want + "}\n"
		}
		if got := event.FillCall(""); err != nil || got != (Answer{Stdout: want}) {
			t.Errorf("%s: %+v, %v", given, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for i, c := range steps {
		f.Add(uint(i), c.input)
	}
	f.Fuzz(func(t *testing.T, client uint, text string) {
		event, err := Read(dialects[client%uint(len(dialects))].name, client%2 == 1, strings.NewReader(text), noVariables)
		if err != nil {
			return
		}
		for _, answer := range []Answer{event.Tell(text), event.Warn(text), event.FillCall("")} {
			if answer.Stdout != "" && !json.Valid([]byte(answer.Stdout)) || answer.Code != 0 && event.dialect.name != "claude" {
				t.Errorf("%+v", answer)
			}
		}
	})
}
