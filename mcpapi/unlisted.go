package mcpapi

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/watcher/makefile"
)

// routeUnlistedTool turns a call of a tool that the list leaves out into a call of a listed one.
func (s *Server) routeUnlistedTool(ctx context.Context, _ any, request *mcp.CallToolRequest) {
	call := &request.Params
	if s.MCP.GetTool(call.Name) != nil {
		return
	}
	if s.config.Make != nil {
		// The target may have been added a moment ago.
		if target, found := s.targetsFor(ctx).targetOfTool(call.Name); found {
			call.Name = "run_target"
			call.RawArguments = withTarget(call.RawArguments, target)
			return
		}
	}
	// Some versions of the TypeScript server use this name.
	if call.Name == "get_live_output" && s.project != nil {
		call.Name = "debug_get_live_output"
	}
}

// withTarget adds run_target's own argument to those of a target's tool. The tool's name
// alone chooses the target.
func withTarget(raw json.RawMessage, target string) json.RawMessage {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return raw // run_target says what is wrong with it
	}
	if given == nil {
		given = map[string]json.RawMessage{}
	}
	given["target"] = tool.Encode(target)
	return tool.Encode(given)
}

func (r reading) targetOfTool(name string) (target string, found bool) {
	at := slices.IndexFunc(r.exposed, func(listed listedTarget) bool { return listed.ToolName == name })
	if at < 0 {
		return "", false
	}
	return r.exposed[at].Name, true
}

// targetMeant reads run_target's argument. A target's own name comes first, even if that
// target is not exposed, so that a call never runs another in its place.
func (r reading) targetMeant(name string) string {
	if !slices.ContainsFunc(r.file.Targets, func(target makefile.Target) bool { return target.Name == name }) {
		if target, found := r.targetOfTool(name); found {
			return target
		}
	}
	return name
}
