package checks

import (
	"maps"
	"slices"
	"time"

	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
	"marker-watch-mcp/watcher/internal/renew"
)

const (
	// maxSuspects bounds a check's suspects. Further changes count as edits.
	maxSuspects = 1000
	// maxRunsBeside bounds the ended runs that are kept to explain what changed under a long one.
	maxRunsBeside = 64
)

// takeIn moves a check's key by the changes that concern it, and notes them for its watcher.
func (p *Project) takeIn(c *check, changes []inputs.Change) {
	var counted []inputs.Change
	for _, change := range changes {
		switch {
		case !c.scope.Holds(change):
		case !p.isOwn(change, c):
			counted = append(counted, change)
			p.count(c, change)
		case change.Class == inputs.Packages:
			// The run stands, but no stamp says who wrote a package, so its pass is not remembered.
			change.Class = inputs.Ignored
			p.count(c, change)
		default:
			for _, place := range placesOf(change) {
				delete(c.suspects, place)
			}
		}
	}
	if c.watch != nil {
		p.noteForWatcher(c, counted)
	}
}

func (p *Project) count(c *check, change inputs.Change) {
	p.edits.note(change)
	c.lastChanged = change.Path
	switch change.Class {
	case inputs.Ignored:
		c.files.ignored += change.Delta
		c.lastIgnored = change.Path
	case inputs.Packages:
		c.files.packages += change.Delta
		c.lastPackages = change.Path
	default:
		c.files.sources += change.Delta
	}
	if !change.IsEdit() {
		return
	}
	if change.Class == inputs.Source && change.Kind != inputs.Unknown {
		c.tests.noteChange(change.Path)
	}
	if !isPlainEdit(change) {
		c.otherChangeAt = later(c.otherChangeAt, change.Latest)
	}
	switch {
	case change.Class == inputs.Ignored:
	case mayBeOwn(change) && p.isUnderRun(change) && len(c.suspects) < maxSuspects:
		c.suspects[placesOf(change)[0]] = change.Latest
	default:
		c.editedAt = later(c.editedAt, change.Latest)
	}
}

// isPlainEdit reports whether a change is to the bytes of a source that a tool's cache of results goes by.
func isPlainEdit(change inputs.Change) bool {
	isCode := filekind.IsCode(change.Path) && !filekind.IsConfiguration(change.Path)
	return change.Kind == inputs.Modified && change.Class == inputs.Source && isCode
}

func (p *Project) isUnderRun(change inputs.Change) bool {
	return slices.ContainsFunc(p.runs, func(r *run) bool { return r.covers(change) })
}

// judgeRuns compares the files with those at each run's start, and concludes the runs that have ended.
func (p *Project) judgeRuns(ended []*run) {
	for _, r := range p.runs {
		if r.check.current == r {
			p.judge(r)
			r.check.tests.noteEarly(r)
		}
	}
	for _, r := range ended {
		p.conclude(r)
	}
	p.forgetEndedRuns()
}

func (p *Project) judge(r *run) {
	r.changed = places{}
	r.spoiledBy = nil
	r.seemsEdited = false
	for _, change := range inputs.Diff(r.snapshot, p.snapshot) {
		if !r.check.scope.Holds(change) || isOurRenewal(change) {
			continue
		}
		if r.covers(change) && p.mayTeach(change) {
			r.changed.add(change)
		}
		if change.Class != inputs.Ignored && !p.isOwn(change, r.check) {
			r.spoiledBy = append(r.spoiledBy, change)
			r.seemsEdited = r.seemsEdited || !mayBeOwn(change) || !p.mayTeach(change)
		}
	}
}

func isOurRenewal(change inputs.Change) bool { return !change.IsEdit() && renew.IsRenewal(change) }

// conclude decides whether a run is true of the files as they are after it.
func (p *Project) conclude(r *run) {
	c := r.check
	c.current = nil
	c.previous = r
	r.process = nil
	r.early = nil
	if r.selection.part != allTests {
		maps.Copy(r.changed, r.changedBefore) // some tests write less than all do
	}
	p.ageStamps(r)
	for _, change := range r.spoiledBy {
		if needsRenewal(change) && r.covers(change) {
			p.renewals.Add(change, r.end)
		}
	}
	switch {
	case r.isStopped:
		c.stopped++
	case len(r.spoiledBy) > 0:
		c.stopped = 0
		if !r.inBackground {
			c.spoiled++
		}
	default:
		c.stopped = 0
		c.spoiled = 0
		r.key.files.sources = c.files.sources
		r.result.assumeFresh(p.unsureOfFiles())
		r.result.Flaky = c.tests.noteValid(r)
		c.remember(r)
	}
	r.outcomes = nil
}

// unsureOfFiles says why even a valid run may not be true of the files, or returns "".
func (p *Project) unsureOfFiles() string {
	if path := p.snapshot.Unreadable; path != "" {
		return path + " cannot be read, so nothing is remembered, and an edit there during the run would not be seen."
	}
	if path := p.renewals.Unrenewed(); path != "" {
		return unrenewedHint(path)
	}
	return ""
}

func (p *Project) forgetEndedRuns() {
	oldestStart := time.Now()
	for _, r := range p.runs {
		if r.check.current == r && r.start.Before(oldestStart) {
			oldestStart = r.start
		}
	}
	excess := len(p.runs) - maxRunsBeside
	p.runs = slices.DeleteFunc(p.runs, func(r *run) bool {
		if r.check.current == r || (r.end.After(oldestStart) && excess <= 0) {
			return false
		}
		excess--
		r.snapshot = nil
		r.changedBefore = nil
		return true
	})
}

// noteEditsBetweenRuns queues for a new time the edits after the last run that its products may hide.
func (p *Project) noteEditsBetweenRuns(changes []inputs.Change) {
	for _, change := range changes {
		switch {
		case renew.IsRenewal(change), change.Class != inputs.Source, p.isUnderRun(change):
		case needsRenewal(change) && change.IsEdit() && isHiddenBy(change, p.firstStart, p.lastEnd):
			p.renewals.Add(change, p.lastEnd)
		default:
			p.renewals.NoteEdit(change)
		}
	}
}

// needsRenewal is false for what is no file, and for what is far more likely a product than a source.
func needsRenewal(change inputs.Change) bool {
	isFile := !change.IsFolder && change.Kind != inputs.Removed && change.Kind != inputs.Unknown
	isNewProduct := change.Kind == inputs.Added && mayBeOwn(change)
	return change.Class == inputs.Source && isFile && !isNewProduct
}

// isHiddenBy reports whether builds between two times can have left something that hides a later change. A file that
// is saved by renaming keeps an earlier time. One from before the first build is the user's doing, as by cp -p.
func isHiddenBy(change inputs.Change, firstStart, lastEnd time.Time) bool {
	isOlder := change.ModTime.After(firstStart) && change.ModTime.Before(lastEnd)
	looksCached := change.LooksTheSame && filekind.IsCachedBySecond(change.Path)
	return isOlder || (looksCached && lastEnd.After(change.ModTime.Truncate(time.Second)))
}

// renewIfDue reports whether it changed files, which then have to be looked at again.
func (p *Project) renewIfDue() bool {
	due := p.renewals.Due()
	if due.IsZero() || time.Now().Before(due) {
		p.wantLook(due)
		return false
	}
	p.renewals.Renew()
	p.wantLook(time.Now())
	return true
}
