package mcpapi

import (
	"context"

	"marker-watch-mcp/watcher/checks"
)

// The events of a hook. EventCall comes before a call of the agent's, and only leaves the hook's environment.
const (
	EventBegin   = "begin"
	EventResume  = "resume"
	EventCall    = "call"
	EventEdit    = "edit"
	EventCommand = "command"
	EventLater   = "later"
	EventStop    = "stop"
)

// HookArguments are those of check_build that only hooks give.
type HookArguments struct {
	// Event makes the call a hook's. The reply then has Hook.
	Event string `json:"event,omitempty" enum:"begin,resume,call,edit,command,later,stop" unlisted:"yes"`
	// LendsEnvironment has the conversation's calls take the hook's environment, since the client strips its server's.
	LendsEnvironment bool `json:"lendsEnvironment,omitempty" unlisted:"yes"`
	checks.Hook
}

// HookConversation names the conversation of the hooks of a client's session.
func HookConversation(session string) string { return "hook " + session }

func askForHook(
	ctx context.Context, project *checks.Project, question checks.Question, event string,
) (checks.Answer, checks.Advice, error) {
	switch event {
	case EventBegin, EventResume:
		answer, advice := project.Begin(question, event == EventBegin)
		return answer, advice, nil
	case EventEdit:
		return project.AfterEdit(ctx, question)
	case EventCommand:
		return project.AfterCommand(ctx, question)
	case EventLater:
		return project.Later(ctx, question)
	case EventStop:
		return project.BeforeStop(ctx, question)
	}
	return checks.Answer{Verdict: checks.Pending}, checks.Advice{}, nil
}
