package stream

import (
	"context"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"
	"github.com/mark3labs/mcp-go/mcp"

	"marker-watch-mcp/mcpapi/internal/tool"
)

// maxQueued bounds the notifications held for a client that is not reading; later ones are dropped.
const maxQueued = 1024

// A session is the sending half of a connection.
type session struct {
	client
	id         string
	queue      chan mcp.JSONRPCNotification
	flush      chan chan struct{}
	stopped    chan struct{} // closed when notifications are no longer forwarded
	handshaken atomic.Bool
	inFlight   atomic.Int32
	// toolListeners are the open subscriptions/listen requests that want tool changes.
	toolListeners sync.Map // id's string to id

	writing sync.Mutex
	out     *json.Encoder
	broken  chan struct{}
	failed  bool
}

func newSession(out io.Writer) *session {
	s := &session{
		id: uuid.NewString(), queue: make(chan mcp.JSONRPCNotification, maxQueued), out: json.NewEncoder(out),
		flush: make(chan chan struct{}), stopped: make(chan struct{}), broken: make(chan struct{}),
	}
	s.out.SetEscapeHTML(false)
	return s
}

func (s *session) SessionID() string                                   { return s.id }
func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.queue }
func (s *session) Initialize()                                         {}

func (s *session) ListRoots(ctx context.Context, _ mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	return s.listRoots(ctx, s.write)
}

// Initialized is always true, since the newest protocol has no handshake.
func (s *session) Initialized() bool { return true }

// reply sends a response, after the notifications that its call queued.
func (s *session) reply(response mcp.JSONRPCMessage) {
	if response == nil {
		return
	}
	flushed := make(chan struct{})
	select {
	case s.flush <- flushed:
		<-flushed
	case <-s.stopped:
	}
	s.write(withRootsParams(response))
}

func (s *session) write(message mcp.JSONRPCMessage) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if !s.failed && s.out.Encode(message) != nil {
		s.failed = true
		close(s.broken)
	}
}

func (s *session) forwardNotifications(ctx context.Context) {
	defer close(s.stopped)
	for {
		select {
		case notification := <-s.queue:
			s.notify(notification)
		case flushed := <-s.flush:
			for range len(s.queue) {
				s.notify(<-s.queue)
			}
			close(flushed)
		case <-ctx.Done():
			return
		}
	}
}

// notify sends tool changes to a client that shook hands, or else to each subscription that asked.
func (s *session) notify(notification mcp.JSONRPCNotification) {
	switch notification.Method {
	case mcp.MethodNotificationSubscriptionsAcknowledged:
		filter, _ := notification.Params.AdditionalFields["notifications"].(mcp.SubscriptionFilter)
		if filter.ToolsListChanged {
			id := mcp.NewRequestId(notification.Params.Meta[mcp.MetaKeySubscriptionID])
			s.toolListeners.Store(id.String(), notification.Params)
		}
	case mcp.MethodNotificationResourceUpdated:
		// The library takes _meta, which names the subscription, only as one of the fields, and then leaves it out.
		_ = json.Unmarshal(tool.Encode(notification.Params.AdditionalFields), &notification.Params)
	case mcp.MethodNotificationToolsListChanged:
		for _, acknowledged := range s.toolListeners.Range {
			tagged := notification
			tagged.Params.Meta = acknowledged.(mcp.NotificationParams).Meta
			s.write(tagged)
		}
		if !s.handshaken.Load() {
			return
		}
	}
	s.write(notification)
}

func (s *session) endSubscription(id string) { s.toolListeners.Delete(id) }
