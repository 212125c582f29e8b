// Package stack is a small thing to check.
package stack

// A Stack gives back the last item first.
type Stack struct{ items []string }

// Push adds an item.
func (s *Stack) Push(item string) { s.items = append(s.items, item) }

// Pop removes the last item, and returns it.
func (s *Stack) Pop() string {
	last := len(s.items) - 1
	item := s.items[last]
	s.items = s.items[:last]
	return item
}
