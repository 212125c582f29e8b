// Package tool turns typed handlers into MCP tools: it derives the schema from the
// argument struct, checks the arguments against it, and encodes replies and faults.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// An Effect says what calling a tool can do.
type Effect int

const (
	// Reads changes nothing that the user owns.
	Reads Effect = iota
	// Controls starts or stops our own processes.
	Controls
	// Checks runs the project's checks, which are meant to leave the sources as they are.
	Checks
	// Runs runs the user's recipes, which can do anything.
	Runs
)

// New returns a tool whose arguments are the fields of Arguments. See schema.go for their tags.
func New[Arguments, Reply any](
	name, description string, effect Effect, handle func(context.Context, Arguments) (Reply, error),
) server.ServerTool {
	parameters := parametersOf(reflect.TypeFor[Arguments]())
	return server.ServerTool{
		Tool: mcp.Tool{
			Name: name, Description: description, RawInputSchema: parameters.schema(),
			Annotations: mcp.ToolAnnotation{
				ReadOnlyHint: new(effect == Reads), DestructiveHint: new(effect == Runs), OpenWorldHint: new(effect >= Checks),
			},
		},
		Handler: func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var arguments Arguments
			if err := parameters.bind(request.Params.RawArguments, &arguments); err != nil {
				return failure(err), nil
			}
			reply, err := handle(context.WithValue(ctx, requestKey{}, request), arguments)
			if interim, is := errors.AsType[Interim](err); is {
				return interim.Result, nil
			} else if err != nil {
				return failure(err), nil
			}
			return Result(reply, false), nil
		},
	}
}

type requestKey struct{}

// RequestOf returns the call that a handler is serving.
func RequestOf(ctx context.Context) mcp.CallToolRequest {
	request, _ := ctx.Value(requestKey{}).(mcp.CallToolRequest)
	return request
}

// An Interim is a handler's way to send a result that is not its reply, such as a request for input.
type Interim struct{ Result *mcp.CallToolResult }

func (Interim) Error() string { return "the client has to call again" }

// Encode returns compact JSON in which <, > and & stand for themselves.
func Encode[T any](value T) []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // our reply types hold only strings, integers and booleans
	}
	return bytes.TrimSuffix(encoded.Bytes(), []byte("\n"))
}

// Result carries a reply twice, since clients show the model one form or the other.
func Result[T any](reply T, isError bool) *mcp.CallToolResult {
	encoded := Encode(reply)
	return &mcp.CallToolResult{
		Content: []mcp.Content{mcp.NewTextContent(string(encoded))}, RawStructuredContent: encoded, IsError: isError,
	}
}

// The codes of faults.
const (
	InvalidArgument = "INVALID_ARGUMENT"
	Timeout         = "TIMEOUT"
	Exited          = "EXITED"
	Cancelled       = "CANCELLED"
	Limit           = "LIMIT"
	Failed          = "FAILED"
)

// A Fault is an error that the caller can read. Embed it to add fields.
type Fault struct {
	Message string `json:"error"`
	Code    string `json:"code"`
}

// Faultf returns a Fault whose message should say what to do next.
func Faultf(code, format string, arguments ...any) Fault {
	return Fault{Code: code, Message: fmt.Sprintf(format, arguments...)}
}

func (f Fault) Error() string { return f.Message }
func (Fault) isFault()        {}

type fault interface {
	error
	isFault()
}

func failure(err error) *mcp.CallToolResult {
	if known, is := errors.AsType[fault](err); is {
		return Result(known, true)
	}
	if errors.Is(err, context.Canceled) {
		return Result(Fault{Code: Cancelled, Message: "The call was cancelled, or the server is shutting down."}, true)
	}
	return Result(Fault{Code: Failed, Message: err.Error()}, true)
}
