package diagnostics

import (
	"cmp"
	"slices"
)

// An outcome is what the caller knows of a run.
type outcome int

const (
	passedRun outcome = iota
	undecidedRun
	failedRun
)

// A listing is the findings of one severity that a report shows.
type listing struct {
	locator
	from     *collection
	findings []located
	// count includes the findings that were not kept.
	count int
	seen  map[identity]bool
}

func (c *collection) report(run outcome, tree Tree) Report {
	newListing := func() *listing {
		return &listing{locator: locator{tree, c.roots}, from: c, seen: map[identity]bool{}}
	}
	errors, warnings := newListing(), newListing()
	errors.addAll(sure)
	errors.addGoLogs()
	errors.addMentions()
	if run != passedRun {
		errors.addGuesses(run == failedRun || c.failed)
	}
	warnings.addAll(warning)
	r := Report{Failed: c.failed, Errors: errors.count, Warnings: warnings.count}
	all := slices.Concat(errors.inOutputOrder(), warnings.inOutputOrder())
	for _, f := range all[:min(len(all), maxDiagnostics)] {
		r.Diagnostics = append(r.Diagnostics, f.diagnostic(c.roots))
	}
	return r
}

func (l *listing) inOutputOrder() []located {
	slices.SortStableFunc(l.findings, func(a, b located) int { return cmp.Compare(a.outputLine, b.outputLine) })
	return l.findings
}

// add lists located findings, except those that turn out to be repeats, as when two packages import one broken file.
func (l *listing) add(findings ...located) {
	for _, f := range findings {
		id := f.identity()
		if id.doubtful = false; f.path != "" {
			id.file, id.scope = l.roots.relative(f.path), 0
		}
		if !l.seen[id] {
			l.seen[id], l.findings = true, append(l.findings, f)
			l.count++
		}
	}
}

func (l *listing) locateAll(g grade) []located {
	findings := make([]located, len(l.from.kept[g]))
	for i, f := range l.from.kept[g] {
		findings[i] = l.locate(f)
	}
	return findings
}

func (l *listing) countUnkept(g grade) { l.count += l.from.counts[g] - len(l.from.kept[g]) }

func (l *listing) addAll(g grade) {
	l.add(l.locateAll(g)...)
	l.countUnkept(g)
}

// addGoLogs leaves out what t.Log printed. A test that failed with nothing else keeps its last line.
func (l *listing) addGoLogs() {
	explained := map[uint64]bool{}
	for _, f := range l.findings {
		explained[l.from.subjectKey(f.scope, f.subject)] = true
	}
	var logs []located
	for _, f := range l.locateAll(goTestLog) {
		if l.isLogCall(f) {
			logs = append(logs, f)
			continue
		}
		l.add(f)
		explained[l.from.subjectKey(f.scope, f.subject)] = true
	}
	for _, f := range slices.Backward(logs) {
		if key := l.from.subjectKey(f.scope, f.subject); !explained[key] {
			l.add(f)
			explained[key] = true
		}
	}
	l.countUnkept(goTestLog)
}

func (l *listing) addMentions() {
	unkept := l.from.counts[mention]
	for _, f := range l.from.kept[mention] {
		if l.from.unexplained[l.from.subjectKey(f.scope, f.subject)] > 0 {
			l.add(l.locate(f))
			unkept--
		}
	}
	l.count += unkept
}

// addGuesses adds the errors that are known only by their shape, each weaker kind if the stronger ones explain nothing.
func (l *listing) addGuesses(failed bool) {
	l.addAll(likely)
	var unconfirmed []located
	for _, f := range l.locateAll(plain) {
		if f.exists && !l.isLogCall(f) && (failed || f.line > 0) {
			l.add(f)
		} else if f.line > 0 && !f.exists {
			unconfirmed = append(unconfirmed, f)
		}
	}
	switch {
	case l.count == 0:
		l.add(unconfirmed...)
		l.addAll(lastResort)
		l.countUnkept(plain)
	case len(unconfirmed) == 0 && slices.ContainsFunc(l.findings, func(f located) bool { return f.grade == plain }):
		l.countUnkept(plain)
	}
	if !failed || slices.ContainsFunc(l.findings, func(f located) bool { return f.file != "" }) {
		return
	}
	for _, f := range l.locateAll(loose) {
		if f.exists && !l.isLogCall(f) && l.roots.nearness(cmp.Or(f.path, f.file)) != inLibrary {
			l.add(f)
		}
	}
}

func (f located) diagnostic(r roots) Diagnostic {
	d := Diagnostic{
		File: clip(f.file, maxPathBytes), Line: f.line, Column: f.column, Severity: Error,
		Message: clip(cmp.Or(f.message, "failed"), maxMessageBytes),
		Code:    clip(f.code, maxCodeBytes), Test: clip(f.test, maxTestBytes), OutputLine: f.outputLine,
		Ambiguous: f.ambiguous,
	}
	if f.grade == warning {
		d.Severity = Warning
	}
	if resolved := clip(r.relative(f.path), maxPathBytes); resolved != "" && resolved != d.File {
		d.File, d.Printed = resolved, d.File
	}
	return d
}
