package watcher

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/diagnostics"
)

// maxCarried bounds the diagnostics that partial runs pass on unrevisited.
const maxCarried = 200

// Review compares the build with the previous one, and weighs what came after its end.
func (b *Build) Review() (*Review, error) {
	compared, err := b.compare()
	if err != nil {
		return nil, err
	}
	review := new(*compared)
	review.Analysis = new(*compared.Analysis)
	review.Standing = slices.Clone(review.Findings)
	if b.Run == nil && review.Outcome == markers.Success {
		b.addLateErrors(review)
	}
	for _, carried := range review.Carried {
		// An error whose file cannot be found may be gone. It makes a pass doubtful, but no failure.
		if b.Preset.ForgetsFailures && carried.IsError() && carried.File != "" && b.hasFile(carried.File) {
			review.Standing = append(review.Standing, carried)
			review.Errors++
			review.Outcome = markers.Failure
		}
	}
	return review, nil
}

func (b *Build) addLateErrors(review *Review) {
	late := b.late.errors(b.origin, b.NewLateJudge())
	if late.Failed {
		review.Outcome = markers.Unknown
	}
	for _, diagnostic := range late.Diagnostics {
		if diagnostic.Severity == diagnostics.Error {
			diagnostic.OutputLine = new(0)
			review.Standing = append(review.Standing, Finding{Diagnostic: diagnostic, New: true})
			review.Errors++
		}
	}
}

func (b *Build) compare() (*Review, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	analysis, err := b.analyse()
	if err != nil || b.compared != nil {
		return b.compared, err
	}
	review := &Review{Analysis: analysis}
	before := b.faultsBefore()
	if !b.First {
		review.FailedAt = before.failedAt
	}
	for i, isNew := range diagnostics.Unmatched(analysis.Diagnostics, diagnosticsOf(before.findings)) {
		review.Findings = append(review.Findings, Finding{Diagnostic: analysis.Diagnostics[i], New: isNew && before.known})
	}
	var gone []Finding
	for i, isGone := range Unmatched(before.findings, review.Findings) {
		if isGone {
			gone = append(gone, before.findings[i])
		}
	}
	if analysis.Partial {
		if review.Carried, err = b.unrevisited(gone, analysis.folder); err != nil {
			return nil, err
		}
		review.followsUnexplained = before.unexplained
	}
	if analysis.ShowsFixes() {
		review.Fixed = len(gone) - len(review.Carried)
	}
	review.Carried = review.Carried[:min(len(review.Carried), maxCarried)]
	b.compared = review
	return review, nil
}

// knownFaults are what was known to be wrong when a build began.
type knownFaults struct {
	known    bool
	findings []Finding
	// unexplained is a failure with no place that a later build could be seen to revisit.
	unexplained bool
	failedAt    time.Time
}

func (b *Build) faultsBefore() knownFaults {
	previous, found := b.store.Get(b.previous)
	if !found && b.previous == 0 {
		return knownFaults{}
	} else if !found {
		return knownFaults{failedAt: b.ReadsFrom} // it is no longer kept, and may have failed
	}
	analysis, err := previous.Analyse()
	if err != nil {
		return knownFaults{failedAt: previous.ReadsFrom}
	}
	before := knownFaults{known: true}
	for _, diagnostic := range analysis.Diagnostics {
		finding := Finding{Diagnostic: diagnostic, FromVersion: previous.Version, reported: previous.Start}
		before.findings = append(before.findings, finding)
	}
	hasPlace := func(f Finding) bool { return f.IsError() && (f.File != "" || f.Test != "") }
	if analysis.Partial {
		if review, err := previous.compare(); err == nil {
			before.findings = append(before.findings, review.Carried...)
			before.unexplained = review.followsUnexplained
			before.failedAt = review.FailedAt
		}
	}
	if analysis.Outcome != markers.Success {
		before.failedAt = previous.ReadsFrom
	}
	if analysis.Outcome == markers.Failure && !slices.ContainsFunc(before.findings, hasPlace) {
		before.unexplained = true
	}
	return before
}

// unrevisited returns the findings that a partial run shows no sign of having checked.
func (b *Build) unrevisited(gone []Finding, folder string) ([]Finding, error) {
	left := slices.DeleteFunc(slices.Clone(gone), func(f Finding) bool {
		if folder != "" {
			return f.File != "" && b.hasFile(filepath.Join(b.origin.realDir(), folder, filepath.Base(f.File)))
		}
		if f.Test == "" && b.followsEditOf(f) {
			return true // a file that did not load has no test to be named, and is rerun when saved
		}
		return (f.File == "" && f.Test == "") || b.isInRemovedFile(f)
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
			return mentions(line, cmp.Or(f.Printed, b.asPrinted(f.File))) || mentions(line, f.ShortTest())
		})
	})
	return left, err
}

func (b *Build) stat(path string) (fs.FileInfo, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.origin.root, path)
	}
	return os.Stat(path)
}

func (b *Build) hasFile(path string) bool {
	_, err := b.stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// FailsOnNoFile reports whether a review is of a failure with no error, or with one in a file that is not there.
func (b *Build) FailsOnNoFile(review *Review) bool {
	isInNoFile := func(f Finding) bool { return f.IsError() && !f.Ambiguous && (f.File == "" || !b.hasFile(f.File)) }
	return review.Outcome == markers.Failure && (review.Errors == 0 || slices.ContainsFunc(review.Findings, isInNoFile))
}

// isInRemovedFile is false for a path that may have been printed from another folder.
func (b *Build) isInRemovedFile(f Finding) bool {
	return f.File != "" && !f.Ambiguous && !b.hasFile(f.File) && b.hasFile(filepath.Dir(f.File))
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
	onlySign := len(words) < 2 || (len(words) == 2 && string(words[0]) == "PASS")
	startsWord := len(before) == 0 || bytes.HasSuffix(before, []byte(" "))
	timeOrCountFollows := len(after) > 1 && after[0] == ' ' && bytes.ContainsAny(after[1:2], "( 0123456789")
	return onlySign && startsWord && (len(after) == 0 || timeOrCountFollows)
}

// asPrinted spells a finding's file as the tool does, from its own folder.
func (b *Build) asPrinted(file string) string {
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	printed, _ := filepath.Rel(b.origin.realDir(), filepath.Join(b.origin.root, file))
	return printed
}
