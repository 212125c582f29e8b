// Package share lets many clients use one watcher, through a daemon on a Unix socket.
//
// A connection opens with one JSON line each way, a hello and the daemon's Info.
// After that it carries MCP, or the watcher's raw output, or nothing.
package share

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Folder returns the user's private folder, making it if need be. Its place depends
// on no environment variable, since clients strip them.
func Folder() (string, error) {
	return privateFolder(fmt.Sprintf("/tmp/marker-watch-mcp-%d", os.Getuid()))
}

func privateFolder(path string) (string, error) {
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", fmt.Errorf("%s must be a folder of your own with mode 0700; remove it, and it is made again", path)
	}
	return path, nil
}

// DefaultName is the name of a daemon that was given none.
const DefaultName = "default"

// A Socket is where one daemon listens.
type Socket string

// SocketFor returns the socket of a directory without symlinks, and a name. Hashes
// keep it under the 104 bytes that macOS allows.
func SocketFor(dir, name string) (Socket, error) {
	name = cmp.Or(name, DefaultName)
	folder, err := Folder()
	return Socket(filepath.Join(folder, hash(dir)+"-"+hash(name)+socketSuffix)), err
}

func hash(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

const socketSuffix, signpostSuffix = ".sock", ".dir"

// signpost is a symlink to the daemon's directory, which the socket's name does not tell.
// Its own name says which process has the socket.
func (s Socket) signpost() string { return fmt.Sprintf("%s.%d%s", s, os.Getpid(), signpostSuffix) }

// Files are what Claim makes. The first is there for as long as the socket is this process's.
func (s Socket) Files() []string { return []string{s.signpost(), string(s)} }
