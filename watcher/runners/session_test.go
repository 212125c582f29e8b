package runners

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"marker-watch-mcp/watcher/environ"
	"marker-watch-mcp/watcher/runners/internal/wire"
)

const (
	beginLine = `{"kind":"begin","run":"1","runner":"jest","file":"."}` + "\n"
	passLine  = `{"kind":"test","run":"1","file":"a.js","name":"s > a","outcome":"passed"}` + "\n"
	failLine  = `{"kind":"test","run":"1","file":"a.js","name":"b","outcome":"failed","message":"\u001b[31mboom\nmore"}` + "\n"
	endLine   = `{"kind":"end","run":"1"}` + "\n"
)

func collect(events string) *collector {
	c := newCollector(wire.Plan{Root: "/shop", Mode: wire.All}, Request{Root: "/shop"})
	lines := wire.Lines{Take: c.takeLine}
	_, _ = lines.Write([]byte(events))
	lines.Flush()
	return c
}

func TestOnlyAWholeReportIsComplete(t *testing.T) {
	whole := beginLine + passLine + endLine
	expect(t, "the whole report", collect(whole).snapshot().Complete, true)
	for length := range len(whole) {
		expect(t, fmt.Sprintf("the first %d bytes", length), collect(whole[:length]).snapshot().Complete, false)
	}
	for name, events := range map[string]string{
		"a broken line":          beginLine + passLine[:30] + "\n" + endLine,
		"an unknown kind":        beginLine + `{"kind":"garbled","run":"1"}` + "\n" + endLine,
		"an unknown outcome":     beginLine + strings.Replace(passLine, "passed", "fine", 1) + endLine,
		"a test after the end":   whole + passLine,
		"a second, unended run":  whole + strings.Replace(beginLine, `"1"`, `"2"`, 1),
		"a line that never ends": beginLine + strings.Repeat("x", 3<<20) + endLine,
	} {
		expect(t, name, collect(events).snapshot().Complete, false)
	}
}

func TestAFailureWaitsASecondForItsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := collect(beginLine + failLine)
		due := c.settleUntil(time.Now())
		expect(t, "the wait", time.Until(due), time.Second)
		expect(t, "failures before it", c.snapshot().Failures, nil)
		c.settleUntil(due)
		want := []Failure{{ID: "a.js::b", Test: "b", TestFile: "a.js", File: "a.js", Message: "boom"}}
		expect(t, "failures after it", c.snapshot().Failures, want)

		c = collect(beginLine + failLine + `{"kind":"fileEnd","run":"1","file":"a.js"}` + "\n")
		expect(t, "failures at the file's end", c.snapshot().Failures, want)
	})
}

func FuzzEvents(f *testing.F) {
	f.Add(beginLine + passLine + failLine + endLine)
	f.Add(beginLine + `{"kind":"error","run":"1","stack":"at /shop/a.js:1","fix":["a b"]}` + "\n")
	f.Fuzz(func(t *testing.T, events string) {
		c := collect(events)
		c.settleAll()
		report := c.snapshot()
		if len(report.Failures) < report.Counts.Failed {
			t.Errorf("%d tests failed, and %d are listed", report.Counts.Failed, len(report.Failures))
		}
		if report.Complete && !strings.HasSuffix(events, "\n") {
			t.Error("a report that was cut off is complete")
		}
	})
}

func heapInUse() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestFiftyThousandFailuresFitInThirtyMiB(t *testing.T) {
	const tests = 50_000
	session := must(Prepare(Request{Root: t.TempDir(), Argv: []string{"true"}}))
	events := must(wire.NewWriter(session.folder))
	defer events.Close()
	before := heapInUse()
	events.Send(wire.Event{Kind: wire.Begin, Runner: "jest", File: "."})
	for i := range tests {
		events.Send(wire.Event{
			Kind: wire.Test, Outcome: Failed, File: fmt.Sprintf("packages/shop/test/file%d.test.js", i/100),
			Name:    fmt.Sprintf("a suite with a name > does the thing number %d", i),
			Message: strings.Repeat("m", 500), Detail: strings.Repeat("output ", 300),
		})
	}
	events.Send(wire.Event{Kind: wire.End})
	report := session.Close()
	used := heapInUse() - before
	if used > 30<<20 {
		t.Errorf("the report takes %d MiB", used>>20)
	}
	expect(t, "complete", report.Complete, true)
	expect(t, "counted, listed and named", []int{report.Counts.Failed, len(report.Failures), len(report.Outcomes())}, []int{tests, tests, tests})
	expect(t, "length of the first detail", len(report.Failures[0].Detail), 2100)
	expectIn(t, "what was cut", strings.Join(report.Cut, " "), "detail was left out")
}

func TestTheFolderIsPrivateOutsideTheProjectAndRemoved(t *testing.T) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	session := must(Prepare(Request{Root: root, Dir: root, Argv: []string{"true"}, Env: environ.Env{"PATH=/bin"}}))
	expect(t, "mode", must(os.Stat(session.folder)).Mode().Perm(), 0o700)
	expect(t, "files in the project", len(must(os.ReadDir(root))), 0)
	expect(t, "environment without the additions", wire.PlainEnv(session.Env, session.folder), environ.Env{"PATH=/bin"})
	session.Close()
	session.Close()
	_, err := os.Stat(session.folder)
	expect(t, "removed", os.IsNotExist(err), true)
}

func TestCouldRun(t *testing.T) {
	pytest := Request{Root: "/shop", Dir: "/shop/api", Argv: shell("uv run pytest -q")}
	unknown := Request{Root: "/shop", Dir: "/shop", Argv: shell("./test.sh")}
	viaMake := Request{Root: "/shop", Dir: "/shop", Argv: shell("make test"), Programs: []string{"/usr/bin/go"}}
	for _, c := range []struct {
		name    string
		request Request
		value   string
		want    bool
	}{
		{"a test in its folder", pytest, "api/test_a.py::A > b", true},
		{"an absolute path", pytest, "/shop/api/test_a.py", true},
		{"a folder above", pytest, ".", true},
		{"another folder", pytest, "web/test_a.py", false},
		{"another language", pytest, "api/a.test.ts", false},
		{"outside the project", unknown, "../test_a.py", false},
		{"an unknown command", unknown, "a_test.go", true},
		{"make may start more than is known", viaMake, "test_a.py", true},
	} {
		expect(t, c.name, c.request.CouldRun(c.value), c.want)
	}
}

func BenchmarkPrepare(b *testing.B) {
	root := must(filepath.Abs("."))
	request := Request{Root: root, Dir: root, Argv: shell("npm test"), Env: environ.Current()}
	for b.Loop() {
		session := must(Prepare(request))
		b.StopTimer()
		session.Close()
		b.StartTimer()
	}
}
