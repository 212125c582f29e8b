package mcpapi

import (
	"strings"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
)

const (
	tailLines, tailBytes = 15, 1500
	// An excerpt from further up takes this much of a tail. It is looked for in the last searchedChars.
	excerptLines, excerptChars = 11, 900
	searchedChars              = 1 << 20
)

// tailOf returns the part of a build's text to show when no diagnostic explains its outcome:
// its end, after the first lines that tell of the failure if the end does not.
func tailOf(build *watcher.Build) (string, error) {
	text, err := build.Output.Text()
	if err != nil {
		return "", err
	}
	excerpt, err := excerptOf(build, text)
	if err != nil {
		return "", err
	}
	lines, room := tailLines, tailBytes
	if excerpt != "" {
		const gap = "\n[...]\n"
		excerpt = fitTail(results.FirstChars(excerpt, excerptChars), excerptChars+excerptChars/3) + gap
		lines, room = tailLines-excerptLines, tailBytes-len(tool.Encode(excerpt))
	}
	tail, _, err := text.Tail(lines, room)
	return excerpt + fitTail(strings.TrimSpace(tail), room), err
}

func excerptOf(build *watcher.Build, text *results.Text) (string, error) {
	analysis, err := build.Analyse()
	if err != nil || analysis.Outcome != markers.Failure {
		return "", err
	}
	searched, _, err := text.Tail(0, searchedChars)
	return diagnostics.Excerpt(searched, excerptLines, tailLines), err
}
