package results

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func add(store *Store[int], outputs ...*Output) int {
	return store.Add(func(number int) int { return number }, outputs...)
}

func TestStoreEvictsTheOldestAndNeverRenumbers(t *testing.T) {
	store, first := NewStore[int](3), outputOf(t, numberedLines(10_000))
	store.Settle(add(store, first))
	for range 4 {
		store.Settle(add(store))
	}
	if oldest, latest := store.Range(); oldest != 3 || latest != 5 {
		t.Errorf("range %d to %d, want 3 to 5", oldest, latest)
	}
	if _, found := store.Get(2); found {
		t.Error("2 is still kept")
	}
	if _, _, err := first.Raw().Excerpt(0); !errors.Is(err, ErrEvicted) {
		t.Errorf("reading evicted output: %v", err)
	}
	for after, want := range map[int]int{-1: 3, 0: 3, 3: 4, 5: 0, math.MaxInt: 0} {
		if got, found := store.After(after); got != want || found != (want > 0) {
			t.Errorf("After(%d) = %d, want %d", after, got, want)
		}
	}
	if got, _ := store.Before(5, func(n int) bool { return n%2 == 1 }); got != 3 {
		t.Errorf("the odd result before 5 is %d", got)
	}
}

func TestStoreKeepsWhatIsRunningOrJustSettled(t *testing.T) {
	store := NewStore[int](1)
	slow := add(store)
	for range 3 {
		store.Settle(add(store))
	}
	store.Settle(slow)
	if _, found := store.Get(slow); !found || len(store.entries) != 1 {
		t.Errorf("kept %v, want only the slow one", store.entries)
	}
}

func TestStoreIsBoundedInMemoryAndOnDisk(t *testing.T) {
	lines := numberedLines(1500)
	for name, c := range map[string]struct {
		flushed int64
		most    int
	}{"memory": {0, maxStoreMemory / len(lines)}, "disk": {maxOutput, maxStoreDisk / maxOutput}} {
		store := NewStore[int](1000)
		for range 1000 {
			output := outputOf(t, lines)
			output.raw.flushed = c.flushed
			store.Settle(add(store, output))
		}
		if kept := len(store.entries); kept > c.most || kept < c.most/4 {
			t.Errorf("%s: %d are kept, want up to %d", name, kept, c.most)
		}
	}
}

func finishesAfter(delay time.Duration, size int) func(context.Context) (string, int) {
	return func(ctx context.Context) (string, int) {
		select {
		case <-time.After(delay):
			return "done", size
		case <-ctx.Done():
			return "cancelled", 0
		}
	}
}

func wantWait(t *testing.T, waits *Waits[string], id, want string) {
	t.Helper()
	synctest.Wait()
	if got, _ := waits.Get(id); got != want {
		t.Errorf("the wait is %q, want %q", got, want)
	}
}

func TestAWaitIsPendingThenDoneThenGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits := NewWaits[string]()
		id := must(waits.Start("pending", finishesAfter(2*waitRetention, 1)))
		for _, want := range []string{"pending", "done", ""} {
			time.Sleep(waitRetention + time.Second)
			wantWait(t, waits, id, want)
		}
	})
}

func TestAFullTableRefusesOnlyWhileAllArePending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits := NewWaits[string]()
		quick, slow := must(waits.Start("pending", finishesAfter(time.Second, 1))), ""
		for range maxWaits - 1 {
			slow = must(waits.Start("pending", finishesAfter(time.Hour, 1)))
		}
		if _, err := waits.Start("pending", finishesAfter(0, 1)); !errors.Is(err, ErrTooManyWaits) {
			t.Errorf("a full table gave %v", err)
		}
		time.Sleep(time.Minute)
		must(waits.Start("pending", finishesAfter(time.Hour, 1)))
		wantWait(t, waits, quick, "")
		waits.Close()
		wantWait(t, waits, slow, "cancelled")
		if _, err := waits.Start("pending", finishesAfter(0, 1)); err == nil {
			t.Error("a wait started after Close")
		}
	})
}

func TestFinishedWaitsAreBoundedInBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits := NewWaits[string]()
		older := must(waits.Start("pending", finishesAfter(time.Second, maxWaitBytes)))
		newer := must(waits.Start("pending", finishesAfter(2*time.Second, 2*maxWaitBytes)))
		time.Sleep(time.Minute)
		wantWait(t, waits, older, "")
		wantWait(t, waits, newer, "done")
	})
}
