package diagnostics

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
)

const (
	maxDiagnostics = 200
	// maxMentions is higher, since most mentions are explained later and drop out.
	maxMentions = 2000
	// maxRemembered bounds each table of hashes. Past it, a repeat counts again.
	maxRemembered = 100_000
)

// A collection keeps the first findings of each grade and counts the rest.
type collection struct {
	roots  roots
	failed bool
	kept   [gradeCount][]finding
	counts [gradeCount]int

	seed      maphash.Seed
	seen      map[uint64]bool
	explained map[uint64]bool
	// unexplained counts the mentions of each subject.
	unexplained map[uint64]int
}

// identity is what two printings of one problem have in common.
type identity struct {
	place
	message, test     string
	warning, doubtful bool
}

func newCollection(r roots) collection {
	return collection{
		roots: r, seed: maphash.MakeSeed(),
		seen: map[uint64]bool{}, explained: map[uint64]bool{}, unexplained: map[uint64]int{},
	}
}

func (c *collection) clone() *collection {
	twin := *c
	twin.seen, twin.explained, twin.unexplained = maps.Clone(c.seen), maps.Clone(c.explained), maps.Clone(c.unexplained)
	for g := range twin.kept {
		twin.kept[g] = slices.Clip(twin.kept[g])
	}
	return &twin
}

func (c *collection) add(findings ...finding) {
	for _, f := range findings {
		f.file = c.roots.relative(f.file)
		c.failed = c.failed || f.grade == sure || f.grade == mention
		limit := maxDiagnostics
		if f.grade != mention {
			c.explain(f.subject)
		} else if limit = maxMentions; c.explained[c.hash(f.subject)] {
			continue
		}
		if c.isRepeat(f) {
			continue
		}
		if f.grade == mention && len(c.unexplained) < maxRemembered {
			c.unexplained[c.hash(f.subject)]++
		}
		c.counts[f.grade]++
		if len(c.kept[f.grade]) < limit {
			c.kept[f.grade] = append(c.kept[f.grade], f)
		}
	}
}

// explain withdraws the mentions of a subject, past and future.
func (c *collection) explain(subject string) {
	if subject == "" {
		return
	}
	key := c.hash(subject)
	c.counts[mention] -= c.unexplained[key]
	delete(c.unexplained, key)
	if len(c.explained) < maxRemembered {
		c.explained[key] = true
	}
}

func (c *collection) hash(subject string) uint64 { return maphash.String(c.seed, subject) }

func (c *collection) isRepeat(f finding) bool {
	id := identity{f.place, f.message, f.test, f.grade == warning, f.grade == lastResort}
	if f.test == "" && f.line > 0 {
		// A build tool that repeats a compiler's error often drops its detail.
		id.message, _, _ = strings.Cut(f.message, "\n")
	}
	key := maphash.Comparable(c.seed, id)
	if c.seen[key] {
		return true
	}
	if len(c.seen) < maxRemembered {
		c.seen[key] = true
	}
	return false
}

func (c *collection) report(passed bool) Report {
	r := Report{Failed: c.failed, Errors: c.counts[sure] + c.counts[mention], Warnings: c.counts[warning]}
	errors := slices.Clone(c.kept[sure])
	for _, f := range c.kept[mention] {
		if c.unexplained[c.hash(f.subject)] > 0 {
			errors = append(errors, f)
		}
	}
	for _, guess := range []grade{likely, lastResort} {
		if !passed && (guess == likely || r.Errors == 0) {
			errors = append(errors, c.kept[guess]...)
			r.Errors += c.counts[guess]
		}
	}
	slices.SortStableFunc(errors, func(a, b finding) int { return cmp.Compare(a.outputLine, b.outputLine) })
	all := slices.Concat(errors, c.kept[warning])
	for _, f := range all[:min(len(all), maxDiagnostics)] {
		r.Diagnostics = append(r.Diagnostics, f.diagnostic())
	}
	return r
}

func (f finding) diagnostic() Diagnostic {
	severity := Error
	if f.grade == warning {
		severity = Warning
	}
	return Diagnostic{
		File: clip(f.file, maxPathBytes), Line: f.line, Column: f.column, Severity: severity,
		Message: clip(cmp.Or(f.message, "failed"), maxMessageBytes),
		Code:    clip(f.code, maxCodeBytes), Test: clip(f.test, maxTestBytes), OutputLine: f.outputLine,
	}
}
