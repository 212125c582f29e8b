package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
)

// A finding is what one side learns at a step.
type finding struct {
	// verdict is "passed" also for a partial pass, and empty if nothing was asked.
	verdict string
	read    string
}

// everythingLine is the shell that runs everything at every step, the first included.
func (c codebase) everythingLine(spellStep) string { return c.everything }

// expertLine runs the tests of the module that was edited, nothing at the beginning or for prose, and everything
// before the stop. Where tests do not check types, the type check comes first, but only at the steps that are about
// types: the expert knows which those are, and never pays for it in vain.
func (c codebase) expertLine(step spellStep) string {
	switch step.kind {
	case beginning, proseEdit:
		return ""
	case stopping:
		return c.everything
	}
	line := fmt.Sprintf(c.ownTests, step.module)
	if step.kind == typesEdit && c.typeCheck != "" {
		return c.typeCheck + " && " + line
	}
	return line
}

// inShell returns the side that types the given lines.
func inShell(p *project, lineFor func(spellStep) string) func(spellStep) finding {
	return func(step spellStep) finding {
		line := lineFor(step)
		if line == "" {
			return finding{}
		}
		printed, passed := p.runUnhurried(line)
		if passed {
			return finding{"passed", printed}
		}
		return finding{"failed", printed}
	}
}

// A habit chooses the arguments of check_build while an agent works, or nil for no call. The server's instructions
// offer `tests` and `quick`, so there is a habit for each.
type habit func(step spellStep) *testsQuestion

// namesTests knows what the expert knows. It gives `tests` for the same tests, and `quick` in place of the type check.
func (c codebase) namesTests(step spellStep) *testsQuestion {
	switch {
	case step.kind == proseEdit:
		return nil
	case step.kind == typesEdit && c.typeCheck != "":
		return &testsQuestion{Quick: true}
	}
	return new(onlyTests(fmt.Sprintf(c.testFile, step.module)))
}

// asksQuick knows nothing of the project, and gives `quick` at every step.
func asksQuick(spellStep) *testsQuestion { return &testsQuestion{Quick: true} }

// A servedAgent has the server, and the hooks that init writes for Claude Code, but for the one that runs in the
// background: nobody waits for that one.
type servedAgent struct {
	session session
	client  *agent
	habit   habit
}

func (a *servedAgent) play(step spellStep) finding {
	switch step.kind {
	case beginning:
		a.client = a.session.connect("--share")
		return finding{read: a.session.send("", "SessionStart", `,"source":"startup"`).agent}
	case stopping:
		found := a.checkBuild(everyTest)
		said := a.session.stop()
		if said != (answer{}) {
			found.verdict = "held by the hook"
			found.read += said.agent + said.user
		}
		return found
	}
	if step.file != "" {
		fields := fmt.Sprintf(`,"tool_name":"Write","tool_input":{"file_path":%q}`, a.session.path(step.file))
		told := a.session.send("", "PostToolUse", fields).agent + a.afterTool("Write")
		if told != "" {
			return finding{"failed", told}
		}
	}
	question := a.habit(step)
	if question == nil {
		return finding{}
	}
	return a.checkBuild(*question)
}

func (a *servedAgent) afterTool(name string) string {
	return a.session.send("", "PostToolBatch", fmt.Sprintf(`,"tool_calls":[{"tool_name":%q}]`, name)).agent
}

// checkBuild calls until the verdict is no longer pending, with the hooks before and after each call.
func (a *servedAgent) checkBuild(question testsQuestion) finding {
	const tool = "mcp__marker-watch__check_build"
	question.TimeoutMs = 45_000
	found := finding{verdict: "pending"}
	for found.verdict == "pending" {
		hooked := a.session.runHook("marker-watch-mcp check --hook claude",
			`"session_id":%q,"cwd":%q,"hook_event_name":"PreToolUse","tool_name":%q,"tool_input":%s`,
			a.session.id, a.session.dir, tool, must(json.Marshal(question)))
		arguments := decode[struct {
			HookSpecificOutput struct{ UpdatedInput json.RawMessage }
		}](a.session, hooked.stdout).HookSpecificOutput.UpdatedInput
		r := a.client.call("check_build", "%s", arguments[1:len(arguments)-1])
		found.verdict = r.Verdict
		found.read += r.text + a.afterTool(tool)
	}
	return found
}

// logToolList tells the size of what a client reads once, and which no side's bytes include.
func (a *servedAgent) logToolList(b *testing.B) {
	tools := must(json.Marshal(must(a.client.ListTools(b.Context(), nil)).Tools))
	instructions := a.client.InitializeResult().Instructions
	b.Logf("Not counted: the list of tools is %d bytes, and the instructions %d.", len(tools), len(instructions))
}
