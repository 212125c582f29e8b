package share

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// probeInterval is how often a client that waits for a reply asks whether the daemon still answers.
	probeInterval = time.Second
	// probeWait is how long the daemon has for that answer, which takes it no work.
	probeWait = 5 * time.Second
)

// ErrNoAnswer says that a daemon has its socket and does not answer, as when it is suspended.
var ErrNoAnswer = errors.New("the shared watcher gives no answer")

func (s Socket) noAnswer() error {
	pid, known := s.owner()
	if !known {
		return fmt.Errorf("%w; is its process suspended?", ErrNoAnswer)
	}
	return fmt.Errorf("%w; its process %d may be suspended: resume it with `kill -CONT %[2]d`, "+
		"or end it with `kill -KILL %[2]d`", ErrNoAnswer, pid)
}

// watchForSilence calls onSilence whenever isWaiting holds and the daemon fails a probe, until ctx ends.
// The daemon enforces each call's time limit, so a suspended one would let a call wait for ever.
func (s Socket) watchForSilence(ctx context.Context, isWaiting func() bool, onSilence func(error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(probeInterval):
		}
		if !isWaiting() {
			continue
		}
		if probe, err := s.dial(hello{Action: Describe}, probeWait); err == nil {
			probe.Close()
		} else if errors.Is(err, ErrNoAnswer) && ctx.Err() == nil {
			onSilence(err)
		}
	}
}
