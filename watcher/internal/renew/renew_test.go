package renew

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"marker-watch-mcp/watcher/inputs"
)

func TestASourceEndsUpNewerThanWhatMayBeItsProduct(t *testing.T) {
	dir, timeOf := t.TempDir(), func(path string) time.Time {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return info.ModTime()
	}
	var files []File
	for _, name := range []string{"main.c", "calc.py", "either.txt", "new.bin", "saved-since.c"} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte("text"), 0o644); err != nil {
			t.Fatal(err)
		}
		files = append(files, File{Change: inputs.Change{Path: name, ModTime: timeOf(path)}, BuildEnd: time.Now()})
	}
	files[3].Kind, files[4].ModTime = inputs.Added, time.Unix(1, 1)
	if err := Files(t.Context(), dir, files); err != nil {
		t.Fatal(err)
	}
	var after []inputs.Change
	for i, f := range files {
		after = append(after, inputs.Change{ModTime: timeOf(filepath.Join(dir, f.Path))})
		if IsRenewal(after[i]) != (i < 3) || after[i].ModTime.After(time.Now()) {
			t.Errorf("%s has %v", f.Path, after[i].ModTime)
		}
	}
	if !after[0].ModTime.After(after[2].ModTime) || after[1].ModTime.Unix() == files[1].ModTime.Unix() {
		t.Errorf("before %+v, after %+v", files, after)
	}
}

func TestWhichRenewalsWaitForANewSecond(t *testing.T) {
	end := time.Unix(1000, 5e8)
	for _, c := range []struct {
		path           string
		afterEnd       time.Duration
		sameSize, want bool
	}{
		{"main.go", -time.Millisecond, true, true},
		{"main.go", -time.Millisecond, false, false},
		{"main.go", time.Millisecond, true, false},
		{"calc.py", time.Millisecond, true, true},
	} {
		change := inputs.Change{
			Path: c.path, Earliest: end.Add(c.afterEnd), ModTime: end.Add(-time.Millisecond), SameSize: c.sameSize, SameSecond: true,
		}
		if got := countsSeconds(File{Change: change, BuildEnd: end}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
