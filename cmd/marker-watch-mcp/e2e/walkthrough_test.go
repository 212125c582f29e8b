package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// A pageStep is a block of commands, and the block of output that the page shows after it, if any.
var pageStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")

var (
	pendingRow = regexp.MustCompile(`(?m)^(  \w+ +)pending  (.*) \((queued|still running)\)$`)
	// A run that goes on after a failure has no number yet.
	buildNumber = regexp.MustCompile(`build \d+, |; still running`)
)

// withoutTiming removes what the page says may differ: which checks have ended when a failure is answered.
func withoutTiming(output string) string {
	if strings.Contains(output, "\nfailed (") {
		output = pendingRow.ReplaceAllString(output, "${1}passed   $2")
	}
	return buildNumber.ReplaceAllString(output, "")
}

func TestTheWalkThroughPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	const endOfStep = "@@end of step@@\n"
	p, text := newProject(t), page("docs/walkthrough.md")
	t.Cleanup(func() { p.in("greet").run("stop") })
	steps := pageStep.FindAllStringSubmatch(text, -1)
	script, fences := "exec 2>&1\n", 0
	for _, step := range steps {
		script += step[1] + "printf '" + endOfStep + "'\n"
		fences += strings.Count(step[0], "```")
	}
	equal(t, "every block of the page is in a step", fences, strings.Count(text, "```"))
	// One shell runs all the steps, as the reader's does.
	printed := p.finish(p.command("sh", "-c", script)).stdout
	outputs := strings.Split(strings.ReplaceAll(printed, p.dir, "/home/you"), endOfStep)
	if len(steps) == 0 || len(outputs) != len(steps)+1 {
		t.Fatalf("%d steps printed:\n%s", len(steps), printed)
	}
	for i, step := range steps {
		if withoutTiming(outputs[i]) != withoutTiming(step[2]) {
			t.Errorf("%sprints\n%sbut the page shows\n%s", step[1], outputs[i], step[2])
		}
	}
}
