package hooks

import (
	"encoding/json"
	"strings"
)

// An Answer is all that a hook's process gives back. The zero Answer is silence.
type Answer struct {
	Stdout, Stderr string
	Code           int
}

// exitTellAgent has Claude Code show stderr to the model, and not stop.
const exitTellAgent = 2

type arguments = map[string]json.RawMessage

// fields are those that may stand at the top level or nested.
type fields struct {
	Context    string    `json:"additionalContext,omitempty"`
	Decision   string    `json:"decision,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Permission string    `json:"permissionDecision,omitempty"`
	Input      arguments `json:"updatedInput,omitempty"`
	ToolInput  arguments `json:"tool_input,omitempty"`
}

type nestedFields struct {
	Event string `json:"hookEventName"`
	fields
}

type snakeCaseFields struct {
	CursorContext string    `json:"additional_context,omitempty"`
	Followup      string    `json:"followup_message,omitempty"`
	CursorInput   arguments `json:"updated_input,omitempty"`
}

type output struct {
	fields
	snakeCaseFields
	Nested  *nestedFields `json:"hookSpecificOutput,omitempty"`
	Warning string        `json:"systemMessage,omitempty"`
}

func (o output) answer() Answer {
	encoded, _ := json.Marshal(o) // strings, and JSON that was parsed
	return Answer{Stdout: string(encoded) + "\n"}
}

func (e Event) place(where placement, said fields) Answer {
	var out output
	if where&exitCode != 0 {
		return Answer{Stderr: said.Context + said.Reason, Code: exitTellAgent}
	}
	if where&topLevel != 0 {
		out.fields = said
	}
	if where&nested != 0 {
		out.Nested = &nestedFields{e.name, said}
	}
	if where&snakeCase != 0 {
		out.snakeCaseFields = snakeCaseFields{said.Context, said.Reason, said.Input}
	}
	return out.answer()
}

// Tell gives the model a text. Before a stop it also sends the agent back to work.
func (e Event) Tell(text string) Answer {
	if e.Step == BeforeStop {
		return e.place(e.dialect.block, fields{Decision: "block", Reason: text})
	}
	if strings.EqualFold(e.name, "PostToolBatch") && e.Step != Later { // exit code 2 would end the agent's work
		return e.place(nested, fields{Context: text})
	}
	// Blocking here would replace the result of an edit that has succeeded.
	return e.place(e.dialect.context, fields{Context: text})
}

// Warn gives the person a text, and lets the agent stop.
func (e Event) Warn(text string) Answer {
	if e.dialect.block == snakeCase { // Cursor has no field for it, but logs stderr
		return Answer{Stderr: text}
	}
	return output{Warning: text}.answer()
}

// Fault tells the person of a fault in the hook itself, which the agent cannot mend. It blocks nothing.
func Fault(client string, getenv func(string) string, text string) Answer {
	d := dialectOf(client, input{}, getenv)
	answer := Event{dialect: d}.Warn(text)
	answer.Stderr = text + "\n"
	if !d.deniesOnFailure {
		answer.Code = 1
	}
	return answer
}

// StripsEnvironment reports whether the client gives its servers less of the environment than its hooks.
func (e Event) StripsEnvironment() bool { return e.dialect.stripsEnvironment }

// FillCall adds to the call's arguments the agent's folder, unless the model gave one, and any conversation's name.
func (e Event) FillCall(conversation string) Answer {
	var given arguments
	if len(e.arguments) > 0 && json.Unmarshal(e.arguments, &given) != nil {
		return Answer{} // the server says what is wrong with them
	}
	dir := string(given["dir"])
	hasDir := dir != "" && dir != "null" && dir != `""`
	if hasDir && conversation == "" {
		return Answer{}
	}
	if given == nil {
		given = arguments{}
	}
	if !hasDir {
		given["dir"], _ = json.Marshal(e.Dir)
	}
	if conversation != "" {
		given["conversation"], _ = json.Marshal(conversation)
	}
	said := fields{Input: given}
	if e.dialect.rewritesToolInput {
		said = fields{ToolInput: given}
	}
	if e.dialect.mustAllow {
		said.Permission = "allow"
	}
	return e.place(e.dialect.rewrite, said)
}
