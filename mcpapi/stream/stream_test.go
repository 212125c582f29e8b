package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/server"

	"marker-watch-mcp/mcpapi/internal/tool"
)

type echoed struct {
	Count *int     `json:"count" min:"0" max:"9"`
	Words []string `json:"words"`
}

// Whatever comes first, each line out is JSON, and the next request is answered.
func FuzzServe(f *testing.F) {
	for _, seed := range []string{
		"", "{", "[]", "null", `{"id":{}}`, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":7}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"count":3,"words":["a"]},"_meta":{"progressToken":1}}}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`,
		`[{"jsonrpc":"2.0","id":1,"method":"ping"},7,{"jsonrpc":"2.0","id":1,"method":"ping"},{"method":"notifications/initialized"}]`,
		`{"jsonrpc":"2.0","id":"a","method":"resources/read","params":{"uri":"x"}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		mcpServer := server.NewMCPServer("test", "1")
		mcpServer.AddTools(tool.New("echo", "", tool.Reads, func(_ context.Context, arguments echoed) (echoed, error) { return arguments, nil }))
		const lastID = `"id":"the last request"`
		var out bytes.Buffer
		if err := Serve(t.Context(), mcpServer, strings.NewReader(input+"\n"+`{"jsonrpc":"2.0",`+lastID+`,"method":"ping"}`), &out); err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) {
				t.Errorf("not JSON: %q", line)
			}
		}
		if !strings.Contains(out.String(), lastID+`,"result"`) {
			t.Errorf("the last request has no answer in %q", &out)
		}
	})
}
