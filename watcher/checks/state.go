package checks

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"marker-watch-mcp/watcher"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

// A tool that keeps state between builds is believed only for plain edits: those to the bytes of a source that
// it follows, where its builds show that it did. After any other change, only a new start clears its state.

// otherChange returns the first change that is no plain edit.
func (f toolFacts) otherChange() (path string) {
	for _, change := range f.changes {
		if change.IsEdit() && !f.isPlainEdit(change) {
			return change.Path
		}
	}
	return ""
}

func (f toolFacts) isPlainEdit(change inputs.Change) bool {
	memory := f.behavior.Memory
	name := strings.ToLower(filepath.Base(change.Path))
	isSetup := filekind.Matches(memory.Setup, name) || (filekind.IsConfiguration(name) && !filekind.IsCode(name))
	isFollowed := filekind.Matches(memory.Follows, name) && !isSetup
	// tsc does not notice that a `declare global` has gone, which sets up every other file.
	return change.Kind == inputs.Modified && change.Class != inputs.Packages && isFollowed && !change.DeclaredGlobal
}

func (f toolFacts) hasOtherChange() bool { return f.behavior.Memory != nil && f.otherChange() != "" }

func (f toolFacts) doubtState() decision {
	path := f.otherChange()
	return f.all.outOfDate("The watcher keeps state, and is not known to take in the change to "+path+".", path)
}

// lostFile returns a file or folder that was replaced, if no build shows that the tool still follows it: a build
// ran while it may have been away, or its edit shared a build with another file's.
func (f toolFacts) lostFile() (path string) {
	wasReplaced := map[string]bool{}
	edited := map[int][]string{} // by the build that followed
	for _, change := range f.all.changes {
		if change.Latest.Before(f.all.seen.record.StartedAt) || !f.reads(change) {
			continue
		}
		if change.Replaced && f.builtMeanwhile(change) && f.all.hasRun {
			return change.Path
		}
		wasReplaced[change.Path] = wasReplaced[change.Path] || change.Replaced
		byStart := func(period watcher.Period, at time.Time) int { return period.Start.Compare(at) }
		next, _ := slices.BinarySearchFunc(f.tool.Periods, change.Earliest, byStart)
		if !change.IsEdit() || slices.Contains(edited[next], change.Path) {
			continue
		}
		edited[next] = append(edited[next], change.Path)
		isShared := len(edited[next]) > 1 && f.tool.Label == ""
		if at := slices.IndexFunc(edited[next], func(path string) bool { return wasReplaced[path] }); isShared && at >= 0 {
			return edited[next][at]
		}
	}
	return ""
}

func (f toolFacts) mayHaveLostFile() bool {
	return f.behavior.Memory != nil && f.behavior.Memory.LosesReplaced && f.lostFile() != ""
}

func (f toolFacts) doubtLostFile() decision {
	path := f.lostFile()
	return f.all.outOfDate(path+" was replaced, and no build shows that the watcher still follows it.", path)
}

// mayFailOnGoneFile reports whether the tool may have heard of a file only after that had come and gone, unseen by us.
func (f toolFacts) mayFailOnGoneFile() bool {
	return f.behavior.Memory != nil && f.all.hasRun && f.all.seen.failsOnNoFile
}

func (f toolFacts) doubtGoneFile() decision {
	const hint = "The watcher fails, but on no file that is there."
	return decision{action: doubt, result: Result{Verdict: Unknown, Hint: hint}}
}
