package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"syscall"

	"marker-watch-mcp/watcher/discover/internal/finding"
	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/internal/git"
)

// Root returns the project's root for a folder without symlinks: the nearest folder at or
// above it, within the checkout, that has a project file; else the checkout's top; else the folder.
func Root(dir string, env environ.Env) string {
	top := Checkout(dir)
	for above := dir; top != ""; above = filepath.Dir(above) {
		if hasFile(above) || above == top {
			return above
		}
	}
	// Outside a checkout nothing bounds the search, so only the user's own file, below the home folder, counts.
	home := env.Get("HOME")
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
		if git.IsCheckout(dir) {
			return dir
		}
	}
	return ""
}

// A Listing is a project's checks at one moment.
type Listing struct {
	Checks []Spec
	// FromFile says that there is a project file.
	FromFile bool
	// Problems name the manifests that could not be read, and whose checks are therefore missing.
	Problems []string
	// NotChecked names the project's steps that build, lint or test, and are no check.
	NotChecked []NotChecked
	// Warnings name what has no effect in the project file. They change no verdict.
	Warnings []string
}

// A NotChecked is a step that was left out. Why gives the cause, and what the user can do.
type NotChecked struct {
	What string `json:"what"`
	Why  string `json:"why,omitempty"`
	// Check names the check that would run the step, if that is listed and skipped.
	Check string `json:"check,omitempty"`
}

// A Project lists the checks of one root, and reads again only what has changed. It is safe for concurrent use.
type Project struct {
	Root string

	mu   sync.Mutex
	text string // of the project file
	// seen holds all else that the listing depends on.
	seen    *disk.View
	listing *Listing
}

// List returns the checks as the files have them now, for an asker's environment; the same pointer for as long as those
// are the same. The error is a *FileError.
func (p *Project) List(env environ.Env) (*Listing, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text, exists, err := readFile(p.Root)
	if err != nil {
		return nil, err
	}
	isSameFile := p.listing != nil && p.listing.FromFile == exists && text == p.text
	if isSameFile && !p.seen.Changed(env) {
		return p.listing, nil
	}
	listing, seen, err := p.read(text, exists, env)
	if err != nil {
		return nil, err
	}
	p.text = text
	p.seen = seen
	if !reflect.DeepEqual(listing, p.listing) {
		p.listing = listing
	}
	return p.listing, nil
}

// read lists the checks of a project file's text, or those that are found if there is no such file.
func (p *Project) read(text string, exists bool, env environ.Env) (*Listing, *disk.View, error) {
	if !exists {
		found := Find(p.Root, env)
		return &Listing{Checks: found.Checks, NotChecked: found.NotChecked, Problems: found.Problems}, found.seen, nil
	}
	file, err := parseFile([]byte(text))
	if err != nil {
		return nil, nil, &FileError{filepath.Join(p.Root, FileName), err.Error()}
	}
	reader := finding.NewReader(p.Root, env)
	for i, spec := range file.checks {
		file.checks[i].Programs = reader.Programs(filepath.Join(p.Root, spec.Dir), spec.Run.Line)
	}
	listing := &Listing{Checks: file.checks, FromFile: true}
	if !file.found {
		if len(file.skip) > 0 {
			listing.Warnings = []string{FileName + ": skip has no effect without found = true"}
		}
		return listing, reader.Seen, nil
	}
	found := findBeside(p.Root, env, file.checks)
	reader.Seen.Track(found.Changed)
	listing.add(found, file.skip)
	if err := checkNeeds(listing.Checks); err != nil {
		return nil, nil, &FileError{filepath.Join(p.Root, FileName), err.Error()}
	}
	return listing, reader.Seen, nil
}

// add puts what was found after the project file's checks, less the steps that the file skips.
func (l *Listing) add(found *Found, skip []string) {
	var dropped []string
	for _, step := range found.NotChecked {
		if slices.Contains(skip, step.What) {
			dropped = append(dropped, step.Check)
		} else {
			l.NotChecked = append(l.NotChecked, step)
		}
	}
	for _, spec := range found.Checks {
		if !slices.Contains(dropped, spec.Name) {
			l.Checks = append(l.Checks, spec)
		}
	}
	for _, what := range skip {
		if !slices.ContainsFunc(found.NotChecked, func(step NotChecked) bool { return step.What == what }) {
			const warning = "%s: skip: no step that is left out is %.100q; give it as `checks` lists it, or remove it"
			l.Warnings = append(l.Warnings, fmt.Sprintf(warning, FileName, what))
		}
	}
	l.Problems = found.Problems
}
