// Package mcpapi offers a project's checks, their builds and a Makefile's targets as MCP tools.
// The transports are in its subpackages.
package mcpapi

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/environ"
)

// Config says what to serve. At least one of Project and Make is set.
type Config struct {
	Version string
	Project *checks.Project
	// HasOnlyAWatcher says that the only check is a watcher's command, so that replies need no rows.
	HasOnlyAWatcher bool
	AllowRestart    bool
	Make            *MakeConfig
	// MaxOutputChars caps the output text in one reply; 0 is no cap.
	MaxOutputChars int
}

// A Server is the tools over one project and one Makefile, for any number of clients.
type Server struct {
	// MCP is what a transport serves.
	MCP *server.MCPServer

	config    Config
	trees     *checks.Worktrees
	startedAt time.Time
	project   *checks.Project // nil if there are only make tools
	waits     *results.Waits[backgroundWait]
	copies    buildCopies
	targets   targetList
	connected sync.Map // of connection, by the session's id
	// hooked holds the environment of each conversation's hooks.
	hooked  *lru.Cache[string, environ.Env]
	updates updates
	// lastTargetRun is when make was last started.
	lastTargetRun atomic.Pointer[time.Time]

	stop    context.CancelFunc
	running sync.WaitGroup
}

// New returns a Server that lists only the tools that the configuration can serve.
func New(config Config) *Server {
	s := &Server{config: config, startedAt: time.Now(), project: config.Project, waits: results.NewWaits[backgroundWait]()}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.hooked, _ = lru.New[string, environ.Env](maxHooked) // it refuses only a size of 0
	hooks := &server.Hooks{}
	hooks.AddBeforeCallTool(s.routeUnlistedTool)
	s.MCP = server.NewMCPServer("marker-watch-mcp", config.Version,
		server.WithToolCapabilities(config.Make != nil), server.WithResourceCapabilities(true, false),
		server.WithInstructions(s.instructions()), server.WithHooks(hooks), server.WithRecovery())
	if s.project != nil {
		s.trees = checks.NewWorktrees(s.project)
		s.offerLatestBuild(ctx, hooks)
		s.followConversations(hooks)
		server.WithToolHandlerMiddleware(s.withHooksEnvironment)(s.MCP)
	}
	if config.Make == nil {
		s.MCP.SetTools(s.fixedTools()...)
	} else {
		s.followMakefile(ctx, hooks)
	}
	return s
}

// CloseWorktrees stops the checks of further worktrees, and returns when their processes are gone.
func (s *Server) CloseWorktrees(why string) {
	if s.trees != nil {
		s.trees.Close(why)
	}
}

// Close comes after CloseWorktrees, and ends the background work.
// The project and the make runner are the caller's to close.
func (s *Server) Close() {
	s.stop()
	s.waits.Close()
	s.running.Wait()
}

func (s *Server) fixedTools() []server.ServerTool {
	tools := s.outputTools()
	if s.project != nil {
		tools = slices.Concat(tools, s.buildTools(), s.waitTools(), []server.ServerTool{s.checkTool()})
	}
	if s.config.AllowRestart && s.project != nil {
		tools = append(tools, s.restartTool())
	}
	if s.config.Make != nil {
		tools = append(tools, s.makeTools()...)
	}
	return tools
}

func (s *Server) instructions() string {
	var text []string
	if s.project != nil {
		text = append(text, "After your edits, call check_build "+
			"instead of running the project's build, linter or tests yourself: "+
			"it answers for the files on disk now. While you work, give `tests` (files or testIds) or `quick`. "+
			"Before you finish, call it with no argument. Only `passed` is a pass. "+
			"On `failed`, mend the diagnostics that are not `preexisting` and call it again; "+
			"on `pending`, call it again; on `stale`, follow the hint. "+
			"A build from get_build or await_build may predate your last edit.")
	}
	if s.config.Make != nil {
		text = append(text, "Makefile targets are tools: list_available_targets names them and run_target runs any of them. "+
			"If a run answers `running`, call await_execution.")
	}
	return strings.Join(append(text, "To read more of a log, use search_output, get_output and diff_output."), "\n")
}
