package watcher

import (
	"log/slog"
	"slices"
	"strings"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher/internal/oneshot"
	"marker-watch-mcp/watcher/runners"
)

// A build lists every failure that its runners report, with detailBytes of detail among them.
const (
	detailBytes = 1 << 20
	// oneDetailBytes is more than any reply has room for. The middle of a longer detail is left out.
	oneDetailBytes = 8000
)

// steer leaves the command plain if no session can be made for it.
func (r *Run) steer(request runners.Request, processes *Processes, spec *oneshot.Spec) {
	request.Root = r.origin.root
	request.Dir = r.origin.realDir()
	request.Argv = spec.Argv
	request.Env = spec.Env
	request.Scratch = processes.Scratch
	session, err := runners.Prepare(request)
	if err != nil {
		slog.Warn("the plain command runs", "check", r.Check, "cause", err)
		return
	}
	r.session = session
	spec.Argv = session.Argv
	spec.Env = session.Env
}

// Tests returns what the run's test runners have told so far.
func (r *Run) Tests() runners.Report {
	if r.session == nil {
		return runners.Report{}
	}
	return r.session.Report()
}

// TestNews fires when Tests has more to tell. It is nil for a run that is not steered.
func (r *Run) TestNews() <-chan struct{} {
	if r.session == nil {
		return nil
	}
	return r.session.News()
}

// A Cause is what failures share that are listed as one.
type Cause struct {
	file    string
	line    int
	message string
}

// CauseOf returns a diagnostic's place and message.
func CauseOf(d diagnostics.Diagnostic) Cause { return Cause{d.File, d.Line, d.Message} }

// FailuresOf returns the failures of a report as diagnostics.
func FailuresOf(report runners.Report) diagnostics.Report {
	found := diagnostics.Report{Errors: len(report.Failures), Failed: len(report.Failures) > 0}
	if len(report.Failures) >= maxCompared {
		found.Errors = max(found.Errors, report.Counts.Failed)
	}
	room := detailBytes
	for _, failure := range report.Failures {
		d := diagnostics.Diagnostic{
			File: failure.File, Line: failure.Line, Severity: diagnostics.Error, Message: failure.Message,
			Test: failure.Test, TestID: failure.ID,
			Vague: failure.Message == runners.NoMessage && failure.Detail == "",
		}
		if room > 0 {
			d.Detail = runners.Shorten(failure.Detail, oneDetailBytes)
			room -= len(d.Detail)
		}
		found.Diagnostics = append(found.Diagnostics, d)
	}
	return found
}

// addReported puts the failures that runners reported in place of those that were read from the same tests' text.
func (a *Analysis) addReported(reported diagnostics.Report) {
	if reported.Errors == 0 {
		return
	}
	if a.Outcome == markers.Success {
		a.Overruled = max(a.Overruled, reported.Errors)
		return
	}
	failures := slices.Clone(reported.Diagnostics)
	files := map[string]bool{"": true}
	for i, failure := range failures {
		testFile, _, _ := strings.Cut(failure.TestID, "::")
		files[failure.File] = true
		files[testFile] = true
		failures[i].OutputLine = outputLineOf(failure, a.Diagnostics)
	}
	a.Errors = reported.Errors
	for _, d := range a.Diagnostics {
		switch {
		case d.Severity != diagnostics.Error:
			failures = append(failures, d)
		case d.Test == "" && !files[d.File]:
			failures = append(failures, d)
			a.Errors++
		}
	}
	a.Diagnostics = failures
	a.Unexplained = 0
}

// outputLineOf returns where the text tells of a failure, or nil.
func outputLineOf(failure diagnostics.Diagnostic, read []diagnostics.Diagnostic) (line *int) {
	for _, d := range slices.Backward(read) {
		hasName := failure.Test != "" && strings.HasSuffix(d.Test, failure.Test)
		hasPlace := d.File == failure.File && d.Line == failure.Line
		if hasName && hasPlace {
			return d.OutputLine
		}
		if hasName || hasPlace {
			line = d.OutputLine
		}
	}
	return line
}
