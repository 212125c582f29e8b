package makefile

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"marker-watch-mcp/watcher/environ"
)

// BenchmarkNoOpTarget alternates a whole call with running make directly, and compares medians.
func BenchmarkNoOpTarget(b *testing.B) {
	dir := project(b, ".PHONY: noop\nnoop: ## Do nothing\n\t@:\n")
	file, runner := read(b, dir), newRunner(b, dir, RunnerConfig{})
	var direct, served []time.Duration
	for b.Loop() {
		began := time.Now()
		command := exec.Command("make", "noop")
		command.Dir = dir
		_, err := command.Output()
		must(b, err)
		direct, began = append(direct, time.Since(began)), time.Now()

		if _, err := (Selection{}).Lookup(file, "noop"); err != nil || file.Changed(environ.Current()) {
			b.Fatal("the target is gone")
		}
		_, err = succeed(b, runner, Request{Target: "noop", Timeout: time.Minute}).Diagnostics()
		must(b, err)
		served = append(served, time.Since(began))
	}
	slices.Sort(direct)
	slices.Sort(served)
	middle := len(direct) / 2
	b.ReportMetric(float64(served[middle])/float64(direct[middle]), "x-direct")
	b.ReportMetric(float64((served[middle] - direct[middle]).Microseconds()), "extra-µs")
}
