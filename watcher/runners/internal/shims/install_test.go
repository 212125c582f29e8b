package shims

import "testing"

func TestOnlyAPlainCallNeedsNoShim(t *testing.T) {
	for line, want := range map[string]bool{
		"pytest":                            true,
		"pytest -q tests":                   true,
		"pytest-watch":                      false,
		"PYTHONPATH=src pytest":             false,
		"pytest a && PYTHONPATH=b pytest b": false,
		"pytest a\nPYTHONPATH=b pytest b":   false,
	} {
		got := Command{Argv: []string{"/bin/sh", "-c", line}}.startsOnly("pytest")
		if got != want {
			t.Errorf("%q: got %t, want %t", line, got, want)
		}
	}
}
