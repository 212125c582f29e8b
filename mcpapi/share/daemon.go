package share

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/stream"
	"marker-watch-mcp/watcher/environ"
)

const (
	maxClients = 512
	// stalledAfter is how long a client may leave a reply unread before it is dropped.
	stalledAfter = time.Minute
	// firstClientWait gives whoever started the daemon time to attach, however short the idle timeout.
	firstClientWait = 5 * time.Second
	// lastLinesWait is how long clients have to take their last lines.
	lastLinesWait = time.Second
	// upkeepInterval is how often the daemon looks whether its socket and its project are still there.
	upkeepInterval = 250 * time.Millisecond
)

// A Daemon owns a socket. Clients that come before Serve wait for it.
type Daemon struct {
	claim       *claim
	project     *os.File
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
	// The open folder keeps its identity, which a new folder at the same path could otherwise get.
	project, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	c := &claim{socket: s, dir: dir}
	if err := c.locked(c.take); err != nil {
		_ = project.Close()
		return nil, err
	}
	d := &Daemon{claim: c, project: project, idleTimeout: idleTimeout, dismiss: func(error) {}}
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
	Restart func(environ.Env) error
}

// Serve takes clients until ctx ends, one of them says stop, none has come for too long,
// or the project or the socket is lost, and returns which. Attached clients are served until Close.
func (d *Daemon) Serve(ctx context.Context, service Service) (reason error) {
	var serving context.Context
	serving, d.dismiss = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { d.end(context.Cause(ctx)) })()
	context.AfterFunc(d.ending, d.claim.interrupt)
	d.mu.Lock()
	d.countDown(max(d.idleTimeout, firstClientWait))
	d.mu.Unlock()
	ended := func() bool { return d.ending.Err() != nil }
	for nextUpkeep := time.Now().Add(upkeepInterval); !ended(); {
		switch conn, err := d.claim.accept(nextUpkeep, ended); {
		case err == nil:
			d.clients.Go(func() { d.greet(serving, conn, service) })
		case !errors.Is(err, os.ErrDeadlineExceeded): // out of descriptors, most likely
			time.Sleep(50 * time.Millisecond)
		case !ended():
			d.upkeep()
			nextUpkeep = time.Now().Add(upkeepInterval)
		}
	}
	return context.Cause(d.ending)
}

// upkeep ends a daemon that nobody could reach or stop any more.
func (d *Daemon) upkeep() {
	if d.isProjectGone() {
		d.end(fmt.Errorf("its folder %s was deleted or renamed", d.claim.dir))
	} else if err := d.claim.repair(); err != nil {
		d.end(err)
	}
}

func (d *Daemon) isProjectGone() bool {
	now, err := os.Stat(d.claim.dir)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	}
	opened, err := d.project.Stat()
	return err == nil && !os.SameFile(opened, now)
}

// Hold counts as a client until release is called.
func (d *Daemon) Hold() (release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.holders++
	if d.idle != nil {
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
	d.claim.release()
	_ = d.project.Close()
	for _, conn := range d.stoppers {
		_ = conn.Close()
	}
}

func (d *Daemon) greet(serving context.Context, conn *net.UnixConn, service Service) {
	in := bufio.NewReader(conn)
	out := deadlineWriter{conn}
	defer context.AfterFunc(serving, func() { time.AfterFunc(lastLinesWait, func() { _ = conn.Close() }) })()
	said, err := readHello(conn, in)
	isForAnother := said.PID != 0 && said.PID != service.PID
	isTooLate := d.ending.Err() != nil && said.Action != stop
	if err != nil || isForAnother || isTooLate {
		_ = conn.Close()
		return
	}
	if said.Action != Describe {
		defer d.Hold()()
	}
	answer := d.admit(conn, said, service)
	if said.Action == Attach {
		defer d.detach()
	}
	err = json.NewEncoder(out).Encode(answer)
	if said.Action == stop {
		d.end(errors.New("`marker-watch-mcp stop` was run"))
		return
	}
	defer conn.Close()
	if err == nil && said.Protocol == protocol && answer.Refusal == "" {
		service.serve(environ.NewContext(serving, decodeEnv(said.Env)), said.Action, in, out)
	}
}

func readHello(conn net.Conn, in *bufio.Reader) (said hello, err error) {
	_ = conn.SetReadDeadline(time.Now().Add(helloWait))
	line, err := stream.ReadLine(in)
	if err != nil {
		return said, err
	}
	err = json.Unmarshal(line, &said)
	return said, errors.Join(err, conn.SetReadDeadline(time.Time{}))
}

// admit counts a new client, and returns what to tell it.
func (d *Daemon) admit(conn net.Conn, said hello, service Service) welcome {
	answer := welcome{Info: service.Info}
	answer.Protocol = protocol
	answer.Goroutines = runtime.NumGoroutine()
	spent := said.Action == Attach && service.IsSpent != nil && service.IsSpent()
	d.mu.Lock()
	defer d.mu.Unlock()
	others := d.holders
	if said.Action != Describe {
		others-- // the client itself
	}
	answer.Abandoned = spent && others == 0
	answer.Busy = others > 0
	answer.Provisional = answer.Provisional && d.attached == 0
	if said.Action == Attach {
		d.attached++
	}
	if said.Action == stop {
		d.stoppers = append(d.stoppers, conn)
	} else if others >= maxClients && said.Action != Describe {
		answer.Refusal = fmt.Sprintf("the shared watcher already has %d clients", maxClients)
	}
	return answer
}

func (d *Daemon) detach() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.attached--
}

func (s Service) serve(ctx context.Context, action Action, in io.Reader, out io.Writer) {
	switch action {
	case Attach, Visit:
		if stream.Serve(ctx, s.MCP, in, out) == nil && ctx.Err() != nil {
			_ = json.NewEncoder(out).Encode(goodbye{context.Cause(ctx).Error()})
		}
	case revive:
		if s.IsSpent != nil && s.IsSpent() {
			_ = s.Restart(environ.FromContext(ctx)) // the status has the error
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

// A deadlineWriter fails when the client has read nothing for stalledAfter.
type deadlineWriter struct{ conn net.Conn }

func (w deadlineWriter) Write(p []byte) (int, error) {
	_ = w.conn.SetWriteDeadline(time.Now().Add(stalledAfter))
	return w.conn.Write(p)
}
