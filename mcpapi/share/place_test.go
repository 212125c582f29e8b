package share

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestTwoSpellingsOfAFolderHaveOneSocket(t *testing.T) {
	dir := t.TempDir()
	listed, typed := filepath.Join(dir, "café"), filepath.Join(dir, "CAFÉ")
	if err := os.MkdirAll(filepath.Join(listed, "web"), 0o700); err != nil {
		t.Fatal(err)
	}
	// Where the volume tells cases apart, a symlink gives the second spelling.
	if err := os.Symlink(listed, typed); err != nil && !errors.Is(err, fs.ErrExist) {
		t.Fatal(err)
	}
	first, _ := SocketFor(listed+"/web", "")
	if second, err := SocketFor(typed+"/web", ""); err != nil || first != second {
		t.Errorf("%s and %s: %v", first, second, err)
	}
	if got := OnDisk(typed + "/Missing"); got != listed+"/Missing" {
		t.Errorf("got %s", got)
	}
}

func TestASandboxIsPointedToTheTool(t *testing.T) {
	err := Socket("s").explainDial(&net.OpError{Op: "dial", Err: os.NewSyscallError("connect", syscall.EPERM)})
	if errors.Is(err, ErrNoDaemon) || !strings.Contains(err.Error(), "check_build") {
		t.Error(err)
	}
}
