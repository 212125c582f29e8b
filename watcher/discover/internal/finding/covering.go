package finding

import (
	"slices"

	"marker-watch-mcp/watcher/discover/internal/judge"
	"marker-watch-mcp/watcher/discover/internal/list"
	"marker-watch-mcp/watcher/discover/internal/read"
	"marker-watch-mcp/watcher/discover/internal/tree"
	"marker-watch-mcp/watcher/disk"
)

func (f *finder) hasChosen(matches func(judge.Work) bool) bool {
	return slices.ContainsFunc(f.chosen, func(c *candidate) bool { return slices.ContainsFunc(c.Works, matches) })
}

// isDone reports whether a chosen check already has the work's job. A stand-in, such as a usual
// command, also gives way to the project's own entries in the folders around it.
func (c *candidate) isDone(w judge.Work, isStandIn, isMember bool) bool {
	return c.hasRival(func(_ *candidate, done judge.Work) bool {
		sameTool := done.DoesJobOf(c.Project, w)
		sameTests := w.Kind == judge.Test && done.Kind == judge.Test && done.Tool.Ecosystem() == w.Tool.Ecosystem()
		// A nested project, such as a Go module, is in no run of the one around it.
		isOneProject := w.Tool.Ecosystem().Nested == nil
		isAbove := isOneProject && disk.Contains(done.Dir, w.Dir)
		isBelow := isOneProject && disk.Contains(w.Dir, done.Dir)
		// A folder has one test run for each language, but may have several linters.
		if done.SharesFolder(w) || (isStandIn && ((isMember && isAbove) || isBelow)) {
			return sameTool || sameTests
		}
		// A linter or a test runner also covers the folders below it. A type checker covers what it is told to.
		return sameTool && w.Kind != judge.Types && (isAbove || isBelow)
	})
}

// hasRival is hasChosen for the checks that can take a candidate's place. CI's builds cannot, nor can its
// checks of a part, nor one that is skipped where the candidate can run.
func (c *candidate) hasRival(matches func(*candidate, judge.Work) bool) bool {
	return slices.ContainsFunc(c.chosen, func(other *candidate) bool {
		isSkipped := other.InCI && other.Missing != "" && c.Missing == ""
		return !isSkipped && !other.isBuild() && slices.ContainsFunc(other.Works, func(done judge.Work) bool {
			return !done.IsPart && matches(other, done)
		})
	})
}

// isReplacedByCI reports whether CI does a work of one of the project's own entries in its own way.
func (c *candidate) isReplacedByCI(w judge.Work) bool {
	if c.InCI || w.Tool == nil || isApartTest(c.Name) {
		return false
	}
	isBuilt := w.Emits && slices.ContainsFunc(c.chosen, func(other *candidate) bool {
		return other.isBuild() && slices.ContainsFunc(other.Works, w.IsLike)
	})
	return isBuilt || c.hasRival(func(other *candidate, done judge.Work) bool {
		return other.InCI && done.DoesJobOf(c.Project, w) && done.SharesFolder(w)
	})
}

// isDoneInFull reports whether a chosen check does all that a work of an entry would.
func (f *finder) isDoneInFull(w judge.Work, from read.Entry) bool {
	words := list.WordsOf(from.Name)
	compiles := w.Tool.Ecosystem() != tree.JavaScript || list.HasAny(words, "build compile")
	return slices.ContainsFunc(f.chosen, func(c *candidate) bool {
		return slices.ContainsFunc(c.Steps, func(done judge.Step) bool {
			switch {
			case done.Tool == nil || !done.DoesJobOf(f.Project, w):
				// CMake builds and tests what a Makefile beside it does.
				return done.Tool != nil && w.Tool.IsLastResort() && done.Tool.Ecosystem() == w.Tool.Ecosystem()
			case !done.SharesFolder(w) && (w.Kind == "" || !done.Reaches(w)):
				return false
			case w.Tool.IsLastResort() || (w.Kind == judge.Types && compiles):
				// What a build compiles, the check of types has read.
				return true
			case list.HasAny(words, list.ApartWords):
				// Configuration often keeps such tests from a plain run.
				return slices.Equal(done.Selection(), w.Selection()) && done.HasVariantsOf(w) && slices.Equal(done.Env, w.Env)
			}
			return list.IsSubset(done.Selection(), w.Selection()) && done.HasVariantsOf(w)
		})
	})
}
