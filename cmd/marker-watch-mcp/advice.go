package main

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/environ"
)

// adviceFor says what a command that is no watcher is, and what works instead. It is empty for any other.
func adviceFor(nature discover.Nature, line *options.Line) string {
	command := quoteWords(line.Watcher.Command)
	setUp := program + " init --client " + clientOrExample(line)
	var advice string
	switch nature {
	case discover.Ends:
		advice = fmt.Sprintf("`%s` runs once and ends, so it is no watcher. Give it with --run:\n  %s --run %s\n",
			command, setUp, quoteWords([]string{command}))
	case discover.Serves:
		advice = fmt.Sprintf("`%s` is a dev server, which prints no builds that can be followed. "+
			"Give a command that checks and ends:\n"+
			"  %s --run 'COMMAND'\n", command, setUp)
	default:
		return ""
	}
	dir, _ := realDir(line)
	if !line.Given("cwd") {
		dir = discover.Root(dir, environ.Current())
	}
	if listing, err := (&discover.Project{Root: dir}).List(environ.Current()); err == nil && len(listing.Checks) > 0 {
		var names []string
		for _, spec := range listing.Checks {
			names = append(names, spec.Name)
		}
		advice += fmt.Sprintf("Or give no command, to have the project's checks (%s):\n  %s\n",
			strings.Join(names, ", "), setUp)
	}
	return printable(advice)
}

func clientOrExample(line *options.Line) string {
	if line.Client == "" {
		return "claude"
	}
	return strings.ToLower(line.Client)
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	showsAddress = lazyPattern(`(?i)https?://(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])|\b(listening|serving) (on|at)\b`)
	// A marker is only suggested from a line that reads like one. A test's name can hold the same words.
	readsAsStart = lazyPattern(`(?i)^\W*([\d:. apm]+\W+)?(re)?(compil|build|start|bundl|chang)`)
	readsAsEnd   = lazyPattern(`(?i)^\W*([\d:. apm]+\W+)?(\w+ )?` +
		`(done|finished|built|compiled|complete|waiting|watching)\b`)
	readsAsTest = lazyPattern(`(?i)^\s|[✓✔√✗✘✕×●▶]|^(not )?ok\b|^(---|===)|` +
		`\b(pass|fail|test|spec|should)|\(\d[\d.]* ?m?s\)$`)
)

// suggestMarkers returns flags that would make a build of the lines, or "".
func suggestMarkers(lines []string) string {
	var start, end string
	for _, line := range lines {
		switch {
		case readsAsTest().MatchString(line):
		case start != "" && readsAsEnd().MatchString(line):
			end = line
		case start == "" && readsAsStart().MatchString(line):
			start = line
		}
	}
	if end == "" {
		return ""
	}
	return fmt.Sprintf("--start-marker %s --end-marker %s --success-pattern ...", suggestMarker(start), suggestMarker(end))
}

// suggestMarker takes the longest part of a line that holds no number, since those change.
func suggestMarker(line string) string {
	longest := ""
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune("0123456789[]", r) }) {
		part = strings.TrimSpace(part)
		if len(part) > len(longest) {
			longest = part
		}
	}
	return quoteWords([]string{printable(results.FirstChars(longest, 40))})
}
