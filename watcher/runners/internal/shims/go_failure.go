package shims

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

var (
	goLogCall      = lazy.Regexp(`\.Logf?\(`)
	goTestifyError = lazy.Regexp(`(?m)^\s+Error:\s+(\S.*)`)
)

// explainGoFailure fills in a failure's message and place from what its test printed.
// It reports whether it found an error, and not only logs.
func explainGoFailure(failure *wire.Event, output, dir string) bool {
	failure.Detail = output
	crash := goCrashLine().FindStringIndex(output)
	if crash != nil {
		failure.Message, _, _ = strings.Cut(output[crash[0]:crash[1]], " [recovered")
		failure.Stack = output[crash[1]:]
		return true
	}
	if strings.Contains(output, "WARNING: DATA RACE") {
		failure.Message = "data race"
		failure.Stack = output
		return true
	}
	sources := map[string][]string{}
	rest := output
	for line := range strings.Lines(output) {
		rest = rest[len(line):]
		match := goLogLine().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		file := match[1]
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		failure.Stack = file + ":" + match[2]
		failure.Message = cmp.Or(match[3], goMessageBelow(rest))
		// Logs and errors look alike, so only the source tells them apart.
		if !goLogCall().MatchString(sourceLine(sources, file, match[2])) {
			return true
		}
	}
	if strings.HasPrefix(output, "got:\n") {
		failure.Message = "the example's output differs"
	}
	return false
}

// goMessageBelow returns the message of an error whose first line is empty, as testify's is.
func goMessageBelow(text string) string {
	match := goTestifyError().FindStringSubmatch(text)
	if match != nil {
		return match[1]
	}
	return text
}

// sourceLine returns a line of a file, or "". It keeps the files that it reads in sources.
func sourceLine(sources map[string][]string, file, number string) string {
	if sources[file] == nil {
		var text []byte
		info, err := os.Stat(file)
		if err == nil && info.Mode().IsRegular() {
			text, _ = os.ReadFile(file)
		}
		sources[file] = strings.Split(string(text), "\n")
	}
	line, err := strconv.Atoi(number)
	if err != nil || line < 1 || line > len(sources[file]) {
		return ""
	}
	return sources[file][line-1]
}
