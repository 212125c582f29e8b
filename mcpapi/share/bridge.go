package share

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/mcpapi/stream"
)

// A bridge copies messages both ways. It notes which requests are open, so that it
// can answer them if the daemon ends.
type bridge struct {
	open       sync.Map // id's string to message; the daemon bounds it by refusing the excess
	inputEnded atomic.Bool

	writing sync.Mutex
	out     io.Writer
}

// Bridge joins an MCP client's streams to an Attach connection. It returns nil when
// the client or ctx has ended, and otherwise why the daemon has.
func (c *Client) Bridge(ctx context.Context, in io.Reader, out io.Writer) error {
	defer c.Close()
	b := &bridge{out: out}
	go b.send(bufio.NewReader(in), c)
	result := make(chan error, 1)
	go func() { result <- b.receive(c) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (b *bridge) send(in *bufio.Reader, to *Client) {
	for {
		line, err := stream.ReadLine(in)
		if errors.Is(err, stream.ErrTooLong) {
			b.answer(mcp.NewJSONRPCError(mcp.RequestId{}, mcp.INVALID_REQUEST, err.Error(), nil))
			continue
		} else if err != nil {
			b.inputEnded.Store(true)
			_ = to.conn.CloseWrite()
			return
		}
		var sent message
		_ = json.Unmarshal(line, &sent) // the daemon answers what does not parse
		if sent.Method == mcp.MethodNotificationCancelled {
			b.open.Delete(sent.Params.RequestID.String())
		} else if sent.Method != "" && !sent.ID.IsNil() {
			b.open.Store(sent.ID.String(), sent)
		}
		if _, err := to.conn.Write(line); err != nil {
			return
		}
	}
}

func (b *bridge) receive(from *Client) error {
	for {
		var received message
		line, err := from.in.ReadBytes('\n')
		if err != nil && b.inputEnded.Load() {
			return nil
		}
		if _ = json.Unmarshal(line, &received); err != nil || received.Goodbye != "" {
			return b.failOpenRequests(ended(received.Goodbye))
		}
		if received.Method == "" {
			b.open.Delete(received.ID.String())
		}
		if !b.write(line) {
			return nil
		}
	}
}

func (b *bridge) failOpenRequests(why error) error {
	for _, open := range b.open.Range {
		if request := open.(message); request.Method == mcp.MethodToolsCall {
			fault := tool.Faultf(tool.Exited, "No answer will come, as %v. Reconnect this server to start another.", why)
			result := tool.Result(fault, true)
			result.ResultType = mcp.ResultTypeComplete // 2026-07-28 requires it, and earlier revisions allow it
			b.answer(mcp.NewJSONRPCResultResponse(request.ID, result))
		} else {
			b.answer(mcp.NewJSONRPCError(request.ID, mcp.INTERNAL_ERROR, why.Error(), nil))
		}
	}
	return why
}

func (b *bridge) answer(response mcp.JSONRPCMessage) { b.write(append(tool.Encode(response), '\n')) }

func (b *bridge) write(line []byte) bool {
	b.writing.Lock()
	defer b.writing.Unlock()
	_, err := b.out.Write(line)
	return err == nil
}
