package share

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"marker-watch-mcp/watcher/discover"
)

// Find connects to the daemons, all or those named, that serve any of some directories
// without symlinks: those of the nearest directory at or above one that has any, and in
// a git checkout also those above and below that. It never leaves a checkout, as another's
// verdict says nothing of this one. The error is of daemons that run but cannot be used.
func Find(dirs []string, name string, action Action) ([]*Client, error) {
	f := finder{action: action, runs: map[Socket]bool{}}
	if err := f.list(name); err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		f.around(dir)
	}
	return f.found, errors.Join(f.failures...)
}

// FindInRepository connects to the daemons that can answer for dir from another worktree of
// its repository: those of one worktree, the first checkout if that has any.
func FindInRepository(dir, name string, action Action) ([]*Client, error) {
	own := Checkout(dir)
	repository := discover.Repository(own)
	if repository == "" {
		return nil, nil
	}
	// The first checkout is tried by itself, since it takes a process to list the others.
	if first := filepath.Dir(repository); first != own && Checkout(first) == first {
		if found, err := Find([]string{first}, name, action); len(found) > 0 {
			return found, err
		}
	}
	for _, tree := range discover.Worktrees(repository) {
		if tree.Dir == own {
			continue
		}
		found, err := Find([]string{tree.Dir}, name, action)
		if len(found) > 0 {
			return found, err
		}
	}
	return nil, nil
}

type finder struct {
	action   Action
	sockets  map[string][]Socket // by directory
	runs     map[Socket]bool     // of those that were tried
	found    []*Client
	failures []error
}

func (f *finder) list(name string) error {
	folder, err := Folder()
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(folder)
	f.sockets = map[string][]Socket{}
	for _, entry := range entries {
		stem, _, _ := strings.Cut(entry.Name(), ".")
		if strings.HasSuffix(entry.Name(), signpostSuffix) && (name == "" || strings.HasSuffix(stem, hash(name))) {
			dir, _ := os.Readlink(filepath.Join(folder, entry.Name()))
			f.sockets[dir] = append(f.sockets[dir], Socket(filepath.Join(folder, stem+socketSuffix)))
		}
	}
	return err
}

func (f *finder) around(start string) {
	checkout := Checkout(start)
	nearest := ""
	for dir := start; ; dir = filepath.Dir(dir) {
		if f.connect(dir) && nearest == "" {
			nearest = dir
		}
		if dir == "/" || dir == checkout || (checkout == "" && nearest != "") {
			break
		}
	}
	for dir := range f.sockets {
		if checkout != "" && strings.HasPrefix(dir, cmp.Or(nearest, start)+"/") && Checkout(dir) == checkout {
			f.connect(dir)
		}
	}
}

// connect reports whether a daemon runs in the directory.
func (f *finder) connect(dir string) (runs bool) {
	for _, socket := range f.sockets[dir] {
		if _, tried := f.runs[socket]; !tried {
			client, err := socket.Dial(f.action)
			f.runs[socket] = !errors.Is(err, ErrNoDaemon)
			if err == nil {
				f.found = append(f.found, client)
			} else if f.runs[socket] {
				f.failures = append(f.failures, fmt.Errorf("in %s: %w", dir, err))
			}
		}
		runs = runs || f.runs[socket]
	}
	return runs
}

// Checkout returns the top of the repository or worktree that holds dir, or "". A submodule is part of its parent.
func Checkout(dir string) string { return discover.Checkout(dir) }
