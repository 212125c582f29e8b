package diagnostics

import (
	"strings"
	"sync"
)

// A readFunc looks at a line and reports whether the line is of its format. It may add a finding, begin a block, or
// note something in its reader for later lines.
type readFunc func(out *output, l line) bool

// readers holds, for one task, the reader of each tool whose lines depend on earlier ones. No reader sees another.
type readers struct {
	bun        bunReader
	colons     colonReader
	ctest      ctestReader
	folders    folderReader
	formatters formatterReader
	ginkgo     ginkgoReader
	goTests    goTestReader
	googleTest googleTestReader
	jest       jestReader
	lintLists  lintListReader
	next       nextReader
	node       nodeReader
	pytest     pytestReader
	rust       rustReader
	testLists  testListReader
	vite       viteReader
	vitest     vitestReader

	// bound is what formats returns, once a line has needed it.
	bound []format
}

// A format is a readFunc with the ways in which its lines start or end, after any indentation and log level.
type format struct {
	read         readFunc
	starts, ends []string
}

func starting(read readFunc, starts ...string) format { return format{read: read, starts: starts} }
func ending(read readFunc, ends ...string) format     { return format{read: read, ends: ends} }

// formats lists the formats that need code, in the order in which they are tried. The others are in shortFormats and
// testHeadings.
func (r *readers) formats() []format {
	return []format{
		starting(r.folders.readMakeProgress, "make:", "make[", "gmake", "ninja: "),
		starting(r.folders.readBanner, "> ", "RUN ", "DEV "),
		starting(r.folders.readScriptStart, "$ "),
		starting(r.folders.readFailedFolder, "npm error path ", "npm ERR! path ", `× "pnpm recursive run" failed in `),
		starting(r.folders.readToolEnd, "Duration  ", "Exit status "),

		starting(r.ginkgo.readHeading, "• [FAILED]", "• [PANICKED]", "• [TIMEDOUT]", "• [INTERRUPTED]"),
		starting(r.ginkgo.readHeading, "[BeforeSuite] [", "[SynchronizedBeforeSuite] [", "[AfterSuite] ["),
		starting(r.ginkgo.readFailure, "[FAILED] ", "[PANICKED] ", "[TIMEDOUT] ", "[INTERRUPTED] "),
		starting(r.ginkgo.readSuiteEnd, "--- FAIL: "),
		starting(r.goTests.readEvent, "=== ", "--- "),
		starting(r.goTests.readPackageEnd, "FAIL\t"),
		starting(r.goTests.readGotestsumResult, "FAIL "),
		starting(r.goTests.readExample, "got:"),
		starting(r.goTests.readPanic, "panic: ", "fatal error: ", "WARNING: DATA RACE"),

		starting(r.rust.readArrow, "--> ", "┌─ ", "└─ "),
		starting(r.rust.readPanic, "thread '"),
		starting(r.rust.readResult, "test "),
		starting(r.rust.readSection, "---- ", "failures:", "successes:"),
		starting(r.rust.readError, "Error: ", "note: test did not panic"),

		starting(r.pytest.readSection, "="),
		starting(r.pytest.readCase, "_"),
		starting(readPytestSummary, "FAILED ", "ERROR "),
		starting(readConftestError, "ImportError while loading conftest"),
		starting(readPythonDoctest, `File "`),
		starting(readTraceback, "Traceback (most recent call last):", groupHeading, `File "`),
		starting(readFatalPythonError, "Fatal Python error: "),

		starting(readVitestFailure, "FAIL "),
		starting(readVitestRule, "⎯"),
		starting(r.vitest.readList, "❯ ", "× "),
		starting(r.jest.readFileResult, "FAIL ", "PASS ", "Test Suites:"),
		starting(r.jest.readFailure, "● "),
		starting(readConsoleOutput, "console.", "stdout | ", "stderr | "),
		starting(r.node.readTest, "✖ ", "⚠ "),
		starting(r.node.readTAP, "not ok ", "TAP version "),
		starting(r.bun.readBanner, "bun test v", "Ran "),
		starting(r.bun.readFailure, "^", "(fail) ", "✗ ", "# Unhandled error"),
		ending(r.bun.readFile, ":"),
		starting(r.node.readStack, "at "),
		starting(r.node.readExit, "Node.js v"),

		starting(readSvelteMessage, "Error: ", "Warn: ", "Hint: "),
		ending(readSvelteRecord, `"`),
		starting(r.lintLists.readSignedProblem, "✖ ", "⚠ "),

		starting(readEsbuild, "✘ [ERROR] ", "X [ERROR] ", "▲ [WARNING] "),
		starting(readRollup, "[!] ", "(!) "),
		starting(r.vite.readFailure, "error during build:", "Build failed with "),
		starting(r.vite.readError, "[", "Error: ", `Could not resolve "`, "Could not load "),
		starting(readViteFile, "file: ", "File: "),
		starting(readSignedBox, "╭─[", ",-["),
		starting(readBox, "╭─["),
		starting(readWebpack, "ERROR", "WARNING"),
		starting(r.next.readHeading,
			"Failed to compile", "Error: Turbopack build failed", "Turbopack build encountered", "⚠ Compiled with warnings"),
		starting(r.next.readPlace, "./", "⨯ ./", "⚠ ./"),

		starting(r.readNumbered, strings.Split(digits, "")...),
		starting(r.formatters.readHeading, "Checking formatting...", "The following files ", "> The following files "),
		starting(readPHPTable, "FILE: ", "Line  "),
		starting(readKotlin, "e: ", "w: "),
		starting(r.testLists.readHeading, "Failures:", "Pending:", "There was ", "There were ", "Finished in ", "Tests: "),

		starting(r.googleTest.readStart, "[ RUN  "),
		ending(r.googleTest.readAssertion, ": Failure", ": FAILED:"),
		starting(r.ctest.readLine, "Start "),
		ending(r.ctest.readLine, " sec"),
		starting(readLinkerNote, "= note: "),
		starting(readAppleLinker, `"_`),
	}
}

// read offers a line to the formats that start or end as it does, and then to those that start with a file's name.
// It reports whether one accepted.
func (r *readers) read(out *output, l line) bool {
	if l.text == "" {
		return false
	}
	index := indexedFormats()
	for _, entry := range index.starts[l.text[0]] {
		if strings.HasPrefix(l.text, entry.text) && entry.read(r, out, l) {
			return true
		}
	}
	for _, entry := range index.ends[l.text[len(l.text)-1]] {
		if strings.HasSuffix(l.text, entry.text) && entry.read(r, out, l) {
			return true
		}
	}
	switch {
	case r.formatters.isUnderHeading() && r.formatters.readFile(out, l):
	case out.level.isProblem() && readLeveled(out, l):
	case r.goTests.isInTest() && r.goTests.readLog(out, l):
	case r.colons.read(out, l):
	default:
		return guess(out, l)
	}
	return true
}

// readNumbered reads the lines that start with a number, by the sign after it.
func (r *readers) readNumbered(out *output, l line) bool {
	_, rest, _ := cutNumber(l.text)
	switch {
	case strings.HasPrefix(rest, ":"):
		return r.ctest.readCommand(out, rest) || r.lintLists.readProblem(out, l)
	case strings.HasPrefix(rest, ">"): // MSBuild numbers its nodes
		return r.colons.read(out, l.with(rest[1:]))
	case strings.HasPrefix(rest, "%"):
		return r.ctest.readLine(out, l)
	case strings.HasPrefix(rest, ") "):
		return r.testLists.readNumbered(out, l)
	}
	return false
}

// A formatIndex holds the formats by first or last byte, so that most lines meet none. All tasks share it.
type formatIndex struct {
	starts, ends [256][]indexEntry
}

type indexEntry struct {
	text string
	read func(r *readers, out *output, l line) bool
}

var indexedFormats = sync.OnceValue(func() *formatIndex {
	index := new(formatIndex)
	for _, short := range shortFormats {
		index.addPlain(short.format())
	}
	for at, coded := range new(readers).formats() {
		index.add(coded, func(r *readers, out *output, l line) bool {
			if r.bound == nil {
				r.bound = r.formats()
			}
			return r.bound[at].read(out, l)
		})
	}
	for _, heading := range headingFormats() {
		index.addPlain(heading)
	}
	return index
})

// addPlain adds a format that belongs to no reader.
func (index *formatIndex) addPlain(f format) {
	index.add(f, func(_ *readers, out *output, l line) bool { return f.read(out, l) })
}

func (index *formatIndex) add(f format, read func(*readers, *output, line) bool) {
	for _, start := range f.starts {
		index.starts[start[0]] = append(index.starts[start[0]], indexEntry{start, read})
	}
	for _, end := range f.ends {
		last := end[len(end)-1]
		index.ends[last] = append(index.ends[last], indexEntry{end, read})
	}
}

func alternatives(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == '|' })
}
