package shims

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/acarl005/stripansi"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

var (
	ctestListLine  = lazy.Regexp(`(?m)^ *Test +#(\d+): (.*?)(?: \(Disabled\))?$`)
	ctestStartLine = lazy.Regexp(`^ +Start +\d+: (.*?)(?: +\(run \d+/\d+\))?$`)
	ctestEndLine   = lazy.Regexp(`^ *(?:\d+/\d+ +)?Test +#\d+: (.*) \.* *(?:\*\*\*|  )(\w.*?) +[\d.]+ sec$`)
	ctestTotalLine = lazy.Regexp(`^\d+% tests passed`)
	placeInText    = lazy.Regexp(`(?m)/.*:\d+.*$`)
)

// steerCtest reads ctest's line for each test. A test has no file of its own, so its id has the project's top one.
func steerCtest(c *call) (int, error) {
	otherWork := strings.Fields(`-N --show-only -h --help --version -S --script -D --dashboard -T --test-action
		--build-and-test --print-labels --list-presets -Q --quiet --progress`)
	if hasOption(c.args, otherWork...) {
		return 0, errPlain
	}
	file := cmakeListsFor(c)
	args := withoutFlags(c.args, "--stop-on-failure")
	c.send = withFolder(c.send, filepath.Dir(file))
	c.begin("ctest")
	if c.plan.IsSubset() {
		numbers, isKnown := chooseCtests(c, file)
		switch {
		case !isKnown:
			c.send(wire.Event{Kind: wire.Unselected})
		case len(numbers) == 0:
			return 0, nil
		default:
			_, args = takeOption(args, "-I", "--tests-information")
			args = append(args, "-I", "0,0,0,"+strings.Join(numbers, ","))
		}
	}
	reader := &ctestReader{file: file, send: c.send}
	lines := newPausingLines(reader.takeLine, reader.flush)
	code, err := c.run(args, io.MultiWriter(os.Stdout, lines), os.Stderr)
	lines.Close()
	reader.flush()
	if !reader.hasTotals {
		c.send(wire.Event{Kind: wire.Unfinished})
	}
	return code, err
}

// withFolder gives a run the folder of its sources, since ctest may be started in the build folder.
func withFolder(send func(wire.Event), folder string) func(wire.Event) {
	return func(event wire.Event) {
		if event.Kind == wire.Begin {
			event.File = folder
		}
		send(event)
	}
}

// cmakeListsFor returns the nearest CMakeLists.txt at or above the working directory, from the root.
func cmakeListsFor(c *call) string {
	for folder := c.plan.FromRoot(c.dir); filepath.IsLocal(folder) && folder != "."; folder = filepath.Dir(folder) {
		file := filepath.Join(folder, "CMakeLists.txt")
		_, err := os.Stat(c.absolute(file))
		if err == nil {
			return file
		}
	}
	return "CMakeLists.txt"
}

// chooseCtests returns the numbers of the wanted tests among the command's own, and whether it could tell them.
// Nothing says which tests a changed file concerns.
func chooseCtests(c *call, file string) ([]string, bool) {
	if len(c.plan.Changed) > 0 || hasOption(c.args, "-U", "--union", "--rerun-failed") {
		return nil, false
	}
	// The numbers of -I are those of the whole list, which are the ones that -N shows.
	printed, err := c.ask(append(slices.Clone(c.args), "-N")...)
	if err != nil {
		return nil, false
	}
	wanted := wire.NewSet(c.plan.Wanted)
	var numbers []string
	for _, match := range ctestListLine().FindAllStringSubmatch(string(printed), -1) {
		if wanted.Selects(file, match[2]) {
			numbers = append(numbers, match[1])
		}
	}
	return numbers, len(strings.Join(numbers, ",")) <= maxArgument
}

type ctestReader struct {
	file string
	send func(wire.Event)
	// failure waits for its output, which follows its line under --output-on-failure.
	failure   *wire.Event
	output    wire.Text
	hasTotals bool
}

func (r *ctestReader) takeLine(raw []byte) {
	line := stripansi.Strip(strings.TrimRight(string(raw), "\r\n"))
	started := ctestStartLine().FindStringSubmatch(line)
	ended := ctestEndLine().FindStringSubmatch(line)
	switch {
	case started != nil:
		r.flush()
		r.send(wire.Event{Kind: wire.Start, File: r.file, Name: started[1]})
	case ended != nil:
		r.flush()
		r.endTest(strings.TrimRight(ended[1], " ."), ended[2])
	case ctestTotalLine().MatchString(line):
		r.flush()
		r.hasTotals = true
	case r.failure != nil:
		r.output.Add(line + "\n")
	}
}

func (r *ctestReader) endTest(name, status string) {
	event := wire.Event{Kind: wire.Test, File: r.file, Name: name}
	switch {
	case status == "Passed":
		event.Outcome = wire.Passed
	case status == "Skipped" || strings.Contains(status, "(Disabled)"):
		event.Outcome = wire.Skipped
	default:
		event.Outcome = wire.Failed
		event.Message = status
		r.failure = &event
		r.output = wire.Text{Limit: wire.MaxDetail}
		return
	}
	r.send(event)
}

func (r *ctestReader) flush() {
	if r.failure == nil {
		return
	}
	r.failure.Detail = r.output.String()
	r.failure.Stack = strings.Join(placeInText().FindAllString(r.failure.Detail, -1), "\n")
	r.send(*r.failure)
	r.failure = nil
}
