// Package live keeps the latest raw output, in or out of builds, for those who read along.
package live

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
)

const (
	// MaxChars is how much of the latest output is kept.
	MaxChars = 1_000_000
	size     = MaxChars * utf8.UTFMax
	// RecentBytes is enough raw output for the lines that a reply shows, redraws included.
	RecentBytes = 32 << 10
)

// A Stream is the output of any number of commands. Writing never waits for a reader.
type Stream struct {
	// Printed fires at each write. Whoever ends a Tail fires it too.
	Printed Signal

	mu     sync.Mutex
	ring   *results.Ring
	chars  int64
	log    *rawLog
	writer string
}

// NewStream returns a Stream that also copies to logFile, unless that is "".
func NewStream(logFile string) *Stream {
	return &Stream{ring: results.NewRing(size), log: openLog(logFile)}
}

// Write adds output. Where the writer is not the last one, a heading names it, unless it has no name.
func (s *Stream) Write(writer string, p []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if writer != s.writer && writer != "" {
		s.write(fmt.Appendf(nil, "\n==> %s <==\n", writer))
	}
	s.writer = writer
	s.write(p)
	s.Printed.Fire()
}

func (s *Stream) write(p []byte) {
	s.log.write(p)
	_, _ = s.ring.Write(p)
	s.chars += int64(results.CountChars(p))
}

// Last returns the last characters, and how many there have been.
func (s *Stream) Last(chars int) (tail string, total int64) {
	s.mu.Lock()
	raw := s.ring.Last(chars * utf8.UTFMax)
	total = s.chars
	s.mu.Unlock()
	return results.LastChars(string(raw), chars), total
}

// Recent returns the last lines as a terminal shows them, in at most maxChars.
func (s *Stream) Recent(lines, maxChars int) string {
	s.mu.Lock()
	raw := s.ring.Last(RecentBytes)
	s.mu.Unlock()
	return LastLines(raw, lines, maxChars)
}

// LastLines renders raw output, and returns its last lines in at most maxChars.
func LastLines(raw []byte, lines, maxChars int) string {
	all := strings.Split(strings.TrimRight(markers.Render(raw), "\n "), "\n")
	return results.LastChars(strings.TrimLeft(strings.Join(all[max(0, len(all)-lines):], "\n"), "\n"), maxChars)
}

// Tail writes the last backlog bytes to out, and goes on until over says so or ctx ends.
// A writer that falls behind by more than is kept misses output, and is told so.
func (s *Stream) Tail(ctx context.Context, out io.Writer, backlog int, over func() bool) error {
	s.mu.Lock()
	sent := max(0, s.ring.Total()-int64(min(backlog, size)))
	s.mu.Unlock()
	for {
		printed := s.Printed.Next()
		last := over()
		s.mu.Lock()
		behind := s.ring.Total() - sent
		fresh := s.ring.Last(int(min(behind, size)))
		s.mu.Unlock()
		if missed := behind - int64(len(fresh)); missed > 0 {
			const note = "\n[marker-watch-mcp: %d bytes skipped, as this reader fell behind]\n"
			fresh = append(fmt.Appendf(nil, note, missed), fresh...)
		}
		sent += behind
		if len(fresh) > 0 {
			if _, err := out.Write(fresh); err != nil {
				return err
			}
		}
		if last {
			return nil
		}
		select {
		case <-printed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Trouble says what could not be logged, or "".
func (s *Stream) Trouble() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.trouble
}

// Close closes the log file.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log.close()
}
