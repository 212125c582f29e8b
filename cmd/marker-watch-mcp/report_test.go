package main

import (
	"strings"
	"testing"

	"marker-watch-mcp/mcpapi"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
	"marker-watch-mcp/watcher/discover"
)

func TestAPersonReadsEachCauseOnce(t *testing.T) {
	const cause = "ruff is missing"
	found := []watcher.Finding{{Diagnostic: diagnostics.Diagnostic{Severity: diagnostics.Error, Message: cause}}}
	for name, fill := range map[string]func(*mcpapi.CheckReply){
		"in a diagnostic and the tail": func(r *mcpapi.CheckReply) {
			r.Diagnostics = found
			r.Tail = cause
		},
		"in the tail alone": func(r *mcpapi.CheckReply) { r.Tail = cause },
		"in a row, a step and the hint": func(r *mcpapi.CheckReply) {
			r.Checks = []mcpapi.CheckRow{{Name: "lint", Verdict: checks.Skipped, Reason: cause}}
			r.NotChecked = []discover.NotChecked{{What: "ruff check", Why: cause}}
			r.Hint = cause
		},
	} {
		var answer checked
		answer.Verdict = checks.Unknown
		fill(&answer.CheckReply)
		if text := describeAll([]checked{answer}, "/", false); strings.Count(text, cause) != 1 {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}
