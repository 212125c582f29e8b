package share

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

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
	const killed = "its daemon was killed or crashed, and the watcher was stopped with it"
	return errors.New("the shared watcher has ended: " + cmp.Or(reason, killed))
}

// Call calls one tool over an Attach connection, and decodes its reply. Progress
// messages go to onProgress, if it is not nil.
func Call[Reply, Arguments any](
	c *Client, name string, arguments Arguments, onProgress func(string),
) (reply Reply, err error) {
	params := mcp.CallToolParams{Name: name, Arguments: arguments}
	if onProgress != nil {
		params.Meta = &mcp.Meta{ProgressToken: name}
	}
	request := mcp.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(1), Params: params}
	request.Method = string(mcp.MethodToolsCall)
	waiting, giveUp := context.WithCancelCause(context.Background())
	defer giveUp(nil)
	go c.socket.watchForSilence(waiting, func() bool { return true }, func(why error) {
		giveUp(why)
		_ = c.conn.SetDeadline(time.Now())
	})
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
			return reply, cmp.Or(context.Cause(waiting), ended(answer.Goodbye))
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
