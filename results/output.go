package results

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

// A Terminal turns raw bytes into the text that a person would have seen.
type Terminal interface {
	io.Writer
	// Rest returns the text that is not written out yet, because a redraw could still change it.
	Rest() []byte
}

// An Output is one stream of one build or run. Writing is never held up by
// readers: the clean text is made when it is first asked for.
type Output struct {
	mu       sync.Mutex
	raw      spool
	chars    int64
	released bool

	textMu      sync.Mutex
	newTerminal func(io.Writer) Terminal
	terminal    Terminal
	clean       spool
	rendered    int64 // how much of raw the terminal has had
	index       lineIndex
	final       *Text
}

// NewOutput returns an empty Output whose text comes from a terminal of the given kind.
func NewOutput[T Terminal](newTerminal func(io.Writer) T) *Output {
	return &Output{
		raw: spool{limit: maxOutput},
		// The text of a cut stream holds its tail as well.
		clean:       spool{limit: maxOutput + 2*tailSize},
		newTerminal: func(w io.Writer) Terminal { return newTerminal(w) },
	}
}

// Write appends p, and never fails: Loss reports what could not be kept. After Close, Write does nothing.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.raw.closed {
		return len(p), nil
	}
	o.chars += int64(CountChars(p))
	return o.raw.Write(p)
}

// Close marks the stream as complete.
func (o *Output) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.raw.closed = true
}

// Release frees the temporary files. Later reads from those files return ErrEvicted.
func (o *Output) Release() {
	o.mu.Lock()
	o.raw.closed = true
	o.released = true
	o.raw.release()
	o.mu.Unlock()
	// If a reader holds textMu, that reader frees the clean text in unlockText. Release never waits for one.
	if o.textMu.TryLock() {
		o.unlockText()
	}
}

func (o *Output) unlockText() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.released {
		o.clean.release()
	}
	o.textMu.Unlock()
}

// Chars counts the characters written, kept or not.
func (o *Output) Chars() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.chars
}

// Loss says how much of the stream was not kept and why, or "" if all was.
func (o *Output) Loss() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if lost := o.raw.lost(); lost > 0 {
		return fmt.Sprintf("%d bytes in the middle were not kept: %s", lost, o.raw.tailCause)
	}
	return ""
}

// Raw returns the bytes as they were written.
func (o *Output) Raw() View {
	view, _ := o.snapshot()
	return view
}

func (o *Output) snapshot() (view View, closed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.raw.view(), o.raw.closed
}

// footprint estimates what the Output costs to keep, its text included.
func (o *Output) footprint() footprint {
	o.mu.Lock()
	defer o.mu.Unlock()
	memory := int64(cap(o.raw.buffer))
	if o.raw.tail != nil {
		memory += tailSize
	}
	index := 8 * o.raw.flushed / indexBlock
	return footprint{disk: o.raw.flushed, memory: 2*memory + index + 1<<10}
}

// Text returns the clean text so far.
func (o *Output) Text() (*Text, error) {
	o.textMu.Lock()
	defer o.unlockText()
	if o.final != nil {
		return o.final, nil
	}
	raw, closed := o.snapshot()
	if o.terminal == nil {
		o.terminal = o.newTerminal(&o.clean)
	}
	settled := raw.stable
	if closed {
		settled = raw.size()
	}
	counted := progressWriter{o.terminal, &o.rendered}
	if err := raw.copyTo(counted, o.rendered, settled); err != nil {
		return nil, err
	}
	rest := o.terminal.Rest()
	if closed {
		_, _ = o.clean.Write(rest)
		o.clean.closed = true
		o.terminal = nil
		rest = nil
	} else if settled < raw.size() {
		rest = append(rest, o.renderAlone(raw.memory[settled-raw.fileSize:])...)
	}
	view := o.clean.view()
	if len(rest) > 0 {
		view.memory = append(view.memory, rest...)
	}
	text, err := o.index.text(view)
	if err != nil {
		return nil, err
	}
	text.whole = o.clean.lost() == 0 && o.Loss() == ""
	if closed {
		o.final = text
	}
	return text, nil
}

// renderAlone renders the tail of a stream that is still being written. The tail will be replaced, so it must not
// pass through the Output's own terminal.
func (o *Output) renderAlone(raw []byte) []byte {
	var text bytes.Buffer
	terminal := o.newTerminal(&text)
	_, _ = terminal.Write(raw)
	return append(text.Bytes(), terminal.Rest()...)
}

type progressWriter struct {
	io.Writer
	written *int64
}

func (w progressWriter) Write(p []byte) (int, error) {
	*w.written += int64(len(p))
	return w.Writer.Write(p)
}
