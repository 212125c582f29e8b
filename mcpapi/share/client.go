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

	"github.com/mark3labs/mcp-go/mcp"
)

// ErrNoDaemon is returned by Dial when nothing listens, or the daemon is ending.
var ErrNoDaemon = errors.New("no shared watcher is running")

// A Client is one connection to a daemon.
type Client struct {
	Info
	socket Socket
	conn   *net.UnixConn
	in     *bufio.Reader
}

// Dial connects. A daemon of an incompatible version can only be described and stopped.
func (s Socket) Dial(action Action) (*Client, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: string(s)})
	if err != nil {
		return nil, explainDial(err)
	}
	c := &Client{socket: s, conn: conn, in: bufio.NewReader(conn)}
	_ = conn.SetDeadline(time.Now().Add(helloWait))
	var answer welcome
	said := hello{Protocol: protocol, Action: action}
	if action == Visit { // older daemons know only Attach
		said.Action, said.Visiting = Attach, true
	}
	if err = json.NewEncoder(conn).Encode(said); err == nil {
		var line []byte
		if line, err = c.in.ReadBytes('\n'); err == nil {
			_ = json.Unmarshal(line, &answer) // what does not parse has no protocol
		}
	}
	switch {
	case err != nil:
		err = explainDial(err)
	case answer.Protocol != protocol && action != stop && action != Describe:
		err = fmt.Errorf("the shared watcher runs an incompatible version (%s); end it with `marker-watch-mcp stop`", cmp.Or(answer.Version, "unknown"))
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

func explainDial(err error) error {
	for _, gone := range []error{syscall.ENOENT, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, io.EOF} {
		if errors.Is(err, gone) {
			return ErrNoDaemon
		}
	}
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("cannot reach the shared watcher, probably from inside a sandbox; "+
			"call the MCP tool check_build instead (%w)", err)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("the shared watcher gave no answer in %s; is its process suspended?", helloWait)
	}
	return err
}

// Close ends the connection, and with it the client's calls.
func (c *Client) Close() { _ = c.conn.Close() }

// Read gives the raw output after Tail or Follow.
func (c *Client) Read(p []byte) (int, error) { return c.in.Read(p) }

// Stop ends the daemon, and returns once its watcher is gone.
func (c *Client) Stop() error { return c.order(stop) }

// Revive runs the command again if no more builds can come from it.
func (c *Client) Revive() error { return c.order(revive) }

// order returns when the daemon hangs up, which it does when it is done.
func (c *Client) order(action Action) error {
	ordered, err := c.socket.Dial(action)
	if errors.Is(err, ErrNoDaemon) {
		return nil
	} else if err != nil {
		return err
	}
	defer ordered.Close()
	_, _ = io.Copy(io.Discard, ordered)
	return nil
}

// A message is the parts of a line that a client looks at.
type message struct {
	goodbye
	ID     mcp.RequestId `json:"id"`
	Method mcp.MCPMethod `json:"method"`
	Params struct {
		RequestID mcp.RequestId `json:"requestId"`
		Message   string        `json:"message"`
	} `json:"params"`
}

func ended(reason string) error {
	return errors.New("the shared watcher has ended: " + cmp.Or(reason, "its daemon was killed or crashed, and the watcher was stopped with it"))
}

// Call calls one tool over an Attach connection, and decodes its reply. Progress
// messages go to onProgress, if it is not nil.
func Call[Reply, Arguments any](c *Client, name string, arguments Arguments, onProgress func(string)) (reply Reply, err error) {
	params := mcp.CallToolParams{Name: name, Arguments: arguments}
	if onProgress != nil {
		params.Meta = &mcp.Meta{ProgressToken: name}
	}
	request := mcp.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(1), Params: params}
	request.Method = string(mcp.MethodToolsCall)
	_ = json.NewEncoder(c.conn).Encode(request) // the read says why, if this fails
	for decoder := json.NewDecoder(c.in); ; {
		var answer struct {
			message
			Error  *mcp.JSONRPCErrorDetails `json:"error"`
			Result struct {
				IsError bool            `json:"isError"`
				Content json.RawMessage `json:"structuredContent"`
			} `json:"result"`
		}
		switch err = decoder.Decode(&answer); {
		case err != nil || answer.Goodbye != "":
			return reply, ended(answer.Goodbye)
		case answer.Error != nil:
			return reply, errors.New(answer.Error.Message)
		case answer.Result.IsError:
			var fault Fault
			return reply, cmp.Or[error](json.Unmarshal(answer.Result.Content, &fault), &fault)
		case answer.Method == "":
			err = json.Unmarshal(answer.Result.Content, &reply)
			return reply, err
		case answer.Params.Message != "" && onProgress != nil:
			onProgress(answer.Params.Message)
		}
	}
}

// A Fault is a tool's refusal.
type Fault struct {
	Message     string `json:"error"`
	Code        string `json:"code"`
	FinalOutput string `json:"finalOutput,omitempty"`
}

func (f *Fault) Error() string { return f.Message }
