// Package inputs says which of a project's source files changed, and when.
//
// A Tree remembers what it last saw and compares that with the disk when asked.
// Times come from a file's ctime, which no program can set, so an old file that is
// moved or copied in counts from its arrival, and an mtime in the future means nothing.
package inputs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// maxEntries bounds the files and folders that one scan considers.
const maxEntries = 200_000

// ErrTooLarge is returned for a tree past the limit, such as a home directory.
var ErrTooLarge = errors.New("too many files to check")

// A Kind is what happened to a path.
type Kind int

const (
	// Modified, Added and Removed are said of files.
	Modified Kind = iota
	Added
	Removed
	// Rewritten is a file that was written, and has the same bytes as when last seen.
	Rewritten
	// Shuffled is a folder in which something came and went between two scans.
	Shuffled
)

// A Change happened at some time from Earliest to Latest.
type Change struct {
	// Path is relative to Options.Dir.
	Path             string
	Kind             Kind
	Earliest, Latest time.Time
	// SameAt is when the path was last seen before the change.
	SameAt time.Time
	// NewTest is set for an added JavaScript unit test, and Tracked if git has that file.
	NewTest, Tracked bool
}

// IsEdit reports whether the change surely left things different.
func (c Change) IsEdit() bool { return c.Kind != Rewritten && c.Kind != Shuffled }

// Options say which files are a project's inputs.
type Options struct {
	// Dir is absolute and has no symlinks.
	Dir string
	// Include and Ignore are paths or globs. One without a slash matches a name at any depth.
	Include, Ignore []string
	// Own are the absolute paths that this program writes.
	Own []string
}

// A Query says what one scan is to report.
type Query struct {
	// Paths, if given, are the only inputs.
	Paths []string
	Since time.Time
	// Only are base-name globs, or "folder/", for what the tool reads. Options.Include overrides them.
	Only []string
	// Outputs are absolute paths that the tool writes.
	Outputs []string
	// TypeScriptOutputs adds to them what tsconfig files say is emitted.
	TypeScriptOutputs bool
	// NoteContents is how many unchanged inputs may be read, so that their first rewrite
	// can be told from an edit. A file that has changed always is.
	NoteContents int
}

// A Tree is the files as last seen. It is safe for concurrent use.
type Tree struct {
	Options
	include, ignore []string // absolute globs
	home            *focus   // what is scanned when a Query names no paths
	limit           int

	mu      sync.Mutex
	root    *entry
	journal journal
	tool    Query // the parts that classify files
	// emittedAside is where the tsconfig files of each folder send output outside that folder.
	emittedAside map[string][]string
	// generation counts changes to the rules, so that each folder knows when to apply them again.
	generation int
}

// New checks the options. It looks at no files yet.
func New(options Options) (*Tree, error) {
	t := &Tree{Options: options, home: &focus{}, limit: maxEntries, generation: 1}
	t.forget()
	var err error
	if t.include, err = t.globs(options.Include); err != nil {
		return nil, fmt.Errorf("--inputs: %w", err)
	}
	if t.ignore, err = t.globs(options.Ignore); err != nil {
		return nil, fmt.Errorf("--ignore: %w", err)
	}
	for _, glob := range t.include {
		t.home.add(literalPrefix(glob), byRules)
	}
	if len(t.include) == 0 {
		t.home.add(t.Dir, byRules)
	}
	return t, nil
}

func (t *Tree) forget() {
	t.root = &entry{name: "/", isDir: true}
	t.journal, t.emittedAside = journal{from: time.Now().Add(-history)}, map[string][]string{}
}

// Scan looks at the files, and returns the changes that may be later than query.Since, newest first.
func (t *Tree) Scan(ctx context.Context, query Query) ([]Change, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Equal(query.Only, t.tool.Only) || !slices.Equal(query.Outputs, t.tool.Outputs) || query.TypeScriptOutputs != t.tool.TypeScriptOutputs {
		t.tool = Query{Only: query.Only, Outputs: query.Outputs, TypeScriptOutputs: query.TypeScriptOutputs}
		t.generation++
	}
	wanted, namesAll := t.focusOn(query.Paths)
	s, err := t.walk(ctx, wanted, query.NoteContents)
	if err == nil && s.outdated {
		s, err = t.walk(ctx, wanted, query.NoteContents)
	}
	if err == nil && !namesAll && !s.foundAllNamed(wanted) {
		// A mistyped path must not turn into a check of nothing.
		wanted.merge(t.home)
		s, err = t.walk(ctx, wanted, query.NoteContents)
	}
	if err != nil {
		return nil, err
	}
	if len(query.Paths) == 0 && len(t.include) > 0 && s.files == 0 {
		return nil, fmt.Errorf("--inputs %q matches no file under %s, so no edit could be seen", t.Include, t.Dir)
	}
	return s.report(wanted, query.Since), nil
}

func (t *Tree) walk(ctx context.Context, wanted *focus, toNote int) (*scan, error) {
	s := &scan{Tree: t, ctx: ctx, began: time.Now().UnixNano(), toNote: toNote, budget: readBudget}
	err := s.visit(unix.AT_FDCWD, t.root, scope{wanted: wanted, reach: wanted.reach, home: t.home})
	if errors.Is(err, ErrTooLarge) {
		from := t.journal.from
		t.forget() // so that the memory is not held for nothing
		t.journal.from = from
		err = fmt.Errorf("%w: over %d under %s. Name the sources with --inputs, or pass paths", err, t.limit, t.Dir)
	}
	return s, err
}

func (t *Tree) relative(path string) string {
	if relative, err := filepath.Rel(t.Dir, path); err == nil {
		return relative
	}
	return path
}
