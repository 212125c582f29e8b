package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/stream"
)

func serve(line *options.Line) error {
	ctx, cancel := untilSignalled()
	defer cancel()
	if line.Share {
		return attach(ctx, line)
	}
	var s service
	defer s.close()
	defer func() { s.stopWork(cmp.Or(context.Cause(ctx), errors.New("its client has gone"))) }()
	if err := s.start(line); err != nil {
		return err
	}
	if s.http == nil {
		return stream.Serve(ctx, s.api.MCP, os.Stdin, os.Stdout)
	}
	s.serveHTTP(func() func() { return func() {} })
	<-ctx.Done()
	return nil
}
