package watcher

import (
	"cmp"
	"strconv"
	"time"
)

// State is what the command is doing.
type State string

// Starting lasts until the first build begins.
const (
	Starting State = "starting"
	Idle     State = "idle"
	Running  State = "running"
	Exited   State = "exited"
)

// Exit is how the command ended: by a signal, if one is named, or with a code.
type Exit struct {
	Code   int
	Signal string
	// Error explains an exit that we caused or can account for.
	Error string
	// Stopped says that we ended it.
	Stopped bool
}

func (e Exit) String() string {
	how := cmp.Or(e.Signal, "code "+strconv.Itoa(e.Code))
	if e.Error != "" {
		how += "; " + e.Error
	}
	return how
}

// Status is the watcher at one moment.
type Status struct {
	State     State
	PID       int
	StartedAt time.Time
	// Preset is empty until one is recognised, and Rival names a second watcher that is not followed.
	Preset, Rival string
	ActiveSince   time.Time
	// AwaitedMarker is the marker that has to come next.
	AwaitedMarker string
	Exit          *Exit
}
