package share

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"syscall"

	"github.com/mark3labs/mcp-go/mcp"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/mcpapi/stream"
)

// A Link carries a client's messages to a server, and the server's back.
type Link interface {
	io.ReadWriter
	// CloseWrite says that no more will come.
	CloseWrite() error
	Close()
}

// A bridge copies messages both ways, and outlives its daemon. It answers the requests that were open when that
// ended or fell silent. The next request gets a new link, which is first told what the client told the old one.
type bridge struct {
	client *stream.Lines
	relink func() (Link, error)
	ctx    context.Context
	end    context.CancelFunc

	// sending guards link, lastSent and settings.
	sending sync.Mutex
	// link is nil while there is no daemon.
	link     Link
	lastSent sentMessage
	// settings holds the messages that outlast a call, such as the handshake.
	settings []sentMessage

	mu sync.Mutex
	// open holds the requests by their ids. The daemon bounds them by refusing the excess.
	open map[string]sentMessage
	// unwanted has the ids of requests whose replies the client must not get, since it has had one.
	unwanted   map[string]bool
	inputEnded bool
}

type sentMessage struct {
	message
	line []byte
}

func (m message) isRequest() bool { return m.Method != "" && !m.ID.IsNil() }

// Bridge joins an MCP client's streams to an Attach connection, until the client or ctx ends.
// When a request comes after the daemon has ended, it calls relink.
func (c *Client) Bridge(ctx context.Context, in io.Reader, out io.Writer, relink func() (Link, error)) {
	b := &bridge{
		client: stream.NewLines(in, out), relink: relink, open: map[string]sentMessage{}, unwanted: map[string]bool{},
	}
	b.ctx, b.end = context.WithCancel(ctx)
	defer b.end()
	b.use(c)
	go b.sendAll()
	go c.socket.watchForSilence(b.ctx, b.isWaiting, b.giveUp)
	<-b.ctx.Done()
}

func (b *bridge) use(link Link) {
	b.link = link
	b.lastSent = sentMessage{}
	go b.receiveAll(link)
}

func (b *bridge) sendAll() {
	for {
		line, err := b.client.Next()
		if err != nil {
			b.endInput()
			return
		}
		sent := sentMessage{line: line}
		_ = json.Unmarshal(line, &sent.message) // the daemon answers what does not parse
		b.sending.Lock()
		b.send(sent)
		b.sending.Unlock()
	}
}

func (b *bridge) endInput() {
	b.mu.Lock()
	b.inputEnded = true
	b.mu.Unlock()
	b.sending.Lock()
	defer b.sending.Unlock()
	if b.link == nil || b.link.CloseWrite() != nil {
		b.end()
	}
}

// send tries a new link if the old one proves dead, since then nothing has got the message. Hold sending.
func (b *bridge) send(sent sentMessage) {
	defer b.noteSetting(sent)
	if sent.Method == mcp.MethodNotificationCancelled {
		b.closeRequest(sent.Params.RequestID)
	}
	if b.link != nil && b.write(sent) {
		return
	}
	b.drop("")
	switch {
	case !sent.isRequest():
	case sent.Method == mcp.MethodPing: // no reason to start what the user has stopped
		b.answer(mcp.NewJSONRPCResultResponse(sent.ID, mcp.EmptyResult{}))
	default:
		if err := b.reconnect(); err != nil {
			b.fail(sent.message, tool.Faultf(tool.Exited, "The shared watcher has ended, and no new one starts: %v", err))
		} else if !b.write(sent) {
			b.fail(sent.message, endedFault(""))
		}
	}
}

func (b *bridge) write(sent sentMessage) bool {
	if sent.isRequest() {
		b.mu.Lock()
		b.open[sent.ID.String()] = sent
		b.mu.Unlock()
	}
	if _, err := b.link.Write(sent.line); err != nil {
		if sent.isRequest() {
			b.closeRequest(sent.ID)
		}
		return false
	}
	b.lastSent = sent
	return true
}

// noteSetting keeps the last message of each kind that sets something up. There is only one resource.
func (b *bridge) noteSetting(sent sentMessage) {
	kind := sent.Method
	if kind == mcp.MethodResourcesUnsubscribe {
		kind = mcp.MethodResourcesSubscribe
	}
	switch kind {
	case mcp.MethodInitialize, mcp.MethodNotificationInitialized, mcp.MethodResourcesSubscribe:
		b.settings = slices.DeleteFunc(b.settings, func(earlier sentMessage) bool { return earlier.Method == kind })
		if kind == sent.Method {
			b.settings = append(b.settings, sent)
		}
	}
}

// reconnect repeats the settings under an id of its own, since the client may use theirs again. Hold sending.
func (b *bridge) reconnect() error {
	link, err := b.relink()
	if err != nil {
		return err
	}
	b.mu.Lock()
	clear(b.unwanted)
	var lines [][]byte
	for _, setting := range b.settings {
		lines = append(lines, b.asOurs(setting))
	}
	for _, subscription := range b.open {
		lines = append(lines, subscription.line)
	}
	b.mu.Unlock()
	b.use(link)
	_, err = link.Write(slices.Concat(lines...))
	return err
}

func (b *bridge) asOurs(setting sentMessage) []byte {
	var fields map[string]json.RawMessage
	if !setting.isRequest() || json.Unmarshal(setting.line, &fields) != nil {
		return setting.line
	}
	id := mcp.NewRequestId("again: " + string(setting.Method))
	b.unwanted[id.String()] = true
	fields["id"] = tool.Encode(id)
	return append(tool.Encode(fields), '\n')
}

func (b *bridge) receiveAll(link Link) {
	defer context.AfterFunc(b.ctx, link.Close)()
	for in := bufio.NewReader(link); ; {
		var received message
		line, err := in.ReadBytes('\n')
		_ = json.Unmarshal(line, &received)
		if err != nil || received.Goodbye != "" {
			b.linkEnded(link, received.Goodbye, errors.Is(err, syscall.ECONNRESET))
			return
		}
		if received.Method == "" && !b.closeRequest(received.ID) {
			continue
		}
		if _, err := b.client.Write(line); err != nil {
			b.end()
			return
		}
	}
}

// linkEnded sends the last message again if the daemon died with that unread, which Linux reports.
func (b *bridge) linkEnded(link Link, reason string, hadUnread bool) {
	link.Close()
	b.sending.Lock()
	defer b.sending.Unlock()
	b.mu.Lock()
	inputEnded := b.inputEnded
	_, lastIsOpen := b.open[b.lastSent.ID.String()]
	b.mu.Unlock()
	switch {
	case b.link != link:
	case inputEnded:
		b.end()
	case hadUnread && b.lastSent.isRequest() && lastIsOpen && b.ctx.Err() == nil:
		b.closeRequest(b.lastSent.ID)
		b.drop(reason)
		b.send(b.lastSent)
	default:
		b.drop(reason)
	}
}

// drop gives up the link, and answers its requests. Hold sending.
func (b *bridge) drop(reason string) {
	if b.link != nil {
		b.link.Close()
		b.link = nil
		b.failOpen(endedFault(reason))
	}
}

func endedFault(reason string) tool.Fault {
	return tool.Faultf(tool.Exited, "No answer will come, as %v. The next call starts another.", ended(reason))
}

// closeRequest reports whether the client still wants the daemon's reply.
func (b *bridge) closeRequest(id mcp.RequestId) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	isWanted := !b.unwanted[id.String()]
	delete(b.open, id.String())
	delete(b.unwanted, id.String())
	return isWanted
}

// awaited returns the open requests, but for subscriptions, which are meant to stay open. Hold mu.
func (b *bridge) awaited() []sentMessage {
	return slices.DeleteFunc(slices.Collect(maps.Values(b.open)), func(request sentMessage) bool {
		return request.Method == mcp.MethodSubscriptionsListen
	})
}

// isWaiting reports whether the daemon owes a reply or, once the input has ended, its hanging up.
func (b *bridge) isWaiting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.inputEnded || len(b.awaited()) > 0
}

// giveUp answers the open requests for a silent daemon. The bridge goes on, as the daemon may resume.
func (b *bridge) giveUp(why error) {
	b.failOpen(tool.Faultf(tool.Timeout, "No answer has come: %v.", why))
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inputEnded {
		b.end()
	}
}

func (b *bridge) failOpen(fault tool.Fault) {
	b.mu.Lock()
	requests := b.awaited()
	for _, request := range requests {
		delete(b.open, request.ID.String())
		b.unwanted[request.ID.String()] = true
	}
	b.mu.Unlock()
	for _, request := range requests {
		b.fail(request.message, fault)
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

func (b *bridge) answer(response mcp.JSONRPCMessage) {
	_, _ = b.client.Write(append(tool.Encode(response), '\n'))
}
