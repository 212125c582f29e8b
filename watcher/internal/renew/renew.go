// Package renew gives files a new modification time.
//
// A build that is overtaken by an edit can leave products that are newer than the edit, so
// that make's next run does nothing. Python does the same with two edits of one size in one
// second. A later time makes such tools look again, and wakes a watcher that dropped the edit.
package renew

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"marker-watch-mcp/watcher/inputs"
	"marker-watch-mcp/watcher/internal/filekind"
)

// signature is the nanoseconds past the millisecond of every time that we set. By it any
// server on the same files tells a renewal from an edit, so that two cannot keep each other busy.
const signature = 271_828

// A File is a change that a build may have missed.
type File struct {
	inputs.Change
	// BuildEnd is when the last build ended that may have read the file as it was before.
	BuildEnd time.Time
	// Edited says that the file is known to have changed at a time when nothing ran.
	Edited bool
}

// IsRenewal reports whether the file's time, after the change, is one that Files set.
func IsRenewal(change inputs.Change) bool {
	return change.ModTime.Nanosecond()%int(time.Millisecond) == signature
}

// IsOlder reports whether a changed file's time is from before a build's end. A time from
// before the first build is the user's own doing, as by touch or cp -p, and is left alone.
func IsOlder(change inputs.Change, firstStart, end time.Time) bool {
	return change.ModTime.After(firstStart) && change.ModTime.Before(end)
}

// A rank is how surely a file is a source and no product. A product must not end up newer than its source.
type rank int

const (
	product rank = iota
	either
	source
)

func rankOf(dir string, f File) rank {
	switch {
	case f.Kind != inputs.Added && f.Kind != inputs.Modified && f.Kind != inputs.Rewritten:
		return product // there is no file
	case f.Edited:
		return source
	case f.LikelyOutput || filekind.LooksGenerated(filepath.Join(dir, f.Path)):
		if f.Tracked || filekind.IsSource(f.Path) {
			return either
		}
		return product
	case f.Tracked || filekind.IsCode(f.Path):
		return source
	case f.Kind == inputs.Added:
		return product
	}
	return either
}

// Needed returns the files that Files would renew.
func Needed(dir string, files []File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return rankOf(dir, f) == product })
}

// Files renews those that may be sources, and changes nothing else about them. It may
// wait up to a second, for a time that a tool which counts whole seconds sees as new.
func Files(ctx context.Context, dir string, files []File) error {
	var failures []error
	for _, turn := range []rank{either, source} {
		now := time.Now().Add(time.Millisecond)
		for _, f := range files {
			if rankOf(dir, f) != turn {
				continue
			}
			// What may be a product gets the oldest time that will do, so that it stays older than later edits.
			at := f.BuildEnd
			if turn == source {
				at = now
			}
			if countsSeconds(f) {
				at = later(at, earlier(f.ModTime, now).Truncate(time.Second).Add(time.Second))
			}
			failures = append(failures, set(ctx, filepath.Join(dir, f.Path), f.ModTime, at))
		}
	}
	return errors.Join(failures...)
}

// countsSeconds reports whether a tool may have noted the file's time in whole seconds. An edit that
// came after the build, and only bears an earlier time, must not wait: its own build would come first.
func countsSeconds(f File) bool {
	looksTheSame := f.SameSize && f.SameSecond && !f.Earliest.After(f.BuildEnd)
	return filekind.IsCachedBySecond(f.Path) || looksTheSame || f.ModTime.Nanosecond() == 0
}

// Folder renews the nearest folder above a removed file, which is all that can wake a watcher to a removal.
func Folder(ctx context.Context, dir, removed string) error {
	for folder := filepath.Dir(filepath.Join(dir, removed)); ; folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
			if err != nil {
				return err
			}
			return set(ctx, folder, info.ModTime(), time.Now())
		}
	}
}

// set leaves alone a file that has been saved or removed since it had the time seen.
func set(ctx context.Context, path string, seen, at time.Time) error {
	at = at.Truncate(time.Millisecond).Add(time.Millisecond + signature)
	select {
	case <-time.After(time.Until(at)): // make warns of a time in the future
	case <-ctx.Done():
		return ctx.Err()
	}
	if info, err := os.Stat(path); err != nil || !info.ModTime().Equal(seen) {
		return nil
	}
	// Setting only this time gives the event of a write, which every watcher listens for.
	return os.Chtimes(path, time.Time{}, at)
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
