// Package diagnostics turns the clean lines of a build's output into errors
// and warnings. It does no I/O, and needs no hint of which tool is printing.
//
// Each line is offered to the open block, if a multi-line format is being read,
// and otherwise to the few entries of the formats table that begin as it does.
package diagnostics

// Severity says whether a diagnostic fails a build.
type Severity string

// The two severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one problem that a tool reported.
type Diagnostic struct {
	// File is relative to the working directory when it lies inside it.
	File string `json:"file,omitempty"`
	// Line and Column are as the tool printed them, or zero.
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	Severity Severity `json:"severity"`
	// Message ends in "…" when it was cut.
	Message string `json:"message"`
	Code    string `json:"code,omitempty"`
	Test    string `json:"test,omitempty"`
	// OutputLine counts the lines given to the Finder, from 0.
	OutputLine int `json:"outputLine"`
	// Stream is for callers that read more than one.
	Stream string `json:"stream,omitempty"`
}

// Report is what a Finder has found so far.
type Report struct {
	// Diagnostics holds at most 200: errors first, each kind in output order.
	Diagnostics []Diagnostic
	// Errors and Warnings also count those past that limit.
	Errors, Warnings int
	// Failed says that the output holds sure evidence of failure, which may be
	// a summary line alone.
	Failed bool
}

// A grade says when a finding is reported.
type grade int

const (
	// sure is an error whatever the exit code says.
	sure grade = iota
	// likely has the shape of an error, which a passing run may print too.
	likely
	// lastResort is reported only when nothing better explains the failure.
	lastResort
	// mention names a failed test, and gives way to any detail on its subject.
	mention
	warning
	gradeCount
)

// A finding is a diagnostic before paths, limits and repeats are dealt with.
type finding struct {
	place
	grade               grade
	message, code, test string
	// subject ties a mention to the findings that explain it.
	subject    string
	outputLine int
}
