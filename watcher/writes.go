package watcher

import (
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
	"marker-watch-mcp/watcher/internal/freshness"
	"marker-watch-mcp/watcher/internal/renew"
)

// buildsBefore counts the tool's past builds that began before a time.
func (t tool) buildsBefore(at time.Time) int {
	count, _ := slices.BinarySearchFunc(t.periods, at, func(p period, at time.Time) int { return p.start.Compare(at) })
	return count
}

// buildDuring returns the index of the last build that was going on at a change, or had just
// ended, or -1. For the open build it returns the number of finished ones.
func (t tool) buildDuring(change inputs.Change, slack time.Duration) int {
	if t.open != nil && change.Earliest.After(t.open.Start) {
		return len(t.periods)
	}
	next := t.buildsBefore(change.Earliest)
	// File times trail the clock, so a build's first write can seem to come before its start.
	isOutput := change.LikelyOutput && !filekind.IsSource(change.Path)
	if next < len(t.periods) && isOutput && change.Latest.After(t.periods[next].start) {
		return next
	}
	if next > 0 && change.Earliest.Before(t.periods[next-1].end.Add(slack)) {
		return next - 1
	}
	return -1
}

// withoutOwnWrites drops the changes that the tool's builds made themselves: likely output, and
// scratch files. A source has to be written by two, or show that it is generated, to count as such.
func (t tool) withoutOwnWrites(root string, changes []inputs.Change) []inputs.Change {
	type record struct {
		firstBuild   int
		added, short bool // under builds it was added, and then removed
	}
	records := map[string]*record{}
	own := make([]bool, len(changes))
	for i, change := range slices.Backward(changes) {
		build := t.buildDuring(change, 0)
		if build < 0 || change.Kind == inputs.Unreadable {
			delete(records, change.Path)
			continue
		}
		r := records[change.Path]
		if r == nil {
			r = &record{firstBuild: build, added: change.Kind == inputs.Added}
			records[change.Path] = r
		}
		again := build > r.firstBuild
		r.short = r.short || r.added && change.Kind == inputs.Removed && !change.Tracked
		switch {
		case change.LikelyOutput:
			own[i] = !filekind.IsSource(change.Path) || again || change.Kind == inputs.Rewritten ||
				build == 0 && filekind.LooksGenerated(filepath.Join(root, change.Path))
		case change.Kind == inputs.Shuffled, r.short && !filekind.IsCode(change.Path):
			own[i] = again
		}
	}
	var kept []inputs.Change
	for i, change := range changes {
		if !own[i] {
			kept = append(kept, change)
		}
	}
	return kept
}

// toRenew returns the files whose last change a build may have missed, for good: it came under a build,
// or bears a time from before that build's end, or shares its second with a version that may be cached.
func (t tool) toRenew(changes []inputs.Change, dropsEdits bool) (files []renew.File, removed string) {
	slack := time.Duration(0)
	if dropsEdits {
		slack = freshness.DeafAfterRun
	}
	seen, edited := map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		edited[change.Path] = edited[change.Path] || change.IsEdit() && t.buildDuring(change, slack) < 0
	}
	for _, change := range changes {
		if seen[change.Path] || change.Folded {
			continue
		}
		seen[change.Path] = true
		last := t.periods[len(t.periods)-1]
		dropped := dropsEdits && change.Latest.After(last.readsFrom) && change.Earliest.Before(last.end.Add(slack))
		overtakenAt := t.lastOvertakenBy(change)
		switch file := (renew.File{Change: change, BuildEnd: last.end, Edited: edited[change.Path]}); {
		case dropped && change.Kind == inputs.Removed:
			removed = change.Path
		case dropped:
			files = append(files, file)
		case renew.IsRenewal(change) && change.Kind != inputs.Added:
		case !overtakenAt.IsZero():
			file.BuildEnd = overtakenAt
			files = append(files, file)
		case t.mayBeCached(change):
			files = append(files, file)
		}
	}
	return files, removed
}

// lastOvertakenBy returns the end of the last build that began before a change, and whose products
// may be newer than the file all the same. A file that is saved by renaming keeps an earlier time.
func (t tool) lastOvertakenBy(change inputs.Change) time.Time {
	for _, p := range slices.Backward(t.periods) {
		if change.Earliest.After(later(p.readsFrom, p.start.Add(-maxReadAhead))) {
			if change.Earliest.Before(p.end) || change.IsEdit() && renew.IsOlder(change, t.periods[0].start, p.end) {
				return p.end
			}
			break
		}
	}
	return time.Time{}
}

// maxReadAhead is how long before its start line a build is taken to have begun, where the preset cannot say.
const maxReadAhead = 20 * time.Millisecond

func (t tool) mayBeCached(change inputs.Change) bool {
	if !filekind.IsCachedBySecond(change.Path) || change.Kind == inputs.Removed {
		return false
	}
	second := change.ModTime.Truncate(time.Second)
	return slices.ContainsFunc(t.periods, func(p period) bool {
		// If we saw the version that the build did, we know its size and time.
		sawIt := change.SameAt.After(p.end)
		return p.end.After(second) && p.start.Before(change.Earliest) && (!sawIt || change.SameSize && change.SameSecond)
	})
}

func pathsOf(changes []inputs.Change) (paths []string) {
	listed := map[string]bool{}
	for _, change := range changes {
		if !listed[change.Path] {
			paths, listed[change.Path] = append(paths, change.Path), true
		}
	}
	return paths
}
