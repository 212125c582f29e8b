package checks

import (
	"slices"

	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/runners"
)

// A baseline is a check's whole result for the files as they were when a conversation began.
type baseline struct {
	findings []watcher.Finding
	// unlisted counts its errors past the limit of a list.
	unlisted int
	// unexplained stands for the text of a failure that no diagnostic explains, or is 0.
	unexplained uint64
	tests       runners.Report
}

func isError(f watcher.Finding) bool { return f.Severity == diagnostics.Error }

func (r Result) canBeBaseline() bool {
	isWhole := !r.Partial && !r.Unfinished && !r.isSomeTests
	return r.hasFindings() && isWhole && (r.Verdict == Passed || r.Verdict == Failed)
}

func baselineOf(r Result) *baseline {
	return &baseline{
		findings: withoutDetails(r.Findings), unlisted: r.unlistedErrors(), unexplained: r.unexplained, tests: r.report,
	}
}

// withoutDetails returns a copy that is cheap to keep.
func withoutDetails(findings []watcher.Finding) []watcher.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Detail = ""
	}
	return findings
}

func (r Result) unlistedErrors() int {
	unlisted := r.Errors
	for _, finding := range r.Findings {
		if isError(finding) {
			unlisted--
		}
	}
	return unlisted
}

// excuse marks the findings that a baseline holds, and counts the other errors. A nil one excuses nothing.
func (b *baseline) excuse(r *Result) {
	r.hasBaseline = b != nil
	if b == nil {
		b = &baseline{}
	}
	r.introduced = max(0, r.unlistedErrors()-b.unlisted)
	for i, introduced := range watcher.Unmatched(r.Findings, b.findings) {
		r.Findings[i].Preexisting = !introduced
		if introduced && isError(r.Findings[i]) {
			r.introduced++
		}
	}
	if r.unexplained != 0 && r.unexplained != b.unexplained {
		r.introduced++
	}
}
