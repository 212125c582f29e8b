package checks

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

// A make target may mark its tests as done, as `pytest && touch $@` does, and cannot know that only some of them ran.

func (d definition) usesMake() bool {
	return slices.ContainsFunc(d.spec.Programs, func(program string) bool {
		return slices.Contains([]string{"make", "gmake"}, filepath.Base(program))
	})
}

func (r *run) mayLeaveStamp() bool { return r.usesMake && r.result.report.Selected }

// foundStamp reports whether the run began no runner, where one before it may have left a stamp.
func (r *run) foundStamp() bool { return r.mayFindStamp && r.result.Tests == nil }

// ageStamps makes the empty files that a run wrote older than any source, so that neither we nor the user's
// own make takes them for a pass.
func (p *Project) ageStamps(r *run) {
	if !r.mayLeaveStamp() || p.config.NoTouch {
		return
	}
	for _, change := range inputs.Diff(r.snapshot, p.snapshot) {
		path := filepath.Join(p.root, change.Path)
		isWritten := r.covers(change) && mayBeOwn(change) && !change.Tracked && !change.Linked && filepath.IsLocal(change.Path)
		if info, err := os.Lstat(path); isWritten && err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			_ = os.Chtimes(path, time.Time{}, time.Unix(1, 0)) // mayFindStamp still guards the next run
		}
	}
}
