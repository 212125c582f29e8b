package watcher

import (
	"slices"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/diagnostics"
)

// An Analysis is what a build's text says.
type Analysis struct {
	Outcome markers.Outcome
	diagnostics.Report
	Partial bool
	// Overruled counts the errors in the text of a run that exited with 0. They are not listed.
	Overruled int
	// Unexplained stands for the text of a failure that no diagnostic explains, or is 0.
	Unexplained uint64
	folder      string
}

// A Finding is a diagnostic seen beside earlier ones.
type Finding struct {
	// Check names the check that reported it, where there are several.
	Check string `json:"check,omitempty"`
	diagnostics.Diagnostic
	New bool `json:"new,omitempty"`
	// Preexisting says that it was there when the asker's conversation began.
	Preexisting bool `json:"preexisting,omitempty"`
	// Count is set where it stands for several failures with one place and message.
	Count int `json:"count,omitempty"`
	// FromVersion is the earlier build that reported it, if this one did not look again.
	FromVersion int `json:"fromVersion,omitempty"`
	// Source stands for the text of its line, or is 0. Only WholeReview sets it.
	Source uint64 `json:"-"`

	reported time.Time // when that build began
}

// IsError is false for a warning.
func (f Finding) IsError() bool { return f.Severity == diagnostics.Error }

// A Review is a build's analysis, compared with what stood before it. Its Outcome is the
// one to show: it also weighs late errors, and errors that a partial run did not revisit.
type Review struct {
	*Analysis
	Findings []Finding
	Fixed    int
	// Carried are earlier findings that this partial run did not revisit.
	Carried []Finding
	// Standing are the Findings, and those of Carried that still count as errors.
	Standing []Finding
	// FailedAt is when the last build before it began that did not pass, unless a whole one has passed since.
	FailedAt time.Time

	// followsUnexplained says that a partial run follows a failure that it cannot be seen to have revisited.
	followsUnexplained bool
}

// LeavesFailure reports whether a partial build shows no sign of having checked something that failed before.
func (r *Review) LeavesFailure() bool {
	return r.followsUnexplained || slices.ContainsFunc(r.Carried, Finding.IsError)
}

// ShowsFixes is false for a build that failed without saying why, or whose list is cut.
func (a *Analysis) ShowsFixes() bool {
	return a.Outcome != markers.Failure || (a.Errors > 0 && a.Errors+a.Warnings == len(a.Diagnostics))
}

// Unmatched reports, for each of some findings, whether the others lack it. One that only moved is the same.
func Unmatched(some, others []Finding) []bool {
	return diagnostics.Unmatched(diagnosticsOf(some), diagnosticsOf(others))
}

func diagnosticsOf(findings []Finding) []diagnostics.Diagnostic {
	all := make([]diagnostics.Diagnostic, len(findings))
	for i, finding := range findings {
		all[i] = finding.Diagnostic
	}
	return all
}
