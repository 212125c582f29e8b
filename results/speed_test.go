package results

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// ratio reports the best time of ours over the best time of base.
func ratio(b *testing.B, unit string, ours, base func()) {
	best := [2]time.Duration{time.Hour, time.Hour}
	for b.Loop() {
		for i, run := range []func(){ours, base} {
			began := time.Now()
			run()
			best[i] = min(best[i], time.Since(began))
		}
	}
	b.ReportMetric(float64(best[0])/float64(best[1]), unit)
}

// The short log is in memory and the long one on disk, so "bare" weighs a read call.
func BenchmarkPage(b *testing.B) {
	million, thousand := outputOf(b, numberedLines(1_000_000)), outputOf(b, numberedLines(1000))
	for name, use := range map[string]func(string){"bare": func(string) {}, "as JSON": func(page string) { must(json.Marshal(page)) }} {
		pages := func(output *Output) func() {
			return func() {
				for n := range 200 {
					text := must(output.Text())
					from := n * (text.Lines() - 100) / 200
					page, _, err := text.Page(Position{Line: from}, from+100, 20_000)
					use(must(page, err))
				}
			}
		}
		b.Run(name, func(b *testing.B) { ratio(b, "million/thousand", pages(million), pages(thousand)) })
	}
}

func BenchmarkSearch100MB(b *testing.B) {
	content := strings.Repeat(numberedLines(25_000), 95) + "the Linker FAILED: ОШИБКА\n"
	path, text := filepath.Join(b.TempDir(), "log"), textOf(b, content)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.Fatal(err)
	}
	for _, query := range []Query{{Pattern: "failed"}, {Pattern: "linker failed"}, {Pattern: "common"}, {Pattern: "ошибка"}, {Pattern: `panic|fail\w+:`, Regex: true}} {
		b.Run(query.Pattern, func(b *testing.B) {
			ratio(b, "x-grep", func() { search(b, text, query) }, func() {
				grep := exec.Command("grep", "-icE", query.Pattern, path)
				grep.Env = []string{"LC_ALL=C.UTF-8"}
				must(grep.Output())
			})
		})
	}
}
