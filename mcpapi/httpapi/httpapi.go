// Package httpapi serves MCP as Streamable HTTP. The tools run commands, so it listens
// on loopback only, always wants a bearer token, and refuses other hosts and origins.
package httpapi

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/backlog"
	"marker-watch-mcp/mcpapi/stream"
)

const (
	maxRequests = 1024 // in flight, from all clients
	// sendWait is how long a client may take to send a request, or to read a part of the reply.
	sendWait = 30 * time.Second
	// lastReplies is how long calls have to answer when the server ends.
	lastReplies = 250 * time.Millisecond
)

// A Server is a bound port.
type Server struct {
	listener net.Listener
	http     *http.Server
	serving  sync.WaitGroup

	token    string
	hold     func() (release func())
	mcp      *server.StreamableHTTPServer
	sessions *sessions
	unread   *backlog.Backlog // one for all, since a client need not have a session
	inFlight atomic.Int32
	calls    sync.Map // callKey to context.CancelFunc
}

// Listen binds an address that Loopback accepts.
func Listen(address string) (*Server, error) {
	address, err := Loopback(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return &Server{listener: listener, unread: backlog.New(), sessions: newSessions()}, nil
}

// Loopback returns HOST:PORT as it is bound, unless it is not on loopback. With no host it is 127.0.0.1.
func Loopback(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:8737", address)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !isLoopback(host) {
		return "", fmt.Errorf("%q is not a loopback address; these tools run commands, "+
			"so only 127.0.0.1, ::1 and localhost are served", host)
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && ip.IsLoopback())
}

// URL is what clients connect to.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/mcp" }

// Start serves in the background until Close. hold is called as each request begins.
func (s *Server) Start(mcpServer *server.MCPServer, token string, hold func() (release func())) {
	s.token = token
	s.hold = hold
	s.mcp = server.NewStreamableHTTPServer(mcpServer, server.WithSessionIdManager(s.sessions))
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", s.guard)
	s.http = &http.Server{
		Handler: mux, ReadHeaderTimeout: sendWait, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	s.serving.Go(func() { _ = s.http.Serve(s.listener) })
}

// Close gives calls a moment to answer, then ends them and frees the port.
func (s *Server) Close() {
	if s.http != nil {
		ctx, cancel := context.WithTimeout(context.Background(), lastReplies)
		defer cancel()
		_ = s.http.Shutdown(ctx)
		_ = s.http.Close()
		s.serving.Wait()
	}
	_ = s.listener.Close()
}

func (s *Server) guard(w http.ResponseWriter, r *http.Request) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	origin, err := url.Parse(r.Header.Get("Origin"))
	switch {
	case !isLoopback((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "Host must be a loopback address", http.StatusForbidden)
	case err != nil || (r.Header.Get("Origin") != "" && !isLoopback(origin.Hostname())):
		http.Error(w, "Origin must be a loopback address", http.StatusForbidden)
	case !strings.EqualFold(scheme, "Bearer"),
		subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(s.token)) != 1:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send the server's token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
	default:
		defer s.inFlight.Add(-1)
		if s.inFlight.Add(1) > maxRequests {
			http.Error(w, fmt.Sprintf("%d requests are already in flight", maxRequests), http.StatusServiceUnavailable)
			return
		}
		defer s.hold()()
		ctx, sent := s.unread.ForCall(r.Context())
		defer sent()
		s.route(deadlineWriter{w}, r.WithContext(ctx))
	}
}

// A deadlineWriter drops a client that does not read, which would otherwise keep the others' room.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(sendWait))
	return w.ResponseWriter.Write(p)
}

func (w deadlineWriter) Flush() {
	response := http.NewResponseController(w.ResponseWriter)
	_ = response.SetWriteDeadline(time.Now().Add(sendWait))
	_ = response.Flush()
	_ = response.SetWriteDeadline(time.Time{}) // a stream may be quiet for long
}

func (w deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

type envelope struct {
	ID     mcp.RequestId `json:"id"`
	Method mcp.MCPMethod `json:"method"`
	Params struct {
		RequestID mcp.RequestId `json:"requestId"`
	} `json:"params"`
}

type callKey struct{ session, request string }

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	deadlines := http.NewResponseController(w)
	_ = deadlines.SetReadDeadline(time.Now().Add(sendWait))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, stream.MaxMessage))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		http.Error(w, stream.ErrTooLong.Error(), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_ = deadlines.SetReadDeadline(time.Time{})
	switch messages, err := stream.SplitBatch(body); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
	case len(messages) > 0:
		s.serveBatch(w, r, messages)
	default:
		s.serveMessage(w, r, body)
	}
}

func (s *Server) serveMessage(w http.ResponseWriter, r *http.Request, body []byte) {
	var message envelope
	_ = json.Unmarshal(body, &message) // the library answers what does not parse
	id := r.Header.Get(server.HeaderKeySessionID)
	leave, known := s.sessions.enter(id)
	defer leave()
	switch {
	case message.Method == mcp.MethodInitialize:
		s.sessions.admitting.Lock()
		defer s.sessions.admitting.Unlock()
		if !s.sessions.makeRoom(s.endSession) {
			http.Error(w, fmt.Sprintf("all %d sessions are in use", maxSessions), http.StatusServiceUnavailable)
			return
		}
	case message.Method == mcp.MethodNotificationCancelled:
		// The library would still reply and, without a session, cancel any client's call
		// with that id. A client with no session cancels by closing its request.
		if cancel, found := s.calls.Load(callKey{id, message.Params.RequestID.String()}); found {
			cancel.(context.CancelFunc)()
		}
		w.WriteHeader(http.StatusAccepted)
		return
	case known && !message.ID.IsNil():
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		key := callKey{id, message.ID.String()}
		if _, taken := s.calls.LoadOrStore(key, cancel); !taken {
			defer s.calls.Delete(key)
		}
		r = r.WithContext(ctx)
		w.Header().Set("Content-Type", "text/event-stream") // stands if a cancelled call writes nothing
	case r.Method != http.MethodPost && id == "":
		http.Error(w, "POST a message, or name a session", http.StatusMethodNotAllowed)
		return
	case r.Method != http.MethodPost && !known:
		http.Error(w, "the session is unknown or has ended", http.StatusNotFound)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	s.mcp.ServeHTTP(w, r)
}
