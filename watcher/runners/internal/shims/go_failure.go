package shims

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

var (
	goLogCall      = lazy.Regexp(`\.Logf?\(`)
	goFailCall     = lazy.Regexp(`\.(Errorf?|Fatalf?)\(|\b(assert|require)\.`)
	goCrashLine    = lazy.Regexp(`(?m)^(panic|fatal error): `)
	goTestifyError = lazy.Regexp(`(?m)^\s+Error:\s+(\S.*)`)
)

// sendFailure sends the end of a failed test. One whose subtests failed only counts if it has an error of its own.
func (r *goReader) sendFailure(run *goPackageRun, name string, test *goTestRun, event wire.Event) {
	run.failedFiles[event.File] = true
	failure := event
	failure.Kind = wire.Test
	isExplained := explainGoFailure(&failure, test.output.String(), run.listed.Dir)
	if test.hasFailedSubtest && !isAtFailingCall(failure) {
		r.send(event)
		return
	}
	failure.Detail = run.outputAbove(name) + failure.Detail
	if isExplained || !strings.Contains(name, "/") {
		r.send(failure)
		return
	}
	r.sendUnexplained(run)
	run.unexplained = &failure
}

// isAtFailingCall is strict, since a logger's lines look like errors too.
func isAtFailingCall(failure wire.Event) bool {
	at := strings.LastIndexByte(failure.Stack, ':')
	if at < 0 {
		return false
	}
	line := sourceLine(map[string][]string{}, failure.Stack[:at], failure.Stack[at+1:])
	return goFailCall().MatchString(line) && !goLogCall().MatchString(line)
}

// outputAbove returns what a subtest's parents have printed. Only the first of their subtests to fail gets it.
func (run *goPackageRun) outputAbove(name string) string {
	parent, parentName := run.parentOf(name)
	if parent == nil || parent.hasFailedSubtest {
		return ""
	}
	return run.outputAbove(parentName) + parent.output.String()
}

// withCrash adds the package's crash to an output that has none.
func (run *goPackageRun) withCrash(output string) string {
	crash := run.crash.String()
	if goCrashStart(output) >= 0 || goCrashStart(crash) < 0 {
		return output
	}
	return output + crash
}

// sendUnexplained sends the subtest that failed with no error, and gives it the panic that has come since.
func (r *goReader) sendUnexplained(run *goPackageRun) {
	failure := run.unexplained
	if failure == nil {
		return
	}
	run.unexplained = nil
	output := run.withCrash(failure.Detail)
	if output != failure.Detail {
		explainGoFailure(failure, output, run.listed.Dir)
	}
	r.send(*failure)
}

// explainPackage reports what failed in a package without a test's end: a timeout, an exit, or code outside the tests.
// The errors of a build are left to the compiler's own text.
func (r *goReader) explainPackage(run *goPackageRun, event goEvent) {
	wasBuilt := event.FailedBuild == "" && !strings.HasSuffix(run.summary, " failed]\n")
	if !wasBuilt || run.crash.Len() > 0 || len(run.tests) > 0 {
		r.send(wire.Event{Kind: wire.Unfinished, File: run.listed.folder})
	}
	for _, name := range slices.Sorted(maps.Keys(run.tests)) {
		test := run.tests[name]
		if test.paused || test.hasSubtests {
			run.text.Add(test.logs.String())
			continue
		}
		failure := run.eventFor(wire.Test, name)
		failure.Outcome = wire.Failed
		failure.Message = "the test binary ended during this test"
		explainGoFailure(&failure, run.withCrash(test.output.String()), run.listed.Dir)
		run.failedFiles[failure.File] = true
		r.send(failure)
	}
	if wasBuilt && len(run.failedFiles) == 0 {
		failure := wire.Event{Kind: wire.Error, File: run.listed.folder}
		failure.Message = "the package failed outside its tests"
		explainGoFailure(&failure, run.outside.String(), run.listed.Dir)
		r.send(failure)
	}
}

// goCrashStart returns where an output tells of a crash, or -1. A test's own text has no goroutines after it.
func goCrashStart(output string) int {
	found := goCrashLine().FindStringIndex(output)
	if found == nil || !strings.Contains(output[found[1]:], "\ngoroutine ") {
		return -1
	}
	return found[0]
}

// explainGoFailure fills in a failure's message and place from what its test printed.
// It reports whether it found an error, and not only logs.
func explainGoFailure(failure *wire.Event, output, dir string) bool {
	failure.Detail = output
	crash := goCrashStart(output)
	if crash >= 0 {
		heading, stack, _ := strings.Cut(output[crash:], "\n")
		failure.Message, _, _ = strings.Cut(heading, " [recovered")
		failure.Stack = stack
		return true
	}
	if strings.Contains(output, "WARNING: DATA RACE") {
		failure.Message = "data race"
		failure.Stack = output
		return true
	}
	sources := map[string][]string{}
	rest := output
	for line := range strings.Lines(output) {
		rest = rest[len(line):]
		match := goLogLine().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		file := match[1]
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		failure.Stack = file + ":" + match[2]
		failure.Message = cmp.Or(match[3], goMessageBelow(rest))
		// Logs and errors look alike, so only the source tells them apart.
		if !goLogCall().MatchString(sourceLine(sources, file, match[2])) {
			return true
		}
	}
	if strings.HasPrefix(output, "got:\n") {
		failure.Message = "the example's output differs"
	}
	return false
}

// goMessageBelow returns the message of an error whose first line is empty, as testify's is.
func goMessageBelow(text string) string {
	match := goTestifyError().FindStringSubmatch(text)
	if match != nil {
		return match[1]
	}
	return text
}

// sourceLine returns a line of a file, or "". It keeps the files that it reads in sources.
func sourceLine(sources map[string][]string, file, number string) string {
	if sources[file] == nil {
		var text []byte
		info, err := os.Stat(file)
		if err == nil && info.Mode().IsRegular() {
			text, _ = os.ReadFile(file)
		}
		sources[file] = strings.Split(string(text), "\n")
	}
	line, err := strconv.Atoi(number)
	if err != nil || line < 1 || line > len(sources[file]) {
		return ""
	}
	return sources[file][line-1]
}
