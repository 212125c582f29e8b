package mcpapi

import (
	"context"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
)

const latestBuildURI = "build://latest"

// updates holds the subscriptions that outlast their request: one per session at most.
type updates struct {
	mu        sync.Mutex
	bySession map[string]context.CancelFunc
}

// replace ends a session's subscription, and notes its new one if it has any.
func (u *updates) replace(session server.ClientSession, cancel context.CancelFunc) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if old := u.bySession[session.SessionID()]; old != nil {
		old()
		delete(u.bySession, session.SessionID())
	}
	if cancel != nil {
		u.bySession[session.SessionID()] = cancel
	}
}

type updatedParams struct {
	URI  string    `json:"uri"`
	Meta *mcp.Meta `json:"_meta,omitempty"`
}

// offerLatestBuild adds the resource, and tells only its subscribers of each new build.
func (s *Server) offerLatestBuild(lifetime context.Context, hooks *server.Hooks) {
	s.updates.bySession = map[string]context.CancelFunc{}
	resource := mcp.NewResource(latestBuildURI, "latest build", mcp.WithMIMEType("application/json"),
		mcp.WithResourceDescription("The latest finished build, as get_build gives it in text."))
	s.MCP.AddResource(resource, func(ctx context.Context, _ mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		reply, err := s.getBuild(ctx, getBuildArguments{formatArgument: formatArgument{"text"}})
		text := mcp.TextResourceContents{URI: latestBuildURI, MIMEType: resource.MIMEType, Text: string(tool.Encode(reply))}
		return []mcp.ResourceContents{text}, err
	})
	hooks.AddAfterSubscribe(func(ctx context.Context, _ any, request *mcp.SubscribeRequest, _ *mcp.EmptyResult) {
		if session := server.ClientSessionFromContext(ctx); session != nil && request.Params.URI == latestBuildURI {
			subscription, cancel := context.WithCancel(lifetime)
			s.updates.replace(session, cancel)
			s.onEachBuild(subscription, func() {
				params := tool.Fields(updatedParams{URI: latestBuildURI}).AdditionalFields
				_ = s.MCP.SendNotificationToSpecificClient(session.SessionID(), mcp.MethodNotificationResourceUpdated, params)
			})
		}
	})
	hooks.AddAfterUnsubscribe(func(ctx context.Context, _ any, request *mcp.UnsubscribeRequest, _ *mcp.EmptyResult) {
		if session := server.ClientSessionFromContext(ctx); session != nil && request.Params.URI == latestBuildURI {
			s.updates.replace(session, nil)
		}
	})
	hooks.AddOnUnregisterSession(func(_ context.Context, session server.ClientSession) { s.updates.replace(session, nil) })
	hooks.AddBeforeSubscriptionsListen(func(ctx context.Context, id any, request *mcp.SubscriptionsListenRequest) {
		if slices.Contains(request.Params.Notifications.ResourceSubscriptions, latestBuildURI) {
			params := updatedParams{URI: latestBuildURI, Meta: &mcp.Meta{}}
			params.Meta.SetSubscriptionID(id)
			s.onEachBuild(ctx, func() { tool.Notify(ctx, mcp.MethodNotificationResourceUpdated, params) })
		}
	})
}

// onEachBuild calls notify after builds that end from now on, until ctx ends.
func (s *Server) onEachBuild(ctx context.Context, notify func()) {
	history := s.project.History()
	changed := history.Changed()
	seen := history.Summary().LatestVersion
	go func() {
		for {
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
			changed = history.Changed()
			if latest := history.Summary().LatestVersion; latest != seen {
				seen = latest
				notify()
			}
		}
	}()
}
