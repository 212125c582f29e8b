package mcpapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/discover"
	"marker-watch-mcp/watcher/runners"
)

// The parts of a reply add up to less than the 8,000 bytes past which clients cut it.
const (
	// findingsBytes is shared with the rows, the lists of tests and the steps that were not checked.
	// Where there is no tail, the findings get its room too.
	findingsBytes             = 5200
	idsBytes                  = 700
	rowsBytes                 = 2500
	notCheckedBytes           = 1700
	whyChars                  = 300
	newWarningsBytes          = 800
	changedFilesBytes         = 1000
	hintChars                 = 400
	commandChars, reasonChars = 100, 200
)

// NoTestMatches begins the hint that names values of tests.
const NoTestMatches = "No test matches"

// A CheckReply is the reply of check_build.
type CheckReply struct {
	Verdict       checks.Verdict    `json:"verdict"`
	Version       int               `json:"version,omitempty"`
	Freshness     checks.Freshness  `json:"freshness,omitempty"`
	Partial       bool              `json:"partial,omitempty"`
	ErrorCount    *int              `json:"errorCount,omitempty"`
	WarningCount  *int              `json:"warningCount,omitempty"`
	FixedCount    int               `json:"fixedCount,omitempty"`
	Diagnostics   []watcher.Finding `json:"diagnostics,omitempty"`
	OmittedCount  int               `json:"omittedCount,omitempty"`
	HasLateOutput bool              `json:"hasLateOutput,omitempty"`
	ActiveVersion int               `json:"activeVersion,omitempty"`
	ElapsedMs     int64             `json:"elapsedMs,omitempty"`
	ChangedFiles  []string          `json:"changedFiles,omitempty"`
	LastOutcome   markers.Outcome   `json:"lastOutcome,omitempty"`
	Tail          string            `json:"tail,omitempty"`
	Checks        []CheckRow        `json:"checks,omitempty"`
	OmittedChecks int               `json:"omittedChecks,omitempty"`
	Hint          string            `json:"hint,omitempty"`
	// NotChecked names the steps that were left out, as far as they fit.
	NotChecked        []discover.NotChecked `json:"notChecked,omitempty"`
	OmittedNotChecked int                   `json:"omittedNotChecked,omitempty"`
	// LostTests and Flaky are listed as far as they fit.
	LostTests        []checks.LostTest `json:"lostTests,omitempty"`
	OmittedLostTests int               `json:"omittedLostTests,omitempty"`
	Flaky            []string          `json:"flaky,omitempty"`
	// IntroducedCount is nil without a baseline.
	IntroducedCount *int `json:"introducedCount,omitempty"`
	// HasNoChecks says that the project has none.
	HasNoChecks bool `json:"hasNoChecks,omitempty"`
	// Dir is the tree that the answer is for, where the repository has several.
	Dir string `json:"dir,omitempty"`
	// Hook is set in the reply to a hook.
	Hook checks.Advice `json:"hook,omitzero"`
}

// A CheckRow is one check in a CheckReply.
type CheckRow struct {
	Name       string         `json:"name"`
	Command    string         `json:"command,omitempty"`
	Verdict    checks.Verdict `json:"verdict"`
	Version    int            `json:"version,omitempty"`
	Remembered bool           `json:"remembered,omitempty"`
	Partial    bool           `json:"partial,omitempty"`
	Queued     bool           `json:"queued,omitempty"`
	Reason     string         `json:"reason,omitempty"`
	// RanAgain says why an earlier pass of the same sources did not answer.
	RanAgain string `json:"ranAgain,omitempty"`
	// Unfinished says that the run goes on.
	Unfinished bool            `json:"unfinished,omitempty"`
	Tests      *runners.Counts `json:"tests,omitempty"`
	Running    []string        `json:"running,omitempty"`
	Fix        string          `json:"fix,omitempty"`
}

func (s *Server) replyTo(answer checks.Answer, called time.Time) (r CheckReply, err error) {
	worst := answer.Worst
	r.Verdict = answer.Verdict
	r.HasNoChecks = answer.HasNoChecks && len(answer.Problems) == 0
	if !s.config.HasOnlyAWatcher {
		r.Checks = fitRows(answer.Results)
		r.OmittedChecks = len(answer.Results) - len(r.Checks)
	}
	r.NotChecked = fitNotChecked(answer.NotChecked)
	r.OmittedNotChecked = len(answer.NotChecked) - len(r.NotChecked)
	r.describeTests(answer)
	r.addHint(strings.Join(answer.Problems, " "))
	r.addHint(worst.Hint)
	if worst.Build != nil {
		r.Version = worst.Build.Version
	}
	switch {
	case len(answer.Results) == 0 && !r.HasNoChecks:
	case len(answer.Results) == 0:
		r.addHint("No check was run. Put one in " + discover.FileName + ":\n" + discover.Sample)
	case answer.Verdict == checks.Pending:
		r.describePending(answer, s.project.History().Summary(), called)
	case answer.Verdict == checks.Stale:
		r.ChangedFiles = fitList(worst.Changed, changedFilesBytes)
		r.LastOutcome = worst.Outcome
		r.OmittedCount = len(worst.Changed) - len(r.ChangedFiles)
	case worst.Build == nil && !worst.Unfinished && answer.Verdict != checks.Passed:
		r.Tail = fitTail(worst.Recent, tailBytes)
		r.addHint(worst.Reason)
	default:
		err = r.addTail(answer)
		r.describeFindings(answer, s.config.HasOnlyAWatcher)
		r.explain(worst)
		if answer.MayBeOld {
			r.addHint("With no baseline, some errors may be older than your edits.")
		}
	}
	r.Hint = results.FirstChars(r.Hint, hintChars)
	return r, err
}

func (r *CheckReply) describeTests(answer checks.Answer) {
	r.LostTests = fitList(answer.LostTests, idsBytes)
	r.OmittedLostTests = len(answer.LostTests) - len(r.LostTests)
	var flaky []string
	for _, result := range answer.Results {
		flaky = append(flaky, result.Flaky...)
	}
	r.Flaky = fitList(flaky, idsBytes)
	if len(answer.Unmatched) > 0 {
		values := strings.Join(answer.Unmatched, ", ")
		r.addHint(fmt.Sprintf("%s %.200s. Give a file, a folder or FILE::NAME.", NoTestMatches, values))
	}
	if len(flaky) > len(r.Flaky) {
		r.addHint(fmt.Sprintf("%d tests are flaky.", len(flaky)))
	}
}

func (r *CheckReply) addHint(hint string) { r.Hint = strings.TrimSpace(r.Hint + " " + hint) }

// fitRows drops the commands if the rows are too many, and then the rows that say least.
func fitRows(all []checks.Result) []CheckRow {
	var rows []CheckRow
	for _, result := range all {
		row := CheckRow{
			Name: result.Name, Command: results.FirstChars(result.Command, commandChars), Verdict: result.Verdict,
			Remembered: result.Remembered, Partial: result.Partial, Queued: result.Queued,
			Reason: results.FirstChars(result.Reason, reasonChars), RanAgain: results.FirstChars(result.RanAgain, reasonChars),
		}
		row.Unfinished = result.Unfinished
		row.Tests = result.Tests
		row.Running = fitList(result.Running, idsBytes)
		// A command that was cut would do something else.
		if len(result.Fix) <= idsBytes {
			row.Fix = result.Fix
		}
		if result.Build != nil {
			row.Version = result.Build.Version
		}
		rows = append(rows, row)
	}
	if len(fitList(rows, rowsBytes)) == len(rows) {
		return rows
	}
	for i := range rows {
		rows[i].Command = ""
	}
	slices.SortStableFunc(rows, func(a, b CheckRow) int {
		return checks.Compare(a.Verdict, b.Verdict)
	})
	return fitList(rows, rowsBytes)
}

func fitNotChecked(all []discover.NotChecked) []discover.NotChecked {
	var cut []discover.NotChecked
	for _, step := range all {
		step.What = results.FirstChars(step.What, commandChars)
		step.Why = results.FirstChars(step.Why, whyChars)
		cut = append(cut, step)
	}
	return fitList(cut, notCheckedBytes)
}

func (r *CheckReply) describePending(answer checks.Answer, history watcher.Summary, called time.Time) {
	shown := answer.Worst
	if at := slices.IndexFunc(answer.Results, func(result checks.Result) bool { return !result.Since.IsZero() }); at >= 0 {
		shown = answer.Results[at]
	}
	// Builds are numbered as they end, so the next number is sure only while one alone is running.
	if len(history.Open) == 1 && !shown.Since.IsZero() {
		r.ActiveVersion = history.LatestVersion + 1
	}
	r.ElapsedMs = max(1, time.Since(cmp.Or(shown.Since, called)).Milliseconds())
	r.Tail = fitTail(shown.Recent, tailBytes)
}

func (r *CheckReply) describeFindings(answer checks.Answer, isPlain bool) {
	r.Freshness = answer.Worst.Freshness
	r.Partial = answer.Partial
	r.FixedCount = answer.Fixed
	if answer.HasBaseline {
		r.IntroducedCount = &answer.Introduced
	}
	r.HasLateOutput = answer.Worst.Build != nil && answer.Worst.Build.Late() != ""
	findings := slices.Clone(answer.Findings)
	room := findingsBytes - len(tool.Encode(r.Checks)) - len(tool.Encode(r.NotChecked))
	room -= len(tool.Encode(r.LostTests)) + len(tool.Encode(r.Flaky))
	if hasDetail(answer.Worst) && r.Tail == "" {
		room += tailBytes
	}
	if answer.Verdict == checks.Passed {
		// Warnings that the asker has been told of are only counted, so that a pass stays small.
		findings = slices.DeleteFunc(findings, func(f watcher.Finding) bool { return !f.New && !answer.FirstLook })
		room = newWarningsBytes
		for _, result := range answer.Results {
			if result.Freshness == checks.Assumed {
				r.Freshness = checks.Assumed
				r.Hint = cmp.Or(r.Hint, result.Hint)
			}
		}
	}
	for i := range findings {
		if isPlain {
			findings[i].Check = ""
		}
	}
	findings = inOrderOfUrgency(findings)
	r.Diagnostics = fitFindings(groupFailures(findings), room)
	r.ErrorCount = &answer.Errors
	r.WarningCount = &answer.Warnings
	r.OmittedCount = answer.Errors + answer.Warnings - countOf(r.Diagnostics)
}

// explain says where to read on.
func (r *CheckReply) explain(worst checks.Result) {
	r.addHint(worst.Reason)
	switch {
	case r.Verdict == checks.Passed && r.OmittedCount > 0 && r.Hint == "":
		r.Hint = "get_build lists the warnings."
	case worst.Unfinished:
		r.addHint("The run goes on. Edit, or call again for the rest.")
	case hasDetail(worst) && r.OmittedCount == 0 && !slices.ContainsFunc(r.Diagnostics, isCut):
	case r.Verdict == checks.Passed, r.Verdict == checks.Unknown && r.Hint != "":
	case r.Verdict == checks.Unknown && r.HasLateOutput && worst.Errors > 0:
		r.addHint("Errors came after the build's end line: get_build has them as lateOutput.")
	case r.Verdict == checks.Unknown && worst.Errors == 0:
		r.addHint("The build shows no sure success: " +
			"add --run, run it through `marker-watch-mcp mark`, or set --success-pattern.")
	default:
		r.addHint(fmt.Sprintf("More: get_output with version %d and start_line = outputLine.", r.Version))
	}
}

func hasDetail(result checks.Result) bool {
	return slices.ContainsFunc(result.Findings, func(f watcher.Finding) bool { return f.Detail != "" })
}

// isCut reports whether a finding lacks some of its detail, or has none.
func isCut(finding watcher.Finding) bool {
	return finding.Detail == "" || runners.IsShortened(finding.Detail)
}
