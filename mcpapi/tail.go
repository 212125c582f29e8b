package mcpapi

import (
	"fmt"
	"slices"
	"strings"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
)

const (
	tailLines, tailBytes = 15, 1500
	// An excerpt from further up takes this much of a tail. It is looked for in the last searchedChars.
	excerptLines, excerptChars = 11, 900
	searchedChars              = 1 << 20
)

// addTail shows the output of the first check whose diagnostics do not explain its verdict.
func (r *CheckReply) addTail(answer checks.Answer) error {
	for _, result := range slices.Concat([]checks.Result{answer.Worst}, answer.Results) {
		if result.Verdict != answer.Worst.Verdict || result.Verdict == checks.Passed {
			continue
		}
		isOld := answer.Introduced > 0 && result.HasOnlyOldErrors()
		if result.Unfinished || result.Build == nil || isOld {
			continue
		}
		if !result.HasOnlyOldErrors() { // an old error explains no new failure
			result.Findings = slices.DeleteFunc(slices.Clone(result.Findings), isPreexisting)
		}
		text, err := result.Build.Output.Text()
		if err != nil {
			return err
		}
		if isExplained(result, text) {
			continue
		}
		if result.Name != answer.Worst.Name {
			r.addHint(fmt.Sprintf("The tail is that of %.100s.", result.Name))
		}
		r.Tail, err = tailOf(result, text)
		return err
	}
	return nil
}

func isPreexisting(f watcher.Finding) bool { return f.Preexisting }
func isVagueError(f watcher.Finding) bool  { return f.IsError() && f.Vague }

// isExplained reports whether a result's errors say why it failed: each has a real message, one has a place, and
// one names a test if the output counts tests that failed.
func isExplained(result checks.Result, text *results.Text) bool {
	if slices.ContainsFunc(result.Findings, isVagueError) {
		return false
	}
	if hasDetail(result) {
		return true
	}
	hasPlace := slices.ContainsFunc(result.Findings, func(f watcher.Finding) bool { return f.IsError() && f.File != "" })
	if !hasPlace || result.Verdict != checks.Failed {
		return false
	}
	if slices.ContainsFunc(result.Findings, func(f watcher.Finding) bool { return f.Test != "" }) {
		return true
	}
	searched, _, err := text.Tail(0, searchedChars)
	return err == nil && !diagnostics.CountsFailedTests(searched)
}

// tailOf returns the end of a result's text, after the lines that tell of the failure if the end does not.
func tailOf(result checks.Result, text *results.Text) (string, error) {
	excerpt, err := excerptOf(result, text)
	if err != nil {
		return "", err
	}
	lines := tailLines
	room := tailBytes
	if excerpt != "" {
		const gap = "\n[...]\n"
		excerpt = fitTail(results.FirstChars(excerpt, excerptChars), excerptChars+excerptChars/3) + gap
		lines -= excerptLines
		room -= len(tool.Encode(excerpt))
	}
	tail, _, err := text.Tail(lines, room)
	return excerpt + fitTail(strings.TrimSpace(tail), room), err
}

// excerptOf returns the lines around the first vague error, or else the first that tell of a failure.
// It returns "" if the last lines hold them.
func excerptOf(result checks.Result, text *results.Text) (string, error) {
	if result.Verdict != checks.Failed {
		return "", nil
	}
	for _, f := range result.Findings {
		isInText := f.OutputLine != nil && f.FromVersion == 0
		if isVagueError(f) && isInText && *f.OutputLine < text.Lines()-tailLines {
			first := max(0, *f.OutputLine-excerptLines/2)
			around, _, err := text.Page(results.Position{Line: first}, first+excerptLines, excerptChars)
			return strings.TrimSpace(around), err
		}
	}
	searched, _, err := text.Tail(0, searchedChars)
	return diagnostics.Excerpt(searched, excerptLines, tailLines), err
}
