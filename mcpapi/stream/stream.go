// Package stream serves MCP as lines of JSON, on stdio or on one socket connection.
//
// The library's own stdio server has a few workers, which blocked calls use up, and
// one session per process. Here each connection is a session and each request has a
// goroutine, so that a wait delays nothing and can always be cancelled.
package stream

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/backlog"
)

const (
	// MaxMessage bounds one message from a client, in bytes.
	MaxMessage = 4 << 20
	// maxCalls bounds one client's requests in flight.
	maxCalls = 1024
	// lastReplies is how long calls have to answer once the input or the server has ended.
	lastReplies = 250 * time.Millisecond
)

// ErrTooLong is returned by ReadLine for a message over MaxMessage, which it skips.
var ErrTooLong = fmt.Errorf("a message is limited to %d bytes", MaxMessage)

// ReadLine returns the next message, which is the caller's to keep.
func ReadLine(in *bufio.Reader) ([]byte, error) {
	var line []byte
	for size := 0; ; {
		part, err := in.ReadSlice('\n')
		size += len(part)
		if size <= MaxMessage {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > MaxMessage:
			return nil, ErrTooLong
		case size > 0:
			return line, nil
		default:
			return nil, err
		}
	}
}

type connection struct {
	*session
	server *server.MCPServer
	unread *backlog.Backlog

	mu       sync.Mutex
	calls    map[string]context.CancelCauseFunc // by id; nil once no more are taken
	handlers sync.WaitGroup
}

var errWithdrawn = errors.New("cancelled by the client")

// Serve answers one client until its input ends, its output breaks or ctx ends. A
// read or write that is blocked then is left to the caller, who closes the stream.
func Serve(ctx context.Context, mcpServer *server.MCPServer, in io.Reader, out io.Writer) error {
	lines := NewLines(in, out)
	c := &connection{
		session: newSession(lines), server: mcpServer, unread: backlog.New(),
		calls: map[string]context.CancelCauseFunc{},
	}
	if err := mcpServer.RegisterSession(ctx, c.session); err != nil {
		return err
	}
	calls, cancelCalls := context.WithCancel(mcpServer.WithContext(context.WithoutCancel(ctx), c.session))
	defer mcpServer.UnregisterSession(calls, c.id)
	go c.forwardNotifications(calls)
	inputEnded := make(chan struct{})
	go func() {
		defer close(inputEnded)
		c.read(calls, lines)
	}()
	select {
	case <-inputEnded:
	case <-c.broken:
	case <-ctx.Done():
	}
	c.drain(cancelCalls)
	return nil
}

// drain lets quick calls finish, so that requests can be piped in, then cancels the rest.
func (c *connection) drain(cancelCalls func()) {
	c.mu.Lock()
	c.calls = nil
	c.mu.Unlock()
	done := make(chan struct{})
	go func() {
		c.handlers.Wait()
		close(done)
	}()
	for range 2 {
		select {
		case <-done:
		case <-time.After(lastReplies):
		}
		cancelCalls()
	}
}

func (c *connection) read(ctx context.Context, lines *Lines) {
	for ctx.Err() == nil {
		line, err := lines.Next()
		if err != nil {
			return
		}
		c.dispatch(ctx, line)
	}
}

type envelope struct {
	ID     mcp.RequestId   `json:"id"`
	Method mcp.MCPMethod   `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

func (e envelope) isResponse() bool { return e.Method == "" && (e.Result != nil || e.Error != nil) }

// dispatch runs in the read loop, so that a cancellation cannot overtake its request.
func (c *connection) dispatch(ctx context.Context, line []byte) {
	var message envelope
	err := json.Unmarshal(line, &message)
	switch _, malformed := errors.AsType[*json.SyntaxError](err); {
	case malformed:
		c.refuse(mcp.RequestId{}, mcp.PARSE_ERROR, "not JSON: "+err.Error())
	case err == nil && message.isResponse():
		c.take(message.ID, message.Result) // a response, which must not be answered
	case err != nil || message.Method == "":
		c.refuse(message.ID, mcp.INVALID_REQUEST, notAMessage)
	case message.ID.IsNil() && message.Method == mcp.MethodNotificationCancelled:
		c.withdraw(message.Params)
	case message.ID.IsNil(), message.Method == mcp.MethodInitialize:
		c.reply(c.server.HandleMessage(ctx, line))
		if message.Method == mcp.MethodInitialize {
			c.handshaken.Store(true)
		}
	default:
		if problem := c.start(ctx, message, line); problem != "" {
			c.refuse(message.ID, mcp.INVALID_REQUEST, problem)
		}
	}
}

func (c *connection) start(ctx context.Context, request envelope, line []byte) (problem string) {
	key := request.ID.String()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.calls == nil:
		return "the server is shutting down"
	case c.calls[key] != nil:
		return "a request with this id is still in flight"
	case c.inFlight.Load() >= maxCalls:
		return fmt.Sprintf("%d requests are already in flight; wait for some, or cancel them", maxCalls)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	c.calls[key] = cancel
	c.inFlight.Add(1)
	c.handlers.Go(func() {
		defer c.inFlight.Add(-1)
		defer cancel(nil)
		ctx, sent := c.unread.ForCall(ctx)
		defer sent()
		response := c.server.HandleMessage(ctx, line)
		c.mu.Lock()
		delete(c.calls, key)
		// A subscription outlasts its server: a client's entry takes it to the next daemon.
		staysOpen := c.calls == nil && request.Method == mcp.MethodSubscriptionsListen
		c.mu.Unlock()
		c.endSubscription(key)
		if !staysOpen && !errors.Is(context.Cause(ctx), errWithdrawn) {
			c.reply(response)
		}
	})
	return ""
}

func (c *connection) withdraw(params json.RawMessage) {
	var cancelled mcp.CancelledNotificationParams
	if json.Unmarshal(params, &cancelled) != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.calls[cancelled.RequestId.String()]; cancel != nil {
		cancel(errWithdrawn)
	}
}

func (c *connection) refuse(id mcp.RequestId, code int, message string) {
	c.reply(mcp.NewJSONRPCError(id, code, message, nil))
}
