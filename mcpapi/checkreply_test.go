package mcpapi

import (
	"fmt"
	"strings"
	"testing"

	"marker-watch-mcp/mcpapi/internal/tool"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
)

func TestAReplyOfManyChecksFitsAndKeepsTheFailure(t *testing.T) {
	answer := checks.Answer{Verdict: checks.Failed, Worst: checks.Result{Build: &watcher.Build{}}, Errors: 500}
	for i := range 100 {
		answer.Results = append(answer.Results, checks.Result{Name: fmt.Sprint("packages/number", i), Command: strings.Repeat("é", 300), Verdict: checks.Passed})
	}
	answer.Results[99].Verdict = checks.Failed
	for i := range 500 {
		answer.Findings = append(answer.Findings, watcher.Finding{
			Diagnostic: diagnostics.Diagnostic{Severity: diagnostics.Error, Message: strings.Repeat(`"`, 100)}, New: i == 499,
		})
	}
	reply := CheckReply{Checks: fitRows(answer.Results), Tail: strings.Repeat("x", tailBytes), Hint: strings.Repeat("é", hintChars)}
	reply.describeFindings(answer, false)
	if size := len(tool.Encode(reply)); size > 8000 || reply.Checks[0].Verdict != checks.Failed || !reply.Diagnostics[0].New ||
		reply.OmittedCount != 500-len(reply.Diagnostics) {
		t.Errorf("%d bytes: %.300s", size, tool.Encode(reply))
	}
}
