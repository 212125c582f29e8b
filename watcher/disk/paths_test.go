package disk

import "testing"

func TestContains(t *testing.T) {
	for _, test := range []struct {
		dir, path string
		want      bool
	}{
		{"/a", "/a", true},
		{"/a", "/a/b/c", true},
		{"/", "/a", true},
		{"src", "src/a.go", true},
		{"/a", "/ab", false},
		{"/a/b", "/a", false},
		{"/", "a", false},
	} {
		if got := Contains(test.dir, test.path); got != test.want {
			t.Errorf("Contains(%q, %q) = %v", test.dir, test.path, got)
		}
	}
}
