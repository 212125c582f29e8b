package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
)

// attach serves stdio from the directory's daemon, or else from the project's. When that ends, the next call
// starts another.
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
	_, installedAtStart := installedProgram()
	client, err := attachToDaemon(ctx, line)
	if err != nil {
		return err
	}
	client.Bridge(ctx, os.Stdin, os.Stdout, func() (share.Link, error) {
		if path, installed := installedProgram(); installed != nil && !isSameProgram(installed, installedAtStart) {
			return startUpgradedEntry(path)
		}
		return attachToDaemon(ctx, line)
	})
	return nil
}

func attachToDaemon(ctx context.Context, line *options.Line) (*share.Client, error) {
	client, isNew, err := pickDaemon(ctx, line, share.Attach)
	if errors.Is(err, errNothingToStart) {
		dir, _ := realDir(line)
		return nil, usageError(fmt.Errorf("%w; or %s", noDaemon(dir, line.Name), noChecksBriefly()))
	} else if err != nil {
		return nil, err
	}
	// Reconnecting is how a person asks for a dead watcher to run again.
	if !isNew && client.Abandoned && len(line.Watcher.Command) > 0 {
		return client, client.Revive()
	}
	return client, nil
}

// installedProgram returns the file that our command line would start now, if there is one.
func installedProgram() (path string, file os.FileInfo) {
	path, _ = exec.LookPath(os.Args[0])
	file, _ = os.Stat(path)
	return path, file
}

// isSameProgram also goes by the time, since a new file can get a deleted one's inode.
func isSameProgram(a, b os.FileInfo) bool {
	return b != nil && os.SameFile(a, b) && a.ModTime().Equal(b.ModTime())
}

// An upgradedEntry is the release that has replaced ours, run with our command line. Only it can talk to its daemon.
type upgradedEntry struct {
	io.Reader
	io.WriteCloser
	process *exec.Cmd
	closing sync.Once
}

func startUpgradedEntry(path string) (share.Link, error) {
	entry := &upgradedEntry{process: exec.Command(path, os.Args[1:]...)}
	entry.process.Stderr = os.Stderr
	var inErr, outErr error
	entry.WriteCloser, inErr = entry.process.StdinPipe()
	entry.Reader, outErr = entry.process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return entry, entry.process.Start()
}

func (e *upgradedEntry) CloseWrite() error { return e.WriteCloser.Close() }

// Close leaves it to end by itself, as it does when its input has.
func (e *upgradedEntry) Close() {
	e.closing.Do(func() {
		_ = e.CloseWrite()
		go func() { _ = e.process.Wait() }()
	})
}
