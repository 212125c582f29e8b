package inputs

import (
	"cmp"
	"slices"
	"time"

	"marker-watch-mcp/watcher/disk"
)

const (
	// history is how long before a Tree was made a change can still matter.
	history = time.Minute
	// maxEvents bounds the journal. The oldest events then fold into one, which every query reports.
	maxEvents = 8192
)

type event struct {
	entry                                    *entry
	kind                                     Kind
	earliest, latest, sameAt                 int64
	modified                                 int64
	replaced                                 bool
	withFolder, sameSize, sameSecond, global bool
}

// A journal is the changes that scans have found.
type journal struct {
	from   time.Time
	limit  int
	events []event
	folded event
}

// add notes a change with the file time at. Whatever the file says, it is no later
// than now, and no earlier than the last look that did not show it.
func (j *journal) add(e event, at, lag int64) {
	latest := min(at+lag, time.Now().UnixNano())
	if latest < j.from.UnixNano() {
		return
	}
	if len(j.events) == j.limit {
		j.sort()
		if newest := j.events[j.limit/2]; newest.latest > j.folded.latest {
			j.folded = event{entry: newest.entry, kind: Modified, earliest: newest.latest, latest: newest.latest}
		}
		j.events = slices.Delete(j.events, j.limit/2, j.limit)
	}
	e.earliest, e.latest = min(max(at, e.sameAt), latest), latest
	j.events = append(j.events, e)
}

func (j *journal) sort() {
	slices.SortStableFunc(j.events, func(a, b event) int { return cmp.Compare(b.latest, a.latest) })
}

func (j *journal) removed(path string) bool {
	return slices.ContainsFunc(j.events, func(e event) bool {
		return e.kind == Removed && disk.Contains(path, e.entry.path())
	})
}

func (s *scan) report(wanted *scanTargets, since time.Time) (changes []Change) {
	from := int64(0)
	if !since.IsZero() {
		from = since.UnixNano()
	}
	add := func(e event) {
		path := e.entry.path()
		change := Change{
			Path: s.relative(path), Kind: e.kind,
			Earliest: time.Unix(0, e.earliest), Latest: time.Unix(0, e.latest), SameAt: time.Unix(0, e.sameAt),
			Ignored:      e.entry.search == forCode && e.entry.likelyOutput,
			LikelyOutput: e.entry.likelyOutput, WithFolder: e.withFolder, Folded: e == s.journal.folded,
			ModTime: time.Unix(0, e.modified), SameSize: e.sameSize, SameSecond: e.sameSecond,
			Replaced: e.replaced, Global: e.global, Shadows: e.kind == Added && shadowsAnother(e.entry),
		}
		if change.NewTest = e.kind == Added && isUnitTest(change.Path); e.entry.parent.folder != nil {
			change.Tracked = e.entry.parent.passed.repository.tracks(s.ctx, path)
		}
		changes = append(changes, change)
	}
	for _, e := range s.journal.events {
		if e.latest >= from && s.concerns(wanted, e) {
			add(e)
		}
	}
	if folded := s.journal.folded; folded.entry != nil && folded.latest >= from {
		add(folded)
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return b.Latest.Compare(a.Latest) })
	return changes
}

// concerns reports whether an event's path counts, by the rules as they are now.
func (s *scan) concerns(wanted *scanTargets, e event) bool {
	in, counts := scopeOf(e.entry, wanted)
	switch {
	case !counts || in.mode == passThrough, e.entry.isDir && e.entry.search == forTracked:
		return false
	case e.entry.isDir && e.kind != Removed && in.mode == byRules && len(s.include) > 0:
		return matchesAny(s.include, e.entry.path())
	}
	return !e.entry.compiled || in.wanted != nil
}

func scopeOf(e *entry, wanted *scanTargets) (scope, bool) {
	if e.parent == nil {
		return scope{wanted: wanted, mode: wanted.mode}, true
	}
	in, counts := scopeOf(e.parent, wanted)
	if !counts {
		return in, false
	}
	return in.enter(e)
}
