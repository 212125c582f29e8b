package mcpapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/inputs"
)

const (
	maxPaths         = 1000
	maxTests         = 1000
	maxTestBytes     = 4096
	defaultCheckWait = 45 * time.Second
)

// CheckArguments are the arguments of check_build.
type CheckArguments struct {
	Tests     []string `json:"tests,omitempty" help:"Run only these: test files, folders, testIds or FILE::NAME"`
	Quick     bool     `json:"quick,omitempty" help:"Run only fast checks, and tests related to the changes"`
	Checks    []string `json:"checks,omitempty" help:"Names of the checks to ask. Default: all"`
	Paths     []string `json:"paths" help:"Only these files or folders count as a watcher's inputs. Default: all"`
	TimeoutMs *int     `json:"timeoutMs" min:"0" max:"3600000" help:"Default 45000"`
	Rerun     bool     `json:"rerun" help:"Run everything again, with no cache"`
	Dir       string   `json:"dir,omitempty" help:"The folder that you work in, if that may be another git worktree"`

	// The rest is for `check` and its hooks, and is not in the tool's schema.

	// Conversation stands in for the connection, which may serve several conversations, or last for one call.
	Conversation string `json:"conversation,omitempty" unlisted:"yes"`
	// AllWarnings lists them in a pass, though the conversation has had them.
	AllWarnings bool `json:"allWarnings,omitempty" unlisted:"yes"`
	HookArguments
}

func (s *Server) checkTool() server.ServerTool {
	effect := tool.Reads
	if s.project.StartsCommands() {
		effect = tool.Checks
	}
	// Some clients drop a server's instructions, so the description says all that they do.
	offered := tool.New("check_build",
		"Do the files on disk pass the project's build, linter and tests? Use it instead of the shell: give tests "+
			"or quick while you work, and no argument before you finish. Only verdict passed is a pass. "+
			"failed: mend the diagnostics, except preexisting ones. "+
			"pending: call again. stale or unknown: see hint and tail. In a git worktree, give dir.", effect, s.check)
	// Claude Code otherwise hides the tool behind a search.
	offered.Tool.Meta = mcp.NewMetaFromMap(tool.Fields(struct {
		AlwaysLoad bool `json:"anthropic/alwaysLoad"`
	}{true}).AdditionalFields)
	return offered
}

// check picks the project, asks it, and fits the answer into a reply.
func (s *Server) check(ctx context.Context, arguments CheckArguments) (reply CheckReply, err error) {
	if len(arguments.Paths) > maxPaths {
		return reply, tool.Faultf(tool.InvalidArgument,
			"paths takes at most %d entries. Name their folders, or leave it out.", maxPaths)
	}
	if err := checkTests(arguments.Tests); err != nil {
		return reply, err
	}
	called := time.Now()
	several := s.trees.AreSeveral()
	dir := arguments.Dir
	if dir == "" && several {
		if dir, err = s.agentFolder(ctx); err != nil {
			return reply, err
		}
	}
	project, release, err := s.trees.Open(dir)
	if err != nil {
		return reply, s.checkFault(err)
	}
	defer release()
	question := s.askerOf(ctx, arguments.Conversation)
	question.Checks = arguments.Checks
	question.Paths = arguments.Paths
	question.Tests = arguments.Tests
	question.Quick = arguments.Quick
	question.Timeout = milliseconds(arguments.TimeoutMs, defaultCheckWait)
	question.Rerun = arguments.Rerun
	defer tool.ProgressIfSlow(ctx, func() string { return s.describeChecks(project, question.Env) })()
	var answer checks.Answer
	var advice checks.Advice
	if arguments.Event == "" {
		answer, err = project.Check(ctx, question)
	} else {
		question.Hook = arguments.Hook
		answer, advice, err = askForHook(ctx, project, question, arguments.Event)
	}
	if err != nil {
		return reply, s.checkFault(err)
	}
	answer.FirstLook = answer.FirstLook || arguments.AllWarnings
	reply, err = s.replyTo(answer, called)
	reply.Hook = advice
	if len(arguments.Paths) > 0 && slices.ContainsFunc(answer.Results, checks.Result.IsOfRun) {
		reply.addHint("paths narrows no run. To run only some tests, give tests.")
	}
	if several {
		reply.Dir = project.Root()
	}
	if several && dir == "" && arguments.Conversation == "" {
		_, known := s.connectionOf(ctx)
		s.doubtTheTree(ctx, &reply, answer, known.began)
	}
	return reply, err
}

func checkTests(values []string) error {
	if len(values) > maxTests {
		return tool.Faultf(tool.InvalidArgument, "tests takes at most %d entries. Name their files or folders.", maxTests)
	}
	for _, value := range values {
		if strings.TrimSpace(value) == "" || len(value) > maxTestBytes || strings.ContainsRune(value, 0) {
			return tool.Faultf(tool.InvalidArgument, "tests: %.80q is no file, folder or testId.", value)
		}
	}
	return nil
}

// doubtTheTree withholds a pass from an agent that gave no sign of its folder, and seems to work in another.
func (s *Server) doubtTheTree(ctx context.Context, reply *CheckReply, answer checks.Answer, began time.Time) {
	if answer.Verdict != checks.Passed || !answer.LastEdit.Before(began) {
		return
	}
	if other := s.trees.WorkedIn(ctx, began); other != "" {
		reply.Verdict = checks.Unknown
		reply.Hint = fmt.Sprintf("This tree passes, but nothing in it has changed, and the worktree %.200s has. "+
			"Call again with dir set to the folder that you work in.", other)
	}
}

func (s *Server) checkFault(err error) error {
	_, badFile := errors.AsType[*discover.FileError](err)
	switch {
	case errors.Is(err, watcher.ErrExited):
		return s.exited()
	case errors.Is(err, checks.ErrElsewhere):
		return tool.Faultf(tool.InvalidArgument, "dir: %.2000s. Run `marker-watch-mcp check` there.", err)
	case errors.Is(err, inputs.ErrTooLarge), errors.Is(err, checks.ErrTooManyWorktrees):
		return tool.Faultf(tool.Limit, "%v", err)
	case errors.Is(err, checks.ErrNoSuchCheck), badFile:
		return tool.Faultf(tool.InvalidArgument, "%.2000s.", err)
	}
	return err
}
