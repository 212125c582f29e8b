package checks

import (
	"os"
	"path/filepath"
	"strings"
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

// madeNothing reports whether a make that was to run tests said that it had nothing to do.
// A server before this one may have left it a stamp.
func (r *run) madeNothing(result Result) bool {
	if !r.usesMake || !r.surelyTests || result.Build == nil {
		return false
	}
	text, err := result.Build.Output.Text()
	if err != nil {
		return false
	}
	end, _, _ := text.Tail(recentLines, recentChars)
	return strings.Contains(end, "' is up to date.") || strings.Contains(end, ": Nothing to be done for ")
}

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
