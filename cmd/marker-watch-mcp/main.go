// Command marker-watch-mcp runs a project's checks and tells coding agents, over MCP,
// whether the files on disk pass. It also offers a Makefile's targets as tools.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/hooks"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/runners"
)

const program = "marker-watch-mcp"

// version is set by the release build.
var version = "0.1.0-dev"

func main() {
	runners.RunShim()
	if watcher.RunKeeper() {
		return
	}
	os.Exit(exitCode(os.Args[1:]))
}

// exitCode runs a command line, and prints its error.
func exitCode(argv []string) (code int) {
	client, isHook := hookClient(argv)
	if isHook {
		// Go exits with 2 after a panic, which a client takes for a denial.
		defer func() {
			if cause := recover(); cause != nil {
				code = reportHookFault(client, fmt.Errorf("%v\n%s", cause, debug.Stack()))
			}
		}()
	}
	err := run(argv)
	logs.flush()
	if exit, chosen := errors.AsType[exitError](err); chosen {
		code = exit.code
		err = exit.cause
	} else if err != nil {
		code = 1
	}
	if err != nil && isHook {
		return reportHookFault(client, err)
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", program, err)
	}
	return code
}

func reportHookFault(client string, fault error) (code int) {
	answer := hooks.Fault(client, os.Getenv, fmt.Sprintf("%s: %v", program, fault))
	fmt.Fprint(os.Stdout, answer.Stdout)
	fmt.Fprint(os.Stderr, answer.Stderr)
	return answer.Code
}

const exitUsage = 2

// An exitError ends the program with a chosen code, and prints its cause if it has one.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string {
	if e.cause != nil {
		return e.cause.Error()
	}
	return "exit code " + strconv.Itoa(e.code)
}

func usageError(cause error) error { return exitError{exitUsage, cause} }

// hookClient finds --hook without the parser, since the fault may be a bad flag.
func hookClient(argv []string) (client string, isHook bool) {
	for i, word := range argv {
		switch name, value, hasValue := strings.Cut(word, "="); {
		case word == "--":
			return "", false
		case name != "--hook":
		case hasValue || i == len(argv)-1:
			return value, true
		default:
			return argv[i+1], true
		}
	}
	return "", false
}

// untilSignalled returns a context that ends when we are asked to.
func untilSignalled() (context.Context, context.CancelFunc) {
	// A client that has gone is then a write error, which ends us in good order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
}
