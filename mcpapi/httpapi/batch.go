package httpapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"sync"

	"marker-watch-mcp/mcpapi/internal/tool"
)

// A heldReply is the answer to one message of a batch.
type heldReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (h *heldReply) Header() http.Header    { return h.header }
func (h *heldReply) WriteHeader(status int) { h.status = status }
func (h *heldReply) Flush()                 {}

// response returns the JSON-RPC response, which in a stream of events is the last. It may be none.
func (h *heldReply) response() json.RawMessage {
	last := h.Bytes()
	for line := range bytes.Lines(h.Bytes()) {
		if data, isEvent := bytes.CutPrefix(line, []byte("data: ")); isEvent {
			last = data
		}
	}
	var message envelope
	if json.Unmarshal(last, &message) != nil || message.Method != "" {
		return nil
	}
	return last
}

// serveBatch serves the messages side by side, as if each had come alone.
func (s *Server) serveBatch(w http.ResponseWriter, r *http.Request, messages []json.RawMessage) {
	held := make([]heldReply, len(messages))
	var serving sync.WaitGroup
	for i, message := range messages {
		held[i].header = http.Header{}
		serving.Go(func() {
			ctx, sent := s.unread.ForCall(r.Context())
			defer sent()
			s.serveMessage(&held[i], r.Clone(ctx), message)
		})
	}
	serving.Wait()
	var responses []json.RawMessage
	for i := range held {
		if response := held[i].response(); response != nil {
			responses = append(responses, response)
		} else if held[i].status >= http.StatusBadRequest {
			http.Error(w, held[i].String(), held[i].status)
			return
		}
	}
	if len(responses) == 0 {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(tool.Encode(responses))
}
