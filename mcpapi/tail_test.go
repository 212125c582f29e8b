package mcpapi

import (
	"strings"
	"testing"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/results"
	"marker-watch-mcp/results/diagnostics"
	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/checks"
)

// failedCheck returns a check that printed some text, with the errors that are read from it.
func failedCheck(t *testing.T, name, printed string) checks.Result {
	output := results.NewOutput(markers.NewScreen)
	t.Cleanup(output.Release)
	_, _ = output.Write([]byte(printed))
	output.Close()
	finder := diagnostics.NewFinder("/project")
	for line := range strings.Lines(printed) {
		finder.Line([]byte(line))
	}
	result := checks.Result{Name: name, Verdict: checks.Failed, Build: &watcher.Build{Output: output}}
	for _, found := range finder.Report(false).Diagnostics {
		result.Findings = append(result.Findings, watcher.Finding{Diagnostic: found})
	}
	return result
}

const typeError = "a.ts(1,2): error TS1: no\n"

func TestAFailureThatNoErrorExplainsHasATail(t *testing.T) {
	passes := strings.Repeat("ok  \tshop/other\t0.1s\n", 30)
	for _, c := range []struct{ name, printed, want string }{
		{"an error with its place", typeError, ""},
		{"a test with its message", "--- FAIL: TestA (0.00s)\n    a_test.go:3: no\n1 test failed\n", ""},
		{"no error", "it broke\n", "it broke"},
		{"a test that is only named", typeError + "the cart is empty\n--- FAIL: TestA (0.00s)\n", "the cart is empty"},
		{"the same, far above another failure", "the cart is empty\n--- FAIL: TestA (0.00s)\n" + passes + typeError, "the cart is empty"},
		{"a test that is only counted", typeError + "adds: wanted 4\n  1 test failed\n", "adds: wanted 4"},
	} {
		result := failedCheck(t, "test", c.printed)
		var reply CheckReply
		err := reply.addTail(checks.Answer{Worst: result, Results: []checks.Result{result}})
		if err != nil || !strings.Contains(reply.Tail, c.want) || (reply.Tail == "") != (c.want == "") {
			t.Errorf("%s: got %q and %v, want %q in it", c.name, reply.Tail, err, c.want)
		}
	}
}

func TestOneChecksErrorsDoNotExplainAnother(t *testing.T) {
	types := failedCheck(t, "types", typeError)
	var reply CheckReply
	err := reply.addTail(checks.Answer{Worst: types, Results: []checks.Result{types, failedCheck(t, "test", "it broke\n")}})
	if err != nil || reply.Tail != "it broke" || !strings.Contains(reply.Hint, "test") {
		t.Errorf("got %+v and %v", reply, err)
	}
}
