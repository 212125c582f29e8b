package mcpapi

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/inputs"
)

const (
	maxPaths         = 1000
	defaultCheckWait = 45 * time.Second
)

// The events of a hook: the conversation begins, a file was edited, the agent is about to stop.
const EventBegin, EventEdit, EventStop = "begin", "edit", "stop"

// CheckArguments are the arguments of check_build.
type CheckArguments struct {
	Checks    []string `json:"checks,omitempty" help:"Names of the checks to ask. Default: all"`
	Paths     []string `json:"paths" help:"Only these files or folders count as a watcher's inputs. Default: the whole project"`
	TimeoutMs *int     `json:"timeoutMs" min:"0" max:"3600000" help:"Default 45000"`
	Rerun     bool     `json:"rerun" help:"Run everything again, as after installing a package"`
	Dir       string   `json:"dir,omitempty" help:"The folder that you work in"`

	// The rest is for `check` and its hooks, and is not in the tool's schema.

	// Conversation stands in for the connection, which for them lasts one call.
	Conversation string `json:"conversation,omitempty" unlisted:"yes"`
	// AllWarnings lists them in a pass, though the conversation has had them.
	AllWarnings bool `json:"allWarnings,omitempty" unlisted:"yes"`
	// Event makes the call a hook's: EventBegin, EventEdit or EventStop. The reply then has Hook.
	Event string `json:"event,omitempty" enum:"begin,edit,stop" unlisted:"yes"`
}

func (s *Server) checkTool() server.ServerTool {
	effect := tool.Reads
	if s.project.StartsCommands() {
		effect = tool.Checks
	}
	return tool.New("check_build", "Call this after edits, instead of running the build, linter or tests: do the files on disk pass now? "+
		"verdict is passed, failed (see diagnostics), unknown (see tail), pending (call again) or stale (no build covers the change; see hint).",
		effect, s.check)
}

func (s *Server) check(ctx context.Context, arguments CheckArguments) (CheckReply, error) {
	if len(arguments.Paths) > maxPaths {
		return CheckReply{}, tool.Faultf(tool.InvalidArgument, "paths takes at most %d entries. Name their folders, or leave it out.", maxPaths)
	}
	project, err := s.projectFor(arguments.Dir)
	if err != nil {
		return CheckReply{}, err
	}
	defer tool.ProgressIfSlow(ctx, s.describeWork)()
	called := time.Now()
	answer, err := project.Check(ctx, checks.Question{
		Checks: arguments.Checks, Paths: arguments.Paths, Timeout: milliseconds(arguments.TimeoutMs, defaultCheckWait),
		Rerun: arguments.Rerun, Whole: arguments.Event == EventStop, OnlyEager: arguments.Event == EventEdit && !project.IsPlainWatcher(),
		Conversation: conversationOf(ctx, arguments.Conversation),
	})
	if err != nil {
		return CheckReply{}, s.checkFault(err)
	}
	answer.FirstLook = answer.FirstLook || arguments.AllWarnings
	return replyTo(answer, project, called)
}

// projectFor refuses a folder of another checkout, of which this project's verdict says nothing.
func (s *Server) projectFor(dir string) (*checks.Project, error) {
	if dir == "" {
		return s.project, nil
	}
	root := s.project.Root()
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	spellings, err := watcher.Spellings(dir)
	if err != nil {
		return nil, tool.Faultf(tool.InvalidArgument, "dir: %.500s.", err)
	}
	dir, checkout := spellings[len(spellings)-1], discover.Checkout(root)
	below, _ := filepath.Rel(root, dir)
	if discover.Checkout(dir) != checkout || checkout == "" && !filepath.IsLocal(below) {
		const refusal = "dir %.500q is not in this server's checkout, %s. Run `marker-watch-mcp check` in that folder."
		return nil, tool.Faultf(tool.InvalidArgument, refusal, dir, root)
	}
	return s.project, nil
}

func conversationOf(ctx context.Context, named string) string {
	if session := server.ClientSessionFromContext(ctx); named == "" && session != nil {
		return session.SessionID()
	}
	const maxName = 200
	return "named " + named[:min(len(named), maxName)]
}

func (s *Server) checkFault(err error) error {
	_, badFile := errors.AsType[*discover.FileError](err)
	switch {
	case errors.Is(err, watcher.ErrExited):
		return s.exited()
	case errors.Is(err, inputs.ErrTooLarge):
		return tool.Faultf(tool.Limit, "%v", err)
	case errors.Is(err, checks.ErrNoSuchCheck), badFile:
		return tool.Faultf(tool.InvalidArgument, "%.2000s.", err)
	}
	return err
}
