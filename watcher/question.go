package watcher

import (
	"time"

	"marker-watch-mcp/watcher/verdict"
)

// A Question asks whether the files pass as they are now.
type Question struct {
	// Paths, if given, are the only inputs.
	Paths   []string
	Timeout time.Duration
	// Rerun has the rerun keys typed even if nothing has changed.
	Rerun bool
	// Run is set if the caller has a run with which to settle doubt. Then doubt is answered at once.
	Run *Fallback
	// Passive leaves the watcher and the files alone: no keys are typed, and no time is renewed.
	Passive bool
	// OnWait, if set, is called whenever the answer has to be waited for.
	OnWait func()
}

// A Fallback is what Check needs to know of the caller's run.
type Fallback struct {
	// CheckedAt is when the files were last as a run saw them.
	CheckedAt time.Time
	// SameTool says that the run is the watcher's own tool, and so reads the same kinds of file.
	SameTool bool
}

// Freshness says how an Answer's build stands to the files.
type Freshness string

// With Confirmed and Assumed the build's outcome is the verdict.
const (
	Confirmed Freshness = "confirmed"
	Assumed   Freshness = "assumed"
	Stale     Freshness = "stale"
	Pending   Freshness = "pending"
)

// An Answer is the result of Check.
type Answer struct {
	Freshness Freshness
	// Build is the newest finished one or, of several tools' or steps', one that did not pass. It is nil if there is none.
	Build *Build
	// Others are the builds of the command's other tools or steps that the answer rests on.
	Others  []*Build
	Changed []string // what a Stale or Pending build missed, newest first
	// Doubt is why the answer is Stale.
	Doubt verdict.Doubt
	Hint  string
	// LastEdit is no earlier than the last change to an input.
	LastEdit time.Time

	session *session
}

// A call is one Question, put to one session.
type call struct {
	Question
	settings            Config
	calledAt, startedAt time.Time
}
