package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
)

const (
	// hookChars stays under the 10,000 at which Claude Code cuts a hook's output.
	hookChars = 9500
	noteChars = 1000
	// editWait is how long an edit may hold the agent up for the eager checks.
	editWait = 2 * time.Second
	// laterDelay lets the hook that the agent waits for speak first.
	laterDelay = editWait + 500*time.Millisecond
	// watcherWait is how long a command line's watcher is awaited, which has no time limit of its own.
	watcherWait = 45 * time.Second
	// entryPoll is how often a hook looks for the daemon that the client's entry is starting.
	entryPoll = 20 * time.Millisecond
)

func runHook(line *options.Line) error {
	event, err := hooks.Read(line.Hook, line.Later, os.Stdin, os.Getenv)
	if err != nil || event.Step == hooks.Nothing {
		return err
	}
	event.Dir = nearestFolder(event.Dir)
	var answer hooks.Answer
	if event.Step != hooks.BeforeCheck {
		answer, err = askForHook(line, event)
	} else if isInProject(line, event) {
		lendEnvironment(line, event)
		answer = event.FillCall(conversationOf(event))
	}
	fmt.Fprint(os.Stdout, answer.Stdout)
	fmt.Fprint(os.Stderr, answer.Stderr)
	if answer.Code != 0 {
		return exitError{code: answer.Code}
	}
	return err
}

// lendEnvironment gives the hook's environment to the daemons, for a client that gives its server less of it.
// It starts one if need be, since one that the call started would not have it. The call reports any fault.
func lendEnvironment(line *options.Line, event hooks.Event) {
	if !event.StripsEnvironment() {
		return
	}
	others := placeHook(line, event)
	_ = startForHook(line, others)
	ask := func(daemon share.Info) mcpapi.CheckArguments { return hookQuestion(event, daemon, 0) }
	_, _ = checkAll(line, nil, ask, others...)
}

// conversationOf returns the name under which a call shares the baseline of its hooks, or "".
func conversationOf(event hooks.Event) string {
	if event.Session == "" {
		return ""
	}
	return mcpapi.HookConversation(event.Session)
}

func askForHook(line *options.Line, event hooks.Event) (hooks.Answer, error) {
	began := time.Now()
	others := placeHook(line, event)
	switch event.Step {
	case hooks.Begin, hooks.Resume:
		awaitEntry(line)
		line.Wait = 0
	case hooks.Later:
		time.Sleep(laterDelay)
	}
	// The late hook starts no daemon, since the agent may just have stopped it.
	if event.Step != hooks.Later {
		if err := startForHook(line, others); err != nil && !errors.Is(err, share.ErrNoDaemon) {
			return hooks.Answer{}, err
		}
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
		closeAll(running)
		if len(running) > 0 {
			return
		}
	}
}

var hookEvents = map[hooks.Step]string{
	hooks.Begin:        mcpapi.EventBegin,
	hooks.Resume:       mcpapi.EventResume,
	hooks.BeforeCheck:  mcpapi.EventCall,
	hooks.AfterEdit:    mcpapi.EventEdit,
	hooks.AfterCommand: mcpapi.EventCommand,
	hooks.Later:        mcpapi.EventLater,
	hooks.BeforeStop:   mcpapi.EventStop,
}

func hookQuestion(event hooks.Event, daemon share.Info, wait time.Duration) mcpapi.CheckArguments {
	question := mcpapi.CheckArguments{Conversation: mcpapi.HookConversation(event.Session)}
	question.Event = hookEvents[event.Step]
	question.LendsEnvironment = event.StripsEnvironment()
	question.Hook = checks.Hook{
		Agent:              event.Agent,
		IsContinuing:       event.IsContinuing,
		HasWorkingAgents:   event.HasWorkingAgents,
		HasWorkingCommands: event.HasWorkingCommands,
	}
	for _, path := range event.Edited {
		path = from(event.Dir, path)
		if filepath.IsAbs(path) {
			question.Edited = append(question.Edited, withoutSymlinks(filepath.Clean(path)))
		}
	}
	hasWatcher := len(daemon.Command) > 0
	holdsUpWork := event.Step == hooks.AfterEdit || event.Step == hooks.AfterCommand
	switch {
	case hasWatcher && (holdsUpWork || daemon.Settings["run"] == ""):
		wait = min(wait, watcherWait)
	case holdsUpWork:
		wait = min(wait, editWait)
	}
	question.TimeoutMs = new(int(wait.Milliseconds()))
	return question
}

// hookAnswer speaks to the agent if any daemon would, and otherwise to the person.
func hookAnswer(event hooks.Event, answers []checked, here string) hooks.Answer {
	byAudience := map[checks.Audience][]checked{}
	for _, answer := range answers {
		if answer.Fault != nil && event.Step == hooks.BeforeStop {
			answer.Hook = checks.Advice{To: checks.TheUser, Heading: checks.NoVerdictHeading}
		}
		byAudience[answer.Hook.To] = append(byAudience[answer.Hook.To], answer)
	}
	forAgent := byAudience[checks.TheAgent]
	forUser := byAudience[checks.TheUser]
	switch {
	case len(forAgent) > 0:
		return event.Tell(describeForHook(slices.Concat(forAgent, forUser), here))
	case len(forUser) > 0:
		return event.Warn(program + " " + describeForHook(forUser, here))
	}
	return hooks.Answer{}
}

// describeForHook leaves out the old errors, unless there are no others.
func describeForHook(answers []checked, here string) string {
	for i, answer := range answers {
		if answer.Hook.To == checks.TheAgent || *cmp.Or(answer.IntroducedCount, new(0)) > 0 {
			answers[i].CheckReply = withoutOldErrors(answer.CheckReply)
		}
	}
	heading := answers[0].Hook.Heading
	var report strings.Builder
	if heading == checks.LeftOutHeading {
		for _, answer := range answers {
			describeNotChecked(&report, answer.CheckReply)
		}
	} else {
		report.WriteString(describeAll(answers, here, false))
	}
	shown := results.FirstChars(report.String(), hookChars-noteChars)
	return heading + "\n" + shown + results.FirstChars(notesBeside(shown, answers), noteChars)
}

// notesBeside returns each line of the answers' notes once, unless a report has it already.
func notesBeside(report string, answers []checked) string {
	var notes []string
	for _, answer := range answers {
		for note := range strings.SplitSeq(printable(answer.Hook.Note), "\n") {
			if !strings.Contains(report, note) && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return strings.Join(notes, "\n")
}

func withoutOldErrors(reply mcpapi.CheckReply) mcpapi.CheckReply {
	reply.Diagnostics = slices.DeleteFunc(reply.Diagnostics, func(f watcher.Finding) bool { return f.Preexisting })
	if reply.IntroducedCount != nil {
		reply.ErrorCount = reply.IntroducedCount
		reply.OmittedCount = min(reply.OmittedCount, *reply.IntroducedCount-watcher.CountErrors(reply.Diagnostics))
	}
	return reply
}
