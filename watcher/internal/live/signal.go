package live

import "sync"

// A Signal wakes all who wait for the next event. The zero value is ready.
type Signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// Next returns a channel that the next Fire closes. Take it before looking at the state.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

// Fire wakes those who wait.
func (s *Signal) Fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
