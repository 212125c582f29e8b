package runners

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acarl005/stripansi"
	"mvdan.cc/sh/v3/syntax"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

func newFailure(event wire.Event, id string, places places) Failure {
	testFile, name := wire.Split(cmp.Or(id, event.File))
	failure := Failure{TestFile: testFile, File: testFile}
	if name != "" {
		failure.ID = id
		parts := strings.Split(name, wire.AfterSuite)
		failure.Test = parts[len(parts)-1]
	}
	failure.Detail = wire.Shorten(strings.Trim(withoutColors(event.Detail), "\n"), wire.MaxDetail)
	message := cmp.Or(strings.TrimSpace(withoutColors(event.Message)), "failed")
	message, _, _ = strings.Cut(message, "\n")
	failure.Message = firstBytes(strings.TrimSpace(message), wire.MaxMessage)
	file, line := places.first(withoutColors(event.Stack))
	if file != "" {
		failure.File = file
		failure.Line = line
	}
	return failure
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
	fileAndLine = regexp.MustCompile(`^(.+?):(\d+)`)
	// libraryFolders hold other people's code inside a project.
	libraryFolders = []string{"node_modules", "site-packages", "dist-packages", "vendor", ".yarn"}
)

// first returns the first place of a stack that is in a file of the project, or "".
func (p places) first(stack string) (file string, line int) {
	for frame := range strings.Lines(stack) {
		for _, root := range p.roots {
			_, rest, _ := strings.Cut(frame, root)
			match := fileAndLine.FindStringSubmatch(rest)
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
