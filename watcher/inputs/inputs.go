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
	"sync/atomic"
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
	// Unseen is a folder that changed before the first scan reached it, so a file may have gone.
	Unseen
	// Unreadable is a path that cannot be looked at. Every scan reports it anew.
	Unreadable
)

// A Change happened at some time from Earliest to Latest.
type Change struct {
	// Path is relative to Options.Dir.
	Path             string
	Kind             Kind
	Earliest, Latest time.Time
	// SameAt is when the path was last seen before the change.
	SameAt time.Time
	// NewTest is set for an added JavaScript unit test, and Tracked if git has the file.
	NewTest, Tracked bool
	// LikelyOutput is set for a file that git ignores, or that is untracked and named like output.
	LikelyOutput bool
	// Ignored is set for a file in a folder that git ignores, which counts all the same.
	Ignored bool
	// WithFolder says that the file came or went with a whole folder.
	WithFolder bool
	// ModTime is the file's modification time after the change.
	ModTime time.Time
	// SameSize says that the file's size did not change, and SameSecond that the second of its ModTime did not.
	SameSize, SameSecond bool
	// Replaced says that the file may have been removed and made again, and not only written to.
	// For a Shuffled folder, it says that the folder itself may have been moved away and back.
	Replaced bool
	// Shadows says that a new module has the name of another beside it, so that imports may now mean this one.
	Shadows bool
	// Global says that the file had a `declare global`, whose removal tsc's watch mode misses.
	Global bool
	// Folded says that this stands for more changes than could be remembered.
	Folded bool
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
	// ForRuns makes a Tree for Look, in place of Scan. It leaves out nothing for merely
	// looking like output, since its user can learn what a check writes.
	ForRuns bool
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
	include, ignore []string     // absolute globs
	home            *scanTargets // what is scanned when a Query names no paths
	limit           int

	mu      sync.Mutex
	root    *entry
	journal journal
	tool    Query // the parts that classify files
	// emittedAside is where the tsconfig files of each folder send output outside that folder.
	emittedAside map[string][]string
	// generation counts changes to the rules, so that each folder knows when to apply them again.
	generation int
	outside    map[string]scanMode // the paths outside Dir that are in home

	scans uint32
	// newest is the latest time of any input or its folder, at the first scan of them all.
	newest atomic.Int64
	// lastWhole is when the last scan of all inputs began. It found these folders, and this digest.
	lastWhole int64
	folders   []*entry
	digest    uint64
}

// New checks the options. It looks at no files yet.
func New(options Options) (*Tree, error) {
	t := &Tree{Options: options, home: &scanTargets{}, limit: maxEntries, generation: 1, outside: map[string]scanMode{}}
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
	t.journal, t.emittedAside = journal{from: time.Now().Add(-history), limit: maxEvents}, map[string][]string{}
	if t.folders = nil; t.ForRuns {
		t.journal.limit = 2 * maxEntries // Look empties it, and one scan can add no more
	}
}

// Scan looks at the files, and returns the changes that may be later than query.Since, newest first.
func (t *Tree) Scan(ctx context.Context, query Query) ([]Change, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sameTool := slices.Equal(query.Only, t.tool.Only) && slices.Equal(query.Outputs, t.tool.Outputs) &&
		query.TypeScriptOutputs == t.tool.TypeScriptOutputs
	if !sameTool {
		t.tool = Query{Only: query.Only, Outputs: query.Outputs, TypeScriptOutputs: query.TypeScriptOutputs}
		t.generation++
	}
	s, wanted, err := t.scanPaths(ctx, query.Paths, reading{files: query.NoteContents, budget: readBudget})
	if err != nil {
		return nil, err
	}
	changes := s.report(wanted, query.Since)
	if s.unreadable != "" {
		now := time.Now()
		changes = slices.Insert(changes, 0, Change{Path: s.unreadable, Kind: Unreadable, Earliest: now, Latest: now})
	}
	return changes, nil
}

// A reading is how many unchanged files a scan may read, and how many bytes in all.
type reading struct {
	files  int
	budget int64
}

func (t *Tree) scanPaths(ctx context.Context, paths []string, read reading) (*scan, *scanTargets, error) {
	if len(t.include) == 0 {
		if err := t.addOutsidePaths(); err != nil {
			return nil, nil, err
		}
	}
	wanted, namesAll := t.targetsFor(paths)
	s, err := t.walk(ctx, wanted, read)
	if err == nil && s.outdated {
		s, err = t.walk(ctx, wanted, read)
	}
	if err == nil && !namesAll && !s.foundAllNamed(wanted) {
		// A mistyped path must not turn into a check of nothing.
		wanted.merge(t.home)
		s, err = t.walk(ctx, wanted, read)
	}
	if err == nil && len(paths) == 0 && len(t.include) > 0 && s.files == 0 {
		err = fmt.Errorf("inputs %q matches no file under %s, so no edit could be seen", t.Include, t.Dir)
	}
	return s, wanted, err
}

func (t *Tree) walk(ctx context.Context, wanted *scanTargets, read reading) (*scan, error) {
	t.scans++
	s := &scan{Tree: t, ctx: ctx, began: time.Now().UnixNano(), filesToRead: read.files, budget: read.budget}
	s.scanned = make(map[folderID]scannedFolder, len(t.folders))
	whole := wanted == t.home
	if whole {
		t.prefetch()
	}
	err := s.visit(unix.AT_FDCWD, t.root, scope{wanted: wanted, mode: wanted.mode, home: t.home})
	if err == nil {
		err = s.visitLinks()
	}
	switch {
	case errors.Is(err, ErrTooLarge):
		from := t.journal.from
		t.forget() // so that the memory is not held for nothing
		t.journal.from = from
		err = t.tooLarge(t.limit, "under")
	case err == nil && whole:
		t.newest.CompareAndSwap(0, min(s.latest, time.Now().UnixNano()))
		t.lastWhole, t.folders, t.digest = s.began, s.listed, s.sum
	}
	return s, err
}

func (t *Tree) tooLarge(limit int, where string) error {
	const remedy = "Name the sources with --inputs or a check's inputs key; for a watcher, paths does too"
	return fmt.Errorf("%w: over %d %s %s. %s", ErrTooLarge, limit, where, t.Dir, remedy)
}

// FirstSeenAfter is no earlier than the last change before the first scan. Until that scan, it is now.
func (t *Tree) FirstSeenAfter() time.Time {
	if newest := t.newest.Load(); newest != 0 {
		return time.Unix(0, newest)
	}
	return time.Now()
}

func (t *Tree) relative(path string) string {
	if relative, err := filepath.Rel(t.Dir, path); err == nil {
		return relative
	}
	return path
}
