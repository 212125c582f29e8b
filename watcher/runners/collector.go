package runners

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// The limits of a report. Counts are right past all of them.
const (
	// maxIDBytes holds the ids of 150,000 tests of a usual length. Each is charged idOverhead on top.
	maxIDBytes = 20 << 20
	idOverhead = 40
	// maxDetailBytes holds the whole detail of at least 128 failures. Later ones keep a message of briefMessage bytes.
	maxDetailBytes = 4 << 20
	briefMessage   = 160
	// maxFailures is how many failures are listed.
	maxFailures = 50_000
	// maxRunning is how many tests under way are listed.
	maxRunning = 20
)

// settleTime is how long a failure waits for the rest of its file, whose failures are best told with it.
const settleTime = time.Second

// A collector turns events into a report. It does no I/O but to look for the files of a stack.
type collector struct {
	plan wire.Plan
	// only holds the values of Request.Only, in the order of plan.Wanted.
	only                  []string
	unmatched, unfinished wire.Set

	report Report
	runs   map[string]*run
	// waiting holds, by test file, the failures that are not ready to be told.
	waiting map[string]*waitingFailures
	places  places
	// causes holds the place and message of each error outside the tests, of which there are at most maxFailures.
	causes map[string]bool

	isGarbled, isUnselected, hasNews   bool
	idBytes, detailBytes, failureCount int
	cutIDs, cutDetails, shortDetails   int
}

// A run is a runner that has begun and not ended.
type run struct {
	folder string
	// started holds the time at which each test started, by file and name. The empty name is the file's own.
	started map[string]map[string]int64
}

type waitingFailures struct {
	until    time.Time
	failures []Failure
}

func newCollector(plan wire.Plan, request Request) *collector {
	c := &collector{plan: plan, only: request.Only, runs: map[string]*run{}, waiting: map[string]*waitingFailures{}}
	c.places = newPlaces(plan.Root, request.Root)
	c.report.root = plan.Root
	c.unfinished = wire.Set{}
	c.causes = map[string]bool{}
	if plan.Mode == wire.Only {
		c.unmatched = wire.NewSet(plan.Wanted)
	}
	return c
}

// takeLine takes one line of the file of events.
func (c *collector) takeLine(line []byte) {
	var event wire.Event
	err := json.Unmarshal(line, &event)
	if err != nil || line[len(line)-1] != '\n' {
		c.isGarbled = true
		return
	}
	if event.Kind == wire.Begin {
		c.begin(event)
		return
	}
	current := c.runs[event.Run]
	if current == nil {
		c.isGarbled = true
		return
	}
	switch event.Kind {
	case wire.Start:
		if event.Name != "" {
			c.match(event) // a test that crashes has no other event
		}
		if current.started[event.File] == nil {
			current.started[event.File] = map[string]int64{}
		}
		current.started[event.File][event.Name] = event.At
	case wire.Pause:
		delete(current.started[event.File], event.Name)
	case wire.Test, wire.Suite:
		c.endTest(current, event)
	case wire.Error:
		c.match(event)
		c.markUnfinished(cmp.Or(event.File, current.folder))
		c.addFailure(current, event, "")
	case wire.Unfinished:
		c.match(event)
		c.markUnfinished(cmp.Or(event.File, current.folder))
	case wire.FileEnd:
		delete(current.started, event.File)
		c.settle(event.File)
	case wire.Unselected:
		c.isUnselected = true
	case wire.Preview:
		c.report.Preview = true
	case wire.End:
		delete(c.runs, event.Run)
		if len(c.runs) == 0 {
			c.settleAll()
			c.hasNews = true
		}
	default: // wire.Garbled, or a kind that is not known
		c.isGarbled = true
	}
}

func (c *collector) begin(event wire.Event) {
	if c.runs[event.Run] != nil {
		c.isGarbled = true
	}
	c.runs[event.Run] = &run{folder: event.File, started: map[string]map[string]int64{}}
	c.report.scopes = append(c.report.scopes, scope{runner: event.Runner, folder: event.File})
	if !slices.Contains(c.report.Runners, event.Runner) {
		c.report.Runners = append(c.report.Runners, event.Runner)
	}
}

func (c *collector) endTest(current *run, event wire.Event) {
	var count *int
	switch event.Outcome {
	case Passed:
		count = &c.report.Counts.Passed
	case Failed:
		count = &c.report.Counts.Failed
	case Skipped:
		count = &c.report.Counts.Skipped
	default:
		c.isGarbled = true
		return
	}
	delete(current.started[event.File], event.Name)
	c.match(event)
	if event.Kind == wire.Test {
		*count++
	}
	id := wire.ID(event.File, event.Name)
	isGroup := event.Name == "" || event.Kind == wire.Suite
	switch {
	case isGroup && event.Outcome == Skipped && c.idBytes < maxIDBytes:
		c.idBytes += len(id) + idOverhead
		c.report.skippedWhole = append(c.report.skippedWhole, id)
	case event.Name == "": // the runner gave only a count
	case c.idBytes < maxIDBytes:
		c.idBytes += len(id) + idOverhead
		c.report.tests = append(c.report.tests, endedTest{id: id, outcome: event.Outcome})
	default:
		c.cutIDs++
	}
	if event.Kind == wire.Test && event.Outcome == Failed {
		c.addFailure(current, event, id)
	}
}

// match notes the values of Only that name an event's test. A file that was skipped whole may hold any name.
func (c *collector) match(event wire.Event) {
	if len(c.unmatched) == 0 || event.File == "" {
		return
	}
	for _, value := range wire.NamesOf(event.File, event.Name) {
		delete(c.unmatched, value)
	}
	if event.Name == "" && event.Outcome == Skipped {
		maps.DeleteFunc(c.unmatched, func(value string, _ bool) bool {
			return strings.HasPrefix(value, event.File+wire.AfterFile)
		})
	}
}

func (c *collector) markUnfinished(file string) {
	if !c.unfinished[file] {
		c.unfinished[file] = true
		c.report.Unfinished = append(c.report.Unfinished, file)
	}
}

// addFailure takes the test's id, so that the failure shares its bytes with the list of tests.
func (c *collector) addFailure(current *run, event wire.Event, id string) {
	if c.report.Fix == "" && len(event.Fix) > 0 {
		c.report.Fix = shellLine(current.folder, event.Fix)
	}
	c.failureCount++
	if c.failureCount > maxFailures {
		return
	}
	for _, failure := range failuresOf(event, id, c.places) {
		if event.Kind != wire.Error || !c.isRepeated(failure) {
			c.holdFailure(event.File, failure)
		}
	}
}

// isRepeated reports whether an error outside the tests was told before, as when several files import a broken one.
func (c *collector) isRepeated(failure Failure) bool {
	if failure.Line == 0 {
		return false
	}
	cause := fmt.Sprintf("%s:%d: %s", failure.File, failure.Line, firstBytes(failure.Message, briefMessage))
	wasTold := c.causes[cause]
	c.causes[cause] = true
	return wasTold
}

// holdFailure keeps a failure until its file settles.
func (c *collector) holdFailure(file string, failure Failure) {
	switch {
	case c.detailBytes >= maxDetailBytes:
		failure.Detail = ""
		failure.Message = firstBytes(failure.Message, briefMessage)
		c.cutDetails++
	case strings.Contains(failure.Detail, wire.CutMark):
		c.shortDetails++
	}
	c.detailBytes += len(failure.Detail) + len(failure.Message)
	if c.waiting[file] == nil {
		c.waiting[file] = &waitingFailures{until: time.Now().Add(settleTime)}
	}
	c.waiting[file].failures = append(c.waiting[file].failures, failure)
}

// settle makes a file's failures part of the report.
func (c *collector) settle(file string) {
	waiting := c.waiting[file]
	if waiting == nil {
		return
	}
	c.report.Failures = append(c.report.Failures, waiting.failures...)
	delete(c.waiting, file)
	c.hasNews = true
}

func (c *collector) settleAll() { c.settleUntil(time.Now().Add(settleTime)) }

// settleUntil settles the failures that wait no longer than a time, oldest first. It returns when the next is due,
// or the zero time.
func (c *collector) settleUntil(now time.Time) time.Time {
	files := slices.SortedFunc(maps.Keys(c.waiting), func(a, b string) int {
		return c.waiting[a].until.Compare(c.waiting[b].until)
	})
	for _, file := range files {
		if c.waiting[file].until.After(now) {
			return c.waiting[file].until
		}
		c.settle(file)
	}
	return time.Time{}
}

// snapshot copies none of the long lists, which only ever grow at their ends.
func (c *collector) snapshot() Report {
	report := c.report
	hasBegun := len(report.Runners) > 0
	report.Selected = hasBegun && c.plan.IsSubset() && !c.isUnselected
	report.Complete = hasBegun && len(c.runs) == 0 && !c.isGarbled
	report.listsAll = !c.plan.IsSubset() && !report.Preview && c.cutIDs == 0
	report.Failures = slices.Clip(report.Failures)
	report.Running = c.running()
	report.Unmatched = c.unmatchedValues()
	report.Cut = c.cuts()
	return report
}

// unmatchedValues leaves out values inside what did not run, since their tests may well exist.
func (c *collector) unmatchedValues() []string {
	var values []string
	for i, value := range c.only {
		file, _ := wire.Split(c.plan.Wanted[i])
		if c.unmatched[c.plan.Wanted[i]] && !c.unfinished.Selects(file, "") {
			values = append(values, value)
		}
	}
	return values
}

func (c *collector) running() []string {
	since := map[string]int64{}
	for _, current := range c.runs {
		for file, tests := range current.started {
			for name, at := range tests {
				if name != "" || len(tests) == 1 {
					since[wire.ID(file, name)] = at
				}
			}
		}
	}
	ids := slices.SortedFunc(maps.Keys(since), func(a, b string) int {
		return cmp.Or(cmp.Compare(since[a], since[b]), cmp.Compare(a, b))
	})
	return ids[:min(len(ids), maxRunning)]
}

func (c *collector) cuts() []string {
	var sentences []string
	add := func(count int, what string) {
		if count > 0 {
			sentences = append(sentences, fmt.Sprintf("%s: %d.", what, count))
		}
	}
	add(c.cutIDs, "Tests that are counted but not named")
	add(c.failureCount-maxFailures, "Failures that are counted but not listed")
	add(c.cutDetails, "Failures whose detail was left out")
	add(c.shortDetails, "Failures whose detail lost its middle")
	return sentences
}
