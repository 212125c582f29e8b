package markers

import (
	"bytes"
	"slices"
	"time"
)

const (
	// maxBacklog bounds the output that is kept before the first marker. If that marker has a label, the backlog is
	// read again, label by label.
	maxBacklog = 1 << 20
	// maxTools bounds the tools that are followed in one command.
	maxTools = 64
)

// A Part is one of the tools that print to a command's output.
type Part struct {
	// Label is what a task runner puts before its lines, or "" for the only tool.
	Label string
	*Cutter
}

// A Splitter gives each tool in a command's output a Cutter of its own. The first marker shows whether lines have
// labels. If that marker has none, all output goes to one Cutter, untouched. A Splitter is not safe for concurrent
// use.
type Splitter struct {
	rules   *Rules
	started time.Time
	newSink func(Label) Sink

	parts   []Part
	crowded bool

	awaitsFirstMarker bool
	backlog           []byte
	examined          int
	probe             *Cutter // only recognises

	stripper
	style   LabelStyle
	pending []byte
	current *Cutter // took the last line
	midLine bool    // current has had the start of a line
	// hasUnlabelledOutput is set once a build has held a line with no label. From then on, what looks like a new
	// label may be a tool's own text.
	hasUnlabelledOutput bool
	lastWrite           time.Time
}

// NewSplitter returns a Splitter for a process that started at the given time.
func (r *Rules) NewSplitter(newSink func(Label) Sink, started time.Time) *Splitter {
	s := &Splitter{rules: r, started: started, newSink: newSink, awaitsFirstMarker: true}
	s.probe = r.NewCutter(nil, started)
	s.current = s.add(Label{})
	return s
}

func (s *Splitter) add(label Label) *Cutter {
	cutter := s.rules.NewCutter(s.newSink(label), s.started)
	s.parts = append(s.parts, Part{label.Name, cutter})
	return cutter
}

// Parts returns the tools seen so far. There is always one.
func (s *Splitter) Parts() []Part { return s.parts }

// Crowded reports whether there are more tools than can be followed.
func (s *Splitter) Crowded() bool { return s.crowded }

// Write takes the bytes that were read at the given time.
func (s *Splitter) Write(p []byte, now time.Time) {
	s.lastWrite = now
	if s.awaitsFirstMarker && s.findsLabel(p) {
		p = s.backlog
		s.parts = nil
		s.current = nil
	}
	if !s.awaitsFirstMarker {
		s.backlog = nil
		s.probe = nil
	}
	if s.style == NoLabel {
		s.current.Write(p, now)
		return
	}
	for line := range bytes.Lines(p) {
		s.pending = append(s.pending, line...)
		if line[len(line)-1] == '\n' || len(s.pending) > maxLine {
			s.route(now)
		}
	}
}

// findsLabel adds p to the backlog, and reports whether the first marker has come and has a label.
func (s *Splitter) findsLabel(p []byte) bool {
	if s.current.anyBegun {
		s.awaitsFirstMarker = false
		return false
	}
	if len(s.backlog) > maxBacklog {
		dropped := max(s.examined, maxBacklog/2)
		s.backlog = slices.Delete(s.backlog, 0, dropped)
		s.examined = 0
	}
	s.backlog = append(s.backlog, p...)
	for line := range bytes.Lines(s.backlog[s.examined : bytes.LastIndexByte(s.backlog, '\n')+1]) {
		s.examined += len(line)
		if label, rest := s.cutRawLabel(line); label.Style != NoLabel && s.isMarker(rest) {
			s.style = label.Style
			s.awaitsFirstMarker = false
			return true
		}
		if s.isMarker(line) {
			s.awaitsFirstMarker = false
			break
		}
	}
	return false
}

func (s *Splitter) isMarker(raw []byte) bool {
	return s.probe.lineHasRole(identifiesTool|starts|ends, raw)
}

// route passes the pending line, less its label, to the Cutter of the tool that printed it.
func (s *Splitter) route(now time.Time) {
	line := s.pending
	if !s.midLine {
		label, rest := s.cutRawLabel(line)
		if label.Style != s.style {
			label = Label{}
			rest = line
		}
		if cutter := s.cutterFor(label, rest); cutter != nil {
			s.current = cutter
			line = rest
		} else if open := s.openCutter(); open != nil {
			s.current = open
			s.hasUnlabelledOutput = s.hasUnlabelledOutput || len(bytes.TrimSpace(line)) > 0
		}
	}
	if s.current != nil {
		s.current.Write(line, now)
	}
	s.midLine = !bytes.HasSuffix(line, []byte("\n"))
	s.pending = s.pending[:0]
}

// cutterFor returns the Cutter for a label, adding one for a new label. It returns nil for a line that belongs to
// whichever build is open.
func (s *Splitter) cutterFor(label Label, rest []byte) *Cutter {
	if label.Style == NoLabel {
		return nil
	}
	if at := slices.IndexFunc(s.parts, func(part Part) bool { return part.Label == label.Name }); at >= 0 {
		return s.parts[at].Cutter
	}
	if open := s.openCutter(); open != nil {
		// A script may put one word before its start marker, and another before its end marker.
		endsOpen := open.tool.runsOtherTools && open.lineHasRole(ends, rest)
		if endsOpen || (s.hasUnlabelledOutput && !s.beginsTool(rest)) {
			return nil
		}
	}
	s.crowded = s.crowded || len(s.parts) == maxTools
	if s.crowded {
		return nil
	}
	return s.add(label)
}

func (s *Splitter) beginsTool(line []byte) bool {
	return s.rules.NewCutter(nil, s.started).lineHasRole(identifiesTool|starts, line)
}

func (s *Splitter) openCutter() *Cutter {
	if s.current != nil && s.current.open {
		return s.current
	}
	if at := slices.IndexFunc(s.parts, func(part Part) bool { return part.open }); at >= 0 {
		return s.parts[at].Cutter
	}
	return nil
}

// pendingHasText is false while the unfinished line holds only escapes, after which its label may still come.
func (s *Splitter) pendingHasText() bool { return len(bytes.TrimSpace(s.strip(s.pending))) > 0 }

// Deadline returns when Silence should be called if no more bytes come, or zero.
func (s *Splitter) Deadline() (deadline time.Time) {
	if s.pendingHasText() {
		deadline = s.lastWrite.Add(lineSilence)
	}
	for _, part := range s.parts {
		if due := part.Deadline(); deadline.IsZero() || (!due.IsZero() && due.Before(deadline)) {
			deadline = due
		}
	}
	return deadline
}

// Silence tells the Splitter that nothing has come since the last Write.
func (s *Splitter) Silence(now time.Time) {
	if s.pendingHasText() && now.Sub(s.lastWrite) >= lineSilence {
		s.route(s.lastWrite)
	}
	for _, part := range s.parts {
		part.Silence(now)
	}
}

// Close takes what is left when the process has exited.
func (s *Splitter) Close() {
	if len(s.pending) > 0 {
		s.route(s.lastWrite)
	}
	for _, part := range s.parts {
		part.Close()
	}
}
