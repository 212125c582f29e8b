package verdict

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

// A Reason is why a build may not be true of the files on disk.
type Reason int

const (
	// NoDoubt lets the build's outcome stand.
	NoDoubt Reason = iota
	// NoBuild is a change that no build has followed.
	NoBuild
	// Restless is a file that changes faster than builds end.
	Restless
	// NeverEnds is a watcher that keeps beginning its build again.
	NeverEnds
	// Unreadable is a path that could not be looked at.
	Unreadable
	// Exited, Suspended and Silent are watchers from which no build comes.
	Exited
	Suspended
	Silent
	// NotFollowed is a change that the watcher is not known to act on. A whole run settles it.
	NotFollowed
	// OutOfDate is a change that the watcher's state may lack. Only a restart ends this doubt.
	OutOfDate
	// FolderReplaced says that the watcher is in a folder that is no longer the project's.
	FolderReplaced
	// Contradicted says that a run has shown the watcher to be wrong.
	Contradicted
	// PartialPass is a pass that may have left out a check that fails.
	PartialPass
	// Overlap is a build that began before another had ended.
	Overlap
	// OtherTool is a tool in the same command that is not known to have passed.
	OtherTool
	// NoOutcome is a build that shows neither success nor failure, or both.
	NoOutcome
)

// A Doubt is a reason, and the file or tool that it is about, if any.
type Doubt struct {
	Reason  Reason
	Subject string
}

// NeedsRestart reports whether the doubt lasts for as long as the watcher does.
func (d Doubt) NeedsRestart() bool {
	return d.Reason == OutOfDate || d.Reason == FolderReplaced || d.Reason == Contradicted
}

// concernsTheResult is true where a build did follow the last change, and yet proves nothing.
func (d Doubt) concernsTheResult() bool { return d.Reason >= PartialPass }

// A Watch is what is known of one watcher, whatever its newest build says.
type Watch struct {
	markers.Habits
	// Changes are all since the watcher started, newest first, less what its builds wrote.
	Changes []inputs.Change
	// CheckedAt is when the files were last as a check of everything saw them.
	CheckedAt time.Time
	// Starts are when its builds began, oldest first.
	Starts []time.Time
	// Periods are when its finished builds may have read files, oldest first.
	Periods []Period
	// CanRun says that there is a run to settle doubt, so none need be lived with.
	CanRun bool

	Exited, FolderReplaced, Contradicted bool
}

// A Period is a stretch of time.
type Period struct{ From, To time.Time }

// OfWatcher returns the doubt that no further build of its own accord would end.
func OfWatcher(w Watch) Doubt {
	switch {
	case w.FolderReplaced:
		return Doubt{FolderReplaced, "."}
	case w.Exited && (w.CanRun || w.Follows != nil):
		return Doubt{Reason: Exited}
	case w.Contradicted:
		return Doubt{Reason: Contradicted}
	}
	if path := w.mayBeLost(); path != "" {
		return Doubt{OutOfDate, path}
	}
	var doubt Doubt
	for _, change := range w.Changes {
		switch reason := w.reasonFor(change); {
		case reason == OutOfDate, reason == Unreadable:
			return Doubt{reason, change.Path}
		case reason == NotFollowed && doubt.Reason == NoDoubt && change.Latest.After(w.CheckedAt):
			doubt = Doubt{reason, change.Path}
		}
	}
	return doubt
}

// reasonFor is the rule: a tool with state is believed only for what its preset lists.
func (w Watch) reasonFor(change inputs.Change) Reason {
	name := filepath.Base(change.Path)
	switch {
	case change.Kind == inputs.Unreadable:
		return Unreadable
	case w.CanRun && w.Follows != nil && change.Kind == inputs.Shuffled && !w.Follows.Removals:
		return NotFollowed
	case w.CanRun && w.ListsLate > 0 && change.Kind != inputs.Modified && change.IsEdit() && lists(w.Follows, change):
		return NotFollowed // it will be, but no line says when
	case w.CanRun && !change.IsEdit() && w.builtWhileAway(change):
		return NotFollowed
	case w.Follows == nil, !change.IsEdit(), lists(w.Follows, change):
		return NoDoubt
	case change.Folded, change.Kind == inputs.Unseen:
		return OutOfDate
	case len(w.Inputs) > 0 && !filekind.Matches(w.Inputs, strings.ToLower(name)) && !filekind.IsLockFile(name):
		return NotFollowed // the tool has not read it, so cannot have kept it
	case change.LikelyOutput && !filekind.IsSource(name):
		return NotFollowed
	case w.Follows.RunsCode && !filekind.IsCode(name) && !isSetup(w.Follows, name):
		return NotFollowed // tests read their data anew
	}
	return OutOfDate
}

// builtWhileAway reports whether a tool that lists files late may have found one gone that is now back.
func (w Watch) builtWhileAway(change inputs.Change) bool {
	if w.ListsLate == 0 || !change.Replaced || !change.Latest.After(w.CheckedAt) {
		return false
	}
	back := change.Latest
	if !change.IsEdit() { // an edit has a build of its own, which would always count
		back = back.Add(w.ListsLate)
	}
	byEnd := func(p Period, at time.Time) int { return p.To.Compare(at) }
	next, _ := slices.BinarySearchFunc(w.Periods, change.SameAt, byEnd)
	return next < len(w.Periods) && w.Periods[next].From.Before(back)
}

func isSetup(follows *markers.Follows, name string) bool {
	return filekind.IsConfiguration(name) || filekind.Matches(follows.Setup, name)
}

func lists(follows *markers.Follows, change inputs.Change) bool {
	name := strings.ToLower(filepath.Base(change.Path))
	globs := follows.Sources
	if isSetup(follows, name) {
		globs = follows.Configuration
	}
	if change.Folded || change.Global && len(follows.Configuration) > 0 || !filekind.Matches(globs, name) {
		return false
	}
	switch change.Kind {
	case inputs.Added:
		return follows.NewFiles && !change.Shadows
	case inputs.Removed:
		return follows.Removals && !change.WithFolder
	}
	return change.Kind == inputs.Modified
}

// A Build is what is known of a watcher's newest build, which began after the last change.
type Build struct {
	Outcome markers.Outcome
	Partial bool
	// FailedBefore says that a build since the last check of everything did not pass, and
	// Unaccounted that no later build is known to have revisited such a failure.
	FailedBefore, Unaccounted bool
	// Interrupts says that it began before another had ended.
	Interrupts bool
	// BlamesMissingFile says that it has an error that a file could cause by coming or going between two looks.
	BlamesMissingFile bool
	// Flipped says that the build before it failed, and that no file has changed since that one began.
	Flipped bool
}

// OfBuild returns the doubt about a build of a watcher that is otherwise believed.
func OfBuild(w Watch, b Build) Doubt {
	switch {
	case w.CanRun && b.Interrupts:
		return Doubt{Reason: Overlap}
	case w.CanRun && (b.Outcome == markers.Unknown || b.BlamesMissingFile || b.Flipped && b.Outcome == markers.Success):
		return Doubt{Reason: NoOutcome}
	case w.CanRun && b.Outcome == markers.Failure && slices.ContainsFunc(w.Changes, w.builtWhileAway):
		return Doubt{Reason: NoOutcome} // it can go on missing a file that was removed and written anew
	case !b.Partial || b.Outcome == markers.Failure:
		return Doubt{}
	case w.MissesDependents, b.Unaccounted:
		return Doubt{Reason: PartialPass}
	case w.CanRun && (b.FailedBefore || w.Follows != nil && w.Follows.SelectsByGit):
		return Doubt{Reason: PartialPass}
	case w.Follows != nil && w.Follows.RunsCode && !w.Follows.SelectsByGit && (w.CanRun || w.RerunKeys != ""):
		if path := w.editedBesideAnother(); path != "" {
			return Doubt{PartialPass, path}
		}
	}
	return Doubt{}
}

// editedBesideAnother returns a file that shared its partial build with another. A build
// shows that the tool follows one of the edits before it, and a test may read the other unseen.
func (w Watch) editedBesideAnother() string {
	edited := map[int]string{}
	for _, change := range w.Changes {
		if change.IsEdit() && change.Latest.After(w.CheckedAt) {
			next := w.buildAfter(change)
			if other, found := edited[next]; found && other != change.Path {
				return other
			}
			edited[next] = change.Path
		}
	}
	return ""
}

// mayBeLost returns a file that the tool may have stopped noticing, and whose edit shared its build
// with another's. That build may be the other's alone.
func (w Watch) mayBeLost() string {
	if !w.CanRun || w.Follows == nil || !w.Follows.LosesReplaced {
		return ""
	}
	replaced, build := map[string]bool{}, -1
	var first, suspect string
	var shared bool
	for _, change := range slices.Backward(w.Changes) {
		replaced[change.Path] = replaced[change.Path] || change.Replaced
		if !lists(w.Follows, change) {
			continue
		}
		if next := w.buildAfter(change); next != build {
			build, first, suspect, shared = next, change.Path, "", false
		}
		if shared = shared || change.Path != first; replaced[change.Path] && change.Kind != inputs.Added {
			suspect = change.Path
		}
		if shared && suspect != "" && change.Latest.After(w.CheckedAt) {
			return suspect
		}
	}
	return ""
}

// buildAfter counts the builds that began before a change.
func (w Watch) buildAfter(change inputs.Change) int {
	next, _ := slices.BinarySearchFunc(w.Starts, change.Earliest, time.Time.Compare)
	return next
}
