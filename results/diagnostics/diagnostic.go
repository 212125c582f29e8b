// Package diagnostics turns the clean lines of a build's output into errors
// and warnings. It does no I/O, and needs no hint of which tool is printing.
//
// Each line is offered to the open block, if a multi-line format is being read,
// and otherwise to the few entries of the tables of formats that begin or end as
// it does. A tool whose lines depend on earlier ones has a reader, which keeps
// that tool's state and no other's. A report then resolves the printed paths,
// against a Tree if it has one.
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
	// Ambiguous says that File is as the tool printed it, since several files fit.
	Ambiguous bool `json:"ambiguous,omitempty"`
	// Printed is the tool's own spelling of File, where the tool's path was relative to another folder.
	Printed string `json:"-"`
	// Line and Column are as the tool printed them, or zero.
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	Severity Severity `json:"severity"`
	// Message ends in "…" when it was cut.
	Message string `json:"message"`
	Code    string `json:"code,omitempty"`
	Test    string `json:"test,omitempty"`
	// TestID and Detail come from a test runner's report. Detail is its whole account, and what the test printed.
	TestID string `json:"testId,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Vague says that Message is a guess or a stand-in, so that only the output can explain the failure.
	Vague bool `json:"-"`
	// OutputLine counts the lines given to the Finder, from 0. It is nil if no line is known to tell of the problem.
	OutputLine *int `json:"outputLine,omitempty"`
	// Stream names the stream, such as "stderr". Only callers that read several streams set it.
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

// A grade says how strong the evidence for a finding is, and so when a report lists the finding.
type grade int

const (
	// sure is an error whatever the exit code says, such as "a.c:3:1: error: text".
	sure grade = iota
	// likely has the shape of an error, but a passing run may print it too, such as a Python traceback.
	likely
	// lastResort is listed only when nothing better explains the failure, such as a bare "error: text".
	lastResort
	// testNameOnly is a failed test with no detail. Any other finding with the same subject replaces it.
	testNameOnly
	// goTestLog is a line of a failed Go test. It counts as sure, unless the source shows that t.Log printed it.
	goTestLog
	// placeAndText is "file:line: text", which loggers print too. It counts as likely if the file
	// exists, and otherwise as lastResort.
	placeAndText
	// placeInText is a place anywhere in a line. It is listed if the file exists and no other error has a file.
	placeInText
	warning
	gradeCount
)

// testFailed stands in for the message of a test that gave none.
const testFailed = "test failed"

// A finding is a diagnostic before paths, limits and repeats are dealt with.
type finding struct {
	place
	grade               grade
	message, code, test string
	// subject is the test or test file that the finding is about. It ties a testNameOnly finding to the findings
	// that explain the failure.
	subject    string
	outputLine int

	scope *scope
	// absolute says that the file was printed as an absolute path, which needs no scope.
	absolute bool
	// outerFrames are the next frames of a stack, tried if the place turns out to be no file of the project.
	outerFrames []place
	// fence is the line at which a Rust doctest begins. generatedLine is the line of the panic in the code that
	// rustdoc generated, or 0.
	fence, generatedLine int
}
