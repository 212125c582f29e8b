package checks

import (
	"maps"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/markers"
)

// Two things always hold before a stop: an agent never stops on an error of its own with neither it nor the person
// told, and it is never sent back without end.

// maxSendBacks is how often in a row an agent is sent back.
const maxSendBacks = 3

// An Audience is whom a hook speaks to.
type Audience string

// Before a stop, to tell the agent is to send it back.
const (
	Nobody   Audience = ""
	TheAgent Audience = "agent"
	TheUser  Audience = "user"
)

// Advice is what a hook should say. The answer's own text comes between Heading and Note.
type Advice struct {
	To      Audience `json:"to,omitempty"`
	Heading string   `json:"heading,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// stopFacts are all that the decision on a stop depends on.
type stopFacts struct {
	// answer has been weighed against the baseline.
	answer Answer
	hook   Hook
	record stopRecord
	// isNew says that the conversation was seen to begin.
	isNew bool
	// expectsVerdict is false where the project has no checks, and had none then.
	expectsVerdict bool
	// broken are the manifests that cannot be read, and could then.
	broken []string
	// removed describes the checks that there were then, and are no more.
	removed []string
	// isOthersWork says that other agents made all the changes. hasOwnError says that it edited a failing file.
	isOthersWork bool
	hasOwnError  bool
	// userKnowsOfOld says that the person has been told that excused errors may be the conversation's.
	userKnowsOfOld bool
}

// A stopRecord is what an agent's stops so far come to.
type stopRecord struct {
	hasStopped bool
	// sentBack counts the times in this row. wasLetGo says that the last stop was not one of them.
	sentBack int
	wasLetGo bool
	// failing names the checks that it was last sent back for, or would have been, when lastEdit was the last change.
	failing  []string
	lastEdit time.Time
	// losses holds who was last told of each lost test, removed check and broken manifest.
	losses map[string]Audience
}

// A stopDecision is the advice, and the record to keep.
type stopDecision struct {
	advice Advice
	record stopRecord
	// tellsOfOld says that the person now knows what userKnowsOfOld stands for.
	tellsOfOld bool
}

// A heading for the person follows the program's name.
const (
	NoVerdictHeading = "could not confirm the build:"
	LeftOutHeading   = "leaves out:"
)

const (
	failingHeading = "The project's build is failing:"
	committedNote  = "Committed errors count as old. This conversation was not seen to begin, so they may be its own."
	mayBeOldNote   = "We cannot tell whether these errors came with your edits, so they may be old. " +
		"Mend those that you made."
)

// decideStop says whether to send an agent back, or what to tell the person. It changes nothing.
func decideStop(f stopFacts) stopDecision {
	if f.record.wasLetGo && !f.hook.IsContinuing {
		f.record.sentBack = 0
	}
	decided := stopDecision{record: f.record}
	decided.record.hasStopped = true
	decided.record.wasLetGo = true
	excuse := f.whyNotSendBack()
	switch {
	case excuse == "" && (f.hasNewsOfErrors() || f.hasLossFor(Nobody)):
		decided.advice = Advice{To: TheAgent, Heading: f.headingForAgent(), Note: f.noteForAgent()}
		decided.record.sentBack++
		decided.record.wasLetGo = false
	case len(f.failing()) > 0:
		decided.advice = f.warn("let the agent stop while the build is failing:", excuse)
	case len(f.broken) > 0:
		decided.advice = f.warn("let the agent stop while the checks cannot be read:", excuse)
	case f.lacksVerdict():
		decided.advice = f.warn(NoVerdictHeading, "")
	case f.hasLossFor(Nobody), f.hasLossFor(TheAgent):
		decided.advice = f.warn("let the agent stop with tests or checks skipped or removed:", excuse)
	case f.mayExcuseOwnErrors():
		decided.advice = f.warn("let the agent stop on old errors:", "")
	}
	decided.tellsOfOld = decided.advice.To == TheUser && f.mayExcuseOwnErrors()
	// An agent that is let off for others' work has not had its turn.
	if !f.isOthersWork && !f.waitsForOthers() {
		decided.record.failing = f.failing()
		decided.record.lastEdit = f.answer.LastEdit
		decided.record.losses = f.lossesAfter(decided.advice.To)
	}
	return decided
}

// whyNotSendBack returns a reason that holds whatever is wrong, or "".
func (f stopFacts) whyNotSendBack() string {
	switch {
	case f.isOthersWork:
		return "Another agent made the changes."
	case f.waitsForOthers():
		return "Agents are still at work in the background, so their edits may be half made."
	case f.record.sentBack >= maxSendBacks:
		return "It was sent back three times."
	case f.hook.IsContinuing && !f.isNew && !f.record.hasStopped:
		// The count was lost with a daemon, and might be again at every stop.
		return "It was sent back before."
	}
	return ""
}

// waitsForOthers reports whether the agent only pauses. It stops again when the others are done.
func (f stopFacts) waitsForOthers() bool { return f.hook.HasWorkingAgents && !f.hasOwnError }

func (r Result) hasIntroducedErrors() bool { return r.Verdict == Failed && r.introduced > 0 }

// failing names the checks with errors that the baseline does not excuse.
func (f stopFacts) failing() (names []string) {
	for _, result := range f.answer.Results {
		failedLast := result.Verdict == Stale && result.Outcome == markers.Failure
		if failedLast || result.hasIntroducedErrors() {
			names = append(names, result.Name)
		}
	}
	return names
}

func (f stopFacts) hasNewsOfErrors() bool {
	hasNewFiles := f.answer.LastEdit.After(f.record.lastEdit)
	return slices.ContainsFunc(f.failing(), func(name string) bool {
		return hasNewFiles || !slices.Contains(f.record.failing, name)
	})
}

// losses returns what sends an agent back only once.
func (f stopFacts) losses() []string {
	losses := slices.Concat(f.broken, f.removed)
	for _, test := range f.answer.LostTests {
		if test.HidesFailure() {
			losses = append(losses, test.TestID)
		}
	}
	return losses
}

func (f stopFacts) hasLossFor(lastTold Audience) bool {
	return slices.ContainsFunc(f.losses(), func(loss string) bool { return f.record.losses[loss] == lastTold })
}

func (f stopFacts) lossesAfter(told Audience) map[string]Audience {
	after := map[string]Audience{}
	if f.lacksVerdict() && len(f.broken) == 0 {
		maps.Copy(after, f.record.losses) // a check that has not ended shows none
	}
	for _, loss := range f.losses() {
		after[loss] = told
		if told == Nobody || f.record.losses[loss] == TheUser {
			after[loss] = f.record.losses[loss]
		}
	}
	return after
}

func (f stopFacts) lacksVerdict() bool {
	isUnsettled := func(r Result) bool { return r.isOpen() || r.Verdict == Stale || r.Verdict == Unknown }
	return f.expectsVerdict && (f.answer.Verdict == Unknown || slices.ContainsFunc(f.answer.Results, isUnsettled))
}

// mayExcuseOwnErrors reports whether the person has yet to hear that the agent may have committed its own errors.
func (f stopFacts) mayExcuseOwnErrors() bool {
	hasExcused := func(r Result) bool { return r.Verdict == Failed && r.introduced < max(1, r.Errors) }
	return !f.isNew && !f.userKnowsOfOld && slices.ContainsFunc(f.answer.Results, hasExcused)
}

func (f stopFacts) headingForAgent() string {
	switch {
	case len(f.failing()) > 0:
		return failingHeading
	case len(f.broken) > 0:
		return "The project's checks cannot be read:"
	}
	return "Tests or checks were skipped or removed. Put them back, or say why they go:"
}

func (f stopFacts) noteForAgent() string {
	notes := slices.Concat(f.broken, f.removed)
	if mayBeOld(f.answer.Results) {
		notes = append(notes, mayBeOldNote)
	}
	if f.hook.HasWorkingAgents || f.hook.HasWorkingCommands {
		notes = append(notes, "Tasks are still running in the background, so their edits may be half made.")
	}
	return strings.Join(notes, "\n")
}

func (f stopFacts) warn(heading, note string) Advice {
	notes := slices.Concat(f.broken, f.removed)
	if note != "" {
		notes = append(notes, note)
	}
	if f.mayExcuseOwnErrors() {
		notes = append(notes, committedNote)
	}
	if mayBeOld(f.answer.Results) {
		notes = append(notes, "We cannot tell whether the errors came with its edits, so they may be old.")
	}
	return Advice{To: TheUser, Heading: heading, Note: strings.Join(notes, "\n")}
}

// mayBeOld reports whether errors count as introduced only because nothing shows that they are older.
func mayBeOld(results []Result) bool {
	return slices.ContainsFunc(results, func(r Result) bool { return r.hasIntroducedErrors() && !r.hasExactBaseline })
}
