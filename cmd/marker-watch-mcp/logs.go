package main

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"
)

const (
	// maxLogLines bounds the lines that wait for a stderr that nobody reads.
	maxLogLines = 256
	flushWait   = 100 * time.Millisecond
)

// A logQueue writes to stderr without ever holding up the one who logs.
type logQueue struct {
	lines   chan []byte // nil asks for flushed
	flushed chan struct{}
	dropped atomic.Int64
	begun   atomic.Bool
}

var logs logQueue

func (q *logQueue) start(level slog.Level) {
	q.lines = make(chan []byte, maxLogLines)
	q.flushed = make(chan struct{}, 1)
	slog.SetDefault(slog.New(slog.NewTextHandler(q, &slog.HandlerOptions{Level: level})))
}

func (q *logQueue) Write(line []byte) (int, error) {
	if q.begun.CompareAndSwap(false, true) {
		go q.drain()
	}
	select {
	case q.lines <- bytes.Clone(line):
	default:
		q.dropped.Add(1)
	}
	return len(line), nil
}

func (q *logQueue) drain() {
	for line := range q.lines {
		if dropped := q.dropped.Swap(0); dropped > 0 {
			fmt.Fprintf(os.Stderr, "%s: %d log lines dropped, as stderr was not read\n", program, dropped)
		}
		if line == nil {
			q.flushed <- struct{}{}
		} else {
			_, _ = os.Stderr.Write(line)
		}
	}
}

func (q *logQueue) flush() {
	if q.begun.Load() {
		_, _ = q.Write(nil)
		select {
		case <-q.flushed:
		case <-time.After(flushWait):
		}
	}
}
