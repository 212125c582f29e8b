// Package renew gives files a new modification time.
//
// A build that is overtaken by an edit can leave products that are newer than the edit, so
// that make's next run does nothing. Python does the same with two edits of one size in one
// second. A later time makes such tools look again, and wakes a watcher that dropped the edit.
package renew

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/watcher/disk"
	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

const (
	// signature ends every time that we set. By it any server on the same files tells a renewal
	// from an edit, so that two cannot keep each other busy.
	signature = 1828 * time.Nanosecond
	// step parts two renewed files. It is the signature's period.
	step = 10 * time.Microsecond
	// maxFiles bounds a Queue. Further files are reported as not renewed.
	maxFiles = 200_000
)

// IsRenewal reports whether the file's time, after the change, is one that a Queue set. A write can
// end in the signature by chance, so that alone is not enough.
func IsRenewal(change inputs.Change) bool {
	return change.ModTime.Nanosecond()%int(step) == int(signature) && change.TimeWasSet
}

// A Queue holds the files that wait for a new time.
type Queue struct {
	// Root is the folder that paths are from. No file outside Boundary is touched, and with "" none at all.
	Root     string
	Boundary string

	files     map[string]inputs.Change
	due       time.Time
	renewedAt time.Time
	// unrenewed holds the files that needed a new time and did not get one.
	unrenewed map[string]bool
}

// Add queues a file that a build with the given end may have missed. For a removed file, its folder stands in.
func (q *Queue) Add(change inputs.Change, buildEnd time.Time) {
	if q.Boundary == "" || len(q.files) >= maxFiles {
		q.giveUp(change.Path)
		return
	}
	if q.files == nil {
		q.files = map[string]inputs.Change{}
	}
	q.files[change.Path] = change
	// Some tools count in whole seconds. A time in the future would make others warn, so the queue waits.
	if second := buildEnd.Truncate(time.Second).Add(time.Second); second.After(q.due) {
		q.due = second
	}
}

func (q *Queue) giveUp(path string) {
	if q.unrenewed == nil {
		q.unrenewed = map[string]bool{}
	}
	if len(q.unrenewed) < maxFiles {
		q.unrenewed[path] = true
	}
}

// NoteEdit takes a change that no build has missed. If other files are waiting, it has to stay newer than they.
func (q *Queue) NoteEdit(change inputs.Change) {
	delete(q.unrenewed, change.Path)
	delete(q.files, change.Path)
	if len(q.files) > 0 && change.Kind != inputs.Removed && !change.IsFolder {
		q.files[change.Path] = change
	}
}

// Due is when the waiting files can be renewed, or zero if there are none.
func (q *Queue) Due() time.Time {
	if len(q.files) == 0 {
		return time.Time{}
	}
	return q.due
}

// RenewedAt is when files last got new times.
func (q *Queue) RenewedAt() time.Time { return q.renewedAt }

// GaveUp reports whether a file needed a new time and did not get one.
func (q *Queue) GaveUp(path string) bool { return q.unrenewed[path] }

// Unrenewed names such a file, or returns "".
func (q *Queue) Unrenewed() string {
	if len(q.unrenewed) == 0 {
		return ""
	}
	return slices.Min(slices.Collect(maps.Keys(q.unrenewed)))
}

// Renew empties the queue, and changes nothing about its files but their times. They keep their order, except that
// those which look like products come first: make must not take a product for newer than its edited source.
func (q *Queue) Renew() {
	rank := map[string]int{}
	for path, change := range q.files {
		if !q.looksLikeProduct(change) {
			rank[path] = 1
		}
	}
	files := slices.SortedFunc(maps.Values(q.files), func(a, b inputs.Change) int {
		return cmp.Or(rank[a.Path]-rank[b.Path], a.ModTime.Compare(b.ModTime))
	})
	clear(q.files)
	q.renewedAt = time.Now()
	at := time.Now().Truncate(step).Add(signature)
	for i, file := range files {
		if i > 0 && (!file.ModTime.Equal(files[i-1].ModTime) || rank[file.Path] != rank[files[i-1].Path]) {
			at = at.Add(step)
		}
		if !q.set(file, at) {
			q.giveUp(file.Path)
		}
	}
}

func (q *Queue) looksLikeProduct(change inputs.Change) bool {
	isUntrackedData := !change.Tracked && !filekind.IsCode(change.Path)
	return isUntrackedData || filekind.LooksGenerated(filepath.Join(q.Root, change.Path))
}

// set leaves alone a file that has been saved or removed since it was seen.
func (q *Queue) set(file inputs.Change, at time.Time) (done bool) {
	path := filepath.Join(q.Root, file.Path)
	stamp, err := disk.StampOf(path)
	if file.Kind == inputs.Removed {
		for ; err != nil && path != "/"; _, err = disk.StampOf(path) {
			path = filepath.Dir(path)
		}
	} else if err != nil || stamp.Modified != file.ModTime.UnixNano() {
		return true
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !disk.Contains(q.Boundary, resolved) {
		return false
	}
	// Setting only this time gives the event of a write, which every watcher listens for.
	return os.Chtimes(resolved, time.Time{}, at) == nil
}
