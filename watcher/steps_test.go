package watcher

import (
	"fmt"
	"testing"
)

func TestOneStepTooManyPushesOutTheOldest(t *testing.T) {
	var all steps
	var forgotten *Build
	for version := 1; version <= maxSteps+1; version++ {
		build := &Build{Version: version}
		build.Step = fmt.Sprint("step ", version)
		all, forgotten = all.with(build)
	}
	if len(all) != maxSteps || forgotten == nil || forgotten.Version != 1 {
		t.Errorf("%d steps; forgotten: %v", len(all), forgotten)
	}
}
