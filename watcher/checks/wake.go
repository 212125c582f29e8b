package checks

import (
	"slices"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/renew"
)

// A tool that dropped an edit, or whose products hide it, is woken by a new time for the file.

const (
	// deafAfterBuild is how long after its end line a tool that drops edits may still drop one.
	deafAfterBuild = 150 * time.Millisecond
	// maxRenewals bounds how often one question renews files' times for a watcher.
	maxRenewals = 3
)

// overtaken returns the files whose last change a tool without state may have missed for good, and the end of
// the last build that is to blame: it ran at the change, or left something that hides it, or dropped it.
func (f toolFacts) overtaken() (files []inputs.Change, end time.Time) {
	for _, change := range f.lastChanges() {
		if f.all.renewals.GaveUp(change.Path) {
			continue
		}
		byStart := func(period watcher.Period, at time.Time) int { return period.Start.Compare(at) }
		before, _ := slices.BinarySearchFunc(f.tool.Periods, change.Latest, byStart)
		isUnderOpenBuild := !f.tool.OpenSince.IsZero() && f.tool.OpenSince.Before(change.Latest)
		canWake := change.Class == inputs.Source && change.Kind != inputs.Unknown && f.behavior.RerunKeys == ""
		if deafUntil := f.deafUntil(change); canWake && change.Earliest.Before(deafUntil) {
			files = append(files, change)
			end = later(end, deafUntil)
			continue
		}
		if before == 0 || isUnderOpenBuild {
			continue
		}
		last := f.tool.Periods[before-1]
		wasUnderIt := change.Earliest.After(last.Start) && change.Earliest.Before(last.End)
		isHidden := wasUnderIt || isHiddenBy(change, f.tool.Periods[0].Start, last.End)
		if isHidden && needsRenewal(change) && !renew.IsRenewal(change) {
			files = append(files, change)
			end = later(end, last.End)
		}
	}
	return files, end
}

// lastChanges returns the last change to each file that the tool answers for, newest first. That may be a renewal,
// which then has to have its chance before another.
func (f toolFacts) lastChanges() (last []inputs.Change) {
	isWanted := map[string]bool{}
	for _, change := range f.changes {
		isWanted[change.Path] = true
	}
	for _, change := range slices.Backward(f.all.changes) {
		if isWanted[change.Path] {
			last = append(last, change)
			delete(isWanted, change.Path)
		}
	}
	return last
}

// deafUntil is when a tool that drops edits listened again, if its last build may have missed a change, or zero.
func (f toolFacts) deafUntil(change inputs.Change) time.Time {
	if !f.behavior.DropsEdits || len(f.tool.Periods) == 0 || !f.tool.OpenSince.IsZero() {
		return time.Time{}
	}
	last := f.tool.Periods[len(f.tool.Periods)-1]
	if change.Latest.Before(last.ReadsFrom) {
		return time.Time{}
	}
	return last.End.Add(deafAfterBuild)
}

// renewalHelps is true for a tool with state only if nothing else can make up for an edit that it dropped, as for
// jest behind a task runner, which takes no keys.
func (f toolFacts) renewalHelps() bool {
	isLastResort := f.behavior.DropsEdits && f.behavior.RerunKeys == "" && !f.all.hasRun && len(f.missed) > 0
	return f.behavior.Memory == nil || isLastResort
}

func (f toolFacts) needsRenewal() bool {
	mayRenew := f.all.progress.renewals < maxRenewals && f.all.renewals.Due().IsZero() && !f.all.question.Passive
	if !f.renewalHelps() || !mayRenew {
		return false
	}
	files, _ := f.overtaken()
	return len(files) > 0
}

func (f toolFacts) renew() decision {
	files, end := f.overtaken()
	return decision{action: renewFiles, changes: files, until: end}
}

func (f toolFacts) awaitsRenewal() bool {
	return f.renewalHelps() && !f.all.renewals.Due().IsZero()
}
