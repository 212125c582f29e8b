package markers

import (
	"strings"
	"testing"
)

var labelledLines = map[string]Label{
	"[ web ] x":             {Style: Bracketed, Name: "web", Owner: "web"},
	"[@shop/api]: x":        {Style: Bracketed, Name: "@shop/api", Owner: "@shop/api"},
	"café:test:unit: x":     {Style: PackageTask, Name: "café:test:unit", Owner: "café", Script: "test:unit"},
	"@shop/api: x":          {Style: PackageOnly, Name: "@shop/api", Owner: "@shop/api"},
	"packages/api test: x":  {Style: FolderScript, Name: "packages/api test", Owner: "packages/api", Script: "test"},
	"api test$ x":           {Style: FolderScript, Name: "api test", Owner: "api", Script: "test", Announces: true},
	"12:00:01 web.1    | x": {Style: Piped, Name: "web.1", Owner: "web.1"},
	"main.c:3: x":           {},
	"error: x":              {},
	"[web]x":                {},
	"✓ test: x":             {},
	"[0] x":                 {Style: Bracketed, Name: "0", Owner: "0"},
	"[Warn] x":              {},
	"[3/8] x":               {},
	"[12.345] x":            {},
	"[Mon 12:30:45] x":      {},
	"2030-01-02 info: x":    {},
	"12 | x":                {},
}

func TestCutLabel(t *testing.T) {
	for line, want := range labelledLines {
		wantRest := "x"
		if want.Style == NoLabel {
			wantRest = line
		}
		if got, rest := CutLabel(line); got != want || rest != wantRest {
			t.Errorf("%q: got %+v and %q", line, got, rest)
		}
	}
}

func FuzzCutLabel(f *testing.F) {
	for line := range labelledLines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		label, rest := CutLabel(line)
		if !strings.HasSuffix(line, rest) || (label.Name == "") != (rest == line) {
			t.Errorf("got %+v and %q", label, rest)
		}
	})
}
