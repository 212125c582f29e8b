package stack

import "testing"

func TestLastInFirstOut(t *testing.T) {
	var s Stack
	s.Push("a")
	s.Push("b")
	if got := s.Pop() + s.Pop(); got != "ba" {
		t.Errorf("got %q, want %q", got, "ba")
	}
}
