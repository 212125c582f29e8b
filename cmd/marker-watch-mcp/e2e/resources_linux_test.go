package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// processes returns those that the test has started, which carry its E2E variable.
// With onlyOurs it leaves out the watcher and its children.
func (p *project) processes(onlyOurs bool) (pids []int) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*")) {
		environment, _ := os.ReadFile(path + "/environ")
		program, _ := os.Readlink(path + "/exe")
		if strings.Contains(string(environment), "E2E="+p.outside+"\x00") && (!onlyOurs || program == binary) {
			pids = append(pids, must(strconv.Atoi(filepath.Base(path))))
		}
	}
	return pids
}

// withOwnTemporaryFolder gives the program a TMPDIR for awaitNothingLeft to look into.
func (p *project) withOwnTemporaryFolder() *project {
	p.ok(os.Mkdir(p.outside+"/tmp", 0o700))
	return p.with("TMPDIR=" + p.outside + "/tmp")
}

func (p *project) awaitNothingLeft() {
	p.Helper()
	eventually(p, "no process is left", func() bool { return len(p.processes(false)) == 0 })
	equal(p, "files in TMPDIR", p.sh(`ls -A "$E2E/tmp"`), "")
}

// statusOf adds up a field of /proc/PID/status.
func statusOf(field string, pids ...int) (sum int) {
	for _, pid := range pids {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if _, after, found := strings.Cut(string(status), "\n"+field+":"); found {
			sum += must(strconv.Atoi(strings.Fields(after)[0]))
		}
	}
	return sum
}

// The figures are the server's and the keeper's resident memory, added up, so pages that they share count twice.
func BenchmarkMemory(b *testing.B) {
	smallBuild := "@@build:start@@\n" + strings.Repeat("a.c:1:1: error: x\n", 20) + "@@build:end@@\n"
	for name, flood := range map[string]string{
		"Coloured":    colouredFlood(50 << 20),
		"OneLine":     "@@build:start@@\n" + strings.Repeat("x", 50<<20) + "\n@@build:end@@\n",
		"EmptyLines":  "@@build:start@@\n" + strings.Repeat("\n", 50<<20) + "@@build:end@@\n",
		"SmallBuilds": strings.Repeat(smallBuild, 100_000),
	} {
		b.Run(name, func(b *testing.B) {
			p := newProject(b, "flood", flood)
			requests := p.pipe("requests")
			a := p.connect("--no-pty", "--", "sh", "-c", onRequest("requests"))
			a.toolNames()
			<-time.After(time.Second) // idle
			idle, version := statusOf("VmRSS", p.processes(true)...), 0
			idlePrivate := statusOf("RssAnon", p.processes(true)...)
			for b.Loop() {
				must(requests.WriteString("flood\n"))
				version += strings.Count(flood, "@@build:end@@")
				a.build(version)
				a.call("search_output", `"pattern":"x"`)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(idle)/1024, "idle-MiB")
			b.ReportMetric(float64(idlePrivate)/1024, "idle-private-MiB")
			b.ReportMetric(float64(statusOf("VmHWM", p.processes(true)...))/1024, "peak-MiB")
		})
	}
}

// Time and memory against the number of files, up to just under the limit.
func BenchmarkMemoryOfRuns(b *testing.B) {
	for _, files := range []int{30_000, 180_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			p, edits := largeProject(b, files), 0
			a := p.connect("--run", "true")
			a.verdict("passed")
			for b.Loop() {
				edits++
				p.write("src/0/0/file0.ts", strings.Repeat("x", edits))
				a.verdict("passed")
			}
			b.ReportMetric(float64(statusOf("VmHWM", p.processes(true)...))/1024, "peak-MiB")
		})
	}
}
