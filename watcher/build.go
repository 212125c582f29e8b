package watcher

import (
	"slices"
	"sync"
	"sync/atomic"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
)

// A Build is one finished build of a watcher, or one run of a check.
type Build struct {
	Version int
	markers.Span
	Output *results.Output
	// Check names the check that it belongs to, and Label the tool, where a command has several.
	Check, Label string
	// Run is set if the server ran it.
	Run *RunResult
	// First says that the watcher's start caused it, and AnswersKeys that our typing did.
	First       bool
	AnswersKeys bool

	origin   origin
	store    *results.Store[*Build]
	previous int // the version before it from the same source

	superseded atomic.Bool
	late       lateOutput

	mu       sync.Mutex
	analysis *Analysis
	analysed int64   // the output's length then
	compared *Review // of that analysis, late output aside
}

// A RunResult is how a run ended.
type RunResult struct {
	// ExitCode is 128 plus the signal that killed it, or -1 if it was stopped or never started.
	ExitCode int
	// Trouble is what went wrong that the output does not show.
	Trouble string

	// reported are the failures that its test runners told.
	reported diagnostics.Report
}

// Root is the folder of the project that it belongs to.
func (b *Build) Root() string { return b.origin.root }

// Superseded reports whether a later build has begun.
func (b *Build) Superseded() bool { return b.superseded.Load() }

// Late returns the last of the text that came between this build and the next.
func (b *Build) Late() string { return b.late.text() }

// Analyse reads the build's text when first asked, so that reading the child never
// waits for it, and again if more has been attached.
func (b *Build) Analyse() (*Analysis, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.analyse()
}

func (b *Build) analyse() (*Analysis, error) {
	length := b.Output.Chars()
	if b.analysis != nil && b.analysed == length {
		return b.analysis, nil
	}
	analysis, err := b.read(diagnostics.Listed)
	if err != nil {
		return nil, err
	}
	b.analysis = analysis
	b.analysed = length
	b.compared = nil
	return analysis, nil
}

// read lists at most so many of the text's diagnostics.
func (b *Build) read(limit int) (*Analysis, error) {
	text, err := b.Output.Text()
	if err != nil {
		return nil, err
	}
	finder := b.origin.newFinder()
	finder.ListUpTo(limit)
	var analysis *Analysis
	if b.Run != nil {
		analysis, err = b.analyseRun(text, finder)
	} else {
		analysis, err = b.analyseWatched(text, finder)
	}
	if err == nil && analysis.Outcome == markers.Failure && analysis.Errors == 0 {
		analysis.Unexplained, err = text.Fingerprint()
	}
	if err != nil {
		return nil, err
	}
	b.origin.fromRoot(&analysis.Report)
	if b.Run != nil {
		analysis.addReported(b.Run.reported)
	}
	return analysis, nil
}

func (b *Build) analyseWatched(text *results.Text, finder *diagnostics.Finder) (*Analysis, error) {
	judge := b.NewJudge()
	err := text.EachLine(func(line []byte) {
		judge.Line(line)
		finder.Line(line)
	})
	var report diagnostics.Report
	if claim := judge.Claim(); claim == markers.Unknown {
		report = finder.ReportUndecided()
	} else {
		report = finder.Report(claim == markers.Success)
	}
	return &Analysis{
		Outcome: judge.Outcome(report.Failed || report.Errors > 0, text.Whole()),
		Report:  report, Partial: judge.Partial(), folder: judge.Folder(),
	}, err
}

// analyseRun goes by the exit code alone, as a shell would.
func (b *Build) analyseRun(text *results.Text, finder *diagnostics.Finder) (*Analysis, error) {
	err := text.EachLine(finder.Line)
	passed := b.Run.ExitCode == 0
	analysis := &Analysis{Outcome: markers.Failure, Report: finder.Report(passed)}
	if passed {
		analysis.Outcome = markers.Success
		analysis.Overruled = analysis.Errors
		analysis.Errors = 0
		analysis.Failed = false
		analysis.Diagnostics = slices.DeleteFunc(analysis.Diagnostics, func(d diagnostics.Diagnostic) bool {
			return d.Severity == diagnostics.Error
		})
	}
	return analysis, err
}
