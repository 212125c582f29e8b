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
// can answer them if the daemon ends or falls silent.
type bridge struct {
	open sync.Map // id's string to message; the daemon bounds it by refusing the excess
	// givenUp has the ids that the bridge has answered itself. The daemon's late replies to them are dropped.
	givenUp sync.Map
	// closing lets only one of the daemon and the bridge answer a request.
	closing    sync.Mutex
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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go c.socket.watchForSilence(ctx, b.isWaiting, func(why error) {
		b.giveUp(why)
		if b.inputEnded.Load() {
			cancel()
		}
	})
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
			why := ended(received.Goodbye)
			const text = "No answer will come, as %v. Reconnect this server to start another."
			for _, request := range b.open.Range {
				b.fail(request.(message), tool.Faultf(tool.Exited, text, why))
			}
			return why
		}
		if received.Method == "" && !b.closeRequest(received.ID) {
			continue
		}
		if !b.write(line) {
			return nil
		}
	}
}

// closeRequest reports whether the client still wants the daemon's reply.
func (b *bridge) closeRequest(id mcp.RequestId) bool {
	b.closing.Lock()
	defer b.closing.Unlock()
	b.open.Delete(id.String())
	_, answered := b.givenUp.LoadAndDelete(id.String())
	return !answered
}

// awaited yields the open requests, but for subscriptions, which are meant to stay open.
func (b *bridge) awaited(yield func(message) bool) {
	for _, open := range b.open.Range {
		if request := open.(message); request.Method != mcp.MethodSubscriptionsListen && !yield(request) {
			return
		}
	}
}

// isWaiting reports whether the daemon owes a reply or, once the input has ended, its hanging up.
func (b *bridge) isWaiting() bool {
	for range b.awaited {
		return true
	}
	return b.inputEnded.Load()
}

// giveUp answers the open requests for a silent daemon. The bridge goes on, as the daemon may resume.
func (b *bridge) giveUp(why error) {
	b.closing.Lock()
	defer b.closing.Unlock()
	for request := range b.awaited {
		b.open.Delete(request.ID.String())
		b.givenUp.Store(request.ID.String(), true)
		b.fail(request, tool.Faultf(tool.Timeout, "No answer has come: %v.", why))
	}
}

func (b *bridge) fail(request message, fault tool.Fault) {
	if request.Method != mcp.MethodToolsCall {
		b.answer(mcp.NewJSONRPCError(request.ID, mcp.INTERNAL_ERROR, fault.Message, nil))
		return
	}
	result := tool.Result(fault, true)
	result.ResultType = mcp.ResultTypeComplete // 2026-07-28 requires it, and earlier revisions allow it
	b.answer(mcp.NewJSONRPCResultResponse(request.ID, result))
}

func (b *bridge) answer(response mcp.JSONRPCMessage) { b.write(append(tool.Encode(response), '\n')) }

func (b *bridge) write(line []byte) bool {
	b.writing.Lock()
	defer b.writing.Unlock()
	_, err := b.out.Write(line)
	return err == nil
}
