package diagnostics

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"
)

const (
	// Listed is how many diagnostics a report lists, unless ListUpTo says otherwise.
	Listed = 200
	// maxCandidates replaces Listed for the grades whose findings a report mostly drops.
	maxCandidates = 2000
	// maxRemembered bounds each table of hashes. Past it, a repeat counts again.
	maxRemembered = 100_000
)

// A collection keeps the first findings of each grade and counts the rest.
type collection struct {
	roots  roots
	listed int
	failed bool
	kept   [gradeCount][]finding
	counts [gradeCount]int

	seed      maphash.Seed
	seen      map[uint64]bool
	explained map[uint64]bool
	// unexplained counts the testNameOnly findings of each subject.
	unexplained map[uint64]int
}

// identity is what two printings of one problem have in common.
type identity struct {
	place
	scope             uint64
	message, test     string
	warning, doubtful bool
}

func newCollection(r roots) *collection {
	return &collection{
		roots: r, listed: Listed, seed: maphash.MakeSeed(),
		seen: map[uint64]bool{}, explained: map[uint64]bool{}, unexplained: map[uint64]int{},
	}
}

func (c *collection) clone() *collection {
	twin := *c
	twin.seen = maps.Clone(c.seen)
	twin.explained = maps.Clone(c.explained)
	twin.unexplained = maps.Clone(c.unexplained)
	for g := range twin.kept {
		twin.kept[g] = slices.Clip(twin.kept[g])
	}
	return &twin
}

// add counts a finding, and reports whether it was also kept, as the last of its grade.
func (c *collection) add(f *finding) bool {
	f.absolute = isAbsolute(f.file)
	f.file = c.roots.relative(f.file)
	c.failed = c.failed || f.grade == sure || f.grade == goTestLog || f.grade == testNameOnly
	if f.grade != testNameOnly {
		c.markExplained(f.scope, f.subject)
	} else if c.explained[c.subjectKey(f.scope, f.subject)] {
		return false
	}
	if c.isRepeat(f) {
		return false
	}
	if f.grade == testNameOnly && len(c.unexplained) < maxRemembered {
		c.unexplained[c.subjectKey(f.scope, f.subject)]++
	}
	c.counts[f.grade]++
	if len(c.kept[f.grade]) == max(c.listed, f.grade.limit()) {
		return false
	}
	c.kept[f.grade] = append(c.kept[f.grade], *f)
	return true
}

func (g grade) limit() int {
	if g == testNameOnly || g == goTestLog || g == placeAndText || g == placeInText {
		return maxCandidates
	}
	return Listed
}

// ListUpTo changes how many diagnostics a report lists. Call it before the first line.
func (f *Finder) ListUpTo(limit int) { f.found.listed = limit }

// markExplained withdraws a subject's testNameOnly findings, past and future.
func (c *collection) markExplained(from *scope, subject string) {
	if subject == "" {
		return
	}
	key := c.subjectKey(from, subject)
	c.counts[testNameOnly] -= c.unexplained[key]
	delete(c.unexplained, key)
	if len(c.explained) < maxRemembered {
		c.explained[key] = true
	}
}

func (c *collection) subjectKey(from *scope, subject string) uint64 {
	return maphash.String(c.seed, subject) ^ from.key
}

func (f *finding) identity() identity {
	id := identity{
		place: f.place, message: f.message, test: f.test,
		warning:  f.grade == warning,
		doubtful: f.grade == lastResort || f.grade == placeAndText || f.grade == placeInText,
	}
	if !f.absolute {
		id.scope = f.scope.key
	}
	switch {
	case f.grade == placeInText: // a log line that is printed often must not crowd out the rest
		id.message = ""
	case f.test == "" && f.line > 0: // a build tool that repeats a compiler's error often drops its detail
		id.message, _, _ = strings.Cut(f.message, "\n")
	}
	return id
}

func (c *collection) isRepeat(f *finding) bool {
	key := maphash.Comparable(c.seed, f.identity())
	if c.seen[key] {
		return true
	}
	if len(c.seen) < maxRemembered {
		c.seen[key] = true
	}
	return false
}
