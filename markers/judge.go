package markers

import "cmp"

// A Judge reads a finished build's outcome from its end line and its clean text.
type Judge struct {
	tool   *tool
	filter *filter
	seen   role
	folder string
}

// NewJudge returns a Judge for the build that the span describes.
func (s Span) NewJudge() *Judge {
	return &Judge{tool: s.tool, filter: s.tool.outcomeFilter(), seen: s.endRole}
}

// NewLateJudge returns a Judge for what was printed after the build's end line.
func (s Span) NewLateJudge() *Judge { return &Judge{tool: s.tool, filter: s.tool.outcomeFilter()} }

// Line takes the next line of clean text.
func (j *Judge) Line(text []byte) {
	if !j.filter.matches(text) {
		return
	}
	for _, r := range j.tool.rules {
		says := r.role & (partial | complete)
		if r.role&(ends|endsResumed) == 0 {
			says |= r.role & (passes | fails)
		}
		if says&^j.seen != 0 && r.locate(text) != nil {
			j.seen |= says
			j.folder = cmp.Or(r.group("folder", text), j.folder)
		}
	}
}

// Claim returns what the tool itself said.
func (j *Judge) Claim() Outcome {
	switch {
	case j.seen&fails != 0:
		return Failure
	case j.seen&(passes|cancelled) == passes:
		return Success
	}
	return Unknown
}

// Outcome weighs the tool's claim against the build's text. A claim of success stands only if the text shows no
// errors and could be read whole.
func (j *Judge) Outcome(showsErrors, readWhole bool) Outcome {
	claim := j.Claim()
	switch {
	case claim == Success && (showsErrors || !readWhole):
		return Unknown // such as `make | tee log`, which exits 0 whatever happens
	case claim != Unknown:
		return claim
	case showsErrors:
		return Failure
	case j.tool.silentSuccess && !j.tool.userDefinesSuccess && readWhole:
		return Success
	}
	return Unknown
}

// Partial reports whether the tool ran only some of its checks.
func (j *Judge) Partial() bool { return j.seen&(partial|complete) == partial }

// Folder is the folder that a partial run was limited to, if the tool named one.
func (j *Judge) Folder() string { return j.folder }
