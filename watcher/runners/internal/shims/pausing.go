package shims

import (
	"sync"
	"time"

	"marker-watch-mcp/watcher/runners/internal/wire"
)

// pauseTime is the silence after which a tool has printed all of a failure's output, which it does in one go.
const pauseTime = 200 * time.Millisecond

// pausingLines is a writer of lines that also tells when they have paused, for text in which nothing marks the end
// of a failure but the next test's line. It never calls its two functions at once.
type pausingLines struct {
	mutex    sync.Mutex
	lines    wire.Lines
	timer    *time.Timer
	isClosed bool
}

func newPausingLines(take func(line []byte), paused func()) *pausingLines {
	p := &pausingLines{lines: wire.Lines{Take: take}}
	p.timer = time.AfterFunc(pauseTime, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if !p.isClosed {
			paused()
		}
	})
	return p
}

func (p *pausingLines) Write(chunk []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.timer.Reset(pauseTime)
	return p.lines.Write(chunk)
}

// Close passes on a last line. Neither function is called after it.
func (p *pausingLines) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.timer.Stop()
	p.lines.Flush()
	p.isClosed = true
}
