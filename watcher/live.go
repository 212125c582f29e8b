package watcher

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
)

const (
	// MaxLiveChars is how much of the latest output is kept, in or out of builds.
	MaxLiveChars = 1_000_000
	liveSize     = MaxLiveChars * utf8.UTFMax
	recentLines  = 20
	// recentBytes is enough raw output for recentLines, redraws included.
	recentBytes = 32 << 10
)

// Live returns the last characters printed, raw, and how many there have been.
func (w *Watcher) Live(chars int) (tail string, total int64) {
	w.mu.Lock()
	raw, total := w.live.Last(chars*utf8.UTFMax), w.chars
	w.mu.Unlock()
	return results.LastChars(string(raw), chars), total
}

// Recent returns the last lines as a terminal shows them, in at most maxChars.
func (w *Watcher) Recent(lines, maxChars int) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return results.LastChars(w.recent(lines), maxChars)
}

func (w *Watcher) recent(lines int) string {
	all := strings.Split(strings.TrimRight(markers.Render(w.live.Last(recentBytes)), "\n "), "\n")
	return strings.TrimLeft(strings.Join(all[max(0, len(all)-lines):], "\n"), "\n")
}

// Tail writes the last backlog bytes of raw output to out and, with follow, goes on
// until the command exits or ctx ends. A writer that falls behind by more than is
// kept misses output and is told so; it never holds up the command.
func (w *Watcher) Tail(ctx context.Context, out io.Writer, backlog int, follow bool) error {
	w.mu.Lock()
	sent := max(0, w.live.Total()-int64(min(backlog, liveSize)))
	w.mu.Unlock()
	for {
		w.mu.Lock()
		behind := w.live.Total() - sent
		fresh := w.live.Last(int(min(behind, liveSize)))
		over, printed := w.session.exited() || !follow, w.printed.next()
		w.mu.Unlock()
		if missed := behind - int64(len(fresh)); missed > 0 {
			fresh = append(fmt.Appendf(nil, "\n[marker-watch-mcp: %d bytes skipped, as this reader fell behind]\n", missed), fresh...)
		}
		if sent += behind; len(fresh) > 0 {
			if _, err := out.Write(fresh); err != nil {
				return err
			}
		}
		if over {
			return nil
		}
		select {
		case <-printed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Type sends a person's keys to the command, and returns how many it had room for.
func (w *Watcher) Type(keys []byte) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.session.child.Type(keys)
}

// Resize follows a change of the console's size.
func (w *Watcher) Resize(size Size) {
	w.lifecycle.Lock()
	defer w.lifecycle.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.config.Console = &size
	w.session.child.Resize(size.Columns, size.Rows)
}
