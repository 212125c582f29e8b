package diagnostics

import (
	"regexp"
	"strings"
	"sync"
)

const (
	// someCount matches a number above zero, and numbers are the ways in which one starts.
	someCount = `[1-9]\d*`
	numbers   = "1|2|3|4|5|6|7|8|9"
)

// failureSummaries are lines that prove a failure without describing it. Each
// is known by its start, a word that is quick to look for, and a pattern.
var failureSummaries = []struct{ starts, word, pattern string }{
	// go, jest, vitest, unittest, ninja
	{"FAIL", "", `^FAIL(?:$|[\t :])|^FAILED(?: \(\w+=|: )`},
	// Ginkgo
	{"FAIL! -- ", "", ``},
	// gotestsum
	{"DONE ", ", ", `^DONE \d+ .* \d+ (?:failure|error)s?\b`},
	// jest, vitest
	{"Test", "failed", `^Test(?:s| Suites| Files):? +` + someCount + ` failed`},
	// vitest
	{"Errors ", "", `^Errors +` + someCount + ` errors?$`},
	// node
	{"ℹ fail|ℹ cancelled|# fail|# cancelled", "", `^\S+ \w+ +` + someCount + `$`},
	// cargo
	{"test result: FAILED|error: could not compile|error: aborting due to|" +
		"error: test failed|error: doctest failed", "", ``},
	{"make|gmake", "***", `^g?make(?:\[\d+\])?: \*\*\* `},
	{"ninja: build stopped|collect2: error|BUILD FAILED|BUILD FAILURE|Build FAILED.", "", ``},
	// pytest
	{"=", " in ", `^=+ (?:.*, )?` + someCount + ` (?:failed|errors?)\b.* in \d`},
	// mocha, pytest -q
	{numbers, " fail", `^\d+ (?:failing$|failed(?:, \d+ \w+)* in \d)`},
	// javac, clang, pyright
	{numbers, " error", `^\d+ errors?(?:$| generated\.$|, \d+ warning| in \d[\d.]*s)`},
	// tsc, mypy, ruff
	{"Found ", " error", `^Found ` + someCount + ` errors?(?:\.| in |$| \(\d+ fixed, ` + someCount + `)`},
	// eslint
	{"✖ ", " problem", `^✖ \d+ problems? \(` + someCount + ` error`},
	{"svelte-check found ", "", `^svelte-check found ` + someCount + ` error`},
	// oxlint
	{"Found ", " and ", `^Found \d+ warnings? and ` + someCount + ` error`},
	{"webpack ", " error", ` compiled with ` + someCount + ` error`},
	// vite
	{"error during build:|x Build failed|✗ Build failed|Build failed with ", "", ``},
	// CMake, GoogleTest, doctest
	{"Errors while running CTest|-- Configuring incomplete|[  FAILED  ] |***Test Failed***", "", ``},
	// PHPUnit, dotnet, Elixir, Next
	{"FAILURES!|ERRORS!|Failed!  - |== Compilation error in |Failed to compile.", "", ``},
	// RSpec, ExUnit, Minitest
	{numbers, " failure", `^\d+ (?:examples?|(?:doc)?tests?|runs),.* ` + someCount + ` failures?\b`},
	{"npm ERR! |npm error ", "", ``},
	// go test -json
	{`{"`, `"Action":"`, `^\{(?:"\w+":"[^"]*",)*"Action":"(?:build-)?fail"`},
}

// maxSummaryIndent is vitest's. Deeper text is more likely a test's own log.
const maxSummaryIndent = 6

type summary struct {
	start, word string
	pattern     func() *regexp.Regexp
}

// summariesByStart holds failureSummaries by their first byte.
var summariesByStart = sync.OnceValue(func() *[256][]summary {
	var index [256][]summary
	for _, entry := range failureSummaries {
		compiled := pattern(entry.pattern)
		for _, start := range alternatives(entry.starts) {
			index[start[0]] = append(index[start[0]], summary{start, entry.word, compiled})
		}
	}
	return &index
})

func isFailureSummary(l line) bool {
	_, rest, numbered := cutNumber(l.text)
	if l.indent > maxSummaryIndent || (numbered && !strings.HasPrefix(rest, " ")) {
		return false
	}
	for _, s := range summariesByStart()[l.text[0]] {
		if strings.HasPrefix(l.text, s.start) && strings.Contains(l.text, s.word) && s.pattern().MatchString(l.text) {
			return true
		}
	}
	return false
}
