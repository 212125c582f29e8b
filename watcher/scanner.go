package watcher

import (
	"context"
	"math"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
)

const (
	// firstScanWait is how long a watcher's start waits for the first scan of a very large tree.
	firstScanWait = time.Second
	// noteDelay lets a caller's own look come first, and spaces out looks that nobody asked for.
	noteDelay = 50 * time.Millisecond
	// firstNoted is how many files the first look reads, in case the tool goes by contents.
	firstNoted = 2000
)

// filesToNote has every input read once for a tool that is known to go by contents.
func filesToNote(tool markers.Habits) int {
	if tool.IgnoresSameBytes {
		return math.MaxInt
	}
	return 0
}

// A scanner looks at the input files, and lets callers who ask together share one look.
type scanner struct {
	tree    *inputs.Tree
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	noting  atomic.Bool
	edited  atomic.Int64 // see lastEdit

	mu    sync.Mutex
	query inputs.Query
	began time.Time
	found []inputs.Change
}

func newScanner(options inputs.Options) (*scanner, error) {
	tree, err := inputs.New(options)
	if err != nil {
		return nil, err
	}
	s := &scanner{tree: tree}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

// takeFirstScan lists the files, which later scans need to see a deletion.
func (s *scanner) takeFirstScan() {
	done := make(chan struct{})
	s.running.Go(func() {
		defer close(done)
		_, _ = s.tree.Scan(s.ctx, inputs.Query{Since: time.Now(), NoteContents: firstNoted}) // Check reports any error
	})
	select {
	case <-done:
	case <-time.After(firstScanWait):
	}
}

// changes returns the changes as seen by a scan that began after the given time.
func (s *scanner) changes(ctx context.Context, query inputs.Query, after time.Time) ([]inputs.Change, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.began.After(after) && reflect.DeepEqual(query, s.query) {
		return s.found, nil
	}
	began := time.Now()
	changes, err := s.tree.Scan(ctx, query)
	if err == nil {
		s.query, s.began, s.found = query, began, changes
	}
	return changes, err
}

// noteContents looks once after a build, unless a caller does. For a tool that ignores
// a rewrite with the same bytes, that is how we can later tell that they are the same.
func (s *scanner) noteContents(tool markers.Habits) {
	if s.ctx.Err() != nil || !s.noting.CompareAndSwap(false, true) {
		return
	}
	ended := time.Now()
	s.running.Go(func() {
		select {
		case <-time.After(noteDelay):
		case <-s.ctx.Done():
		}
		s.noting.Store(false)
		s.mu.Lock()
		looked := s.began.After(ended) && len(s.query.Paths) == 0
		query := s.query
		if query.Paths, query.NoteContents = nil, filesToNote(tool); s.began.IsZero() {
			query.Only, query.TypeScriptOutputs = tool.Inputs, tool.EmitsTypeScript
		}
		query.Since = ended
		s.mu.Unlock()
		if !looked {
			_, _ = s.tree.Scan(s.ctx, query)
		}
	})
}

func (s *scanner) noteEdit(at time.Time) {
	for before := s.edited.Load(); at.UnixNano() > before && !s.edited.CompareAndSwap(before, at.UnixNano()); {
		before = s.edited.Load()
	}
}

// lastEdit is no earlier than the last change that a call has seen.
func (s *scanner) lastEdit() time.Time {
	s.noteEdit(s.tree.FirstSeenAfter())
	return time.Unix(0, s.edited.Load())
}

func (s *scanner) close() {
	s.cancel()
	s.running.Wait()
}
