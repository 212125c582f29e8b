package diagnostics

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/acarl005/stripansi"

	"marker-watch-mcp/markers"
)

var colouredLogs = []struct{ name, format string }{
	{"vitest", " \x1b[32m✓\x1b[39m test/cart.test.ts \x1b[2m>\x1b[22m totals \x1b[2m>\x1b[22m adds item %d to an empty cart \x1b[2m3ms\x1b[22m\n"},
	{"go test", "=== RUN   TestCart/item_%[1]d\n    cart_test.go:41: added an item to the cart\n\x1b[32m--- PASS\x1b[0m: TestCart/item_%[1]d (0.00s)\n"},
	{"server", "\x1b[2m2030-01-02 03:04:05\x1b[0m \x1b[32mINFO\x1b[0m request %d: GET /api/cart answered 200 in 3 ms\n"},
	{"tsc errors", "\x1b[96msrc/cart.ts\x1b[0m:\x1b[93m%d\x1b[0m:\x1b[93m9\x1b[0m - \x1b[91merror\x1b[0m\x1b[90m TS2322: \x1b[0m" +
		"Type 'string' is not assignable to type 'number'.\n\n\x1b[7m2\x1b[0m   const sum: number = \"three\";\n\x1b[7m \x1b[0m \x1b[91m        ~~~\x1b[0m\n\n"},
}

func scan(clean []byte) {
	f := NewFinder("/project")
	for l := range bytes.Lines(clean) {
		f.Line(l[:len(l)-1])
	}
	f.Report(false)
}

// lineFeeder passes the whole rows that a Screen writes to a Finder.
type lineFeeder struct{ *Finder }

func (f lineFeeder) Write(rows []byte) (int, error) {
	for l := range bytes.Lines(rows) {
		f.Line(bytes.TrimSuffix(l, []byte("\n")))
	}
	return len(rows), nil
}

func renderAndScan(raw []byte) {
	feeder := lineFeeder{NewFinder("/project")}
	screen := markers.NewScreen(feeder)
	_, _ = screen.Write(raw)
	_, _ = feeder.Write(screen.Rest())
	feeder.Report(false)
}

// keepBest times work, and keeps the run that other processes disturbed least.
func keepBest(best *time.Duration, work func()) {
	began := time.Now()
	work()
	if took := time.Since(began); *best == 0 || took < *best {
		*best = took
	}
}

func BenchmarkAgainstStripansi(b *testing.B) {
	for _, log := range colouredLogs {
		b.Run(log.name, func(b *testing.B) {
			text := numbered(5000, log.format)
			raw, clean := []byte(text), []byte(markers.Render([]byte(text)))
			var stripping, finding, both time.Duration
			for b.Loop() {
				keepBest(&stripping, func() { stripansi.Strip(text) })
				keepBest(&finding, func() { scan(clean) })
				keepBest(&both, func() { renderAndScan(raw) })
			}
			b.ReportMetric(float64(len(clean))/1e6/finding.Seconds(), "finder-MB/s")
			b.ReportMetric(float64(stripping)/float64(both), "x-stripansi")
		})
	}
}

// Linear time gives a ratio near 10.
func BenchmarkTenTimesTheOutput(b *testing.B) {
	var everything strings.Builder
	for _, path := range glob(b, "testdata/*.txt") {
		everything.WriteString(readFile(b, path))
	}
	once, tenTimes := []byte(strings.Repeat(everything.String(), 2)), []byte(strings.Repeat(everything.String(), 20))
	var small, large time.Duration
	for b.Loop() {
		keepBest(&small, func() { scan(once) })
		keepBest(&large, func() { scan(tenTimes) })
	}
	b.ReportMetric(float64(large)/float64(small), "10x/1x")
	b.ReportMetric(float64(len(tenTimes))/1e6/large.Seconds(), "finder-MB/s")
}
