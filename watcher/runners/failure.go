package runners

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/acarl005/stripansi"
	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

// NoMessage stands in for the message of a failure that has none.
const NoMessage = "failed"

// failuresOf returns the failure that an event tells of. A test with no message may have run a suite of its own, as
// Ginkgo does inside a Go test. Then each failure in its output is one, with that part of the output.
func failuresOf(event wire.Event, id string, places places) []Failure {
	whole := newFailure(event, id, places)
	if whole.Message != NoMessage {
		return []Failure{whole}
	}
	lines := slices.Collect(strings.Lines(whole.Detail))
	inner := failedTestsIn(lines, places)
	if len(inner) == 0 {
		return []Failure{whole}
	}
	var failures []Failure
	start := 0
	for i, found := range inner {
		end := len(lines)
		if i+1 < len(inner) {
			end = ruleAfter(lines[:*inner[i+1].OutputLine], *found.OutputLine)
		}
		failure := whole
		failure.Test = found.Test
		failure.Message = strings.Join(strings.Fields(found.Message), " ")
		failure.Detail = strings.Trim(strings.Join(lines[start:end], ""), "\n")
		if isOwnFile(places.roots[0], found.File) {
			failure.File = found.File
			failure.Line = found.Line
		}
		failures = append(failures, failure)
		start = end
	}
	return failures
}

// failedTestsIn returns the tests whose failures some lines explain, in the order of the lines.
func failedTestsIn(lines []string, places places) []diagnostics.Diagnostic {
	finder := diagnostics.NewFinder(places.roots...)
	for _, line := range lines {
		finder.Line([]byte(strings.TrimSuffix(line, "\n")))
	}
	return slices.DeleteFunc(finder.Report(false).Diagnostics, func(d diagnostics.Diagnostic) bool {
		return d.Severity != diagnostics.Error || d.Test == "" || d.Vague
	})
}

// ruleAfter returns the index of the first line of dashes from start on, or else the number of lines.
func ruleAfter(lines []string, start int) int {
	for at := start; at < len(lines); at++ {
		if strings.HasPrefix(lines[at], "-----") {
			return at
		}
	}
	return len(lines)
}

// SplitID takes a test's id apart.
func SplitID(id string) (file, name string) { return wire.Split(id) }

func newFailure(event wire.Event, id string, places places) Failure {
	testFile, name := wire.Split(cmp.Or(id, event.File))
	failure := Failure{TestFile: testFile, File: testFile}
	if name != "" {
		failure.ID = id
		parts := strings.Split(name, wire.AfterSuite)
		failure.Test = parts[len(parts)-1]
	}
	failure.Detail = wire.Shorten(strings.Trim(withoutColors(event.Detail), "\n"), wire.MaxDetail)
	failure.Message = firstBytes(cmp.Or(oneLine(withoutColors(event.Message)), NoMessage), wire.MaxMessage)
	file, line := places.first(withoutColors(event.Stack))
	if file != "" {
		failure.File = file
		failure.Line = line
	}
	return failure
}

// oneLine returns the first line of a message. After a colon the next line joins it, unless a diff begins there.
func oneLine(message string) string {
	first, rest := cutLine(message)
	next, _ := cutLine(rest)
	isDiff := strings.HasPrefix(next, "+") || strings.HasPrefix(next, "-")
	if !strings.HasSuffix(first, ":") || next == "" || isDiff {
		return first
	}
	return first + " " + next
}

// cutLine returns the first line that is not blank, and the text after it.
func cutLine(text string) (line, rest string) {
	line, rest, _ = strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line), rest
}

func withoutColors(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return stripansi.Strip(text)
}

// firstBytes returns a copy, so that a long text is not kept alive by its beginning.
func firstBytes(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// places finds the project's own code in stacks.
type places struct {
	// roots holds the root, with and without its symbolic links, each with a slash at its end.
	roots []string
}

func newPlaces(roots ...string) places {
	var p places
	for _, root := range roots {
		p.roots = append(p.roots, strings.TrimSuffix(root, "/")+"/")
	}
	return p
}

var (
	fileAndLine = lazy.Regexp(`^(.+?):(\d+)`)
	// libraryFolders hold other people's code inside a project.
	libraryFolders = []string{"node_modules", "site-packages", "dist-packages", "vendor", ".yarn"}
)

// first returns the first place of a stack that is in a file of the project, or "".
func (p places) first(stack string) (file string, line int) {
	for frame := range strings.Lines(stack) {
		for _, root := range p.roots {
			_, rest, _ := strings.Cut(frame, root)
			match := fileAndLine().FindStringSubmatch(rest)
			if match == nil || !isOwnFile(root, match[1]) {
				continue
			}
			line, _ = strconv.Atoi(match[2])
			return strings.Clone(filepath.Clean(match[1])), line
		}
	}
	return "", 0
}

func isOwnFile(root, file string) bool {
	for folder := range strings.SplitSeq(file, "/") {
		if slices.Contains(libraryFolders, folder) {
			return false
		}
	}
	info, err := os.Stat(root + file)
	return err == nil && info.Mode().IsRegular() && filepath.IsLocal(file)
}

// shellLine returns a command as it is typed in the root, or "" if a word cannot be quoted.
func shellLine(folder string, argv []string) string {
	var words []string
	for _, word := range append([]string{"./" + folder}, argv...) {
		quoted, err := syntax.Quote(word, syntax.LangPOSIX)
		if err != nil {
			return ""
		}
		words = append(words, quoted)
	}
	command := strings.Join(words[1:], " ")
	if folder == "." {
		return command
	}
	return "cd " + words[0] + " && " + command
}
