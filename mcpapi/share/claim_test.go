package share

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func takeClaim(t *testing.T) *claim {
	t.Helper()
	c := &claim{socket: "sockets/s", dir: "."}
	_, err := privateFolder("sockets")
	if err = errors.Join(err, c.locked(c.take)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.release)
	return c
}

func TestDeletedFilesAreMadeAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	c := takeClaim(t)
	for _, deleted := range append(c.socket.Files(), "sockets") {
		if err := errors.Join(os.RemoveAll(deleted), c.repair()); err != nil {
			t.Fatalf("without %s: %v", deleted, err)
		}
		if pid, _ := c.socket.owner(); pid != os.Getpid() || !c.hasSocket() {
			t.Errorf("without %s: owner %d, has the socket: %t", deleted, pid, c.hasSocket())
		}
	}
	c.release()
	if left, _ := filepath.Glob("sockets/*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestALostSocketIsLeftToItsNewDaemon(t *testing.T) {
	t.Chdir(t.TempDir())
	first := takeClaim(t)
	if err := os.Remove(string(first.socket)); err != nil {
		t.Fatal(err)
	}
	second := takeClaim(t)
	if err := first.repair(); !errors.Is(err, ErrRunning) {
		t.Errorf("repair: %v", err)
	}
	if first.release(); !second.hasSocket() {
		t.Error("the first daemon removed the second's socket")
	}
}

func TestASocketIsHeldOnlyByTheProcessThatClaimedIt(t *testing.T) {
	t.Chdir(t.TempDir())
	socket := takeClaim(t).socket
	for _, c := range []struct {
		name          string
		age           time.Duration
		isAlive, want bool
	}{
		{"the daemon lives", time.Hour, true, true},
		{"the daemon has died", time.Hour, false, false},
		{"a later process has its number", -time.Hour, true, false},
	} {
		aliveSince := func(pid int) (time.Time, bool) { return time.Now().Add(-c.age), c.isAlive && pid == os.Getpid() }
		if got := socket.isHeld(aliveSince); got != c.want {
			t.Errorf("%s: held is %t", c.name, got)
		}
	}
}
