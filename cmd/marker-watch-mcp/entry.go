package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"marker-watch-mcp/cmd/marker-watch-mcp/internal/clientconfig"
	"marker-watch-mcp/cmd/marker-watch-mcp/internal/hooks"
	"marker-watch-mcp/cmd/marker-watch-mcp/internal/options"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/disk"
)

// launcher returns the words that run this program in every clone, and what the user has to do for that, if anything.
func launcher() (words []string, advice string) {
	// npx and npm's scripts put these folders on PATH, which a client does not.
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if _, err := exec.LookPath(filepath.Join(folder, program)); err == nil && !strings.HasSuffix(folder, npmPrograms) {
			return []string{program}, ""
		}
	}
	here, _ := realDir(&options.Line{})
	for dir := here; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := exec.LookPath(filepath.Join(dir, npmPrograms, program)); err == nil {
			// These flags keep npx from fetching a package of that name.
			return []string{"npx", "--offline", "--no-install", program}, ""
		}
	}
	path, _ := os.Executable()
	return []string{program}, fmt.Sprintf("%s is not on PATH, where the client looks for it. "+
		"Install it, or link %s into a folder that is on PATH.", program, path)
}

const npmPrograms = "node_modules/.bin"

// makePortable rewrites the line's full paths into this checkout as paths from the current folder.
func makePortable(line *options.Line) {
	here, _ := realDir(&options.Line{})
	top := share.Checkout(here)
	if top == "" {
		top = here
	}
	relative := func(path string) string {
		if !filepath.IsAbs(path) {
			return path
		}
		resolved := withoutSymlinks(filepath.Clean(path))
		if fromHere, err := filepath.Rel(here, resolved); err == nil && disk.Contains(top, resolved) {
			return fromHere
		}
		return path
	}
	for _, f := range line.Flags() {
		for i := range f.Typed {
			if f.TakesPath() {
				f.Typed[i] = relative(f.Typed[i])
			}
		}
	}
	line.Watcher.Dir = relative(line.Watcher.Dir)
	dir, _ := realDir(line)
	if command := line.Watcher.Command; len(command) > 0 && filepath.IsAbs(command[0]) {
		// The program itself may be a symlink that leads out, as a virtual environment's python does.
		resolved := filepath.Join(withoutSymlinks(filepath.Dir(command[0])), filepath.Base(command[0]))
		if fromDir, err := filepath.Rel(dir, resolved); err == nil && disk.Contains(top, resolved) {
			command[0] = "./" + fromDir
		}
	}
}

// startIn returns the flag that leads from anywhere in the checkout to the current folder.
// Outside a checkout it is nil.
func startIn() []string {
	here, _ := realDir(&options.Line{})
	top := share.Checkout(here)
	if fromTop, err := filepath.Rel(top, here); err == nil && top != "" {
		return []string{"--start-in", fromTop}
	}
	return nil
}

// hasOwnSettings reports whether an entry's daemon differs from the one that a hook would start.
func hasOwnSettings(line *options.Line) bool {
	return len(line.ServerFlags())+len(line.Watcher.Command) > 0
}

func entryFor(client clientconfig.Client, line *options.Line, launch []string) (clientconfig.Entry, error) {
	var place []string
	if client.NeedsWorkspace {
		place = []string{"--start-in", clientconfig.WorkspaceVariable}
	} else if hasOwnSettings(line) {
		place = startIn()
	}
	entry := clientconfig.Entry{
		Name: entryName(line.Name), Command: launch[0],
		Args: slices.Concat(launch[1:], []string{"--share"}, place, line.ServerFlags()),
	}
	command := line.Watcher.Command
	if len(command) > 0 && slices.ContainsFunc(command[1:], client.Expands) {
		// In --args a dollar can be written so that the client does not see it.
		arguments, _ := json.Marshal(command[1:])
		entry.Args = append(entry.Args, "--command", command[0], "--args", client.HideDollars(string(arguments)))
	} else if len(command) > 0 {
		entry.Args = slices.Concat(entry.Args, []string{"--"}, command)
	}
	if at := slices.IndexFunc(entry.Args, client.Expands); at >= 0 {
		return entry, usageError(fmt.Errorf("the client would take part of %q for a variable; in a pattern, "+
			"write the dollar as [$], and put such a command in %s", entry.Args[at], discover.FileName))
	}
	if !utf8.ValidString(strings.Join(slices.Concat(entry.Args, command), " ")) {
		return entry, usageError(errors.New("an argument is not UTF-8, which the client's file cannot hold"))
	}
	return entry, nil
}

// hookPlace is --cwd as shell words that are right in every clone, wherever the agent stands.
func hookPlace(client clientconfig.Client, dir string) string {
	switch {
	case dir == "":
		return ""
	case filepath.IsAbs(dir):
		return quoteWords([]string{"--cwd", dir})
	case client.HasProjectVariable:
		return `--cwd "$` + hooks.ClaudeProjectVariable + `"/` + quoteWords([]string{filepath.Clean(dir)})
	}
	return quoteWords(append(startIn(), "--cwd", filepath.Clean(dir)))
}

// entryName keeps to the characters that every client accepts.
func entryName(daemonName string) string {
	name := "marker-watch"
	if daemonName != "" {
		name += "-"
	}
	for _, b := range []byte(daemonName) {
		if b == '-' || b == '_' || ('0' <= b && b <= '9') || ('a' <= b|0x20 && b|0x20 <= 'z') {
			name += string(b)
		} else {
			name += fmt.Sprintf("_%02x", b)
		}
	}
	return name
}
