package discover

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"

	"marker-watch-mcp/watcher/environ"
)

// Root returns the project's root for a folder without symlinks: the nearest folder at or
// above it, within the checkout, that has a project file; else the checkout's top; else the folder.
func Root(dir string) string {
	top := Checkout(dir)
	for above := dir; top != ""; above = filepath.Dir(above) {
		if hasFile(above) || above == top {
			return above
		}
	}
	// Outside a checkout nothing bounds the search, so only the user's own file, below the home folder, counts.
	home, _ := os.UserHomeDir()
	for above := dir; above != home && filepath.Dir(above) != "/"; above = filepath.Dir(above) {
		info, err := os.Lstat(filepath.Join(above, FileName))
		if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() {
			return above
		}
	}
	return dir
}

// Checkout returns the top of the repository or worktree that holds dir, or "". A submodule is part of its parent.
func Checkout(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		link, err := os.ReadFile(filepath.Join(dir, ".git"))
		isSubmodule := strings.Contains(string(link), "/modules/") && !strings.Contains(string(link), "/worktrees/")
		if errors.Is(err, syscall.EISDIR) || err == nil && !isSubmodule {
			return dir
		}
	}
	return ""
}

// A Listing is a project's checks at one moment.
type Listing struct {
	Checks []Spec
	// FromFile says that they are the project file's.
	FromFile bool
	// Problems name the manifests that could not be read, and whose checks are therefore missing.
	Problems []string
	// NotChecked names the project's steps that build, lint or test, and are no check.
	NotChecked []NotChecked
}

// A NotChecked is a step that was left out. Why gives the cause, and what the user can do.
type NotChecked struct {
	What string `json:"what"`
	Why  string `json:"why,omitempty"`
}

// A Project lists the checks of one root, and reads again only what has changed. It is safe for concurrent use.
type Project struct {
	Root string

	mu      sync.Mutex
	text    []byte // of the project file
	found   *Found
	listing *Listing
}

// List returns the checks as the files have them now, for an asker's environment; the same pointer for as long as those
// are the same. The error is a *FileError.
func (p *Project) List(env environ.Env) (*Listing, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text, err := readFile(p.Root)
	switch {
	case err != nil:
		return nil, err
	case text != nil && (p.text == nil || !bytes.Equal(text, p.text)):
		checks, err := parseFile(text)
		if err != nil {
			return nil, &FileError{filepath.Join(p.Root, FileName), err.Error()}
		}
		for i, spec := range checks {
			checks[i].Programs = ProgramsOf(spec.Run, filepath.Join(p.Root, spec.Dir), env)
		}
		p.text, p.found, p.listing = text, nil, &Listing{Checks: checks, FromFile: true}
	case text == nil && (p.found == nil || p.found.Changed(env)):
		p.text, p.found = nil, Find(p.Root, env)
		if listing := (&Listing{Checks: p.found.Checks, Problems: p.found.Problems}); !reflect.DeepEqual(listing, p.listing) {
			p.listing = listing
		}
	}
	return p.listing, nil
}
