package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher"
)

// mark runs in the watcher's place and shares its streams and process group, so it
// needs none of the server's process handling.
func mark(line *options.Line) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	command := exec.Command(line.Watcher.Command[0], line.Watcher.Command[1:]...)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	if watcher.IsSupervised() {
		fmt.Println(markers.DefaultStart + markers.StepTag(line.Watcher.Command))
	} else {
		fmt.Println(markers.DefaultStart)
	}
	if err := command.Start(); err != nil {
		fmt.Fprintf(os.Stderr, "%s mark: %v\n", program, err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return endMark(127)
		}
		return endMark(126)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for interrupted := false; ; {
		select {
		case received := <-signals:
			interrupted = true
			_ = command.Process.Signal(received)
		case <-ended:
			status := command.ProcessState.Sys().(syscall.WaitStatus)
			code := status.ExitStatus()
			if status.Signaled() {
				code = 128 + int(status.Signal())
			}
			if interrupted || len(signals) > 0 {
				return exitError{code: code} // a build that was cut short has no outcome
			}
			return endMark(code)
		}
	}
}

func endMark(code int) error {
	fmt.Printf("%s exit=%d\n", markers.DefaultEnd, code)
	return exitError{code: code}
}
