package writes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

// parse reads "M:a.c", with a * after a tracked file and a ~ after likely output.
func parse(text string) inputs.Change {
	kind, path, _ := strings.Cut(text, ":")
	return inputs.Change{
		Kind: inputs.Kind(strings.Index("MARWS", kind)), Path: strings.TrimRight(path, "*~"), SameAt: time.Now(),
		Tracked: strings.HasSuffix(path, "*"), LikelyOutput: strings.HasSuffix(path, "~"),
	}
}

func TestWhichRunsAreSpoilt(t *testing.T) {
	// A story's steps are runs with their changes, oldest last, or edits between runs. Nobody waits for a run with a ?.
	// In the result, x is a spoilt run.
	for story, want := range map[string]string{
		"A:out.txt | M:out.txt | M:out.txt":                              "xx.",
		"A:a.json? | M:a.json? | M:a.json? | M:a.json?":                  "xxxx",
		"A:r/1.xml | A:r/2.xml | A:r/3.xml | A:r/mine.xml":               "xx.x",
		"A:out.txt | | M:out.txt | | M:out.txt":                          "x.x..",
		"M:cover.out~ | M:cover.out~ | edit M:cover.out~ | M:cover.out~": "x..",
		"A:gen.go | W:gen.go | M:gen.go":                                 "x..",
		"A:new.go | M:new.go | ":                                         "xx.",
		"W:a.go* | W:a.go* | M:a.go* | W:a.go*":                          "x.x.",
		"M:a.go* | W:a.go* | W:a.go*":                                    "xx.",
		"edit M:a.go | M:a.go | M:a.go | W:a.go":                         "xxx",
		"W:a.go* | | W:a.go*":                                            "x.x",
		"M:a.go* | | M:a.go* | | M:a.go* | | M:a.go*":                    "x.x.x.x",
		"M:stamp* | M:stamp* | M:stamp* | M:stamp* | M:stamp*":           "xxx..",
		"edit M:a.go | M:a.go | M:a.go | M:a.go | M:a.go | M:a.go":       "xxxxx",
		"A:out.txt | W:out.txt | edit M:out.txt | M:out.txt":             "x.x",
		"S:src | S:src | S:lib":                                          "x.x",
		"R:src/t1.go A:src/t1.go | R:src/t2.go A:src/t2.go":              "x.",
		"A:r/1.xml | A:r/2.xml | A:r/3.xml | A:r/4.xml A:r/x.go":         "xx.x",
		"R:a.go* | A:a.go* | R:a.go* | ":                                 "xxx.",
	} {
		ledger, got := NewLedger(t.TempDir()), ""
		for step := range strings.SplitSeq(story, "|") {
			words := strings.Fields(step)
			if len(words) > 0 && words[0] == "edit" {
				ledger.NoteEdit(parse(words[1]))
				continue
			}
			run := Run{Check: "c", Alone: true, Awaited: func(inputs.Change) bool { return !strings.Contains(step, "?") }, Reads: func(string) bool { return false }}
			for _, word := range strings.Fields(strings.ReplaceAll(step, "?", "")) {
				run.Changes = append(run.Changes, parse(word))
			}
			got += map[bool]string{true: "x", false: "."}[len(ledger.Learn(run)) > 0]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", story, got, want)
		}
	}
}

func TestOutputsAreInputsOnlyOfTheChecksThatComeAfter(t *testing.T) {
	ledger, never := NewLedger(t.TempDir()), func(string) bool { return false }
	for _, kind := range "AWW" {
		ledger.Learn(Run{Check: "build", Awaited: always, Alone: true, Reads: never, Changes: []inputs.Change{parse(string(kind) + ":app.zip"), parse(string(kind) + ":gen.go")}})
	}
	after := func(writer string) bool { return writer == "build" }
	if got := fmt.Sprint(ledger.Outputs(never), ledger.Outputs(after)); got != "[app.zip] []" {
		t.Errorf("outputs: %s", got)
	}
	beside := ledger.Learn(Run{Check: "lint", Awaited: always, Reads: never, Changes: []inputs.Change{parse("M:app.zip"), parse("M:gen.go")}})
	if len(beside) != 1 || beside[0].Path != "gen.go" {
		t.Errorf("a check beside the writer: %+v", beside)
	}
}

func always(inputs.Change) bool { return true }

func TestAFullLedgerKeepsTheTimeOfTheLastEdit(t *testing.T) {
	ledger, edited := NewLedger(t.TempDir()), time.Now()
	ledger.NoteEdit(inputs.Change{Path: "a.c", Latest: edited})
	for n := range maxRecords {
		ledger.record(fmt.Sprint(n))
	}
	if len(ledger.records) > maxRecords || ledger.LastEdit().Before(edited) {
		t.Errorf("%d records, last edit at %v", len(ledger.records), ledger.LastEdit())
	}
}
