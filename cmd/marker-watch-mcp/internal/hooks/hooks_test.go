package hooks

import (
	"encoding/json"
	"strings"
	"testing"
)

func noVariables(string) string { return "" }

var steps = []struct {
	client, input string
	want          Step
}{
	{"claude", `{"hook_event_name":"SessionStart","source":"startup"}`, Begin},
	{"claude", `{"hook_event_name":"SessionStart","source":"compact"}`, Nothing},
	{"claude", "\uFEFF{\r\n\"hook_event_name\":\"SubagentStop\"}\r\n", BeforeStop},
	{"claude", `{"hook_event_name":"Stop","stop_hook_active":true}`, Nothing},
	{"claude", `{"hook_event_name":"PostToolUse","tool_name":"Bash"}`, AfterEdit},
	{"claude", `{"hook_event_name":"PostToolUse","tool_name":"read_file","timestamp":"now"}`, Nothing},
	{"claude", `{"hook_event_name":"PreToolUse","tool_name":"mcp__plugin_marker-watch_marker-watch__check_build"}`, BeforeCheck},
	{"claude", `{"hook_event_name":"PreToolUse","tool_name":"mcp__other__check_build"}`, Nothing},
	{"codex", `{"hook_event_name":"PreToolUse","tool_name":"mcp__marker_watch_types__check_build"}`, BeforeCheck},
	{"codex", `{"hook_event_name":"PreToolUse","tool_name":"mcp__marker_watch__make_check_build"}`, Nothing},
	{"vscode", `{"hook_event_name":"PreToolUse","tool_name":"run_in_terminal"}`, Nothing},
	{"vscode", `{"hook_event_name":"PostToolUse","tool_name":"replace_string_in_file"}`, AfterEdit},
	{"cursor", `{"hook_event_name":"stop","status":"completed","loop_count":0}`, BeforeStop},
	{"cursor", `{"hook_event_name":"stop","status":"completed","loop_count":1}`, Nothing},
	{"cursor", `{"hook_event_name":"stop","status":"aborted"}`, Nothing},
}

func TestWhichEventsCallForAnAnswer(t *testing.T) {
	for _, c := range steps {
		if event, err := Read(c.client, strings.NewReader(c.input), noVariables); err != nil || event.Step != c.want {
			t.Errorf("%s %s: step %d, want %d: %v", c.client, c.input, event.Step, c.want, err)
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
		event, err := Read("cursor", strings.NewReader(text), noVariables)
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
		event, err := Read(dialects[client%uint(len(dialects))].name, strings.NewReader(text), noVariables)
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
