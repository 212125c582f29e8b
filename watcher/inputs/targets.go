package inputs

import (
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/disk"
)

// A scanMode says which of a folder's entries are looked at.
type scanMode uint8

const (
	passThrough scanMode = iota // only those on the way to somewhere else
	byRules                     // the inputs
	named                       // all but outputs, since the caller named the folder
)

// scanTargets are the paths to scan, as a tree that starts at the file system's root.
type scanTargets struct {
	mode     scanMode
	children map[string]*scanTargets
}

func (t *scanTargets) child(name string) *scanTargets {
	if t == nil {
		return nil
	}
	return t.children[name]
}

func (t *scanTargets) grow(name string) *scanTargets {
	if t.children == nil {
		t.children = map[string]*scanTargets{}
	}
	if t.children[name] == nil {
		t.children[name] = &scanTargets{}
	}
	return t.children[name]
}

func (t *scanTargets) add(path string, mode scanMode) {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		t = t.grow(name)
	}
	t.mode = max(t.mode, mode)
}

func (t *scanTargets) merge(other *scanTargets) {
	t.mode = max(t.mode, other.mode)
	for name, child := range other.children {
		t.grow(name).merge(child)
	}
}

// targetsFor also reports whether the targets take in the whole project.
func (t *Tree) targetsFor(paths []string) (wanted *scanTargets, whole bool) {
	if len(paths) == 0 {
		return t.home, true
	}
	wanted = &scanTargets{}
	for _, path := range paths {
		if path = t.absolute(path); path == t.Dir {
			wanted.merge(t.home)
			whole = true
		} else {
			wanted.add(path, named)
		}
	}
	return wanted, whole
}

// absolute spells a path as the scan does, even if it reaches the project through a symlink.
func (t *Tree) absolute(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Join(t.Dir, path)
	}
	path = filepath.Clean(path)
	for above := path; above != "/" && !disk.Contains(t.Dir, path); above = filepath.Dir(above) {
		if resolved, err := filepath.EvalSymlinks(above); err == nil && resolved == t.Dir {
			return filepath.Join(t.Dir, path[len(above):])
		}
	}
	return path
}
