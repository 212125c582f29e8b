package watcher

import (
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/disk"
)

const (
	// maxCompared bounds the errors that are read for a comparison. A build itself keeps far fewer.
	maxCompared = 50_000
	// maxSourceBytes bounds a file in which the line of an error is looked up.
	maxSourceBytes = 4 << 20
)

var sourceSeed = maphash.MakeSeed()

// WholeReview is Review for a comparison with a baseline. Its Standing holds every error, each with its Source
// as the files are now.
func (b *Build) WholeReview() (*Review, error) {
	review, err := b.Review()
	if err != nil {
		return nil, err
	}
	if CountErrors(review.Standing) < review.Errors {
		if err := b.addUnlisted(review); err != nil {
			return nil, err
		}
	}
	addSources(review.Standing, b.origin.root)
	return review, nil
}

func (b *Build) addUnlisted(review *Review) error {
	whole, err := b.read(maxCompared)
	if err != nil {
		return err
	}
	for i, isUnlisted := range diagnostics.Unmatched(whole.Diagnostics, diagnosticsOf(review.Standing)) {
		finding := Finding{Diagnostic: whole.Diagnostics[i]}
		if isUnlisted && finding.IsError() {
			review.Standing = append(review.Standing, finding)
		}
	}
	listed := len(slices.DeleteFunc(whole.Diagnostics, func(d diagnostics.Diagnostic) bool {
		return d.Severity != diagnostics.Error
	}))
	review.Errors = CountErrors(review.Standing) + whole.Errors - listed
	return nil
}

// CountErrors returns how many of some findings are errors.
func CountErrors(findings []Finding) (count int) {
	for _, finding := range findings {
		if finding.IsError() {
			count++
		}
	}
	return count
}

// addSources reads each file once. Spaces do not count, so that a line stays the same when it is indented.
func addSources(findings []Finding, root string) {
	byFile := map[string][]*Finding{}
	for i, finding := range findings {
		if finding.File != "" && finding.Line > 0 && finding.Test == "" && finding.TestID == "" {
			byFile[finding.File] = append(byFile[finding.File], &findings[i])
		}
	}
	for path, inFile := range byFile {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		text, _ := disk.ReadText(path, maxSourceBytes) // then the file and the message have to tell
		lines := strings.Split(text, "\n")
		for _, finding := range inFile {
			if text != "" && finding.Line <= len(lines) {
				finding.Source = maphash.String(sourceSeed, strings.Join(strings.Fields(lines[finding.Line-1]), ""))
			}
		}
	}
}
