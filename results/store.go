package results

import (
	"slices"
	"sync"
)

const (
	// maxStoreDisk and maxStoreMemory bound one Store, whatever number of results
	// it may keep. Clean text, once made, takes as much disk again.
	maxStoreDisk   = 1 << 30
	maxStoreMemory = 24 << 20
)

// A footprint is the bytes that a result takes.
type footprint struct{ disk, memory int64 }

// A Store numbers results from 1 and keeps the newest. It never renumbers.
type Store[T any] struct {
	mu      sync.Mutex
	limit   int
	entries []entry[T] // by number
	issued  int
	settled int
	total   footprint
	newest  map[string]int // by source
}

type entry[T any] struct {
	number    int
	value     T
	outputs   []*Output
	footprint *footprint // nil until settled
	source    string
}

// NewStore returns a Store that keeps up to limit settled results.
func NewStore[T any](limit int) *Store[T] { return &Store[T]{limit: limit, newest: map[string]int{}} }

// Add keeps the result that create makes for the next number. The Store releases the outputs when it evicts the
// result, which is never before Settle.
func (s *Store[T]) Add(create func(number int) T, outputs ...*Output) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issued++
	value := create(s.issued)
	s.entries = append(s.entries, entry[T]{number: s.issued, value: value, outputs: outputs})
	return value
}

// Settle says that a result is complete, and evicts others that are now over a limit.
func (s *Store[T]) Settle(number int) { s.SettleFrom("", number) }

// SettleFrom is Settle for a Store that several sources share. The result that each
// source settled last is never evicted, until Forget.
func (s *Store[T]) SettleFrom(source string, number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, found := s.search(number)
	if !found || s.entries[at].footprint != nil {
		return
	}
	own := &footprint{}
	for _, output := range s.entries[at].outputs {
		w := output.footprint()
		own.disk += w.disk
		own.memory += w.memory
	}
	s.entries[at].footprint = own
	s.entries[at].source = source
	s.newest[source] = number
	s.addToTotals(own, 1)
	for s.settled > s.limit || s.total.disk > maxStoreDisk || s.total.memory > maxStoreMemory {
		oldest := slices.IndexFunc(s.entries, func(e entry[T]) bool {
			return e.footprint != nil && e.number != s.newest[e.source]
		})
		if oldest < 0 {
			return
		}
		s.evict(oldest)
	}
}

// Forget lets the last result of a source that has gone be evicted like any other.
func (s *Store[T]) Forget(source string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.newest, source)
}

func (s *Store[T]) addToTotals(w *footprint, sign int64) {
	s.settled += int(sign)
	s.total.disk += sign * w.disk
	s.total.memory += sign * w.memory
}

func (s *Store[T]) evict(at int) {
	gone := s.entries[at]
	s.addToTotals(gone.footprint, -1)
	for _, output := range gone.outputs {
		output.Release()
	}
	// Only results that cannot be evicted are older, so this moves few entries.
	copy(s.entries[1:], s.entries[:at])
	s.entries[0] = entry[T]{}
	s.entries = s.entries[1:]
}

func (s *Store[T]) search(number int) (int, bool) {
	return slices.BinarySearchFunc(s.entries, number, func(e entry[T], number int) int { return e.number - number })
}

// Get returns a result, unless it is unknown or evicted.
func (s *Store[T]) Get(number int) (value T, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, found := s.search(number); found {
		return s.entries[at].value, true
	}
	return value, false
}

// After returns the first kept result above a number.
func (s *Store[T]) After(number int) (value T, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, _ := s.search(min(number, s.issued) + 1); at < len(s.entries) {
		return s.entries[at].value, true
	}
	return value, false
}

// Before returns the newest kept result below a number that is wanted.
func (s *Store[T]) Before(number int, wanted func(T) bool) (value T, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, _ := s.search(number)
	for _, e := range slices.Backward(s.entries[:at]) {
		if wanted(e.value) {
			return e.value, true
		}
	}
	return value, false
}

// Range returns the oldest kept number and the latest issued; both are 0 before any.
func (s *Store[T]) Range() (oldest, latest int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) > 0 {
		oldest = s.entries[0].number
	}
	return oldest, s.issued
}
