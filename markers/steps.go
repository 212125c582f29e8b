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
	// confirmed is set once builds are known to overlap: their steps differ, or each start got an end line. Until
	// then, a second start line is taken for a restart.
	confirmed bool
	unended   int
}

// begin notes a start line. If builds overlap, the new span is widened to cover the open one.
func (o *overlaps) begin(span *Span, open *Span) {
	if open == nil {
		o.unended = 0
		return
	}
	o.unended++
	span.Interrupts = true
	o.confirmed = o.confirmed || span.Step != open.Step
	if o.confirmed {
		span.Start = open.Start
		span.ReadsFrom = open.ReadsFrom
	}
}

// strayEnd notes an end line that came while no build was open.
func (o *overlaps) strayEnd() {
	if o.unended > 0 {
		o.confirmed = true
		o.unended--
	}
}

// Overlapping reports whether a build that began beside the last one has yet to end.
func (c *Cutter) Overlapping() bool { return c.overlaps.confirmed && c.overlaps.unended > 0 }
