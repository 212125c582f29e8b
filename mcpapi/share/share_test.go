package share

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheFolderMustBePrivate(t *testing.T) {
	dir := t.TempDir()
	good, open, link := filepath.Join(dir, "good"), filepath.Join(dir, "open"), filepath.Join(dir, "link")
	_, err := privateFolder(good)
	if err = errors.Join(err, os.Mkdir(open, 0o700), os.Chmod(open, 0o755), os.Symlink(good, link)); err != nil {
		t.Fatal(err)
	}
	refused := []string{open, link}
	if os.Chown(good, os.Getuid()+1, -1) == nil { // only root can
		refused = append(refused, good)
	}
	for _, path := range refused {
		if _, err := privateFolder(path); err == nil || !strings.Contains(err.Error(), "0700") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheSocketsPlaceIsShortAndFixed(t *testing.T) {
	dir, name := strings.Repeat("/deep", 500), strings.Repeat("n", 64)
	first, err := SocketFor(dir, name)
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	if second, _ := SocketFor(dir, name); err != nil || first != second || len(first) >= 104 {
		t.Errorf("%s, then %s: %v", first, second, err)
	}
}

func listen(t *testing.T) (Socket, *net.UnixListener) {
	t.Chdir(t.TempDir()) // a relative path fits anywhere
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: "s"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return "s", listener
}

func TestAStaleSocketIsTakenOverAndALiveOneNever(t *testing.T) {
	socket, listener := listen(t)
	if _, err := socket.Claim(".", 0); !errors.Is(err, ErrRunning) {
		t.Fatalf("a live socket: %v", err)
	}
	listener.SetUnlinkOnClose(false)
	_ = listener.Close()
	if _, err := socket.Dial(Describe); !errors.Is(err, ErrNoDaemon) {
		t.Fatalf("a stale socket: %v", err)
	}
	daemon, err := socket.Claim(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	go func() { daemon.Close(daemon.Serve(context.Background(), Service{Info: Info{Name: "new"}})) }()
	client, err := socket.Dial(Describe)
	if err != nil || client.Name != "new" || client.Stop() != nil {
		t.Fatal(err)
	}
	client.Close()
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAnIncompatibleDaemonCanOnlyBeStopped(t *testing.T) {
	socket, listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = bufio.NewReader(conn).ReadString('\n')
			_, _ = io.WriteString(conn, `{"protocol":99,"version":"9.0.0"}`+"\n")
			_ = conn.Close()
		}
	}()
	if _, err := socket.Dial(Attach); err == nil || !strings.Contains(err.Error(), "9.0.0") || !strings.Contains(err.Error(), "stop") {
		t.Errorf("attach: %v", err)
	}
	client, err := socket.Dial(Describe)
	if err != nil || client.Stop() != nil {
		t.Fatalf("stop: %v", err)
	}
	client.Close()
}
