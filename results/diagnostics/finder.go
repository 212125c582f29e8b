// Package diagnostics turns the clean lines of a build's output into errors
// and warnings. It does no I/O.
package diagnostics

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Severity says whether a diagnostic fails a build.
type Severity string

// The two severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one problem that a tool reported.
type Diagnostic struct {
	File       string   `json:"file,omitempty"`
	Line       int      `json:"line,omitempty"`
	Column     int      `json:"column,omitempty"`
	Severity   Severity `json:"severity"`
	Message    string   `json:"message"`
	Code       string   `json:"code,omitempty"`
	Test       string   `json:"test,omitempty"`
	OutputLine int      `json:"outputLine"`
	Stream     string   `json:"stream,omitempty"`
}

// Report is what a Finder has found so far.
type Report struct {
	Diagnostics      []Diagnostic
	Errors, Warnings int
	Failed           bool
}

// Finder reads the lines of one build.
type Finder struct {
	dirs   []string
	lines  int
	report Report
}

// NewFinder takes the spellings of the working directory.
func NewFinder(dirs ...string) *Finder { return &Finder{dirs: dirs} }

var plain = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S[^:]*\.\w+):(\d+):(\d+): (?:(error|warning): )?(.{1,300})`)
})

// Line takes the next clean line.
func (f *Finder) Line(line []byte) {
	f.lines++
	if !bytes.Contains(line, []byte(": ")) {
		return
	}
	m := plain().FindStringSubmatch(string(line))
	if m == nil {
		return
	}
	d := Diagnostic{File: strings.TrimPrefix(m[1], "./"), Severity: Error, Message: m[5], OutputLine: f.lines - 1}
	for _, dir := range f.dirs {
		d.File = strings.TrimPrefix(d.File, dir+"/")
	}
	d.Line, _ = strconv.Atoi(m[2])
	d.Column, _ = strconv.Atoi(m[3])
	if m[4] == "warning" {
		d.Severity = Warning
		f.report.Warnings++
	} else {
		f.report.Errors++
		f.report.Failed = true
	}
	if len(f.report.Diagnostics) < 200 {
		f.report.Diagnostics = append(f.report.Diagnostics, d)
	}
}

// Report returns what the lines so far hold.
func (f *Finder) Report(passed bool) Report { return f.report }
