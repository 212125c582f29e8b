package share

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"marker-watch-mcp/watcher/environ"
)

// orderWait is how long a daemon has to stop, or to restart its watcher.
const orderWait = time.Minute

// ErrNoDaemon is returned by Dial when nothing listens, or the daemon is ending.
var ErrNoDaemon = errors.New("no shared watcher is running")

// A Client is one connection to a daemon.
type Client struct {
	Info
	socket Socket
	conn   *net.UnixConn
	in     *bufio.Reader
}

// Dial connects. The client's calls run in this process's environment.
// A daemon with another protocol can only be described and stopped.
func (s Socket) Dial(action Action) (*Client, error) {
	return s.dial(hello{Action: action}, helloWait)
}

func (s Socket) dial(said hello, wait time.Duration) (*Client, error) {
	if said.Action.carriesMCP() || said.Action == revive {
		var err error
		if said.Env, err = encodeEnv(environ.Current()); err != nil {
			return nil, err
		}
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: string(s)})
	if err != nil {
		return nil, s.explainDial(err)
	}
	c := &Client{socket: s, conn: conn, in: bufio.NewReader(conn)}
	_ = conn.SetDeadline(time.Now().Add(wait))
	var answer welcome
	said.Protocol = protocol
	if err = json.NewEncoder(conn).Encode(said); err == nil {
		var line []byte
		if line, err = c.in.ReadBytes('\n'); err == nil {
			_ = json.Unmarshal(line, &answer) // what does not parse has no protocol
		}
	}
	switch {
	case err != nil:
		err = s.explainDial(err)
	case answer.Protocol != protocol && said.Action != stop && said.Action != Describe:
		err = answer.OtherRelease()
	case answer.Refusal != "":
		err = errors.New(answer.Refusal)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Info = answer.Info
	return c, conn.SetDeadline(time.Time{})
}

// OtherRelease is the error for a daemon that this release cannot use.
func (i Info) OtherRelease() error {
	return fmt.Errorf("the daemon is of another release (%s); end it with `marker-watch-mcp stop`",
		cmp.Or(i.Version, "unknown"))
}

func (s Socket) explainDial(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) || s.isFull(err) {
		return s.noAnswer()
	}
	for _, gone := range []error{syscall.ENOENT, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, io.EOF} {
		if errors.Is(err, gone) {
			return ErrNoDaemon
		}
	}
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("cannot reach the shared watcher, probably from inside a sandbox; "+
			"call the MCP tool check_build instead (%w)", err)
	}
	return err
}

// Close ends the connection, and with it the client's calls.
func (c *Client) Close() { _ = c.conn.Close() }

// Read gives MCP after Attach, and the raw output after Tail or Follow.
func (c *Client) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *Client) Write(p []byte) (int, error) { return c.conn.Write(p) }

// CloseWrite tells the daemon that no more calls will come.
func (c *Client) CloseWrite() error { return c.conn.CloseWrite() }

// Stop ends the daemon, and returns once its watcher is gone.
func (c *Client) Stop() error { return c.order(stop) }

// Revive runs the command again if no more builds can come from it.
func (c *Client) Revive() error { return c.order(revive) }

// order returns when the daemon hangs up, which it does when it is done.
func (c *Client) order(action Action) error {
	ordered, err := c.socket.dial(hello{Action: action, PID: c.PID}, helloWait)
	if errors.Is(err, ErrNoDaemon) {
		return nil
	} else if err != nil {
		return err
	}
	defer ordered.Close()
	_ = ordered.conn.SetDeadline(time.Now().Add(orderWait))
	if _, err := io.Copy(io.Discard, ordered); errors.Is(err, os.ErrDeadlineExceeded) {
		return c.socket.noAnswer()
	}
	return nil
}
