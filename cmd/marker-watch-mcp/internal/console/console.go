// Package console is the person's terminal while `watch` shows a watcher on it.
package console

import (
	"bytes"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"marker-watch-mcp/watcher"
)

// Size returns the size of the terminal on stdout, or nil if it is none.
func Size() *watcher.Size {
	columns, rows, err := term.GetSize(unix.Stdout)
	if err != nil || columns == 0 || rows == 0 {
		return nil
	}
	return &watcher.Size{Columns: columns, Rows: rows}
}

// modes are what a watcher that is killed can leave switched on, with what undoes each.
var modes = [...][2]string{
	{"\x1b[?1049h", "\x1b[?1049l"}, {"\x1b[?25l", "\x1b[?25h"}, // other screen, no cursor
	{"\x1b[?2004h", "\x1b[?2004l"}, {"\x1b[?1h", "\x1b[?1l"}, {"\x1b[?1004h", "\x1b[?1004l"}, // paste, arrows, focus
	{"\x1b[?1000h", "\x1b[?1000l"}, {"\x1b[?1002h", "\x1b[?1002l"}, // mouse
	{"\x1b[?1003h", "\x1b[?1003l"}, {"\x1b[?1006h", "\x1b[?1006l"}, // mouse
}

// A Terminal writes to stdout, and puts the terminal back as it was. The zero value is ready.
type Terminal struct {
	isOn [len(modes)]atomic.Bool

	mu       sync.Mutex
	saved    *unix.Termios
	restored bool
}

// TakeKeys reports whether stdin may be read, which a background job's terminal may not.
// With raw, every key but Ctrl-S and Ctrl-Q then comes as it is typed, Ctrl-C too.
func (t *Terminal) TakeKeys(raw bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.restored {
		return false
	}
	settings, err := unix.IoctlGetTermios(unix.Stdin, getTermios)
	if err != nil {
		return true
	}
	foreground, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	if err == nil && int(int32(foreground)) != unix.Getpgrp() {
		return false
	}
	if raw {
		t.saved = new(*settings)
		// Output processing stays on, since the watcher's own terminal has it off.
		settings.Iflag &^= unix.BRKINT | unix.ISTRIP | unix.INLCR | unix.IGNCR | unix.ICRNL
		settings.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
		settings.Cc[unix.VMIN] = 1
		settings.Cc[unix.VTIME] = 0
		_ = unix.IoctlSetTermios(unix.Stdin, setTermios, settings)
	}
	return true
}

func (t *Terminal) Write(p []byte) (int, error) {
	for i, mode := range modes {
		on := bytes.LastIndex(p, []byte(mode[0]))
		off := bytes.LastIndex(p, []byte(mode[1]))
		if on != off {
			t.isOn[i].Store(on > off)
		}
	}
	return os.Stdout.Write(p)
}

// Restore undoes TakeKeys, and the modes that the watcher left on.
func (t *Terminal) Restore() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.restored = true
	if t.saved == nil {
		return
	}
	_ = unix.IoctlSetTermios(unix.Stdin, setTermios, t.saved)
	written := make(chan struct{})
	go func() {
		defer close(written)
		for i, mode := range modes {
			if t.isOn[i].Load() {
				_, _ = os.Stdout.WriteString(mode[1])
			}
		}
	}()
	select { // the terminal may be suspended
	case <-written:
	case <-time.After(time.Second):
	}
}
