package checks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/git"
)

const (
	// maxWorktrees bounds the further trees that are served at a time. The longest idle makes room.
	maxWorktrees = 8
	// worktreeIdle is how long an unasked worktree keeps its watchers and what it remembers.
	worktreeIdle = 10 * time.Minute
	// sweepInterval is how soon a removed worktree gives them up.
	sweepInterval = time.Second
)

var (
	// ErrElsewhere is returned by Open for a folder that is in no worktree of the project's repository.
	ErrElsewhere = errors.New("is in no worktree of this server's repository")
	// ErrTooManyWorktrees is returned by Open while every one that can be served is being asked.
	ErrTooManyWorktrees = fmt.Errorf("%d other worktrees are being checked; ask again when one is done", maxWorktrees)
)

// Worktrees serves a project, and the same project in the other worktrees of its repository.
// They share one History and one limit on runs. It is safe for concurrent use.
type Worktrees struct {
	home                 *Project
	checkout, repository string

	mu       sync.Mutex
	open     []*worktree // the most recently used last
	sweep    *time.Timer
	closing  sync.WaitGroup
	isClosed bool
}

type worktree struct {
	project *Project
	folder  os.FileInfo
	users   int
	used    time.Time
}

// NewWorktrees returns the trees around a project, which stays the caller's to close.
func NewWorktrees(home *Project) *Worktrees {
	checkout := discover.Checkout(home.Root())
	return &Worktrees{home: home, checkout: checkout, repository: discover.Repository(checkout)}
}

// AreSeveral reports whether the repository has more than one worktree.
func (w *Worktrees) AreSeveral() bool { return len(discover.Worktrees(w.repository)) > 0 }

// RootFor returns the project's root in the worktree that holds dir. A relative dir is from the first project's root.
func (w *Worktrees) RootFor(dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(w.home.Root(), dir)
	}
	paths, err := watcher.RealPaths(dir)
	if err != nil {
		return "", fmt.Errorf("%w, and so %w", err, ErrElsewhere)
	}
	dir = paths[len(paths)-1]
	switch checkout := discover.Checkout(dir); {
	case checkout == w.checkout && (checkout != "" || disk.Contains(w.home.Root(), dir)):
		return w.home.Root(), nil
	case w.repository == "" || discover.Repository(checkout) != w.repository:
		return "", fmt.Errorf("%q %w, %s", dir, ErrElsewhere, w.home.Root())
	default:
		subfolder, _ := filepath.Rel(w.checkout, w.home.Root())
		return filepath.Join(checkout, subfolder), nil
	}
}

// Open returns the project of the worktree that holds dir. Call release when done with it.
func (w *Worktrees) Open(dir string) (project *Project, release func(), err error) {
	root, err := w.RootFor(dir)
	if err != nil || root == w.home.Root() {
		return w.home, func() {}, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dropUnused()
	var tree *worktree
	if at := slices.IndexFunc(w.open, func(t *worktree) bool { return t.project.Root() == root }); at >= 0 {
		tree = w.open[at]
		w.open = slices.Delete(w.open, at, at+1)
	} else if tree, err = w.add(root); err != nil {
		return nil, nil, err
	}
	tree.users++
	w.open = append(w.open, tree)
	w.sweepLater()
	return tree.project, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		tree.users--
		tree.used = time.Now()
	}, nil
}

func (w *Worktrees) add(root string) (*worktree, error) {
	if w.isClosed {
		return nil, context.Canceled
	}
	if len(w.open) == maxWorktrees {
		idle := slices.IndexFunc(w.open, func(t *worktree) bool { return t.users == 0 })
		if idle < 0 {
			return nil, ErrTooManyWorktrees
		}
		w.drop(w.open[idle], "other worktrees took its place")
		w.open = slices.Delete(w.open, idle, idle+1)
	}
	folder, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("the project's folder is missing in that worktree: %w", err)
	}
	return &worktree{project: w.home.twinAt(root), folder: folder}, nil
}

func (w *Worktrees) dropUnused() {
	w.open = slices.DeleteFunc(w.open, func(t *worktree) bool {
		now, err := os.Stat(t.project.Root())
		switch {
		case err != nil || !os.SameFile(now, t.folder):
			w.drop(t, "its worktree was removed")
		case t.users == 0 && time.Since(t.used) > worktreeIdle:
			w.drop(t, "its worktree was idle")
		default:
			return false
		}
		return true
	})
}

func (w *Worktrees) drop(t *worktree, reason string) {
	root := t.project.root
	t.project.conversations.forget(func(key checkKey) bool { return key.root == root })
	w.closing.Go(func() {
		t.project.Close(reason)
		for name := range t.project.checks {
			t.project.History().Forget(root, name)
		}
	})
}

func (w *Worktrees) sweepLater() {
	if w.sweep != nil || len(w.open) == 0 {
		return
	}
	w.sweep = time.AfterFunc(sweepInterval, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.sweep = nil
		w.dropUnused()
		w.sweepLater()
	})
}

// WorkedIn returns a worktree that was made after a time and has been changed, or "".
func (w *Worktrees) WorkedIn(ctx context.Context, since time.Time) string {
	for _, tree := range discover.Worktrees(w.repository) {
		if tree.Dir == w.checkout || tree.Made.Add(inputs.ClockLag).Before(since) {
			continue
		}
		if changes, _ := git.Output(ctx, tree.Dir, "status", "--porcelain"); changes != "" || tree.HasCommits() {
			return tree.Dir
		}
	}
	return ""
}

// Close stops the runs and watchers of the further trees, and returns when they are gone.
func (w *Worktrees) Close(reason string) {
	w.mu.Lock()
	for _, tree := range w.open {
		w.drop(tree, reason)
	}
	w.open = nil
	w.isClosed = true
	w.mu.Unlock()
	w.closing.Wait()
}

// twinAt returns the same project in another worktree.
func (p *Project) twinAt(root string) *Project {
	config := p.config
	config.Dir = root
	return newProject(config, root, p.turns, p.conversations)
}
