package proc

import (
	"errors"
	"os"
	"sync"
	"syscall"
)

const (
	readSize = 256 << 10
	// maxDrain is more than a pipe or terminal holds, so a drain that reaches it
	// has passed all that was written before it began.
	maxDrain = 1 << 20
)

var readBuffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// A pump hands a descriptor's bytes to a function, in order and one call at a time.
type pump struct {
	file    *os.File // non-blocking
	raw     syscall.RawConn
	deliver func([]byte)
	done    chan struct{}

	mu    sync.Mutex
	ended bool
}

func startPump(file *os.File, deliver func([]byte)) *pump {
	p := &pump{file: file, deliver: deliver, done: make(chan struct{})}
	p.raw, _ = file.SyscallConn() // fails only for a nil file
	go func() {
		defer close(p.done)
		_ = p.raw.Read(func(fd uintptr) bool {
			for {
				if count, ended := p.read(fd); count == 0 {
					return ended
				}
			}
		})
		_ = file.Close()
	}()
	return p
}

// read delivers one read's worth. Linux ends a terminal's output with EIO.
func (p *pump) read(fd uintptr) (count int, ended bool) {
	buffer := readBuffers.Get().(*[readSize]byte)
	defer readBuffers.Put(buffer)
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.ended {
		count, err := syscall.Read(int(fd), buffer[:])
		switch {
		case count > 0:
			p.deliver(buffer[:count])
			return count, false
		case errors.Is(err, syscall.EAGAIN):
			return 0, false
		case !errors.Is(err, syscall.EINTR):
			p.ended = true
		}
	}
	return 0, true
}

// drain returns once everything written so far has been delivered.
func (p *pump) drain() {
	_ = p.raw.Control(func(fd uintptr) {
		for total := 0; total < maxDrain; {
			count, _ := p.read(fd)
			if count == 0 {
				return
			}
			total += count
		}
	})
}

func (p *pump) close() {
	p.mu.Lock()
	p.ended = true
	p.mu.Unlock()
	_ = p.file.Close()
	<-p.done
}
