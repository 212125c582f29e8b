// Command marker-watch-mcp runs a project's checks and tells coding agents, over MCP,
// whether the files on disk pass. It also offers a Makefile's targets as tools.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"marker-watch-mcp/watcher"
)

const program = "marker-watch-mcp"

// version is set by the release build.
var version = "0.1.0-dev"

func main() {
	if watcher.RunKeeper() {
		return
	}
	err := run(os.Args[1:])
	logs.flush()
	code := 0
	if exit, chosen := errors.AsType[exitError](err); chosen {
		code, err = exit.code, exit.cause
	} else if err != nil {
		code = 1
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", program, err)
	}
	if code == exitUsage && isHook(os.Args[1:]) && err != nil {
		code = 1 // 2 would send the agent round again, for a fault that it cannot mend
	}
	os.Exit(code)
}

const exitUsage = 2

// An exitError ends the program with a chosen code, and prints its cause if it has one.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return "exit code " + strconv.Itoa(e.code) }

func usageError(cause error) error { return exitError{exitUsage, cause} }

func isHook(argv []string) bool {
	for _, word := range argv {
		if name, _, _ := strings.Cut(word, "="); name == "--hook" {
			return true
		}
	}
	return false
}

// untilSignalled returns a context that ends when we are asked to.
func untilSignalled() (context.Context, context.CancelFunc) {
	// A client that has gone is then a write error, which ends us in good order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
}
