package shims

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/acarl005/stripansi"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

var (
	// nextestStatusLine is such as "  TRY 2 FAIL [   0.010s] (1/4) cart tax::tests::adds_tax".
	nextestStatusLine = lazy.Regexp(
		`^ {0,11}(TRY \d+ )?([A-Z][A-Z0-9 +/-]*?) \[[^\]]*\] (?:\([^)]*\) )?(\S+) +(\S.*)$`)
	nextestSummaryLine = lazy.Regexp(`^ {5}Summary \[`)
	// nextestLevels are the values of --status-level. Each prints what those before it print.
	nextestLevels = []string{"none", "fail", "retry", "slow", "leak", "pass", "skip", "all"}
)

// A nextestReader reads the text of nextest at the status level "skip", and passes on that of the project's level.
type nextestReader struct {
	workspace *cargoWorkspace
	send      func(wire.Event)
	stderr    io.Writer
	level     string
	targets   map[string]*cargoTarget
	isChosen  func(target *cargoTarget, file, name string) bool

	// failed holds the failures that are not yet sent, by id. current is the one whose output is being printed.
	failed     map[string]*nextestFailure
	current    *nextestFailure
	hasSummary bool
}

type nextestFailure struct {
	file, name, status string
	output             wire.Text
	// mayRetry says that a later try may pass.
	mayRetry bool
	// previous is the last line of the output, and endsBlank says that the last one kept was blank.
	previous  string
	endsBlank bool
}

// addOutput leaves out what the test binary says of its one test.
func (f *nextestFailure) addOutput(line string) {
	isOutcome := strings.HasSuffix(line, "FAILED") && libtestTestLine().MatchString(line)
	isCount := libtestBeginLine().MatchString(line) || libtestTotalLine().MatchString(line)
	isHarness := isOutcome || isCount || line == "failures:"
	isListed := f.previous == "failures:" && strings.HasPrefix(line, "    ")
	f.previous = line
	if isHarness || isListed || (line == "" && f.endsBlank) {
		return
	}
	f.endsBlank = line == ""
	f.output.Add(line + "\n")
}

func newNextestReader(
	plan wire.Plan, workspace *cargoWorkspace, send func(wire.Event), stderr io.Writer,
) *nextestReader {
	r := &nextestReader{workspace: workspace, send: send, stderr: stderr, level: "pass"}
	r.failed = map[string]*nextestFailure{}
	r.targets = map[string]*cargoTarget{}
	for _, target := range workspace.targets() {
		r.targets[target.binaryID()] = target
	}
	wanted := wire.NewSet(plan.Wanted)
	related := workspace.related(plan)
	r.isChosen = func(target *cargoTarget, file, name string) bool {
		return !plan.IsSubset() || related[target] || wanted.Selects(file, name)
	}
	return r
}

func (r *nextestReader) takeLine(raw []byte) {
	line := strings.TrimRight(string(raw), "\r\n")
	if strings.Contains(line, "\x1b") {
		line = stripansi.Strip(line)
	}
	match := nextestStatusLine().FindStringSubmatch(line)
	level := "none"
	switch {
	case match != nil && r.targets[match[3]] != nil:
		r.flush()
		r.current = nil
		level = r.takeStatus(match[2], match[1] != "", r.targets[match[3]], match[4])
	case nextestSummaryLine().MatchString(line) || strings.HasPrefix(line, "────"):
		r.flush()
		r.current = nil
		r.hasSummary = r.hasSummary || strings.Contains(line, "Summary")
	case r.current != nil:
		r.current.addOutput(strings.TrimPrefix(line, "    "))
	}
	if slices.Index(nextestLevels, level) <= slices.Index(nextestLevels, r.level) {
		_, _ = r.stderr.Write(raw)
	}
}

// takeStatus returns the level at which nextest prints the line.
func (r *nextestReader) takeStatus(status string, isTry bool, target *cargoTarget, test string) string {
	file, name := target.identify(test)
	id := wire.ID(file, name)
	event := wire.Event{Kind: wire.Test, File: file, Name: name}
	word, _, _ := strings.Cut(status, " ")
	switch {
	case r.hasSummary:
		// The failures are listed again, and under "failure-output = final" only now with their output.
		r.current = r.failed[id]
	case status == "PASS" || status == "LEAK" || status == "TMPASS" || status == "SLOW + LEAK":
		delete(r.failed, id)
		event.Outcome = wire.Passed
		r.send(event)
		if status == "PASS" && !isTry {
			return "pass"
		}
	case status == "SKIP":
		event.Outcome = wire.Skipped
		if r.isChosen(target, file, name) {
			r.send(event)
		}
		return "skip"
	case slices.Contains([]string{"SLOW", "START", "RETRY", "DELAY", "TERMINATING", "TRMNTG"}, word):
		event.Kind = wire.Start
		r.send(event)
	default:
		r.current = &nextestFailure{file: file, name: name, status: status, mayRetry: isTry}
		r.current.output.Limit = wire.MaxDetail
		r.failed[id] = r.current
	}
	return "none"
}

// flush sends the failure whose output has just been printed.
func (r *nextestReader) flush() {
	failure := r.current
	if failure != nil && !failure.mayRetry && strings.TrimSpace(failure.output.String()) != "" {
		r.sendFailure(failure)
		r.current = nil
	}
}

func (r *nextestReader) sendFailure(failure *nextestFailure) {
	delete(r.failed, wire.ID(failure.file, failure.name))
	event := explainRustFailure(failure.output.String(), r.workspace.Root)
	event.Kind = wire.Test
	event.File = failure.file
	event.Name = failure.name
	if event.Message == "" {
		event.Message = failure.status
	}
	r.send(event)
}

func (r *nextestReader) end() {
	for _, id := range slices.Sorted(maps.Keys(r.failed)) {
		r.sendFailure(r.failed[id])
	}
	if !r.hasSummary {
		r.send(wire.Event{Kind: wire.Unfinished})
	}
}
