package shims

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// The files in testdata were recorded from the sample projects of the parent package, as if they lay in /shop.
var shopPlan = wire.Plan{Root: "/shop", Mode: wire.All}

func shopWorkspace() *cargoWorkspace {
	workspace := &cargoWorkspace{Root: "/shop"}
	add := func(name, kind, file string) {
		owner := &cargoPackage{Name: name}
		target := &cargoTarget{Name: name, Kind: []string{kind}, Source: "/shop/" + file, file: file, owner: owner}
		target.modules = map[string]string{}
		owner.Targets = []*cargoTarget{target}
		workspace.Packages = append(workspace.Packages, owner)
	}
	add("cart", "lib", "cart/src/lib.rs")
	add("price", "test", "price/tests/price.rs")
	return workspace
}

// readers holds, for each tool, a function that returns its reader of lines and what to call at their end.
var readers = map[string]func(send func(wire.Event)) (take func([]byte), end func()){
	"go": func(send func(wire.Event)) (func([]byte), func()) {
		reader := newGoReader(shopPlan, nil, goQuiet, send, io.Discard, io.Discard)
		return reader.takeLine, reader.printUnfinished
	},
	"cargo": func(send func(wire.Event)) (func([]byte), func()) {
		reader := newCargoReader(shopPlan, shopWorkspace(), send, io.Discard, io.Discard)
		return reader.takeLine, func() { reader.end(101) }
	},
	"nextest": func(send func(wire.Event)) (func([]byte), func()) {
		reader := newNextestReader(shopPlan, shopWorkspace(), send, io.Discard)
		return reader.takeLine, reader.end
	},
	"ctest": func(send func(wire.Event)) (func([]byte), func()) {
		reader := &ctestReader{file: "CMakeLists.txt", send: send}
		return reader.takeLine, reader.flush
	},
}

// readInPieces overwrites each piece after it is read, which shows a reader that keeps one.
func readInPieces(tool string, text []byte, size int) []wire.Event {
	var events []wire.Event
	take, end := readers[tool](func(event wire.Event) { events = append(events, event) })
	lines := wire.Lines{Take: take}
	for piece := range slices.Chunk(bytes.Clone(text), size) {
		_, _ = lines.Write(piece)
		clear(piece)
	}
	lines.Flush()
	end()
	return events
}

func recorded(t testing.TB, tool string) []byte {
	text, err := os.ReadFile("testdata/" + tool + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestRecordedOutputIsReadInAnyPieces(t *testing.T) {
	want := map[string]map[wire.Outcome]int{
		"go":      {wire.Passed: 3, wire.Failed: 1, wire.Skipped: 1},
		"cargo":   {wire.Passed: 4, wire.Failed: 1, wire.Skipped: 1},
		"nextest": {wire.Passed: 3, wire.Failed: 1, wire.Skipped: 1},
		"ctest":   {wire.Passed: 2, wire.Failed: 2, wire.Skipped: 1},
	}
	for tool := range readers {
		text := recorded(t, tool)
		whole := readInPieces(tool, text, len(text))
		counts := map[wire.Outcome]int{}
		for _, event := range whole {
			if event.Kind == wire.Test {
				counts[event.Outcome]++
			}
		}
		difference := cmp.Diff(want[tool], counts) + cmp.Diff(whole, readInPieces(tool, text, 2))
		if difference != "" {
			t.Errorf("%s (-want +got):\n%s", tool, difference)
		}
	}
}

func TestCargosTotalsCountTheTestsWhoseLinesWereSplit(t *testing.T) {
	text := strings.Replace(string(recorded(t, "cargo")), "adds_tax ... FAILED", "adds_tax ... noiseFAILED", 1)
	events := readInPieces("cargo", []byte(text), 100)
	hasFailure := slices.ContainsFunc(events, func(event wire.Event) bool { return event.Outcome == wire.Failed })
	isUnfinished := slices.ContainsFunc(events, func(event wire.Event) bool { return event.Kind == wire.Unfinished })
	if !hasFailure || !isUnfinished {
		t.Errorf("want a failure and an unfinished folder, got %+v", events)
	}
}

func failuresIn(tool, text string) []wire.Event {
	events := readInPieces(tool, []byte(text), 100)
	return slices.DeleteFunc(events, func(event wire.Event) bool {
		return event.Kind != wire.Test || event.Outcome != wire.Failed
	})
}

func TestAPanicIsFoundUnderAnotherParallelTest(t *testing.T) {
	const text = `{"Action":"run","Package":"a","Test":"TestA"}
{"Action":"run","Package":"a","Test":"TestA/p"}
{"Action":"run","Package":"a","Test":"TestA/q"}
{"Action":"fail","Package":"a","Test":"TestA/p"}
{"Action":"fail","Package":"a","Test":"TestA"}
{"Action":"output","Package":"a","Test":"TestA/q","Output":"panic: boom [recovered]\n"}
{"Action":"pass","Package":"a","Test":"TestA/q"}
{"Action":"output","Package":"a","Output":"goroutine 7 [running]:\n"}
{"Action":"fail","Package":"a"}
`
	failures := failuresIn("go", text)
	if len(failures) != 1 || failures[0].Name != "TestA > p" || failures[0].Message != "panic: boom" {
		t.Errorf("want the panic of TestA/p, got %+v", failures)
	}
}

func TestNextestsDetailLeavesOutTheHarness(t *testing.T) {
	detail := failuresIn("nextest", string(recorded(t, "nextest")))[0].Detail
	if !strings.Contains(detail, "rate is 20") || strings.Contains(detail, "test result") {
		t.Errorf("want only the test's own output, got:\n%s", detail)
	}
}

func FuzzReaders(f *testing.F) {
	for tool := range readers {
		f.Add(recorded(f, tool))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for tool := range readers {
			difference := cmp.Diff(readInPieces(tool, text, len(text)+1), readInPieces(tool, text, 7))
			if difference != "" {
				t.Errorf("%s depends on its pieces:\n%s", tool, difference)
			}
		}
	})
}

func FuzzJunit(f *testing.F) {
	f.Add(`<testsuite><testcase name="a()" classname="b.C$D"><failure>at b.C.a(C.java:1)</failure></testcase></testsuite>`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = readJunit(strings.NewReader(text), &jvmModule{plan: shopPlan, folder: "/shop"}, func(event wire.Event) {
			if event.Outcome == "" {
				t.Errorf("a test has no outcome: %+v", event)
			}
		})
	})
}

func FuzzCommandLines(f *testing.F) {
	f.Add("-C a test -run X ./... -count 1 -args -v")
	f.Add("+nightly --color never test -p a name -- --exact")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		command, isTest := parseGoTest(args, "")
		if isTest && !slices.Contains(command.argsFor(goBatch{}), "-json") {
			t.Errorf("%q lost -json", args)
		}
		cargo := parseCargo(args)
		if cargo.subcommand != "" && !strings.HasPrefix(strings.Join(args, " "), strings.Join(cargo.args(), " ")) {
			t.Errorf("%q became %q", args, cargo.args())
		}
	})
}
