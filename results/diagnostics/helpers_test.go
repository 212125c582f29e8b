package diagnostics

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// feed reuses one buffer and spoils it after each line, to expose a slice that was kept.
func feed(f *Finder, text string) *Finder {
	var buffer []byte
	for l := range strings.Lines(text) {
		buffer = append(buffer[:0], strings.TrimSuffix(l, "\n")...)
		f.Line(buffer)
		copy(buffer, bytes.Repeat([]byte{'#'}, len(buffer)))
	}
	return f
}

func find(text string) *Finder { return feed(NewFinder("/project"), text) }

func describe(d Diagnostic) string {
	text := fmt.Sprintf("%s %s:%d:%d %q", d.Severity, d.File, d.Line, d.Column, d.Message)
	if d.Code != "" {
		text += " code=" + d.Code
	}
	if d.Test != "" {
		text += " test=" + d.Test
	}
	return text
}

func describeAll(r Report) (lines []string) {
	for _, d := range r.Diagnostics {
		lines = append(lines, describe(d))
	}
	return lines
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}
