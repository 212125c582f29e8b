package finding

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/discover/internal/argv"
	"marker-watch-mcp/watcher/discover/internal/follow"
	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
)

// A Reader answers questions about commands that a user has named.
type Reader struct {
	finder *finder
	// Seen holds what was read for the answers.
	Seen *disk.View
}

// NewReader returns a Reader for the project at root, an absolute path.
func NewReader(root string, env environ.Env) *Reader {
	f := newFinder(root, env)
	return &Reader{finder: f, Seen: f.View}
}

// Programs returns those that a line of shell is known to start in dir, each by its name on PATH or by its full path.
func (r *Reader) Programs(dir, line string) []string {
	return r.finder.examine(dir, read.Entry{Line: line}).Programs
}

// RunsTests reports whether a line of shell is known to run tests, and whether all that it does is known.
func (r *Reader) RunsTests(dir, line string) (runs, isSure bool) {
	traced := r.finder.examine(dir, read.Entry{Line: line})
	runs = slices.ContainsFunc(traced.Works, func(w judge.Work) bool { return w.Kind == judge.Test })
	return runs, runs || (len(traced.Works) > 0 && !traced.IsRefused())
}

// HasSteps reports whether a line of shell comes down to several commands in dir.
func (r *Reader) HasSteps(dir, line string) bool {
	return follow.CountCommands(r.finder.tracer.Follow(shell.Call{Dir: dir}, line).Steps) > 1
}

// Script returns the words of the package script that a command runs in dir, with its further
// arguments, and whether it runs one. There are no words for a script that is not one plain command.
func (r *Reader) Script(dir string, command []string) (words []string, isScript bool) {
	if len(command) == 0 || !list.Has("npm pnpm yarn bun", filepath.Base(command[0])) {
		return nil, false
	}
	parsed := argv.ParseManagerCall(filepath.Base(command[0]), command[1:])
	if parsed.Verb == "exec" || parsed.IsOwnCommand() || parsed.IsBunCommand() {
		return nil, false
	}
	manifest := r.finder.PackageAt(dir)
	name := parsed.Rest[0]
	if manifest.Scripts[name] == nil {
		return nil, false
	}
	words = shell.PlainWords(strings.Join(manifest.Scripts[name], " "))
	// What runs before the script may be part of the check, and a flag may choose another package.
	if words == nil || manifest.Scripts["pre"+name] != nil || !list.IsSubset(parsed.Flags, []string{"-s", "--silent"}) {
		return nil, true
	}
	return append(words, argv.WithoutDashes(parsed.Rest[1:])...), true
}
