package diagnostics

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/*.want")

func summarise(f *Finder) string {
	r := f.Report(false)
	text := fmt.Sprintf("errors=%d warnings=%d failed=%t errorsIfPassed=%d\n", r.Errors, r.Warnings, r.Failed, f.Report(true).Errors)
	for _, d := range r.Diagnostics {
		text += fmt.Sprintf("%d: %s\n", *d.OutputLine, describe(d))
	}
	return text
}

func TestToolOutputsGiveTheirDiagnostics(t *testing.T) {
	for _, path := range glob(t, "testdata/*.txt") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			output, wantPath := readFile(t, path), strings.TrimSuffix(path, ".txt")+".want"
			if *update {
				if err := os.WriteFile(wantPath, []byte(summarise(find(output))), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want := readFile(t, wantPath)
			for name, variant := range map[string]string{
				"as printed":   output,
				"BOM and CRLF": "\ufeff" + strings.ReplaceAll(output, "\n", "\r\n"),
				"labelled":     "[web] " + strings.ReplaceAll(output, "\n", "\n[web] "),
				"then a make":  output + "@@build:end@@\n",
			} {
				if got := summarise(find(variant)); got != want {
					t.Errorf("%s:\n%swant:\n%s", name, got, want)
				}
			}
		})
	}
}

func TestReportingEarlyChangesNothing(t *testing.T) {
	for _, path := range glob(t, "testdata/*.txt") {
		output, asked := readFile(t, path), NewFinder("/project")
		for l := range strings.Lines(output) {
			feed(asked, l).Report(false)
		}
		if got, want := asked.Report(false), find(output).Report(false); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}

// One build often runs several tools, and no block may swallow the next tool's error.
func TestAnErrorAfterAnyOutputIsFound(t *testing.T) {
	for _, path := range glob(t, "testdata/*.txt") {
		report := find(readFile(t, path) + "next.c:7:1: error: from the next tool\n").Report(false)
		if got := strings.Join(describeAll(report), "\n"); !strings.Contains(got, `error next.c:7:1 "from the next tool"`) {
			t.Errorf("%s:\n%s", path, got)
		}
	}
}
