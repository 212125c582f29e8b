package diagnostics

import (
	"regexp"
	"strings"
	"sync"
)

// A reader looks at a line and reports whether it took it. It may add a
// finding, begin a block, or note something for later lines.
type reader func(f *Finder, l line) bool

// formats lists the readers by the text that their lines start with, after any
// indentation. Lines that start with a file's name go to readColonLine instead.
func formats() []formatGroup {
	return []formatGroup{
		{(*Finder).readGoTestEvent, []string{"=== ", "--- "}},
		{(*Finder).readGoPackageEnd, []string{"FAIL\t"}},
		{(*Finder).readGoExample, []string{"got:"}},
		{(*Finder).readGoPanic, []string{"panic: ", "fatal error: ", "WARNING: DATA RACE"}},

		{(*Finder).readArrow, []string{"--> "}},
		{(*Finder).readRustPanic, []string{"thread '"}},
		{(*Finder).readRustTestResult, []string{"test "}},
		{(*Finder).readRustSection, []string{"---- ", "failures:", "successes:"}},
		{(*Finder).readRustTestError, []string{"Error: ", "note: test did not panic"}},

		{(*Finder).readPytestSection, []string{"="}},
		{(*Finder).readPytestCase, []string{"_"}},
		{(*Finder).readPytestSummary, []string{"FAILED ", "ERROR "}},
		{(*Finder).readConftestError, []string{"ImportError while loading conftest"}},
		{(*Finder).readTraceback, []string{"Traceback (most recent call last):", `File "`}},

		{(*Finder).readTestFileResult, []string{"FAIL ", "PASS ", "Test Suites:"}},
		{(*Finder).readJestFailure, []string{"● "}},
		{(*Finder).readConsoleOutput, []string{"console.", "stdout | ", "stderr | "}},
		{(*Finder).readVitestRule, []string{"⎯"}},
		{(*Finder).readVitestList, []string{"❯ ", "× "}},
		{(*Finder).readNodeTest, []string{"✖ ", "⚠ "}},
		{(*Finder).readTAP, []string{"not ok ", "TAP version "}},
		{(*Finder).readStack, []string{"at "}},
		{(*Finder).readNodeExit, []string{"Node.js v"}},

		{(*Finder).readEsbuild, []string{"✘ [ERROR] ", "X [ERROR] ", "▲ [WARNING] "}},
		{(*Finder).readRollup, []string{"[!] ", "(!) "}},
		{(*Finder).readViteFailure, []string{"error during build:", "Build failed with "}},
		{(*Finder).readViteError, []string{"[", "Error: ", `Could not resolve "`, "Could not load "}},
		{(*Finder).readViteFile, []string{"file: ", "File: "}},
		{(*Finder).readBox, []string{"╭─["}},
		{(*Finder).readWebpack, []string{"ERROR", "WARNING"}},

		{(*Finder).readListedProblem, strings.Split("0123456789", "")},
		{(*Finder).readMaven, []string{"[ERROR] ", "[WARNING] "}},
		{(*Finder).readLinkerNote, []string{"= note: "}},
		{(*Finder).readAppleLinker, []string{`"_`}},
	}
}

// someCount matches a number above zero.
const someCount = `[1-9]\d*`

// failureSummaries are lines that prove a failure without describing it. Each
// is known by its start, a word that is quick to look for, and a pattern.
var failureSummaries = []struct{ starts, word, pattern string }{
	{"FAIL", "", `^FAIL(?:$|[\t :])|^FAILED(?: \(\w+=|: )`},                                                                  // go, jest, vitest, unittest, ninja
	{"DONE ", ", ", `^DONE \d+ .* \d+ (?:failure|error)s?\b`},                                                                // gotestsum
	{"Test", "failed", `^Test(?:s| Suites| Files):? +` + someCount + ` failed`},                                              // jest, vitest
	{"Errors ", "", `^Errors +` + someCount + ` errors?$`},                                                                   // vitest
	{"ℹ fail|ℹ cancelled|# fail|# cancelled", "", `^\S+ \w+ +` + someCount + `$`},                                            // node
	{"test result: FAILED|error: could not compile|error: aborting due to|error: test failed|error: doctest failed", "", ``}, // cargo
	{"make|gmake", "***", `^g?make(?:\[\d+\])?: \*\*\* `},
	{"ninja: build stopped|collect2: error|BUILD FAILED|[INFO] BUILD FAILURE", "", ``},
	{"=", " in ", `^=+ (?:.*, )?` + someCount + ` (?:failed|errors?)\b.* in \d`},                          // pytest
	{"1|2|3|4|5|6|7|8|9", " fail", `^\d+ (?:failing$|failed(?:, \d+ \w+)* in \d)`},                        // mocha, pytest -q
	{"1|2|3|4|5|6|7|8|9", " error", `^\d+ errors?(?:$| generated\.$|, \d+ warning| in \d[\d.]*s)`},        // javac, clang, pyright
	{"Found ", " error", `^Found ` + someCount + ` errors?(?:\.| in |$| \(\d+ fixed, ` + someCount + `)`}, // tsc, mypy, ruff
	{"✖ ", " problem", `^✖ \d+ problems? \(` + someCount + ` error`},                                      // eslint
	{"webpack ", " error", ` compiled with ` + someCount + ` error`},
	{"error during build:|x Build failed|✗ Build failed|Build failed with ", "", ``}, // vite
	{"npm ERR! |npm error ", "", ``},
	{`{"`, `"Action":"`, `^\{(?:"\w+":"[^"]*",)*"Action":"(?:build-)?fail"`}, // go test -json
}

// maxSummaryIndent is vitest's. Deeper text is more likely a test's own log.
const maxSummaryIndent = 6

type formatGroup struct {
	read   reader
	starts []string
}

type format struct {
	start string
	read  reader
}

type summary struct {
	start, word string
	pattern     func() *regexp.Regexp
}

// A formatIndex holds both tables by first byte, so most lines meet no entry.
type formatIndex struct {
	formats   [256][]format
	summaries [256][]summary
}

var indexedFormats = sync.OnceValue(func() *formatIndex {
	index := new(formatIndex)
	for _, group := range formats() {
		for _, start := range group.starts {
			index.formats[start[0]] = append(index.formats[start[0]], format{start, group.read})
		}
	}
	for _, entry := range failureSummaries {
		compiled := pattern(entry.pattern)
		for start := range strings.SplitSeq(entry.starts, "|") {
			index.summaries[start[0]] = append(index.summaries[start[0]], summary{start, entry.word, compiled})
		}
	}
	return index
})

func (index *formatIndex) isFailureSummary(l line) bool {
	if l.indent > maxSummaryIndent {
		return false
	}
	for _, s := range index.summaries[l.text[0]] {
		if strings.HasPrefix(l.text, s.start) && strings.Contains(l.text, s.word) && s.pattern().MatchString(l.text) {
			return true
		}
	}
	return false
}
