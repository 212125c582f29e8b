package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/hooks"
	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/discover"
)

const (
	// hookChars stays under the 10,000 at which Claude Code cuts a hook's output.
	hookChars = 9000
	// editWait is how long an edit may hold the agent up for the eager checks.
	editWait = 2 * time.Second
	// watcherWait is how long a command line's watcher is awaited, which has no time limit of its own.
	watcherWait = 45 * time.Second
	// entryPoll is how often a hook looks for the daemon that the client's entry is starting.
	entryPoll = 20 * time.Millisecond
)

func runHook(line *options.Line) error {
	event, err := hooks.Read(line.Hook, os.Stdin, os.Getenv)
	if err != nil || event.Step == hooks.Nothing {
		return err
	}
	var answer hooks.Answer
	if event.Step != hooks.BeforeCheck {
		answer, err = askForHook(line, event)
	} else if isInProject(line, event) {
		answer = event.FillCall(leaveEnvironment(line, event))
	}
	fmt.Fprint(os.Stdout, answer.Stdout)
	fmt.Fprint(os.Stderr, answer.Stderr)
	if answer.Code != 0 {
		return exitError{code: answer.Code}
	}
	return err
}

// leaveEnvironment gives the hook's environment to the daemons that run, for a client that gives its server
// less of it. It returns the conversation under which they keep it, or "".
func leaveEnvironment(line *options.Line, event hooks.Event) (conversation string) {
	if !event.StripsEnvironment() {
		return ""
	}
	ask := func(daemon share.Info) mcpapi.CheckArguments { return hookQuestion(event, daemon, 0) }
	if answers, _ := checkAll(line, nil, ask, placeHook(line, event)...); len(answers) == 0 {
		return ""
	}
	return mcpapi.HookConversation(event.Session)
}

func askForHook(line *options.Line, event hooks.Event) (hooks.Answer, error) {
	began := time.Now()
	others := placeHook(line, event)
	if event.Step == hooks.Begin {
		awaitEntry(line)
		line.Wait = 0
	}
	if err := startForHook(line, others); err != nil && !errors.Is(err, share.ErrNoDaemon) {
		return hooks.Answer{}, err
	}
	answers, err := checkAll(line, nil, func(daemon share.Info) mcpapi.CheckArguments {
		return hookQuestion(event, daemon, max(0, event.Patience-time.Since(began)))
	}, others...)
	if exit, chosen := errors.AsType[exitError](err); chosen && errors.Is(exit.cause, share.ErrNoDaemon) {
		return hooks.Answer{}, nil
	} else if err != nil {
		return hooks.Answer{}, err
	}
	here, _ := realDir(line)
	return hookAnswer(event, answers, here), nil
}

// awaitEntry gives the client's entry, which starts at the same moment, --wait to start the daemon with its own flags.
func awaitEntry(line *options.Line) {
	here, _ := realDir(line)
	for deadline := time.Now().Add(line.Wait); time.Now().Before(deadline); time.Sleep(entryPoll) {
		running, _ := share.Find([]string{here}, line.Name, share.Describe)
		if closeAll(running); len(running) > 0 {
			return
		}
	}
}

func hookQuestion(event hooks.Event, daemon share.Info, wait time.Duration) mcpapi.CheckArguments {
	question := mcpapi.CheckArguments{Conversation: mcpapi.HookConversation(event.Session), Event: mcpapi.EventStop}
	hasWatcher := len(daemon.Command) > 0
	switch {
	case event.Step == hooks.Begin:
		question.Event = mcpapi.EventBegin
	case event.Step == hooks.BeforeCheck:
		question.Event = mcpapi.EventCall
	case event.Step == hooks.AfterEdit && hasWatcher:
		question.Event = mcpapi.EventEdit
		wait = min(wait, watcherWait)
	case event.Step == hooks.AfterEdit:
		question.Event = mcpapi.EventEdit
		wait = min(wait, editWait)
	case hasWatcher && daemon.Settings["run"] == "":
		wait = min(wait, watcherWait)
	}
	question.TimeoutMs = new(int(wait.Milliseconds()))
	return question
}

func hookAnswer(event hooks.Event, answers []checked, here string) hooks.Answer {
	if event.Step == hooks.Begin {
		return warnOfNotChecked(event, answers)
	}
	stopping := event.Step == hooks.BeforeStop
	var failing, unsure []checked
	for _, answer := range answers {
		failed := answer.Verdict == checks.Failed
		advice := cmp.Or(answer.Hook, &mcpapi.HookAdvice{}) // a fault has none
		answer.Diagnostics = slices.DeleteFunc(answer.Diagnostics, func(f watcher.Finding) bool { return f.Preexisting })
		if advice.Tell {
			failing = append(failing, answer)
		} else if stopping && !advice.Unchanged && !failed && answer.Verdict != checks.Passed {
			unsure = append(unsure, answer)
		}
	}
	report := results.FirstChars(describeAll(slices.Concat(failing, unsure), here, false), hookChars)
	switch {
	case len(failing) > 0 && !slices.ContainsFunc(failing, func(c checked) bool { return c.Verdict != checks.Passed }):
		return event.Tell("The checks pass, but tests were skipped or removed. Put them back, or say why they go:\n" + report)
	case len(failing) > 0:
		return event.Tell("The project's build is failing:\n" + report)
	case len(unsure) > 0:
		// The agent can do little about these, but the person should not take silence for a pass.
		return event.Warn(program + " could not confirm the build: " + report)
	case stopping:
		return warnOfNotChecked(event, answers)
	}
	return hooks.Answer{}
}

// warnOfNotChecked tells the person of the steps that were left out. Each comes with its reason once in a conversation.
func warnOfNotChecked(event hooks.Event, answers []checked) hooks.Answer {
	var text strings.Builder
	for _, answer := range answers {
		news := slices.DeleteFunc(answer.NotChecked, func(step discover.NotChecked) bool { return step.Why == "" })
		describeNotChecked(&text, mcpapi.CheckReply{NotChecked: news})
	}
	if text.Len() == 0 {
		return hooks.Answer{}
	}
	return event.Warn(program + " leaves out:\n" + results.FirstChars(text.String(), hookChars))
}
