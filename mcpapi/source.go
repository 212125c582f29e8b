package mcpapi

import (
	"cmp"
	"fmt"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/makefile"
)

// sourceArguments choose the text that an output tool works on.
type sourceArguments struct {
	Version     *int   `json:"version" help:"A build. Default: the latest"`
	ExecutionID *int   `json:"execution_id" help:"Or a make run"`
	Stream      string `json:"stream" enum:"stdout,stderr" help:"Of a make run. Default stdout"`
}

type sourceReply struct {
	Version     int    `json:"version,omitempty"`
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

func (s *Server) open(choice sourceArguments) (from source, err error) {
	var output *results.Output
	switch {
	case choice.Version != nil && choice.ExecutionID != nil:
		return from, tool.Faultf(tool.InvalidArgument, "Give version or execution_id, not both.")
	case choice.Version != nil && s.config.Watcher == nil:
		return from, tool.Faultf(tool.InvalidArgument, "This server runs no watcher, so it has no versions. Give execution_id.")
	case choice.ExecutionID != nil || s.config.Watcher == nil:
		if from.execution, err = s.findExecution(choice.ExecutionID); err != nil {
			return from, err
		}
		from.ExecutionID, from.Stream, output = from.execution.ID, cmp.Or(choice.Stream, "stdout"), from.execution.Stdout
		if from.Stream == "stderr" {
			output = from.execution.Stderr
		}
	case choice.Stream == "stderr" && choice.Version == nil && s.config.Make != nil:
		return from, tool.Faultf(tool.InvalidArgument, "stream needs an execution_id. A build has one stream: leave stream out to read it.")
	default:
		status, found := s.config.Watcher.Status(), false
		from.Version = *cmp.Or(choice.Version, new(max(1, status.LatestVersion)))
		if output, found = s.config.Watcher.Output(from.Version); !found {
			build, err := s.findBuild(&from.Version)
			if err != nil {
				return from, err
			}
			output = build.Output
		}
	}
	from.Lost = output.Loss()
	from.text, err = output.Text()
	return from, err
}

// openEarlier opens what a source is compared with: the one given, or the one before it.
func (s *Server) openEarlier(later source, against *int) (source, error) {
	if later.execution == nil {
		if against == nil && later.Version == 1 {
			return source{}, tool.Faultf(tool.InvalidArgument, "Build 1 has no previous build to compare with. Read it with get_output.")
		}
		return s.open(sourceArguments{Version: cmp.Or(against, new(later.Version-1))})
	}
	if against == nil {
		previous, found := s.config.Make.Runner.Previous(later.execution)
		if !found {
			return source{}, tool.Faultf(tool.InvalidArgument, "No earlier run of %s is kept. Run it again, or give against.", later.execution.Target)
		}
		against = &previous.ID
	}
	return s.open(sourceArguments{ExecutionID: against, Stream: later.Stream})
}

// findExecution returns a run; the latest if id is nil.
func (s *Server) findExecution(id *int) (*makefile.Execution, error) {
	if s.config.Make == nil {
		return nil, tool.Faultf(tool.InvalidArgument, "This server has no make tools, so it has no execution_id. Give version.")
	}
	oldest, latest := s.config.Make.Runner.Range()
	wanted := *cmp.Or(id, &latest)
	switch execution, found := s.config.Make.Runner.Get(wanted); {
	case found:
		return execution, nil
	case latest == 0:
		return nil, tool.Faultf(tool.InvalidArgument, "No target has been run yet. Call run_target first.")
	}
	return nil, tool.Faultf(tool.InvalidArgument, "execution_id %d is unknown or no longer kept. The oldest kept is %d, the latest %d.", wanted, oldest, latest)
}
