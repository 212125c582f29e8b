package mcpapi

import (
	"strings"

	"marker-watch-mcp/watcher"
)

const tailLines, tailBytes = 15, 1500

// tailOf returns the part of a build's text to show when no diagnostic explains its outcome.
func tailOf(build *watcher.Build) (string, error) {
	text, err := build.Output.Text()
	if err != nil {
		return "", err
	}
	tail, _, err := text.Tail(tailLines, tailBytes)
	return fitTail(strings.TrimSpace(tail), tailBytes), err
}
