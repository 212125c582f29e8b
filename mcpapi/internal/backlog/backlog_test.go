package backlog

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestACallPastTheLimitWaitsUntilAReplyIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		huge, sent := b.ForCall(t.Context())
		if err := errors.Join(Reserve(huge, 10*MaxChars), Reserve(huge, 1)); err != nil {
			t.Fatal(err)
		}
		withdrawn, withdraw := context.WithCancel(t.Context())
		results := make(chan error, 2)
		for _, ctx := range []context.Context{withdrawn, t.Context()} {
			call, _ := b.ForCall(ctx)
			go func() { results <- Reserve(call, 1) }()
		}
		synctest.Wait()
		if len(results) > 0 {
			t.Fatal("a call went on with no room")
		}
		withdraw()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("the cancelled call: %v", err)
		}
		sent()
		if err := <-results; err != nil {
			t.Errorf("the waiting call: %v", err)
		}
	})
}
