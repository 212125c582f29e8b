package markers

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/acarl005/stripansi"
)

// cut gives a log to a new Cutter in pipe-sized reads, and times that.
func cut(rules *Rules, firstLine string, log []byte) time.Duration {
	cutter := rules.NewCutter(&countingSink{}, epoch)
	cutter.Write([]byte(firstLine), epoch)
	began := time.Now()
	for read := range slices.Chunk(log, 64<<10) {
		cutter.Write(read, epoch)
	}
	return time.Since(began)
}

func BenchmarkCutterFlood(b *testing.B) {
	log := colouredLog(4 << 20)
	began := time.Now()
	stripansi.Strip(string(log))
	stripping := time.Since(began)
	for _, c := range []struct {
		name, firstLine string
		config          Config
	}{
		{"unrecognised", "", Config{}},
		{"markers", startLine, Config{}},
		{"vitest", " DEV  v3.0.0\n", Config{}},
		{"explicit", "BEGIN\n", Config{StartMarker: "BEGIN", EndMarker: "END"}},
		{"any case", "begin\n", Config{StartPattern: "(?i)^begin$", EndPattern: "(?i)^finished$"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			rules, best := newFeed(b, c.config).rules, time.Hour
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				best = min(best, cut(rules, c.firstLine, log))
			}
			b.ReportMetric(float64(len(log))/1e6/best.Seconds(), "best-MB/s")
			b.ReportMetric(float64(stripping)/float64(best), "x-stripansi")
		})
	}
}

// Linear time gives a ratio near 10.
func BenchmarkOneLongLine(b *testing.B) {
	rules, line := newFeed(b, Config{}).rules, bytes.Repeat([]byte("x \x1b[1my\x1b[0m"), 5<<20)[:50<<20]
	small, large := time.Hour, time.Hour
	for b.Loop() {
		small, large = min(small, cut(rules, startLine, line[:5<<20])), min(large, cut(rules, startLine, line))
	}
	b.ReportMetric(float64(large)/float64(small), "50MB/5MB")
}

func BenchmarkScreen(b *testing.B) {
	log := colouredLog(4 << 20)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		_, _ = NewScreen(io.Discard).Write(log)
	}
}

func BenchmarkStartUp(b *testing.B) {
	for b.Loop() {
		newFeed(b, Config{})
	}
}
