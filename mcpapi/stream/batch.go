package stream

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"marker-watch-mcp/mcpapi/internal/tool"
)

// maxBatch bounds the messages of one batch, whose replies are held until the last has come.
const maxBatch = 64

// ErrBatchTooLong is returned for a batch past maxBatch, of which nothing is done.
var ErrBatchTooLong = fmt.Errorf("a batch is limited to %d messages", maxBatch)

const notAMessage = "a message is one JSON object with a method, and a string or number as id"

// SplitBatch returns the messages of a JSON-RPC batch, which MCP 2025-03-26 allows. For any other text it returns none.
func SplitBatch(text []byte) (messages []json.RawMessage, err error) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		return nil, nil
	}
	_ = json.Unmarshal(text, &messages) // then it is refused as one message
	if len(messages) > maxBatch {
		return nil, ErrBatchTooLong
	}
	return messages, nil
}

// Lines stands between a client's streams and code that knows only single messages. It hands out those of
// a batch one by one, and gathers their replies into one.
type Lines struct {
	in     *bufio.Reader
	queued [][]byte

	mu  sync.Mutex
	out io.Writer
	// batches are those with open requests, which their server bounds.
	batches []*batch
}

type batch struct {
	awaited []string // ids
	replies []json.RawMessage
}

// NewLines returns Lines over a client's streams.
func NewLines(in io.Reader, out io.Writer) *Lines { return &Lines{in: bufio.NewReader(in), out: out} }

// Next returns the next message. It refuses by itself what is too long.
func (l *Lines) Next() ([]byte, error) {
	for len(l.queued) == 0 {
		line, err := ReadLine(l.in)
		var messages []json.RawMessage
		if err == nil {
			messages, err = SplitBatch(line)
		}
		switch {
		case errors.Is(err, ErrTooLong), errors.Is(err, ErrBatchTooLong):
			_, _ = l.Write(append(refusal(mcp.RequestId{}, err.Error()), '\n'))
		case err != nil:
			return nil, err
		case len(messages) > 0:
			l.open(messages)
		case len(bytes.TrimSpace(line)) > 0:
			l.queued = append(l.queued, line)
		}
	}
	next := l.queued[0]
	l.queued = l.queued[1:]
	l.noteCancelled(next)
	return next, nil
}

func refusal(id mcp.RequestId, why string) []byte {
	return tool.Encode(mcp.NewJSONRPCError(id, mcp.INVALID_REQUEST, why, nil))
}

func (l *Lines) open(messages []json.RawMessage) {
	opened := &batch{}
	for _, text := range messages {
		var message envelope
		if err := json.Unmarshal(text, &message); err != nil || (message.Method == "" && !message.isResponse()) {
			opened.replies = append(opened.replies, refusal(message.ID, notAMessage))
			continue
		}
		if message.Method != "" && !message.ID.IsNil() {
			opened.awaited = append(opened.awaited, message.ID.String())
		}
		l.queued = append(l.queued, append(text, '\n'))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.batches = append(l.batches, opened)
	_ = l.sendIfWhole(opened) // the next write fails too
}

// noteCancelled keeps a batch from waiting for a request that will get no reply.
func (l *Lines) noteCancelled(line []byte) {
	var message struct {
		Method mcp.MCPMethod                   `json:"method"`
		Params mcp.CancelledNotificationParams `json:"params"`
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.batches) == 0 || json.Unmarshal(line, &message) != nil || message.Method != mcp.MethodNotificationCancelled {
		return
	}
	if its := l.takeAwaited(message.Params.RequestId); its != nil {
		_ = l.sendIfWhole(its)
	}
}

// Write takes one whole message, and is safe for concurrent use.
func (l *Lines) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var message envelope
	if len(l.batches) > 0 && json.Unmarshal(line, &message) == nil && message.isResponse() {
		if its := l.takeAwaited(message.ID); its != nil {
			its.replies = append(its.replies, bytes.Clone(line))
			return len(line), l.sendIfWhole(its)
		}
	}
	return l.out.Write(line)
}

func (l *Lines) takeAwaited(id mcp.RequestId) *batch {
	for _, open := range l.batches {
		if at := slices.Index(open.awaited, id.String()); at >= 0 {
			open.awaited = slices.Delete(open.awaited, at, at+1)
			return open
		}
	}
	return nil
}

func (l *Lines) sendIfWhole(b *batch) (err error) {
	if len(b.awaited) > 0 {
		return nil
	}
	l.batches = slices.DeleteFunc(l.batches, func(other *batch) bool { return other == b })
	if len(b.replies) > 0 {
		_, err = l.out.Write(append(tool.Encode(b.replies), '\n'))
	}
	return err
}
