package main

import (
	"strings"
	"testing"
)

func TestOnlyWhatReadsLikeAMarkerIsSuggested(t *testing.T) {
	for printed, want := range map[string]string{
		"banner\n[12:00] Rebuilding site\n12 pages\nDone in 3s":                  "--start-marker 'Rebuilding site' --end-marker 'Done in' --success-pattern ...",
		"✔ builds the index (3ms)\n✔ done when empty":                            "",
		"  starts the server\n  finished twice\n2 passing":                       "",
		"=== RUN   TestBuild\nbuild_test.go:3: started\n--- PASS: TestDone (0s)": "",
		"ready on http://localhost:3000":                                         "",
	} {
		if got := suggestMarkers(strings.Split(printed, "\n")); got != want {
			t.Errorf("%q: got %q", printed, got)
		}
	}
}
