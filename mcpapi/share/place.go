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
	"strings"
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
	return Socket(filepath.Join(folder, hash(dir)+"-"+hash(name)+".sock")), err
}

func hash(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// Find connects to the daemons, all or the one named, of the nearest directory at or above
// dir that has any. It stays within a repository or worktree, as another's verdict says nothing of this one.
func Find(dir, name string, action Action) (found []*Client, err error) {
	folder, err := Folder()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	for ; err == nil; dir = filepath.Dir(dir) {
		prefix := hash(dir) + "-"
		if name != "" {
			prefix += hash(name)
		}
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), prefix) {
				continue
			}
			switch client, failed := Socket(filepath.Join(folder, entry.Name())).Dial(action); {
			case failed == nil:
				found = append(found, client)
			case !errors.Is(failed, ErrNoDaemon):
				err = failed
			}
		}
		if len(found) > 0 || dir == "/" || isCheckout(dir) {
			break
		}
	}
	return found, err
}

func isCheckout(dir string) bool {
	link, err := os.ReadFile(filepath.Join(dir, ".git"))
	isSubmodule := strings.Contains(string(link), "/modules/") && !strings.Contains(string(link), "/worktrees/")
	return errors.Is(err, syscall.EISDIR) || err == nil && !isSubmodule
}
