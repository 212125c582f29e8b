package mcpapi

import (
	"context"
	"sort"
	"time"
	"unicode/utf8"

	"marker-watch-mcp/mcpapi/internal/backlog"
	"marker-watch-mcp/mcpapi/internal/tool"
)

const (
	// maxPageChars bounds the output tools even when --max-output-chars is 0.
	maxPageChars = 1_000_000
	// diagnosticsBytes is the room for diagnostics beside a build's or a run's output.
	diagnosticsBytes = 12_000
	// recentLines and recentChars bound the output that a fault shows.
	recentLines, recentChars = 20, 4000
)

// capped applies --max-output-chars to a limit of our own.
func (s *Server) capped(limit int) int {
	if s.config.MaxOutputChars > 0 {
		return min(limit, s.config.MaxOutputChars)
	}
	return limit
}

// awaitRoom waits until the client has read enough of its replies for one with so much output text.
func (s *Server) awaitRoom(ctx context.Context, chars int64) error {
	return backlog.Reserve(ctx, int64(s.capped(int(chars))))
}

// fitList returns the first items whose JSON fits in size bytes.
func fitList[T any](items []T, size int) []T {
	for i, item := range items {
		size -= len(tool.Encode(item)) + 1
		if size < 0 {
			return items[:i]
		}
	}
	return items
}

// fitTail returns the end of text whose JSON fits in size bytes.
func fitTail(text string, size int) string {
	if len(tool.Encode(text)) <= size {
		return text
	}
	const cut = "[...]"
	from := sort.Search(len(text), func(i int) bool { return len(tool.Encode(cut+text[i:])) <= size })
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return cut + text[from:]
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func milliseconds(given *int, otherwise time.Duration) time.Duration {
	if given == nil {
		return otherwise
	}
	return time.Duration(*given) * time.Millisecond
}
