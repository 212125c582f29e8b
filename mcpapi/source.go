package mcpapi

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/makefile"
)

// sourceArguments choose the text that an output tool works on.
type sourceArguments struct {
	Version     *int   `json:"version" help:"A build. Default: the latest"`
	Check       string `json:"check" help:"Or a check: its build under way, else its latest"`
	ExecutionID *int   `json:"execution_id" help:"Or a make run"`
	Stream      string `json:"stream" enum:"stdout,stderr" help:"Of a make run. Default stdout"`
}

type sourceReply struct {
	Version     int    `json:"version,omitempty"`
	Check       string `json:"check,omitempty"`
	ExecutionID int    `json:"execution_id,omitempty"`
	Stream      string `json:"stream,omitempty"`
	Lost        string `json:"lost,omitempty"`
}

// A source is a build's text, or one stream of a run's.
type source struct {
	sourceReply
	text      *results.Text
	execution *makefile.Execution
}

func (from source) String() string {
	if from.execution != nil {
		return fmt.Sprintf("execution %d", from.ExecutionID)
	}
	return fmt.Sprintf("build %d", from.Version)
}

// openForReply opens a source once there is room for a page of it.
func (s *Server) openForReply(ctx context.Context, choice sourceArguments) (source, error) {
	if err := s.awaitRoom(ctx, maxPageChars); err != nil {
		return source{}, err
	}
	return s.open(choice)
}

func (s *Server) open(choice sourceArguments) (from source, err error) {
	var output *results.Output
	switch {
	case choice.Version != nil && choice.ExecutionID != nil:
		return from, tool.Faultf(tool.InvalidArgument, "Give version or execution_id, not both.")
	case choice.Check != "" && (choice.Version != nil || choice.ExecutionID != nil):
		return from, tool.Faultf(tool.InvalidArgument, "Give check alone, without version or execution_id.")
	case (choice.Version != nil || choice.Check != "") && s.project == nil:
		return from, tool.Faultf(tool.InvalidArgument, "This server has no checks, so it has no versions. Give execution_id.")
	case choice.ExecutionID != nil || s.meansLatestRun(choice):
		if from.execution, err = s.findExecution(choice.ExecutionID); err != nil {
			return from, err
		}
		from.ExecutionID = from.execution.ID
		from.Stream = cmp.Or(choice.Stream, "stdout")
		output = from.execution.Stdout
		if from.Stream == "stderr" {
			output = from.execution.Stderr
		}
	case choice.Stream == "stderr" && choice.Version == nil && s.config.Make != nil:
		return from, tool.Faultf(tool.InvalidArgument,
			"stream needs an execution_id. A build has one stream: leave stream out to read it.")
	default:
		if output, err = s.openBuild(choice, &from.sourceReply); err != nil {
			return from, err
		}
	}
	from.Lost = output.Loss()
	from.text, err = output.Text()
	return from, err
}

// meansLatestRun reports whether a choice of nothing in particular is make's latest run. Where checks
// come from the project's files, make tools stand beside them, and whichever came last is meant.
func (s *Server) meansLatestRun(choice sourceArguments) bool {
	if s.project == nil {
		return true
	} else if choice.Version != nil || choice.Check != "" || s.config.Make == nil || s.project.Watcher() != nil {
		return false
	}
	latest := s.project.History().Summary().Latest
	return (latest == nil && s.lastTargetRun.Load() != nil) || choice.Stream != "" ||
		(latest != nil && latest.Start.Before(*cmp.Or(s.lastTargetRun.Load(), &time.Time{})))
}

func (s *Server) openBuild(choice sourceArguments, which *sourceReply) (*results.Output, error) {
	history := s.project.History()
	summary := history.Summary()
	which.Version = *cmp.Or(choice.Version, new(max(1, summary.LatestVersion)))
	if choice.Check != "" {
		for _, open := range summary.Open {
			if open.Check == choice.Check {
				which.Version = 0
				which.Check = open.Check
				return open.Output, nil
			}
		}
		latest, found := history.Before(summary.LatestVersion+1, "", choice.Check)
		if !found {
			return nil, tool.Faultf(tool.InvalidArgument,
				"No check %.80q has run yet. check_build runs and names them.", choice.Check)
		}
		which.Version = latest.Version
	}
	output, check, found := history.Output(which.Version)
	which.Check = check
	if found {
		return output, nil
	}
	build, err := s.findBuild(&which.Version)
	if err != nil {
		return nil, err
	}
	return build.Output, nil
}

// openEarlier opens what a source is compared with: the one given, or the one before it.
func (s *Server) openEarlier(later source, against *int) (source, error) {
	if later.execution == nil {
		if against == nil {
			history := s.project.History()
			root := ""
			if build, finished := history.Build(later.Version); finished {
				root = build.Root()
			}
			previous, found := history.Before(cmp.Or(later.Version, math.MaxInt), root, later.Check)
			if !found {
				const refusal = "Build %d has no previous build to compare with, or that is no longer kept. " +
					"Read it with get_output."
				return source{}, tool.Faultf(tool.InvalidArgument, refusal, later.Version)
			}
			against = &previous.Version
		}
		return s.open(sourceArguments{Version: against})
	}
	if against == nil {
		previous, found := s.config.Make.Runner.Previous(later.execution)
		if !found {
			return source{}, tool.Faultf(tool.InvalidArgument,
				"No earlier run of %s is kept. Run it again, or give against.", later.execution.Target)
		}
		against = &previous.ID
	}
	return s.open(sourceArguments{ExecutionID: against, Stream: later.Stream})
}

// findExecution returns a run; the latest if id is nil.
func (s *Server) findExecution(id *int) (*makefile.Execution, error) {
	if s.config.Make == nil {
		return nil, tool.Faultf(tool.InvalidArgument,
			"This server has no make tools, so it has no execution_id. Give version.")
	}
	oldest, latest := s.config.Make.Runner.Range()
	wanted := *cmp.Or(id, &latest)
	switch execution, found := s.config.Make.Runner.Get(wanted); {
	case found:
		return execution, nil
	case latest == 0:
		return nil, tool.Faultf(tool.InvalidArgument, "No target has been run yet. Call run_target first.")
	}
	return nil, tool.Faultf(tool.InvalidArgument,
		"execution_id %d is unknown or no longer kept. The oldest kept is %d, the latest %d.", wanted, oldest, latest)
}
