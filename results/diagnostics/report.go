package diagnostics

import (
	"cmp"
	"slices"
	"strings"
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
	errors := newListing()
	warnings := newListing()
	warnings.addAll(warning)
	failed := run == failedRun || (run == undecidedRun && c.failed)
	errors.addAll(sure)
	errors.addTestNames()
	errors.addGoLogs()
	if run != passedRun {
		errors.addGuesses(failed)
	}
	if failed {
		errors.addPlacesInText(warnings)
	}
	r := Report{Failed: c.failed, Errors: errors.count, Warnings: warnings.count}
	all := slices.Concat(errors.inOutputOrder(), warnings.inOutputOrder())
	for _, f := range all[:min(len(all), c.listed)] {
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
		id.doubtful = false
		if f.path != "" {
			id.file = l.roots.relative(f.path)
			id.scope = 0
		} else if f.scope.part > 0 && f.scope.name != "" { // the name came after the finding
			id.scope = l.from.within(f.scope.outer, scope{name: f.scope.name}).key
		}
		if !l.seen[id] {
			l.seen[id] = true
			l.findings = append(l.findings, f)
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
	explain := func(f located) {
		for test := range withParents(f.subject) {
			explained[l.from.subjectKey(f.scope, test)] = true
		}
	}
	for _, f := range l.findings {
		explain(f)
	}
	var logs []located
	for _, f := range l.locateAll(goTestLog) {
		if l.isLogCall(f) {
			logs = append(logs, f)
			continue
		}
		l.add(f)
		explain(f)
	}
	for _, f := range slices.Backward(logs) {
		if !explained[l.from.subjectKey(f.scope, f.subject)] {
			l.add(f)
			explain(f)
		}
	}
	l.countUnkept(goTestLog)
}

func (l *listing) addTestNames() {
	unkept := l.from.counts[testNameOnly]
	for _, f := range l.from.kept[testNameOnly] {
		if l.from.unexplained[l.from.subjectKey(f.scope, f.subject)] > 0 {
			l.add(l.locate(f))
			unkept--
		}
	}
	l.count += unkept
}

// addGuesses adds the errors that are known only by their shape. The weakest, lastResort and places whose file does
// not exist, are added only if nothing else is listed.
func (l *listing) addGuesses(failed bool) {
	l.addAll(likely)
	var unconfirmed []located
	for _, f := range l.locateAll(placeAndText) {
		if f.exists && !l.isLogCall(f) && (failed || f.line > 0) {
			l.replaceTestName(f)
		} else if f.line > 0 && !f.exists {
			unconfirmed = append(unconfirmed, f)
		}
	}
	isPlaceAndText := func(f located) bool { return f.grade == placeAndText }
	switch {
	case l.count == 0:
		l.add(unconfirmed...)
		l.addAll(lastResort)
		l.countUnkept(placeAndText)
	case len(unconfirmed) == 0 && slices.ContainsFunc(l.findings, isPlaceAndText):
		l.countUnkept(placeAndText)
	}
}

// addPlacesInText adds the placeInText findings if no error has a file. Otherwise it adds only those that give a
// place to a failed test.
func (l *listing) addPlacesInText(warnings *listing) {
	unexplained := !slices.ContainsFunc(l.findings, func(f located) bool { return f.file != "" })
	for _, f := range l.from.kept[placeInText] {
		if !unexplained && l.indexOfUnplacedTest(f.test) < 0 {
			continue
		}
		found := l.locate(f)
		isHeading := slices.ContainsFunc(warnings.findings, func(w located) bool {
			return w.path == found.path && (f.line == 0 || f.line == w.line)
		})
		isLibrary := l.roots.relevance(cmp.Or(found.path, f.file)) == inLibrary
		switch {
		case !found.exists || isHeading || isLibrary || l.isLogCall(found):
		case strings.Contains(strings.ToLower(f.message), "warn"):
			found.grade = warning
			warnings.add(found)
		default:
			l.replaceTestName(found)
		}
	}
}

// indexOfUnplacedTest returns the index of a failed test that is listed by name alone, or -1.
func (l *listing) indexOfUnplacedTest(test string) int {
	if test == "" {
		return -1
	}
	return slices.IndexFunc(l.findings, func(f located) bool { return f.test == test && f.file == "" })
}

// replaceTestName adds a finding, and removes the entry that lists the same test by name alone.
func (l *listing) replaceTestName(f located) {
	if at := l.indexOfUnplacedTest(f.test); at >= 0 {
		l.findings = slices.Delete(l.findings, at, at+1)
		l.count--
	}
	l.add(f)
}

// isVague reports whether a finding says no more than where, or in which test, something failed.
func (f located) isVague() bool {
	return f.grade == placeInText || f.grade == testNameOnly || f.message == "" || f.message == testFailed
}

func (f located) diagnostic(r roots) Diagnostic {
	d := Diagnostic{
		File: clip(f.file, maxPathBytes), Line: f.line, Column: f.column, Severity: Error,
		Message: clip(cmp.Or(f.message, "failed"), maxMessageBytes),
		Code:    clip(f.code, maxCodeBytes), Test: clip(f.test, maxTestBytes), OutputLine: new(f.outputLine),
		Ambiguous: f.ambiguous, Vague: f.isVague(),
	}
	if f.grade == warning {
		d.Severity = Warning
	}
	if resolved := clip(r.relative(f.path), maxPathBytes); resolved != "" && resolved != d.File {
		d.Printed = d.File
		d.File = resolved
	}
	return d
}
