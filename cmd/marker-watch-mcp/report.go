package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/mcpapi/share"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/runners"
)

// describeAll names files as they are seen from the directory here.
func describeAll(answers []checked, here string, colours palette) string {
	var text strings.Builder
	for _, answer := range answers {
		fromHere := func(path string) string {
			relative, err := filepath.Rel(here, filepath.Join(answer.Dir, path))
			if err == nil && path != "" && !filepath.IsAbs(path) {
				return relative
			}
			return path
		}
		for _, finding := range answer.Diagnostics {
			finding.File = fromHere(finding.File)
			if finding.Preexisting && *cmp.Or(answer.IntroducedCount, new(0)) > 0 {
				finding.Message += " (preexisting)"
			}
			if finding.Count > 1 {
				finding.Message += fmt.Sprintf(" (and %d more tests)", finding.Count-1)
			}
			fmt.Fprintln(&text, describeDiagnostic(finding.Diagnostic, colours))
			describeFailure(&text, finding.Diagnostic)
		}
		for _, path := range answer.ChangedFiles {
			fmt.Fprintln(&text, printable(fromHere(path))+": changed, and not built")
		}
		if answer.Tail != "" && !repeatsMessages(answer.Tail, answer.Diagnostics) {
			fmt.Fprintln(&text, printable(answer.Tail))
		}
		describeRows(&text, answer.Checks, colours)
		describeTests(&text, answer.CheckReply)
		describeNotChecked(&text, answer.CheckReply)
		if len(answers) > 1 || answer.label != share.DefaultName {
			text.WriteString(answer.label + ": ")
		}
		fmt.Fprintln(&text, colours.word(string(answer.Verdict))+printable(answer.summary()))
	}
	return text.String()
}

// repeatsMessages reports whether each line of a tail has been shown in a diagnostic.
func repeatsMessages(tail string, shown []watcher.Finding) bool {
	for line := range strings.Lines(tail) {
		holdsLine := func(f watcher.Finding) bool { return strings.Contains(f.Message, strings.TrimSpace(line)) }
		if !slices.ContainsFunc(shown, holdsLine) {
			return false
		}
	}
	return true
}

// hasReason reports whether a row already says why something is so.
func hasReason(rows []mcpapi.CheckRow, why string) bool {
	return why != "" && slices.ContainsFunc(rows, func(row mcpapi.CheckRow) bool { return row.Reason == why })
}

func (c checked) summary() string {
	if c.Fault != nil {
		return ": " + strings.TrimSpace(c.Message+"\n"+c.FinalOutput)
	}
	var parts []string
	add := func(count int, format string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf(format, count))
		}
	}
	if len(c.Checks) < 2 || c.Verdict != checks.Passed {
		add(c.Version, "build %d")
	}
	add(c.ActiveVersion, "build %d is running")
	errorCount := *cmp.Or(c.ErrorCount, new(0))
	warningCount := *cmp.Or(c.WarningCount, new(0))
	add(errorCount, "%d "+plural(errorCount, "error"))
	add(warningCount, "%d "+plural(warningCount, "warning"))
	add(c.FixedCount, "%d fixed")
	add(c.OmittedCount, "%d not shown")
	if c.Partial {
		parts = append(parts, "only some checks ran")
	}
	if c.Freshness == checks.Assumed {
		parts = append(parts, "freshness assumed")
	}
	summary := ""
	if len(parts) > 0 {
		summary = " (" + strings.Join(parts, ", ") + ")"
	}
	// A failure's hint only says which tool reads on.
	showsHint := c.Hint != "" && c.Verdict != checks.Failed && c.OmittedCount == 0 && !hasReason(c.Checks, c.Hint)
	showsHint = showsHint || strings.HasPrefix(c.Hint, mcpapi.NoTestMatches)
	if showsHint || c.Verdict == checks.Stale {
		summary += "\n" + c.Hint
	}
	return summary
}

func plural(count int, noun string) string {
	if count == 1 {
		return noun
	}
	return noun + "s"
}

func describeFailure(text io.Writer, failure diagnostics.Diagnostic) {
	if failure.TestID != "" {
		fmt.Fprintln(text, printable("    test: "+failure.TestID))
	}
	if !strings.Contains(failure.Detail, "\n") && strings.HasSuffix(failure.Detail, failure.Message) {
		return
	}
	for line := range strings.Lines(failure.Detail) {
		fmt.Fprintln(text, printable(strings.TrimRight("    "+line, " \r\n")))
	}
}

func describeTests(text io.Writer, reply mcpapi.CheckReply) {
	for _, row := range reply.Checks {
		for _, id := range row.Running {
			fmt.Fprintln(text, printable("  running: "+id))
		}
		if row.Fix != "" {
			fmt.Fprintln(text, printable("  fix: "+row.Fix))
		}
	}
	for _, id := range reply.Flaky {
		fmt.Fprintln(text, printable("  flaky: "+id))
	}
	for _, test := range reply.LostTests {
		fmt.Fprintln(text, printable(fmt.Sprintf("  lost: %s (was %s, now %s)", test.TestID, test.Was, test.Now)))
	}
	if reply.OmittedLostTests > 0 {
		fmt.Fprintf(text, "  lost: %d more\n", reply.OmittedLostTests)
	}
}

func describeCounts(counts runners.Counts) string {
	text := fmt.Sprintf("%d passed", counts.Passed)
	if counts.Failed > 0 {
		text += fmt.Sprintf(", %d failed", counts.Failed)
	}
	if counts.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", counts.Skipped)
	}
	return text
}

func describeNotChecked(text io.Writer, reply mcpapi.CheckReply) {
	for _, step := range reply.NotChecked {
		if hasReason(reply.Checks, step.Why) {
			step.Why = ""
		}
		fmt.Fprintln(text, printable(strings.TrimSuffix("  not checked: "+step.What+": "+step.Why, ": ")))
	}
	if reply.OmittedNotChecked > 0 {
		fmt.Fprintf(text, "  not checked: %d more, which `%s checks` lists\n", reply.OmittedNotChecked, program)
	}
}

func describeRows(text io.Writer, rows []mcpapi.CheckRow, colours palette) {
	width := 0
	for _, row := range rows {
		width = max(width, utf8.RuneCountInString(row.Name))
	}
	for _, row := range rows {
		note := row.Reason
		switch {
		case row.Remembered:
			note = "remembered"
		case row.RanAgain != "":
			note = strings.TrimSpace(note + " ran again: " + row.RanAgain)
		case row.Queued:
			note = "queued"
		case row.Unfinished, row.Verdict == checks.Pending && note == "":
			note = "still running"
		}
		if row.Tests != nil {
			note = strings.TrimSuffix(describeCounts(*row.Tests)+"; "+note, "; ")
		}
		if note != "" {
			note = " (" + note + ")"
		}
		padding := strings.Repeat(" ", len(checks.Unknown)-len(row.Verdict))
		command := strings.Join(strings.Fields(row.Command), " ")
		fmt.Fprintf(text, "  %-*s  %s%s  %s\n",
			width, printable(row.Name), colours.word(string(row.Verdict)), padding, printable(command+note))
	}
}
