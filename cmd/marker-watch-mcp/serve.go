package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/stream"
)

func serve(line *options.Line) error {
	ctx, cancel := untilSignalled()
	defer cancel()
	if usesStdio := line.Share || line.Listen == ""; usesStdio {
		ctx = untilOrphaned(ctx)
	}
	if line.Share {
		return attach(ctx, line)
	}
	var s service
	defer s.close()
	defer func() { s.stopWork(cmp.Or(context.Cause(ctx), errors.New("its client has gone"))) }()
	if err := s.start(line, offersChecks(line)); err != nil {
		return err
	}
	if s.http == nil {
		return stream.Serve(ctx, s.api.MCP, os.Stdin, os.Stdout)
	}
	s.serveHTTP(func() func() { return func() {} })
	<-ctx.Done()
	return nil
}

// parentPoll is how often a server looks for its parent. Linux's parent-death signal would also
// come when only the thread that started us ends, and macOS has none.
const parentPoll = 250 * time.Millisecond

// untilOrphaned returns a context that also ends when our parent does. A client that kills its
// `sh -c` wrapper may leave our stdin open, so the end of the input never comes.
func untilOrphaned(ctx context.Context) context.Context {
	parent := os.Getppid()
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		for os.Getppid() == parent {
			select {
			case <-ctx.Done():
				return
			case <-time.After(parentPoll):
			}
		}
		end(errors.New("the process that started it has ended"))
	}()
	return ctx
}
