//go:build clients

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
)

// A turn is one answer of the scripted model: a tool call or, with no tool, the text that ends its work.
type turn struct {
	tool, arguments string
	// before runs while the client waits for the answer.
	before func()
}

func toolTurn(tool, arguments string, values ...any) turn {
	return turn{tool: tool, arguments: fmt.Sprintf(arguments, values...)}
}

// A dialogue is the turns of one agent, and the requests that they answered.
type dialogue struct {
	turns    []turn
	requests []string
}

// heard reports whether a text reached the model in answer to its turn of that index.
func (d *dialogue) heard(after int, text string) bool {
	return after+1 < len(d.requests) && strings.Count(d.requests[after+1], text) > strings.Count(d.requests[after], text)
}

// The prompts tell the main agent's requests from a subagent's.
const mainPrompt, subagentPrompt = "do-the-main-task", "do-the-delegated-task"

// A model answers each request that offers tools with the next turn, in the API that the path names.
type model struct {
	mu             sync.Mutex
	main, subagent dialogue
}

// calls numbers those of all the models, since a resumed conversation still holds the earlier ones.
var calls atomic.Int32

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct{ Tools []json.RawMessage }
	_ = json.Unmarshal(body, &request) // what is not JSON offers no tools
	var speak func(io.Writer, turn, string)
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		speak = speakMessages
	case strings.HasSuffix(path, "/responses"):
		speak = speakResponses
	case strings.HasSuffix(path, "/chat/completions"):
		speak = speakChat
	case strings.HasSuffix(path, ":streamGenerateContent"):
		speak = speakGemini
	default:
		http.NotFound(w, r)
		return
	}
	next, id := m.next(string(body), len(request.Tools) > 0)
	if next.before != nil {
		next.before()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	speak(w, next, id)
}

func (m *model) next(request string, offersTools bool) (next turn, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	d := &m.main
	if !strings.Contains(request, mainPrompt) {
		d = &m.subagent
	}
	if offersTools {
		if len(d.requests) < len(d.turns) {
			next = d.turns[len(d.requests)]
		}
		d.requests = append(d.requests, request)
	}
	return next, fmt.Sprint("call_", calls.Add(1))
}

func sendEvent(w io.Writer, kind, fields string, values ...any) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fmt.Sprintf(fields, values...))
}

func speakMessages(w io.Writer, t turn, id string) {
	block, delta, reason := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if t.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, t.tool)
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, t.arguments)
		reason = "tool_use"
	}
	sendEvent(w, "message_start", `,"message":{"id":%q,"type":"message","role":"assistant","model":"scripted",`+
		`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, "msg_"+id)
	sendEvent(w, "content_block_start", `,"index":0,"content_block":%s`, block)
	sendEvent(w, "content_block_delta", `,"index":0,"delta":%s`, delta)
	sendEvent(w, "content_block_stop", `,"index":0`)
	sendEvent(w, "message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":1}`, reason)
	sendEvent(w, "message_stop", "")
}

func speakResponses(w io.Writer, t turn, id string) {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if namespace, name, isMCP := strings.Cut(t.tool, "."); isMCP {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"namespace":%q,"name":%q,"arguments":%q}`,
			id, namespace, name, t.arguments)
	} else if t.tool == "apply_patch" {
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":%q,"input":%q}`, id, t.tool, t.arguments)
	} else if t.tool != "" {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`, id, t.tool, t.arguments)
	}
	sendEvent(w, "response.created", `,"response":{"id":%q}`, id)
	sendEvent(w, "response.output_item.done", `,"item":%s`, item)
	sendEvent(w, "response.completed", `,"response":{"id":%q}`, id)
}

func speakChat(w io.Writer, t turn, id string) {
	delta, reason := `"content":"Done."`, "stop"
	if t.tool != "" {
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]`,
			id, t.tool, t.arguments)
		reason = "tool_calls"
	}
	const chunk = `data: {"id":%q,"object":"chat.completion.chunk","model":"scripted","choices":[{"index":0,%s}]}` + "\n\n"
	fmt.Fprintf(w, chunk, id, `"delta":{"role":"assistant",`+delta+`}`)
	fmt.Fprintf(w, chunk, id, fmt.Sprintf(`"delta":{},"finish_reason":%q`, reason))
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func speakGemini(w io.Writer, t turn, _ string) {
	part := `{"text":"Done."}`
	if t.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, t.tool, t.arguments)
	}
	fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`+"\n\n", part)
}
