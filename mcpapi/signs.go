package mcpapi

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
)

const (
	// rootsWait is how long a client has to name its roots.
	rootsWait = 2 * time.Second
	rootsKey  = "roots"
)

// agentFolder returns the best sign that the client gives of where the agent works, or "". A sign
// of another repository is none. The error is a tool.Interim, which has the client call again with its roots.
func (s *Server) agentFolder(ctx context.Context) (string, error) {
	request := tool.RequestOf(ctx)
	signs := codexFolders(request)
	if len(signs) == 0 {
		roots, err := s.rootsOf(ctx, request)
		if err != nil {
			return "", err
		}
		for _, root := range roots {
			signs = append(signs, root.URI)
		}
	}
	for _, sign := range signs {
		if address, err := url.Parse(sign); err == nil && address.Scheme == "file" {
			sign = address.Path
		}
		if _, err := s.trees.RootFor(sign); err == nil && sign != "" {
			return sign, nil
		}
	}
	return "", nil
}

// codexFolders reads the checkouts that Codex names in each call.
func codexFolders(request mcp.CallToolRequest) []string {
	if request.Params.Meta == nil {
		return nil
	}
	var meta struct {
		Sandbox struct{ SandboxCwd string }                     `json:"codex/sandbox-state-meta"`
		Turn    struct{ Workspaces map[string]json.RawMessage } `json:"x-codex-turn-metadata"`
	}
	_ = json.Unmarshal(tool.Encode(request.Params.Meta), &meta) // what does not fit is no sign
	folders := slices.Sorted(maps.Keys(meta.Turn.Workspaces))
	if meta.Sandbox.SandboxCwd != "" {
		folders = slices.Insert(folders, 0, meta.Sandbox.SandboxCwd)
	}
	return folders
}

// rootsOf asks at every call, since clients move to a worktree without saying so.
func (s *Server) rootsOf(ctx context.Context, request mcp.CallToolRequest) ([]mcp.Root, error) {
	if server.IsModernRequest(ctx) {
		if answer := server.RootsResponse(request.Params.InputResponses, rootsKey); answer != nil {
			return answer.Roots, nil
		}
		offered := server.RequestProtocolInfoFromContext(ctx).ClientCapabilities
		_, canAsk := server.ClientSessionFromContext(ctx).(interface{ MendsRootsRequests() })
		if !canAsk || request.Params.RequestState == rootsKey || offered == nil || offered.Roots == nil {
			return nil, nil
		}
		return nil, tool.Interim{Result: server.NewInputRequestBuilder(rootsKey).Roots(rootsKey).ToolResult()}
	}
	session, known := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo)
	if !known || session.GetClientCapabilities().Roots == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, rootsWait)
	defer cancel()
	if answer, err := s.MCP.RequestRoots(ctx, mcp.ListRootsRequest{}); err == nil {
		return answer.Roots, nil
	}
	return nil, nil
}
