package watcher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
)

// Config describes a watcher. Only Command and MaxResults are required.
type Config struct {
	Command []string
	Dir     string
	NoPTY   bool
	// Console, if set, is the size of a person's terminal that shows the watcher.
	// Their typing is echoed, and their terminal answers the watcher's queries.
	Console    *Size
	LogFile    string
	MaxResults int
	Markers    markers.Config

	Inputs, Ignore []string
	// OwnFiles are other files or folders that we write, and that are no inputs.
	OwnFiles []string
	// TriggerWindow and RerunKeys, if set, override the preset's.
	TriggerWindow time.Duration
	RerunKeys     string
	// NoTouch keeps Check from renewing the modification time of a file that changed under a build.
	NoTouch bool

	// Check names the check that the builds belong to.
	Check string
	// Root, if set, is the project's folder, above Dir. Inputs and reported paths are relative to it.
	Root string
	// Quiet keeps a run, or a watcher in a History that it shares, out of the live output.
	Quiet bool
	// Env holds further variables, each as NAME=value.
	Env []string
	// Patterns match error lines that no built-in format does.
	Patterns []*regexp.Regexp
}

// Size is a terminal's size.
type Size struct{ Columns, Rows int }

// InputOptions says which files are the inputs, in a root that has no symlinks.
func (c Config) InputOptions(root string) inputs.Options {
	options := inputs.Options{Dir: root, Include: c.Inputs, Ignore: c.Ignore}
	for _, own := range append(slices.Clone(c.OwnFiles), c.LogFile) {
		if folder, err := Spellings(filepath.Dir(own)); own != "" && err == nil {
			options.Own = append(options.Own, filepath.Join(folder[len(folder)-1], filepath.Base(own)))
		}
	}
	return options
}

// Spellings checks that dir is a directory, and returns its absolute path, followed
// by its path without symlinks if that differs. Tools print either.
func Spellings(dir string) ([]string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(absolute); err != nil {
		return nil, fmt.Errorf("%q: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%q is not a directory", dir)
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil || resolved == absolute {
		return []string{absolute}, err
	}
	return []string{absolute, resolved}, nil
}
