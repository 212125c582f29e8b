package markers

import (
	"bytes"
	"crypto/sha256"
	"fmt"
)

// stepEscape opens a sequence that terminals ignore.
const stepEscape = "\x1b]7717;"

// StepTag returns invisible text for the start line of a command's build. It tells the
// steps of a script apart, so that one's success cannot hide another's failure.
func StepTag(command []string) string {
	return fmt.Sprintf("%s%.4x\a", stepEscape, sha256.Sum256(fmt.Appendf(nil, "%q", command)))
}

func stepOf(raw []byte) string {
	_, after, _ := bytes.Cut(raw, []byte(stepEscape))
	step, _, _ := bytes.Cut(after, []byte("\a"))
	return string(step[:min(len(step), 16)])
}

// overlaps follows builds that print to one terminal at the same time.
type overlaps struct {
	// known says that a second start is no restart: this watcher has printed an end for each.
	known   bool
	unended int
}

// begin notes a start line, and widens its span to cover a build that goes on beside it.
func (o *overlaps) begin(span *Span, open *Span) {
	if open == nil {
		o.unended = 0
		return
	}
	o.unended++
	span.Interrupts = true
	if o.known = o.known || span.Step != open.Step; o.known {
		span.Start, span.ReadsFrom = open.Start, open.ReadsFrom
	}
}

func (o *overlaps) strayEnd() {
	if o.unended > 0 {
		o.known = true
		o.unended--
	}
}

// Overlapping reports whether a build that began beside the last one has yet to end.
func (c *Cutter) Overlapping() bool { return c.overlaps.known && c.overlaps.unended > 0 }
