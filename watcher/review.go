package watcher

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/diagnostics"
)

// maxCarried bounds the diagnostics that partial runs pass on unrevisited.
const maxCarried = 200

// A Finding is a diagnostic seen beside the previous build's.
type Finding struct {
	diagnostics.Diagnostic
	New bool `json:"new,omitempty"`
	// FromVersion is the earlier build that reported it, if this one did not look again.
	FromVersion int `json:"fromVersion,omitempty"`

	reported time.Time // when that build began
}

// A Review is a build's analysis, compared with what stood before it.
type Review struct {
	*Analysis
	Findings []Finding
	Fixed    int
	// Carried are earlier findings that this partial run did not revisit.
	Carried []Finding
}

// Review compares the build with the previous one.
func (b *Build) Review() (*Review, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	analysis, err := b.analyse()
	if err != nil || b.review != nil {
		return b.review, err
	}
	review := &Review{Analysis: analysis}
	before, known := b.standingBefore()
	unmatched := map[identity]int{}
	for _, finding := range before {
		unmatched[identify(finding.Diagnostic)]++
	}
	for _, diagnostic := range analysis.Diagnostics {
		id := identify(diagnostic)
		review.Findings = append(review.Findings, Finding{Diagnostic: diagnostic, New: known && unmatched[id] == 0})
		unmatched[id] = max(0, unmatched[id]-1)
	}
	gone := slices.DeleteFunc(before, func(finding Finding) bool {
		id := identify(finding.Diagnostic)
		unmatched[id]--
		return unmatched[id] < 0
	})
	if analysis.Partial {
		if review.Carried, err = b.unrevisited(gone, analysis.folder); err != nil {
			return nil, err
		}
	}
	// A build that failed without saying why, or whose list is cut, shows nothing to be fixed.
	if analysis.Outcome != markers.Failure || analysis.Errors > 0 && analysis.Errors+analysis.Warnings == len(analysis.Diagnostics) {
		review.Fixed = len(gone) - len(review.Carried)
	}
	review.Carried = review.Carried[:min(len(review.Carried), maxCarried)]
	b.review = review
	return review, nil
}

// standingBefore lists what was known to be wrong when this build began.
func (b *Build) standingBefore() (standing []Finding, known bool) {
	previous, found := b.store.Get(b.Version - 1)
	if !found {
		return nil, false
	}
	analysis, err := previous.Analyse()
	if err != nil {
		return nil, false
	}
	for _, diagnostic := range analysis.Diagnostics {
		standing = append(standing, Finding{Diagnostic: diagnostic, FromVersion: previous.Version, reported: previous.Start})
	}
	if analysis.Partial {
		if review, err := previous.Review(); err == nil {
			standing = append(standing, review.Carried...)
		}
	}
	return standing, true
}

// unrevisited returns the findings that a partial run shows no sign of having checked.
func (b *Build) unrevisited(gone []Finding, folder string) ([]Finding, error) {
	left := slices.DeleteFunc(slices.Clone(gone), func(f Finding) bool {
		if folder != "" {
			return f.File != "" && b.hasFile(filepath.Join(folder, filepath.Base(f.File)))
		}
		if f.Test == "" && b.followsEditOf(f) {
			return true // a file that did not load has no test to be named, and is rerun when saved
		}
		return f.File == "" && f.Test == "" || f.File != "" && !b.hasFile(f.File) && b.hasFile(filepath.Dir(f.File))
	})
	if len(left) == 0 {
		return nil, nil
	}
	text, err := b.Output.Text()
	if err != nil {
		return nil, err
	}
	err = text.EachLine(func(line []byte) {
		left = slices.DeleteFunc(left, func(f Finding) bool {
			return mentions(line, f.File) || mentions(line, shortTestName(f.Test))
		})
	})
	return left, err
}

func (b *Build) stat(path string) (fs.FileInfo, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.dirs[0], path)
	}
	return os.Stat(path)
}

func (b *Build) hasFile(path string) bool {
	_, err := b.stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// followsEditOf reports whether a finding's file was saved between the build that reported it and this one.
func (b *Build) followsEditOf(f Finding) bool {
	info, err := b.stat(f.File)
	return err == nil && f.File != "" && info.ModTime().After(f.reported) && info.ModTime().Before(b.Start)
}

// mentions reports whether a result line ends in the name, but for a time or a count.
func mentions(line []byte, name string) bool {
	if name == "" {
		return false
	}
	before, after, found := bytes.Cut(line, []byte(name))
	if !found {
		return false
	}
	before = bytes.TrimSuffix(before, []byte("./"))
	// Only a sign comes first, or a PASS and jest's name for the project.
	words := bytes.Fields(before)
	if len(words) > 2 || len(words) == 2 && string(words[0]) != "PASS" || len(before) > 0 && !bytes.HasSuffix(before, []byte(" ")) {
		return false
	}
	return len(after) == 0 || len(after) > 1 && after[0] == ' ' && (after[1] == '(' || after[1] == ' ' || '0' <= after[1] && after[1] <= '9')
}

// identity is what stays the same when a problem only moves.
type identity struct {
	severity                  diagnostics.Severity
	file, test, code, message string
}

var position = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+:\d+|:\d+|line \d+`) })

func identify(d diagnostics.Diagnostic) identity {
	if d.Test != "" {
		// A test that fails with other values is not fixed.
		return identity{severity: d.Severity, file: d.File, test: shortTestName(d.Test)}
	}
	return identity{severity: d.Severity, file: d.File, code: d.Code, message: position().ReplaceAllString(d.Message, "#")}
}

// shortTestName drops the suites, which tools print in some places only.
func shortTestName(test string) string {
	for _, separator := range []string{" > ", " › "} {
		if at := strings.LastIndex(test, separator); at >= 0 {
			test = test[at+len(separator):]
		}
	}
	return test
}
