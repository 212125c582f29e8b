package mcpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/environ"
)

const (
	// maxHooked bounds the conversations whose hooks' environment is kept. The longest unused goes.
	maxHooked = 64
	// maxNameBytes bounds a conversation's name.
	maxNameBytes = 200
)

// A connection is what is known of one client's session.
type connection struct {
	began time.Time
	// hooks names the last conversation that lent its calls an environment, or is "".
	hooks string
}

func (s *Server) connectionOf(ctx context.Context) (id string, known connection) {
	session := server.ClientSessionFromContext(ctx)
	if session == nil || session.SessionID() == "" {
		return "", known
	}
	stored, _ := s.connected.LoadOrStore(session.SessionID(), connection{began: time.Now()})
	return session.SessionID(), stored.(connection)
}

// withHooksEnvironment gives the calls of a client that strips its servers' environment that of their conversation's
// hooks. The hook before a call names the conversation, and Codex names it in every call.
func (s *Server) withHooksEnvironment(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		named := request.GetString("conversation", "")
		if request.GetString("event", "") != "" {
			if request.GetBool("lendsEnvironment", false) {
				s.hooked.Add(named, environ.FromContext(ctx))
			}
			return next(ctx, request)
		}
		id, known := s.connectionOf(ctx)
		known.hooks = cmp.Or(named, codexConversation(request), known.hooks)
		if env, isHooked := s.hooked.Get(known.hooks); isHooked && known.hooks != "" {
			ctx = environ.NewContext(ctx, env)
		} else {
			known.hooks = ""
		}
		if id != "" {
			s.connected.Store(id, known)
		}
		return next(ctx, request)
	}
}

func codexConversation(request mcp.CallToolRequest) string {
	if request.Params.Meta == nil {
		return ""
	}
	var meta struct {
		Turn struct {
			Session string `json:"session_id"`
		} `json:"x-codex-turn-metadata"`
	}
	_ = json.Unmarshal(tool.Encode(request.Params.Meta), &meta) // what does not fit names none
	if meta.Turn.Session == "" {
		return ""
	}
	return HookConversation(meta.Turn.Session)
}

// askerOf returns a question with only its asker: the conversation that the call names. A connection stands in
// for one that names none, but is never taken for a new conversation.
func (s *Server) askerOf(ctx context.Context, named string) checks.Question {
	id, known := s.connectionOf(ctx)
	named = cmp.Or(named, codexConversation(tool.RequestOf(ctx)))
	asker := checks.Question{Conversation: named[:min(len(named), maxNameBytes)], Env: environ.FromContext(ctx)}
	if named == "" && id != "" {
		asker.Conversation = id
		s.project.Meet(asker, known.began)
	}
	return asker
}

func (s *Server) followConversations(hooks *server.Hooks) {
	// These open a client's conversation. `check` and the hooks send none of them.
	hooks.AddBeforeAny(func(ctx context.Context, _ any, method mcp.MCPMethod, _ any) {
		if method == mcp.MethodInitialize || method == mcp.MethodServerDiscover || method == mcp.MethodToolsList {
			s.askerOf(ctx, "")
		}
	})
	hooks.AddOnRegisterSession(func(_ context.Context, session server.ClientSession) {
		s.connected.LoadOrStore(session.SessionID(), connection{began: time.Now()})
	})
	hooks.AddOnUnregisterSession(func(_ context.Context, session server.ClientSession) {
		s.connected.Delete(session.SessionID())
		s.project.EndConversation(session.SessionID())
	})
}
