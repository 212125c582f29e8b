package share

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/stream"
)

const (
	maxClients = 512
	// stalledAfter is how long a client may leave a reply unread before it is dropped.
	stalledAfter = time.Minute
	// firstClientWait gives whoever started the daemon time to attach, however short the idle timeout.
	firstClientWait = 5 * time.Second
	// lastWords is how long clients have to take their last lines.
	lastWords = time.Second
)

// ErrRunning is returned by Claim when a live daemon has the socket.
var ErrRunning = errors.New("a shared watcher is already running")

// A Daemon owns a socket. Clients that come before Serve wait for it.
type Daemon struct {
	socket      Socket
	listener    *net.UnixListener
	idleTimeout time.Duration
	ending      context.Context
	end         context.CancelCauseFunc
	clients     sync.WaitGroup
	dismiss     context.CancelCauseFunc

	mu       sync.Mutex
	holders  int
	attached int // MCP clients that are not visiting
	idle     *time.Timer
	// stoppers stay connected until all is over, which is how they learn of it.
	stoppers []net.Conn
}

// Claim takes the socket of dir, unless a live daemon has it. After idleTimeout without
// clients the daemon asks to end; with 0 it never does.
func (s Socket) Claim(dir string, idleTimeout time.Duration) (*Daemon, error) {
	lock := flock.New(filepath.Dir(string(s)), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	switch conn, err := net.Dial("unix", string(s)); {
	case errors.Is(err, syscall.ECONNREFUSED):
		_ = os.Remove(string(s))
	case err == nil:
		_ = conn.Close()
		return nil, ErrRunning
	case errors.Is(err, syscall.EAGAIN):
		return nil, ErrRunning
	}
	stale, _ := filepath.Glob(string(s) + ".*" + signpostSuffix)
	for _, path := range stale {
		_ = os.Remove(path)
	}
	if err := os.Symlink(dir, s.signpost()); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: string(s)})
	if err != nil {
		_ = os.Remove(s.signpost())
		return nil, err
	}
	d := &Daemon{socket: s, listener: listener, idleTimeout: idleTimeout, dismiss: func(error) {}}
	d.ending, d.end = context.WithCancelCause(context.Background())
	return d, nil
}

// A Service is what a Daemon offers.
type Service struct {
	Info
	MCP *server.MCPServer
	// Tail writes the recent raw output and, with follow, what comes after.
	Tail func(ctx context.Context, out io.Writer, follow bool) error
	// IsSpent says that no more builds can come, and Restart runs the command again. Both may be nil.
	IsSpent func() bool
	Restart func() error
}

// Serve takes clients until ctx ends, one of them says stop or none has come for too
// long, and returns which. Attached clients are served until Close.
func (d *Daemon) Serve(ctx context.Context, service Service) (reason error) {
	var serving context.Context
	serving, d.dismiss = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { d.end(context.Cause(ctx)) })()
	context.AfterFunc(d.ending, func() { _ = d.listener.SetDeadline(time.Now()) })
	d.mu.Lock()
	d.countDown(max(d.idleTimeout, firstClientWait))
	d.mu.Unlock()
	for d.ending.Err() == nil {
		conn, err := d.listener.AcceptUnix()
		if err == nil {
			d.clients.Go(func() { d.greet(serving, conn, service) })
			continue
		}
		select { // out of descriptors, most likely
		case <-d.ending.Done():
		case <-time.After(50 * time.Millisecond):
		}
	}
	return context.Cause(d.ending)
}

// Hold counts as a client until release is called.
func (d *Daemon) Hold() (release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holders++; d.idle != nil {
		d.idle.Stop()
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.holders--
		d.countDown(d.idleTimeout)
	}
}

func (d *Daemon) countDown(wait time.Duration) {
	if d.holders == 0 && d.idleTimeout > 0 {
		d.idle = time.AfterFunc(wait, func() { d.end(fmt.Errorf("it had no client for %s", d.idleTimeout)) })
	}
}

// Close tells the clients why the daemon ends, and gives up the socket. Stop the
// watcher first, so that the next daemon's never runs beside it.
func (d *Daemon) Close(reason error) {
	d.end(reason)
	d.dismiss(reason)
	d.clients.Wait()
	_ = d.listener.Close()
	_ = os.Remove(d.socket.signpost())
	for _, conn := range d.stoppers {
		_ = conn.Close()
	}
}

func (d *Daemon) greet(serving context.Context, conn *net.UnixConn, service Service) {
	in, out := bufio.NewReader(conn), impatientWriter{conn}
	defer context.AfterFunc(serving, func() { time.AfterFunc(lastWords, func() { _ = conn.Close() }) })()
	var said hello
	_ = conn.SetReadDeadline(time.Now().Add(helloWait))
	if line, err := stream.ReadLine(in); err != nil || json.Unmarshal(line, &said) != nil || d.ending.Err() != nil && said.Action != stop {
		_ = conn.Close()
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	if said.Action != Describe {
		defer d.Hold()()
	}
	answer := welcome{Protocol: protocol, Info: service.Info}
	answer.Goroutines, answer.ServesWorktrees = runtime.NumGoroutine(), true
	spent := said.Action == Attach && service.IsSpent != nil && service.IsSpent()
	d.mu.Lock()
	answer.Abandoned = spent && d.holders == 1
	answer.Busy = d.holders > 1 || d.holders == 1 && said.Action == Describe
	answer.Provisional = answer.Provisional && d.attached == 0
	if said.Action == Attach && !said.Visiting {
		d.attached++
		defer d.detach()
	}
	if said.Action == stop {
		d.stoppers = append(d.stoppers, conn)
	} else if d.holders > maxClients && said.Action != Describe {
		answer.Refusal = fmt.Sprintf("the shared watcher already has %d clients", maxClients)
	}
	d.mu.Unlock()
	err := json.NewEncoder(out).Encode(answer)
	if said.Action == stop {
		d.end(errors.New("`marker-watch-mcp stop` was run"))
		return
	}
	defer conn.Close()
	if err == nil && said.Protocol == protocol && answer.Refusal == "" {
		service.serve(serving, said.Action, in, out)
	}
}

func (d *Daemon) detach() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.attached--
}

func (s Service) serve(ctx context.Context, action Action, in io.Reader, out io.Writer) {
	switch action {
	case Attach:
		if stream.Serve(ctx, s.MCP, in, out) == nil && ctx.Err() != nil {
			_ = json.NewEncoder(out).Encode(goodbye{context.Cause(ctx).Error()})
		}
	case revive:
		if s.IsSpent != nil && s.IsSpent() {
			_ = s.Restart() // the status has the error
		}
	case Tail, Follow:
		ctx, hangUp := context.WithCancel(ctx)
		go func() {
			defer hangUp()
			_, _ = io.Copy(io.Discard, in)
		}()
		_ = s.Tail(ctx, out, action == Follow)
	}
}

type impatientWriter struct{ conn net.Conn }

func (w impatientWriter) Write(p []byte) (int, error) {
	_ = w.conn.SetWriteDeadline(time.Now().Add(stalledAfter))
	return w.conn.Write(p)
}
