package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
)

// attach serves stdio from the directory's daemon, or else from the project's.
func attach(ctx context.Context, line *options.Line) error {
	here, err := dial(line, share.Describe)
	switch {
	case err == nil:
		here.Close()
	case !errors.Is(err, share.ErrNoDaemon):
		return err
	case line.UsesProjectFiles():
		root, _ := rootOf(line)
		line.MoveTo(root)
	}
	client, isNew, err := pickDaemon(ctx, line, share.Attach)
	if errors.Is(err, errNothingToStart) {
		dir, _ := realDir(line)
		return usageError(fmt.Errorf("%w; or %s", noDaemon(dir, line.Name), noChecksBriefly()))
	} else if err != nil {
		return err
	}
	// Reconnecting is how a person asks for a dead watcher to run again.
	if !isNew && client.Abandoned && len(line.Watcher.Command) > 0 {
		if err := client.Revive(); err != nil {
			return err
		}
	}
	return client.Bridge(ctx, os.Stdin, os.Stdout)
}
