package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/google/uuid"
	"github.com/mark3labs/mcp-go/mcp"
)

// client is what a session knows of the other side, and what it is waiting to hear from it.
type client struct {
	mu           sync.Mutex
	info         mcp.Implementation
	capabilities mcp.ClientCapabilities
	// awaited holds a channel for each request of ours, by its id's string. Each belongs to a call, so calls bound it.
	awaited sync.Map
}

func (c *client) GetClientInfo() mcp.Implementation {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.info
}

func (c *client) SetClientInfo(info mcp.Implementation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.info = info
}

func (c *client) GetClientCapabilities() mcp.ClientCapabilities {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.capabilities
}

func (c *client) SetClientCapabilities(capabilities mcp.ClientCapabilities) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.capabilities = capabilities
}

// take hands a response to the request that awaits it, if one does. A refusal has no result.
func (c *client) take(id mcp.RequestId, result json.RawMessage) {
	if waiting, found := c.awaited.LoadAndDelete(id.String()); found {
		waiting.(chan json.RawMessage) <- result
	}
}

// listRoots sends the request, and waits for the answer.
func (c *client) listRoots(ctx context.Context, send func(mcp.JSONRPCMessage)) (*mcp.ListRootsResult, error) {
	request := mcp.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(uuid.NewString())}
	request.Method = string(mcp.MethodListRoots)
	answered := make(chan json.RawMessage, 1)
	c.awaited.Store(request.ID.String(), answered)
	defer c.awaited.Delete(request.ID.String())
	send(request)
	select {
	case result := <-answered:
		var roots mcp.ListRootsResult
		if json.Unmarshal(result, &roots) != nil {
			return nil, errors.New("the client did not name its roots")
		}
		return &roots, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// MendsRootsRequests marks a session on which a tool's result can ask for roots: see withRootsParams.
func (*client) MendsRootsRequests() {}

// withRootsParams gives params to the requests in a result that asks for roots. The
// library leaves them out, and the official Go client cannot read a request without.
func withRootsParams(message mcp.JSONRPCMessage) mcp.JSONRPCMessage {
	response, _ := message.(mcp.JSONRPCResponse)
	result, _ := response.Result.(*mcp.CallToolResult)
	if result == nil || len(result.InputRequests) == 0 {
		return message
	}
	encoded, _ := json.Marshal(result)
	method := `"method":"` + mcp.MethodListRoots + `"`
	response.Result = json.RawMessage(bytes.ReplaceAll(encoded, []byte(method), []byte(method+`,"params":{}`)))
	return response
}
