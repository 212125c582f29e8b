package tool

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const (
	progressInterval = 250 * time.Millisecond
	// heartbeat repeats an unchanged message, since progress resets clients' idle timers.
	heartbeat = 2 * time.Second
)

type progressKey struct{}

func withProgressToken(ctx context.Context, request mcp.CallToolRequest) context.Context {
	if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		return context.WithValue(ctx, progressKey{}, meta.ProgressToken)
	}
	return ctx
}

// Progress tells a client that asked for it what describe says: now, on the way, and
// a last time when stop is called.
func Progress(ctx context.Context, describe func() string) (stop func()) {
	token := ctx.Value(progressKey{})
	if token == nil {
		return func() {}
	}
	var count int
	var said string
	var saidAt time.Time
	say := func() {
		if message := describe(); message != said || time.Since(saidAt) >= heartbeat {
			count, said, saidAt = count+1, message, time.Now()
			Notify(ctx, "notifications/progress", mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(count), Message: message})
		}
	}
	say()
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				say()
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		if <-stopped; ctx.Err() == nil {
			say()
		}
	}
}

// Notify sends a notification to the client that ctx belongs to. One that has
// stopped reading misses it.
func Notify[Params any](ctx context.Context, method string, params Params) {
	_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, method, Fields(params).AdditionalFields)
}

// Fields puts typed parameters in the untyped form that the library sends.
func Fields[Params any](params Params) (fields mcp.NotificationParams) {
	_ = json.Unmarshal(Encode(params), &fields.AdditionalFields)
	return fields
}
