package watcher

import (
	"context"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"marker-watch-mcp/markers"
	"marker-watch-mcp/watcher/inputs"
)

const (
	// clockLag is more than file times can trail the clock.
	clockLag = 15 * time.Millisecond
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

// A looker looks at the input files, and lets callers who ask together share one look.
type looker struct {
	tree    *inputs.Tree
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	noting  atomic.Bool

	mu      sync.Mutex
	query   inputs.Query
	began   time.Time
	changes []inputs.Change
}

func newLooker(dir string, config Config) (*looker, error) {
	options := inputs.Options{Dir: dir, Include: config.Inputs, Ignore: config.Ignore}
	for _, own := range append(slices.Clone(config.OwnFiles), config.LogFile) {
		if folder, err := Spellings(filepath.Dir(own)); own != "" && err == nil {
			options.Own = append(options.Own, filepath.Join(folder[len(folder)-1], filepath.Base(own)))
		}
	}
	tree, err := inputs.New(options)
	if err != nil {
		return nil, err
	}
	l := &looker{tree: tree}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l, nil
}

// settle takes the first look, which later ones need to see a deletion. It returns
// once every earlier edit is provably older than whatever starts next.
func (l *looker) settle() {
	done := make(chan struct{})
	l.running.Go(func() {
		defer close(done)
		_, _ = l.tree.Scan(l.ctx, inputs.Query{Since: time.Now(), NoteContents: firstNoted}) // Check reports any error
	})
	select {
	case <-done:
	case <-time.After(clockLag):
	}
}

// look returns the changes as seen by a scan that began after the given time.
func (l *looker) look(ctx context.Context, query inputs.Query, after time.Time) ([]inputs.Change, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.began.After(after) && reflect.DeepEqual(query, l.query) {
		return l.changes, nil
	}
	began := time.Now()
	changes, err := l.tree.Scan(ctx, query)
	if err == nil {
		l.query, l.began, l.changes = query, began, changes
	}
	return changes, err
}

// noteContents looks once after a build, unless a caller does. For a tool that ignores
// a rewrite with the same bytes, that is how we can later tell that they are the same.
func (l *looker) noteContents(tool markers.Habits) {
	if l.ctx.Err() != nil || !l.noting.CompareAndSwap(false, true) {
		return
	}
	ended := time.Now()
	l.running.Go(func() {
		select {
		case <-time.After(noteDelay):
		case <-l.ctx.Done():
		}
		l.noting.Store(false)
		l.mu.Lock()
		looked := l.began.After(ended) && len(l.query.Paths) == 0
		query := inputs.Query{Since: ended, Only: tool.Inputs, Outputs: l.query.Outputs, TypeScriptOutputs: tool.EmitsTypeScript, NoteContents: filesToNote(tool)}
		l.mu.Unlock()
		if !looked {
			_, _ = l.tree.Scan(l.ctx, query)
		}
	})
}

func (l *looker) close() {
	l.cancel()
	l.running.Wait()
}
