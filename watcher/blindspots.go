package watcher

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher/inputs"
)

const (
	// A configuration file past these bounds counts as changed by any edit.
	maxConfigs, maxConfigSize = 64, 1 << 20
	// maxCleared bounds the changes that are remembered as harmless. Past it they are examined again.
	maxCleared = 10_000

	restartAdvice = "Restart it: restart_command, or `marker-watch-mcp stop` and reconnect."
)

// blindSpots finds the changes that a tool does not take in, though it has built since.
// It serves one session.
type blindSpots struct {
	dir string
	// folder and configs are as they were when the command started.
	folder  os.FileInfo
	configs map[string][sha256.Size]byte

	mu      sync.Mutex
	cleared map[clearedChange]bool
}

type clearedChange struct {
	path string
	at   time.Time
}

type oversight struct{ path, hint string }

func newBlindSpots(dir string) *blindSpots {
	b := &blindSpots{dir: dir, configs: map[string][sha256.Size]byte{}, cleared: map[clearedChange]bool{}}
	b.folder, _ = os.Stat(dir)
	names, _ := fs.Glob(os.DirFS(dir), "*.config.*")
	for _, name := range names[:min(len(names), maxConfigs)] {
		b.configs[name] = b.sumOf(name)
	}
	return b
}

// sumOf is zero for a file that is missing.
func (b *blindSpots) sumOf(name string) (sum [sha256.Size]byte) {
	path := filepath.Join(b.dir, name)
	switch info, err := os.Stat(path); {
	case err != nil:
		return sum
	case !info.Mode().IsRegular() || info.Size() > maxConfigSize:
		return sha256.Sum256([]byte(info.ModTime().String()))
	}
	text, _ := os.ReadFile(path)
	return sha256.Sum256(text)
}

func (b *blindSpots) folderReplaced() bool {
	now, err := os.Stat(b.dir)
	return err != nil || b.folder == nil || !os.SameFile(now, b.folder)
}

// overlooked returns a reason why the build says nothing of some change, or nil.
// covered says that it began after all of them.
func (c *check) overlooked(ctx context.Context, covered bool) (*oversight, error) {
	b := c.session.blindSpots
	if b.folderReplaced() {
		return &oversight{".", "The project's folder was moved or replaced, and the watcher is still in the old one. " + restartAdvice}, nil
	}
	for _, change := range c.facts.Changes {
		if readOnce, _ := filepath.Match(c.habits.ReadsOnce, change.Path); readOnce && b.sumOf(change.Path) != b.configs[change.Path] {
			return &oversight{change.Path, fmt.Sprintf("%s reads %s only when it starts. %s", c.preset.Name, change.Path, restartAdvice)}, nil
		}
	}
	if !covered || !c.habits.MissesNewTests {
		return nil, nil
	}
	analysis, err := c.build.Analyse()
	if err != nil || analysis.Outcome == markers.Failure {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if missed, err := c.unrunTest(ctx, analysis.Partial); missed != nil || err != nil || !c.habits.CachesModules {
		return missed, err
	}
	return c.removedImport(ctx)
}

// suspects returns the changes of a kind that are not yet cleared, and that still hold.
func (c *check) suspects(kind inputs.Kind, matters func(inputs.Change) bool) []inputs.Change {
	b := c.session.blindSpots
	return slices.DeleteFunc(slices.Clone(c.facts.Changes), func(change inputs.Change) bool {
		if change.Kind != kind || change.Latest.Before(c.session.startedAt) || b.cleared[clearedChange{change.Path, change.Latest}] || !matters(change) {
			return true
		}
		_, missing := os.Stat(filepath.Join(b.dir, change.Path))
		return (missing != nil) != (kind == inputs.Removed)
	})
}

func (b *blindSpots) markCleared(changes ...inputs.Change) {
	if len(b.cleared) > maxCleared {
		clear(b.cleared)
	}
	for _, change := range changes {
		b.cleared[clearedChange{change.Path, change.Latest}] = true
	}
}

func (c *check) removedImport(ctx context.Context) (*oversight, error) {
	removals := c.suspects(inputs.Removed, func(inputs.Change) bool { return true })
	if len(removals) == 0 {
		return nil, nil
	}
	importer, removed, err := c.looker.tree.Importer(ctx, removals)
	if err != nil {
		return nil, err
	} else if importer != "" {
		return &oversight{removed, fmt.Sprintf("%s still imports %s, which is gone but in %s's cache. Mend the import, or save that file again.", importer, removed, c.preset.Name)}, nil
	}
	c.session.blindSpots.markCleared(removals...)
	return nil, nil
}

func (c *check) unrunTest(ctx context.Context, partial bool) (*oversight, error) {
	for _, test := range c.suspects(inputs.Added, func(change inputs.Change) bool {
		// jest's run of what has changed since the last commit rightly leaves out a committed test.
		return change.NewTest && (!partial || !change.Tracked)
	}) {
		if ran, err := c.mayHaveRun(ctx, test); err != nil {
			return nil, err
		} else if !ran {
			return &oversight{test.Path, fmt.Sprintf("%s has not run %s: it can miss a new file. %s If it is not meant to, add --ignore.", c.preset.Name, test.Path, restartAdvice)}, nil
		}
		c.session.blindSpots.markCleared(test)
	}
	return nil, nil
}

// mayHaveRun is false if all builds since a test was added are kept, and none names it.
func (c *check) mayHaveRun(ctx context.Context, test inputs.Change) (bool, error) {
	folder, name := filepath.Split(test.Path)
	// Paths are printed from the tool's own root, which may be this very folder.
	if _, err := os.Stat(filepath.Join(c.session.blindSpots.dir, folder, "package.json")); err != nil {
		name = filepath.Join(filepath.Base(folder), name)
	}
	for version := c.build.Version; version > 0; version-- {
		build, kept := c.Build(version)
		if !kept || build.End.Before(test.Earliest) {
			return !kept, nil
		}
		text, err := build.Output.Text()
		if err != nil {
			return false, err
		}
		if _, mentions, err := text.Search(ctx, results.Query{Pattern: name, MaxChars: 1}); mentions > 0 || err != nil {
			return true, err
		}
	}
	return false, nil
}
