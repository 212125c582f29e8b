package checks

import (
	"os"
	"path/filepath"
	"time"

	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

// A make target may mark its tests as done, as `pytest && touch $@` does, and cannot know that only some of them ran.

// maxStampBytes has room for a date or a checksum.
const maxStampBytes = 128

func mayBeStamp(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxStampBytes
}

func (r *run) mayLeaveStamp() bool { return r.usesMake && r.result.report.Selected }

// foundStamp reports whether the run began no runner, where one before it may have left a stamp.
func (r *run) foundStamp() bool { return r.mayFindStamp && r.result.Tests == nil }

// ageStamps makes the stamps that a run may have written older than any source, so that neither we nor the user's
// own make takes them for a pass.
func (p *Project) ageStamps(r *run) {
	if !r.mayLeaveStamp() || p.config.NoTouch {
		return
	}
	for _, change := range inputs.Diff(r.snapshot, p.snapshot) {
		path := filepath.Join(p.root, change.Path)
		isInside := !change.Linked && filepath.IsLocal(change.Path)
		isWritten := r.covers(change) && !change.Tracked && !filekind.IsCode(change.Path)
		if isInside && isWritten && mayBeStamp(path) {
			_ = os.Chtimes(path, time.Time{}, time.Unix(1, 0)) // mayFindStamp still guards the next run
		}
	}
}
