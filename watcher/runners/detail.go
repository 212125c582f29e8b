package runners

import (
	"strings"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// Shorten leaves out the middle of a failure's detail that has more than so many bytes, and marks the place.
func Shorten(detail string, bytes int) string { return wire.Shorten(detail, bytes) }

// IsShortened reports whether a detail has lost its middle.
func IsShortened(detail string) bool { return strings.Contains(detail, wire.CutMark) }
