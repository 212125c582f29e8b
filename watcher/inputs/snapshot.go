// Package inputs says what a check's result depends on, and what of that has changed.
//
// Take walks the project and returns a Snapshot: a tree of stamps that is never changed again. It shares
// every folder that is the same with the snapshot before it, so Diff only visits what differs. Each file has
// one Class. Sources are compared by their bytes, ignored files by their stamps, a folder of installed packages
// by one sum of all its stamps, and caches not at all. Nothing watches the files.
//
// Times come from a file's ctime, which no program can set. So an old file that is moved in counts from
// its arrival, and a modification time in the future means nothing.
package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/watcher/disk"
)

// ErrTooLarge is returned for a tree past a limit, such as a home folder.
var ErrTooLarge = errors.New("too many files to check")

// A Class says how a file counts.
type Class uint8

const (
	// Source is what git tracks or does not ignore, and .env files.
	Source Class = iota
	// Ignored is any other file that git ignores.
	Ignored
	// Packages is a whole folder of installed packages.
	Packages
	// Index is git's list of tracked files.
	Index
	// cache does not count.
	cache
)

// Options say what to look at.
type Options struct {
	// Root is the project's folder: absolute, and without symlinks.
	Root string
	// Scopes are those of the checks. The snapshot holds what any of them does.
	Scopes []Scope
	// Own are the absolute paths that this program writes.
	Own []string
	// KeepsPackages takes the folders of packages to be as they were, which saves most of the time.
	KeepsPackages bool
}

// A Snapshot is the files at one time. It is safe for concurrent use.
type Snapshot struct {
	Began time.Time
	// Unreadable is a source that could not be looked at, or "".
	Unreadable string

	root  string
	ended time.Time
	// tops are the trees, by their absolute paths: the project's, and those outside it.
	tops         map[string]*node
	repositories map[string]*repository
	// linked are the folders that symlinks lead to.
	linked []string
}

// A node is a file or a folder. It is not changed once its snapshot is taken.
type node struct {
	name  string
	stamp disk.Stamp
	// sum stands for a file's bytes, a link's target or a swept folder's stamps. It is 0 for an unread file.
	sum   uint64
	class Class
	// racy says that it was seen so soon after a write that another could leave the same stamp.
	racy    bool
	tracked bool
	// named marks what counts only for a check that names it in its inputs.
	named bool
	// swept marks a folder that counts as one file.
	swept          bool
	declaresGlobal bool
	folder         *folder // nil unless it is a folder that was listed
}

type folder struct {
	children []*node // by name
	// version is that of the rules by which the children got their classes.
	version uint64
}

func (n *node) children() []*node {
	if n == nil || n.folder == nil {
		return nil
	}
	return n.folder.children
}

func find(nodes []*node, name string) *node {
	at, found := slices.BinarySearchFunc(nodes, name, func(n *node, name string) int { return cmp.Compare(n.name, name) })
	if !found {
		return nil
	}
	return nodes[at]
}

// Take looks at the files. The first snapshot, for which previous is nil, reads almost none of them, so that
// a check can start at once. Later ones read the sources that are still unread.
func Take(ctx context.Context, options Options, previous *Snapshot) (*Snapshot, error) {
	s := newScan(ctx, options, previous)
	if slices.ContainsFunc(options.Scopes, Scope.isWhole) {
		s.addTop(options.Root, Source)
		s.addOutside()
	}
	var named []string
	for _, scope := range options.Scopes {
		for _, glob := range scope.include {
			named = append(named, literalPrefix(glob))
		}
	}
	slices.Sort(named) // a folder comes before what it holds
	for _, path := range named {
		s.addNamed(path)
	}
	for _, dir := range append(named, options.Root) {
		s.addPackagesAbove(dir)
	}
	s.addLinked()
	if err := cmp.Or(ctx.Err(), s.err); err != nil {
		return nil, err
	}
	s.next.ended = time.Now()
	return s.next, nil
}

func tooLarge(limit int, what, root string) error {
	const remedy = "Name the sources with --inputs, or with each check's inputs key"
	return fmt.Errorf("%w: over %d %s %s. %s", ErrTooLarge, limit, what, root, remedy)
}

// Has reports whether the snapshot holds a file or folder, named as a Change names it.
func (s *Snapshot) Has(path string) bool {
	found := s.lookUp(absolute(s.root, path))
	return found != nil && found.class != cache
}

// lookUp returns the node of an absolute path, or nil. The innermost top that holds the path decides.
func (s *Snapshot) lookUp(path string) *node {
	for top := path; top != "/"; top = filepath.Dir(top) {
		found, isTop := s.tops[top]
		if !isTop {
			continue
		}
		for name := range strings.FieldsFuncSeq(path[len(top):], func(r rune) bool { return r == '/' }) {
			found = find(found.children(), name)
		}
		return found
	}
	return nil
}

// Sources calls yield with the path of each source file, until it returns false.
func (s *Snapshot) Sources(yield func(path string) bool) {
	var visit func(path string, n *node) bool
	visit = func(path string, n *node) bool {
		if n.class != Source {
			return true
		}
		if n.folder == nil {
			return yield(relative(s.root, path))
		}
		for _, child := range n.children() {
			if !visit(path+"/"+child.name, child) {
				return false
			}
		}
		return true
	}
	for _, top := range slices.Sorted(maps.Keys(s.tops)) {
		if !visit(top, s.tops[top]) {
			return
		}
	}
}

func relative(root, path string) string {
	if inside, err := filepath.Rel(root, path); err == nil {
		return inside
	}
	return path
}

// absolute spells a path as a snapshot does, even if it reaches the project through a symlink.
func absolute(root, path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Join(root, path)
	}
	path = filepath.Clean(path)
	for above := path; above != "/" && !disk.Contains(root, path); above = filepath.Dir(above) {
		if resolved, err := filepath.EvalSymlinks(above); err == nil && resolved == root {
			return filepath.Join(root, path[len(above):])
		}
	}
	return path
}
