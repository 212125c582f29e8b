// Package sourcetree finds the file that a tool meant by a path. It is the
// diagnostics.Tree of a project on disk.
package sourcetree

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

const (
	// maxFileBytes is how much of a source or a manifest is read.
	maxFileBytes = 2 << 20
	// maxReadBytes bounds what one Tree reads in all. Past it, files count as empty.
	maxReadBytes = 32 << 20
	// maxCandidates is how many files with one suffix are told apart by their packages.
	maxCandidates = 1000
)

// A Tree remembers what it has seen, so it serves one report. It is not safe for concurrent use.
type Tree struct {
	root, dir string
	isFile    map[string]bool
	lines     map[string][]string
	readBytes int
	names     map[string][]string
	searches  map[string][]string
	// byBase is nil until a path needs the walk.
	byBase map[string][]string
}

// New returns the tree under root, for a command that ran in dir. Both are absolute. It reads nothing yet.
func New(root, dir string) *Tree {
	return &Tree{
		root: root, dir: dir, isFile: map[string]bool{}, lines: map[string][]string{},
		names: map[string][]string{}, searches: map[string][]string{},
	}
}

// IsFile reports whether there is a regular file at an absolute path.
func (t *Tree) IsFile(file string) bool {
	is, known := t.isFile[file]
	if !known {
		info, err := os.Stat(file)
		is = path.IsAbs(file) && err == nil && info.Mode().IsRegular()
		t.isFile[file] = is
	}
	return is
}

// Line returns a line of a file, counted from 1, or "".
func (t *Tree) Line(file string, number int) string {
	if lines := t.read(file); 0 < number && number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

func (t *Tree) read(file string) []string {
	if lines, known := t.lines[file]; known || t.readBytes >= maxReadBytes || !t.IsFile(file) {
		return lines
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer opened.Close()
	text, _ := io.ReadAll(disk.Decode(io.LimitReader(opened, maxFileBytes)))
	t.readBytes += len(text)
	t.lines[file] = strings.Split(string(text), "\n")
	return t.lines[file]
}

// Search returns the files that a relative path may mean. Names are those of the
// packages that printed it, the most exact first.
func (t *Tree) Search(file string, names []string) []string {
	key := file + "\x00" + strings.Join(names, "\x00")
	found, known := t.searches[key]
	if !known {
		// concurrently numbers its commands, which names no package.
		isNumber := func(name string) bool { return strings.Trim(name, "0123456789") == "" }
		names = slices.DeleteFunc(slices.Clone(names), isNumber)
		found = t.search(strings.ReplaceAll(file, `\`, "/"), names)
		t.searches[key] = found
	}
	return found
}

func (t *Tree) search(file string, names []string) []string {
	for _, name := range names {
		for _, folder := range []string{path.Join(t.dir, name), t.goFolder(name)} {
			if inside := path.Join(folder, file); folder != "" && t.IsFile(inside) {
				return []string{inside}
			}
		}
	}
	// In a workspace, a package may have a file of the same name as the root's.
	plain := path.Join(t.dir, file)
	mayBePackages := len(names) > 0 && !t.isCalled(t.dir, names[0]) && t.isWorkspace()
	if t.IsFile(plain) && !mayBePackages {
		return []string{plain}
	}
	if above := t.fromAbove(file); above != "" && !mayBePackages {
		return []string{above}
	}
	suffix := file
	for strings.HasPrefix(suffix, "../") {
		suffix = suffix[len("../"):]
	}
	candidates := t.endingIn(suffix)
	for _, name := range names {
		if owned := t.ownedBy(name, candidates, file, suffix); len(owned) > 0 {
			return owned
		}
	}
	if t.IsFile(plain) {
		return []string{plain}
	}
	isElsewhere := func(candidate string) bool { return !disk.Contains(t.dir, candidate) }
	if near := slices.DeleteFunc(slices.Clone(candidates), isElsewhere); len(near) > 0 {
		return near
	}
	return candidates
}

// fromAbove finds a path that starts at a folder above the command's, as those of Cargo's
// workspaces and Turbopack do, or at a Go module's name, as under -trimpath.
func (t *Tree) fromAbove(file string) string {
	for folder := t.dir; folder != "/" && folder != "."; {
		folder = path.Dir(folder)
		if joined := path.Join(folder, file); disk.Contains(t.root, joined) && t.IsFile(joined) {
			return joined
		}
	}
	if inModule := t.goFolder(file); inModule != "" && t.IsFile(inModule) {
		return inModule
	}
	return ""
}

// ownedBy returns the candidates that lie nearest below a folder that is called name.
func (t *Tree) ownedBy(name string, candidates []string, file, suffix string) (owned []string) {
	nearest := 0
	for _, candidate := range candidates[:min(len(candidates), maxCandidates)] {
		folder := strings.TrimSuffix(candidate, "/"+suffix)
		for distance := 0; disk.Contains(t.root, folder) && folder != "/"; distance, folder = distance+1, path.Dir(folder) {
			if !t.isCalled(folder, name) {
				continue
			}
			if file != suffix && distance == 0 && t.IsFile(path.Join(folder, file)) {
				return []string{path.Join(folder, file)}
			}
			if owned == nil || distance < nearest {
				owned = []string{candidate}
				nearest = distance
			} else if distance == nearest {
				owned = append(owned, candidate)
			}
			break
		}
	}
	return owned
}
