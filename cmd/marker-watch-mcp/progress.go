package main

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"marker-watch-mcp/results"
)

// A progressDisplay is some lines at the foot of the terminal, which each message replaces.
type progressDisplay struct {
	mu    sync.Mutex
	shown bool
	drawn int // lines
}

func newProgressDisplay(wanted bool) *progressDisplay {
	return &progressDisplay{shown: wanted && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(os.Stderr.Fd()))}
}

// show draws a message, which has a line for each check. An empty one clears the display.
func (p *progressDisplay) show(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.shown {
		return
	}
	// A line that wrapped, or scrolled away, could not be taken back.
	columns, rows, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || columns == 0 {
		columns = 80
		rows = 24
	}
	text := strings.Repeat("\x1b[A\r\x1b[K", p.drawn)
	p.drawn = 0
	for line := range strings.Lines(message) {
		if p.drawn < rows-1 {
			line = "waiting: " + strings.Join(strings.Fields(printable(line)), " ")
			text += "\x1b[?7l" + results.FirstChars(line, columns-1) + "\x1b[?7h\n"
			p.drawn++
		}
	}
	fmt.Fprint(os.Stderr, text)
}
