package share

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// ErrRunning is returned by Claim when a live daemon has the socket.
var ErrRunning = errors.New("a shared watcher is already running")

// A claim is a daemon's hold on a socket and its signpost. Both files can be deleted
// at any time, as by a cleaner of temporary files, and another daemon can then take them.
type claim struct {
	socket Socket
	dir    string

	mu       sync.Mutex
	listener *net.UnixListener
	// file is the socket as we made it, to tell it from another daemon's at the same path.
	file fs.FileInfo
}

// locked calls change while no other daemon or keeper changes the folder of sockets.
func (c *claim) locked(change func() error) error {
	lock := flock.New(filepath.Dir(string(c.socket)), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// take listens on the socket, unless a live daemon does.
func (c *claim) take() error {
	path := string(c.socket)
	switch conn, err := net.Dial("unix", path); {
	case c.socket.isFull(err):
		return ErrRunning
	case errors.Is(err, syscall.ECONNREFUSED):
		_ = os.Remove(path)
	case err == nil:
		_ = conn.Close()
		return ErrRunning
	}
	for _, stale := range c.socket.signposts() {
		_ = os.Remove(stale)
	}
	if err := os.Symlink(c.dir, c.socket.signpost()); err != nil {
		return err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		_ = os.Remove(c.socket.signpost())
		return err
	}
	listener.SetUnlinkOnClose(false)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listener != nil {
		_ = c.listener.Close()
	}
	c.listener = listener
	c.file, err = os.Lstat(path)
	return err
}

// isFull reports whether a dial failed because the daemon lives, and its queue of clients is full. Linux has an
// error for that. macOS refuses the connection, as it does where nothing listens.
func (s Socket) isFull(dialErr error) bool {
	return errors.Is(dialErr, syscall.EAGAIN) || (errors.Is(dialErr, syscall.ECONNREFUSED) && s.isHeld(mayRefuseSince))
}

// isHeld reports whether the process that the signpost names is alive. One that began after the signpost was made
// has only inherited the number.
func (s Socket) isHeld(aliveSince func(pid int) (time.Time, bool)) bool {
	pid, isKnown := s.owner()
	if !isKnown {
		return false
	}
	began, isAlive := aliveSince(pid)
	signpost, err := os.Lstat(s.signpostOf(pid))
	return isAlive && err == nil && !began.After(signpost.ModTime())
}

func (c *claim) hasSocket() bool {
	now, err := os.Lstat(string(c.socket))
	return err == nil && os.SameFile(now, c.file)
}

// repair makes again whichever of the files has been deleted.
func (c *claim) repair() error {
	if _, err := os.Lstat(c.socket.signpost()); err == nil && c.hasSocket() {
		return nil
	}
	_, err := privateFolder(filepath.Dir(string(c.socket)))
	if err == nil {
		err = c.locked(func() error {
			if c.hasSocket() {
				return os.Symlink(c.dir, c.socket.signpost())
			}
			return c.take()
		})
	}
	if err != nil {
		return fmt.Errorf("its socket was deleted, and it cannot listen again: %w", err)
	}
	return nil
}

// accept returns the next client, or an error at the deadline or an interrupt.
func (c *claim) accept(deadline time.Time, ended func() bool) (*net.UnixConn, error) {
	_ = c.listener.SetDeadline(deadline)
	if ended() { // the deadline may have replaced an interrupt's
		return nil, os.ErrDeadlineExceeded
	}
	return c.listener.AcceptUnix()
}

// interrupt ends an accept. It is the one method that any goroutine may call.
func (c *claim) interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.listener.SetDeadline(time.Now())
}

// release stops listening, and removes only what is still ours.
func (c *claim) release() {
	_ = c.locked(func() error {
		if c.hasSocket() {
			_ = os.Remove(string(c.socket))
		}
		return os.Remove(c.socket.signpost())
	})
	_ = c.listener.Close()
}
