package diagnostics

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A reader looks at a line and reports whether the line is of its format. A reader may add a finding, begin a
// block, or note something for later lines.
type reader func(f *Finder, l line) bool

// formats lists the readers by the text that their lines start with, after any
// indentation and log level. Lines that start with a file's name go to readColonLine
// instead. Formats that need no code are in shortFormats and testHeadings.
func formats() []formatGroup {
	return []formatGroup{
		{(*Finder).readMakeProgress, []string{"make:", "make[", "gmake", "ninja: "}},
		{(*Finder).readBanner, []string{"> ", "RUN ", "DEV "}},
		{(*Finder).readScriptStart, []string{"$ "}},
		{(*Finder).readFailedFolder, []string{
			"npm error path ", "npm ERR! path ", `× "pnpm recursive run" failed in `,
		}},
		{(*Finder).readToolEnd, []string{"Duration  ", "Exit status "}},

		{(*Finder).readGoTestEvent, []string{"=== ", "--- "}},
		{(*Finder).readGoPackageEnd, []string{"FAIL\t"}},
		{(*Finder).readGoExample, []string{"got:"}},
		{(*Finder).readGoPanic, []string{"panic: ", "fatal error: ", "WARNING: DATA RACE"}},

		{(*Finder).readArrow, []string{"--> ", "┌─ ", "└─ "}},
		{(*Finder).readRustPanic, []string{"thread '"}},
		{(*Finder).readRustTestResult, []string{"test "}},
		{(*Finder).readRustSection, []string{"---- ", "failures:", "successes:"}},
		{(*Finder).readRustTestError, []string{"Error: ", "note: test did not panic"}},

		{(*Finder).readPytestSection, []string{"="}},
		{(*Finder).readPytestCase, []string{"_"}},
		{(*Finder).readPytestSummary, []string{"FAILED ", "ERROR "}},
		{(*Finder).readConftestError, []string{"ImportError while loading conftest"}},
		{(*Finder).readPythonDoctest, []string{`File "`}},
		{(*Finder).readTraceback, []string{"Traceback (most recent call last):", `File "`}},

		{(*Finder).readTestFileResult, []string{"FAIL ", "PASS ", "Test Suites:"}},
		{(*Finder).readJestFailure, []string{"● "}},
		{(*Finder).readConsoleOutput, []string{"console.", "stdout | ", "stderr | "}},
		{(*Finder).readVitestRule, []string{"⎯"}},
		{(*Finder).readVitestList, []string{"❯ ", "× "}},
		{(*Finder).readNodeTest, []string{"✖ ", "⚠ "}},
		{(*Finder).readTAP, []string{"not ok ", "TAP version "}},
		{(*Finder).readBunBanner, []string{"bun test v", "Ran "}},
		{(*Finder).readBunFailure, []string{"^", "(fail) ", "✗ ", "# Unhandled error"}},
		{(*Finder).readStack, []string{"at "}},
		{(*Finder).readNodeExit, []string{"Node.js v"}},

		{(*Finder).readEsbuild, []string{"✘ [ERROR] ", "X [ERROR] ", "▲ [WARNING] "}},
		{(*Finder).readRollup, []string{"[!] ", "(!) "}},
		{(*Finder).readViteFailure, []string{"error during build:", "Build failed with "}},
		{(*Finder).readViteError, []string{"[", "Error: ", `Could not resolve "`, "Could not load "}},
		{(*Finder).readViteFile, []string{"file: ", "File: "}},
		{(*Finder).readBox, []string{"╭─["}},
		{(*Finder).readWebpack, []string{"ERROR", "WARNING"}},
		{(*Finder).readNextHeading, []string{
			"Failed to compile", "Error: Turbopack build failed", "Turbopack build encountered",
			"⚠ Compiled with warnings",
		}},
		{(*Finder).readNextPlace, []string{"./", "⨯ ./", "⚠ ./"}},

		{(*Finder).readNumbered, strings.Split(digits, "")},
		{(*Finder).readPrettierHeading, []string{"Checking formatting..."}},
		{(*Finder).readUnformattedHeading, []string{"The following files ", "> The following files "}},
		{(*Finder).readPHPTable, []string{"FILE: ", "Line  "}},
		{(*Finder).readKotlin, []string{"e: ", "w: "}},
		{(*Finder).readListHeading, []string{
			"Failures:", "Pending:", "There was ", "There were ", "Finished in ", "Tests: ",
		}},
		{(*Finder).readGoogleTestStart, []string{"[ RUN  "}},
		{(*Finder).readCtestLine, []string{"Start "}},
		{(*Finder).readLinkerNote, []string{"= note: "}},
		{(*Finder).readAppleLinker, []string{`"_`}},
	}
}

// readNumbered reads the lines that start with a number, by the sign after it.
func (f *Finder) readNumbered(l line) bool {
	switch _, rest, _ := cutNumber(l.text); {
	case strings.HasPrefix(rest, ":"):
		return f.readCtestCommand(rest) || f.readListedProblem(l)
	case strings.HasPrefix(rest, ">"): // MSBuild numbers its nodes
		return f.readColonLine(l.with(rest[1:]))
	case strings.HasPrefix(rest, "%"):
		return f.readCtestLine(l)
	case strings.HasPrefix(rest, ") "):
		return slices.ContainsFunc(f.byStart.numberedHeadings, func(read reader) bool { return read(f, l) })
	}
	return false
}

type formatGroup struct {
	read   reader
	starts []string
}

// A format is a reader with the text that its lines start or end with.
type format struct {
	text string
	read reader
}

type placedFormat struct {
	text string
	read func(f *Finder, rest line, p place) bool
}

type summary struct {
	start, word string
	pattern     func() *regexp.Regexp
}

// A formatIndex holds the tables by first or last byte, so most lines meet no entry.
type formatIndex struct {
	formats, endings [256][]format
	afterPlace       []placedFormat
	numberedHeadings []reader
	summaries        [256][]summary
}

var indexedFormats = sync.OnceValue(func() *formatIndex {
	index := new(formatIndex)
	for _, entry := range shortFormats {
		read := entry.reader()
		index.addStarts(func(f *Finder, l line) bool { return read(f, l, place{}) }, alternatives(entry.starts))
	}
	for _, group := range formats() {
		index.addStarts(group.read, group.starts)
	}
	index.addEndings((*Finder).readCtestLine, []string{" sec"})
	index.addEndings((*Finder).readBunFile, []string{":"})
	for _, heading := range testHeadings {
		read := heading.reader()
		index.addStarts(read, alternatives(heading.starts))
		index.addEndings(read, alternatives(heading.ends))
		if heading.numbered {
			index.numberedHeadings = append(index.numberedHeadings, read)
		}
	}
	for _, entry := range afterPlace {
		read := entry.reader()
		for _, start := range alternatives(entry.starts) {
			index.afterPlace = append(index.afterPlace, placedFormat{start, read})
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

func alternatives(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == '|' })
}

func (index *formatIndex) addStarts(read reader, starts []string) {
	for _, start := range starts {
		index.formats[start[0]] = append(index.formats[start[0]], format{start, read})
	}
}

func (index *formatIndex) addEndings(read reader, ends []string) {
	for _, end := range ends {
		last := end[len(end)-1]
		index.endings[last] = append(index.endings[last], format{end, read})
	}
}
