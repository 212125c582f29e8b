package mcpapi

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/environ"
)

func (s *Server) waitTools() []server.ServerTool {
	return []server.ServerTool{
		tool.New("await_build",
			"Wait for the first build above a version. It may have begun before your last edit: prefer check_build.",
			tool.Reads, s.awaitBuild),
		tool.New("start_build_wait", "Wait for a build in the background. Collect it with get_build_wait.",
			tool.Reads, s.startWait),
		tool.New("get_build_wait", "A background wait's status, and its build once completed. Never waits.",
			tool.Reads, s.getWait),
	}
}

type awaitArguments struct {
	AfterVersion *int `json:"afterVersion" min:"0" help:"Default: the latest"`
	TimeoutMs    *int `json:"timeoutMs" min:"0" max:"120000" help:"Default 30000"`
	formatArgument
}

func (s *Server) awaitBuild(ctx context.Context, arguments awaitArguments) (buildReply, error) {
	if arguments.AfterVersion == nil {
		arguments.AfterVersion = new(s.project.History().Summary().LatestVersion)
	}
	defer tool.ProgressIfSlow(ctx, func() string { return s.describeChecks(s.project, environ.FromContext(ctx)) })()
	build, err := s.await(ctx, *arguments.AfterVersion, milliseconds(arguments.TimeoutMs, 30*time.Second))
	if err != nil {
		return buildReply{}, err
	}
	return s.describeBuild(ctx, build, arguments.Format)
}

type timeoutFault struct {
	tool.Fault
	AfterVersion           int           `json:"afterVersion"`
	LatestCompletedVersion int           `json:"latestCompletedVersion"`
	State                  watcher.State `json:"state"`
	AwaitedMarker          string        `json:"awaitedMarker"`
	RecentOutput           string        `json:"recentOutput"`
}

func (s *Server) await(ctx context.Context, after int, timeout time.Duration) (*watcher.Build, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	build, err := s.project.History().Await(ctx, after, s.project.Over)
	if errors.Is(err, watcher.ErrExited) {
		return nil, s.exited()
	} else if !errors.Is(err, context.DeadlineExceeded) {
		return build, err
	}
	status := s.overallStatus()
	next := "If you have edited a file, check_build says why it was not built."
	switch {
	case status.State == watcher.Running:
		next = "A build is running: call again."
	case s.project.Watcher() == nil:
		next = "Checks run only when asked: call check_build."
	case status.Preset == "":
		next = "Call again, or run `marker-watch-mcp doctor` on the command to find its markers."
	}
	return nil, timeoutFault{
		Fault: tool.Faultf(tool.Timeout, "No build above version %d within %d ms; not yet seen: %s. %s",
			after, timeout.Milliseconds(), status.AwaitedMarker, next),
		AfterVersion: after, LatestCompletedVersion: status.LatestVersion, State: status.State,
		AwaitedMarker: status.AwaitedMarker, RecentOutput: s.recent(),
	}
}

type startWaitArguments struct {
	AfterVersion int  `json:"afterVersion" min:"0" required:"yes" help:"Wait for a build above this version"`
	TimeoutMs    *int `json:"timeoutMs" min:"0" max:"3600000" help:"Default 3600000"`
}

type waitReply struct {
	ID           string      `json:"id"`
	AfterVersion int         `json:"afterVersion"`
	Status       string      `json:"status"`
	StartedAt    string      `json:"startedAt"`
	Result       *buildReply `json:"result,omitempty"`
}

type backgroundWait struct {
	reply waitReply
	build *buildCopy
	err   error
}

func (s *Server) startWait(_ context.Context, arguments startWaitArguments) (waitReply, error) {
	reply := waitReply{AfterVersion: arguments.AfterVersion, Status: "pending", StartedAt: timestamp(time.Now())}
	id, err := s.waits.Start(backgroundWait{reply: reply}, func(ctx context.Context) (backgroundWait, int) {
		build, err := s.await(ctx, arguments.AfterVersion, milliseconds(arguments.TimeoutMs, time.Hour))
		if err != nil {
			return backgroundWait{err: err}, recentChars
		}
		kept, size, err := s.copyBuild(ctx, build)
		return backgroundWait{reply: reply, build: kept, err: err}, size
	})
	if errors.Is(err, results.ErrTooManyWaits) {
		return waitReply{}, tool.Faultf(tool.Limit, "%v. Let some end, or use await_build.", err)
	} else if err != nil {
		return waitReply{}, err
	}
	started := reply
	started.ID = id
	return started, nil
}

type getWaitArguments struct {
	ID string `json:"id" required:"yes" help:"From start_build_wait"`
	formatArgument
}

func (s *Server) getWait(ctx context.Context, arguments getWaitArguments) (waitReply, error) {
	wait, found := s.waits.Get(arguments.ID)
	switch {
	case !found:
		return waitReply{}, tool.Faultf(tool.InvalidArgument,
			"Wait %.80q is unknown or has expired. Start one with start_build_wait.", arguments.ID)
	case wait.err != nil:
		return waitReply{}, wait.err
	}
	reply := wait.reply
	reply.ID = arguments.ID
	if wait.build == nil {
		return reply, nil
	}
	result, err := s.getBuild(ctx, getBuildArguments{&wait.build.raw.Version, arguments.formatArgument})
	if err != nil {
		if err := s.awaitRoom(ctx, int64(len(wait.build.raw.Output))); err != nil {
			return waitReply{}, err
		}
		result = wait.build.raw
		if arguments.Format == "text" {
			result = wait.build.text
		}
		result.Superseded = true
	}
	reply.Status = "completed"
	reply.Result = &result
	return reply, nil
}

// A buildCopy lets a wait be collected after its build has been evicted.
type buildCopy struct{ raw, text buildReply }

// buildCopies lets all the waits for one build share a copy.
type buildCopies struct {
	mu     sync.Mutex
	newest *buildCopy
}

// copyBuild also returns the bytes that the copy adds to what is held.
func (s *Server) copyBuild(ctx context.Context, build *watcher.Build) (kept *buildCopy, size int, err error) {
	s.copies.mu.Lock()
	defer s.copies.mu.Unlock()
	kept = s.copies.newest
	if kept != nil && kept.raw.Version == build.Version {
		return kept, 0, nil
	}
	kept = &buildCopy{}
	if kept.raw, err = s.describeBuild(ctx, build, "raw"); err == nil {
		kept.text, err = s.describeBuild(ctx, build, "text")
	}
	if err != nil {
		return nil, 0, err
	}
	s.copies.newest = kept
	return kept, len(tool.Encode(kept.raw)) + len(kept.text.Output), nil
}
