package renew

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

func modTime(t *testing.T, path string) time.Time {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return info.ModTime()
}

// saved writes a tracked file that bears a time some seconds after a day in the past.
func saved(t *testing.T, dir, name, text string, second int64) inputs.Change {
	t.Helper()
	path := filepath.Join(dir, name)
	at := time.Unix(1e9+second, 0)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, at, at); err != nil {
		t.Fatal(err)
	}
	return inputs.Change{Path: name, ModTime: at, Tracked: true}
}

func TestFilesKeepTheirOrderAndProductsComeFirst(t *testing.T) {
	dir := t.TempDir()
	q := Queue{Root: dir, Boundary: dir}
	end := time.Unix(1e9+10, 0)
	untracked := saved(t, dir, "report.txt", "", 4)
	untracked.Tracked = false
	q.Add(saved(t, dir, "gen.c", "", 1), end)
	q.Add(saved(t, dir, "spec.y", "", 2), end)
	q.Add(saved(t, dir, "marked.c", "// Code generated. DO NOT EDIT.", 3), end)
	q.Add(untracked, end)
	q.NoteEdit(saved(t, dir, "later.c", "", 11))
	q.Renew()
	before := end
	for _, name := range []string{"marked.c", "report.txt", "gen.c", "spec.y", "later.c"} {
		at := modTime(t, filepath.Join(dir, name))
		if !at.After(before) || !IsRenewal(inputs.Change{ModTime: at, TimeWasSet: true}) {
			t.Errorf("%s has %v, after %v", name, at, before)
		}
		before = at
	}
}

func TestTheQueueWaitsForTheSecondAfterTheBuild(t *testing.T) {
	q := Queue{Root: "/p", Boundary: "/p"}
	q.NoteEdit(inputs.Change{Path: "alone.c"})
	if due := q.Due(); !due.IsZero() {
		t.Errorf("an edit that no build missed is due at %v", due)
	}
	q.Add(inputs.Change{Path: "a.c"}, time.Unix(100, 999e6))
	q.Add(inputs.Change{Path: "b.c"}, time.Unix(99, 0))
	if due := q.Due(); !due.Equal(time.Unix(101, 0)) {
		t.Errorf("due at %v", due)
	}
}

func TestWhatIsLeftAlone(t *testing.T) {
	above, _ := filepath.EvalSymlinks(t.TempDir())
	dir := filepath.Join(above, "project")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	outside := saved(t, dir, "../outside.c", "", 1)
	linked := outside
	linked.Path = "link.c"
	if err := os.Symlink("../outside.c", filepath.Join(dir, "link.c")); err != nil {
		t.Fatal(err)
	}
	savedSince := saved(t, dir, "since.c", "", 2)
	saved(t, dir, "since.c", "", 3)
	q := Queue{Root: dir, Boundary: dir}
	for _, change := range []inputs.Change{outside, linked, savedSince} {
		q.Add(change, time.Unix(1e9+10, 0))
	}
	q.Renew()
	times := []int64{modTime(t, dir+"/link.c").Unix() - 1e9, modTime(t, dir+"/since.c").Unix() - 1e9}
	if !slices.Equal(times, []int64{1, 3}) || !q.GaveUp("../outside.c") || !q.GaveUp("link.c") || q.GaveUp("since.c") {
		t.Errorf("times %v, unrenewed %v", times, q.unrenewed)
	}
	q.NoteEdit(outside)
	if got := q.Unrenewed(); got != "link.c" {
		t.Errorf("after a new save, %q is unrenewed", got)
	}
}

func TestARemovedFilesFolderStandsIn(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	q := Queue{Root: dir, Boundary: dir}
	q.Add(inputs.Change{Path: "gone/a.c", Kind: inputs.Removed}, time.Unix(1e9, 0))
	q.Renew()
	if at := modTime(t, dir); !IsRenewal(inputs.Change{ModTime: at, TimeWasSet: true}) {
		t.Errorf("the folder has %v", at)
	}
}
