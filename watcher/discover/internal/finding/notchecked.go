package finding

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"marker-watch-mcp/results/lazy"
	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/shell"
	"marker-watch-mcp/watcher/disk"
)

const (
	// maxNotChecked bounds the list. Its last item then stands for the rest.
	maxNotChecked = 40
	// maxNamedSteps is how many steps of one entry are named, before the entry stands for them.
	maxNamedSteps = 3
	// maxWhat, maxCause and maxNote bound the parts of an item, in characters.
	maxWhat  = 80
	maxCause = 100
	maxNote  = 30
)

// A NotChecked is a step that builds, lints or tests, and that no check runs.
type NotChecked struct {
	What, Why string
	// Check names the check that would run the step, if that is listed and skipped.
	Check string
}

// notChecked names what the entries would do and the checks do not.
func (f *finder) notChecked(checks []Check) (items []NotChecked) {
	for i, check := range checks {
		if check.Reason != "" {
			what := f.chosen[i].Line
			if check.Dir != "" {
				what = "cd " + shell.Quote(check.Dir) + " && " + what
			}
			items = append(items, NotChecked{What: shell.Shorten(what, maxWhat), Why: check.Reason, Check: check.Name})
		}
	}
	// Builds come last, so that a step is named as the tests or the linters have it.
	slices.SortStableFunc(f.traced, func(a, b *candidate) int { return cmp.Compare(a.rank, b.rank) })
	var named []judge.Step
	for _, own := range f.named {
		named = append(named, own.Steps...)
	}
	for _, c := range f.traced {
		if c.isCovered || slices.Contains(f.chosen, c) || c.namedAs() != "" {
			continue
		}
		steps := slices.DeleteFunc(c.leftOut(), func(s judge.Step) bool { return slices.ContainsFunc(named, s.IsSame) })
		named = append(named, steps...)
		// A build, or an entry of many steps, is one thing to its user.
		if len(steps) > maxNamedSteps || (len(steps) > 0 && list.HasAny(list.WordsOf(c.Name), "build")) {
			steps = steps[:1]
			steps[0].StandsForEntry = true
		}
		for _, s := range steps {
			item := c.describe(s)
			if !slices.ContainsFunc(items, func(other NotChecked) bool { return other.What == item.What }) {
				items = append(items, item)
			}
		}
	}
	items = slices.DeleteFunc(append(items, f.unread...), f.isNamed)
	if more := len(items) - maxNotChecked + 1; more > 1 {
		why := fmt.Sprintf("%d more are left out: name your checks in .marker-watch.toml", more)
		items = append(items[:maxNotChecked-1], NotChecked{What: "further steps", Why: why})
	}
	return items
}

// leftOut returns the steps of an entry that was not taken whole, less those that need no mention.
func (c *candidate) leftOut() (steps []judge.Step) {
	words := list.WordsOf(c.Name)
	// That a project has a formatter does not say that its files must be formatted.
	if list.HasAny(words, formatWords) && !list.HasAny(words, "check lint test verify ci") && !c.IsSafe() {
		return nil
	}
	// What an entry for coverage does beside its tests only makes reports.
	onlyReports := list.HasAny(words, "coverage cov") && (!c.InCI || c.does(judge.Test))
	hasLoudStep := false
	for i, s := range c.Steps {
		hasLoudStep = hasLoudStep || s.IsAdvice || !s.NeedsNoMention()
		if s.IsAdvice || s.NeedsNoMention() {
			continue
		}
		testsFollow := slices.ContainsFunc(c.Steps[i+1:], func(later judge.Step) bool { return later.Kind == judge.Test })
		switch {
		case c.isUnenforced(s.Work) || c.isReplacedByCI(s.Work):
		case s.IsThreshold:
			steps = append(steps, s)
		case s.Tool == nil && (onlyReports || c.IsSetUp || c.isRunElsewhere(s)):
		case s.Tool == nil, s.LostOutput.Text != "" && (testsFollow || s.FailsOnChange):
			s.Cause = cmp.Or(s.LostOutput, s.Cause)
			steps = append(steps, s)
		case c.Name == "" && (c.givesWay || c.isDone(s.Work, true, c.isMember)):
		case !c.isRun(s.Work):
			steps = append(steps, s)
		}
	}
	// An entry that is named as a check, and made of general commands such as grep, checks something too.
	if !hasLoudStep && c.IsRefused() && list.HasAny(words, "test tests lint check verify") && !c.isPlaceholder() {
		return []judge.Step{{Work: judge.Work{Call: shell.Call{Dir: c.dir}}, Written: []string{computed, c.Line}}}
	}
	return steps
}

// isRun reports whether a check does a work of the entry's. For one of CI's, that check must have its flags too,
// unless the step is among other work: a release's flags mostly stamp a version.
func (c *candidate) isRun(w judge.Work) bool {
	if !c.InCI || c.IsAmongOtherWork || c.declined == read.FollowsChange {
		return c.isDoneInFull(w, c.Entry)
	}
	return slices.ContainsFunc(c.chosen, func(other *candidate) bool {
		return slices.ContainsFunc(other.Steps, func(done judge.Step) bool { return done.Tool != nil && done.Contains(w) })
	})
}

// isRunElsewhere reports whether a chosen check runs the same command.
func (f *finder) isRunElsewhere(s judge.Step) bool {
	return slices.ContainsFunc(f.chosen, func(c *candidate) bool { return slices.ContainsFunc(c.Steps, s.IsSame) })
}

// isPlaceholder reports whether the entry only prints and exits, as the test script of `npm init` does.
func (c *candidate) isPlaceholder() bool {
	doesMore := func(s judge.Step) bool { return !list.Has("exit false", s.Written[0]) }
	return len(c.Steps) > 0 && !slices.ContainsFunc(c.Steps, doesMore)
}

// unknownWord matches a quoted word that only a run could tell.
var unknownWord = lazy.Regexp(`'[^' ]*` + computed + `[^']*'`)

func (c *candidate) describe(s judge.Step) NotChecked {
	why := cmp.Or(s.Cause, c.declined, c.Refusal)
	if c.declined == read.NeedsSecret {
		why = read.NeedsSecret
	}
	switch {
	case s.Cause.Text == "" && s.Tool != nil && (s.Kind == "" || s.Kind == judge.Build) && c.declined.Text == "":
		why = shell.Cause{Text: "it is a build that no check runs"}
	case why.Text == "":
		why = shell.Cause{Text: "another entry was taken for this work, and may cover less"}
	}
	what := strings.TrimSpace(unknownWord().ReplaceAllString(c.Spell(s.Written), "..."))
	var notes []string
	switch {
	case what == "" || what == c.Line || strings.HasPrefix(what, "...") || s.Unset != "" || !c.MayShow(what):
		what = c.Line
	case s.StandsForEntry:
		notes = append(notes, "the step "+shell.Shorten(what, maxNote))
		what = c.Line
	default:
		notes = append(notes, "from "+shell.Shorten(c.Line, maxNote))
	}
	if c.from == ciSource {
		notes = append(notes, "at "+shell.Shorten(filepath.Base(c.sourceFromRoot()), maxNote))
	}
	if s.Dir != c.Root && disk.Contains(c.Top, s.Dir) && !strings.Contains(s.Dir, computed) {
		notes = append(notes, "in "+shell.Shorten(c.Relative(s.Dir), maxNote))
	}
	text := shell.Shorten(why.Text, maxCause)
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	return NotChecked{What: shell.Shorten(what, maxWhat), Why: text + ": " + cmp.Or(why.Remedy, shell.UsualRemedy)}
}
