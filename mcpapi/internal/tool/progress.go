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
	slowAfter = 20 * time.Millisecond
	// replyGap keeps progress and the reply out of one read, in which the TypeScript SDK
	// takes the reply first and then drops the progress.
	replyGap = 3 * time.Millisecond
)

// Progress tells a client that asked for it what describe says: now, on the way, and
// a last time when stop is called.
func Progress(ctx context.Context, describe func() string) (stop func()) {
	return report(ctx, describe, true)
}

// ProgressIfSlow is Progress for a call that may not have to wait, and whose reply is its end.
func ProgressIfSlow(ctx context.Context, describe func() string) (stop func()) {
	return report(ctx, describe, false)
}

func report(ctx context.Context, describe func() string, atBothEnds bool) (stop func()) {
	meta := RequestOf(ctx).Params.Meta
	if meta == nil || meta.ProgressToken == nil {
		return func() {}
	}
	token := meta.ProgressToken
	var count int
	var said string
	var saidAt time.Time
	say := func() {
		if message := describe(); message != said || time.Since(saidAt) >= heartbeat {
			count++
			said = message
			saidAt = time.Now()
			Notify(ctx, "notifications/progress", mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: float64(count), Message: message,
			})
		}
	}
	next := time.NewTimer(slowAfter)
	if atBothEnds {
		say()
		next.Reset(progressInterval)
	}
	stopping := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-next.C:
				say()
				next.Reset(progressInterval)
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		if atBothEnds && ctx.Err() == nil {
			say()
		}
		time.Sleep(time.Until(saidAt.Add(replyGap)))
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
