package checks

import (
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

// No file system says who wrote a file. So one rule tells what a check writes from what someone edits
// while it runs: a change under a run is the check's own if the run before changed the same place, a caller
// was waiting both times, and it put no new bytes in a tracked file or in code. An ignored file needs
// no caller, and is the check's own at once if it is new.

// maxPlaces bounds the places that are noted for a run. Changes to further ones are never a check's own.
const maxPlaces = 200_000

// places are where changes came.
type places map[string]bool

// placesOf returns a change's path and, for what comes or goes, a place that its like shares: a check may
// name its report after the time.
func placesOf(change inputs.Change) []string {
	if change.Kind != inputs.Added && change.Kind != inputs.Removed {
		return []string{change.Path}
	}
	var alike []string
	for name := range strings.SplitSeq(change.Path, "/") {
		if digit := strings.IndexAny(name, "0123456789"); digit >= 0 {
			name = name[:digit] + "*" + filepath.Ext(name[digit:])
		}
		alike = append(alike, name)
	}
	return []string{strings.Join(alike, "/"), change.Path}
}

func (p places) add(change inputs.Change) {
	if len(p) < maxPlaces {
		for _, place := range placesOf(change) {
			p[place] = true
		}
	}
}

func (p places) hold(change inputs.Change) bool {
	return slices.ContainsFunc(placesOf(change), func(place string) bool { return p[place] })
}

// mayBeOwn is false for new bytes in a tracked file or in code.
func mayBeOwn(change inputs.Change) bool {
	isData := !change.Tracked && (change.IsFolder || !filekind.IsCode(change.Path))
	return change.Kind != inputs.Unknown && (isData || !change.IsEdit() || change.Class == inputs.Ignored)
}

// mayTeach reports whether a change under a run counts towards taking its place for the check's own.
func (p *Project) mayTeach(change inputs.Change) bool {
	return change.Class == inputs.Ignored || change.Kind == inputs.Shuffled || p.wasAwaited(change)
}

// isOwn reports whether, as far as a check is concerned, a run wrote a change.
func (p *Project) isOwn(change inputs.Change, c *check) bool {
	if !mayBeOwn(change) || !p.mayTeach(change) {
		return false
	}
	writers := slices.DeleteFunc(slices.Clone(p.runs), func(r *run) bool { return !r.covers(change) })
	if change.Named && slices.ContainsFunc(writers, func(r *run) bool { return r.check != c }) {
		return false // the check says that it reads this, and another may have written it
	}
	return slices.ContainsFunc(writers, func(r *run) bool {
		// A check that was not asked together with the writer may have passed on what was there before.
		isTogether := c.current != nil || slices.Contains(r.company, c.name)
		isNewAndIgnored := change.Class == inputs.Ignored && !r.snapshot.Has(change.Path)
		return isTogether && (isNewAndIgnored || r.changedBefore.hold(change))
	})
}
