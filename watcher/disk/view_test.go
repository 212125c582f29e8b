package disk

import (
	"os"
	"path/filepath"
	"testing"

	"marker-watch-mcp/watcher/environ"
)

func TestChangedSeesASecondEditInOneClockTick(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("one")
	view := NewView(nil)
	if text, _, err := view.ReadUTF8(path, 100); text != "one" || view.Changed(nil) {
		t.Fatalf("%q, %v", text, err)
	}
	write("two")
	// A coarse clock would have left the stamp as it was.
	view.contents[path].stamp, _ = StampOf(path)
	if !view.Changed(nil) {
		t.Error("not seen")
	}
}

func TestChangedSeesOnlyTheVariablesThatWereRead(t *testing.T) {
	view := NewView(environ.Env{"A=1"})
	view.Getenv("A")
	view.LookupEnv("B")
	for _, test := range []struct {
		env  environ.Env
		want bool
	}{
		{environ.Env{"A=1", "C=1"}, false},
		{environ.Env{"A=2"}, true},
		{environ.Env{"A=1", "B="}, true},
	} {
		if got := view.Changed(test.env); got != test.want {
			t.Errorf("%q: got %v", test.env, got)
		}
	}
}
